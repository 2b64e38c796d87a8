package sheet

import "regexp"

// altered matches what a spreadsheet would take for a formula, a date or a number
// that it cannot keep: with leading zeros, an exponent or too many digits.
var altered = regexp.MustCompile(`^\s*([=+@-]|\t|\r|0[0-9]|[0-9]{12}|[0-9.]+[eE][+-]?[0-9]+$|[0-9]+[-/:][0-9]+([-/:][0-9]+)?$)`)

// AsText marks a cell as text with an apostrophe, if a spreadsheet would change it.
func AsText(cell string) string {
	if altered.MatchString(cell) {
		return "'" + cell
	}
	return cell
}
