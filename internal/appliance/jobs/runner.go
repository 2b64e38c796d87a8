// Package jobs runs named jobs on schedules, with their state and history in
// PostgreSQL.
//
// Timers only prompt a look. Whether a job is due is decided from its row, under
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
)

// Job is work that can be cut off at any point, and run again.
type Job struct {
	Name, Description string
	Schedule          Schedule
	// Disabled holds until an operator chooses.
	Disabled bool
	// Gated has a job that is disabled left out of lists, and refuse to start.
	Gated bool
	// Run says in a line what it did. After an error it is tried again.
	Run func(context.Context) (summary string, err error)
}

// Runner runs the jobs of one process.
type Runner struct {
	Pool *pgxpool.Pool
	Zone *time.Location
	Log  *slog.Logger
	Jobs []Job
	// Failed, if set, is told of each run that fails.
	Failed func(ctx context.Context, job string, err error)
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
	return after.AddDate(100, 0, 0)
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
		timers[job.Name], err = scheduler.NewJob(gocron.CronJob(job.Schedule.String(), true), gocron.NewTask(func() { r.runIfDue(ctx, job) }),
			gocron.WithName(job.Name), gocron.WithCronImplementation(timer{job.Schedule, r.Zone}), gocron.WithSingletonMode(gocron.LimitModeReschedule))
		if err != nil {
			return errors.Join(fmt.Errorf("schedule %s: %w", job.Name, err), scheduler.Shutdown())
		}
	}
	scheduler.Start()
	for ctx.Err() == nil {
		if err := r.watch(ctx, timers); ctx.Err() == nil {
			r.Log.Warn("jobs wait for the database", "error", err)
			select {
			case <-ctx.Done():
			case <-time.After(lookEvery):
			}
		}
	}
	return scheduler.Shutdown()
}

const lookEvery = 2 * time.Second

// watch prompts the jobs that are due without their timers: those requested,
// cut off, or missed while the machine or the database was down.
func (r *Runner) watch(ctx context.Context, timers map[string]gocron.Job) error {
	conn, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, fmt.Sprintf("listen %s; select pg_advisory_lock_shared(%d, 0)", wakeChannel, database.ServingLock)); err != nil {
		return err
	}
	for {
		all, err := states(ctx, conn, "")
		if err != nil {
			return err
		}
		for _, s := range all {
			if job, ours := r.job(s.Name); ours && !s.Running && r.cause(job, s) != "" {
				_ = timers[s.Name].RunNow() // if it is busy, the next look asks again
			}
		}
		wait, stop := context.WithTimeout(ctx, lookEvery)
		_, err = conn.WaitForNotification(wait)
		if stop(); ctx.Err() != nil || conn.IsClosed() {
			return err
		}
	}
}

func (r *Runner) connect(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, r.Pool.Config().ConnConfig)
}

// cause returns why a job is due, or "".
func (r *Runner) cause(job Job, s State) string {
	now := r.now()
	next := job.Schedule.Next(s.lastStarted, r.Zone)
	switch {
	case s.requested:
		return byOperator
	case !s.Enabled:
		return ""
	case !next.IsZero() && (!next.After(now) || s.lastStarted.Sub(now) > 24*time.Hour): // or the clock was once far ahead
		return bySchedule
	case s.owed && (s.retryAt == nil || !s.retryAt.After(now)):
		return byRetry
	}
	return ""
}

func (r *Runner) runIfDue(ctx context.Context, job Job) {
	if _, err := r.run(ctx, job, ""); err != nil && !errors.Is(err, ErrRunning) && ctx.Err() == nil {
		r.Log.Error("job could not be run", "job", job.Name, "error", err)
	}
}
