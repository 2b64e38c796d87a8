package sheet

import (
	"slices"
	"strings"
	"unicode"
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
}

// Column returns the column that a heading names, or "". Only letters and
// digits count, in any case.
func (f Format) Column(heading string) string {
	folded := fold(heading)
	matches := func(spelling string) bool { return fold(spelling) == folded }
	for name, spellings := range f.Columns {
		if matches(name) || slices.ContainsFunc(spellings, matches) {
			return name
		}
	}
	return ""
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
