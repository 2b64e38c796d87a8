package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	dateFormatForm = regexp.MustCompile(`^((YYYY|YY|MMM?|DD|HH|MI|SS)[-/.,: T]*)+$`)
	toGoLayout     = strings.NewReplacer(
		"YYYY", "2006", "YY", "06", "MMM", "Jan", "MM", "01", "DD", "02", "HH", "15", "MI", "04", "SS", "05")
	allowOneDigit = strings.NewReplacer("01", "1", "02", "2")
)

// DateLayouts returns the layouts of package time for a format such as DD/MM/YYYY. A date that
// starts with its year is accepted too, unless the format could give that another meaning.
func DateLayouts(format string) ([]string, error) {
	if format == "" {
		return []string{"2006/1/2", "2006-1-2"}, nil
	}
	format = strings.ToUpper(format)
	hasOnce := func(part string) bool { return strings.Count(strings.Replace(format, "YYYY", "YY", 1), part) == 1 }
	if !dateFormatForm.MatchString(format) || !hasOnce("YY") || !hasOnce("MM") || !hasOnce("DD") {
		return nil, fmt.Errorf("the date format %q must have YYYY or YY, MM or MMM, and DD once each, and may have HH, MI and SS", format)
	}
	layout := toGoLayout.Replace(format)
	datePart := format[:min(len(format), len("YYYYMM")+1)]
	if strings.ContainsAny(datePart, "-/. ") { // with separators, a day or a month needs no leading zero
		layout = allowOneDigit.Replace(layout)
	}
	if strings.HasPrefix(format, "YYYY") {
		return []string{layout}, nil
	}
	return []string{layout, "2006/01/02", time.DateOnly}, nil
}

// Moment is a date as a sheet has it, with or without a time.
type Moment struct {
	// Time is what the clock shows, as if in UTC, unless HasZone is set.
	Time             time.Time
	HasTime, HasZone bool
}

// DateReader reads dates as people type them.
type DateReader struct {
	format  string
	layouts []string // of the format, if there is one
}

// NewDateReader takes a date format, which may be "".
func NewDateReader(format string) (DateReader, error) {
	if format == "" {
		return DateReader{}, nil
	}
	layouts, err := DateLayouts(format)
	return DateReader{format, layouts}, err
}

var (
	// dateAndTime has the groups date, clock, AM or PM, and zone.
	dateAndTime = regexp.MustCompile(
		`^(.+?)(?:,?[ T](\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([AP]M)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$`)
	// dateSeparators includes the endings of 1st, 2nd and so on.
	dateSeparators = regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b[-/., ]*|[-/., ]+`)

	// These are for a date whose separators have become spaces.
	plainLayouts = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2"}
	dayFirst     = "2 1 2006"
	monthFirst   = "1 2 2006"
)

// Read reads a cell. Its error completes a sentence that quotes the cell.
func (d DateReader) Read(cell string, kind Kind) (Moment, error) {
	if kind == Date {
		d = DateReader{} // a workbook's date is in no format
	}
	text := strings.ToUpper(strings.Join(strings.Fields(cell), " "))
	if strings.Contains(strings.ToUpper(d.format), "HH") {
		if clock, err := time.Parse(d.layouts[0], text); err == nil {
			return Moment{Time: clock, HasTime: true}, nil
		}
	}
	parts := dateAndTime.FindStringSubmatch(text)
	if parts == nil {
		return Moment{}, d.noDate()
	}
	day, err := d.readDay(parts[1])
	if err != nil || parts[2] == "" {
		return Moment{Time: day}, err
	}
	return atClock(day, parts[2], parts[3], parts[4])
}

func (d DateReader) noDate() error {
	if d.format != "" {
		return fmt.Errorf("which is not a date as %s; mend it, or change date_format", d.format)
	}
	return errors.New("which is not a date such as 2026-06-30 or 2026-06-30 18:00; mend it, or set date_format")
}

func (d DateReader) readDay(text string) (time.Time, error) {
	for _, layout := range d.layouts {
		if day, err := time.Parse(layout, text); err == nil {
			return day, nil
		}
	}
	spaced := strings.TrimSpace(dateSeparators.ReplaceAllString(text, "$1 "))
	for _, layout := range plainLayouts {
		if day, err := time.Parse(layout, spaced); err == nil {
			return day, nil
		}
	}
	if d.format != "" {
		return time.Time{}, d.noDate()
	}
	one, oneErr := time.Parse(dayFirst, spaced)
	other, otherErr := time.Parse(monthFirst, spaced)
	switch {
	case oneErr != nil && otherErr != nil:
		return time.Time{}, d.noDate()
	case oneErr != nil:
		return other, nil
	case otherErr != nil || one.Equal(other):
		return one, nil
	}
	separator := string(text[len(text)-len("/2006")])
	return time.Time{}, fmt.Errorf("which may be %s or %s; write the year first, or set date_format to %s or %s",
		one.Format("2 January"), other.Format("2 January"),
		strings.ReplaceAll("DD/MM/YYYY", "/", separator), strings.ReplaceAll("MM/DD/YYYY", "/", separator))
}

// atClock adds a time of day to a day. halfOfDay and zone may be "".
func atClock(day time.Time, clock, halfOfDay, zone string) (Moment, error) {
	if strings.Count(clock, ":") == 1 {
		clock += ":00"
	}
	if clock == "24:00:00" {
		day = day.AddDate(0, 0, 1)
		clock = "00:00:00"
	}
	layout := "2006-01-02 15:04:05"
	if halfOfDay != "" {
		layout = "2006-01-02 3:04:05PM"
	}
	zone = strings.NewReplacer("UTC", "Z", ":", "").Replace(zone)
	switch len(zone) {
	case len("Z"), len("+01"):
		layout += "Z07"
	case len("+0100"):
		layout += "Z0700"
	}
	moment, err := time.Parse(layout, day.Format(time.DateOnly)+" "+clock+halfOfDay+zone)
	if err != nil {
		return Moment{}, errors.New("whose time is not one such as 18:00 or 6:00 PM")
	}
	return Moment{Time: moment, HasTime: true, HasZone: zone != ""}, nil
}
