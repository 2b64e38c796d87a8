package translators

import (
	"io"
	"slices"

	"github.com/dimp/dimp/xsd"
)

// Excerpt copies chosen records of a file exactly as they were sent. It keeps the elements and
// attributes that dimp does not know, since those may be what has to be mended. It leaves out secrets.
type Excerpt struct {
	// Images are the pictures that the copied records name.
	Images []string

	from     *xsd.Reader
	to       *xsd.Writer
	secrets  secretFilter
	position int // of the last record read, from 1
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
	secrets := secretFilter{feed: f, schema: schema, secretNames: map[string]bool{}}
	secrets.dropAttributes(from.Root())
	return &Excerpt{from: from, to: xsd.NewWriter(to, from.Root()), secrets: secrets}, nil
}

// Comment writes a comment before the next record.
func (e *Excerpt) Comment(text string) { e.to.Comment(text) }

// Copy copies the record at a position, counted from 1. Above it goes the comment
// that is returned for its line. Each call must name a later position than the last.
func (e *Excerpt) Copy(position int, comment func(line int) string) error {
	for e.position < position {
		record, err := e.next()
		if err != nil {
			return err
		}
		wanted := e.position == position
		if wanted {
			e.enter(record.Ancestors[1:], record.Element)
			e.to.Comment(comment(record.Element.Line))
		}
		// The head of a tree is read after its levels and nodes. If one of those was
		// copied, the head is open in the copy and must be completed, wanted or not.
		depth := slices.Index(e.to.Opened(), record.Element)
		switch {
		case depth >= 0:
			err = e.endHead(depth)
		case wanted:
			e.prepare(record.Element)
			err = e.to.Write(record.Element)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// next returns the next record, passing over problems that lie outside any record.
func (e *Excerpt) next() (*xsd.Record, error) {
	for {
		record, err := e.from.Next()
		if err != nil || record.Element != nil {
			e.position++
			return record, err
		}
	}
}

// enter closes and opens elements of the copy until a record's ancestors are the open ones. It does
// nothing if the record itself is open, as the head of a tree can be.
func (e *Excerpt) enter(ancestors []*xsd.Element, record *xsd.Element) {
	open := e.to.Opened()
	if slices.Contains(open, record) {
		return
	}
	shared := 0
	for shared < min(len(open), len(ancestors)) && open[shared] == ancestors[shared] {
		shared++
	}
	e.to.CloseTo(shared)
	for _, ancestor := range ancestors[shared:] {
		e.secrets.dropAttributes(ancestor)
		e.to.Open(ancestor)
	}
}

// endHead writes the children of a tree's head, which is open at a depth, and closes it. The children
// hold the tree's names, and importing a head without them would erase the stored ones.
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

// prepare notes the pictures that an element names. It drops secrets, and a tree's levels and nodes,
// which are records of their own.
func (e *Excerpt) prepare(element *xsd.Element) {
	if name := element.Attribute("ImageFileName"); name != "" {
		e.Images = append(e.Images, name)
	}
	e.secrets.dropAttributes(element)
	e.secrets.dropChildren(element)
	element.Children = slices.DeleteFunc(element.Children, func(child *xsd.Element) bool {
		return child.Name == "LevelList" || child.Name == "NodeList"
	})
	for _, child := range element.Children {
		e.prepare(child)
	}
}

// Close ends the file.
func (e *Excerpt) Close() error {
	defer e.from.Close()
	// If the last record copied was in a tree, read on to the tree's head.
	isHead := func(element *xsd.Element) bool { return element.Name == "Hierarchy" }
	for slices.ContainsFunc(e.to.Opened(), isHead) {
		record, err := e.next()
		if err != nil {
			break // the file is broken before the head ends
		}
		depth := slices.Index(e.to.Opened(), record.Element)
		if depth < 0 {
			continue
		}
		if err := e.endHead(depth); err != nil {
			return err
		}
	}
	return e.to.Close()
}
