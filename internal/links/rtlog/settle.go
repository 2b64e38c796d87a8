package rtlog

import (
	"errors"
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
	taxIncluded                   bool // in the lines' amounts
}

// kind is kindReturn if goods only came back and the customer paid nothing, or else kindSale.
func (s *sale) kind() string {
	onlyReturns := slices.ContainsFunc(s.lines, saleLine.isReturned) && !slices.ContainsFunc(s.lines, saleLine.isSold)
	if onlyReturns && !s.paid.IsPositive() {
		return kindReturn
	}
	return kindSale
}

// settle makes a sale of a transaction, or says why it does not balance.
func (t *transaction) settle() (*sale, error) {
	s, usualErr := t.settleAs(afterDiscounts)
	if usualErr == nil {
		return s, nil
	}
	if slices.ContainsFunc(t.Items, func(it item) bool { return it.Discounts != nil }) {
		if s, err := t.settleAs(beforeDiscounts); err == nil {
			return s, nil
		}
	}
	return nil, usualErr
}

func (t *transaction) settleAs(meaning extendedMeaning) (*sale, error) {
	s := &sale{
		lines:    t.saleLines(meaning),
		deposits: decimal.Sum(amount{}, t.Deposits...),
		paid:     sum(t.Tenders, func(payment tender) amount { return payment.Amount }),
	}
	for _, d := range t.Discounts {
		if sumNets(s.lines).IsNegative() {
			d.Amount = d.Amount.Neg()
		}
		if err := s.spreadDiscount(d); err != nil {
			return nil, err
		}
	}
	s.tax = t.totalTax(s.lines)
	total, err := t.totalDue(s.paid)
	if err != nil {
		return nil, err
	}
	if err := s.reconcile(t, total); err != nil {
		return nil, err
	}

	s.rounding = s.paid.Sub(sumNets(s.lines)).Sub(s.deposits)
	if !s.taxIncluded {
		s.rounding = s.rounding.Sub(s.tax)
		return s, nil
	}
	if !s.hasItemTaxes() && !s.tax.IsZero() {
		if err := s.spreadTax(t.Taxes); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *sale) hasItemTaxes() bool { return slices.ContainsFunc(s.lines, saleLine.hasTaxes) }

// totalTax uses the first of these that the till gives: tax lines, tax on items, a total of tax.
func (t *transaction) totalTax(lines []saleLine) amount {
	var total amount
	switch {
	case t.Taxes != nil:
		total = sumTaxes(t.Taxes)
	case slices.ContainsFunc(lines, saleLine.hasTaxes):
		total = sum(lines, func(l saleLine) amount { return sumTaxes(l.taxes) })
	default:
		total = orZero(t.TaxTotal)
	}
	// The tax of a return may come without its sign.
	if !slices.ContainsFunc(lines, saleLine.isSold) && sumNets(lines).IsNegative() {
		return total.Abs().Neg()
	}
	return total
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

// apportion divides a total among the chosen lines, in proportion to their amounts. It
// rounds the running sum to the cent, and not each share, so that the shares add up.
// It fails if there is something to divide and the lines come to nothing.
func (s *sale) apportion(total amount, chosen func(saleLine) bool) (shares []share, ok bool) {
	var whole amount
	for i, l := range s.lines {
		if chosen(l) {
			whole = whole.Add(l.net)
			shares = append(shares, share{line: &s.lines[i]})
		}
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
	shares, ok := s.apportion(d.Amount, chosen)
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

// spreadTax gives each line its share of a tax that is in the prices, and known only in
// total. The shares have a rate and an authority only if the till stated just one tax.
func (s *sale) spreadTax(stated []tax) error {
	shares, ok := s.apportion(s.tax, saleLine.counts)
	if !ok {
		return errors.New("its prices include tax, but come to nothing")
	}
	var lineTax tax
	if len(stated) == 1 {
		lineTax = stated[0]
	}
	for _, part := range shares {
		lineTax.Amount = part.amount
		part.line.taxes = []tax{lineTax}
	}
	return nil
}
