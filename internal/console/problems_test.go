package console_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/links/all"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func (s *site) expectVerdict(want string, texts ...string) {
	s.t.Helper()
	s.call("GET /api/v1/overview", nil, http.StatusOK, append(texts, `"verdict":"`+want)...)
}

// arrive puts a bundle in the inbox.
func (s *site) arrive(name string, files storetest.Files) {
	must(s.t, os.WriteFile(filepath.Join(s.server.Inbox.Dir, name), storetest.Zip(files), 0o600))
}

// movedClock is the real clock, set ahead by as much as a test says.
type movedClock struct{ ahead atomic.Int64 }

func (c *movedClock) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

func (c *movedClock) moveTo(moment time.Time) { c.ahead.Store(int64(time.Until(moment))) }

// newClockedSite is a site whose jobs, alarms and pages all go by a clock that the test moves.
func newClockedSite(t *testing.T, flags ...string) (*site, *movedClock) {
	s, clock := &site{Store: storetest.New(t), t: t}, &movedClock{}
	config := settings.New(all.Links()...)
	usual := []string{"--data-dir", t.TempDir(), "--config", "/dev/null", "--time-zone", "America/Chicago", "--inbox-settle", "0s"}
	must(t, config.Flags().Parse(append(usual, flags...)))
	must(t, config.Load())
	s.Options = config.Import
	ctx := t.Context()
	server, err := serve.New(ctx, config, s.URL, slog.New(slog.DiscardHandler))
	must(t, err)
	server.Now = clock.now
	must(t, server.Runner.Declare(ctx, true))
	var running sync.WaitGroup
	running.Go(func() { _ = server.Runner.Serve(ctx) })
	handler, done := server.Handler(ctx, token)
	web := httptest.NewServer(handler)
	t.Cleanup(func() {
		web.Close()
		done()
		running.Wait()
		server.Close()
	})
	s.server, s.url = server, web.URL
	return s, clock
}

// nextRun is 02:00 in the store, in so many days.
func nextRun(days int) time.Time {
	now := time.Now().In(storetest.Chicago)
	if now.Hour() < 2 {
		days--
	}
	return time.Date(now.Year(), now.Month(), now.Day()+days, 2, 0, 0, 0, storetest.Chicago)
}

func TestAFailureAtTwoOClockOutlastsTheWeekend(t *testing.T) {
	t.Parallel()
	s, clock := newClockedSite(t, "--alarm-silence", "0")
	const runs = "select cause, status, trouble from dimp.job_run where job = 'import' order by id"
	s.Import(storetest.Bundle(t, items(fill, storetest.Items(1, 30, "10"))))
	s.arrive("saturday.zip", items(fill, "<Item"))
	clock.moveTo(nextRun(1).Add(-time.Hour))
	s.expectVerdict("not_in_yet")
	s.Expect(runs)

	clock.moveTo(nextRun(1))
	s.Await(runs, "schedule|succeeded|saturday.zip (import 2) is failed")
	s.expectVerdict("needs_attention", "saturday.zip (import 2) failed, so the tills lack its Item data")

	// On Monday a file of the same name comes, with other data.
	s.arrive("monday.zip", items(delta, storetest.Items(1, 1, "11")))
	clock.moveTo(nextRun(3))
	s.Await("select status from dimp.import where id = 3", "processed")
	s.expectVerdict("needs_attention", "saturday.zip")
	s.call("GET /metrics", nil, http.StatusOK, `dimp_problems{kind="failed"} 1`)
	for range 2 {
		must(t, s.server.Look(t.Context()))
	}
	s.Expect("select kind, import_id from dimp.alarm", "failed|2")

	s.Import(storetest.Bundle(t, items(fill, storetest.Items(1, 30, "12"))))
	s.call("GET /api/v1/problems", nil, http.StatusOK, `"problems":[]`)
	s.call("GET /metrics", nil, http.StatusOK, `dimp_problems{kind="failed"} 0`)
}

func TestSilenceIsAProblemUntilABundleComes(t *testing.T) {
	t.Parallel()
	s, clock := newClockedSite(t, "--import-enabled=false")
	clock.moveTo(time.Now().Add(27 * time.Hour))
	must(t, s.server.Look(t.Context()))
	s.expectVerdict("nothing_arrived", "no bundle has been imported since")
	s.Expect("select kind from dimp.alarm", "silence")
	s.Import(storetest.Bundle(t, items(fill, storetest.Items(1, 3, "10"))))
	s.call("GET /api/v1/problems", nil, http.StatusOK, `"problems":[]`)
}

func TestAnInboxThatHasGoneIsAProblemUntilItIsBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const open = "select kind from dimp.problem where closed_at is null order by id"
	must(t, os.Remove(s.server.Inbox.Dir))
	s.call("POST /api/v1/jobs/import/run", nil, http.StatusOK)
	s.Await(open, "inbox_unreadable", "job_failed")
	s.expectVerdict("needs_attention", `"job":"import"`, "the inbox cannot be read")

	must(t, os.Mkdir(s.server.Inbox.Dir, 0o700))
	s.arrive("notes.txt", nil)
	stalled, longAgo := filepath.Join(s.server.Inbox.Dir, "notes.txt"), time.Now().Add(-2*time.Hour)
	must(t, os.Chtimes(stalled, longAgo, longAgo))
	s.call("POST /api/v1/jobs/import/run", nil, http.StatusOK)
	s.Await(open, "stalled")
	must(t, os.Remove(stalled))
	s.expectVerdict("nothing_arrived", `"reasons":[]`)
}

func TestAcknowledgingAProblem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Try(storetest.Write(t, "<b>.zip", storetest.Zip(items(delta, `<Item ID="x" ItemCost="1,5"/>`))))
	s.Try(storetest.Write(t, "second.zip", storetest.Zip(items(delta, `<Item ID="y" ItemCost="1,5"/>`))))
	s.call("GET /api/v1/problems", nil, http.StatusOK, `"id":1,"kind":"partial"`, `"advice":"mend the rejects`, `"since":`)
	for _, page := range []string{"GET /", "GET /problems"} {
		answer := s.ask(page, nil, "Authorization", "Bearer "+token)
		if !strings.Contains(answer.body, `<a href="/imports/1">&lt;b&gt;.zip`) || strings.Contains(answer.body, "dimp status") {
			t.Errorf("%s:\n%s", page, answer.body)
		}
	}
	byReader := s.ask("POST /api/v1/problems/1/ack?reason=mine", nil, "Authorization", "Bearer "+readToken)
	if byReader.StatusCode != http.StatusForbidden {
		t.Errorf("a reader got %s", byReader.Status)
	}
	s.call("POST /api/v1/problems/1/ack", nil, http.StatusBadRequest, "give a reason")
	s.call("POST /api/v1/problems/9/ack?reason=none", nil, http.StatusNotFound)
	s.call("POST /api/v1/problems/1/ack", []byte(`{"reason":"withdrawn"}`), http.StatusOK, `"problems":[{"id":2`)
	s.expectVerdict("needs_attention")

	b := newBrowser(s)
	b.signIn()
	b.press("Problems")
	b.see("closes by itself")
	b.press("Acknowledge…")
	b.do(chromedp.KeyEvent(kb.Tab))
	b.write("a test item")
	b.see("No problem is open")
	b.see("a test item")
	b.press("Today")
	b.see("What is still missing has been acknowledged")
	s.expectVerdict("all_in", `"acknowledged":2`)
	s.call("GET /api/v1/problems/acknowledged", nil, http.StatusOK, `"reason":"withdrawn"`, `"by":"`)
}
