package rfid

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"
)

// dateForm matches a date, which may have a time of day. Its groups are the fields of writtenDate.
var dateForm = regexp.MustCompile(`(?i)^` +
	`(\d{1,4})([-/.])(\d{1,2})[-/.](\d{1,4})` + // three numbers, in any order
	`(?:(?:T|,? +)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?` + // the clock
	` ?([AP]M)?(Z|[+-]\d\d(?::?\d\d)?)?)?$`) // the half of the day, and the offset from UTC

// writtenDate is the parts of a date as a file has them.
type writtenDate struct {
	first, separator, middle, last string
	hour, minute, second           string
	halfOfDay, offset              string
}

// parseDate reads a date. One that has no offset is in the store's time zone.
func (l *Link) parseDate(text string) (time.Time, error) {
	groups := dateForm.FindStringSubmatch(text)
	if groups == nil {
		return time.Time{}, l.dateError()
	}
	written := writtenDate{
		first: groups[1], separator: groups[2], middle: groups[3], last: groups[4],
		hour: groups[5], minute: groups[6], second: groups[7],
		halfOfDay: strings.ToUpper(groups[8]), offset: strings.ToUpper(groups[9]),
	}
	day, ok := written.yearMonthDay(l.DayFirst)
	if !ok {
		return time.Time{}, l.dateError()
	}
	clock, clockLayout := written.clock()
	date, err := time.ParseInLocation("2006-1-2 "+clockLayout, day+" "+clock, l.Zone)
	if err != nil || date.Year() < 1900 {
		return time.Time{}, l.dateError()
	}
	return date, nil
}

func (l *Link) dateError() error {
	if l.DayFirst {
		return errors.New("write it like 30-06-2026 18:00 or 2026-06-30 18:00:00, or set rfid_date_order to mdy")
	}
	return errors.New("write it like 06-30-2026 18:00 or 2026-06-30 18:00:00, or set rfid_date_order to dmy")
}

// yearMonthDay puts the three numbers in that order, with hyphens between them.
func (w writtenDate) yearMonthDay(dayFirst bool) (string, bool) {
	switch {
	case len(w.first) == 4:
		return w.first + "-" + w.middle + "-" + w.last, true
	case dayFirst:
		return w.last + "-" + w.middle + "-" + w.first, true
	case w.separator == ".": // those who write dots put the day first, so the setting would misread it
		return "", false
	default:
		return w.last + "-" + w.first + "-" + w.middle, true
	}
}

// clock returns the time of day, which is midnight if there is none, and its layout for time.Parse.
func (w writtenDate) clock() (text, layout string) {
	layout = "15:4:5"
	if w.halfOfDay != "" {
		layout = "3:4:5PM"
	}
	offset := strings.ReplaceAll(w.offset, ":", "")
	switch len(offset) {
	case len("Z"), len("+02"):
		layout += "Z07"
	case len("+0200"):
		layout += "Z0700"
	}
	text = cmp.Or(w.hour, "0") + ":" + cmp.Or(w.minute, "0") + ":" + cmp.Or(w.second, "0") + w.halfOfDay + offset
	return text, layout
}
