// Package rtlog carries the tills' transactions to Sales Audit: ARTS POSLog in,
// RTLog files out.
//
// A transaction takes these steps:
//
//   - ingest.go reads it from a POSLog (poslog.go) and stores it as the till gave it, with its XML (original.go).
//   - settle.go works out the till's conventions for signs, discounts and tax.
//   - mapping.go turns it into fixed-width records (layout.go, record.go). If that
//     fails, the transaction is "kept back": it stays stored, and each export tries it again.
//   - export.go writes the records into files, one store and business day to a file.
//   - deliver.go takes the files to Sales Audit.
//
// voids.go ties each post-void to its sale, check.go checks an RTLog from any source, and totals.go sums a day for the ledger.
package rtlog

import (
	_ "embed"
	"strconv"
	"strings"
	"unicode"
)

//go:embed layout.txt
var layoutText string

// Each line starts with a prefix: its record type, and then its number in the file.
const (
	typeWidth   = 5
	prefixWidth = 15
)

// The kinds of field in layout.txt. Any other kind is a digit, and stands for a
// number with that many implied decimals.
const (
	textKind    = 'C'
	signKind    = 'S' // P or N, for the number in the next field
	integerKind = 'N'
)

// field is a range of bytes in a line.
type field struct {
	name         string
	start, width int
	kind         byte
	hasSign      bool // the byte before it is its sign
}

// decimals returns how many of a numeric field's digits come after the implied point.
func (f field) decimals() int32 {
	if f.kind == integerKind {
		return 0
	}
	return int32(f.kind - '0')
}

// recordType is the layout of one type of line, such as THEAD.
type recordType struct {
	name   string
	width  int
	fields []field // from left to right
	byName map[string]field
}

// layout is the record types of one release of Sales Audit, by name.
type layout map[string]*recordType

// Release 15.0.2 widened the coupon's number. Nothing else differs between the two.
var (
	narrowLayout = parseLayout(false)
	wideLayout   = parseLayout(true)
)

// parseLayout reads layout.txt, whose first lines describe its format.
func parseLayout(wide bool) layout {
	types := layout{}
	var current *recordType
	for line := range strings.Lines(layoutText) {
		switch {
		case unicode.IsUpper(rune(line[0])):
			current = &recordType{name: strings.TrimSpace(line), width: prefixWidth, byName: map[string]field{}}
			types[current.name] = current
		case line[0] == ' ':
			for entry := range strings.SplitSeq(line, ",") {
				words := strings.Fields(entry)
				if len(words) == 3 {
					current.addField(words[0], parseWidth(words[1], wide), words[2][0])
				}
			}
		}
	}
	return types
}

// parseWidth reads a width such as 16, or a narrow and a wide one such as 16/40.
func parseWidth(text string, wide bool) int {
	chosen, wider, hasTwo := strings.Cut(text, "/")
	if wide && hasTwo {
		chosen = wider
	}
	width, _ := strconv.Atoi(chosen) // the text is embedded, and TestWidths checks it
	return width
}

func (t *recordType) addField(name string, width int, kind byte) {
	f := field{name: name, start: t.width, width: width, kind: kind}
	f.hasSign = len(t.fields) > 0 && t.fields[len(t.fields)-1].kind == signKind
	t.fields = append(t.fields, f)
	t.byName[name] = f
	t.width += width
}
