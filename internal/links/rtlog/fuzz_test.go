package rtlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/xsd"
)

var defaultMapping = mapping{codes: defaultCodes, layout: narrowLayout, zone: time.UTC}

func poslogSeeds(f *testing.F) []string {
	reward := lineOf(`<LoyaltyReward><v:ExtendedRewardAmount>-1.00</v:ExtendedRewardAmount></LoyaltyReward>`)
	taxTotal := `<Total TotalType="TransactionTaxAmount">1.60</Total>`
	seeds := []string{contentOf(f, "../../../examples/rtlog/till.xml")}
	for _, body := range []string{
		retail("10.80", sold("2", "5", "10"), lineOf(levied("0.80")), cash("20"), cash("-9.20")),
		retail("10", sold("1", "4", "4"), sold("3", "2", "6"), cash("10"), taxTotal),
		retail("2", sold("1", "2", "2"), sold("1", "7", "7"), voided(sold("-1", "7", "-7")), cash("2")),
		retail("7.49", sold("3", "2", "5", off("1")), sold("1.25", "1.99", "2.49"), cash("7.49")),
		retail("9", sold("1", "4", "4"), sold("1", "6", "6"), reward, cash("9")),
		retail("-5", sold("-1", "5", "-5"), cash("-5")),
		"<TenderControlTransaction><PaidOut><Amount>5</Amount></PaidOut></TenderControlTransaction>",
	} {
		seeds = append(seeds, poslog(numbered(1, body)))
	}
	return seeds
}

// readSound returns the transactions of a POSLog that Ingest would store.
func readSound(t testing.TB, document string) []*transaction {
	var all []*transaction
	err := xsd.EachChild(strings.NewReader(document), "POSLog", maxTransactionBytes, func(e *xsd.Element) bool {
		if read, fault := readTransaction(e); fault == nil {
			all = append(all, read)
		}
		return true
	})
	if _, isTheFiles := errors.AsType[*xsd.Error](err); err != nil && !isTheFiles {
		t.Fatalf("%v is not reported as the file's fault", err)
	}
	return all
}

// asRTLog returns a file with one transaction or, with no file, why that is kept back.
func asRTLog(t testing.TB, read *transaction) (file string, problem error) {
	out, problem := defaultMapping.apply(read, false)
	if problem != nil {
		return "", problem
	}
	date, err := time.Parse(time.DateOnly, read.Date)
	must(t, err)
	var text strings.Builder
	w := &fileWriter{to: &text, mapping: defaultMapping, day: storeDay{read.Store, date}, created: date}
	must(t, w.writeTransaction(&out.recordList))
	must(t, w.finish())
	return text.String(), nil
}

// Whatever a till sends, a transaction that is accepted can be stored, and then is either
// kept back or makes a file that passes Check.
func FuzzPOSLog(f *testing.F) {
	for _, seed := range poslogSeeds(f) {
		f.Add(seed)
	}
	f.Add(poslog(inYearZero(simple(1)), withTabInStore(simple(2))))
	f.Fuzz(func(t *testing.T, document string) {
		for _, read := range readSound(t, document) {
			checkStorable(t, read)
			checkExportable(t, read)
		}
	})
}

func checkStorable(t *testing.T, read *transaction) {
	date, err := time.Parse(time.DateOnly, read.Date)
	if err != nil || date.Year() < 1 {
		t.Fatalf("PostgreSQL would refuse the day %q", read.Date)
	}
	if identity := read.String(); !utf8.ValidString(identity) || strings.Contains(identity, "\x00") {
		t.Fatalf("PostgreSQL would refuse %q", identity)
	}
	for _, payment := range read.Tenders {
		if shown := strings.TrimLeft(payment.Card, "*"); utf8.RuneCountInString(shown) > 4 {
			t.Fatalf("the card %q is kept", payment.Card)
		}
	}
}

func checkExportable(t *testing.T, read *transaction) {
	content, err := json.Marshal(read)
	must(t, err)
	var stored transaction
	must(t, json.Unmarshal(content, &stored))
	file, problem := asRTLog(t, read)
	laterFile, laterProblem := asRTLog(t, &stored)
	if file != laterFile || fmt.Sprint(problem) != fmt.Sprint(laterProblem) {
		t.Fatalf("it maps to %q, %v when it arrives, and to %q, %v once stored", file, problem, laterFile, laterProblem)
	}
	if problem != nil {
		return
	}
	report, err := Check(strings.NewReader(file), false)
	must(t, err)
	if report.ErrorCount > 0 || report.Short > 0 || report.Transactions != 1 {
		t.Fatalf("Check finds %+v in:\n%s", report, file)
	}
	paid := sum(read.Tenders, func(payment tender) amount { return payment.Amount.Round(fieldPlaces) })
	if read.Kind == kindRetail && !report.Tendered.Equal(paid) {
		t.Fatalf("the till took %s, and the file has %s", paid, report.Tendered)
	}
}

// Whatever a file holds, Check reports on lines that exist. If it finds no fault, the file has
// the shape of an RTLog, passes with CR LF too, and does not pass once a line is lost.
func FuzzCheck(f *testing.F) {
	for _, document := range poslogSeeds(f) {
		for _, read := range readSound(f, document) {
			file, problem := asRTLog(f, read)
			must(f, problem)
			f.Add(file, false)
		}
	}
	f.Add("\ufeffFHEAD0000000001RTLG2026030209150020260302\r\n\nFTAIL00000000020000000000\n", true)
	f.Fuzz(func(t *testing.T, file string, wide bool) {
		report, err := Check(strings.NewReader(file), wide)
		if strings.HasPrefix(file, "\xff\xfe") || strings.HasPrefix(file, "\xfe\xff") {
			return // the rest of this test cannot read UTF-16
		}
		if err != nil {
			has(t, file, "age-encryption.org")
			return
		}
		lastLine := strings.Count(file, "\n") + 1
		for _, fault := range report.Errors {
			if fault.Line < 0 || fault.Line > lastLine {
				t.Fatalf("%+v is not in the file's %d lines", fault, lastLine)
			}
		}
		if report.ErrorCount == 0 {
			checkAccepted(t, file, wide, report)
		}
	})
}

func checkAccepted(t *testing.T, file string, wide bool, report *Report) {
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(file, "\ufeff")) {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		}
	}
	joined := strings.Join(lines, "\n")
	if len(lines) != report.Lines || !strings.HasPrefix(joined, "FHEAD") || !strings.HasPrefix(lines[len(lines)-1], "FTAIL") ||
		strings.Count(joined, "\nTHEAD") != report.Transactions || strings.Count(joined, "\nTTAIL") != report.Transactions {
		t.Fatalf("%+v is the report on:\n%s", report, file)
	}
	recheck := func(lines []string) *Report {
		again, err := Check(strings.NewReader(strings.Join(lines, "\r\n")+"\r\n"), wide)
		must(t, err)
		return again
	}
	if again := recheck(lines); again.ErrorCount > 0 || !again.Tendered.Equal(report.Tendered) {
		t.Fatalf("with CR LF, %+v becomes %+v", report, again)
	}
	lost := len(file) % len(lines)
	if recheck(slices.Delete(lines, lost, lost+1)).ErrorCount == 0 {
		t.Fatalf("the loss of line %d is not noticed", lost+1)
	}
}

// Whatever is put in a field, it is refused or can be read back, and no other field changes.
func FuzzLayout(f *testing.F) {
	f.Add(uint16(0), "RTLG", int64(0), false)
	f.Add(uint16(8), "101", int64(-12345), false)
	f.Add(uint16(44), "Zoë\tMüller  Straße", int64(1)<<62, true)
	f.Add(uint16(130), "12 a", int64(99), true)
	f.Fuzz(func(t *testing.T, which uint16, text string, tenThousandths int64, wide bool) {
		chosen := narrowLayout
		if wide {
			chosen = wideLayout
		}
		typeName, target := nthField(chosen, int(which))
		write := func(set func(record)) (r record, fits bool) {
			list := &recordList{layout: chosen}
			r = list.add(typeName)
			set(r)
			start, end := target.start, target.start+target.width
			if target.hasSign {
				start--
			}
			others := slices.Concat(r.line[:start], r.line[end:])
			if len(r.line) != r.width || string(bytes.TrimRight(others, " ")) != typeName || bytes.ContainsFunc(r.line, unicode.IsControl) {
				t.Fatalf("writing %s makes %q", target.name, r.line)
			}
			return r, list.err == nil
		}

		r, fits := write(func(r record) { r.set(target.name, text) })
		if fits && strings.TrimLeft(r.get(target.name), "0") != strings.TrimLeft(strings.TrimSpace(text), "0") {
			t.Fatalf("%q comes back from %s as %q", text, target.name, r.get(target.name))
		}
		if target.kind == textKind && utf8.ValidString(text) {
			r, fits := write(func(r record) { r.setText(target.name, text) })
			if !fits || !utf8.Valid(r.line) {
				t.Fatalf("the text %q is refused, or cut within a character: %q", text, r.line)
			}
		}
		if target.hasSign {
			value := decimal.New(tenThousandths, -fieldPlaces)
			r, fits := write(func(r record) { r.setSigned(target.name, value) })
			if fits && !r.number(target.name).Equal(value) {
				t.Fatalf("%s comes back from %s as %s", value, target.name, r.number(target.name))
			}
		}
	})
}

// nthField counts through the fields of all record types, and starts again at the end.
func nthField(l layout, n int) (typeName string, f field) {
	for {
		for _, name := range strings.Fields("FHEAD THEAD TCUST CATT TITEM IDISC IGTAX TTAX TPYMT TTEND TTAIL FTAIL") {
			fields := l[name].fields
			if n < len(fields) {
				return name, fields[n]
			}
			n -= len(fields)
		}
	}
}

func inYearZero(transaction string) string {
	return strings.NewReplacer("<BusinessDayDate>2026-03-02</BusinessDayDate>", "", "2026-03-02T", "0000-03-02T").Replace(transaction)
}

func withTabInStore(transaction string) string {
	return strings.Replace(transaction, ">4241<", ">42&#9;41<", 1)
}

func TestOneOddTransactionStopsNoOther(t *testing.T) {
	l, _ := newLink(t)
	counts := ingest(t, l, poslog(inYearZero(simple(1)), withTabInStore(simple(2)), simple(3)))
	has(t, fmt.Sprint(counts), "{3 2 0 1 1 0 ", `EndDateTime is "0000-03-02T09:15:00"`)
	exported, err := l.Export(t.Context())
	must(t, err)
	has(t, fmt.Sprint(sound(t, exported.Files...), exported.Errors), "[3 SALE]", "has a control character")
}

// Read as a number, such an amount could have a billion digits.
func TestCheckDoesNotAddAnAmountWithAnExponent(t *testing.T) {
	file, problem := asRTLog(t, readSound(t, poslog(simple(1)))[0])
	must(t, problem)
	report, err := Check(strings.NewReader(strings.Replace(file, "001000P00000000000000070000", "001000P00000000000007e00009", 1)), false)
	must(t, err)
	has(t, fmt.Sprint(report.Errors), "amount of TTEND")
	if !report.Tendered.IsZero() {
		t.Errorf("%s is tendered", report.Tendered)
	}
}
