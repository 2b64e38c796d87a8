package bdi

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"

	"github.com/dimp/dimp/internal/ziplimit"
)

// expansionLimits bound a data file that is compressed.
var expansionLimits = ziplimit.Limits{Entries: ziplimit.DefaultEntries, ExpandedSize: ziplimit.DefaultExpandedSize, Ratio: 300}

// How compressed files start.
const (
	gzipMagic = "\x1f\x8b"
	zipMagic  = "PK"
)

// OpenEach gives read the text of a plain or gzipped file, or of each file in a zip.
func OpenEach(location string, read func(name string, text io.Reader) error) error {
	file, err := os.Open(location)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	name := storableName(filepath.Base(location))
	budget := expansionLimits.Budget(info.Size())
	readExpanded := func(name string, text io.Reader) error {
		return read(name, namedReader{name, budget.Reader(text)})
	}

	var magic [2]byte
	_, _ = file.ReadAt(magic[:], 0) // a shorter file is plain
	switch string(magic[:]) {
	case gzipMagic:
		text, err := gzip.NewReader(file)
		if err != nil {
			return fmt.Errorf("%s is not a whole gzip file: %w", name, err)
		}
		return readExpanded(name, text)
	case zipMagic:
		return readZip(name, file, info.Size(), readExpanded)
	default:
		return read(name, file)
	}
}

// storableName returns a file's name as text that PostgreSQL accepts.
func storableName(name string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(name, "\x00", ""), "?")
}

func readZip(name string, file io.ReaderAt, size int64, read func(string, io.Reader) error) error {
	entries, err := expansionLimits.Open(file, size)
	if _, tooMany := errors.AsType[*ziplimit.EntriesError](err); tooMany {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err != nil {
		return fmt.Errorf("%s is not a whole zip file: %w", name, err)
	}
	entries = slices.DeleteFunc(entries, func(entry *zip.File) bool {
		return entry.FileInfo().IsDir() || strings.HasPrefix(path.Base(entry.Name), ".")
	})
	if len(entries) == 0 {
		return fmt.Errorf("%s has no files in it", name)
	}
	for _, entry := range entries {
		if err := readZipEntry(name, entry, read); err != nil {
			return err
		}
	}
	return nil
}

func readZipEntry(zipName string, entry *zip.File, read func(string, io.Reader) error) error {
	text, err := entry.Open()
	if err != nil {
		return err
	}
	defer text.Close() // a fault in the entry shows when it is read
	return read(zipName+"/"+storableName(entry.Name), text)
}

// namedReader puts a compressed file's name into the errors of reading it.
type namedReader struct {
	name string
	text io.Reader
}

func (r namedReader) Read(b []byte) (int, error) {
	n, err := r.text.Read(b)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, fmt.Errorf("%s cannot be read to its end, so have it sent again: %w", r.name, err)
	}
	return n, err
}
