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

	"github.com/dimp/dimp/internal/encryption"
)

// These limit how much of a file Check holds in memory.
const (
	maxLineBytes        = 64 << 10
	maxTransactionLines = 100_000
)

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

// mayFollow gives the record types that may come after each type. "" is the start of the file.
var mayFollow = map[string][]string{
	"":      {"FHEAD"},
	"FHEAD": {"THEAD", "FTAIL"},
	"THEAD": {"TCUST", "TITEM", "TTAX", "TPYMT", "TTEND", "TTAIL"},
	"TCUST": {"CATT", "TITEM", "TTAX", "TPYMT", "TTEND", "TTAIL"},
	"CATT":  {"CATT", "TITEM", "TTAX", "TPYMT", "TTEND", "TTAIL"},
	"TITEM": {"TITEM", "IDISC", "IGTAX", "TTAX", "TPYMT", "TTEND", "TTAIL"},
	"IDISC": {"TITEM", "IDISC", "IGTAX", "TTAX", "TPYMT", "TTEND", "TTAIL"},
	"IGTAX": {"TITEM", "IGTAX", "TTAX", "TPYMT", "TTEND", "TTAIL"},
	"TTAX":  {"TTAX", "TPYMT", "TTEND", "TTAIL"},
	"TPYMT": {"TPYMT", "TTEND", "TTAIL"},
	"TTEND": {"TTEND", "TTAIL"},
	"TTAIL": {"THEAD", "FTAIL"},
}

// Check reads an RTLog from any source, and reports its faults. It expects the wide
// layout or the narrow one, but a line of the other's exact width is read in that other.
func Check(source io.Reader, wide bool) (*Report, error) {
	c := &checker{report: &Report{Faults: noFaults()}, wide: wide}
	scanner := bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineBytes)
	for scanner.Scan() {
		if encryption.IsEncrypted(bytes.NewReader(scanner.Bytes())) {
			return nil, errors.New("the file is encrypted; run dimp rtlog decrypt first")
		}
		c.checkLine(scanner.Bytes())
	}
	err := scanner.Err()
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		c.failAt(c.position()+1, "the line has more than %d bytes; an RTLog's lines end with LF", maxLineBytes)
	case err != nil:
		return nil, err
	case c.previousType != "FTAIL":
		c.fail("the file ends without FTAIL; it was cut short")
	}
	return c.report, nil
}

// checker is the state of Check between two lines.
type checker struct {
	report       *Report
	wide         bool
	blankLines   int // an editor counts these, and the file's own numbering does not
	previousType string
	headNumber   int // the number of the latest THEAD
	// pending has the current transaction's records so far. It is nil between transactions,
	// and after a malformed line, since the transaction's balance would then mean nothing.
	pending []record
}

// position is the current line as an editor numbers it.
func (c *checker) position() int { return c.report.Lines + c.blankLines }

func (c *checker) fail(format string, args ...any) { c.failAt(c.position(), format, args...) }

func (c *checker) failAt(line int, format string, args ...any) {
	c.report.add("", line, format, args...)
}

func (c *checker) checkLine(text []byte) {
	if len(bytes.TrimSpace(text)) == 0 {
		c.blankLines++
		return
	}
	c.report.Lines++
	r, known := c.readRecord(text)
	if !known {
		return
	}
	wellFormed := c.checkWidth(r, len(text)) && c.checkFields(r)
	c.checkPlace(r)
	c.tally(r)
	if len(c.pending) > maxTransactionLines {
		c.fail("the transaction has more than the limit of %d lines", maxTransactionLines)
		c.pending = nil
	}
	if !wellFormed {
		c.pending = nil
	}
}

// readRecord finds a line's record type, and pads a copy of the line to that type's width.
func (c *checker) readRecord(text []byte) (r record, known bool) {
	typeName := strings.TrimSpace(string(text[:min(len(text), typeWidth)]))
	expected, other := narrowLayout[typeName], wideLayout[typeName]
	if expected == nil {
		c.fail("%q is no record type", typeName)
		return record{}, false
	}
	if c.wide {
		expected, other = other, expected
	}
	if len(text) == other.width {
		expected = other
	}
	padding := bytes.Repeat([]byte{' '}, max(0, expected.width-len(text)))
	return record{recordType: expected, line: slices.Concat(text, padding)}, true
}

// checkWidth accepts a line that is short, since editors and transfers trim trailing spaces.
func (c *checker) checkWidth(r record, width int) bool {
	if width > r.width {
		c.fail("the width of %s is %d bytes, and should be %d", r.name, width, r.width)
		return false
	}
	if width < r.width {
		c.report.Short++
	}
	return true
}

// checkFields reports only the first malformed field, since one lost byte shifts all the later ones.
func (c *checker) checkFields(r record) bool {
	for _, f := range r.fields {
		value := string(r.bytesOf(f))
		want, ok := f.accepts(value)
		if !ok {
			c.fail("%s of %s, at byte %d, is %q; it must be %s, so the line may have lost or gained a byte",
				f.name, r.name, f.start+1, value, want)
			return false
		}
	}
	return true
}

// accepts reports whether a field may hold a value, and says in words what it must hold.
func (f field) accepts(value string) (want string, ok bool) {
	switch {
	case f.name == "created" || f.name == "business_date" || f.name == "tran_datetime":
		_, err := time.Parse(stampLayout[:f.width], value)
		return "a date", err == nil
	case f.kind == textKind || strings.TrimSpace(value) == "":
		return "", true
	case f.kind == signKind:
		return "P or N", value == "P" || value == "N"
	default:
		return "digits", isDigits(value)
	}
}

// checkPlace checks a record's number, and that its type may follow the previous one.
func (c *checker) checkPlace(r record) {
	number := string(r.line[typeWidth:prefixWidth])
	if number != fmt.Sprintf("%010d", c.report.Lines) {
		c.fail("it is numbered %q, and should be %010d", number, c.report.Lines)
	}
	allowed := mayFollow[c.previousType]
	if c.previousType == "FTAIL" {
		c.fail("%s is out of place; only the file's end may come here", r.name)
	} else if !slices.Contains(allowed, r.name) {
		c.fail("%s is out of place; only %s may come here", r.name, strings.Join(allowed, ", or "))
	}
	c.previousType = r.name
}

// tally adds a record to the report and to its transaction. At a tail it checks what came before.
func (c *checker) tally(r record) {
	switch r.name {
	case "FHEAD":
		c.report.Location = r.get("location")
		c.report.BusinessDate = r.get("business_date")
	case "FTAIL":
		c.checkCount(r, c.report.Lines-2) // all but FHEAD and FTAIL
	case "THEAD":
		c.report.Transactions++
		c.headNumber = c.report.Lines
		c.pending = []record{r}
	case "TTAIL":
		c.checkCount(r, c.report.Lines-c.headNumber-1)
		c.finishTransaction()
	default:
		if c.pending == nil {
			return
		}
		c.pending = append(c.pending, r)
		if r.name == "TTEND" {
			c.report.Tendered = c.report.Tendered.Add(r.number("amount"))
		}
	}
}

func (c *checker) checkCount(tail record, want int) {
	count, _ := strconv.Atoi(tail.get("record_count")) // checkFields reports what is no number
	if count != want {
		c.fail("%s counts %d lines, and there are %d", tail.name, count, want)
	}
}

func (c *checker) finishTransaction() {
	if c.pending == nil {
		return
	}
	if err := checkBalance(c.pending, defaultCodes); err != nil {
		head := c.pending[0]
		number := strings.TrimLeft(head.get("tran_no"), "0")
		c.failAt(c.headNumber+c.blankLines, "register %s, transaction %s: %v", head.get("register"), number, err)
	}
	c.pending = nil
}
