package value

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // so that zones work on a host that has no list of them

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// Day is what "1d" stands for in a Duration.
const Day = 24 * time.Hour

// Duration is a length of time, such as 30s, 12h or 35d.
func Duration(target *time.Duration, initial time.Duration) pflag.Value {
	*target = initial
	return duration{target}
}

type duration struct{ target *time.Duration }

func (duration) Type() string { return "time" }

func (d duration) String() string {
	if *d.target > 0 && *d.target%Day == 0 {
		return fmt.Sprintf("%dd", *d.target/Day)
	}
	return d.target.String()
}

var inDays = regexp.MustCompile(`^([0-9]{1,5})(?:d|days?)$`)

func (d duration) Set(text string) error {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	factor := time.Duration(1)
	if days := inDays.FindStringSubmatch(text); days != nil { // ParseDuration knows no days
		text = days[1] + "h"
		factor = 24
	}
	length, err := time.ParseDuration(text)
	if err != nil || length < 0 {
		return errors.New("it must be a number and its unit, such as 30s, 10m, 12h or 35d")
	}
	*d.target = length * factor
	return nil
}

// Zone is a time zone. The variable is nil if none is named.
func Zone(target **time.Location) pflag.Value { return zone{target} }

type zone struct{ target **time.Location }

func (zone) Type() string { return "zone" }

func (z zone) String() string {
	if *z.target == nil {
		return ""
	}
	return (*z.target).String()
}

func (z zone) Set(text string) error {
	if text == "" { // which LoadLocation takes for UTC
		*z.target = nil
		return nil
	}
	location, err := time.LoadLocation(text)
	if err != nil {
		return errors.New("it must be a zone such as America/Chicago or UTC")
	}
	*z.target = location
	return nil
}

// Schedule says when a job runs.
func Schedule(target *jobs.Schedule, initial string) pflag.Value {
	*target = jobs.MustSchedule(initial)
	return schedule{target}
}

type schedule struct{ target *jobs.Schedule }

func (schedule) Type() string     { return "schedule" }
func (s schedule) String() string { return s.target.String() }

func (s schedule) Set(text string) (err error) {
	*s.target, err = jobs.ParseSchedule(text)
	return err
}
