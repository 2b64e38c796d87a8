package localtime

import (
	"fmt"
	"strings"
	"time"
)

// Parse reads a time that a person has typed: a date, or a date and a time. Unless it
// ends in an offset, it is in the zone. name says in an error what the text was given as.
func Parse(name, typed string, zone *time.Location) (time.Time, error) {
	text := strings.ToUpper(strings.TrimSpace(typed))
	text = strings.Replace(text, " ", "T", 1)
	const minutes, seconds = "2006-01-02T15:04", "2006-01-02T15:04:05"
	for _, layout := range []string{time.DateOnly, minutes, seconds} {
		wallClock, err := time.Parse(layout, text)
		if err == nil {
			return Moment(wallClock, zone, false), nil
		}
	}
	for _, layout := range []string{minutes + "Z07:00", minutes + "Z07", seconds + "Z07:00", seconds + "Z07"} {
		moment, err := time.Parse(layout, text)
		if err == nil {
			return moment.In(zone), nil
		}
	}
	const examples = `2026-06-30, "2026-06-30 18:00" or 2026-06-30T18:00:00-05:00`
	return time.Time{}, fmt.Errorf("%s is %q; it must be year first, such as %s", name, typed, examples)
}
