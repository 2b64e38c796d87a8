package rtlog

import (
	"errors"
	"slices"
)

// Tills give tax on each item, on lines of its own, only in total, or in several of these ways.
// The code here decides which items are taxed, and by whom.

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

// allotTax splits the sale's tax by authority, and marks the lines that are taxed.
// If the tax is in the prices, each of those lines gets its share.
func (s *sale) allotTax(t *transaction) error {
	if s.tax.IsZero() && !s.hasItemTaxes() {
		return nil
	}
	s.taxes = s.taxParts(t)
	if s.hasItemTaxes() {
		for i := range s.lines {
			s.lines[i].taxed = !sumTaxes(s.lines[i].taxes).IsZero()
		}
		return nil
	}
	for _, part := range s.taxes {
		if err := s.allotPart(part); err != nil {
			return err
		}
	}
	return nil
}

// taxParts returns taxes that add up to the sale's. Those of the items are preferred if they say more than the tax lines.
func (s *sale) taxParts(t *transaction) []tax {
	var ofItems []tax
	for _, l := range s.lines {
		ofItems = append(ofItems, l.taxes...)
	}
	namesNobody := !slices.ContainsFunc(t.Taxes, func(line tax) bool { return line.Authority != "" })
	switch {
	case ofItems != nil && namesNobody && sumTaxes(ofItems).Equal(s.tax):
		return ofItems
	case t.Taxes == nil:
		return []tax{{Amount: s.tax}}
	}
	parts := slices.Clone(t.Taxes)
	if !sumTaxes(parts).Equal(s.tax) { // they came without their sign
		for i := range parts {
			parts[i].Amount = parts[i].Amount.Neg()
		}
	}
	return parts
}

// allotPart finds the lines that a tax is on.
func (s *sale) allotPart(part tax) error {
	if part.Amount.IsZero() {
		return nil
	}
	bearers := s.linesThatComeTo(part)
	for _, l := range bearers {
		l.taxed = true
	}
	if !s.taxIncluded {
		return nil
	}
	shares, ok := apportion(part.Amount, bearers)
	if !ok {
		return errors.New("its prices include tax, but come to nothing")
	}
	for _, share := range shares {
		part.Amount = share.amount
		share.line.taxes = append(share.line.taxes, part)
	}
	return nil
}

// linesThatComeTo returns the lines that may be taxed or, if exactly one choice of those makes up the tax's taxable amount, that choice.
func (s *sale) linesThatComeTo(part tax) []*saleLine {
	lines := s.linesWhere(func(l saleLine) bool { return l.counts() && l.Taxable != "false" && !l.Voucher })
	if len(lines) == 0 {
		lines = s.linesWhere(saleLine.counts)
	}
	const mostSearched = 12
	if part.Taxable == nil || len(lines) < 2 || len(lines) > mostSearched {
		return lines
	}
	// Where the prices include tax, some tills include it in the taxable amount too.
	bases := []amount{part.Taxable.Abs()}
	if s.taxIncluded {
		bases = []amount{part.Taxable.Abs().Add(part.Amount.Abs()), part.Taxable.Abs()}
	}
	for _, base := range bases {
		if chosen := onlyChoice(lines, base); chosen != nil {
			return chosen
		}
	}
	return lines
}

// onlyChoice returns the one choice of lines whose amounts come to a sum, or nil if there is none or are several.
func onlyChoice(lines []*saleLine, total amount) (chosen []*saleLine) {
	cents := func(a amount) int64 { return a.Abs().Shift(centPlaces).Round(0).IntPart() }
	wanted := cents(total)
	sums := []int64{0} // of each choice. A choice has a bit for each line
	for _, l := range lines {
		own := cents(l.net)
		for _, without := range sums {
			sums = append(sums, without+own)
		}
	}
	choice := slices.Index(sums, wanted)
	if choice <= 0 || slices.Contains(sums[choice+1:], wanted) {
		return nil
	}
	for i, l := range lines {
		if choice&(1<<i) != 0 {
			chosen = append(chosen, l)
		}
	}
	return chosen
}
