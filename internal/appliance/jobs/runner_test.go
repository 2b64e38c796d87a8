package jobs

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const history = "select cause, status from dimp.job_run order by id"

func newRunner(t *testing.T, s *storetest.Store, now func() time.Time, job Job) *Runner {
	r := &Runner{Pool: s.Pool(), Zone: storetest.Chicago, Log: slog.New(slog.DiscardHandler), Now: now, Jobs: []Job{job}}
	if err := r.Declare(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	return r
}

// serving runs a runner until the returned function is called.
func serving(t *testing.T, r *Runner) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := r.Serve(ctx); err != nil {
			t.Error(err)
		}
	}()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return stop
}

func TestWhenAJobIsDue(t *testing.T) {
	t.Parallel()
	s, ctx := storetest.New(t), t.Context()
	var now time.Time
	var failure error
	runs := 0
	job := Job{Name: "nightly", Schedule: MustSchedule("0 2 * * *"), Run: func(context.Context) (string, error) {
		runs++
		return "", failure
	}}
	look := func(at string, want int) {
		t.Helper()
		now, _ = time.ParseInLocation("2006-01-02 15:04:05", at, storetest.Chicago)
		// Each look is by a process that has just started, and then by another.
		clock := func() time.Time { return now }
		r := &Runner{Pool: s.Pool(), Zone: storetest.Chicago, Log: slog.New(slog.DiscardHandler), Now: clock, Jobs: []Job{job}}
		if err := r.Declare(ctx, false); err != nil {
			t.Fatal(err)
		}
		runs = 0
		r.runIfDue(ctx, job)
		if r.runIfDue(ctx, job); runs != want {
			t.Errorf("at %s it ran %d times, want %d", at, runs, want)
		}
	}
	look("2026-06-01 12:00:00", 0)
	look("2026-06-02 01:59:59", 0)
	look("2026-06-02 02:00:00", 1)
	look("2026-06-02 01:59:00", 0) // the clock was put back
	look("2026-06-02 02:00:01", 0)
	look("2026-06-09 07:00:00", 1) // the machine was off for a week

	failure = errors.New("the disk is full")
	look("2026-06-10 02:00:00", 1)
	look("2026-06-10 02:00:09", 0)
	look("2026-06-10 02:00:10", 1)
	look("2026-06-10 02:00:29", 0)
	failure = nil
	look("2026-06-10 02:00:30", 1)
	look("2026-06-10 09:00:00", 0)

	look("2099-01-01 00:00:00", 1)
	look("2026-06-11 09:00:00", 1) // the clock is right again
	if err := errors.Join(Enable(ctx, s.Pool(), job.Name, false), newRunner(t, s, nil, job).Declare(ctx, true)); err != nil {
		t.Fatal(err)
	}
	look("2026-06-12 09:00:00", 0)
}

func TestTwoServersShareTheRuns(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	var active atomic.Int32
	job := Job{Name: "often", Schedule: MustSchedule("@every 1s"), Run: func(context.Context) (string, error) {
		defer active.Add(-1)
		if active.Add(1) > 1 {
			t.Error("two runs overlap")
		}
		time.Sleep(100 * time.Millisecond)
		return "", nil
	}}
	serving(t, newRunner(t, s, nil, job))
	serving(t, newRunner(t, s, nil, job))
	s.Await("select count(*) >= 3 from dimp.job_run", "t")
	s.Expect("select count(*) = count(distinct date_trunc('second', started_at)) from dimp.job_run", "t")
}

func TestRunStopAndRestart(t *testing.T) {
	t.Parallel()
	s, ctx := storetest.New(t), t.Context()
	started, finish := make(chan bool), make(chan string)
	job := Job{Name: "slow", Run: func(ctx context.Context) (string, error) {
		started <- true
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case what := <-finish:
			if what == "panic" {
				panic(what)
			}
			return what, nil
		}
	}}
	server := newRunner(t, s, nil, job)
	shutDown := serving(t, server)
	command := &Runner{Pool: s.Pool()} // it has no such job itself
	storetest.Await(t, "the server's start", func() bool { state, _ := Get(ctx, command.Pool, "slow"); return state.Served })
	runNow := func(meanwhile func()) Run {
		go func() { <-started; meanwhile() }()
		run, err := command.RunNow(ctx, "slow")
		if err != nil {
			t.Fatal(err)
		}
		return run
	}

	if run := runNow(func() { finish <- "done" }); run.Message != "done" {
		t.Errorf("%+v", run)
	}
	runNow(func() {
		if _, err := server.run(ctx, job, byOperator); !errors.Is(err, ErrRunning) {
			t.Errorf("a second run gives %v", err)
		}
		if err := Stop(ctx, command.Pool, "slow"); err != nil {
			t.Error(err)
		}
	})
	runNow(func() { finish <- "panic" })
	if _, err := command.RunNow(ctx, "slwo"); !errors.Is(err, ErrNoJob) {
		t.Errorf("an unknown job gives %v", err)
	}

	// A run that loses its lock, or its server, is made up.
	runNow(func() {
		_, _ = command.Pool.Exec(ctx, `
			select pg_terminate_backend(pid) from pg_locks
			where classid = $1 and database = (select oid from pg_database where datname = current_database())`, database.JobLock)
	})
	<-started
	shutDown()
	serving(t, newRunner(t, s, nil, job))
	<-started
	finish <- "done"
	s.Await(history,
		"operator|succeeded", "operator|stopped", "operator|failed", "operator|interrupted", "retry|interrupted", "retry|succeeded")
}
