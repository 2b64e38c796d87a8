package translators

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dimp/dimp/xsd"
)

// Spot is the line of a fault, and the key of its record.
type Spot struct {
	Line int
	Key  string
}

// Quote calls found with the XML of each record that is at one of some spots, cut
// down to the part near the line. It masks the values of a private feed, and
// stops where the file is broken.
func (f *Feed) Quote(source io.Reader, maxRecordSize int, spots []Spot, found func(Spot, string)) error {
	schema, err := xsd.Load(xsd.Files(), f.Root)
	if err != nil {
		return err
	}
	options := f.readerOptions(maxRecordSize)
	options.Verbatim = true
	reader, broken := xsd.NewReader(source, schema, options)
	if broken == nil {
		defer reader.Close()
	}
	for spots = slices.Clone(spots); broken == nil && len(spots) > 0; {
		var record *xsd.Record
		if record, broken = reader.Next(); broken != nil || record.Element == nil {
			continue
		}
		e, key := record.Element, ""
		if record.Kind >= 0 {
			key = keyOf(e, f.kinds[record.Kind].key)
		}
		spots = slices.DeleteFunc(spots, func(s Spot) bool {
			here := e.Line <= s.Line && s.Line <= lastLine(e) && strings.HasPrefix(key, s.Key) && (s.Key != "" || key == "")
			if here {
				found(s, fmt.Sprintf("%.4000s", near(e, s.Line, f.Type.IsPersonal()).AppendXML(nil, 0)))
			}
			return here
		})
	}
	return nil
}

func lastLine(e *xsd.Element) int {
	line := e.Line
	for _, child := range e.Children {
		line = max(line, lastLine(child))
	}
	return line
}

// near returns a copy of e with only the children around a line.
func near(e *xsd.Element, line int, masked bool) *xsd.Element {
	const around, mask = 5, "•••"
	c := &xsd.Element{Name: e.Name, Text: e.Text, Attributes: slices.Clone(e.Attributes)}
	if masked && c.Text != "" {
		c.Text = mask
	}
	for i := range c.Attributes {
		if masked {
			c.Attributes[i].Value = mask
		}
	}
	at := max(0, slices.IndexFunc(e.Children, func(child *xsd.Element) bool { return lastLine(child) >= line }))
	for _, child := range e.Children[max(0, at-around):min(len(e.Children), at+around+1)] {
		c.Children = append(c.Children, near(child, line, masked))
	}
	return c
}
