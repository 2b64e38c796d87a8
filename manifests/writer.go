package manifests

import (
	"context"
	"fmt"
	"io"
	"math"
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
			return nil, fmt.Errorf("a manifest cannot list %q; rename it without brackets, commas, semicolons, quotes or outer spaces", f.Name)
		}
		m.files = append(m.files, fileLine{name: f.Name, after: f.After})
	}
	if _, err := parseManifest(string(m.format())); err != nil {
		return nil, err
	}
	w := &Writer{zip.NewWriter(to)}
	content, err := w.Create("META-INF/MANIFEST.MF")
	if err == nil {
		_, err = content.Write(m.format())
	}
	return w, err
}

// Create starts an entry, and ends the one before.
func (w *Writer) Create(name string) (io.Writer, error) {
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
		content, err := w.Create(e.name)
		if err == nil {
			err = copyEntry(ctx, content, e)
		}
		if err != nil {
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
	content, err := w.Create(e.name)
	if err != nil {
		return err
	}
	return copyEntry(ctx, content, e)
}

// Save writes the bundle as one file, which opens like it under the same name.
func (b *Bundle) Save(ctx context.Context, to io.Writer) error {
	if b.archive != nil {
		_, err := io.Copy(to, io.NewSectionReader(b.archive, 0, math.MaxInt64))
		return err
	}
	if isXML(b.Name) && len(b.entries.all) == 1 {
		return copyEntry(ctx, to, b.entries.all[0])
	}
	w := &Writer{zip.NewWriter(to)}
	for _, e := range b.entries.all {
		if err := w.Add(ctx, b, e.name); err != nil {
			return err
		}
	}
	return w.Close()
}

// Close ends the archive. It does not close the destination.
func (w *Writer) Close() error { return w.archive.Close() }
