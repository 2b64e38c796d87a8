// Package sheet reads a CSV file as a spreadsheet saves it.
package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Format is what a file must be like.
type Format struct {
	// Columns has the name of each column to read, and its other spellings.
	Columns map[string][]string
	// Headers are sets of columns. The first row with all of one set is the header.
	Headers [][]string
	// MaxSize is in bytes, and is for Read.
	MaxSize int64
	// Strict refuses a short row, and a value in a column that is not read.
	Strict bool
	// Order, if set, is the columns of a file with no header. Its first row with
	// Least cells starts the data, and cells past the last column are joined to that.
	Order []string
	Least int
}

// Column returns the column that a heading names, or "". Only letters and
// digits count, in any case.
func (f Format) Column(heading string) string {
	heading = fold(heading)
	for name, spellings := range f.Columns {
		if fold(name) == heading || slices.ContainsFunc(spellings, func(s string) bool { return fold(s) == heading }) {
			return name
		}
	}
	return ""
}

func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// Error is a fault of a file or, if Line is not 0, of one line.
type Error struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Message)
}

// Sheet is the rows under a file's header, without the empty ones.
type Sheet struct {
	File      string
	Rows      []Row
	Separator rune

	columns []string // by position; "" for one that is not read
	bare    bool     // it has no header
}

// Row is one row, and the line on which it starts.
type Row struct {
	Line  int
	cells []string
}

// Has reports whether the header has all of some columns.
func (s *Sheet) Has(columns ...string) bool {
	return !slices.ContainsFunc(columns, func(c string) bool { return !slices.Contains(s.columns, c) })
}

// Cell returns a row's text in a column, without the spaces around it. It is
// empty if there is no such column.
func (s *Sheet) Cell(row Row, column string) string {
	return row.At(s.Index(column))
}

// Index returns a column's place, or -1.
func (s *Sheet) Index(column string) int { return slices.Index(s.columns, column) }

// At is Cell for a column whose Index is known.
func (r Row) At(i int) string {
	if i >= 0 && i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// Errorf returns a fault of a line.
func (s *Sheet) Errorf(line int, format string, args ...any) *Error {
	return &Error{s.File, line, fmt.Sprintf(format, args...)}
}

var scientific = regexp.MustCompile(`^\d+([.,]\d+[eE][+-]?|[eE][+-])\d+$`)

// Rounded reports whether a cell is like 1.23E+13, which is what a spreadsheet
// leaves of a long ID.
func Rounded(cell string) bool { return scientific.MatchString(cell) }

var formulaError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])$`)

// Failed reports whether a cell is a formula's error, such as #N/A or #REF!.
func Failed(cell string) bool { return formulaError.MatchString(cell) }

const saveAs = `save the sheet as "CSV UTF-8"`

var separatorLine = regexp.MustCompile(`(?i)^\s*"?sep=(.)`)

// Read reads a whole file, as Scan does.
func Read(path string, format Format) (*Sheet, error) {
	s := &Sheet{File: path}
	file, err := os.Open(path)
	if err != nil {
		return s, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, format.MaxSize+1))
	if err != nil {
		return s, err
	} else if int64(len(raw)) > format.MaxSize {
		return s, s.Errorf(0, "it is larger than %s; delete the columns and rows that are not needed", humanize.IBytes(uint64(format.MaxSize)))
	}
	return s, s.Scan(bytes.NewReader(raw), format, func(row Row) error {
		s.Rows = append(s.Rows, Row{row.Line, slices.Clone(row.cells)})
		return nil
	})
}

// Scan streams text in UTF-8 or, with a byte order mark, UTF-16. A row lasts only
// as long as its call. A blank file has no rows. A fault in the content is an *Error.
func (s *Sheet) Scan(from io.Reader, format Format, each func(Row) error) error {
	source := newLines(from)
	text := bufio.NewReaderSize(source, headSize)
	head, err := text.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return s.unreadable(0, err)
	} else if err != nil && trim(string(head)) == "" {
		return nil
	}
	separators := ",;\t"
	if stated := separatorLine.FindSubmatch(head); stated != nil {
		separators = string(stated[1])
	}
	for _, s.Separator = range separators {
		if s.findHeader(s.reader(bytes.NewReader(head)), format) != nil {
			reader := s.reader(text)
			header := slices.Clone(s.findHeader(reader, format))
			return s.readRows(reader, header, format, source, each)
		}
	}
	for _, s.Separator = range separators {
		if format.Order != nil && s.hasRowOf(format.Least, head) {
			s.columns, s.bare = format.Order, true
			return s.readRows(s.reader(text), format.Order, format, source, each)
		}
	}
	if format.Order != nil {
		return s.Errorf(0, "no row has the columns %s; %s", strings.Join(format.Order, ","), saveAs)
	}
	var sets []string
	for _, set := range format.Headers {
		sets = append(sets, strings.Join(set, ","))
	}
	return s.Errorf(0, "no row names the columns; put a header such as %s above the data, and %s", strings.Join(sets, " or "), saveAs)
}

func (s *Sheet) reader(text io.Reader) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace, r.ReuseRecord = s.Separator, -1, !unicode.IsSpace(s.Separator), true
	return r
}

func (s *Sheet) unreadable(line int, err error) error {
	if errors.Is(err, bufio.ErrTooLong) {
		return s.Errorf(line, "a row is longer than %s; look for a quotation mark that is not closed", humanize.IBytes(longestRow))
	}
	return err
}

// mostTitleRows is how far down the header may be.
const mostTitleRows = 100

func (s *Sheet) findHeader(reader *csv.Reader, format Format) []string {
	for range mostTitleRows {
		cells, err := reader.Read()
		if err != nil { // a title need not be good CSV
			continue
		}
		s.columns = make([]string, len(cells))
		for i := range cells {
			cells[i], s.columns[i] = trim(cells[i]), format.Column(cells[i])
		}
		if !strings.Contains(cells[0], "\x00") && slices.ContainsFunc(format.Headers, func(set []string) bool { return s.Has(set...) }) {
			return cells
		}
	}
	return nil
}

func (s *Sheet) hasRowOf(cells int, head []byte) bool {
	reader := s.reader(bytes.NewReader(head))
	for range mostTitleRows {
		if row, _ := reader.Read(); len(row) >= cells {
			return true
		}
	}
	return false
}

func (s *Sheet) readRows(reader *csv.Reader, header []string, format Format, source *lines, each func(Row) error) error {
	for i, column := range s.columns {
		if first := slices.Index(s.columns, column); column != "" && first < i {
			line, _ := reader.FieldPos(i)
			return s.Errorf(line, "the columns %q and %q both mean %s; delete or rename one", header[first], header[i], column)
		}
	}
	strict, titles := format.Strict, s.bare
	for line := 0; ; {
		source.sinceRow = 0
		cells, err := reader.Read()
		if fault, bad := errors.AsType[*csv.ParseError](err); bad {
			return s.Errorf(fault.StartLine, `a quotation mark is out of place or not closed; put the whole cell in quotation marks, and write one inside it as ""`)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return s.unreadable(line+1, err)
		}
		line, _ = reader.FieldPos(0)
		if last := len(header) - 1; s.bare && len(cells) > len(header) {
			cells = append(cells[:last], strings.TrimRight(strings.Join(cells[last:], string(reader.Comma)), string(reader.Comma)+" "))
		}
		filled := 0
		for i := range cells {
			switch cells[i] = trim(cells[i]); {
			case cells[i] == "":
				continue
			case i >= len(header):
				return s.Errorf(line, "the row has more cells than the header; give each column a heading, and put a cell that holds %q in quotation marks", reader.Comma)
			case strict && s.columns[i] == "" && cells[i] != header[i]:
				return s.Errorf(line, "column %d holds %.40q, but its heading %.40q is not known; rename or delete the column", i+1, cells[i], header[i])
			case s.columns[i] != "" && strings.ContainsRune(cells[i], utf8.RuneError):
				return s.Errorf(line, "the %s %.40q is not UTF-8 text; %s", s.columns[i], cells[i], saveAs)
			case s.columns[i] != "" && strings.ContainsFunc(cells[i], unicode.IsControl):
				return s.Errorf(line, "the %s %.40q holds a line break or another control character; type the cell again", s.columns[i], cells[i])
			}
			filled++
		}
		if titles = titles && filled <= 1; titles || filled == 0 || slices.Equal(cells, header) {
			continue
		} else if strict && len(cells) < len(header) {
			return s.Errorf(line, "the row has %d cells and the header has %d; give every column a cell, even an empty one", len(cells), len(header))
		} else if err := each(Row{line, cells}); err != nil {
			return err
		}
	}
}

// trim also takes off the invisible characters that come with pasted text.
func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) })
}
