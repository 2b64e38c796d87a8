package rtlog

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/sheet"
)

// How an RTLog spells a moment and a day.
const (
	stampLayout = "20060102150405"
	dayLayout   = "20060102"
)

// recordList gathers records as they are built. Setting a field returns no error:
// the list keeps the first one, and its owner looks at that once, at the end.
type recordList struct {
	layout  layout
	records []record
	head    int // the position of the last THEAD
	err     error
}

// add appends a record whose fields are all blank.
func (l *recordList) add(typeName string) record {
	t := l.layout[typeName]
	line := make([]byte, t.width, t.width+1) // with room for its line feed
	copy(line, blanks)
	copy(line, typeName)
	if l.records == nil {
		const usualRecords = 16
		l.records = make([]record, 0, usualRecords)
	}
	r := record{recordType: t, line: line, list: l}
	l.records = append(l.records, r)
	return r
}

// blanks is wider than any record.
var blanks = strings.Repeat(" ", 1000)

func (l *recordList) addHead() record {
	l.head = len(l.records)
	return l.add("THEAD")
}

// addTransactionTail appends TTAIL, which counts the records between THEAD and itself.
func (l *recordList) addTransactionTail() {
	count := len(l.records) - 1 - l.head
	l.add("TTAIL").set("record_count", strconv.Itoa(count))
}

// fail keeps an error, unless there is an earlier one.
func (l *recordList) fail(format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf(format, args...)
	}
}

// record is one line of an RTLog, without its line feed.
type record struct {
	*recordType
	line []byte
	list *recordList // nil in a record that was read from a file
}

func (r record) field(name string) field {
	f, ok := r.byName[name]
	if !ok {
		panic("rtlog: " + r.name + " has no field " + name)
	}
	return f
}

// bytesOf returns the part of the line that a field takes up.
func (r record) bytesOf(f field) []byte { return r.line[f.start : f.start+f.width] }

// set writes an identifier or a code. These cannot be shortened, so one that does not fit is an error.
func (r record) set(name, value string) {
	f := r.field(name)
	switch {
	case value == "":
	case len(value) > f.width:
		r.refuse(f, value, fmt.Sprintf("is longer than %d bytes", f.width))
	case strings.ContainsFunc(value, unicode.IsControl):
		r.refuse(f, value, "has a control character")
	case f.kind == textKind || f.kind == signKind:
		copy(r.bytesOf(f), value)
	case !isDigits(value):
		r.refuse(f, value, "is not digits")
	default:
		to := r.bytesOf(f)
		copy(to, zeros)
		copy(to[f.width-len(value):], value)
	}
}

// zeros is wider than any number.
var zeros = strings.Repeat("0", 30)

func (r record) clear(name string) { copy(r.bytesOf(r.field(name)), blanks) }

// setOrRefer writes a number that is only for reference. One that does not fit goes into a spare field, and keeps no sale back.
func (r record) setOrRefer(name, spare, value string) {
	f := r.field(name)
	if len(value) > f.width || f.kind != textKind && !isDigits(value) {
		name = spare
	}
	r.setText(name, value)
}

func (r record) refuse(f field, value, why string) {
	r.list.fail("%s of %s would be %q, which %s", f.name, r.name, value, why)
}

// setText writes free text on one line. If it is too long, it is cut between two characters.
func (r record) setText(name, value string) {
	if value == "" {
		return
	}
	words := strings.FieldsFunc(value, func(c rune) bool { return c == ' ' || unicode.IsControl(c) })
	value = strings.Join(words, " ")
	width := r.field(name).width
	for len(value) > width {
		_, size := utf8.DecodeLastRuneInString(value)
		value = value[:len(value)-size]
	}
	r.set(name, value)
}

// setUnsigned writes a number without its sign.
func (r record) setUnsigned(name string, value amount) {
	const digitsInInt64 = 18
	f := r.field(name)
	shift := int(value.Exponent() + f.decimals())
	if shift < 0 || value.NumDigits() > min(digitsInInt64, f.width-shift) {
		r.set(name, value.Abs().Shift(f.decimals()).StringFixed(0))
		return
	}
	// Most numbers fit and need no rounding, and this is many times as fast.
	to := r.bytesOf(f)
	copy(to, zeros)
	putDigits(to[:f.width-shift], max(value.CoefficientInt64(), -value.CoefficientInt64()))
}

// putDigits writes a number at the end of some bytes, and leaves those before it alone.
func putDigits(to []byte, n int64) {
	for i := len(to) - 1; n > 0; i-- {
		to[i] = byte('0' + n%10)
		n /= 10
	}
}

// setSigned writes a number and, in the field before it, its sign.
func (r record) setSigned(name string, value amount) {
	sign := byte('P')
	if value.IsNegative() {
		sign = 'N'
	}
	r.line[r.field(name).start-1] = sign
	r.setUnsigned(name, value)
}

// setFlag writes Y or N.
func (r record) setFlag(name string, yes bool) {
	if yes {
		r.set(name, "Y")
	} else {
		r.set(name, "N")
	}
}

// get reads a field, without the spaces around it.
func (r record) get(name string) string {
	return strings.TrimSpace(string(r.bytesOf(r.field(name))))
}

// number reads a numeric field, with its sign if it has one. A field that is blank or
// not digits is 0: taken at its word, one such as 1e999999999 would fill the memory.
func (r record) number(name string) amount {
	f := r.field(name)
	digits := string(bytes.TrimLeft(bytes.TrimSpace(r.bytesOf(f)), "0"))
	if !isDigits(digits) {
		return amount{}
	}
	small, err := strconv.ParseInt(digits, 10, 64)
	value := decimal.New(small, -f.decimals())
	if err != nil {
		value = decimal.RequireFromString(digits).Shift(-f.decimals())
	}
	if f.hasSign && r.line[f.start-1] == 'N' {
		return value.Neg()
	}
	return value
}

var isDigits = sheet.IsDigits
