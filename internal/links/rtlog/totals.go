package rtlog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"
)

// DayTotal is what one store took in one currency on a business day. Its sales, without tax, are what is
// left of the Tenders: their sum - Tax - Deposits - Vouchers - PaidIn + PaidOut - Rounding - Over.
type DayTotal struct {
	Currency string
	// Vouchers are those that were sold.
	Tax, Deposits, Vouchers, PaidIn, PaidOut, Rounding decimal.Decimal
	// Over is by how much the tills' counts were over. It is negative if they were short.
	Over decimal.Decimal
	// Tenders is by tender group, such as CASH. A tender that has no code is under the till's own name for it.
	Tenders map[string]decimal.Decimal
}

// VoucherGroup is the group of the tenders that spend a voucher.
const VoucherGroup = "VOUCH"

// StoreTotals is one store's business day, summed.
type StoreTotals struct {
	StoreID string
	// Revision goes up whenever the day's transactions may have changed.
	Revision     int64
	Transactions int
	ByCurrency   []DayTotal
	// Fault is set instead of the sums if a transaction's money is not known.
	Fault error
}

// standing is a condition for transactionsOf: that no post-void has taken the transaction back. Unless the
// time is zero, only what had been taken in by then counts.
func standing(at time.Time) string {
	limit := "'infinity'"
	if !at.IsZero() {
		limit = "'" + at.Format(time.RFC3339Nano) + "'"
	}
	return `received_at <= ` + limit + `
		and not exists (select from rtlog.void where voided_id = t.id and received_at <= ` + limit + ` offset 0)`
}

// Totals sums a business day for each store. A sale that has been post-voided, on whichever day, is left out.
func (l *Link) Totals(ctx context.Context, date time.Time) ([]StoreTotals, error) {
	rows, _ := l.Pool.Query(ctx, "select store_id, revision from rtlog.day where business_date = $1 order by store_id", date)
	all, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (totals StoreTotals, err error) {
		err = row.Scan(&totals.StoreID, &totals.Revision)
		return totals, err
	})
	if err != nil {
		return nil, err
	}
	for i := range all {
		if err := l.sumDay(ctx, &all[i], date, time.Time{}); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// TotalsAt sums one store's day as it stood at a time.
func (l *Link) TotalsAt(ctx context.Context, store string, date, at time.Time) (StoreTotals, error) {
	totals := StoreTotals{StoreID: store}
	err := l.sumDay(ctx, &totals, date, at)
	return totals, err
}

// sumDay needs no RTLog code. A transaction that names no currency, as a pay-out
// may, is in that of the one before it, or else of the first that names one.
func (l *Link) sumDay(ctx context.Context, totals *StoreTotals, date, at time.Time) error {
	currency := ""
	for stored, err := range l.transactionsOf(ctx, storeDay{totals.StoreID, date}, standing(at), 0) {
		if err != nil {
			return err
		}
		t := stored.Content
		settled, err := l.mapping.understand(t)
		if err != nil {
			totals.ByCurrency = nil
			totals.Fault = fmt.Errorf("%s is not in the day's totals, since %w", t, err)
			return nil
		}
		totals.Transactions++
		if settled == nil && t.Kind != kindPaidIn && t.Kind != kindPaidOut && t.overAndShort() == nil {
			continue
		}
		currency = cmp.Or(t.Currency, currency)
		total := totals.in(currency)
		total.addTenders(t, l.mapping.codes)
		if settled != nil {
			total.addSale(settled)
		}
	}
	return nil
}

func (s *StoreTotals) in(currency string) *DayTotal {
	i := slices.IndexFunc(s.ByCurrency, func(d DayTotal) bool { return d.Currency == currency || d.Currency == "" })
	if i < 0 {
		i = len(s.ByCurrency)
		s.ByCurrency = append(s.ByCurrency, DayTotal{Tenders: map[string]amount{}})
	}
	s.ByCurrency[i].Currency = currency
	return &s.ByCurrency[i]
}

func (d *DayTotal) addTenders(t *transaction, codes Codes) {
	receive := func(payment tender) {
		group, _ := codes.tender(payment)
		if group == "" && payment.Voucher != "" {
			group = VoucherGroup
		}
		group = cmp.Or(group, fmt.Sprintf("%.40s", payment.Type))
		d.Tenders[group] = d.Tenders[group].Add(payment.Amount)
	}
	for _, payment := range t.received() {
		receive(payment)
		switch t.Kind {
		case kindPaidIn:
			d.PaidIn = d.PaidIn.Add(payment.Amount)
		case kindPaidOut:
			d.PaidOut = d.PaidOut.Sub(payment.Amount)
		}
	}
	for _, difference := range t.overAndShort() {
		receive(difference)
		d.Over = d.Over.Add(difference.Amount)
	}
}

// received returns the money that came into the store, or left it. A loan or a pickup only moves money inside.
func (t *transaction) received() []tender {
	if t.Kind == kindRetail {
		return t.Tenders
	}
	if t.Kind != kindPaidIn && t.Kind != kindPaidOut {
		return nil
	}
	signed := slices.Clone(t.Tenders)
	for i := range signed {
		signed[i].Amount = signed[i].Amount.Abs()
		if t.Kind == kindPaidOut {
			signed[i].Amount = signed[i].Amount.Neg()
		}
	}
	return signed
}

// takings is the money that a transaction adds to its day. For a sale with no tenders it is the till's total.
func (t *transaction) takings() amount {
	if t.Kind == kindRetail && t.Tenders == nil {
		return orZero(t.GrandTotal)
	}
	return sum(t.received(), func(payment tender) amount { return payment.Amount })
}

// overAndShort returns by how much the count of a till or a safe differs from what it should hold, by tender.
// The reports of a whole shift or day repeat those amounts, so only a count's own are taken.
func (t *transaction) overAndShort() (differences []tender) {
	if t.Kind != "TillSettle" && t.Kind != "SafeSettle" {
		return nil
	}
	for _, d := range t.Declared {
		difference := tender{Type: cmp.Or(d.Tender, cashTender), Amount: d.Amount}
		switch d.Name {
		case "Over":
			difference.Amount = d.Amount.Abs()
		case "Short":
			difference.Amount = d.Amount.Abs().Neg()
		case "OverShort":
		default:
			continue
		}
		differences = append(differences, difference)
	}
	return differences
}

func (d *DayTotal) addSale(s *sale) {
	// A voucher is owed at its face value. A discount on it lowers the sales.
	vouchers := sum(s.lines, func(l saleLine) amount {
		if !l.Voucher || !l.counts() {
			return amount{}
		}
		return l.net.Add(l.withSign(sumDiscounts(l.discounts)))
	})
	d.Vouchers = d.Vouchers.Add(vouchers)
	d.Tax = d.Tax.Add(s.tax)
	d.Deposits = d.Deposits.Add(s.deposits)
	d.Rounding = d.Rounding.Add(s.rounding)
}
