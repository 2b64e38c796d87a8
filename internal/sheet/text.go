package sheet

import (
	"regexp"
	"strings"
)

// alteredOnOpening matches the cells that a spreadsheet changes when it opens a CSV file.
var alteredOnOpening = regexp.MustCompile(`^\s*(` + strings.Join([]string{
	`[=+@-]|\t|\r`,                     // a formula
	`0[0-9]`,                           // a number with leading zeros
	`[0-9]{12}`,                        // a number with too many digits
	`[0-9.]+[eE][+-]?[0-9]+$`,          // a number with an exponent
	`[0-9]+[-/:][0-9]+([-/:][0-9]+)?$`, // a date or a time
}, "|") + `)`)

// AsText marks a cell as text with an apostrophe, if a spreadsheet would change it.
func AsText(cell string) string {
	if alteredOnOpening.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

var scientific = regexp.MustCompile(`^\d+([.,]\d+[eE][+-]?|[eE][+-])\d+$`)

// Rounded reports whether a cell is like 1.23E+13, which is what a spreadsheet
// leaves of a long ID.
func Rounded(cell string) bool { return scientific.MatchString(cell) }

var formulaError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])$`)

// Failed reports whether a cell is a formula's error, such as #N/A or #REF!.
func Failed(cell string) bool { return formulaError.MatchString(cell) }
