package jobs

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestSchedules(t *testing.T) {
	for _, c := range []struct{ schedule, after, want string }{
		{"0 2 * * *", "2026-03-07 03:00", "Sun 03:00:00 CDT, Mon 02:00:00 CDT"},
		{"30 1 * * *", "2026-10-31 03:00", "Sun 01:30:00 CDT, Mon 01:30:00 CST"},
		{"0 0/30 * * * ?", "2026-11-01 01:10", "Sun 01:30:00 CDT, Sun 01:00:00 CST, Sun 01:30:00 CST"},
		{"0 0/5 1-2 * * ? *", "2026-06-01 02:52", "Mon 02:55:00 CDT, Tue 01:00:00 CDT"},
		{"0 0 2 ? * 1", "2026-06-01 00:00", "Sun 02:00:00 CDT"},
		{"0 0 2 ? * 2-3,7", "2026-06-01 00:00", "Mon 02:00:00 CDT, Tue 02:00:00 CDT, Sat 02:00:00 CDT"},
		{"0 0 2 ? * 2/3", "2026-06-01 03:00", "Thu 02:00:00 CDT, Mon 02:00:00 CDT"},
		{"15 0 2 ? * SAT", "2026-06-01 00:00", "Sat 02:00:15 CDT"},
		{"0 2 * * 1", "2026-06-02 00:00", "Mon 02:00:00 CDT"},
		{"0 2 * * 6-7", "2026-06-01 00:00", "Sat 02:00:00 CDT, Sun 02:00:00 CDT, Sat 02:00:00 CDT"},
		{" @Every  10m ", "2026-06-01 00:04", "Mon 00:10:00 CDT, Mon 00:20:00 CDT"},
		{"@daily", "2026-06-01 00:04", "Tue 00:00:00 CDT"},
	} {
		at, _ := time.ParseInLocation("2006-01-02 15:04", c.after, storetest.Chicago)
		var got []string
		for range strings.Split(c.want, ", ") {
			at = MustSchedule(c.schedule).Next(at, storetest.Chicago)
			got = append(got, at.In(storetest.Chicago).Format("Mon 15:04:05 MST"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s gives %s, want %s", c.schedule, got, c.want)
		}
	}
	for text, says := range map[string]string{
		"nightly": "five fields", "0 25 * * *": "above maximum", "0 0 2 ? * 0": "from 1 for Sunday", "0 0 2 L * ?": "no L, W or #",
		"0 2 30 2 *": "never comes", "@every 10": "such as 10m", "TZ=UTC 0 2 * * *": "time_zone",
	} {
		if _, err := ParseSchedule(text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

var zonesWithJumps = []string{"America/Chicago", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"}

func TestEachNightComesOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone, _ := time.LoadLocation(rapid.SampledFrom(zonesWithJumps).Draw(t, "zone"))
		schedule := MustSchedule(rapid.StringMatching(`(0|15|30|59) [0-3] \* \* \*`).Draw(t, "schedule"))
		at := time.Date(2025, 12, 31, 12, 0, 0, 0, zone)
		for day := 1; day <= 365; day++ {
			if at = schedule.Next(at, zone); at.In(zone).YearDay() != day {
				t.Fatalf("run %d is at %s", day, at.In(zone))
			}
		}
	})
}

func FuzzSchedule(f *testing.F) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	beforeSpringJump := uint32(time.Date(2026, 3, 8, 7, 50, 0, 0, time.UTC).Sub(start).Seconds())
	beforeAutumnJump := uint32(time.Date(2026, 11, 1, 6, 50, 0, 0, time.UTC).Sub(start).Seconds())
	for i, text := range []string{
		"", "OFF", "0 2 * * *", "30 1 * * 6-7", "*/7 * 29 2 *", "0 0/30 * * * ?", "0 0/5 1-2 * * ? *", "15 0 2 ? JAN-jun 2-3,7",
		" @Every  90m ", "@every 1.5s", "@weekly", "0 2 30 2 *", "0 0 2 L * ?", "TZ=UTC 0 2 * * *", ", , , , ,",
	} {
		f.Add(text, beforeSpringJump, uint8(0))
		f.Add(text, beforeAutumnJump, uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32, zoneIndex uint8) {
		schedule, err := ParseSchedule(text)
		if err != nil {
			return
		}
		zone, err := time.LoadLocation(zonesWithJumps[int(zoneIndex)%len(zonesWithJumps)])
		if err != nil {
			t.Fatal(err)
		}
		const tenYears = 10 * 365 * 24 * 60 * 60
		after := start.Add(time.Duration(seconds%tenYears) * time.Second)
		next := schedule.Next(after, zone)

		// A job's row holds the schedule as text, which must mean the same when it is read back.
		stored, err := ParseSchedule(schedule.String())
		if err != nil || stored.String() != schedule.String() || !stored.Next(after, zone).Equal(next) {
			t.Fatalf("%q is stored as %q, which reads back as %q, %v", text, schedule, stored, err)
		}
		if isOff := schedule == (Schedule{}); isOff != next.IsZero() {
			t.Fatalf("%q is next due at %s, after %s", text, next, after)
		}
		if next.IsZero() {
			return
		}
		if !next.After(after) {
			t.Fatalf("%q is next due at %s, which is not after %s", text, next, after)
		}
		// When the question is asked must not matter, or a restart would add or lose a run.
		for _, later := range []time.Time{after.Add(next.Sub(after) / 2), next.Add(-time.Nanosecond)} {
			if got := schedule.Next(later, zone); !got.Equal(next) {
				t.Fatalf("%q in %s is due at %s after %s, but at %s after %s", text, zone, next, after, got, later)
			}
		}
	})
}
