package xsd

import (
	"io"
	"strings"
)

// Writer writes a document a record at a time.
type Writer struct {
	to   io.Writer
	open []*Element // the root, and the elements around the last record
	xml  []byte
}

// NewWriter starts a document with its root's start tag.
func NewWriter(to io.Writer, root *Element) *Writer {
	w := &Writer{to: to, xml: []byte("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n")}
	w.Open(root)
	return w
}

// Opened returns the open elements below the root.
func (w *Writer) Opened() []*Element { return w.open[1:] }

// Open writes an element's start tag, and leaves it open.
func (w *Writer) Open(e *Element) {
	w.xml = e.AppendStart(w.xml, len(w.open))
	w.open = append(w.open, e)
}

// CloseTo closes elements until count are open below the root.
func (w *Writer) CloseTo(count int) {
	for last := len(w.open) - 1; last > count; last-- {
		w.xml = w.open[last].AppendEnd(w.xml, last)
		w.open = w.open[:last]
	}
}

// Comment writes a comment. What XML does not allow in one is changed.
func (w *Writer) Comment(text string) {
	text = strings.Map(func(r rune) rune {
		if r < ' ' || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, text)
	for strings.Contains(text, "--") {
		text = strings.ReplaceAll(text, "--", "- -")
	}
	w.xml = append(indent(w.xml, len(w.open)), "<!-- "+text+" -->\n"...)
}

// Write writes a whole element.
func (w *Writer) Write(e *Element) error {
	const flushAt = 64 << 10
	w.xml = e.AppendXML(w.xml, len(w.open))
	if len(w.xml) < flushAt {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	_, err := w.to.Write(w.xml)
	w.xml = w.xml[:0]
	return err
}

// Close ends the document. It does not close the destination.
func (w *Writer) Close() error {
	w.CloseTo(-1)
	return w.flush()
}
