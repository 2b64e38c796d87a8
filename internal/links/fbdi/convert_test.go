package fbdi

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/links/rtlog"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

const examples = "../../../examples/fbdi/"

func example(t testing.TB, name string) string {
	content, err := os.ReadFile(examples + name)
	must(t, err)
	return string(content)
}

func converted(t *testing.T, v Config, text string) string {
	l, err := newLayout(v)
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	in := input{"a.csv", func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
	c, err := in.convert(t.Context(), l, &out)
	if err != nil {
		return err.Error()
	}
	return out.String() + strings.Join(c.jobs, "\n")
}

func commas(n int) string { return strings.Repeat(",", n) }

func TestSourceFiles(t *testing.T) {
	good := example(t, "journal.csv")
	line := "NEW,2001,2026/03/02,Spreadsheet,Accrual,USD,2026/03/03,A,01,000,6100" + commas(28) + "1250.50" + commas(7) + "March rent" +
		commas(6) + `"Rent, unit 4"` + commas(15) + "77" + commas(28) + "END\n"
	for _, c := range [][3]string{
		{"", "", line},
		{"LEDGER_ID", "\ufeffTitle\r\rledger id", line},
		{"2026/03/02", "2026-03-02", line},
		{"", "", "END\n,#NULL,Spreadsheet,2001,77,N,N,N"},
		{",77\n", ",\n", "END\n,#NULL,Spreadsheet,2001,#NULL,N,N,N"},
		{"2026/03/02", "02/03/2026", `a.csv, line 2: ACCOUNTING_DATE is "02/03/2026"`},
		{"1250.50", `"1,250"`, `line 2: ENTERED_DR is "1,250"`},
		{",,1250.50", ",,1250.49", "line 2: the journal (2001, 77, Spreadsheet, Accrual, A, 2026/03/02, USD, March rent) " +
			"does not balance from this line on: ENTERED_DR exceeds ENTERED_CR by 0.01"},
		{"café,77", "café,78", "line 2: the journal"},
		{"1250.50,,", "1250.50,3,", "line 2: it has both"},
		{"1250.50,,", ",,", "line 2: it needs one of ENTERED_DR"},
		{"USD", "", "line 2: CURRENCY_CODE is empty"},
		{"SEGMENT3", "ACCOUNT", `line 2: column 9 holds "6100", but its heading "ACCOUNT" is not known`},
		{"REFERENCE10", "PERIOD_NAME", "raise fbdi_columns"},
		{"café,77", "café", "line 3: the row has 13 cells"},
		{"6100", `"6,100"`, "spelling of a number"},
		{"6100", "6100.0", "spelling of a number"},
		{`"Rent, unit 4"`, `"""Rent"" , 4" `, `,"""Rent"" , 4",`},
		{"6100", "6.1E+13", "a spreadsheet has rounded"},
		{"Accrual", strings.Repeat("é", 26), "longer than 25"},
		{"Owed", `"` + strings.Repeat("open\n", 300_000), "line 3: a row is longer"},
	} {
		has(t, converted(t, Config{End: true}, strings.ReplaceAll(good, c[0], c[1])), c[2])
	}
	has(t, converted(t, Config{Columns: 149}, good), "77"+commas(82)+"\n")
	has(t, converted(t, Config{Parameters: map[string]string{"access_set": "9"}}, good), "\n,9,Spreadsheet,")
	has(t, converted(t, Config{Parameters: map[string]string{"group": "9"}}, good), "the import would skip this line")
}

func TestWhatAccountantsWrite(t *testing.T) {
	header := "ledger_id,accounting_date,user_je_source_name,user_je_category_name,date_created,segment1," +
		"currency_code,entered_dr,entered_cr,accounted_dr,accounted_cr\n"
	for lines, want := range map[string]string{
		"STAT,42,,,":                   ",STAT,",
		"USD,(30.00),,, USD,,30.00-,,": ",-30.00,,",
		"USD,(-30.00),,,":              "not a number",
		"EUR,100,,108, USD,,108,,108":  ",100,,108,",
		"EUR,100,,108, USD,,108,,107":  "ACCOUNTED_DR exceeds ACCOUNTED_CR by 1",
		"EUR,100,,108, EUR,,99,,108":   "ENTERED_DR exceeds ENTERED_CR by 1",
		"EUR,100,,, USD,,108,,":        "does not balance",
	} {
		text := header
		for line := range strings.FieldsSeq(lines) {
			text += "1,2026/03/02,S,C,2026/03/02,10," + line + "\n"
		}
		has(t, converted(t, Config{}, text), want)
	}
}

func TestAFileThatIsLaidOutAlready(t *testing.T) {
	want := converted(t, Config{End: true}, example(t, "journal.csv"))
	laidOut := want[:strings.LastIndex(want, "END\n")] + "END\n"
	for _, text := range []string{laidOut, strings.ReplaceAll(laidOut, ",END\n", "\r\n"), strings.ReplaceAll(laidOut, ",,,END", ",END,,")} {
		has(t, converted(t, Config{End: true, Mapping: examples + "payroll.yaml"}, text), want)
	}
	has(t, converted(t, Config{}, strings.Replace(laidOut, "Spreadsheet", "Spread\tsheet", 1)), "line 1: ", "control character")
	has(t, converted(t, Config{End: true}, strings.NewReplacer(",", ";", ".", ",").Replace(laidOut)), "separator")
	has(t, converted(t, Config{}, strings.Replace(laidOut, ",END", ",,END", 1)), "line 2: it has 94 cells, and the first line has 95")
}

func TestMappings(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "NEW,2001,2026/03/02,Payroll,Payroll,EUR,2026/03/02,A,01,000,6200" + commas(28) + "8400.25,"},
		{"DD.MM", "MM.DD", "NEW,2001,2026/02/03,"},
		{"YYYY", "Y", "must have YYYY"},
		{"SEGMENT2", "SEGMENT31", "SEGMENT31 is not a column"},
		{"SEGMENT2", "segment3", "given twice"},
		{"constants", "constant", "field constant not found"},
		{`","`, `"."`, `ENTERED_DR is "8400,25"`},
	} {
		path := storetest.Write(t, "m.yaml", []byte(strings.ReplaceAll(example(t, "payroll.yaml"), c[0], c[1])))
		has(t, converted(t, Config{Mapping: path}, example(t, "payroll.csv")), c[2])
	}
}

func TestAnotherTemplate(t *testing.T) {
	v := Config{End: true, Template: storetest.Write(t, "t.yaml", []byte(
		"{name: Rates, package: /p, job: Load, parameters: [{name: code, column: CODE}], "+
			"columns: [{name: CODE}, {name: RATE, type: number}]}"))}
	has(t, converted(t, v, "rate,code\n1.234,A\n2,B\n"), "A,1.234,END\nB,2,END\n,A\n,B")
	has(t, converted(t, v, "rate;code\n1.234;A\n"), "may mark thousands")
}

var (
	day    = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	amount = decimal.RequireFromString
	totals = []rtlog.StoreTotals{{StoreID: "04241", ByCurrency: []rtlog.DayTotal{{
		Currency: "USD", Tax: amount("8.27"), Rounding: amount("-0.02"), PaidOut: amount("5"),
		Tenders: map[string]decimal.Decimal{"CASH": amount("-6.75"), "CCARD": amount("110")},
	}}}}
)

func TestADaysJournal(t *testing.T) {
	l := linktest.WithDefaults(&Link{})
	l.Accounts = map[string]string{"sales": "02-{store}-4001"}
	lines, err := l.JournalLines(t.Context(), day, totals)
	must(t, err)
	debit, credit := commas(28), commas(29)
	has(t, lines, "1010"+credit+"6.75,", "1100"+debit+"110.00,", "02,04241,4001"+credit+"100.00,", "2200"+credit+"8.27,",
		"6900"+debit+"5.00,", "6950"+debit+"0.02,", ",Primary Ledger,,,END\n")
}
