package fbdi

import (
	"cmp"
	"fmt"
	"regexp"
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

var (
	dateFormatForm = regexp.MustCompile(`^((YYYY|MMM?|DD|HH|MI|SS)[-/.,: T]*)+$`)
	toGoLayout     = strings.NewReplacer("YYYY", "2006", "MMM", "Jan", "MM", "01", "DD", "02", "HH", "15", "MI", "04", "SS", "05")
	allowOneDigit  = strings.NewReplacer("01", "1", "02", "2")

	// formattedNumber matches what a spreadsheet makes of the code 6100: 6,100 or 6100.0 or '6100, or another script's digits.
	formattedNumber = regexp.MustCompile(`^(\d{1,3}([.,'\pZ]\d{3})+|\d+[.,]0+|'\d+|\p{Nd}+)$`)
	// mayBeThousands matches a number such as 1.234, which in some countries is over a thousand.
	mayBeThousands = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)
)

// dateLayouts returns the layouts of package time for a format such as DD/MM/YYYY. A date that
// starts with its year is accepted too, unless the format could give that another meaning.
func dateLayouts(format string) ([]string, error) {
	if format == "" {
		return []string{"2006/1/2", "2006-1-2"}, nil
	}
	format = strings.ToUpper(format)
	hasOnce := func(part string) bool { return strings.Count(format, part) == 1 }
	if !dateFormatForm.MatchString(format) || !hasOnce("YYYY") || !hasOnce("MM") || !hasOnce("DD") {
		return nil, fmt.Errorf("the date format %q must have YYYY, MM or MMM, and DD once each, and may have HH, MI and SS", format)
	}
	layout := toGoLayout.Replace(format)
	datePart := format[:len("YYYYMMDD")]
	if strings.ContainsAny(datePart, "-/. ") { // with separators, a day or a month needs no leading zero
		layout = allowOneDigit.Replace(layout)
	}
	if strings.HasPrefix(format, "YYYY") {
		return []string{layout}, nil
	}
	return []string{layout, dateLayout, time.DateOnly}, nil
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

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
	whole, fraction, hasMark := strings.Cut(strings.TrimPrefix(value, "-"), mark)
	wellFormed := isDigits(whole)
	if hasMark {
		wellFormed = (whole == "" || wellFormed) && isDigits(fraction)
	}
	if !wellFormed || len(value) > maxNumberBytes {
		return "", f.refuse(value, "which is not a number such as 1234"+mark+"50; "+
			"write no thousands separator or currency, or set decimal_mark in the mapping")
	}
	if decimalMark == "" && len(fraction) == 3 && mayBeThousands.MatchString(value) {
		return "", f.refuse(value, "whose point may mark thousands; set decimal_mark in the mapping")
	}
	return strings.Replace(value, ",", ".", 1), nil
}

// readText reads a text, a code or an ID. In each case a cheap test comes first, and spares most values a regular expression.
func (f *field) readText(value string) (string, error) {
	const retype = "; format the column as text, and type it again"
	switch {
	case f.Type == typeCode && !isDigits(value) && formattedNumber.MatchString(value):
		return "", f.refuse(value, "which looks like a spreadsheet's spelling of a number"+retype)
	case f.Type == typeID && !isDigits(value):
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
