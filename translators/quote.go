package translators

import (
	"fmt"
	"io"
	"slices"
	"strings"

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
// to the part near the spot's line. The values of a personal feed are masked. If the
// file is broken, Quote stops at that place and returns no error.
func (f *Feed) Quote(source io.Reader, maxRecordSize int, spots []Spot, found func(Spot, string)) error {
	schema, err := xsd.Load(xsd.Files(), f.Root)
	if err != nil {
		return err
	}
	options := f.readerOptions(maxRecordSize)
	options.Verbatim = true
	reader, err := xsd.NewReader(source, schema, options)
	if err != nil {
		return nil // the file is broken before its first record
	}
	defer reader.Close()
	for len(spots) > 0 {
		record, err := reader.Next()
		if err != nil {
			break // the file has ended, or is broken here
		}
		if record.Element != nil {
			spots = f.quoteRecord(record, spots, found)
		}
	}
	return nil
}

// quoteRecord calls found for the spots that are in a record, and returns the others.
func (f *Feed) quoteRecord(record *xsd.Record, spots []Spot, found func(Spot, string)) []Spot {
	key := ""
	if record.Kind >= 0 {
		key = keyOf(record.Element, f.kinds[record.Kind].key)
	}
	isHere := func(s Spot) bool { return s.isIn(record.Element, key) }
	if !slices.ContainsFunc(spots, isHere) {
		return spots
	}
	var others []Spot
	for _, spot := range spots {
		if !isHere(spot) {
			others = append(others, spot)
			continue
		}
		xml := near(record.Element, spot.Line, f.Type.IsPersonal()).AppendXML(nil, 0)
		found(spot, fmt.Sprintf("%.*s", longestQuote, xml))
	}
	return others
}

// isIn reports whether the spot is in the record with an element and a key. The line
// alone does not settle that, since several records can share one.
func (s Spot) isIn(e *xsd.Element, key string) bool {
	if s.Line < e.Line || s.Line > lastLine(e) {
		return false
	}
	if s.Key == "" {
		return key == ""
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

// near returns a copy of e with only the children around a line. If masked is set,
// the copy hides every text and attribute value.
func near(e *xsd.Element, line int, masked bool) *xsd.Element {
	const childrenEachSide = 5
	const mask = "•••"
	part := &xsd.Element{Name: e.Name, Text: e.Text, Attributes: slices.Clone(e.Attributes)}
	if masked {
		if part.Text != "" {
			part.Text = mask
		}
		for i := range part.Attributes {
			part.Attributes[i].Value = mask
		}
	}
	middle := slices.IndexFunc(e.Children, func(child *xsd.Element) bool { return lastLine(child) >= line })
	middle = max(0, middle)
	start := max(0, middle-childrenEachSide)
	end := min(len(e.Children), middle+childrenEachSide+1)
	for _, child := range e.Children[start:end] {
		part.Children = append(part.Children, near(child, line, masked))
	}
	return part
}
