package fbdi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/links/rtlog"
)

// defaultAccounts has an account for each role. One such as tender.cash outweighs tender.
var defaultAccounts = map[string]string{
	"tender.cash": "01-000-1010", "tender": "01-000-1100", "tax": "01-000-2200", "deposits": "01-000-2300",
	"sales": "01-000-4000", "paid_in": "01-000-4900", "paid_out": "01-000-6900", "rounding": "01-000-6950",
}

const segments = 30

// forJournal is the link without what is only for sources.
func (l *Link) forJournal() *Link {
	own := *l
	if own.Template != "" {
		own.Columns, own.Parameters = 0, nil
	}
	own.Source, own.Template, own.Mapping = "", "", ""
	return &own
}

// JournalLines returns the FBDI lines of a day's sales.
func (l *Link) JournalLines(ctx context.Context, day time.Time, totals []rtlog.DayTotal) (string, error) {
	l = l.forJournal()
	layout, err := newLayout(l.FBDI)
	if err != nil {
		return "", err
	}
	inputs, err := l.journals(day, totals)
	var lines strings.Builder
	for i := 0; i < len(inputs) && err == nil; i++ {
		_, err = inputs[i].convert(ctx, layout, &lines)
	}
	return lines.String(), err
}

// SendJournal delivers a day's sales: only once, unless again is set.
func (l *Link) SendJournal(ctx context.Context, day time.Time, totals []rtlog.DayTotal, again bool) (*Report, error) {
	l, name := l.forJournal(), "sales of "+day.Format(time.DateOnly)
	inputs, err := l.journals(day, totals)
	if err != nil {
		return &Report{}, err
	}
	return l.alone(ctx, func(ctx context.Context, w *work) error {
		if w.resumed(ofJournal, name) {
			return nil
		}
		r, err := w.start(ctx, ofJournal, name, name)
		if err != nil {
			return err
		}
		return w.send(ctx, r, func() ([]input, error) {
			if again {
				return inputs, nil
			}
			return inputs, w.refuseRepeat(ctx, r, "reverse that journal in the ledger, and then use --again")
		})
	})
}

// journals makes a source file for each store and currency.
func (l *Link) journals(day time.Time, totals []rtlog.DayTotal) (all []input, _ error) {
	accounts := maps.Clone(defaultAccounts)
	if l.Accounts["tender"] != "" {
		delete(accounts, "tender.cash")
	}
	for role, account := range l.Accounts {
		if defaultAccounts[role] == "" && !strings.HasPrefix(role, "tender.") {
			return nil, fmt.Errorf("fbdi_accounts: %q is not tender.GROUP or one of %s", role, strings.Join(slices.Sorted(maps.Keys(defaultAccounts)), ", "))
		} else if account == "" || strings.Count(account, "-") >= segments {
			return nil, fmt.Errorf("fbdi_accounts: %s needs from 1 to %d segments, joined by hyphens", role, segments)
		}
		accounts[role] = account
	}
	for _, total := range totals {
		if rows := l.journal(day, total, accounts); len(rows) > 1 {
			var text bytes.Buffer
			if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
				return nil, err
			}
			all = append(all, input{"the journal of store " + total.StoreID, func() (io.ReadCloser, error) { return io.NopCloser(&text), nil }})
		}
	}
	if all == nil {
		return nil, fmt.Errorf("there are no sales of %s; take them in with dimp rtlog ingest", day.Format(time.DateOnly))
	}
	return all, nil
}

func (l *Link) journal(day time.Time, t rtlog.DayTotal, accounts map[string]string) [][]string {
	header := strings.Fields(`ACCOUNTING_DATE DATE_CREATED USER_JE_SOURCE_NAME USER_JE_CATEGORY_NAME CURRENCY_CODE LEDGER_NAME GROUP_ID
		REFERENCE1 REFERENCE4 REFERENCE10 ENTERED_DR ENTERED_CR`)
	for n := range segments {
		header = append(header, "SEGMENT"+strconv.Itoa(n+1))
	}
	given := maps.Clone(l.Parameters)
	maps.DeleteFunc(given, func(_, value string) bool { return value == null })
	ledger, date := l.JournalLedger, day.Format(dateLayout)
	if given["ledger"] != "" {
		ledger = ""
	}
	batch := fmt.Sprintf("Store %s sales %s", t.StoreID, day.Format(time.DateOnly))
	group := fmt.Sprintf("%s%09d", day.Format("060102"), crc32.ChecksumIEEE([]byte(t.StoreID+" "+t.Currency))%1e9) // 15 digits, which a spreadsheet keeps
	rows := [][]string{header}
	post := func(role, description string, debit decimal.Decimal) {
		if debit.IsZero() {
			return
		}
		places := int32(2)
		for !debit.Round(places).Equal(debit) {
			places++
		}
		sides := []string{debit.Abs().StringFixed(places), ""}
		if debit.IsNegative() {
			slices.Reverse(sides)
		}
		account := make([]string, segments)
		for i, segment := range strings.Split(cmp.Or(accounts[role], accounts["tender"]), "-") {
			account[i] = strings.ReplaceAll(segment, "{store}", t.StoreID)
		}
		rows = append(rows, slices.Concat([]string{
			date, date, cmp.Or(given["source"], l.JournalSource), l.JournalCategory, t.Currency, ledger, cmp.Or(given["group"], group),
			batch, batch + " " + t.Currency, description,
		}, sides, account))
	}
	for _, tender := range slices.Sorted(maps.Keys(t.Tenders)) {
		post("tender."+strings.ToLower(tender), "Tender "+tender, t.Tenders[tender])
	}
	post("paid_out", "Paid out", t.PaidOut)
	post("sales", "Sales", t.Sales.Neg())
	post("tax", "Tax", t.Tax.Neg())
	post("deposits", "Deposits", t.Deposits.Neg())
	post("paid_in", "Paid in", t.PaidIn.Neg())
	post("rounding", "Rounding", t.Rounding.Neg())
	return rows
}
