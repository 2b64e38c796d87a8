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

	"github.com/dimp/dimp/internal/sheet"
)

// Files are the data files of one set: plain, gzip or zip.
type Files struct {
	Paths []string
	Type  string
	// Again makes a new set, although the same files have been one before.
	Again bool
}

// Set describes the files as a set. Its key comes from their names and content, in any order.
func (f Files) Set(m *Module) (*Set, error) {
	var digests []string
	for _, location := range f.Paths {
		digest, err := fileDigest(location)
		if err != nil {
			return nil, err
		}
		digests = append(digests, fmt.Sprintf("%x %s", digest, filepath.Base(location)))
	}
	slices.Sort(digests)
	if f.Again {
		digests = append(digests, rand.Text())
	}

	s := &Set{Side: In, Source: m.Source, Type: cmp.Or(f.Type, m.Type)}
	s.Key = checksum(fmt.Append(nil, m.Name, s.Type, digests))
	s.Name = storableName(filepath.Base(f.Paths[0]))
	if len(f.Paths) > 1 {
		s.Name += fmt.Sprintf(" and %d more", len(f.Paths)-1)
	}
	return s, nil
}

func fileDigest(location string) ([]byte, error) {
	file, err := os.Open(location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return nil, err
	}
	return digest.Sum(nil), nil
}

// SendFiles is the file transmitter: it sends files to a receiver as one set. It needs no database.
func SendFiles(ctx context.Context, url, token string, m *Module, f Files) (Receipt, error) {
	to, err := newClient(url, token)
	if err != nil {
		return Receipt{}, err
	}
	s, err := f.Set(m)
	if err != nil {
		return Receipt{}, err
	}
	return send(ctx, to, m, s, func(i Interface, w io.Writer) error { return f.writeRows(m, i, w) })
}

// writeRows writes the rows that the files have for an interface as CSV, with one Write for each.
func (f Files) writeRows(m *Module, i Interface, w io.Writer) error {
	var row bytes.Buffer
	encoder := csv.NewWriter(&row)
	writeRow := func(cells []string) error {
		row.Reset()
		if err := encoder.WriteAll([][]string{cells}); err != nil {
			return err
		}
		_, err := w.Write(row.Bytes())
		return err
	}
	for _, location := range f.Paths {
		err := OpenEach(location, func(name string, text io.Reader) error { return m.readFile(i, name, text, writeRow) })
		if err != nil {
			return err
		}
	}
	return nil
}

// readFile reads the rows of a file if it is for an interface, and passes over a file for another.
func (m *Module) readFile(i Interface, name string, text io.Reader, each func(cells []string) error) error {
	if m.ReadFile != nil {
		return m.ReadFile(name, text, each)
	}
	switch m.interfaceOfFile(name) {
	case i.Name:
		return i.readCSV(name, text, each)
	case "":
		return fmt.Errorf("%s: its name must start with that of an interface of %s, such as %s", name, m.Name, i.Name)
	default:
		return nil
	}
}

// interfaceOfFile names the interface that a file is for, or returns "". If the module
// has several, that is the one with the longest name that starts the file's.
func (m *Module) interfaceOfFile(name string) string {
	if len(m.Interfaces) == 1 {
		return m.Interfaces[0].Name
	}
	name = strings.ToLower(path.Base(name))
	longest := ""
	for _, i := range m.Interfaces {
		if strings.HasPrefix(name, i.Name) && len(i.Name) > len(longest) {
			longest = i.Name
		}
	}
	return longest
}

// readCSV reads a file whose header has the interface's columns and, if it likes, the action.
func (i Interface) readCSV(name string, text io.Reader, each func(cells []string) error) error {
	columns := i.sentColumns()
	ownColumns := columns[1:]
	format := sheet.Format{Columns: map[string][]string{actionColumn: {"action"}}, Headers: [][]string{ownColumns}, Strict: true}
	for _, column := range ownColumns {
		format.Columns[column] = nil
	}
	s := &sheet.Sheet{File: name}
	cells := make([]string, len(columns))
	return s.Scan(text, format, func(row sheet.Row) error {
		cells[0] = s.Cell(row, actionColumn)
		for n, column := range ownColumns {
			cell := s.Cell(row, column)
			if err := checkCell(i.Columns[n], cell); err != nil {
				return s.Errorf(row.Line, "the %s is %.40q; %v", column, cell, err)
			}
			cells[n+1] = cell
		}
		return each(cells)
	})
}

var isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

// checkCell refuses what the receiver would take, but might misread. The column is a name and a type.
func checkCell(column, cell string) error {
	if cell == "" {
		return nil
	}
	if sheet.Failed(cell) || sheet.Rounded(cell) {
		return errors.New("a spreadsheet has spoilt it, so export the column as text")
	}
	columnType := strings.Fields(column)[1]
	isDate := columnType == "date" || strings.HasPrefix(columnType, "timestamp")
	if isDate && !isoDate.MatchString(cell) {
		return errors.New("write it like 2026-06-30")
	}
	return nil
}
