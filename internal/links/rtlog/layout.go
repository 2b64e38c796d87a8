// Package rtlog carries the tills' transactions to Sales Audit: ARTS POSLog in,
// RTLog files out.
package rtlog

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"
)

//go:embed layout.txt
var layoutText string

// Each line starts with its type and its number.
const typeWidth, prefixWidth = 5, 15

type field struct {
	name         string
	start, width int
	kind         byte
}

// shape is the layout of one record type.
type shape struct {
	name   string
	width  int
	fields map[string]field
	order  []field
}

// layout is a release's shapes, by type.
type layout map[string]*shape

var narrowLayout, wideLayout = parseLayout(false), parseLayout(true)

func parseLayout(wide bool) layout {
	l := layout{}
	var s *shape
	for line := range strings.Lines(layoutText) {
		if unicode.IsUpper(rune(line[0])) {
			s = &shape{name: strings.TrimSpace(line), width: prefixWidth, fields: map[string]field{}}
			l[s.name] = s
		}
		for entry := range strings.SplitSeq(line, ",") {
			if words := strings.Fields(entry); line[0] == ' ' && len(words) == 3 {
				widths := strings.Split(words[1], "/")
				if wide {
					slices.Reverse(widths)
				}
				width, _ := strconv.Atoi(widths[0]) // a test checks the sums
				f := field{words[0], s.width, width, words[2][0]}
				s.fields[f.name], s.order, s.width = f, append(s.order, f), s.width+width
			}
		}
	}
	return l
}

// record is one line, without its end.
type record struct {
	*shape
	line []byte
	// fault is the first value that did not fit.
	fault *error
}

func (r record) field(name string) (field, []byte) {
	f, ok := r.fields[name]
	if !ok {
		panic("rtlog: " + r.name + " has no field " + name)
	}
	return f, r.line[f.start : f.start+f.width]
}

func (r record) fail(f field, value, why string) record {
	if *r.fault == nil {
		*r.fault = fmt.Errorf("%s of %s would be %q, which %s", f.name, r.name, value, why)
	}
	return r
}

// set writes an identifier or a code, which must fit.
func (r record) set(name, value string) record {
	f, to := r.field(name)
	switch {
	case len(value) > f.width:
		return r.fail(f, value, fmt.Sprintf("is longer than %d bytes", f.width))
	case strings.ContainsFunc(value, unicode.IsControl):
		return r.fail(f, value, "has a control character")
	case f.kind == 'C' || f.kind == 'S' || value == "":
		copy(to, value)
	case !isDigits(value):
		return r.fail(f, value, "is not digits")
	default:
		copy(to, strings.Repeat("0", f.width-len(value))+value)
	}
	return r
}

// text writes free text, cut between characters where it is too long.
func (r record) text(name, value string) record {
	f, _ := r.field(name)
	for value = strings.Join(strings.FieldsFunc(value, func(r rune) bool { return r == ' ' || unicode.IsControl(r) }), " "); len(value) > f.width; {
		_, size := utf8.DecodeLastRuneInString(value)
		value = value[:len(value)-size]
	}
	return r.set(name, value)
}

// amount writes a number without its sign.
func (r record) amount(name string, value decimal.Decimal) record {
	f, _ := r.field(name)
	return r.set(name, value.Abs().Shift(int32(f.kind-'0')).StringFixed(0))
}

// signed writes a number and, in the field before it, its sign.
func (r record) signed(name string, value decimal.Decimal) record {
	f, _ := r.field(name)
	if r.line[f.start-1] = 'P'; value.IsNegative() {
		r.line[f.start-1] = 'N'
	}
	return r.amount(name, value)
}

func (r record) get(name string) string {
	_, value := r.field(name)
	return strings.TrimSpace(string(value))
}

// number reads a field, with its sign if it has one. Spaces are 0.
func (r record) number(name string) decimal.Decimal {
	f, _ := r.field(name)
	value, _ := decimal.NewFromString(strings.TrimLeft(r.get(name), "0")) // the digits have been checked
	if f.kind != 'N' {
		value = value.Shift(-int32(f.kind - '0'))
	}
	if before := r.order[max(0, slices.Index(r.order, f)-1)]; before.kind == 'S' && r.line[before.start] == 'N' {
		return value.Neg()
	}
	return value
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// lines gathers records.
type lines struct {
	layout  layout
	records []record
	fault   error
}

func (l *lines) add(typ string) record {
	s := l.layout[typ]
	r := record{s, []byte(typ + strings.Repeat(" ", s.width-len(typ))), &l.fault}
	l.records = append(l.records, r)
	return r
}

// trail adds a trailer, which counts the records after the first.
func (l *lines) trail() {
	count := len(l.records) - 1
	l.add("TTAIL").set("record_count", strconv.Itoa(count))
}
