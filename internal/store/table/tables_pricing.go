package table

import (
	"github.com/dimp/dimp/internal/dto"
)

func pricingTables() {
	declare(dto.PricingType, "price_event", priceEvent)
	declare(dto.PricingType, "discount_rule", discountRule)

	Named("price_event_item").SearchIndex = &SearchIndex{
		Name:   "price_event_item_by_item",
		Column: "item_id, store_id, (kind = 'promotion')",
	}
	Named("price_event_cancellation").Cancels = true
	Named("discount_rule_cancellation").Cancels = true
	markLongLists("price_event_item", "discount_rule_source", "discount_rule_target")
}

// An event's family spans its stores, so that a cancellation can reach them all.
func eventKey(r *row, id string, k *dto.EventKey) {
	r.long(id, &k.ID)
	r.long("component_id", &k.ComponentID)
	r.long("detail_id", &k.DetailID)
	r.family()
	r.text("store_id", &k.StoreID)
	r.keyed()
}

func priceEvent(r *row, v *dto.PriceEvent) {
	r.text("kind", &v.Kind)
	eventKey(r, "event_id", &v.EventKey)
	r.breaksTies()
	switch {
	case len(v.Cancellations) > 0:
		r.mustExist()
		added(r, "price_event_cancellation", &v.Cancellations, cancellation)
		return
	case v.Change == dto.Delete && len(v.Items) > 0:
		r.mustExist()
		removeItems(r, v.Items)
		return
	}
	r.time("starts_at", &v.StartsAt)
	r.time("ends_at", &v.EndsAt)
	r.time("resets_at", &v.ResetsAt)
	r.text("promotion_type", &v.PromotionType)
	category := ""
	if v.Kind.Value == dto.Promotion {
		category = "Regular"
	}
	r.textOr("price_category", &v.PriceCategory, category)
	r.intOr("priority", &v.Priority, 0)
	r.int("pricing_group_id", &v.PricingGroupID)
	r.textOr("label_template", &v.LabelTemplate, defaultLabelTemplate)
	discount(r, &v.Discount)

	captions(r, &v.Captions)
	added(r, "price_event_cancellation", &v.Cancellations, cancellation)
	addedApart(r, "price_event_item", &v.Items, pricedItem)
}

// An item's listings in an event are a family, which a record that lists the
// item replaces.
func pricedItem(r *row, v *dto.PricedItem) {
	r.text("item_id", &v.ItemID)
	r.family()
	r.optionalKeyTime("starts_at", &v.StartsAt)
	r.keyed()
	r.breaksTies()
	r.money("price", "currency", &v.Price)
	r.textOr("label_template", &v.LabelTemplate, defaultLabelTemplate)
	r.pruneFamily()
}

// removeItems takes every listing and cancellation of some items out of an event.
func removeItems(r *row, items []dto.PricedItem) {
	removeAll := func(table string, v Verb, item *dto.PricedItem) {
		child := r.child(table, v, r.method)
		child.text("item_id", &item.ItemID)
		child.time("", &dto.Time{}) // omitted, so any
		child.close()
	}
	removed := map[dto.Text]bool{}
	for i := range items {
		if item := &items[i]; !removed[item.ItemID] && !r.encoder.overgrown() {
			removed[item.ItemID] = true
			removeAll("price_event_item", Remove, item)
			removeAll("price_event_cancellation", Discard, item)
		}
	}
}

func cancellation(r *row, v *dto.Cancellation) {
	r.text("item_id", &v.ItemID)
	r.time("effective_at", &v.EffectiveAt)
	r.keyed()
}

func discount(r *row, v *dto.Discount) {
	r.decimal("discount_percent", &v.Percent)
	r.amount("discount_amount", &v.Amount)
	r.amount("new_price", &v.NewPrice)
	r.text("discount_currency", &v.Currency)
}

func discountRule(r *row, v *dto.DiscountRule) {
	eventKey(r, "rule_id", &v.EventKey)
	if len(v.Cancellations) > 0 {
		r.mustExist()
		added(r, "discount_rule_cancellation", &v.Cancellations, cancellation)
		return
	}
	r.time("starts_at", &v.StartsAt)
	r.time("ends_at", &v.EndsAt)
	r.text("rule_type", &v.Type)
	r.intOr("times_per_sale", &v.TimesPerSale, -1)
	r.textOr("accounting_method", &v.AccountingMethod, "Discount")
	r.flagOr("source_repeats", &v.SourceRepeats, true)
	r.textOr("distribution", &v.Distribution, "Target")
	r.textOr("scope", &v.Scope, "Item")
	r.textOr("source_price_category", &v.SourceCategory, "Both")
	r.textOr("target_price_category", &v.TargetCategory, "Both")
	r.int("pricing_group_id", &v.PricingGroupID)
	r.money("source_threshold", "source_threshold_currency", &v.SourceThreshold)
	r.money("source_limit", "source_limit_currency", &v.SourceLimit)
	r.money("target_threshold", "target_threshold_currency", &v.TargetThreshold)
	r.money("target_limit", "target_limit_currency", &v.TargetLimit)
	r.textOr("source_type", &v.SourceList.Type, "Item")
	r.textOr("source_qualifier", &v.SourceList.Qualifier, "Any")
	r.intOr("source_quantity", &v.SourceList.Quantity, 1)
	r.textOr("target_type", &v.TargetList.Type, "Item")
	r.textOr("target_qualifier", &v.TargetList.Qualifier, "Any")
	r.intOr("target_quantity", &v.TargetList.Quantity, 1)
	discount(r, &v.Discount)

	captions(r, &v.Captions)
	replaced(r, "discount_rule_source", &v.Sources, ruleSource)
	replaced(r, "discount_rule_threshold", &v.Thresholds, ruleThreshold)
	replaced(r, "discount_rule_target", &v.Targets, ruleTarget)
	added(r, "discount_rule_cancellation", &v.Cancellations, cancellation)
}

func ruleSource(r *row, v *dto.RuleSource) {
	r.text("source_id", &v.ID)
	r.keyed()
	r.int("quantity", &v.Quantity)
	r.money("amount", "currency", &v.Amount)
}

func ruleThreshold(r *row, v *dto.RuleThreshold) {
	r.text("threshold_id", &v.ID)
	r.int("quantity", &v.Quantity)
	r.keyed()
	discount(r, &v.Discount)
}

func ruleTarget(r *row, v *dto.RuleTarget) {
	r.text("target_id", &v.ID)
	r.keyed()
	r.intOr("quantity", &v.Quantity, 1)
}
