package rtlog

import (
	"fmt"
	"slices"

	"github.com/shopspring/decimal"
)

// sale is a retail transaction that balances, whatever its till's conventions were:
//
//	lines + tax (unless it is included) + deposits + rounding = paid
type sale struct {
	lines                         []saleLine
	tax, deposits, rounding, paid amount
	taxIncluded                   bool  // in the lines' amounts
	taxes                         []tax // they add up to tax
	// unpaid are the lines of an order on which at most a deposit has been paid.
	unpaid []saleLine
}

// kind is kindReturn if goods only came back and the customer paid nothing, or else kindSale.
func (s *sale) kind() string {
	onlyReturns := slices.ContainsFunc(s.lines, saleLine.isReturned) && !slices.ContainsFunc(s.lines, saleLine.isSold)
	if onlyReturns && !s.paid.IsPositive() {
		return kindReturn
	}
	return kindSale
}

// settle makes a sale of a transaction, by the first reading under which it balances. Else it says why it does not.
func (t *transaction) settle() (*sale, error) {
	s, usualErr := t.settleAs(reading{})
	if usualErr == nil {
		return s, nil
	}
	for _, how := range t.otherReadings() {
		if s, err := t.settleAs(how); err == nil {
			return s, nil
		}
	}
	return nil, usualErr
}

func (t *transaction) otherReadings() []reading {
	readings := []reading{{}}
	if slices.ContainsFunc(t.Items, func(it item) bool { return it.Discounts != nil }) {
		if t.Discounts != nil {
			readings = append(readings, reading{discountsRestate: true}, reading{discountsRestate: true, beforeDiscounts: true})
		}
		readings = append(readings, reading{beforeDiscounts: true})
	}
	if slices.ContainsFunc(t.Items, func(it item) bool { return it.Order != "" }) {
		for _, how := range slices.Clone(readings) {
			how.ordersRestate = true
			readings = append(readings, how)
			how.ordersUnpaid = true
			readings = append(readings, how)
		}
	}
	return readings[1:]
}

func (t *transaction) settleAs(how reading) (*sale, error) {
	s := &sale{
		lines:    t.saleLines(how),
		unpaid:   t.unpaidLines(how),
		deposits: decimal.Sum(amount{}, t.Deposits...),
		paid:     sum(t.Tenders, func(payment tender) amount { return payment.Amount }),
	}
	for _, d := range t.basketDiscounts(how, s.lines) {
		if sumNets(s.lines).IsNegative() {
			d.Amount = d.Amount.Neg()
		}
		if err := s.spreadDiscount(d); err != nil {
			return nil, err
		}
	}
	s.tax = t.totalTax(s.lines)
	total, err := t.totalDue(s.paid)
	if s.unpaid != nil {
		total, err = s.paid, nil // the till's total may be that of the whole order
		s.takeOrdersPayment()
	}
	if err != nil {
		return nil, err
	}
	if err := s.reconcile(t, total); err != nil {
		return nil, err
	}

	s.rounding = s.paid.Sub(sumNets(s.lines)).Sub(s.deposits)
	if !s.taxIncluded {
		s.rounding = s.rounding.Sub(s.tax)
	}
	return s, s.allotTax(t)
}

// takeOrdersPayment is for a transaction that only places an order. No tax is due yet, and what is paid is a deposit.
func (s *sale) takeOrdersPayment() {
	if len(s.lines) > 0 {
		return
	}
	s.tax = amount{}
	if s.deposits.IsZero() && s.paid.Abs().LessThan(sumNets(s.unpaid).Abs()) {
		s.deposits = s.paid
	}
}

// basketDiscounts returns the discounts that are yet to be taken off the lines.
func (t *transaction) basketDiscounts(how reading, lines []saleLine) []discount {
	if !how.discountsRestate {
		return t.Discounts
	}
	rest := sumDiscounts(t.Discounts)
	for _, l := range lines {
		if l.counts() {
			rest = rest.Sub(sumDiscounts(l.discounts))
		}
	}
	if !rest.IsPositive() {
		return nil
	}
	return []discount{{Amount: rest}}
}

// totalDue returns the till's grand total, and checks that it is what was paid.
func (t *transaction) totalDue(paid amount) (amount, error) {
	if t.GrandTotal == nil {
		return paid, nil
	}
	total := *t.GrandTotal
	if paid.IsNegative() { // the total of a return may come without its sign
		total = total.Abs().Neg()
	}
	if !t.roundingExplains(paid.Sub(total)) {
		return amount{}, fmt.Errorf("it does not balance: its tenders come to %s, and its total is %s",
			paid.StringFixed(centPlaces), total.StringFixed(centPlaces))
	}
	return total, nil
}

// roundingExplains reports whether a difference is nothing, or just the cash rounding that the till stated.
func (t *transaction) roundingExplains(difference amount) bool {
	return difference.IsZero() || difference.Abs().Equal(t.Rounding.Abs())
}

// reconcile finds how the lines come to the till's total: with tax added, with tax added
// and a loyalty reward taken off, or with tax included.
func (s *sale) reconcile(t *transaction, total amount) error {
	subtotal := sumNets(s.lines).Add(s.deposits)
	excessWithTax := subtotal.Add(s.tax).Sub(total)
	mayAddTax := !slices.ContainsFunc(t.Items, func(it item) bool { return it.TaxIncluded })
	// Only a till that gives tax on lines of its own, and not on items, surely adds it.
	// With any other, an excess may be included tax and no reward.
	excessIsNotTax := s.tax.IsZero() || (t.Taxes != nil && !s.hasItemTaxes())
	switch {
	case mayAddTax && t.roundingExplains(excessWithTax):
		return nil
	case mayAddTax && excessIsNotTax && t.Reward.covers(excessWithTax):
		return s.spreadDiscount(discount{Amount: excessWithTax, Promotion: t.Reward.Promotion})
	case t.roundingExplains(subtotal.Sub(total)):
		s.taxIncluded = true
		return nil
	default:
		return fmt.Errorf("it does not balance: its lines come to %s and its tax to %s, and its total is %s",
			subtotal.StringFixed(centPlaces), s.tax.StringFixed(centPlaces), total.StringFixed(centPlaces))
	}
}

// covers reports whether there is a reward, and it can account for a discount of some size.
func (r *reward) covers(size amount) bool {
	return r != nil && (r.Limit == nil || size.Abs().LessThanOrEqual(*r.Limit))
}

// share is one line's part of an amount.
type share struct {
	line   *saleLine
	amount amount
}

func (s *sale) linesWhere(chosen func(saleLine) bool) (lines []*saleLine) {
	for i, l := range s.lines {
		if chosen(l) {
			lines = append(lines, &s.lines[i])
		}
	}
	return lines
}

// apportion divides a total among some lines, in proportion to their amounts. It
// rounds the running sum to the cent, and not each share, so that the shares add up.
// It fails if there is something to divide and the lines come to nothing.
func apportion(total amount, lines []*saleLine) (shares []share, ok bool) {
	var whole amount
	for _, l := range lines {
		whole = whole.Add(l.net)
		shares = append(shares, share{line: l})
	}
	if whole.IsZero() {
		return nil, total.IsZero()
	}
	var netSoFar, given amount
	for i := range shares {
		netSoFar = netSoFar.Add(shares[i].line.net)
		dueSoFar := total
		if !netSoFar.Equal(whole) {
			dueSoFar = total.Mul(netSoFar).DivRound(whole, centPlaces)
		}
		shares[i].amount = dueSoFar.Sub(given)
		given = dueSoFar
	}
	return shares, true
}

// spreadDiscount divides a discount on the whole transaction among the lines that
// are sold or, if it is negative, among those that are returned.
func (s *sale) spreadDiscount(d discount) error {
	chosen := saleLine.isSold
	if d.Amount.IsNegative() {
		chosen = saleLine.isReturned
	}
	lines := s.linesWhere(func(l saleLine) bool { return chosen(l) && !l.Voucher })
	if len(lines) == 0 {
		lines = s.linesWhere(chosen)
	}
	shares, ok := apportion(d.Amount, lines)
	exceedsItsLine := func(part share) bool { return part.amount.Abs().GreaterThan(part.line.net.Abs()) }
	if !ok || slices.ContainsFunc(shares, exceedsItsLine) {
		return fmt.Errorf("it does not balance: its lines cannot bear a discount of %s", d.Amount.StringFixed(centPlaces))
	}
	for _, part := range shares {
		if part.amount.IsZero() {
			continue
		}
		part.line.net = part.line.net.Sub(part.amount)
		part.line.discounts = append(part.line.discounts, discount{Amount: part.amount.Abs(), Promotion: d.Promotion})
	}
	return nil
}
