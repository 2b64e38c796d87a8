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
	headerless bool
	breaks     int // the line breaks inside the cells so far, if the format is Lenient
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
	if isWholeFile && Trim(string(preview)) == "" {
		return nil
	}
	if err := sc.start(text, preview); err != nil {
		return err
	}
	if err := sc.checkHeader(sc.HeaderLine); err != nil {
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
		if sc.findHeader(sc.newReader(bytes.NewReader(preview))) {
			sc.reader = sc.newReader(text)
			if !sc.findHeader(sc.reader) { // the preview ended within a row, whose start looked like a header
				return sc.noHeaderError(sc.format, ", and "+saveAdvice)
			}
			return nil
		}
	}
	if sc.format.Order == nil {
		return sc.noHeaderError(sc.format, ", and "+saveAdvice)
	}
	for _, separator := range separators {
		sc.Separator = separator
		if hasRowOf(sc.format.Least, sc.newReader(bytes.NewReader(preview))) {
			sc.reader = sc.newReader(text)
			sc.columns = sc.format.Order
			sc.Headings = sc.format.Order
			sc.headerless = true
			return nil
		}
	}
	return sc.Errorf(0, "no row has the columns %s; %s", strings.Join(sc.format.Order, ","), saveAdvice)
}

func (sc *scan) newReader(text io.Reader) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma = sc.Separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = !unicode.IsSpace(sc.Separator) // or it would swallow the tab of an empty cell
	reader.ReuseRecord = true
	return reader
}

// findHeader reads as far as the header, and reports whether there is one.
func (sc *scan) findHeader(reader *csv.Reader) bool {
	sc.breaks = 0
	for range previewRows {
		cells, err := reader.Read()
		if err != nil { // a title need not be good CSV
			continue
		}
		sc.HeaderLine = sc.lineOf(reader, cells)
		if sc.readHeader(sc.format, cells) {
			return true
		}
	}
	return false
}

// lineOf returns the line of the row that has just been read. Call it once for each row.
func (sc *scan) lineOf(reader *csv.Reader, cells []string) int {
	line, _ := reader.FieldPos(0)
	line -= sc.breaks
	if sc.format.Lenient {
		for _, cell := range cells {
			sc.breaks += strings.Count(cell, "\n")
		}
	}
	return line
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
		line = sc.lineOf(sc.reader, cells)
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
		repeatsHeader := slices.Equal(cells, sc.Headings) // as where files have been joined
		if inTitles || filled == 0 || repeatsHeader {
			continue
		}
		if sc.format.Lenient && len(cells) < len(sc.Headings) && sc.lacksEnd() {
			return sc.Errorf(line, "the file ends in the middle of this row, so it may have been cut short; "+
				"have it sent again, or give the row all its cells")
		}
		if sc.format.Strict && len(cells) < len(sc.Headings) {
			return sc.Errorf(line, "the row has %d cells and the header has %d; give every column a cell, even an empty one",
				len(cells), len(sc.Headings))
		}
		if err := visit(Row{Line: line, cells: cells}); err != nil {
			return err
		}
	}
}

// lacksEnd reports whether the row that has just been read is the last, and has no line end.
func (sc *scan) lacksEnd() bool {
	return sc.lines.unended && sc.reader.InputOffset() == sc.lines.passed
}

// readError makes an *Error of a failure that the content has caused.
func (sc *scan) readError(line int, err error) error {
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		return sc.Errorf(parseErr.StartLine-sc.breaks, "a quotation mark is out of place or not closed; "+
			`put the whole cell in quotation marks, and write one inside it as ""`)
	}
	if errors.Is(err, bufio.ErrTooLong) {
		return sc.Errorf(line, "a row is longer than %s; look for a quotation mark that is not closed", humanize.IBytes(maxRowBytes))
	}
	return err
}

// joinExtraCells puts a last cell together again, where it held the separator and had no quotation marks.
func (sc *scan) joinExtraCells(cells []string) []string {
	if len(cells) <= len(sc.Headings) {
		return cells
	}
	last := len(sc.Headings) - 1
	separator := string(sc.Separator)
	cells[last] = strings.TrimRight(strings.Join(cells[last:], separator), separator+" ")
	return cells[:last+1]
}

// trimAndCheck trims a row's cells in place, checks them, and counts those that are not empty.
func (sc *scan) trimAndCheck(line int, cells []string) (filled int, err error) {
	for i := range cells {
		cell := Trim(cells[i])
		cells[i] = cell
		if cell == "" {
			continue
		}
		filled++
		if i >= len(sc.Headings) {
			return 0, sc.Errorf(line, "the row has more cells than the header; "+
				"give each column a heading, and put a cell that holds %q in quotation marks", sc.Separator)
		}
		column := sc.columns[i]
		switch {
		case column == "":
			if sc.format.Strict && cell != sc.Headings[i] {
				return 0, sc.Errorf(line, "column %d holds %.40q, but its heading %.40q is not known; rename or delete the column",
					i+1, cell, sc.Headings[i])
			}
		case !utf8.ValidString(cell) || strings.Contains(cell, "\ufffd"):
			return 0, sc.Errorf(line, "the %s %.40q is not UTF-8 text; %s", column, cell, saveAdvice)
		case !sc.format.Lenient && strings.ContainsFunc(cell, unicode.IsControl):
			return 0, sc.Errorf(line, "the %s %.40q holds a line break or another control character; type the cell again", column, cell)
		}
	}
	return filled, nil
}

// Trim takes off spaces, and the invisible characters that come with pasted text.
func Trim(cell string) string {
	isVisibleASCII := func(b byte) bool { return ' ' < b && b <= '~' }
	if cell == "" || isVisibleASCII(cell[0]) && isVisibleASCII(cell[len(cell)-1]) {
		return cell
	}
	return strings.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || (r > unicode.MaxASCII && unicode.Is(unicode.Cf, r))
	})
}
