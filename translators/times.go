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
		what: dates.what, parse: moment(dateLayout, false), format: formatDayStart,
	}
	instants = &spelling[time.Time]{
		what:   "a date and time such as 2026-06-30T23:59:59, in the years 1 to 9999",
		parse:  moment(dateTimeLayout, false),
		format: func(c *codec, t time.Time) string { return inZone(t, c.TimeZone).Format(time.RFC3339Nano) },
	}
	ends = &spelling[time.Time]{what: instants.what, parse: moment(dateTimeLayout, true), format: instants.format}
)

// date is a day of the calendar.
func (x node) date(name string, f *dto.Time) { field(x, name, f, dates) }

// dayStart is the moment at which a day begins.
func (x node) dayStart(name string, f *dto.Time) { field(x, name, f, dayStarts) }

// instant is a moment. Of a local time that happens twice it is the first.
func (x node) instant(name string, f *dto.Time) { field(x, name, f, instants) }

// end is the last moment of a period. Of a local time that happens twice it is
// the second.
func (x node) end(name string, f *dto.Time) { field(x, name, f, ends) }

// parseTime reads XML Schema's spelling. A time with no zone comes back in UTC.
func parseTime(text, layout string) (t time.Time, zoned, ok bool) {
	text, endOfDay := replaced(text, "T24:00:00", "T00:00:00")
	if len(text) > len(layout) && strings.ContainsAny(text[len(layout):], "Z+-") {
		layout, zoned = layout+zoneLayout, true
	}
	t, err := time.Parse(layout, text)
	if endOfDay {
		t = t.AddDate(0, 0, 1)
	}
	return t.Truncate(time.Microsecond), zoned, err == nil && t.Year() >= 1 && t.Year() <= 9999
}

func replaced(text, old, with string) (string, bool) {
	changed := strings.Replace(text, old, with, 1)
	return changed, changed != text
}

func moment(layout string, second bool) func(*codec, string) (time.Time, bool) {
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

// inZone avoids the offsets with seconds that zones had before standard time,
// which XML cannot spell.
func inZone(t time.Time, zone *time.Location) time.Time {
	if _, offset := t.In(zone).Zone(); offset%60 != 0 || t.In(zone).Year() > 9999 {
		return t.UTC()
	}
	return t.In(zone)
}

// formatDayStart writes the local date where that means the same moment, and else
// the offset at which the moment is a midnight.
func formatDayStart(c *codec, t time.Time) string {
	date := t.In(c.TimeZone).Format(dateLayout)
	if c.Portable {
		date = inZone(t, c.TimeZone).Format(dateLayout + zoneLayout)
	}
	if start, _ := moment(dateLayout, false)(c, date); start.Equal(t) {
		return date
	}
	offset := t.Round(24 * time.Hour).Sub(t)
	return t.In(time.FixedZone("", int(offset.Seconds()))).Format(dateLayout + zoneLayout)
}
