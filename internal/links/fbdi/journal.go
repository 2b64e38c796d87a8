package fbdi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/links/rtlog"
)

// journal is lines for one store's business day.
type journal struct {
	storeID string
	day     time.Time
	// number is 1 for the whole day, and counts on for each journal of a difference.
	number   int
	postings []posting
}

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

// JournalLines returns the FBDI lines of a whole day's sales, and the cause for each store that has none.
func (l *Link) JournalLines(ctx context.Context, day time.Time, stores []rtlog.StoreTotals) (string, error) {
	l = l.forJournal()
	layout, err := newLayout(l.Config)
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	var faults []error
	for _, totals := range stores {
		inputs, err := l.checkedInputs(ctx, layout, journal{totals.StoreID, day, 1, postingsOf(totals)})
		if err := cmp.Or(totals.Fault, err); err != nil {
			faults = append(faults, fmt.Errorf("store %s has no journal: %w", totals.StoreID, err))
			continue
		}
		for _, in := range inputs {
			if _, err := in.convert(ctx, layout, &lines); err != nil {
				return "", err
			}
		}
	}
	if lines.Len() == 0 && faults == nil {
		return "", noSalesError(day)
	}
	return lines.String(), errors.Join(faults...)
}

func noSalesError(day time.Time) error {
	return fmt.Errorf("there are no sales of %s to journal: dimp rtlog ingest has taken none in, or all were voided",
		day.Format(time.DateOnly))
}

// checkedInputs makes a CSV file for each of a journal's currencies, and puts it through the same checks as a source's.
func (l *Link) checkedInputs(ctx context.Context, layout *layout, j journal) ([]input, error) {
	accounts, err := l.accountsInForce()
	if err != nil {
		return nil, err
	}
	rowsByCurrency := map[string][][]string{}
	for _, p := range j.postings {
		rowsByCurrency[p.Currency] = append(rowsByCurrency[p.Currency], l.journalRow(j, p, accounts))
	}
	var inputs []input
	for _, currency := range slices.Sorted(maps.Keys(rowsByCurrency)) {
		var text bytes.Buffer
		if err := csv.NewWriter(&text).WriteAll(slices.Insert(rowsByCurrency[currency], 0, journalHeader())); err != nil {
			return nil, err
		}
		in := input{
			name: "the journal of store " + j.storeID,
			open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text.Bytes())), nil },
		}
		if _, err := in.convert(ctx, layout, io.Discard); err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

// journalHeader names the cells of journalRow, in the same order.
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

func (l *Link) journalRow(j journal, p posting, accounts map[string]string) []string {
	date := j.day.Format(dateLayout)
	batch := fmt.Sprintf("Store %s sales %s", j.storeID, j.day.Format(time.DateOnly))
	if j.number > 1 {
		batch += fmt.Sprint(" part ", j.number)
	}
	ledgerName := l.JournalLedger
	if l.parameterOr("ledger", "") != "" { // the parameter fills LEDGER_ID instead
		ledgerName = ""
	}
	debit, credit := p.sides()
	row := []string{
		date, date,
		l.parameterOr("source", l.JournalSource), l.JournalCategory,
		p.Currency, ledgerName, l.parameterOr("group", j.groupID(p.Currency)),
		batch, batch + " " + p.Currency, p.Description,
		debit, credit,
	}
	account := cmp.Or(accounts[p.Role], accounts["tender"])
	return append(row, segmentsOf(account, j.storeID)...)
}

// parameterOr returns a value of fbdi_parameters, or the fallback if it is not set.
func (l *Link) parameterOr(name, fallback string) string {
	value := l.Parameters[name]
	if value == "" || value == null {
		return fallback
	}
	return value
}

// groupID keeps the imports of different days, stores, currencies and parts apart.
// It has 15 digits, which is the most that a spreadsheet keeps.
func (j journal) groupID(currency string) string {
	checksum := int(crc32.ChecksumIEEE([]byte(j.storeID + " " + currency)))
	return fmt.Sprintf("%s%09d", j.day.Format("060102"), (checksum+j.number-1)%1e9)
}
