// Package jobs runs named jobs on schedules, with their state and history in
// PostgreSQL.
//
// A timer only prompts a check. Whether a job is due is decided from its row, under
// its advisory lock. So runs never overlap, even across processes, each time due
// gives one run, and one that was missed or cut off is made up.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/retry"
)

// Job is work that can be cut off at any point, and run again.
type Job struct {
	Name, Description string
	Schedule          Schedule
	// Disabled is the job's state until an operator enables or disables it.
	Disabled bool
	// Gated means that while the job is disabled, lists leave it out and not even an operator can start it.
	Gated bool
	// Run does the work, and says in one line what it did. After an error it is tried again.
	Run func(context.Context) (summary string, err error)
}

// Runner runs the jobs of one process.
type Runner struct {
	Pool *pgxpool.Pool
	Zone *time.Location
	Log  *slog.Logger
	Jobs []Job
	// Now is the clock. Nil is the real one.
	Now func() time.Time
}

func (r *Runner) now() time.Time {
	if r.Now != nil {
		return r.Now()
	}
	return time.Now()
}

func (r *Runner) job(name string) (Job, bool) {
	if i := slices.IndexFunc(r.Jobs, func(j Job) bool { return j.Name == name }); i >= 0 {
		return r.Jobs[i], true
	}
	return Job{}, false
}

// timer gives gocron a Schedule's times.
type timer struct {
	schedule Schedule
	zone     *time.Location
}

func (timer) IsValid(string, *time.Location, time.Time) error { return nil }

func (t timer) Next(after time.Time) time.Time {
	if next := t.schedule.Next(after, t.zone); !next.IsZero() {
		return next
	}
	return after.AddDate(100, 0, 0) // gocron needs a time, even for a job that is never due
}

// Serve runs jobs as they fall due until ctx ends, and then waits for them to
// stop. Call Declare first.
func (r *Runner) Serve(ctx context.Context) error {
	scheduler, err := gocron.NewScheduler(gocron.WithLocation(r.Zone), gocron.WithStopTimeout(time.Minute))
	if err != nil {
		return err
	}
	timers := map[string]gocron.Job{}
	for _, job := range r.Jobs {
		timers[job.Name], err = scheduler.NewJob(
			gocron.CronJob(job.Schedule.String(), true),
			gocron.NewTask(func() { r.runIfDue(ctx, job) }),
			gocron.WithName(job.Name),
			gocron.WithCronImplementation(timer{job.Schedule, r.Zone}),
			gocron.WithSingletonMode(gocron.LimitModeReschedule),
		)
		if err != nil {
			return errors.Join(fmt.Errorf("schedule %s: %w", job.Name, err), scheduler.Shutdown())
		}
	}
	scheduler.Start()
	for ctx.Err() == nil {
		err := r.watch(ctx, timers)
		if ctx.Err() == nil {
			r.Log.Warn("jobs wait for the database", "error", err)
			_ = retry.Wait(ctx, checkInterval) // the loop sees the end of ctx
		}
	}
	return scheduler.Shutdown()
}

// checkInterval is how often a server reads the jobs' states, unless it is woken sooner.
const checkInterval = 2 * time.Second

// watch starts the jobs that are due although no timer has fired: those requested, cut off, or
// missed while the machine or the database was down. It returns when ctx ends or its connection is lost.
func (r *Runner) watch(ctx context.Context, timers map[string]gocron.Job) error {
	conn, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	announce := fmt.Sprintf("listen %s; select pg_advisory_lock_shared(%d, 0)", wakeChannel, database.ServingLock)
	if _, err := conn.Exec(ctx, announce); err != nil {
		return err
	}
	for {
		all, err := queryStates(ctx, conn, "")
		if err != nil {
			return err
		}
		for _, s := range all {
			job, found := r.job(s.Name)
			if found && !s.Running && r.whyDue(job, s) != "" {
				_ = timers[s.Name].RunNow() // if it is busy, the next check asks again
			}
		}
		waitCtx, cancel := context.WithTimeout(ctx, checkInterval)
		_, err = conn.WaitForNotification(waitCtx)
		cancel()
		if ctx.Err() != nil || conn.IsClosed() {
			return err
		}
	}
}

func (r *Runner) connect(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, r.Pool.Config().ConnConfig)
}

// whyDue returns the cause for which a job is due, or "" if it is not.
func (r *Runner) whyDue(job Job, s State) string {
	now := r.now()
	next := job.Schedule.Next(s.lastStarted, r.Zone)
	// A run that was recorded while the clock was far ahead must not put off all others.
	clockWasAhead := s.lastStarted.Sub(now) > 24*time.Hour
	switch {
	case s.requested:
		return byOperator
	case !s.Enabled:
		return ""
	case !next.IsZero() && (!next.After(now) || clockWasAhead):
		return bySchedule
	case s.owed && (s.retryAt == nil || !s.retryAt.After(now)):
		return byRetry
	}
	return ""
}

func (r *Runner) runIfDue(ctx context.Context, job Job) {
	_, err := r.run(ctx, job, ifDue)
	if err != nil && !errors.Is(err, ErrRunning) && ctx.Err() == nil {
		r.Log.Error("job could not be run", "job", job.Name, "error", err)
	}
}
