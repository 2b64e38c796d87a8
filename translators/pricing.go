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

// event returns the kind for one of the elements that are all read as a PriceEvent.
func event(path, eventKind string, describe func(node, *dto.PriceEvent)) kind {
	k := record(path, "@ID", func(x node, v *dto.PriceEvent) {
		v.Kind = dto.Of(eventKind)
		x.change("@ChangeType", &v.Change, dto.Add)
		eventID(x, &v.EventKey)
		x.text("@TemplateType", &v.LabelTemplate)
		describe(x, v)
	})
	return where(k, func(v *dto.PriceEvent) bool { return v.Kind.Value == eventKind })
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
	cancellations(x, &v.Change, &v.Cancellations)
	switch {
	case v.Cancellations == nil:
		requireTerms(x, v.Change, v.StartsAt, v.PromotionType)
	case len(v.Items) > 0:
		x.warn("a PricePromotion with CancelItems only cancels; its Item children were skipped")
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

// eventID maps the ID of an event or rule. The rest of the key is 0 unless components reads it.
func eventID(x node, k *dto.EventKey) {
	x.int("@ID", &k.ID)
	if !x.writing {
		k.ComponentID, k.DetailID = dto.Of[int64](0), dto.Of[int64](0)
	}
}

// components maps the IDs of a promotion's component and detail. They are part of the key, so they
// always have a value: 0 stands for none, and is not written.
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

// eventStores reads the stores of an event or rule into the codec, where perStore finds
// them. If none is named it is the bundle's store. When writing, there is just one.
func eventStores(x node, k *dto.EventKey) {
	if x.writing {
		x.store("StoreID", &k.StoreID)
		return
	}
	list(x, "StoreID", &x.stores, storeID)
	if len(x.stores) == 0 {
		x.stores = append(x.stores, dto.Of(x.StoreID))
	}
}

// perStore appends a copy of an event or rule for each of its stores.
func perStore(values []dto.Record, value dto.Record, stores []dto.Text) []dto.Record {
	switch v := value.(type) {
	case *dto.PriceEvent:
		for store, cancelled := range byStore(stores, v.Cancellations) {
			one := *v
			one.StoreID = store
			one.Cancellations = cancelled
			values = append(values, &one)
		}
	case *dto.DiscountRule:
		for store, cancelled := range byStore(stores, v.Cancellations) {
			one := *v
			one.StoreID = store
			one.Cancellations = cancelled
			values = append(values, &one)
		}
	default:
		values = append(values, value)
	}
	return values
}

// byStore yields the stores that a record is for, each with its cancellations.
//
// A record with cancellations is for the stores that those name, whatever stores it names
// itself. Cancellations that name no store are yielded with an omitted one, which
// stands for every store that holds the event.
func byStore(stores []dto.Text, cancelled []dto.Cancellation) iter.Seq2[dto.Text, []dto.Cancellation] {
	return func(yield func(dto.Text, []dto.Cancellation) bool) {
		if cancelled == nil {
			for _, store := range stores {
				if !yield(store, nil) {
					return
				}
			}
			return
		}
		rest := cancelled
		for len(rest) > 0 {
			store := rest[0].StoreID
			count := 1
			for count < len(rest) && rest[count].StoreID == store {
				count++
			}
			if !yield(store, rest[:count]) {
				return
			}
			rest = rest[count:]
		}
	}
}

// pricedItems maps an event's items and its stores.
func pricedItems(x node, v *dto.PriceEvent) {
	list(x, "Item", &v.Items, func(x node, item *dto.PricedItem) {
		x.id("@ID", &item.ItemID)
		x.instant("@StartDateTime", &item.StartsAt)
		x.text("@TemplateType", &item.LabelTemplate)
		x.lastAmount("Price", &item.Price, money)
	})
	// The published schema has no StoreID on a clearance or a reset, so it is written only where it is needed.
	isClearance := v.Kind.Value == dto.Clearance || v.Kind.Value == dto.ClearanceReset
	if x.writing && isClearance && v.StoreID.Value == x.StoreID {
		return
	}
	eventStores(x, &v.EventKey)
	if !x.writing && len(v.Items) > 1 {
		settleRepeatedItems(x, v)
	}
}

// settleRepeatedItems handles items that an event lists more than once, with different starts.
// Of such an item, the listing with no start is the one that begins with the event. Its
// start is marked Empty, so that a Delta Incremental does not keep a stored one.
func settleRepeatedItems(x node, v *dto.PriceEvent) {
	listings := make(map[string]int, len(v.Items))
	for i := range v.Items {
		listings[v.Items[i].ItemID.Value]++
	}
	if len(listings) == len(v.Items) {
		return
	}
	for i := range v.Items {
		item := &v.Items[i]
		if listings[item.ItemID.Value] > 1 && item.StartsAt.Presence == dto.Omitted {
			item.StartsAt.Presence = dto.Empty
		}
	}
	type listing struct {
		item  string
		start int64
	}
	warnOfDuplicates(x, "Item", v.Items, func(item *dto.PricedItem) listing {
		return listing{item.ItemID.Value, item.StartsAt.Value.UnixMicro()}
	})
}

// discount maps the children DiscountPercent, DiscountAmount and NewPrice. Sending one clears the
// other two.
func discount(x node, d *dto.Discount) {
	amount := dto.Money{Amount: d.Amount, Currency: d.Currency}
	price := dto.Money{Amount: d.NewPrice, Currency: d.Currency}
	x.decimal("DiscountPercent", &d.Percent)
	if child, ok := x.child("DiscountAmount", d.Amount.Presence == dto.Given); ok {
		money(child, &amount)
		d.Amount, d.Currency = amount.Amount, amount.Currency
	}
	if child, ok := x.child("NewPrice", d.NewPrice.Presence == dto.Given); ok {
		money(child, &price)
		d.NewPrice, d.Currency = price.Amount, price.Currency
	}
	if !x.writing && hasDiscount(d) {
		clearIfOmitted(&d.Percent)
		clearIfOmitted(&d.Amount)
		clearIfOmitted(&d.NewPrice)
		clearIfOmitted(&d.Currency)
	}
}

func hasDiscount(d *dto.Discount) bool {
	return d.Percent.Presence == dto.Given || d.Amount.Presence == dto.Given || d.NewPrice.Presence == dto.Given
}

func clearIfOmitted[T any](f *dto.Field[T]) {
	if f.Presence == dto.Omitted {
		f.Presence = dto.Empty
	}
}

// cancellations maps the CancelItems children. A record that has any is an update,
// whatever its change type.
func cancellations(x node, change *dto.Change, values *[]dto.Cancellation) {
	if x.writing {
		writeCancellations(x, *values)
		return
	}
	for group := range x.children("CancelItems") {
		*change = dto.Update
		var effective dto.Time
		group.instant("@EffectiveDateTime", &effective)
		var store dto.Text
		group.store("@StoreID", &store)
		if store.Value == "" {
			store = dto.Text{} // an empty store means the same as none
		}
		list(group, "CancelItem", values, func(x node, v *dto.Cancellation) {
			v.EffectiveAt = effective
			v.StoreID = store
			x.id("@ID", &v.ItemID)
		})
	}
}

// writeCancellations starts a new CancelItems wherever the store or the time changes.
func writeCancellations(x node, values []dto.Cancellation) {
	var group node
	var previous dto.Cancellation
	for i, v := range values {
		if i == 0 || v.StoreID != previous.StoreID || !v.EffectiveAt.Value.Equal(previous.EffectiveAt.Value) {
			group = x.add("CancelItems")
			group.instant("@EffectiveDateTime", &v.EffectiveAt)
			group.store("@StoreID", &v.StoreID)
		}
		group.add("CancelItem").text("@ID", &v.ItemID)
		previous = v
	}
}
