package translators

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestTimes(t *testing.T) {
	const chicago, berlin, havana = "America/Chicago", "Europe/Berlin", "America/Havana"
	for _, c := range []struct {
		spelling         *spelling[time.Time]
		zone, text, want string
	}{
		{instants, chicago, "2026-01-15T10:00:00", "2026-01-15T16:00:00Z"},
		{instants, chicago, "2026-07-15T10:00:00", "2026-07-15T15:00:00Z"},
		{instants, chicago, "2026-07-15T10:00:00Z", "2026-07-15T10:00:00Z"},
		{instants, chicago, "2026-07-15T10:00:00.1234567+05:30", "2026-07-15T04:30:00.123456Z"},
		{instants, chicago, "2026-07-15T10:00:00.5", "2026-07-15T15:00:00.5Z"},
		// The clocks skip an hour.
		{instants, chicago, "2026-03-08T01:59:59", "2026-03-08T07:59:59Z"},
		{instants, chicago, "2026-03-08T02:30:00", "2026-03-08T08:30:00Z"},
		{ends, chicago, "2026-03-08T02:30:00", "2026-03-08T08:30:00Z"},
		{instants, chicago, "2026-03-08T03:00:00", "2026-03-08T08:00:00Z"},
		{instants, berlin, "2026-03-29T02:30:00", "2026-03-29T01:30:00Z"},
		{dayStarts, havana, "2026-03-08", "2026-03-08T05:00:00Z"},
		// They show an hour twice.
		{instants, chicago, "2026-11-01T01:30:00", "2026-11-01T06:30:00Z"},
		{ends, chicago, "2026-11-01T01:30:00", "2026-11-01T07:30:00Z"},
		{ends, chicago, "2026-11-01T00:59:59", "2026-11-01T05:59:59Z"},
		{instants, berlin, "2026-10-25T02:30:00", "2026-10-25T00:30:00Z"},
		{ends, berlin, "2026-10-25T02:30:00", "2026-10-25T01:30:00Z"},
		// The end of a day.
		{ends, chicago, "2026-12-31T24:00:00", "2027-01-01T06:00:00Z"},
		{ends, chicago, "2026-03-08T24:00:00", "2026-03-09T05:00:00Z"},
		{ends, chicago, "2026-06-30T24:00:00.000+02:00", "2026-06-30T22:00:00Z"},
		// What feeds send for "always" and "never".
		{instants, chicago, "0001-01-01T00:00:00", "0001-01-01T05:50:36Z"},
		{ends, chicago, "9999-12-31T23:59:59", "10000-01-01T05:59:59Z"},

		{dates, chicago, "2026-06-30", "2026-06-30T00:00:00Z"},
		{dates, chicago, "2026-06-30+14:00", "2026-06-30T00:00:00Z"},
		{dayStarts, chicago, "2026-06-30", "2026-06-30T05:00:00Z"},
		{dayStarts, chicago, "2026-06-30+05:30", "2026-06-29T18:30:00Z"},
		{dayStarts, chicago, "2026-06-30Z", "2026-06-30T00:00:00Z"},

		{dates, chicago, "2026-02-29", ""},
		{dates, chicago, "06/07/2026", ""},
		{dates, chicago, "0000-01-01", ""},
		{instants, chicago, "2026-06-30", ""},
		{instants, chicago, "2026-06-30T24:00:01", ""},
		{instants, chicago, "12026-06-30T00:00:00", ""},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		in, got := &codec{Setting: Setting{TimeZone: zone}}, ""
		if value, ok := c.spelling.parse(in, c.text); ok {
			got = value.UTC().Format(time.RFC3339Nano)
			written := c.spelling.format(in, value)
			if again, ok := c.spelling.parse(in, written); !ok || !again.Equal(value) {
				t.Errorf("%s in %s is written as %s", c.text, c.zone, written)
			}
		}
		if got != c.want {
			t.Errorf("%s in %s is %q, want %q", c.text, c.zone, got, c.want)
		}
	}
}
