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

const dateLayout = "2006/01/02"

var (
	dateWords = strings.NewReplacer("YYYY", "2006", "MMM", "Jan", "MM", "01", "DD", "02", "HH", "15", "MI", "04", "SS", "05")
	unpadded  = strings.NewReplacer("01", "1", "02", "2")
	dateForm  = regexp.MustCompile(`^((YYYY|MMM?|DD|HH|MI|SS)[-/.,: T]*)+$`)
	formatted = regexp.MustCompile(`^(\d{1,3}([.,'\pZ]\d{3})+|\d+[.,]0+|'\d+|\p{Nd}+)$`)
	grouped   = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)
)

// dateLayouts gives Go's layouts for a format such as DD/MM/YYYY, and for those that cannot be misread.
func dateLayouts(format string) ([]string, error) {
	if format == "" {
		return []string{"2006/1/2", "2006-1-2"}, nil
	}
	format = strings.ToUpper(format)
	if !dateForm.MatchString(format) || strings.Count(format, "YYYY") != 1 || strings.Count(format, "MM") != 1 || strings.Count(format, "DD") != 1 {
		return nil, fmt.Errorf("the date format %q must have YYYY, MM or MMM, and DD once each, and may have HH, MI and SS", format)
	}
	layout := dateWords.Replace(format)
	if strings.ContainsAny(format[:min(len(format), 8)], "-/. ") {
		layout = unpadded.Replace(layout)
	}
	if strings.HasPrefix(format, "YYYY") {
		return []string{layout}, nil
	}
	return []string{layout, dateLayout, time.DateOnly}, nil
}

func digits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// read gives a value as FBDI spells it. With no decimal mark, 1.234 is refused.
func (f *field) read(value, decimalMark string) (string, error) {
	refuse := func(cause string) (string, error) { return "", fmt.Errorf("%s is %.40q, %s", f.Name, value, cause) }
	switch f.Type {
	case "date":
		for _, layout := range f.dateLayouts {
			if day, err := time.Parse(layout, value); err == nil {
				return day.Format(dateLayout), nil
			}
		}
		return refuse("which is not a date as " + cmp.Or(f.dateFormat, "YYYY/MM/DD") + "; mend it, or set date_format in the mapping")
	case "number":
		mark := cmp.Or(decimalMark, ".")
		whole, part, marked := strings.Cut(strings.TrimPrefix(value, "-"), mark)
		if !digits(whole) && (whole != "" || !marked) || marked && !digits(part) || len(value) > 40 {
			return refuse("which is not a number such as 1234" + mark + "50; write no thousands separator or currency, or set decimal_mark in the mapping")
		} else if decimalMark == "" && len(part) == 3 && grouped.MatchString(value) {
			return refuse("whose point may mark thousands; set decimal_mark in the mapping")
		}
		return strings.Replace(value, ",", ".", 1), nil
	case "code":
		if !digits(value) && formatted.MatchString(value) {
			return refuse("which looks like a spreadsheet's spelling of a number; format the column as text, and type it again")
		}
	case "id":
		if !digits(value) {
			return refuse("which is not a whole number; format the column as text, and type it again")
		}
	}
	switch {
	case value[0] == '#' && sheet.Failed(value):
		return refuse("which is a formula's error")
	case strings.Contains(value, "+") && sheet.Rounded(value):
		return refuse("which a spreadsheet has rounded; format the column as text, and type it again")
	case f.Size > 0 && len(value) > f.Size && utf8.RuneCountInString(value) > f.Size:
		return refuse(fmt.Sprintf("which is longer than %d characters", f.Size))
	}
	return value, nil
}

// appendField quotes a value only if it must.
func appendField(line []byte, value string) []byte {
	if strings.IndexByte(value, ',') < 0 && strings.IndexByte(value, '"') < 0 {
		return append(line, value...)
	}
	return append(append(append(line, '"'), strings.ReplaceAll(value, `"`, `""`)...), '"')
}
