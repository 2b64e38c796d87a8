package translators

import "github.com/dimp/dimp/internal/dto"

func discountRule(x node, v *dto.DiscountRule) {
	terms, ok := x.child("PricingRule", true)
	if !ok {
		x.require("PricingRule", false, "in every rule")
		return
	}
	pricingRule(terms, v)
	if sources, ok := x.child("Sources", len(v.Sources) > 0); ok {
		ruleList(sources, &v.SourceList)
		list(sources, "Source", &v.Sources, ruleSource)
		distinct(sources, "Source", v.Sources, func(s *dto.RuleSource) dto.Text { return s.ID })
		markSent(x, &v.Thresholds)
		if thresholds, ok := sources.child("Thresholds", len(v.Thresholds) > 0); ok {
			list(thresholds, "Threshold", &v.Thresholds, ruleThreshold)
			distinct(thresholds, "Threshold", v.Thresholds, func(t *dto.RuleThreshold) dto.RuleTarget {
				return dto.RuleTarget{ID: t.ID, Quantity: t.Quantity}
			})
		}
	}
	d := v.Discount
	if targets, ok := x.child("Targets", max(d.Percent.Presence, d.Amount.Presence, d.NewPrice.Presence) == dto.Given); ok {
		ruleList(targets, &v.TargetList)
		discount(targets, &v.Discount)
		markSent(x, &v.Targets)
		list(targets, "Target", &v.Targets, ruleTarget)
		distinct(targets, "Target", v.Targets, func(t *dto.RuleTarget) dto.Text { return t.ID })
	}
	if !cancellations(x, &v.Change, &v.Cancellations) {
		requireTerms(terms, v.Change, v.StartsAt, v.Type)
	}
}

func pricingRule(x node, v *dto.DiscountRule) {
	x.change("@ChangeType", &v.Change, dto.Add)
	eventID(x, &v.EventKey)
	components(x, &v.EventKey)
	x.instant("@StartDateTime", &v.StartsAt)
	x.end("@EndDateTime", &v.EndsAt)
	x.text("@Type", &v.Type)
	x.int("@NbrTimesPerTrans", &v.TimesPerSale)
	x.text("@AccountingMethod", &v.AccountingMethod)
	x.flag("@AllowSourceToRepeat", &v.SourceRepeats)
	x.text("@DealDistribution", &v.Distribution)
	x.text("@Scope", &v.Scope)
	x.text("@SourceItemPriceCategory", &v.SourceCategory)
	x.text("@TargetItemPriceCategory", &v.TargetCategory)
	x.int("@PricingGroupID", &v.PricingGroupID)
	x.plainName("Name", &v.Captions)
	x.localized("LocalizedName", &v.Captions)
	x.last("SourceThreshold", &v.SourceThreshold, money)
	x.last("SourceLimit", &v.SourceLimit, money)
	x.last("TargetThreshold", &v.TargetThreshold, money)
	x.last("TargetLimit", &v.TargetLimit, money)
	eventStores(x, &v.EventKey)
}

func ruleList(x node, v *dto.RuleList) {
	x.text("@Type", &v.Type)
	x.text("@Qualifier", &v.Qualifier)
	x.int("@Qty", &v.Quantity)
}

func ruleSource(x node, v *dto.RuleSource) {
	x.id("@ID", &v.ID)
	x.int("@Qty", &v.Quantity)
	x.last("SourceAmount", &v.Amount, money)
}

func ruleThreshold(x node, v *dto.RuleThreshold) {
	x.id("@ID", &v.ID)
	x.int("@Threshold", &v.Quantity)
	discount(x, &v.Discount)
}

func ruleTarget(x node, v *dto.RuleTarget) {
	x.id("@ID", &v.ID)
	x.int("@Qty", &v.Quantity)
}
