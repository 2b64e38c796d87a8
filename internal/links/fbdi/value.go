package fbdi

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dimp/dimp/internal/sheet"
)

const (
	// dateLayout is how FBDI spells a date.
	dateLayout     = "2006/01/02"
	maxNumberBytes = 40
)

// read checks a value, which must not be empty, and returns it as FBDI spells it.
// The decimal mark is "" if it is not known.
func (f *field) read(value, decimalMark string) (string, error) {
	switch f.Type {
	case typeDate:
		return f.readDate(value)
	case typeNumber:
		return f.readNumber(value, decimalMark)
	default:
		return f.readText(value)
	}
}

func (f *field) refuse(value, why string) error {
	return fmt.Errorf("%s is %.40q, %s", f.Name, value, why)
}

func (f *field) readDate(value string) (string, error) {
	for _, layout := range f.dateLayouts {
		if day, err := time.Parse(layout, value); err == nil {
			return day.Format(dateLayout), nil
		}
	}
	format := cmp.Or(f.dateFormat, "YYYY/MM/DD")
	return "", f.refuse(value, "which is not a date as "+format+"; mend it, or set date_format in the mapping")
}

func (f *field) readNumber(value, decimalMark string) (string, error) {
	mark := cmp.Or(decimalMark, ".")
	digits, negative := sheet.CutSign(value)
	whole, fraction, hasMark := strings.Cut(digits, mark)
	wellFormed := sheet.IsDigits(whole)
	if hasMark {
		wellFormed = (whole == "" || wellFormed) && sheet.IsDigits(fraction)
	}
	if !wellFormed || len(value) > maxNumberBytes {
		return "", f.refuse(value, "which is not a number such as 1234"+mark+"50; "+
			"write no thousands separator or currency, or set decimal_mark in the mapping")
	}
	if decimalMark == "" && len(fraction) == 3 && sheet.MayBeThousands(digits) {
		return "", f.refuse(value, "whose point may mark thousands; set decimal_mark in the mapping")
	}
	if negative {
		digits = "-" + digits
	}
	return strings.Replace(digits, ",", ".", 1), nil
}

// readText reads a text, a code or an ID. In each case a cheap test comes first, and spares most values a regular expression.
func (f *field) readText(value string) (string, error) {
	const retype = "; format the column as text, and type it again"
	switch {
	case f.Type == typeCode && sheet.Reformatted(value):
		return "", f.refuse(value, "which looks like a spreadsheet's spelling of a number"+retype)
	case f.Type == typeID && !sheet.IsDigits(value):
		return "", f.refuse(value, "which is not a whole number"+retype)
	case value[0] == '#' && sheet.Failed(value):
		return "", f.refuse(value, "which is a formula's error")
	case strings.Contains(value, "+") && sheet.Rounded(value):
		return "", f.refuse(value, "which a spreadsheet has rounded"+retype)
	case f.Size > 0 && len(value) > f.Size && utf8.RuneCountInString(value) > f.Size:
		return "", f.refuse(value, fmt.Sprintf("which is longer than %d characters", f.Size))
	}
	return value, nil
}
