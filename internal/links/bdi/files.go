package bdi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"

	"github.com/dimp/dimp/internal/sheet"
)

// Files are the data files of one set: plain, gzip or zip.
type Files struct {
	Paths []string
	Type  string
	// Again makes a new set of files that have been one before.
	Again bool
}

// Set describes the files as a set. Its key comes from their names and content, in any order.
func (f Files) Set(m *Module) (*Set, error) {
	s := &Set{Side: In, Source: m.Source, Type: cmp.Or(f.Type, m.Type)}
	var digests []string
	for _, name := range f.Paths {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		digest := sha256.New()
		_, err = io.Copy(digest, file)
		if err = cmp.Or(err, file.Close()); err != nil {
			return nil, err
		}
		digests = append(digests, fmt.Sprintf("%x %s", digest.Sum(nil), filepath.Base(name)))
	}
	if slices.Sort(digests); f.Again {
		digests = append(digests, rand.Text())
	}
	s.Key, s.Name = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, m.Name, s.Type, digests))), strings.ToValidUTF8(filepath.Base(f.Paths[0]), "?")
	if len(f.Paths) > 1 {
		s.Name += fmt.Sprintf(" and %d more", len(f.Paths)-1)
	}
	return s, nil
}

// mostExpansion is how many times its own size a compressed file may become.
const mostExpansion = 300

// OpenEach gives read the text of a file, or of each file in a zip.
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
	name, left := strings.ToValidUTF8(filepath.Base(location), "?"), info.Size()*mostExpansion
	limited := func(name string, text io.Reader) error {
		return read(name, readerFunc(func(b []byte) (int, error) {
			n, err := text.Read(b)
			if left -= int64(n); left < 0 {
				err = fmt.Errorf("it expands to more than %d times its size", mostExpansion)
			}
			if err != nil && !errors.Is(err, io.EOF) {
				err = fmt.Errorf("%s cannot be read to its end, so have it sent again: %w", name, err)
			}
			return n, err
		}))
	}
	var magic [2]byte
	_, _ = file.ReadAt(magic[:], 0) // a shorter file is plain
	switch string(magic[:]) {
	case "\x1f\x8b":
		text, err := gzip.NewReader(file)
		if err != nil {
			return fmt.Errorf("%s is not a whole gzip file: %w", name, err)
		}
		return limited(name, text)
	case "PK":
		return openZip(name, file, info.Size(), limited)
	}
	return read(name, file)
}

func openZip(name string, file io.ReaderAt, size int64, read func(string, io.Reader) error) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return fmt.Errorf("%s is not a whole zip file: %w", name, err)
	}
	entries := slices.DeleteFunc(archive.File, func(e *zip.File) bool { return e.FileInfo().IsDir() || strings.HasPrefix(path.Base(e.Name), ".") })
	if len(entries) == 0 {
		return fmt.Errorf("%s has no files in it", name)
	}
	for _, entry := range entries {
		text, err := entry.Open()
		if err == nil {
			err = cmp.Or(read(name+"/"+strings.ToValidUTF8(strings.ReplaceAll(entry.Name, "\x00", ""), "?"), text), text.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(b []byte) (int, error) { return f(b) }

// SendFiles is the file transmitter. It needs no database.
func SendFiles(ctx context.Context, url, token string, m *Module, f Files) (Receipt, error) {
	to, err := newClient(url, token)
	if err != nil {
		return Receipt{}, err
	}
	s, err := f.Set(m)
	if err != nil {
		return Receipt{}, err
	}
	return send(ctx, to, m, s, func(i Interface, to io.Writer) error {
		row := new(bytes.Buffer)
		out := csv.NewWriter(row)
		each := func(cells []string) error {
			row.Reset()
			_ = out.WriteAll([][]string{cells}) // memory takes it all
			_, err := to.Write(row.Bytes())
			return err
		}
		for _, location := range f.Paths {
			if err := OpenEach(location, func(name string, text io.Reader) error { return m.readFile(i, name, text, each) }); err != nil {
				return err
			}
		}
		return nil
	})
}

// readFile reads a CSV file with a header, if it is for an interface. Where a module
// has several, a file's name starts with that of its own.
func (m *Module) readFile(i Interface, name string, text io.Reader, each func([]string) error) error {
	if m.ReadFile != nil {
		return m.ReadFile(name, text, each)
	}
	own := ""
	for _, other := range m.Interfaces {
		if (len(m.Interfaces) == 1 || strings.HasPrefix(strings.ToLower(path.Base(name)), other.Name)) && len(other.Name) > len(own) {
			own = other.Name
		}
	}
	if own == "" {
		return fmt.Errorf("%s: its name must start with that of an interface of %s, such as %s", name, m.Name, i.Name)
	} else if own != i.Name {
		return nil
	}
	columns := i.carried()
	format := sheet.Format{Columns: map[string][]string{actionColumn: {"action"}}, Headers: [][]string{columns[1:]}, Strict: true}
	for _, column := range columns[1:] {
		format.Columns[column] = nil
	}
	s, cells := &sheet.Sheet{File: name}, make([]string, len(columns))
	return s.Scan(text, format, func(row sheet.Row) error {
		for n, column := range columns {
			cells[n] = s.Cell(row, column)
			if n > 0 {
				if err := checkCell(i.Columns[n-1], cells[n]); err != nil {
					return s.Errorf(row.Line, "the %s is %.40q; %v", column, cells[n], err)
				}
			}
		}
		return each(cells)
	})
}

var isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

// checkCell refuses what the receiver would take, but might misread.
func checkCell(column, cell string) error {
	switch typ := strings.Fields(column)[1]; {
	case cell == "":
	case sheet.Failed(cell) || sheet.Rounded(cell):
		return errors.New("a spreadsheet has spoilt it, so export the column as text")
	case (typ == "date" || strings.HasPrefix(typ, "timestamp")) && !isoDate.MatchString(cell):
		return errors.New("write it like 2026-06-30")
	}
	return nil
}
