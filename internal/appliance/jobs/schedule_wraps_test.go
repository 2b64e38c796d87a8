package jobs

import "testing"

func TestRangesThatWrap(t *testing.T) {
	for wrapped, plain := range map[string]string{
		"0 0 22-3 * * ?":        "0 0 0-3,22,23 * * ?",
		"0 0 21-4/2 * * ?":      "0 0 21,23,1,3 * * ?",
		"0 0 2 ? * FRI-MON":     "0 0 2 ? * 6,7,1,2",
		"0 0 2 ? * 7-2":         "0 0 2 ? * SAT,SUN,MON",
		"0 58-1 2 30-2 NOV-2 ?": "0 58,59,0,1 2 30,31,1,2 11,12,1,2 ?",
		"0 2 * * sat-sun":       "0 2 * * 6,0",
	} {
		if got, want := MustSchedule(wrapped).cron, MustSchedule(plain).cron; *got != *want {
			t.Errorf("%s is %+v, want %+v", wrapped, got, want)
		}
	}
	if _, err := ParseSchedule("0 0 25-3 * * ?"); err == nil {
		t.Error("the hour 25 is taken")
	}
}
