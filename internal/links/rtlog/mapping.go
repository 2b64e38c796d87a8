package rtlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

const stampLayout = "20060102150405"

var one = decimal.NewFromInt(1)

// mapping turns transactions into records.
type mapping struct {
	codes  Codes
	layout layout
	zone   *time.Location
}

// mapped is one transaction's records, from THEAD to TTAIL.
type mapped struct {
	lines
	codes Codes
	sale  *sale // nil unless it is a sale or a return
	// drift is by how much the lines so far miss the till's amounts.
	drift amount
}

func (m mapping) location(store string) string {
	return cmp.Or(m.codes.of("store", store, strings.TrimLeft(store, "0")), store)
}

func (m mapping) head(register, number, kind string, at time.Time) (*mapped, record) {
	out := &mapped{lines: lines{layout: m.layout}, codes: m.codes}
	head := out.add("THEAD").set("register", register).set("tran_no", number).set("tran_datetime", at.Format(stampLayout))
	return out, head.set("tran_type", kind).set("processing_system", m.codes.of("file", "origin"))
}

// apply maps a transaction, or says why it cannot be.
func (m mapping) apply(t *transaction) (*mapped, error) {
	kind := t.Kind
	var s *sale
	if kind == "" && len(t.Items)+len(t.Tenders)+len(t.Deposits) > 0 {
		var err error
		if s, err = t.settle(); err != nil {
			return nil, err
		}
		if kind = "sale"; s.paid.Sign() <= 0 && len(s.lines) > 0 && !slices.ContainsFunc(s.lines, func(l line) bool { return l.status == "sale" && !l.struck }) &&
			slices.ContainsFunc(s.lines, func(l line) bool { return !l.struck }) {
			kind = "return"
		}
	}
	at, _ := wallClock(t.Time, m.zone) // it was checked when it was stored
	code := m.codes.of("type", kind, "other")
	out, head := m.head(cmp.Or(m.codes.of("register", t.Register), t.Register), t.Number, code, at)
	if head.set("cashier", t.Operator); len(m.location(t.Store)) > m.layout["FHEAD"].fields["location"].width {
		return nil, fmt.Errorf("its store's ID is too long for an RTLog; give it a number in rtlog_codes: store.%s=1234", t.Store)
	}
	switch out.sale = s; {
	case s != nil:
		head.set("sub_tran_type", code).signed("value", s.paid.Sub(s.rounding))
		if !s.rounding.IsZero() {
			head.signed("rounded_amt", s.paid).signed("rounded_off_amt", s.rounding)
		}
		out.addSale(t)
	case code == m.codes.of("type", "other"):
		head.set("sub_tran_type", code)
	case kind == "PostVoid":
		head.set("orig_tran_no", t.VoidsNumber).set("orig_register", cmp.Or(m.codes.of("register", t.VoidsRegister), t.VoidsRegister))
	case t.Tenders != nil:
		head.set("reason_code", m.codes.reason(cmp.Or(t.Reason, "other")))
		for _, paid := range t.Tenders {
			if paid.Amount = paid.Amount.Abs(); m.codes.of("sign", kind) == "N" {
				paid.Amount = paid.Amount.Neg()
			}
			out.addTender(paid)
		}
	}
	if out.trail(); out.fault == nil {
		out.fault = balance(out.records)
	}
	return out, out.fault
}

// reason passes a till's reason on if it can be a code.
func (c Codes) reason(text string) string {
	if code := c.of("reason", text); code != "" || len(text) > 6 {
		return cmp.Or(code, c.of("reason", "other"))
	}
	return text
}

func (out *mapped) addSale(t *transaction) {
	if c := t.Customer; c != nil {
		address := append(slices.Clone(c.Address), "", "")
		out.add("TCUST").set("customer_id", c.ID).set("customer_id_type", out.codes.of("customer", "id_type")).text("name", c.Name).
			text("address1", address[0]).text("address2", address[1]).text("city", c.City).text("state", c.State).
			text("zip", c.PostalCode).text("country", c.Country).text("email", c.Email)
		if c.Gender == "Female" || c.Gender == "Male" {
			out.add("CATT").set("attribute_type", out.codes.of("customer", "gender")).set("attribute_value", c.Gender[:1])
		}
	}
	for _, l := range out.sale.lines {
		out.addLine(l)
	}
	if s := out.sale; !s.taxIncluded && !s.tax.IsZero() {
		out.add("TTAX").set("tax_code", out.codes.of("tax", "code")).signed("amount", s.tax)
	}
	for _, deposit := range t.Deposits {
		out.add("TPYMT").signed("amount", deposit)
	}
	for _, paid := range t.Tenders {
		out.addTender(paid)
	}
}

// addLine has no field for a line's amount, so quantity times price must give it.
// The till's own price is kept where that is right to the cent, also in the sum.
func (out *mapped) addLine(l line) {
	quantity, net := l.Quantity.Abs().Round(4), l.net.Abs()
	if quantity.IsZero() && !net.IsZero() {
		quantity = one
	}
	gross := net.Add(sum(l.discounts, offOf))
	price, tolerable := orZero(l.Regular).Abs().Round(4), decimal.New(4, -3)
	if miss := price.Mul(quantity).Sub(gross); !quantity.IsZero() && (!price.Mul(quantity).Round(2).Equal(gross.Round(2)) ||
		l.discounts == nil && out.drift.Add(l.signed(miss)).Abs().GreaterThan(tolerable)) {
		price = gross.DivRound(quantity, 4)
	}
	if miss := price.Mul(quantity).Sub(gross).Abs(); l.discounts == nil && quantity.GreaterThan(one) && (quantity.IsInteger() && !miss.IsZero() || miss.GreaterThan(tolerable)) {
		// Three for 1.00: one unit carries the remainder.
		price = gross.Div(quantity).Truncate(4)
		out.addItem(l, quantity.Sub(one), price)
		net, quantity = net.Sub(quantity.Sub(one).Mul(price)), one
		price = net.Round(4)
	}
	item, left := out.addItem(l, quantity, price), price.Mul(quantity)
	for n, d := range l.discounts {
		if n == len(l.discounts)-1 {
			d.Amount = decimal.Max(left.Sub(net), amount{})
		}
		left = left.Sub(out.addDiscount(l, quantity, d))
	}
	out.drift = out.drift.Add(l.signed(left.Sub(net)))
	if out.sale.taxIncluded && l.taxes != nil {
		item.amount("total_igtax_amt", sum(l.taxes, taxOf))
		for _, levied := range l.taxes {
			authority := levied.Authority
			if !isDigits(authority) {
				authority = out.codes.of("tax", "authority")
			}
			out.add("IGTAX").set("tax_authority", authority).set("tax_code", out.codes.of("tax", "code")).amount("rate", levied.Percent).signed("amount", levied.Amount)
		}
	}
}

func yesNo(yes bool) string { return map[bool]string{true: "Y", false: "N"}[yes] }

func (out *mapped) addItem(l line, quantity, price amount) record {
	r := out.add("TITEM").set("item_status", out.codes.of("line", l.status)).signed("qty", l.signed(quantity)).amount("uom_qty", quantity).amount("unit_retail", price).
		set("selling_uom", cmp.Or(out.codes.of("unit", l.Unit), l.Unit, out.codes.of("line", "unit"))).set("sales_type", out.codes.of("line", "sales_type")).
		set("taxable", yesNo(l.Taxable != "false" && (l.Taxable == "true" || !out.sale.tax.IsZero()))).set("item_swiped", yesNo(!l.Keyed)).set("drop_ship", "N").set("catchweight", "N")
	if l.Returned {
		r.set("return_reason", out.codes.reason(l.Reason))
	}
	if l.ID == "" && out.fault == nil {
		out.fault = fmt.Errorf("a line of %s has no ItemID", l.net.StringFixed(2))
	}
	if l.Voucher {
		return r.set("item_type", out.codes.of("line", "voucher")).set("voucher_no", l.ID)
	}
	return r.set("item_type", out.codes.of("line", "item")).set("item_number_type", out.codes.of("line", "number_type")).set("item", l.ID)
}

// addDiscount writes a discount for each unit, and what that leaves on one more
// record. It returns what they come to.
func (out *mapped) addDiscount(l line, quantity amount, d discount) (written amount) {
	add := func(quantity, each amount) {
		r := out.add("IDISC").signed("qty", l.signed(quantity)).amount("uom_qty", quantity).amount("unit_discount", each).set("catchweight", "N")
		switch {
		case d.Promotion == "":
			r.set("promo_type", out.codes.of("discount", "other"))
		case isDigits(d.Promotion):
			r.set("promo_type", out.codes.of("discount", "promotion")).set("discount_ref_no", d.Promotion)
		default:
			r.set("promo_type", out.codes.of("discount", "promotion")).set("ref_no13", d.Promotion)
		}
		written = written.Add(quantity.Mul(each))
	}
	if quantity.IsZero() {
		return written
	} else if quantity.LessThanOrEqual(one) {
		add(quantity, d.Amount.DivRound(quantity, 4))
		return written
	}
	add(quantity, d.Amount.Div(quantity).Truncate(4))
	if rest := d.Amount.Sub(written).Round(4); rest.IsPositive() {
		add(one, rest)
	}
	return written
}

// tenderCode gives a tender's group and number. A vendor's prefix may be left out.
func (c Codes) tenderCode(t tender) (group, id string) {
	group, id, _ = strings.Cut(cmp.Or(c.of("card", t.Cards...), c.of("tender", t.Type, t.Type[strings.LastIndex(t.Type, ":")+1:])), ":")
	return group, id
}

func (out *mapped) addTender(t tender) {
	group, id := out.codes.tenderCode(t)
	if group == "" && out.fault == nil {
		out.fault = fmt.Errorf("the tender type %s has no code; add one to rtlog_codes, such as tender.%[1]s=VOUCH:4000", t.Type)
	}
	out.add("TTEND").set("tender_group", group).set("tender_type_id", id).signed("amount", t.Amount).text("cc_no", t.Card).set("cc_auth_no", t.Authorization)
}
