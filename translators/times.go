package translators

import (
	"strings"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/localtime"
)

const (
	dateLayout     = "2006-01-02"
	dateTimeLayout = "2006-01-02T15:04:05"
	zoneLayout     = "Z07:00"
)

// The years that a date may have.
const firstYear, lastYear = 1, 9999

var (
	dates = &spelling[time.Time]{
		what: "a date such as 2026-06-30, in the years 1 to 9999",
		parse: func(_ *codec, text string) (time.Time, bool) {
			t, _, ok := parseTime(text, dateLayout)
			return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC), ok
		},
		format: func(_ *codec, t time.Time) string { return t.UTC().Format(dateLayout) },
	}
	dayStarts = &spelling[time.Time]{
		what: dates.what, parse: momentParser(dateLayout, false), format: formatDayStart,
	}
	instants = &spelling[time.Time]{
		what:   "a date and time such as 2026-06-30T23:59:59, in the years 1 to 9999",
		parse:  momentParser(dateTimeLayout, false),
		format: func(c *codec, t time.Time) string { return inZone(t, c.TimeZone).Format(time.RFC3339Nano) },
	}
	ends = &spelling[time.Time]{what: instants.what, parse: momentParser(dateTimeLayout, true), format: instants.format}
)

// date maps a day of the calendar.
func (x node) date(name string, f *dto.Time) { field(x, name, f, dates) }

// dayStart maps a date to the moment at which that day begins.
func (x node) dayStart(name string, f *dto.Time) { field(x, name, f, dayStarts) }

// instant maps a moment. If the clocks go back and show a local time twice, it takes the first.
func (x node) instant(name string, f *dto.Time) { field(x, name, f, instants) }

// end maps the last moment of a period. If the clocks show a local time twice, it takes the second.
func (x node) end(name string, f *dto.Time) { field(x, name, f, ends) }

// parseTime reads a date or time as XML Schema spells it, where 24:00:00 is the midnight
// that ends a day. zoned says whether the text names a zone. If not, t is in UTC.
func parseTime(text, layout string) (t time.Time, zoned, ok bool) {
	endOfDay := strings.Contains(text, "T24:00:00")
	if endOfDay {
		text = strings.Replace(text, "T24:00:00", "T00:00:00", 1)
	}
	zoned = len(text) > len(layout) && strings.ContainsAny(text[len(layout):], "Z+-")
	if zoned {
		layout += zoneLayout
	}
	t, err := time.Parse(layout, text)
	if endOfDay {
		t = t.AddDate(0, 0, 1)
	}
	ok = err == nil && isInRange(t)
	return t.Truncate(time.Microsecond), zoned, ok
}

// momentParser returns a parser that reads a text with no zone in the setting's zone. See Local for second.
func momentParser(layout string, second bool) func(*codec, string) (time.Time, bool) {
	return func(c *codec, text string) (time.Time, bool) {
		t, zoned, ok := parseTime(text, layout)
		if !zoned {
			t = Local(t, c.TimeZone, second)
		}
		return t, ok
	}
}

// Local returns the moment at which the clocks of a zone show what wall shows
// in UTC. If they show it twice, second picks the later.
func Local(wall time.Time, zone *time.Location, second bool) time.Time {
	return localtime.Moment(wall, zone, second)
}

// widestOffset is the furthest from UTC that XML can spell a zone, in seconds.
const widestOffset = 14 * 60 * 60

// inZone returns t in a zone, or in another if XML could not spell it in that one: when the
// year is out of range, or the offset has seconds, as offsets had before standard time.
func inZone(t time.Time, zone *time.Location) time.Time {
	local := t.In(zone)
	_, offset := local.Zone()
	switch {
	case offset%60 == 0 && max(offset, -offset) <= widestOffset && isInRange(local):
		return local
	case t.UTC().Year() > lastYear:
		return t.In(time.FixedZone("", -widestOffset))
	case t.UTC().Year() < firstYear:
		return t.In(time.FixedZone("", widestOffset))
	}
	return t.UTC()
}

func isInRange(t time.Time) bool { return t.Year() >= firstYear && t.Year() <= lastYear }

// formatDayStart writes a moment as a date. That is the local date if the moment is a local midnight.
// Otherwise it is a date with the offset of a zone in which the moment is midnight.
func formatDayStart(c *codec, t time.Time) string {
	date := t.In(c.TimeZone).Format(dateLayout)
	if c.Portable {
		date = inZone(t, c.TimeZone).Format(dateLayout + zoneLayout)
	}
	parse := momentParser(dateLayout, false)
	start, ok := parse(c, date)
	if ok && start.Equal(t) {
		return date
	}
	midnight := t.UTC().Round(24 * time.Hour)
	switch {
	case midnight.Year() > lastYear:
		midnight = midnight.AddDate(0, 0, -1)
	case midnight.Year() < firstYear:
		midnight = midnight.AddDate(0, 0, 1)
	}
	offset := midnight.Sub(t)
	return t.In(time.FixedZone("", int(offset.Seconds()))).Format(dateLayout + zoneLayout)
}
