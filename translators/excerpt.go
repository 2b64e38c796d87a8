package translators

import (
	"io"
	"slices"

	"github.com/dimp/dimp/xsd"
)

// Excerpt copies chosen records of a file as they were sent, with what dimp does
// not know in them, since that may be what is to be mended.
type Excerpt struct {
	// Images are the pictures that the copied records name.
	Images []string

	from     *xsd.Reader
	to       *xsd.Writer
	position int
}

// NewExcerpt starts a file with the root of source. The schema must be the one
// with which the records were counted.
func (f *Feed) NewExcerpt(to io.Writer, source io.Reader, schema *xsd.Schema, maxRecordSize int) (*Excerpt, error) {
	options := f.readerOptions(maxRecordSize)
	options.Verbatim = true
	from, err := xsd.NewReader(source, schema, options)
	if err != nil {
		return nil, err
	}
	return &Excerpt{from: from, to: xsd.NewWriter(to, from.Root())}, nil
}

// Comment writes a comment before the next record.
func (e *Excerpt) Comment(text string) { e.to.Comment(text) }

// Copy copies the record at a position, from 1, under a comment made from its
// line. Positions must rise.
func (e *Excerpt) Copy(position int, comment func(line int) string) error {
	for e.position < position {
		record, err := e.next()
		if err != nil {
			return err
		}
		if e.position == position {
			e.enter(record.Ancestors[1:], record.Element)
			e.to.Comment(comment(record.Element.Line))
		}
		if head := slices.Index(e.to.Opened(), record.Element); head >= 0 {
			err = e.endHead(head)
		} else if e.position == position {
			e.prepare(record.Element)
			err = e.to.Write(record.Element)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Excerpt) next() (*xsd.Record, error) {
	for {
		if record, err := e.from.Next(); err != nil || record.Element != nil {
			e.position++
			return record, err
		}
	}
}

// enter opens a record's ancestors. If it is itself open, it stays so.
func (e *Excerpt) enter(ancestors []*xsd.Element, record *xsd.Element) {
	open, shared := e.to.Opened(), 0
	if slices.Contains(open, record) {
		return
	}
	for shared < min(len(open), len(ancestors)) && open[shared] == ancestors[shared] {
		shared++
	}
	e.to.CloseTo(shared)
	for _, ancestor := range ancestors[shared:] {
		e.to.Open(ancestor)
	}
}

// endHead completes the head of a tree, of which a level or node was copied.
// Without its names it would erase them.
func (e *Excerpt) endHead(depth int) error {
	head := e.to.Opened()[depth]
	e.to.CloseTo(depth + 1)
	e.prepare(head)
	for _, child := range head.Children {
		if err := e.to.Write(child); err != nil {
			return err
		}
	}
	e.to.CloseTo(depth)
	return nil
}

// prepare notes an element's pictures, and drops what is not to be copied.
func (e *Excerpt) prepare(element *xsd.Element) {
	if name := element.Attribute("ImageFileName"); name != "" {
		e.Images = append(e.Images, name)
	}
	element.Children = slices.DeleteFunc(element.Children, func(child *xsd.Element) bool {
		return child.Name == "EmployeeSSN" || child.Name == "LevelList" || child.Name == "NodeList"
	})
	for _, child := range element.Children {
		e.prepare(child)
	}
}

// Close ends the file.
func (e *Excerpt) Close() error {
	defer e.from.Close()
	for slices.ContainsFunc(e.to.Opened(), func(open *xsd.Element) bool { return open.Name == "Hierarchy" }) {
		record, err := e.next()
		if err != nil {
			break // the file is broken before the head ends
		}
		if head := slices.Index(e.to.Opened(), record.Element); head >= 0 {
			if err := e.endHead(head); err != nil {
				return err
			}
		}
	}
	return e.to.Close()
}
