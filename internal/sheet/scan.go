package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// The header must be within this many bytes, and rows, of the file's start.
const (
	previewBytes = 256 << 10
	previewRows  = 100
)

const saveAdvice = `save the sheet as "CSV UTF-8"`

// separatorLine matches the first line by which Excel lets a file name its separator.
var separatorLine = regexp.MustCompile(`(?i)^\s*"?sep=(.)`)

// scan is one call of Scan.
type scan struct {
	*Sheet
	format     Format
	lines      *lineReader
	reader     *csv.Reader
	header     []string // as the file spells it, or else Format.Order
	headerless bool
}

// Scan reads text in UTF-8 or, with a byte order mark, UTF-16, and calls visit with each row.
// A row is valid only during that call. A blank file has no rows. A fault in the content is an *Error.
func (s *Sheet) Scan(from io.Reader, format Format, visit func(Row) error) error {
	sc := &scan{Sheet: s, format: format, lines: newLineReader(from)}
	text := bufio.NewReaderSize(sc.lines, previewBytes)
	preview, err := text.Peek(previewBytes)
	isWholeFile := errors.Is(err, io.EOF)
	if err != nil && !isWholeFile {
		return sc.readError(0, err)
	}
	if isWholeFile && trim(string(preview)) == "" {
		return nil
	}
	if err := sc.start(text, preview); err != nil {
		return err
	}
	if err := sc.checkHeader(); err != nil {
		return err
	}
	return sc.readRows(visit)
}

// start finds the separator by trying each on the preview, and leaves sc.reader after the header.
func (sc *scan) start(text io.Reader, preview []byte) error {
	separators := ",;\t"
	if stated := separatorLine.FindSubmatch(preview); stated != nil {
		separators = string(stated[1])
	}
	for _, separator := range separators {
		sc.Separator = separator
		if sc.findHeader(sc.newReader(bytes.NewReader(preview))) != nil {
			sc.reader = sc.newReader(text)
			sc.header = sc.findHeader(sc.reader)
			if sc.header == nil { // the preview ended within a row, whose start looked like a header
				return sc.noHeaderError()
			}
			return nil
		}
	}
	if sc.format.Order == nil {
		return sc.noHeaderError()
	}
	for _, separator := range separators {
		sc.Separator = separator
		if hasRowOf(sc.format.Least, sc.newReader(bytes.NewReader(preview))) {
			sc.reader = sc.newReader(text)
			sc.columns = sc.format.Order
			sc.header = sc.format.Order
			sc.headerless = true
			return nil
		}
	}
	return sc.Errorf(0, "no row has the columns %s; %s", strings.Join(sc.format.Order, ","), saveAdvice)
}

func (sc *scan) noHeaderError() error {
	var examples []string
	for _, set := range sc.format.Headers {
		examples = append(examples, strings.Join(set, ","))
	}
	return sc.Errorf(0, "no row names the columns; put a header such as %s above the data, and %s",
		strings.Join(examples, " or "), saveAdvice)
}

func (sc *scan) newReader(text io.Reader) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma = sc.Separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = !unicode.IsSpace(sc.Separator) // or it would swallow the tab of an empty cell
	reader.ReuseRecord = true
	return reader
}

// findHeader reads as far as the header, sets sc.columns, and returns the headings. It returns nil if there is none.
func (sc *scan) findHeader(reader *csv.Reader) []string {
	hasSet := func(set []string) bool { return sc.Has(set...) }
	for range previewRows {
		cells, err := reader.Read()
		if err != nil { // a title need not be good CSV
			continue
		}
		headings := make([]string, len(cells))
		sc.columns = make([]string, len(cells))
		for i, cell := range cells {
			headings[i] = trim(cell)
			sc.columns[i] = sc.format.Column(cell)
		}
		// UTF-16 with no byte order mark has NULs, which Column would overlook.
		if !strings.Contains(headings[0], "\x00") && slices.ContainsFunc(sc.format.Headers, hasSet) {
			return headings
		}
	}
	return nil
}

func hasRowOf(cells int, reader *csv.Reader) bool {
	for range previewRows {
		row, _ := reader.Read() // a title need not be good CSV
		if len(row) >= cells {
			return true
		}
	}
	return false
}

// checkHeader refuses two headings for one column.
func (sc *scan) checkHeader() error {
	for i, column := range sc.columns {
		if column == "" {
			continue
		}
		if first := sc.Index(column); first < i {
			line, _ := sc.reader.FieldPos(i)
			return sc.Errorf(line, "the columns %q and %q both mean %s; delete or rename one", sc.header[first], sc.header[i], column)
		}
	}
	return nil
}

func (sc *scan) readRows(visit func(Row) error) error {
	inTitles := sc.headerless // with no header, the rows of one cell at the top are titles
	line := 0
	for {
		sc.lines.startRow()
		cells, err := sc.reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return sc.readError(line+1, err)
		}
		line, _ = sc.reader.FieldPos(0)
		if sc.headerless {
			cells = sc.joinExtraCells(cells)
		}
		filled, err := sc.trimAndCheck(line, cells)
		if err != nil {
			return err
		}
		if filled > 1 {
			inTitles = false
		}
		repeatsHeader := slices.Equal(cells, sc.header) // as where files have been joined
		if inTitles || filled == 0 || repeatsHeader {
			continue
		}
		if sc.format.Strict && len(cells) < len(sc.header) {
			return sc.Errorf(line, "the row has %d cells and the header has %d; give every column a cell, even an empty one",
				len(cells), len(sc.header))
		}
		if err := visit(Row{Line: line, cells: cells}); err != nil {
			return err
		}
	}
}

// readError makes an *Error of a failure that the content has caused.
func (sc *scan) readError(line int, err error) error {
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		return sc.Errorf(parseErr.StartLine, "a quotation mark is out of place or not closed; "+
			`put the whole cell in quotation marks, and write one inside it as ""`)
	}
	if errors.Is(err, bufio.ErrTooLong) {
		return sc.Errorf(line, "a row is longer than %s; look for a quotation mark that is not closed", humanize.IBytes(maxRowBytes))
	}
	return err
}

// joinExtraCells puts a last cell together again, where it held the separator and had no quotation marks.
func (sc *scan) joinExtraCells(cells []string) []string {
	if len(cells) <= len(sc.header) {
		return cells
	}
	last := len(sc.header) - 1
	separator := string(sc.Separator)
	cells[last] = strings.TrimRight(strings.Join(cells[last:], separator), separator+" ")
	return cells[:last+1]
}

// trimAndCheck trims a row's cells in place, checks them, and counts those that are not empty.
func (sc *scan) trimAndCheck(line int, cells []string) (filled int, err error) {
	for i := range cells {
		cell := trim(cells[i])
		cells[i] = cell
		if cell == "" {
			continue
		}
		filled++
		if i >= len(sc.header) {
			return 0, sc.Errorf(line, "the row has more cells than the header; "+
				"give each column a heading, and put a cell that holds %q in quotation marks", sc.Separator)
		}
		column := sc.columns[i]
		switch {
		case column == "":
			if sc.format.Strict && cell != sc.header[i] {
				return 0, sc.Errorf(line, "column %d holds %.40q, but its heading %.40q is not known; rename or delete the column",
					i+1, cell, sc.header[i])
			}
		case strings.ContainsRune(cell, utf8.RuneError):
			return 0, sc.Errorf(line, "the %s %.40q is not UTF-8 text; %s", column, cell, saveAdvice)
		case strings.ContainsFunc(cell, unicode.IsControl):
			return 0, sc.Errorf(line, "the %s %.40q holds a line break or another control character; type the cell again", column, cell)
		}
	}
	return filled, nil
}

// trim takes off spaces, and the invisible characters that come with pasted text.
func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || (r > unicode.MaxASCII && unicode.Is(unicode.Cf, r))
	})
}
