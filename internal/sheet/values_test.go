package sheet_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/sheet"
)

// expect compares what was read with the wanted value or, after "!", with a part of the wanted error.
func expect(t *testing.T, cell, got string, err error, want string) {
	t.Helper()
	cause, mustFail := strings.CutPrefix(want, "!")
	if mustFail && (err == nil || !strings.Contains(err.Error(), cause)) || !mustFail && (err != nil || got != want) {
		t.Errorf("%q gives %q, %v; want %s", cell, got, err, want)
	}
}

func TestNumbersAsPeopleTypeThem(t *testing.T) {
	for mark, cases := range map[string]map[string]string{
		"": {
			"12": "12", "12,5": "12.5", "$1,234.50": "1234.50", "1.234,50 €": "1234.50", "1\u202f234,50": "1234.50",
			"CHF 1'234.50": "1234.50",
			"12,34,567.00": "1234567.00", "1,234,567": "1234567", ".5": "0.5", "0,125": "0.125", "12,-": "12.00", "R$ 3,20": "3.20",
			"(30.00)": "-30.00", "12.50-": "-12.50", "-$4": "-4", "$-4": "-4", "9,90 zł": "9.90", "+3": "3",
			"1,234": "!set decimal_mark", "1.234": "!set decimal_mark",
			"99¢": "!not a number", "99p": "!not a number", "5%": "!not a number", "1 2": "!not a number", "1.2.3": "!not a number",
			"1,23,4": "!not a number", "--1": "!not a number", "$": "!not a number", "1e3": "!not a number", "12.": "!not a number",
		},
		",": {"1,234": "1.234", "1.234": "1234", "12.50": "12.50", "1.2340": "1.2340"},
		".": {"1,234": "1234", "1.234": "1.234", "12,50": "12.50"},
	} {
		for cell, want := range cases {
			got, err := (&sheet.NumberReader{DecimalMark: mark, Separator: ';'}).Read(cell, sheet.Unknown)
			expect(t, cell, got, err, want)
		}
	}
}

func TestASheetHasOneCurrency(t *testing.T) {
	var numbers sheet.NumberReader
	got, err := numbers.Read("€1", sheet.Unknown)
	expect(t, "€1", got, err, "1")
	got, err = numbers.Read("$1", sheet.Unknown)
	expect(t, "$1", got, err, "!an earlier cell is in €")
}

func TestDatesAsPeopleTypeThem(t *testing.T) {
	const day = "2031-04-03 00:00"
	for format, cases := range map[string]map[string]string{
		"": {
			"2031-04-03": day, "2031/4/3": day, "20310403": day, "3 April 2031": day, "Apr 3rd, 2031": day, "03-apr-2031": day,
			"25/04/2031": "2031-04-25 00:00", "4/25/2031 6:30 pm": "2031-04-25 18:30", "2031-04-03T18:00:00+02:00": "2031-04-03 16:00",
			"2031-04-02 24:00": day, "4.4.2031": "2031-04-04 00:00",
			"03/04/2031": "!3 April or 4 March", "03.04.2031": "!DD.MM.YYYY", "03/04/31": "!set date_format", "47941": "!not a date",
			"2031-02-30": "!not a date", "2031-04-03 25:00": "!time",
		},
		"DD/MM/YYYY": {"3/4/2031": day, "03/04/2031 9:15": "2031-04-03 09:15", "2031-04-03": day, "04/25/2031": "!as DD/MM/YYYY"},
		"MM/DD/YY":   {"4/3/31": day},
	} {
		dates, err := sheet.NewDateReader(format)
		if err != nil {
			t.Fatal(err)
		}
		for cell, want := range cases {
			got, err := dates.Read(cell, sheet.Unknown)
			expect(t, cell, got.Time.UTC().Format(time.DateOnly+" 15:04"), err, want)
		}
	}
}

func TestAWrittenTextComesBackAndIsNoFormula(t *testing.T) {
	format := sheet.Format{Columns: map[string][]string{"a": nil, "b": nil}, Headers: [][]string{{"a", "b"}}, Lenient: true}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[0-9a'="+@,.;E-]{1,6}`).Draw(t, "text")
		var file bytes.Buffer
		w, _ := sheet.NewWriter(&file, "out.csv", []string{"a", "b"}, nil)
		if err := w.Write([]sheet.Cell{{Value: text}, {Value: "x"}}); err != nil || w.Finish() != nil {
			t.Fatal(err)
		}
		var written string
		err := (&sheet.Sheet{}).Scan(&file, format, func(row sheet.Row) error {
			written = row.At(0)
			return nil
		})
		if got, _ := sheet.FromText(written); err != nil || got != text || strings.ContainsAny(written[:1], "=+-@") {
			t.Fatalf("%q is written as %q, and read as %q, %v", text, written, got, err)
		}
	})
}
