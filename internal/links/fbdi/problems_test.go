package fbdi

import (
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestAFailedSourceIsAProblemUntilItIsMended(t *testing.T) {
	l, s := newLink(t)
	runner := &jobs.Runner{Pool: l.Pool, Zone: l.Zone, Log: l.Log, Jobs: l.Jobs()}
	must(t, runner.Declare(t.Context(), true))
	send := func(name, text, wantOutcome string) {
		t.Helper()
		arrive(t, l.Source, name, storetest.Zip(storetest.Files{"a.csv": text}))
		run, err := runner.RunNow(t.Context(), "fbdi")
		must(t, err)
		if run.Outcome() != wantOutcome {
			t.Errorf("the run is %+v, want it %s", run, wantOutcome)
		}
	}
	good := example(t, "journal.csv")
	bad := strings.Replace(good, "USD", "", 1)

	send("march", bad, jobs.Troubled)
	send("april", strings.ReplaceAll(good, ",77", ",78"), jobs.Troubled)
	s.Expect("select kind, reminds, closed_at from dimp.problem", "fbdi_failed|t|")
	linktest.ExpectReviewToFind(t, s, l, "fbdi_failed")

	send("march", good, jobs.Succeeded)
	linktest.ExpectProblems(s)
	send("march", bad, jobs.Troubled)
	linktest.ExpectProblems(s, "fbdi_failed")

	send("march", good, jobs.Troubled) // a repeat, which mends nothing
	linktest.ExpectProblems(s, "fbdi_failed")
	runs, err := Runs(t.Context(), l.Pool, 1, 0)
	must(t, err)
	if text := runs[0].ErrorText(); !strings.HasSuffix(text, "has already delivered it") {
		t.Errorf("a page would show %q", text)
	}
}
