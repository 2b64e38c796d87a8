package rtlog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"
)

// DayTotal is what one store took in one currency on a business day. The sum of
// Tenders equals Sales + Tax + Deposits + PaidIn - PaidOut + Rounding.
type DayTotal struct {
	StoreID, Currency string
	// Sales is without tax, whether or not the prices include it.
	Sales, Tax, Deposits, PaidIn, PaidOut, Rounding decimal.Decimal
	// Tenders is by tender group, such as CASH.
	Tenders map[string]decimal.Decimal
}

// notPostVoided is a condition for transactionsOf. A post-void that names no register means its own.
const notPostVoided = `(register, number) not in (
	select coalesce(content ->> 'voids_register', register), ltrim(content ->> 'voids_number', '0')
	from rtlog.transaction
	where store_id = $1 and business_date = $2 and voids)`

// Totals sums a business day. It fails if a transaction cannot be mapped, since
// the sums would lack it. A post-void takes its transaction out.
func (l *Link) Totals(ctx context.Context, date time.Time) ([]DayTotal, error) {
	days, err := l.queryDays(ctx, `
		select store_id, business_date
		from rtlog.day
		where business_date = $1::text::date
		order by store_id`, date.Format(time.DateOnly))
	if err != nil {
		return nil, err
	}
	var all []DayTotal
	for _, day := range days {
		totals, err := l.storeTotals(ctx, day)
		if err != nil {
			return nil, err
		}
		all = append(all, totals...)
	}
	return all, nil
}

// storeTotals returns one store's total in each currency. A transaction that names no
// currency, as a pay-out may, is in that of the one before it, or else of the first that names one.
func (l *Link) storeTotals(ctx context.Context, day storeDay) ([]DayTotal, error) {
	var totals []DayTotal
	currency := ""
	for stored, err := range l.transactionsOf(ctx, day, notPostVoided, 0) {
		if err != nil {
			return nil, err
		}
		t := stored.Content
		out, err := l.mapping.apply(t)
		if err != nil {
			return nil, fmt.Errorf("%s is not in the day's totals, since %w", t, err)
		}
		if out.sale == nil && t.Kind != kindPaidIn && t.Kind != kindPaidOut {
			continue
		}
		if t.Currency != "" {
			currency = t.Currency
		}
		i := slices.IndexFunc(totals, func(d DayTotal) bool { return d.Currency == currency || d.Currency == "" })
		if i < 0 {
			i = len(totals)
			totals = append(totals, DayTotal{StoreID: t.Store, Tenders: map[string]amount{}})
		}
		totals[i].Currency = currency
		totals[i].addTenders(t, l.mapping.codes)
		if out.sale != nil {
			totals[i].addSale(out.sale)
		}
	}
	return totals, nil
}

func (d *DayTotal) addTenders(t *transaction, codes Codes) {
	for _, payment := range t.Tenders {
		received := payment.Amount
		switch t.Kind {
		case kindPaidIn:
			d.PaidIn = d.PaidIn.Add(received.Abs())
			received = received.Abs()
		case kindPaidOut:
			d.PaidOut = d.PaidOut.Add(received.Abs())
			received = received.Abs().Neg()
		}
		group, _ := codes.tender(payment)
		d.Tenders[group] = d.Tenders[group].Add(received)
	}
}

func (d *DayTotal) addSale(s *sale) {
	goods := s.paid.Sub(s.tax).Sub(s.deposits).Sub(s.rounding)
	d.Sales = d.Sales.Add(goods)
	d.Tax = d.Tax.Add(s.tax)
	d.Deposits = d.Deposits.Add(s.deposits)
	d.Rounding = d.Rounding.Add(s.rounding)
}
