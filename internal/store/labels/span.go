package labels

import (
	"errors"
	"fmt"
	"time"

	"github.com/dimp/dimp/internal/localtime"
	"github.com/dimp/dimp/internal/store/price"
)

// When is the time that a person asks about, as typed. If it is empty, that is today.
type When struct {
	// Day is today, tomorrow, yesterday or a date.
	Day string
	// Since is by default the start of today, and Until the end of Since's day.
	Since, Until string
}

// Span returns the time that is meant. Days are those of now's zone.
func (w When) Span(now time.Time) (price.Span, error) {
	if w.Day != "" && w.Since+w.Until != "" {
		return price.Span{}, errors.New("give either a day, or since and until")
	}
	from, err := w.from(now)
	if err != nil {
		return price.Span{}, err
	}
	if w.Until == "" {
		return price.Span{From: from, Until: StartOfDay(from, 1)}, nil
	}
	until, err := localtime.Parse("until", w.Until, now.Location())
	if err != nil {
		return price.Span{}, err
	}
	if !until.After(from) {
		return price.Span{}, fmt.Errorf("until is %s; it must be after since, which is %s",
			until.Format(time.DateTime), from.Format(time.DateTime))
	}
	return price.Span{From: from, Until: until}, nil
}

func (w When) from(now time.Time) (time.Time, error) {
	if w.Since != "" {
		since, err := localtime.Parse("since", w.Since, now.Location())
		return since.Truncate(time.Microsecond), err // PostgreSQL's precision
	}
	switch w.Day {
	case "", "today":
		return StartOfDay(now, 0), nil
	case "tomorrow":
		return StartOfDay(now, 1), nil
	case "yesterday":
		return StartOfDay(now, -1), nil
	}
	date, err := time.Parse(time.DateOnly, w.Day)
	if err != nil {
		return time.Time{}, fmt.Errorf("the day is %q; it must be today, tomorrow, yesterday or a date such as 2026-06-30", w.Day)
	}
	return localtime.Moment(date, now.Location(), false), nil
}

// StartOfDay returns the start of the day that is some days after a time's, in that time's zone.
func StartOfDay(t time.Time, daysLater int) time.Time {
	year, month, day := t.Date()
	return localtime.Moment(time.Date(year, month, day+daysLater, 0, 0, 0, 0, time.UTC), t.Location(), false)
}
