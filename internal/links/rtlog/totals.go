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

// Totals sums a business day. It fails if a transaction cannot be mapped, since
// the sums would lack it. A post-void takes its transaction out.
func (l *Link) Totals(ctx context.Context, date time.Time) (totals []DayTotal, _ error) {
	days, err := (&exporter{Link: l}).days(ctx, "select store_id, business_date from rtlog.day where business_date = $1::text::date order by 1", date.Format(time.DateOnly))
	for i := 0; i < len(days) && err == nil; i++ {
		const standing = `(register, number) not in (select coalesce(content ->> 'voids_register', register), ltrim(content ->> 'voids_number', '0') from rtlog.transaction
			where store_id = $1 and business_date = $2 and voids)`
		currency := ""
		err = l.each(ctx, days[i], standing, new(int64), func(_ int64, t *transaction, _ string) (bool, error) {
			out, err := l.mapping.apply(t)
			if err != nil {
				return false, fmt.Errorf("%s is not in the day's totals, since %w", t, err)
			} else if out.sale == nil && t.Kind != "PaidIn" && t.Kind != "PaidOut" {
				return true, nil
			}
			if t.Currency != "" {
				currency = t.Currency // a pay-out may name none
			}
			at := slices.IndexFunc(totals, func(d DayTotal) bool { return d.StoreID == t.Store && (d.Currency == currency || d.Currency == "") })
			if at < 0 {
				at, totals = len(totals), append(totals, DayTotal{StoreID: t.Store, Tenders: map[string]amount{}})
			}
			totals[at].Currency = currency
			totals[at].add(t, out.sale, l.mapping.codes)
			return true, nil
		})
	}
	return totals, err
}

func (d *DayTotal) add(t *transaction, s *sale, codes Codes) {
	for _, paid := range t.Tenders {
		switch t.Kind {
		case "PaidIn":
			d.PaidIn, paid.Amount = d.PaidIn.Add(paid.Amount.Abs()), paid.Amount.Abs()
		case "PaidOut":
			d.PaidOut, paid.Amount = d.PaidOut.Add(paid.Amount.Abs()), paid.Amount.Abs().Neg()
		}
		group, _ := codes.tenderCode(paid)
		d.Tenders[group] = d.Tenders[group].Add(paid.Amount)
	}
	if s != nil {
		d.Sales = d.Sales.Add(s.paid.Sub(s.tax).Sub(s.deposits).Sub(s.rounding))
		d.Tax, d.Deposits, d.Rounding = d.Tax.Add(s.tax), d.Deposits.Add(s.deposits), d.Rounding.Add(s.rounding)
	}
}
