package translators

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/xsd"
)

// Writer writes records as one file of a feed.
type Writer struct {
	feed  *Feed
	to    io.Writer
	codec codec
	open  []*xsd.Element // the root, and the elements around the last record
	xml   []byte
}

// NewWriter starts a file.
func (f *Feed) NewWriter(to io.Writer, h dto.Header, setting Setting) *Writer {
	w := &Writer{feed: f, to: to, codec: codec{Setting: setting, writing: true}}
	root := &xsd.Element{Name: f.Root}
	header(node{&w.codec, root}, &h)
	w.xml = root.AppendStart([]byte("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"), 0)
	w.open = []*xsd.Element{root}
	return w
}

// Write writes one record. A tree's levels and nodes must follow its head.
func (w *Writer) Write(r dto.Record) error {
	i := slices.IndexFunc(w.feed.kinds, func(k kind) bool { return k.fits(r) })
	if i < 0 {
		return fmt.Errorf("a %s file cannot hold a %T", w.feed.Type, r)
	}
	k := w.feed.kinds[i]
	names := strings.Split(k.path, "/")
	e := &xsd.Element{Name: names[len(names)-1]}
	k.write(node{&w.codec, e}, r)

	w.enter(names[:len(names)-1])
	if k.uncounted { // stays open for its levels and nodes
		w.push(e)
	} else {
		w.xml = e.AppendXML(w.xml, len(w.open))
	}
	const flushAt = 64 << 10
	if len(w.xml) < flushAt {
		return nil
	}
	return w.flush()
}

// enter closes and opens elements until exactly those of the path are open.
func (w *Writer) enter(path []string) {
	shared := 0
	for shared < len(path) && shared+1 < len(w.open) && w.open[shared+1].Name == path[shared] {
		shared++
	}
	w.closeTo(shared + 1)
	for _, name := range path[shared:] {
		w.push(&xsd.Element{Name: name})
	}
}

func (w *Writer) push(e *xsd.Element) {
	w.xml = e.AppendStart(w.xml, len(w.open))
	w.open = append(w.open, e)
	for _, child := range e.Children {
		w.xml = child.AppendXML(w.xml, len(w.open))
	}
}

func (w *Writer) closeTo(depth int) {
	for last := len(w.open) - 1; last >= depth; last-- {
		w.xml = w.open[last].AppendEnd(w.xml, last)
		w.open = w.open[:last]
	}
}

func (w *Writer) flush() error {
	_, err := w.to.Write(w.xml)
	w.xml = w.xml[:0]
	return err
}

// Close ends the file. It does not close the destination.
func (w *Writer) Close() error {
	w.closeTo(0)
	return w.flush()
}
