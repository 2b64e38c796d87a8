package jobs

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/dimp/dimp/internal/localtime"
)

// Schedule says when a job is due. The zero Schedule never is.
type Schedule struct {
	text  string
	every time.Duration
	cron  *cron.SpecSchedule
}

var errSchedule = errors.New(`it must be cron with five fields ("0 2 * * *"), Quartz with six ("0 0/5 * * * ?"), "@every 10m" or "off"`)

// weekday matches a day's number, but not a step after a slash.
var weekday = regexp.MustCompile(`(^|[,-])[0-9]+`)

// ParseSchedule reads cron's five fields, Quartz's six, @every or off.
func ParseSchedule(text string) (Schedule, error) {
	s := Schedule{text: strings.Join(strings.Fields(text), " ")}
	fields := strings.Fields(strings.ToLower(text))
	switch {
	case len(fields) == 0 || len(fields) == 1 && fields[0] == "off":
		return Schedule{}, nil
	case len(fields) == 2 && fields[0] == "@every":
		every, err := time.ParseDuration(fields[1])
		if err != nil || every < time.Second {
			return s, errors.New("@every takes a time of a second or more, such as 10m")
		}
		s.every = every
		return s, nil
	case strings.Contains(text, "="):
		return s, errors.New("a schedule is in time_zone, and cannot name a zone of its own")
	}
	fields, err := parserFields(fields)
	if err != nil {
		return s, err
	}
	parsed, err := parser.Parse(strings.Join(withoutWraps(fields), " "))
	if err != nil {
		return s, fmt.Errorf("%w, with no L, W or # (%w)", errSchedule, err)
	}
	s.cron = parsed.(*cron.SpecSchedule)
	if s.Next(time.Now(), time.UTC).IsZero() {
		return s, errors.New("it names a day that never comes")
	}
	return s, nil
}

// parser takes a name such as @daily, or six fields with the seconds first and Sunday as 0.
var parser = cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// parserFields turns the fields of cron or of Quartz into those that the parser takes.
func parserFields(fields []string) ([]string, error) {
	if len(fields) == 7 && fields[6] == "*" { // Quartz's year
		fields = fields[:6]
	}
	switch {
	case len(fields) == 1 && strings.HasPrefix(fields[0], "@"):
		return fields, nil
	case len(fields) == 5:
		return slices.Concat([]string{"0"}, fields[:4], []string{withSundayAsZero(fields[4])}), nil
	case len(fields) == 6:
		weekdays, err := fromQuartzWeekdays(fields[5])
		return slices.Concat(fields[:5], []string{weekdays}), err
	}
	return nil, errSchedule
}

// fromQuartzWeekdays lowers each day's number by one, since Quartz counts from 1 for Sunday.
func fromQuartzWeekdays(field string) (_ string, err error) {
	lowered := weekday.ReplaceAllStringFunc(field, func(match string) string {
		digits := strings.TrimLeft(match, ",-")
		day, _ := strconv.Atoi(digits) // too many digits give a number out of range
		if day < 1 || day > 7 {
			err = errors.New("with six fields the weekdays count from 1 for Sunday to 7")
			return match
		}
		return strings.TrimSuffix(match, digits) + strconv.Itoa(day-1)
	})
	return lowered, err
}

// withSundayAsZero lets 7 be Sunday too, as cron does.
func withSundayAsZero(field string) string {
	days := strings.Split(field, ",")
	for i, day := range days {
		if from, ok := strings.CutSuffix(day, "-7"); ok && from != "7" {
			days[i] = from + "-6,0"
		} else if day == "7" {
			days[i] = "0"
		}
	}
	return strings.Join(days, ",")
}

// MustSchedule is ParseSchedule for a default.
func MustSchedule(text string) Schedule {
	s, err := ParseSchedule(text)
	if err != nil {
		panic(err)
	}
	return s
}

func (s Schedule) String() string {
	if s.text == "" {
		return "off"
	}
	return s.text
}

// Next returns the first time due after a moment, or zero if there is none.
//
// A time of day comes once each day, even if the clocks skip it or show it twice.
// Left to itself cron would lose 02:00 in spring and run 01:00 twice in autumn.
func (s Schedule) Next(after time.Time, zone *time.Location) time.Time {
	const allHours = 1<<24 - 1 // cron has a bit for each hour
	switch {
	case s.every > 0:
		return after.Truncate(s.every).Add(s.every)
	case s.cron == nil:
		return time.Time{}
	case s.cron.Hour&allHours == allHours: // what runs in every hour also runs in one that is repeated
		return s.cron.Next(after.In(zone))
	}
	// Search in what the wall clock shows, written as UTC so that it has no jumps. Start a
	// little early, since a time that the clocks have just skipped may still be due.
	const largestJump = 2 * time.Hour
	_, offset := after.In(zone).Zone()
	wall := after.UTC().Add(time.Duration(offset)*time.Second - largestJump)
	for {
		wall = s.cron.Next(wall)
		if wall.IsZero() {
			return time.Time{}
		}
		moment := localtime.Moment(wall, zone, false)
		if moment.After(after) {
			return moment
		}
	}
}
