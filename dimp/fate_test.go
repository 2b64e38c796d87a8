package dimp

import "testing"

func TestFate(t *testing.T) {
	for name, c := range map[string]struct {
		circumstances
		want fate
	}{
		"a new file":                      {circumstances{}, applyIt},
		"one that is processed":           {circumstances{logged: Processed, groupAlarmed: true}, leaveIt},
		"one that is partial":             {circumstances{request: reprocessing, logged: Partial}, leaveIt},
		"one that is undone":              {circumstances{logged: Undone}, leaveIt},
		"one that failed before":          {circumstances{request: reprocessing, logged: Failed}, applyIt},
		"a discarded one, imported anew":  {circumstances{logged: Discarded}, applyIt},
		"a discarded one, in an approval": {circumstances{request: approving, logged: Discarded}, leaveIt},
		"a held one, in an approval":      {circumstances{request: approving, logged: Held}, applyIt},
		"a held one, when others go on":   {circumstances{request: continuing, logged: Held}, leaveIt},
		"a waiting one, when it goes on":  {circumstances{request: continuing, logged: Blocked, loggedWaiting: true}, applyIt},
		"one that is approved without": {
			circumstances{request: approving, logged: Held, dropped: true, groupAlarmed: true}, discardIt,
		},
		"one that is no feed":                 {circumstances{skipped: true, dependsOnFailed: true}, skipIt},
		"one that newer data has overtaken":   {circumstances{overtaken: true, groupQueued: true}, refuseIt},
		"one in a group that is in line":      {circumstances{groupQueued: true, failedInTrial: true}, queueIt},
		"one in a held group":                 {circumstances{groupAlarmed: true, dependsOnWaiting: true}, holdIt},
		"a broken one in a held group":        {circumstances{groupAlarmed: true, failedInTrial: true}, repeatFault},
		"one behind a broken one, when held":  {circumstances{groupAlarmed: true, dependsOnFailed: true}, blockIt},
		"one behind a held one":               {circumstances{dependsOnWaiting: true}, deferIt},
		"one behind a held and a broken file": {circumstances{dependsOnWaiting: true, dependsOnFailed: true}, blockIt},
	} {
		if got := c.fate(); got != c.want {
			t.Errorf("%s has fate %d, want %d", name, got, c.want)
		}
	}
}
