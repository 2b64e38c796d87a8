package sheet

import (
	"regexp"
	"strings"
	"unicode"
)

// alteredOnOpening matches the cells that a spreadsheet changes when it opens a CSV file.
var alteredOnOpening = regexp.MustCompile(`^\s*(` + strings.Join([]string{
	`[=+@-]|\t|\r`,                     // a formula
	`0[0-9]`,                           // a number with leading zeros
	`[0-9]{12}`,                        // a number with too many digits
	`[0-9.]+[eE][+-]?[0-9]+$`,          // a number with an exponent
	`[0-9]+[-/:][0-9]+([-/:][0-9]+)?$`, // a date or a time
}, "|") + `)`)

// alteredCode matches more cells that a spreadsheet changes, which is harmless unless they are identifiers.
var alteredCode = regexp.MustCompile(`(?i)^(` + strings.Join([]string{
	`[(\p{Sc}]*([0-9]*[.,]|[0-9]+[' ])[0-9.,' ]*[)%\p{Sc}]*`, `[(\p{Sc}][0-9]+\)?`, `[0-9]+[%\p{Sc}]`, // a formatted number
	`([0-9]{1,2}[-/ ]?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ ]?[0-9]{0,4}`, // a date
	`true|false`,
}, "|") + `)$`)

// AsText marks a cell as text with an apostrophe, if a spreadsheet would change it.
func AsText(cell string) string {
	if alteredOnOpening.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

// asCode is AsText for a cell that must come back exactly as it is. FromText undoes it.
func asCode(cell string) string {
	if needsMark(cell) {
		return "'" + cell
	}
	return cell
}

func needsMark(cell string) bool {
	_, looksMarked := FromText(cell)
	return looksMarked || alteredOnOpening.MatchString(cell) || alteredCode.MatchString(cell) || Reformatted(cell)
}

// textFormula is the other way in which programs mark a CSV cell as text.
var textFormula = regexp.MustCompile(`^="([^"]*)"$`)

// FromText takes the mark off a CSV cell that is marked as text: '0017 or ="0017".
// An apostrophe that marks nothing, as in 'Tis, is part of the text.
func FromText(cell string) (text string, marked bool) {
	if strings.HasPrefix(cell, `="`) {
		if found := textFormula.FindStringSubmatch(cell); found != nil {
			return found[1], true
		}
	}
	inner := strings.TrimLeft(cell, "'")
	if inner == cell {
		return cell, false
	}
	if inner != "" && IsDigits(inner[:1]) || needsMark(inner) {
		return cell[1:], true
	}
	return cell, false
}

// IsDigits reports whether a text is one or more of the digits 0 to 9.
func IsDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

var formattedNumber = regexp.MustCompile(`^(\d{1,3}([.,'\pZ]\d{3})+|\d+[.,]0+|'\d+|\p{Nd}+)$`)

// Reformatted reports whether a cell is like what a spreadsheet makes of the code 6100:
// 6,100 or 6100.0 or '6100, or another script's digits.
func Reformatted(cell string) bool {
	// This cheap test spares most cells the regular expression.
	isOther := func(r rune) bool { return r > '9' && r <= unicode.MaxASCII }
	return !IsDigits(cell) && !strings.ContainsFunc(cell, isOther) && formattedNumber.MatchString(cell)
}

var scientific = regexp.MustCompile(`^\d+([.,]\d+[eE][+-]?|[eE][+-])\d+$`)

// Rounded reports whether a cell is like 1.23E+13, which is what a spreadsheet
// leaves of a long ID.
func Rounded(cell string) bool { return scientific.MatchString(cell) }

var formulaError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])$`)

// Failed reports whether a cell is a formula's error, such as #N/A or #REF!.
func Failed(cell string) bool { return formulaError.MatchString(cell) }
