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

// defaultAccounts has an account for each role. The role "tender" is for each
// tender group that has no role of its own, such as "tender.cash".
var defaultAccounts = map[string]string{
	"tender.cash": "01-000-1010",
	"tender":      "01-000-1100",
	"tax":         "01-000-2200",
	"deposits":    "01-000-2300",
	"sales":       "01-000-4000",
	"paid_in":     "01-000-4900",
	"paid_out":    "01-000-6900",
	"rounding":    "01-000-6950",
}

// maxSegments is how many parts an account may have.
const maxSegments = 30

// forJournal returns a copy of the link without the settings that are only for sources.
// A day's sales always use the built-in template.
func (l *Link) forJournal() *Link {
	own := *l
	if own.Template != "" { // then these two were set for that template
		own.Columns = 0
		own.Parameters = nil
	}
	own.Source = ""
	own.Template = ""
	own.Mapping = ""
	return &own
}

// JournalLines returns the FBDI lines of a day's sales.
func (l *Link) JournalLines(ctx context.Context, day time.Time, totals []rtlog.DayTotal) (string, error) {
	l = l.forJournal()
	layout, err := newLayout(l.Config)
	if err != nil {
		return "", err
	}
	inputs, err := l.journalInputs(day, totals)
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	for _, in := range inputs {
		if _, err := in.convert(ctx, layout, &lines); err != nil {
			return lines.String(), err
		}
	}
	return lines.String(), nil
}

// SendJournal delivers a day's sales: only once, unless again is set.
func (l *Link) SendJournal(ctx context.Context, day time.Time, totals []rtlog.DayTotal, again bool) (*Report, error) {
	l = l.forJournal()
	inputs, err := l.journalInputs(day, totals)
	if err != nil {
		return &Report{}, err
	}
	name := "sales of " + day.Format(time.DateOnly)
	return l.withSender(ctx, func(ctx context.Context, s *sender) error {
		if s.hasResumed(kindJournal, name) {
			return nil
		}
		// The name stands in for a digest, so a day counts as a repeat even if its totals have changed.
		r, err := s.startRun(ctx, kindJournal, name, name)
		if err != nil {
			return err
		}
		if !again {
			if err := s.refuseRepeat(ctx, r, "reverse that journal in the ledger, and then use --again"); err != nil {
				return s.failIfFault(ctx, r, err)
			}
		}
		return s.send(ctx, r, inputs)
	})
}

// journalInputs makes a CSV file for each store and currency. These then pass the same checks as a source's.
func (l *Link) journalInputs(day time.Time, totals []rtlog.DayTotal) ([]input, error) {
	accounts, err := l.accountsInForce()
	if err != nil {
		return nil, err
	}
	var inputs []input
	for _, total := range totals {
		rows := l.journalRows(day, total, accounts)
		if len(rows) == 0 {
			continue
		}
		var text bytes.Buffer
		if err := csv.NewWriter(&text).WriteAll(slices.Insert(rows, 0, journalHeader())); err != nil {
			return nil, err
		}
		inputs = append(inputs, input{
			name: "the journal of store " + total.StoreID,
			open: func() (io.ReadCloser, error) { return io.NopCloser(&text), nil },
		})
	}
	if len(inputs) == 0 {
		return nil, fmt.Errorf("there are no sales of %s; take them in with dimp rtlog ingest", day.Format(time.DateOnly))
	}
	return inputs, nil
}

// accountsInForce returns fbdi_accounts, and the default for each role that it lacks.
func (l *Link) accountsInForce() (map[string]string, error) {
	accounts := maps.Clone(defaultAccounts)
	if l.Accounts["tender"] != "" { // an account for all tenders is meant for cash too
		delete(accounts, "tender.cash")
	}
	for role, account := range l.Accounts {
		if defaultAccounts[role] == "" && !strings.HasPrefix(role, "tender.") {
			roles := slices.Sorted(maps.Keys(defaultAccounts))
			return nil, fmt.Errorf("fbdi_accounts: %q is not tender.GROUP or one of %s", role, strings.Join(roles, ", "))
		}
		if account == "" || strings.Count(account, "-") >= maxSegments {
			return nil, fmt.Errorf("fbdi_accounts: %s needs from 1 to %d segments, joined by hyphens", role, maxSegments)
		}
		accounts[role] = account
	}
	return accounts, nil
}

// posting is one line of a day's journal.
type posting struct {
	role, description string
	debit             decimal.Decimal // negative for a credit
}

// postingsOf returns the lines that are not zero.
func postingsOf(total rtlog.DayTotal) []posting {
	var postings []posting
	for _, group := range slices.Sorted(maps.Keys(total.Tenders)) {
		postings = append(postings, posting{"tender." + strings.ToLower(group), "Tender " + group, total.Tenders[group]})
	}
	postings = append(postings,
		posting{"paid_out", "Paid out", total.PaidOut},
		posting{"sales", "Sales", total.Sales.Neg()},
		posting{"tax", "Tax", total.Tax.Neg()},
		posting{"deposits", "Deposits", total.Deposits.Neg()},
		posting{"paid_in", "Paid in", total.PaidIn.Neg()},
		posting{"rounding", "Rounding", total.Rounding.Neg()},
	)
	return slices.DeleteFunc(postings, func(p posting) bool { return p.debit.IsZero() })
}

// sides spells the amount on its side, with two decimals or as many more as it needs.
func (p posting) sides() (debit, credit string) {
	decimals := int32(2)
	for !p.debit.Round(decimals).Equal(p.debit) {
		decimals++
	}
	text := p.debit.Abs().StringFixed(decimals)
	if p.debit.IsNegative() {
		return "", text
	}
	return text, ""
}

// journalHeader names the cells of journalRows, in the same order.
func journalHeader() []string {
	header := []string{
		"ACCOUNTING_DATE", "DATE_CREATED",
		"USER_JE_SOURCE_NAME", "USER_JE_CATEGORY_NAME",
		"CURRENCY_CODE", "LEDGER_NAME", "GROUP_ID",
		"REFERENCE1", "REFERENCE4", "REFERENCE10", // the batch's name, the journal's name, the line's description
		"ENTERED_DR", "ENTERED_CR",
	}
	for n := range maxSegments {
		header = append(header, "SEGMENT"+strconv.Itoa(n+1))
	}
	return header
}

func (l *Link) journalRows(day time.Time, total rtlog.DayTotal, accounts map[string]string) [][]string {
	date := day.Format(dateLayout)
	batch := fmt.Sprintf("Store %s sales %s", total.StoreID, day.Format(time.DateOnly))
	source := l.parameterOr("source", l.JournalSource)
	group := l.parameterOr("group", groupID(day, total))
	ledgerName := l.JournalLedger
	if l.parameterOr("ledger", "") != "" { // the parameter fills LEDGER_ID instead
		ledgerName = ""
	}
	var rows [][]string
	for _, p := range postingsOf(total) {
		debit, credit := p.sides()
		row := []string{
			date, date,
			source, l.JournalCategory,
			total.Currency, ledgerName, group,
			batch, batch + " " + total.Currency, p.description,
			debit, credit,
		}
		account := cmp.Or(accounts[p.role], accounts["tender"])
		rows = append(rows, append(row, segmentsOf(account, total.StoreID)...))
	}
	return rows
}

// parameterOr returns a value of fbdi_parameters, or the fallback if it is not set.
func (l *Link) parameterOr(name, fallback string) string {
	value := l.Parameters[name]
	if value == "" || value == null {
		return fallback
	}
	return value
}

// groupID keeps the imports of different days, stores and currencies apart.
// It has 15 digits, which is the most that a spreadsheet keeps.
func groupID(day time.Time, total rtlog.DayTotal) string {
	checksum := crc32.ChecksumIEEE([]byte(total.StoreID + " " + total.Currency))
	return fmt.Sprintf("%s%09d", day.Format("060102"), checksum%1e9)
}

// segmentsOf splits an account into maxSegments cells, and fills in {store}.
func segmentsOf(account, storeID string) []string {
	segments := make([]string, maxSegments)
	for i, segment := range strings.Split(account, "-") {
		segments[i] = strings.ReplaceAll(segment, "{store}", storeID)
	}
	return segments
}
