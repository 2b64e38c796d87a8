package fbdi

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/links/rtlog"
)

// posting is one line of a day's journal.
type posting struct {
	Currency, Role, Description string
	Debit                       decimal.Decimal // negative for a credit
}

// minorUnits returns how many decimals a currency has, by ISO 4217.
func minorUnits(currency string) int32 {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	}
	return 2
}

// postingsOf returns the lines of a store's whole day.
func postingsOf(totals rtlog.StoreTotals) (postings []posting) {
	for _, total := range totals.ByCurrency {
		postings = append(postings, postingsInCurrency(total)...)
	}
	return withoutZeros(postings)
}

// postingsInCurrency rounds each sum to the currency's minor unit. Sales are what is left, so the lines balance.
func postingsInCurrency(total rtlog.DayTotal) (postings []posting) {
	var balance decimal.Decimal
	add := func(role, description string, debit decimal.Decimal) {
		debit = debit.Round(minorUnits(total.Currency))
		balance = balance.Add(debit)
		postings = append(postings, posting{total.Currency, role, description, debit})
	}
	for _, group := range slices.Sorted(maps.Keys(total.Tenders)) {
		add(tenderRole(group), "Tender "+group, total.Tenders[group])
	}
	add("paid_out", "Paid out", total.PaidOut)
	placeOfSales := len(postings)
	add("tax", "Tax", total.Tax.Neg())
	add("deposits", "Deposits", total.Deposits.Neg())
	add("vouchers", "Vouchers sold", total.Vouchers.Neg())
	add("paid_in", "Paid in", total.PaidIn.Neg())
	add("rounding", "Rounding", total.Rounding.Neg())
	add("over_short", "Over and short", total.Over.Neg())
	return slices.Insert(postings, placeOfSales, posting{total.Currency, "sales", "Sales", balance.Neg()})
}

func withoutZeros(postings []posting) []posting {
	return slices.DeleteFunc(postings, func(p posting) bool { return p.Debit.IsZero() })
}

// difference returns the lines that take a ledger from what it has to what is due.
func difference(due, posted []posting) []posting {
	lines := slices.Clone(due)
	for _, p := range posted {
		i := slices.IndexFunc(lines, func(line posting) bool { return line.Currency == p.Currency && line.Role == p.Role })
		if i < 0 {
			p.Debit = p.Debit.Neg()
			lines = append(lines, p)
			continue
		}
		lines[i].Debit = lines[i].Debit.Sub(p.Debit)
	}
	return withoutZeros(lines)
}

// sides spells the amount on its side.
func (p posting) sides() (debit, credit string) {
	text := p.Debit.Abs().StringFixed(minorUnits(p.Currency))
	if p.Debit.IsNegative() {
		return "", text
	}
	return text, ""
}
