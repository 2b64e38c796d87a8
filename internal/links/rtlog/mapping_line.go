package rtlog

import (
	"github.com/shopspring/decimal"
)

// maxDrift is the largest error that still disappears when a sum is rounded to the cent.
var maxDrift = decimal.RequireFromString("0.004")

// addLine adds a line's TITEM, IDISC and IGTAX records. They have no field for the
// line's amount, so quantity times price, less the discounts, must give it.
func (out *mapped) addLine(l saleLine) {
	l.discounts = withoutOverrides(l.discounts)
	net := l.net.Abs()
	quantity := round(l.Quantity.Abs(), fieldPlaces)
	if quantity.IsZero() && !net.IsZero() {
		quantity = one
	}
	gross := net.Add(sumDiscounts(l.discounts))
	price := out.unitPrice(l, quantity, gross)

	if l.discounts == nil && needsSplitting(quantity, price, gross) {
		// Three for 1.00 becomes two at 0.3333 and one at 0.3334.
		others := quantity.Sub(one)
		othersPrice := gross.Div(quantity).Truncate(fieldPlaces)
		out.addItem(l, others, othersPrice)
		net = net.Sub(others.Mul(othersPrice))
		quantity = one
		price = round(net, fieldPlaces)
	}
	itemRecord := out.addItem(l, quantity, price)

	written := price.Mul(quantity)
	for i, d := range l.discounts {
		if i == len(l.discounts)-1 { // the last discount makes up for all rounding before it
			d.Amount = decimal.Max(written.Sub(net), amount{})
		}
		written = written.Sub(out.addDiscount(l, quantity, d))
	}
	out.drift = out.drift.Add(l.withSign(written.Sub(net)))

	if out.sale.taxIncluded && l.hasTaxes() {
		itemRecord.setUnsigned("total_igtax_amt", sumTaxes(l.taxes))
		for _, included := range l.taxes {
			out.addIncludedTax(included)
		}
	}
}

// unitPrice returns the till's own price if that gives the line's amount to the cent,
// and keeps the transaction's sum right too. Otherwise it works a price out.
func (out *mapped) unitPrice(l saleLine, quantity, gross amount) amount {
	price := round(orZero(l.Regular).Abs(), fieldPlaces)
	if quantity.IsZero() {
		return price
	}
	extended := price.Mul(quantity)
	if extended.Equal(gross) && out.drift.Abs().LessThanOrEqual(maxDrift) {
		return price // as for most lines, which add no drift
	}
	drift := out.drift.Add(l.withSign(extended.Sub(gross)))
	driftsTooFar := l.discounts == nil && drift.Abs().GreaterThan(maxDrift)
	if driftsTooFar || !equalToTheCent(extended, gross) {
		return gross.DivRound(quantity, fieldPlaces)
	}
	return price
}

// needsSplitting reports whether one price for all units misses a line's amount.
// Counted goods must come out exactly, and weighed goods to within maxDrift.
func needsSplitting(quantity, price, gross amount) bool {
	if !quantity.GreaterThan(one) {
		return false
	}
	miss := price.Mul(quantity).Sub(gross).Abs()
	if quantity.IsInteger() {
		return !miss.IsZero()
	}
	return miss.GreaterThan(maxDrift)
}

func (out *mapped) addItem(l saleLine, quantity, price amount) record {
	r := out.add("TITEM")
	r.set("item_status", out.codes.lookup("line", l.status))
	r.setSigned("qty", l.withSign(quantity))
	r.setUnsigned("uom_qty", quantity)
	r.setUnsigned("unit_retail", price)
	r.set("selling_uom", out.codes.unit(l.Unit))
	r.set("sales_type", out.codes.lookup("line", "sales_type"))
	r.setFlag("taxable", l.isTaxable())
	r.setFlag("item_swiped", !l.Keyed)
	r.setFlag("drop_ship", false)
	r.setFlag("catchweight", false)
	if l.Returned {
		r.set("return_reason", out.codes.reason(l.Reason))
	}
	if l.Override != "" {
		r.set("override_reason", out.codes.reason(l.Override))
		if l.Regular != nil {
			r.setUnsigned("orig_unit_retail", *l.Regular)
		}
	}
	if l.Order != "" {
		r.set("sales_type", out.codes.lookup("line", "order_sales_type"))
	}
	r.setText("cust_order_no", l.OrderNumber)
	if len(l.Tags) == 1 {
		r.setText("unique_id", l.Tags[0])
	}
	out.setPerson(r, "salesperson", l.Salesperson)
	if l.ID == "" {
		out.fail("a line of %s has no ItemID", l.net.StringFixed(centPlaces))
	}
	if l.Voucher {
		r.set("item_type", out.codes.lookup("line", "voucher"))
		r.set("voucher_no", l.ID)
	} else {
		r.set("item_type", out.codes.lookup("line", "item"))
		r.set("item_number_type", out.codes.lookup("line", "number_type"))
		r.set("item", l.ID)
	}
	return r
}

// isTaxable believes the till. If that does not say, the sale's taxes do.
func (l saleLine) isTaxable() bool { return l.Taxable == "true" || l.Taxable == "" && l.taxed }

func withoutOverrides(discounts []discount) (others []discount) {
	for _, d := range discounts {
		if !d.IsOverride {
			others = append(others, d)
		}
	}
	return others
}

// addDiscount adds a discount for each unit and, if that leaves a remainder, a second
// record for it. It returns what the records come to.
func (out *mapped) addDiscount(l saleLine, quantity amount, d discount) amount {
	if quantity.IsZero() {
		return amount{}
	}
	if quantity.LessThanOrEqual(one) {
		perUnit := d.Amount.DivRound(quantity, fieldPlaces)
		out.addDiscountRecord(l, d.Promotion, quantity, perUnit)
		return quantity.Mul(perUnit)
	}
	perUnit := d.Amount.Div(quantity).Truncate(fieldPlaces)
	out.addDiscountRecord(l, d.Promotion, quantity, perUnit)
	written := quantity.Mul(perUnit)
	remainder := round(d.Amount.Sub(written), fieldPlaces)
	if remainder.IsPositive() {
		out.addDiscountRecord(l, d.Promotion, one, remainder)
		written = written.Add(remainder)
	}
	return written
}

func (out *mapped) addDiscountRecord(l saleLine, promotion string, quantity, perUnit amount) {
	r := out.add("IDISC")
	r.setSigned("qty", l.withSign(quantity))
	r.setUnsigned("uom_qty", quantity)
	r.setUnsigned("unit_discount", perUnit)
	r.setFlag("catchweight", false)
	if promotion == "" {
		r.set("promo_type", out.codes.lookup("discount", "other"))
		return
	}
	r.set("promo_type", out.codes.lookup("discount", "promotion"))
	if isDigits(promotion) {
		r.set("discount_ref_no", promotion)
	} else {
		r.set("ref_no13", promotion) // discount_ref_no holds only digits
	}
}

func (out *mapped) addIncludedTax(t tax) {
	authority := out.codes.translate("authority", t.Authority)
	if !isDigits(authority) {
		authority = out.codes.lookup("tax", "authority")
	}
	r := out.add("IGTAX")
	r.set("tax_authority", authority)
	r.set("tax_code", out.codes.tax(t, false))
	r.setUnsigned("rate", t.Percent)
	r.setSigned("amount", t.Amount)
	if authority != t.Authority {
		r.setText("ref_no21", t.Authority)
	}
}
