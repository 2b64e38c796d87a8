package jobs

import (
	"errors"
	"fmt"
	"regexp"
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
func ParseSchedule(text string) (s Schedule, err error) {
	fields := strings.Fields(strings.ToLower(text))
	s.text = strings.Join(strings.Fields(text), " ")
	if len(fields) == 7 && fields[6] == "*" { // Quartz's year
		fields = fields[:6]
	}
	switch {
	case len(fields) == 0 || len(fields) == 1 && fields[0] == "off":
		return Schedule{}, nil
	case len(fields) == 2 && fields[0] == "@every":
		if s.every, err = time.ParseDuration(fields[1]); err != nil || s.every < time.Second {
			return s, errors.New("@every takes a time of a second or more, such as 10m")
		}
		return s, nil
	case strings.Contains(text, "="):
		return s, errors.New("a schedule is in time_zone, and cannot name a zone of its own")
	case len(fields) == 5:
		fields = append([]string{"0"}, fields...)
		fields[5] = withSundayAsZero(fields[5])
	case len(fields) == 6: // Quartz counts from Sunday = 1
		fields[5] = weekday.ReplaceAllStringFunc(fields[5], func(match string) string {
			digits := strings.TrimLeft(match, ",-")
			if day, _ := strconv.Atoi(digits); day >= 1 && day <= 7 {
				return strings.TrimSuffix(match, digits) + strconv.Itoa(day-1)
			}
			err = errors.New("with six fields the weekdays count from 1 for Sunday to 7")
			return match
		})
	case len(fields) != 1 || fields[0][0] != '@':
		return s, errSchedule
	}
	if err != nil {
		return s, err
	}
	parsed, err := cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor).Parse(strings.Join(fields, " "))
	if err != nil {
		return s, fmt.Errorf("%w, with no L, W or # (%w)", errSchedule, err)
	}
	if s.cron = parsed.(*cron.SpecSchedule); s.Next(time.Now(), time.UTC).IsZero() {
		return s, errors.New("it names a day that never comes")
	}
	return s, nil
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
	const allHours = 1<<24 - 1
	switch {
	case s.every > 0:
		return after.Truncate(s.every).Add(s.every)
	case s.cron == nil:
		return time.Time{}
	case s.cron.Hour&allHours == allHours:
		return s.cron.Next(after.In(zone))
	}
	_, offset := after.In(zone).Zone()
	const largestJump = 2 * time.Hour
	for wall := after.UTC().Add(time.Duration(offset)*time.Second - largestJump); ; {
		if wall = s.cron.Next(wall); wall.IsZero() {
			return wall
		}
		if moment := localtime.Moment(wall, zone, false); moment.After(after) {
			return moment
		}
	}
}
