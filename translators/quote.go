package translators

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/xsd"
)

// longestQuote is the most characters that are quoted of one record.
const longestQuote = 4000

// Spot is the line of a fault, and the key of its record.
type Spot struct {
	Line int
	Key  string
}

// Quote calls found for each spot, with the XML of the record that is there, cut down
// to the part near the spot's line. Personal values are masked. If the file is broken, Quote
// stops at that place and returns no error. A spot whose key is masked is not found if
// several records share its line.
func (f *Feed) Quote(source io.Reader, maxRecordSize int, spots []Spot, found func(Spot, string)) error {
	m, err := f.newMasker()
	if err != nil {
		return err
	}
	options := f.readerOptions(maxRecordSize)
	options.Verbatim = true
	reader, err := xsd.NewReader(source, m.schema, options)
	if err != nil {
		return nil // the file is broken before its first record
	}
	defer reader.Close()
	q := quoter{masker: m, quotes: map[Spot][]string{}}
	for _, spot := range spots {
		if !slices.Contains(q.wanted, spot) { // several faults can have one spot
			q.wanted = append(q.wanted, spot)
		}
	}
	for len(q.wanted) > 0 {
		record, err := reader.Next()
		if err != nil {
			break // the file has ended, or is broken here
		}
		if record.Element != nil {
			q.take(record)
		}
	}
	for spot, quotes := range q.quotes {
		if len(quotes) == 1 {
			found(spot, quotes[0])
		}
	}
	return nil
}

// quoter collects the records that are at some spots.
type quoter struct {
	masker
	wanted []Spot
	quotes map[Spot][]string
}

// take quotes a record for each wanted spot that is in it.
func (q *quoter) take(record *xsd.Record) {
	key := ""
	if record.Kind >= 0 {
		key = keyOf(record.Element, q.feed.kinds[record.Kind].key)
	}
	q.wanted = slices.DeleteFunc(q.wanted, func(spot Spot) (settled bool) {
		if !spot.isIn(record.Element, key) {
			return spot.Key == dto.Mask && spot.Line < record.Element.Line
		}
		part := near(record.Element, spot.Line)
		q.mask(part, false)
		q.quotes[spot] = append(q.quotes[spot], fmt.Sprintf("%.*s", longestQuote, part.AppendXML(nil, 0)))
		// A masked key fits every record, so the next one on the line must be looked at too.
		return spot.Key != dto.Mask || len(q.quotes[spot]) > 1
	})
}

// isIn reports whether the spot is in the record with an element and a key. The line
// alone does not settle that, since several records can share one.
func (s Spot) isIn(e *xsd.Element, key string) bool {
	if s.Line < e.Line || s.Line > lastLine(e) {
		return false
	}
	switch s.Key {
	case "":
		return key == ""
	case dto.Mask:
		return key != ""
	}
	return strings.HasPrefix(key, s.Key) // a message keeps only the start of a long key
}

func lastLine(e *xsd.Element) int {
	line := e.Line
	for _, child := range e.Children {
		line = max(line, lastLine(child))
	}
	return line
}

// near returns a copy of e with only the children around a line.
func near(e *xsd.Element, line int) *xsd.Element {
	const childrenEachSide = 5
	part := &xsd.Element{Name: e.Name, Text: e.Text, Attributes: slices.Clone(e.Attributes)}
	middle := slices.IndexFunc(e.Children, func(child *xsd.Element) bool { return lastLine(child) >= line })
	middle = max(0, middle)
	start := max(0, middle-childrenEachSide)
	end := min(len(e.Children), middle+childrenEachSide+1)
	for _, child := range e.Children[start:end] {
		part.Children = append(part.Children, near(child, line))
	}
	return part
}
