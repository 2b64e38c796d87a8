package rtlog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"
)

// sale is a transaction with one convention for signs, whatever its vendor's,
// in which lines + added tax + deposits + rounding = tenders.
type sale struct {
	lines                         []line
	tax, deposits, rounding, paid amount
	taxIncluded                   bool
}

// line has a signed net amount. Its quantity and discounts have no sign.
type line struct {
	*item
	status    string // sale, return or void
	negative  bool
	net       amount
	discounts []discount
	taxes     []tax
	// struck is set on a void, and on the line that it takes back.
	struck bool
}

func (l line) signed(a amount) amount {
	if l.negative {
		return a.Neg()
	}
	return a
}

func sum[T any](all []T, of func(T) amount) (total amount) {
	for _, one := range all {
		total = total.Add(of(one))
	}
	return total
}

func netOf(l line) amount     { return l.net }
func offOf(d discount) amount { return d.Amount }
func taxOf(t tax) amount      { return t.Amount }

// settle makes a sale of a transaction, or says why it does not balance.
func (t *transaction) settle() (*sale, error) {
	s, err := t.settleLines(t.lines(false))
	if err != nil && slices.ContainsFunc(t.Items, func(i item) bool { return i.Discounts != nil }) {
		// Some tills give a line's amount before its discounts.
		if s, err := t.settleLines(t.lines(true)); err == nil {
			return s, nil
		}
	}
	return s, err
}

func (t *transaction) lines(beforeDiscounts bool) (all []line) {
	for n := range t.Items {
		i := &t.Items[n]
		l := line{item: i, status: "sale", discounts: i.lineDiscounts()}
		minus := i.Extended.IsNegative() || i.Quantity.IsNegative()
		if l.negative = minus || i.Returned; l.negative {
			l.status = "return"
		}
		if l.net = i.Extended.Abs(); beforeDiscounts {
			l.net = decimal.Max(l.net.Sub(sum(l.discounts, offOf)), amount{})
		}
		l.net = l.signed(l.net)
		for _, levied := range i.Taxes {
			levied.Amount = l.signed(levied.Amount.Abs())
			l.taxes = append(l.taxes, levied)
		}
		if !i.Voided {
			all = append(all, l)
			continue
		}
		void := l.reversed()
		if i.Returned && minus {
			l = void
		}
		// A till either adds a line that takes an earlier one back, or marks that one.
		earlier := slices.IndexFunc(all, func(e line) bool { return !e.struck && e.ID == l.ID && e.net.Equal(l.net.Neg()) })
		if earlier >= 0 || minus && !i.Returned {
			if l.status, l.struck = "void", true; earlier >= 0 {
				all[earlier].struck = true
			}
			all = append(all, l)
		} else {
			l = void.reversed()
			l.status = map[bool]string{true: "return", false: "sale"}[l.negative]
			all = append(all, l, void)
		}
	}
	return all
}

func (l line) reversed() line {
	l.status, l.struck, l.negative, l.net, l.taxes = "void", true, !l.negative, l.net.Neg(), slices.Clone(l.taxes)
	for i := range l.taxes {
		l.taxes[i].Amount = l.taxes[i].Amount.Neg()
	}
	return l
}

// lineDiscounts are for the whole line, though a till may give them for one unit.
func (i *item) lineDiscounts() []discount {
	all, quantity := slices.Clone(i.Discounts), i.Quantity.Abs()
	if i.Regular != nil && i.Regular.Abs().Sub(sum(all, offOf)).Mul(quantity).Round(2).Equal(i.Extended.Abs()) {
		for n := range all {
			all[n].Amount = all[n].Amount.Mul(quantity).Round(2)
		}
	}
	return all
}

func (t *transaction) settleLines(lines []line) (*sale, error) {
	s := &sale{lines: lines, deposits: decimal.Sum(amount{}, t.Deposits...), paid: sum(t.Tenders, func(t tender) amount { return t.Amount })}
	for _, d := range t.Discounts {
		if sum(s.lines, netOf).IsNegative() {
			d.Amount = d.Amount.Neg()
		}
		if err := s.discount(d); err != nil {
			return nil, err
		}
	}
	goods, itemised := sum(s.lines, netOf), slices.ContainsFunc(s.lines, func(l line) bool { return l.taxes != nil })
	switch {
	case t.Taxes != nil:
		s.tax = sum(t.Taxes, taxOf)
	case itemised:
		s.tax = sum(s.lines, func(l line) amount { return sum(l.taxes, taxOf) })
	default:
		s.tax = orZero(t.TaxTotal)
	}
	// The totals of a return may come without their sign.
	if !slices.ContainsFunc(s.lines, func(l line) bool { return !l.negative && !l.struck }) && goods.IsNegative() {
		s.tax = s.tax.Abs().Neg()
	}
	grand := *cmp.Or(t.Grand, &s.paid)
	if s.paid.IsNegative() {
		grand = grand.Abs().Neg()
	}
	isRounding := func(off amount) bool { return off.IsZero() || off.Abs().Equal(t.Rounding.Abs()) }
	if !isRounding(s.paid.Sub(grand)) {
		return nil, fmt.Errorf("it does not balance: its tenders come to %s, and its total is %s", s.paid.StringFixed(2), grand.StringFixed(2))
	}

	over := goods.Add(s.deposits).Sub(grand) // with no tax added
	rewarded := t.Reward != nil && (t.Reward.Most == nil || over.Add(s.tax).Abs().LessThanOrEqual(*t.Reward.Most))
	switch flagged := slices.ContainsFunc(t.Items, func(i item) bool { return i.TaxIncluded }); {
	case !flagged && isRounding(over.Add(s.tax)):
	case !flagged && rewarded && (t.Taxes != nil && !itemised || s.tax.IsZero()):
		if err := s.discount(discount{over.Add(s.tax), t.Reward.Promotion}); err != nil {
			return nil, err
		}
	case isRounding(over):
		s.taxIncluded = true
	default:
		return nil, fmt.Errorf("it does not balance: its lines come to %s and its tax to %s, and its total is %s",
			goods.Add(s.deposits).StringFixed(2), s.tax.StringFixed(2), grand.StringFixed(2))
	}
	if s.rounding = s.paid.Sub(sum(s.lines, netOf)).Sub(s.deposits); !s.taxIncluded {
		s.rounding = s.rounding.Sub(s.tax)
	} else if !itemised && !s.tax.IsZero() {
		return s, s.spreadTax(t.Taxes)
	}
	return s, nil
}

// shares divides a total among the lines that count, by their amounts and to the cent.
func (s *sale) shares(total amount, counts func(line) bool, give func(*line, amount)) bool {
	whole := sum(s.lines, func(l line) amount {
		if counts(l) {
			return l.net
		}
		return amount{}
	})
	var reached, given amount
	for i := range s.lines {
		if l := &s.lines[i]; counts(*l) && !whole.IsZero() {
			due := total
			if reached = reached.Add(l.net); !reached.Equal(whole) {
				due = total.Mul(reached).DivRound(whole, 2)
			}
			give(l, due.Sub(given))
			given = due
		}
	}
	return given.Equal(total)
}

// discount spreads one on the whole transaction. A negative one is on its returns.
func (s *sale) discount(d discount) error {
	fits := true
	if !s.shares(d.Amount, func(l line) bool { return !l.struck && l.negative == d.Amount.IsNegative() }, func(l *line, share amount) {
		if fits = fits && share.Abs().LessThanOrEqual(l.net.Abs()); !share.IsZero() {
			l.net, l.discounts = l.net.Sub(share), append(l.discounts, discount{share.Abs(), d.Promotion})
		}
	}) || !fits {
		return fmt.Errorf("it does not balance: its lines cannot bear a discount of %s", d.Amount.StringFixed(2))
	}
	return nil
}

// spreadTax gives each line its share of a tax that is in the prices, and known only in total.
func (s *sale) spreadTax(stated []tax) error {
	var like tax
	if len(stated) == 1 {
		like = stated[0]
	}
	if !s.shares(s.tax, func(l line) bool { return !l.struck }, func(l *line, share amount) { l.taxes = []tax{{share, like.Percent, like.Authority}} }) {
		return errors.New("its prices include tax, but come to nothing")
	}
	return nil
}
