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
		ruleSources(sources, v)
	}
	if targets, ok := x.child("Targets", hasDiscount(&v.Discount)); ok {
		ruleTargets(targets, v)
	}
	cancellations(x, &v.Change, &v.Cancellations)
	if v.Cancellations == nil {
		requireTerms(terms, v.Change, v.StartsAt, v.Type)
	}
}

// ruleSources maps what a customer must buy, and the steps by which the discount grows.
func ruleSources(x node, v *dto.DiscountRule) {
	ruleList(x, &v.SourceList)
	list(x, "Source", &v.Sources, ruleSource)
	warnOfDuplicates(x, "Source", v.Sources, func(s *dto.RuleSource) dto.Text { return s.ID })

	markSent(x, &v.Thresholds)
	thresholds, ok := x.child("Thresholds", len(v.Thresholds) > 0)
	if !ok {
		return
	}
	list(thresholds, "Threshold", &v.Thresholds, ruleThreshold)
	type key struct {
		id       dto.Text
		quantity dto.Int
	}
	warnOfDuplicates(thresholds, "Threshold", v.Thresholds, func(t *dto.RuleThreshold) key { return key{t.ID, t.Quantity} })
}

// ruleTargets maps the discount, and what it applies to.
func ruleTargets(x node, v *dto.DiscountRule) {
	ruleList(x, &v.TargetList)
	discount(x, &v.Discount)
	markSent(x, &v.Targets)
	list(x, "Target", &v.Targets, ruleTarget)
	warnOfDuplicates(x, "Target", v.Targets, func(t *dto.RuleTarget) dto.Text { return t.ID })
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
	x.lastAmount("SourceThreshold", &v.SourceThreshold, money)
	x.lastAmount("SourceLimit", &v.SourceLimit, money)
	x.lastAmount("TargetThreshold", &v.TargetThreshold, money)
	x.lastAmount("TargetLimit", &v.TargetLimit, money)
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
	x.lastAmount("SourceAmount", &v.Amount, money)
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
