package rtlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Fault is something wrong at a line of a file.
type Fault struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// Faults keeps the first faults, and counts all.
type Faults struct {
	Errors     []Fault `json:"errors"`
	ErrorCount int     `json:"error_count"`
}

func (f *Faults) add(file string, line int, format string, args ...any) {
	const most = 1000
	if f.ErrorCount++; len(f.Errors) < most {
		f.Errors = append(f.Errors, Fault{file, line, fmt.Sprintf(format, args...)})
	}
}

// Report is what Check finds in a file.
type Report struct {
	Location     string `json:"location"`
	BusinessDate string `json:"business_date"`
	Lines        int    `json:"lines"`
	// Short counts the lines that were read as if padded with spaces.
	Short        int    `json:"short_lines"`
	Transactions int    `json:"transactions"`
	Tendered     amount `json:"tendered"`
	Faults
}

// mayFollow gives the types that may come after each.
var mayFollow = map[string]string{
	"": "FHEAD", "FHEAD": "THEAD FTAIL", "TTAIL": "THEAD FTAIL", "THEAD": "TCUST TITEM TTAX TPYMT TTEND TTAIL",
	"TCUST": "CATT TITEM TTAX TPYMT TTEND TTAIL", "CATT": "CATT TITEM TTAX TPYMT TTEND TTAIL",
	"TITEM": "TITEM IDISC IGTAX TTAX TPYMT TTEND TTAIL", "IDISC": "TITEM IDISC IGTAX TTAX TPYMT TTEND TTAIL", "IGTAX": "TITEM IGTAX TTAX TPYMT TTEND TTAIL",
	"TTAX": "TTAX TPYMT TTEND TTAIL", "TPYMT": "TPYMT TTEND TTAIL", "TTEND": "TTEND TTAIL",
}

const longestLine, mostDetails = 64 << 10, 100_000

// Check reads any RTLog. A line of another release's exact width is read in that layout.
func Check(source io.Reader, wide bool) (*Report, error) {
	r, last := &Report{Faults: Faults{Errors: []Fault{}}}, ""
	var open []record
	var headLine, blank int
	scanner := bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, longestLine)
	for scanner.Scan() {
		text := scanner.Bytes()
		if len(bytes.TrimSpace(text)) == 0 {
			blank++
			continue
		} else if r.Lines++; bytes.HasPrefix(text, []byte("age-encryption.org")) {
			return nil, errors.New("the file is encrypted; run dimp rtlog decrypt first")
		}
		at := r.Lines + blank
		fail := func(format string, args ...any) { r.add("", at, format, args...) }
		line, sound := r.read(text, wide, fail)
		if line.shape == nil {
			continue
		}
		if number := string(line.line[typeWidth:prefixWidth]); number != fmt.Sprintf("%010d", r.Lines) {
			fail("it is numbered %q, and should be %010d", number, r.Lines)
		}
		if !slices.Contains(strings.Fields(mayFollow[last]), line.name) {
			fail("%s is out of place; only %s may come here", line.name, strings.Join(strings.Fields(mayFollow[last]+" "), ", or ")+map[bool]string{true: "the file's end"}[last == "FTAIL"])
		}
		counted := func(want int) {
			if count, _ := strconv.Atoi(line.get("record_count")); count != want {
				fail("%s counts %d lines, and there are %d", line.name, count, want)
			}
		}
		switch last = line.name; {
		case last == "FHEAD":
			r.Location, r.BusinessDate = line.get("location"), line.get("business_date")
		case last == "FTAIL":
			counted(r.Lines - 2)
		case last == "THEAD":
			r.Transactions, headLine, open = r.Transactions+1, r.Lines, []record{line}
		case last == "TTAIL":
			if counted(r.Lines - headLine - 1); open != nil {
				if err := balance(open); err != nil {
					r.add("", headLine+blank, "register %s, transaction %s: %v", open[0].get("register"), strings.TrimLeft(open[0].get("tran_no"), "0"), err)
				}
			}
			open = nil
		case open != nil:
			if open = append(open, line); last == "TTEND" {
				r.Tendered = r.Tendered.Add(line.number("amount"))
			}
		}
		if len(open) > mostDetails {
			fail("the transaction has more than the limit of %d lines", mostDetails)
		}
		if !sound || len(open) > mostDetails {
			open = nil // its balance would say nothing
		}
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		r.add("", r.Lines+blank+1, "the line has more than %d bytes; an RTLog's lines end with LF", longestLine)
	case err != nil:
		return nil, err
	case last != "FTAIL":
		r.add("", r.Lines+blank, "the file ends without FTAIL; it was cut short")
	}
	return r, nil
}

// read checks a line's width and fields.
func (r *Report) read(text []byte, wide bool, fail func(string, ...any)) (_ record, sound bool) {
	typ := strings.TrimSpace(string(text[:min(len(text), typeWidth)]))
	s, other := narrowLayout[typ], wideLayout[typ]
	if s == nil {
		fail("%q is no record type", typ)
		return record{}, false
	}
	if wide && len(text) != s.width || len(text) == other.width {
		s = other
	}
	if sound = len(text) <= s.width; !sound {
		fail("the width of %s is %d bytes, and should be %d", typ, len(text), s.width)
	} else if len(text) < s.width {
		r.Short++
	}
	line := record{shape: s, line: append(slices.Clone(text), bytes.Repeat([]byte{' '}, max(0, s.width-len(text)))...)}
	for _, f := range s.order {
		value, want := string(line.line[f.start:f.start+f.width]), ""
		switch dated := f.name == "created" || f.name == "business_date" || f.name == "tran_datetime"; {
		case dated:
			if _, err := time.Parse(stampLayout[:f.width], value); err != nil {
				want = "a date"
			}
		case strings.TrimSpace(value) == "" || f.kind == 'C':
		case f.kind == 'S' && value != "P" && value != "N":
			want = "P or N"
		case f.kind != 'S' && !isDigits(value):
			want = "digits"
		}
		if want != "" && sound {
			sound = false
			fail("%s of %s, at byte %d, is %q; it must be %s, so the line may have lost or gained a byte", f.name, typ, f.start+1, value, want)
		}
	}
	return line, sound
}

// balance checks a transaction's records. Tax on items may be in their prices or
// not, and the cent may be reached line by line or in the sum.
func balance(records []record) error {
	var nets []amount
	var rest, itemTax, paid amount
	taxed := false
	for _, r := range records[1:] {
		switch r.name {
		case "TITEM":
			nets = append(nets, r.number("qty").Mul(r.number("unit_retail")))
		case "IDISC":
			if last := len(nets) - 1; last >= 0 {
				nets[last] = nets[last].Sub(r.number("qty").Mul(r.number("unit_discount")))
			}
		case "IGTAX":
			itemTax = itemTax.Add(r.number("amount"))
		case "TTAX", "TPYMT":
			rest, taxed = rest.Add(r.number("amount")), taxed || r.name == "TTAX"
		case "TTEND":
			paid = paid.Add(r.number("amount"))
		}
	}
	if kind := records[0].get("tran_type"); kind != "SALE" && kind != "RETURN" && kind != "EEXCH" {
		return nil
	} else if taxed && !itemTax.IsZero() {
		return errors.New("it has both TTAX and IGTAX")
	}
	rest = rest.Add(records[0].number("rounded_off_amt"))
	exact := sum(nets, func(net amount) amount { return net }).Add(rest)
	for _, due := range []amount{exact, sum(nets, func(net amount) amount { return net.Round(2) }).Add(rest)} {
		if due.Round(2).Equal(paid.Round(2)) || due.Add(itemTax).Round(2).Equal(paid.Round(2)) {
			return nil
		}
	}
	return fmt.Errorf("it does not balance: its lines, tax and deposits come to %s, and its tenders to %s", exact.StringFixed(2), paid.StringFixed(2))
}
