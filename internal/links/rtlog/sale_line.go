package rtlog

import (
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// The statuses of a saleLine. Each is a name in Codes: line.void.
const (
	statusSale   = "sale"
	statusReturn = "return"
	statusVoid   = "void"
	// These two are ordered, and not paid for yet.
	statusOrder   = "order"
	statusLayaway = "layaway"
)

// saleLine is an item with one convention for signs, whatever the till's was: net and
// taxes are negative when money goes back to the customer, and discounts never are.
type saleLine struct {
	*item
	status    string
	negative  bool
	net       amount // after discounts
	discounts []discount
	taxes     []tax
	// cancelled is set on a void, and on the line that it takes back.
	cancelled bool
	taxed     bool // as far as the sale's taxes show
}

// withSign gives an amount that has no sign that of the line.
func (l saleLine) withSign(a amount) amount {
	if l.negative {
		return a.Neg()
	}
	return a
}

func (l saleLine) counts() bool     { return !l.cancelled }
func (l saleLine) isSold() bool     { return l.counts() && !l.negative }
func (l saleLine) isReturned() bool { return l.counts() && l.negative }
func (l saleLine) hasTaxes() bool   { return l.taxes != nil }

func sumNets(lines []saleLine) amount {
	return sum(lines, func(l saleLine) amount { return l.net })
}

func sumDiscounts(discounts []discount) amount {
	return sum(discounts, func(d discount) amount { return d.Amount })
}

func sumTaxes(taxes []tax) amount {
	return sum(taxes, func(t tax) amount { return t.Amount })
}

// reading is one way to take what a POSLog leaves unsaid. The zero value is the usual one.
type reading struct {
	// beforeDiscounts is set if a line's amount does not allow for its discounts.
	beforeDiscounts bool
	// discountsRestate is set if the Discount lines repeat what is off the items already.
	discountsRestate bool
	// ordersRestate is set if an order's line repeats a Sale line. ordersUnpaid is set if the other lines of orders are paid later.
	ordersRestate, ordersUnpaid bool
}

// saleLines returns the transaction's items as lines. A voided item is always two lines that cancel out.
func (t *transaction) saleLines(how reading) []saleLine {
	lines := make([]saleLine, 0, len(t.Items))
	for i := range t.Items {
		line := newSaleLine(&t.Items[i], how)
		switch {
		case line.Order != "" && (how.ordersRestate && t.hasPlainLineLike(line.item) || how.ordersUnpaid):
		case line.Voided:
			lines = appendVoided(lines, line)
		default:
			lines = append(lines, line)
		}
	}
	return lines
}

// unpaidLines returns the lines of orders that saleLines leaves out, and that repeat no other.
func (t *transaction) unpaidLines(how reading) (lines []saleLine) {
	for i := range t.Items {
		it := &t.Items[i]
		if !how.ordersUnpaid || it.Order == "" || it.Voided || t.hasPlainLineLike(it) {
			continue
		}
		line := newSaleLine(it, how)
		line.status = statusOrder
		if strings.HasSuffix(it.Order, "Layaway") {
			line.status = statusLayaway
		}
		lines = append(lines, line)
	}
	return lines
}

func (t *transaction) hasPlainLineLike(ordered *item) bool {
	return slices.ContainsFunc(t.Items, func(it item) bool {
		return it.Order == "" && it.ID == ordered.ID && it.Extended.Equal(ordered.Extended)
	})
}

func newSaleLine(it *item, how reading) saleLine {
	l := saleLine{item: it, negative: it.Returned || it.hasMinusSign(), discounts: it.wholeLineDiscounts()}
	l.status = l.statusBySign()
	net := it.Extended.Abs()
	if how.beforeDiscounts {
		net = decimal.Max(net.Sub(sumDiscounts(l.discounts)), amount{})
	}
	l.net = l.withSign(net)
	for _, itemTax := range it.Taxes {
		itemTax.Amount = l.withSign(itemTax.Amount.Abs())
		l.taxes = append(l.taxes, itemTax)
	}
	return l
}

func (l saleLine) statusBySign() string {
	if l.negative {
		return statusReturn
	}
	return statusSale
}

// appendVoided appends a line that the till has flagged as void. Some tills flag an
// extra line that takes an earlier one back. Others flag the earlier line itself,
// and then the line that takes it back is made here.
func appendVoided(lines []saleLine, flagged saleLine) []saleLine {
	reversal := flagged
	if flagged.Returned && flagged.hasMinusSign() { // a negative return takes a return back
		reversal = flagged.reversed()
	}
	reversal.status = statusVoid
	reversal.cancelled = true

	earlier := slices.IndexFunc(lines, func(l saleLine) bool {
		return l.counts() && l.ID == reversal.ID && l.net.Equal(reversal.net.Neg())
	})
	if earlier >= 0 {
		lines[earlier].cancelled = true
		return append(lines, reversal)
	}
	if flagged.hasMinusSign() && !flagged.Returned { // an extra line, though it matches no earlier one
		return append(lines, reversal)
	}
	flagged.cancelled = true
	return append(lines, flagged, flagged.reversed())
}

// reversed returns the void that takes a line back.
func (l saleLine) reversed() saleLine {
	l.status = statusVoid
	l.cancelled = true
	l.negative = !l.negative
	l.net = l.net.Neg()
	l.taxes = slices.Clone(l.taxes)
	for i := range l.taxes {
		l.taxes[i].Amount = l.taxes[i].Amount.Neg()
	}
	return l
}

func (it *item) hasMinusSign() bool { return it.Extended.IsNegative() || it.Quantity.IsNegative() }

// wholeLineDiscounts returns the discounts on the whole line. A till may give them for one
// unit: that shows when the regular price less the discounts, times the quantity, is the line's amount.
func (it *item) wholeLineDiscounts() []discount {
	discounts := slices.Clone(it.Discounts)
	if it.Regular == nil || discounts == nil {
		return discounts
	}
	quantity := it.Quantity.Abs()
	reducedPrice := it.Regular.Abs().Sub(sumDiscounts(discounts))
	if reducedPrice.Mul(quantity).Round(centPlaces).Equal(it.Extended.Abs()) {
		for i := range discounts {
			discounts[i].Amount = discounts[i].Amount.Mul(quantity).Round(centPlaces)
		}
	}
	return discounts
}
