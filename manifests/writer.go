package manifests

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"
)

// Writer writes a bundle as a zip archive. The same content gives the same bytes.
type Writer struct{ archive *zip.Writer }

// Listable returns a name like the given one that a manifest can list.
func Listable(name string) string {
	return unquoted(strings.Map(func(r rune) rune {
		if strings.ContainsRune("[],;\r\n", r) {
			return '_'
		}
		return r
	}, name))
}

// NewWriter starts a bundle with its manifest.
func NewWriter(to io.Writer, storeID, batchID string, files []File) (*Writer, error) {
	m := manifest{storeID: storeID, batchID: batchID}
	for _, f := range files {
		if f.Name != Listable(f.Name) {
			return nil, fmt.Errorf("a manifest cannot list %q; "+
				"rename it without brackets, commas, semicolons, quotes or outer spaces", f.Name)
		}
		m.files = append(m.files, fileLine{name: f.Name, after: f.After})
	}
	text := m.format()
	// Reading it back refuses a store or batch that dimp would not accept.
	if _, err := parseManifest(string(text)); err != nil {
		return nil, err
	}
	w := &Writer{zip.NewWriter(to)}
	content, err := w.Create("META-INF/MANIFEST.MF")
	if err != nil {
		return w, err
	}
	_, err = content.Write(text)
	return w, err
}

// Create starts an entry, and ends the one before.
func (w *Writer) Create(name string) (io.Writer, error) {
	// A fixed time, so that the same content gives the same bytes.
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
	header.SetMode(0o600)
	return w.archive.CreateHeader(header)
}

// Copy adds every entry of b but its manifest.
func (w *Writer) Copy(ctx context.Context, b *Bundle) error {
	for _, e := range b.entries.all {
		if isManifest(e.name) {
			continue
		}
		if err := w.addEntry(ctx, e); err != nil {
			return fmt.Errorf("pack %s: %w", e.name, err)
		}
	}
	return nil
}

// Add adds one entry of b.
func (w *Writer) Add(ctx context.Context, b *Bundle, name string) error {
	e, ok := b.entries.find(name)
	if !ok {
		return ErrNoEntry
	}
	return w.addEntry(ctx, e)
}

func (w *Writer) addEntry(ctx context.Context, e entry) error {
	content, err := w.Create(e.name)
	if err != nil {
		return err
	}
	return copyEntry(ctx, content, e)
}

// Save writes the bundle as one file: an archive or a single feed as it is, and a folder as an
// archive. Opened under the bundle's name, that file gives the same bundle.
func (b *Bundle) Save(ctx context.Context, to io.Writer) error {
	if b.archive != nil {
		_, err := io.Copy(to, b.archiveBytes())
		return err
	}
	if isFeed(b.Name) && len(b.entries.all) == 1 {
		return copyEntry(ctx, to, b.entries.all[0])
	}
	w := &Writer{zip.NewWriter(to)}
	for _, e := range b.entries.all {
		if err := w.addEntry(ctx, e); err != nil {
			return err
		}
	}
	return w.Close()
}

// Close ends the archive. It does not close the destination.
func (w *Writer) Close() error { return w.archive.Close() }
