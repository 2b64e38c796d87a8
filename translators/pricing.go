package translators

import (
	"iter"

	"github.com/dimp/dimp/internal/dto"
)

var pricingFeed = &Feed{
	Type: dto.PricingType, Root: "PricingImport", After: []dto.Type{dto.ItemType, dto.CustomerType},
	kinds: []kind{
		record("PricingGroup", "@ID", pricingGroup),
		event("PriceChange", dto.PriceChange, priceChange),
		event("PricePromotion", dto.Promotion, promotion),
		record("DiscountRule", "PricingRule/@ID", discountRule),
		event("Clearance", dto.Clearance, clearance),
		event("ClearanceReset", dto.ClearanceReset, clearanceReset),
	},
}

func event(path, eventKind string, describe func(node, *dto.PriceEvent)) kind {
	return where(record(path, "@ID", func(x node, v *dto.PriceEvent) {
		v.Kind = dto.Of(eventKind)
		x.change("@ChangeType", &v.Change, dto.Add)
		eventID(x, &v.EventKey)
		x.text("@TemplateType", &v.LabelTemplate)
		describe(x, v)
	}), func(v *dto.PriceEvent) bool { return v.Kind.Value == eventKind })
}

func priceChange(x node, v *dto.PriceEvent) {
	x.dayStart("@StartDate", &v.StartsAt)
	x.plainDescription("Description", &v.Captions)
	x.localized("LocalizedDescription", &v.Captions)
	pricedItems(x, v)
	x.require("Item", v.Change != dto.Add || len(v.Items) > 0, "in an ADD")
}

func promotion(x node, v *dto.PriceEvent) {
	components(x, &v.EventKey)
	x.instant("@StartDateTime", &v.StartsAt)
	x.end("@EndDateTime", &v.EndsAt)
	x.text("@Type", &v.PromotionType)
	x.text("@ItemPriceCategory", &v.PriceCategory)
	x.int("@Priority", &v.Priority)
	x.int("@PricingGroupID", &v.PricingGroupID)
	x.plainName("Name", &v.Captions)
	x.plainDescription("Description", &v.Captions)
	x.localized("LocalizedNameDescription", &v.Captions)
	discount(x, &v.Discount)
	pricedItems(x, v)
	if cancellations(x, &v.Change, &v.Cancellations) {
		if len(v.Items) > 0 {
			x.warn("a PricePromotion with CancelItems only cancels; its Item children were skipped")
		}
	} else {
		requireTerms(x, v.Change, v.StartsAt, v.PromotionType)
	}
}

func clearance(x node, v *dto.PriceEvent) {
	x.instant("@StartDateTime", &v.StartsAt)
	x.instant("@ResetDateTime", &v.ResetsAt)
	x.int("@Priority", &v.Priority)
	discount(x, &v.Discount)
	pricedItems(x, v)
}

func clearanceReset(x node, v *dto.PriceEvent) {
	x.instant("@ResetDateTime", &v.StartsAt)
	pricedItems(x, v)
	x.require("Item", v.Change != dto.Add || len(v.Items) > 0, "in an ADD")
}

func eventID(x node, k *dto.EventKey) {
	if x.int("@ID", &k.ID); !x.writing {
		k.ComponentID, k.DetailID = dto.Of[int64](0), dto.Of[int64](0)
	}
}

// components are part of the key, in which 0 stands for none.
func components(x node, k *dto.EventKey) {
	component := func(name string, f *dto.Int) {
		if !x.writing || f.Value != 0 {
			x.int(name, f)
		}
		f.Presence = dto.Given
	}
	component("@PromoCompID", &k.ComponentID)
	component("@PromoCompDetlID", &k.DetailID)
}

func requireTerms(x node, change dto.Change, start dto.Time, kind dto.Text) {
	const when = "except in a cancellation or a DEL"
	x.require("StartDateTime", change == dto.Delete || start.Presence == dto.Given, when)
	x.require("Type", change == dto.Delete || kind.Presence == dto.Given, when)
}

// eventStores reads the stores for perStore, or writes the one store.
func eventStores(x node, k *dto.EventKey) {
	if x.writing {
		x.store("StoreID", &k.StoreID)
	} else if list(x, "StoreID", &x.stores, storeID); len(x.stores) == 0 {
		x.stores = append(x.stores, dto.Of(x.StoreID))
	}
}

// perStore appends a copy of an event or rule for each of its stores.
func perStore(values []dto.Record, value dto.Record, stores []dto.Text) []dto.Record {
	switch v := value.(type) {
	case *dto.PriceEvent:
		for store, cancelled := range byStore(stores, v.Cancellations) {
			one := *v
			one.StoreID, one.Cancellations = store, cancelled
			values = append(values, &one)
		}
	case *dto.DiscountRule:
		for store, cancelled := range byStore(stores, v.Cancellations) {
			one := *v
			one.StoreID, one.Cancellations = store, cancelled
			values = append(values, &one)
		}
	default:
		values = append(values, value)
	}
	return values
}

// byStore yields a record's stores, each with its cancellations. Those go by
// the store that they name themselves: with none, whichever hold the event.
func byStore(stores []dto.Text, all []dto.Cancellation) iter.Seq2[dto.Text, []dto.Cancellation] {
	return func(yield func(dto.Text, []dto.Cancellation) bool) {
		for i := 0; all == nil && i < len(stores); i++ {
			if !yield(stores[i], nil) {
				return
			}
		}
		for start, end := 0, 1; start < len(all); end++ {
			if end == len(all) || all[end].StoreID != all[start].StoreID {
				if !yield(all[start].StoreID, all[start:end]) {
					return
				}
				start = end
			}
		}
	}
}

func pricedItems(x node, v *dto.PriceEvent) {
	list(x, "Item", &v.Items, func(x node, item *dto.PricedItem) {
		x.id("@ID", &item.ItemID)
		x.instant("@StartDateTime", &item.StartsAt)
		x.text("@TemplateType", &item.LabelTemplate)
		x.last("Price", &item.Price, money)
	})
	eventStores(x, &v.EventKey)
	if x.writing || len(v.Items) < 2 {
		return
	}

	// An item may be listed again with another start. Then a listing with no
	// start is the one from the event's start, and keeps no stored start.
	listings := make(map[string]int, len(v.Items))
	for i := range v.Items {
		listings[v.Items[i].ItemID.Value]++
	}
	if len(listings) == len(v.Items) {
		return
	}
	for i := range v.Items {
		if item := &v.Items[i]; listings[item.ItemID.Value] > 1 && item.StartsAt.Presence == dto.Omitted {
			item.StartsAt.Presence = dto.Empty
		}
	}
	type listing struct {
		item  string
		start int64
	}
	distinct(x, "Item", v.Items, func(item *dto.PricedItem) listing {
		return listing{item.ItemID.Value, item.StartsAt.Value.UnixMicro()}
	})
}

// discount is one of three children. Sending one clears the other two.
func discount(x node, d *dto.Discount) {
	amount, price := dto.Money{Amount: d.Amount, Currency: d.Currency}, dto.Money{Amount: d.NewPrice, Currency: d.Currency}
	x.decimal("DiscountPercent", &d.Percent)
	if child, ok := x.child("DiscountAmount", d.Amount.Presence == dto.Given); ok {
		money(child, &amount)
		d.Amount, d.Currency = amount.Amount, amount.Currency
	}
	if child, ok := x.child("NewPrice", d.NewPrice.Presence == dto.Given); ok {
		money(child, &price)
		d.NewPrice, d.Currency = price.Amount, price.Currency
	}
	if !x.writing && max(d.Percent.Presence, d.Amount.Presence, d.NewPrice.Presence) == dto.Given {
		for _, presence := range []*dto.Presence{&d.Percent.Presence, &d.Amount.Presence, &d.NewPrice.Presence, &d.Currency.Presence} {
			*presence = max(*presence, dto.Empty)
		}
	}
}

// cancellations reports whether the record is a cancellation, which is an
// update whatever its change type.
func cancellations(x node, change *dto.Change, values *[]dto.Cancellation) bool {
	if x.writing {
		var group node
		for i, v := range *values {
			if before := (*values)[max(0, i-1)]; i == 0 || v.StoreID != before.StoreID || !v.EffectiveAt.Value.Equal(before.EffectiveAt.Value) {
				group = x.add("CancelItems")
				group.instant("@EffectiveDateTime", &v.EffectiveAt)
				group.store("@StoreID", &v.StoreID)
			}
			group.add("CancelItem").text("@ID", &v.ItemID)
		}
	}
	for group := range x.children("CancelItems") {
		*change = dto.Update
		var effective dto.Time
		group.instant("@EffectiveDateTime", &effective)
		var store dto.Text
		if group.store("@StoreID", &store); store.Value == "" {
			store = dto.Text{}
		}
		list(group, "CancelItem", values, func(x node, v *dto.Cancellation) {
			v.EffectiveAt, v.StoreID = effective, store
			x.id("@ID", &v.ItemID)
		})
	}
	return *values != nil
}
