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

// NewWriter starts a bundle with its manifest.
func NewWriter(to io.Writer, storeID, batchID string, files []File) (*Writer, error) {
	m := manifest{storeID: storeID, batchID: batchID}
	for _, f := range files {
		if strings.ContainsAny(f.Name, "[],;\r\n") || f.Name != unquoted(f.Name) {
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

// Close ends the archive. It does not close the destination.
func (w *Writer) Close() error { return w.archive.Close() }
