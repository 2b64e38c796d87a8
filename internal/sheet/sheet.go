// Package sheet reads a CSV file or a workbook as people save it: with any usual separator,
// encoding and line ending, with titles above the header, and with empty rows. It also reads
// numbers and dates as they type them, and writes sheets.
package sheet

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// Error is a fault of a file or, if Line is not 0, of one line.
type Error struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`

	cause error
}

func (e *Error) Unwrap() error { return e.cause }

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Message)
}

// Sheet is the rows under a file's header, without the empty ones.
type Sheet struct {
	File      string
	Rows      []Row // filled by Read, and not by Scan
	Separator rune  // 0 in a workbook
	// Worksheet is the name of the worksheet in a workbook.
	Worksheet string
	// Headings are the header's cells as the file spells them, or else Format.Order.
	Headings   []string
	HeaderLine int

	columns []string // by position; "" for one that is not read
}

// Row is one row, and the line on which it starts.
type Row struct {
	Line int
	// Hidden is set for a workbook's row that is hidden, as by a filter.
	Hidden bool

	cells []string
	kinds []Kind // nil in a CSV file
}

// Kind is what a file says of a cell's value.
type Kind uint8

// The kinds of cell. All but the first are a workbook's.
const (
	Unknown    Kind = iota // a CSV file does not say
	Text                   // also a number that is shown with leading zeros, which it then has
	Number                 // spelled as 1234.5
	Date                   // spelled as 2026-06-30 or 2026-06-30 18:00:00
	Uncomputed             // a formula whose value is not stored
)

// KindAt returns the kind of the cell at a position.
func (r Row) KindAt(i int) Kind {
	if i >= 0 && i < len(r.kinds) {
		return r.kinds[i]
	}
	return Unknown
}

// Width is one more than the position of the row's last cell.
func (r Row) Width() int { return len(r.cells) }

// ColumnAt returns the column at a position, or "" if that is not read.
func (s *Sheet) ColumnAt(i int) string { return s.columns[i] }

// IsSheet reports whether a file's name is that of a CSV file or a workbook.
func IsSheet(name string) bool { return IsWorkbook(name) || strings.EqualFold(path.Ext(name), ".csv") }

// IsWorkbook reports whether a file's name is that of a workbook.
func IsWorkbook(name string) bool { return strings.EqualFold(path.Ext(name), ".xlsx") }

// LineWord is what a person calls a Line of the file with a name.
func LineWord(name string) string {
	if IsSheet(name) {
		return "row"
	}
	return "line"
}

// Read reads a whole file into memory, by the rules of Scan.
func Read(path string, format Format) (*Sheet, error) {
	s := &Sheet{File: path}
	file, err := os.Open(path)
	if err != nil {
		return s, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, format.MaxSize+1))
	if err != nil {
		return s, err
	}
	if int64(len(content)) > format.MaxSize {
		limit := humanize.IBytes(uint64(format.MaxSize))
		return s, s.Errorf(0, "it is larger than %s; delete the columns and rows that are not needed", limit)
	}
	err = s.Scan(bytes.NewReader(content), format, func(row Row) error {
		s.Rows = append(s.Rows, Row{Line: row.Line, cells: slices.Clone(row.cells)})
		return nil
	})
	return s, err
}

// Has reports whether the header has all of some columns.
func (s *Sheet) Has(columns ...string) bool {
	for _, column := range columns {
		if !slices.Contains(s.columns, column) {
			return false
		}
	}
	return true
}

// Cell returns a row's text in a column, without the spaces around it. It is
// empty if there is no such column.
func (s *Sheet) Cell(row Row, column string) string {
	return row.At(s.Index(column))
}

// Index returns a column's position, or -1.
func (s *Sheet) Index(column string) int { return slices.Index(s.columns, column) }

// At is Cell for a column whose Index is known.
func (r Row) At(i int) string {
	if i >= 0 && i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// Errorf returns a fault of a line or, if that is 0, of the file.
func (s *Sheet) Errorf(line int, format string, args ...any) *Error {
	return &Error{File: s.File, Line: line, Message: fmt.Sprintf(format, args...)}
}
