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
	codec codec
	xml   *xsd.Writer
}

// NewWriter starts a file.
func (f *Feed) NewWriter(to io.Writer, h dto.Header, setting Setting) *Writer {
	w := &Writer{feed: f, codec: codec{Setting: setting, writing: true}}
	root := &xsd.Element{Name: f.Root}
	header(node{&w.codec, root}, &h)
	w.xml = xsd.NewWriter(to, root)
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
	if !k.uncounted {
		return w.xml.Write(e)
	}
	// The head of a tree stays open, since its levels and nodes go inside it.
	w.xml.Open(e)
	for _, child := range e.Children {
		if err := w.xml.Write(child); err != nil {
			return err
		}
	}
	return nil
}

// enter closes and opens elements until exactly those of the path are open.
func (w *Writer) enter(path []string) {
	open := w.xml.Opened()
	shared := 0
	for shared < min(len(path), len(open)) && open[shared].Name == path[shared] {
		shared++
	}
	w.xml.CloseTo(shared)
	for _, name := range path[shared:] {
		w.xml.Open(&xsd.Element{Name: name})
	}
}

// Close ends the file. It does not close the destination.
func (w *Writer) Close() error { return w.xml.Close() }
