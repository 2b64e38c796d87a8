package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Format says which columns a file must have, and how strictly it is read.
type Format struct {
	// Columns has the name of each column to read, and its other spellings.
	Columns map[string][]string
	// Headers are sets of columns. The first row that has all of any one set is the header.
	Headers [][]string
	// MaxSize is the largest file that Read takes, in bytes. Scan has no such limit.
	MaxSize int64
	// Strict refuses a short row, and a value in a column that is not read.
	Strict bool
	// Order, if set, lets a file have no header, and lists the columns of such a file.
	// Cells beyond the last column are joined to it.
	Order []string
	// Least is how many cells some row must have for a file to be read by Order.
	Least int
	// Lenient leaves it to the caller to judge control characters, and lets a cell have line breaks.
	// A Row's Line is then its number in a spreadsheet.
	Lenient bool
	// Example, if set, is the header that a message suggests, in place of Headers.
	Example string
}

// ErrNoHeader is the cause of an *Error that says that no row names the columns.
var ErrNoHeader = errors.New("no header")

// readHeader sets the sheet's columns from a row's cells, and reports whether that row is the header.
func (s *Sheet) readHeader(format Format, cells []string) bool {
	s.Headings = make([]string, len(cells))
	s.columns = make([]string, len(cells))
	filled := 0
	for i, cell := range cells {
		s.Headings[i] = Trim(cell)
		if s.Headings[i] != "" {
			s.columns[i] = format.Column(cell)
			filled++
		}
	}
	// UTF-16 with no byte order mark has NULs, which Column would overlook.
	if filled == 0 || strings.Contains(s.Headings[0], "\x00") || format.Lenient && filled == 1 {
		return false
	}
	return slices.ContainsFunc(format.Headers, func(set []string) bool { return s.Has(set...) })
}

// checkHeader refuses two headings for one column.
func (s *Sheet) checkHeader(line int) error {
	for i, column := range s.columns {
		if column == "" {
			continue
		}
		if first := s.Index(column); first < i {
			return s.Errorf(line, "the columns %q and %q both mean %s; delete or rename one", s.Headings[first], s.Headings[i], column)
		}
	}
	return nil
}

// noHeaderError ends with some more advice, which may be "".
func (s *Sheet) noHeaderError(format Format, more string) error {
	var examples []string
	for _, set := range format.Headers {
		examples = append(examples, strings.Join(set, ","))
	}
	example := cmp.Or(format.Example, strings.Join(examples, " or "))
	err := s.Errorf(0, "no row names the columns; put a header such as %s above the data%s", example, more)
	err.cause = ErrNoHeader
	return err
}

// Nearest returns the column whose name or other spelling is most like a heading.
func (f Format) Nearest(heading string) string {
	const mostCompared = 60
	folded := fold(fmt.Sprintf("%.*s", mostCompared, heading))
	nearest, least := "", math.MaxInt
	for _, name := range slices.Sorted(maps.Keys(f.Columns)) {
		for _, spelling := range append([]string{name}, f.Columns[name]...) {
			distance := levenshtein.ComputeDistance(folded, fold(spelling))
			if distance < least {
				nearest, least = name, distance
			}
		}
	}
	return nearest
}

// Column returns the column that a heading names, or "". Only letters and
// digits count, in any case. Another column's listed spelling goes before a column's own name.
func (f Format) Column(heading string) string {
	folded := fold(heading)
	matches := func(spelling string) bool { return fold(spelling) == folded }
	found := ""
	for name, spellings := range f.Columns {
		if slices.ContainsFunc(spellings, matches) {
			return name
		}
		if matches(name) {
			found = name
		}
	}
	return found
}

// SameHeading reports whether two headings are the same to Column.
func SameHeading(a, b string) bool { return fold(a) == fold(b) }

// Letters returns the name that a spreadsheet gives the column at a position: A for 0, and AA for 26.
func Letters(position int) string {
	letter := string(rune('A' + position%26))
	if position < 26 {
		return letter
	}
	return Letters(position/26-1) + letter
}

// fold keeps only a text's letters and digits, in lower case.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
