package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
)

// The statuses of a Run.
const (
	Running     = "running"
	Succeeded   = "succeeded"
	Failed      = "failed"
	Stopped     = "stopped"     // by an operator
	Interrupted = "interrupted" // by a shutdown or a crash
)

// The causes of a Run.
const bySchedule, byRetry, byOperator, byFlow = "schedule", "retry", "operator", "flow"

const keptRuns = 1000

type causeKey struct{}

// IsRetry reports whether a job runs, with ctx, because it failed or was cut off.
func IsRetry(ctx context.Context) bool { return ctx.Value(causeKey{}) == byRetry }

// IsStopped reports whether an operator has ended a job's ctx.
func IsStopped(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errStopped) }

var errStopped = errors.New("an operator stopped it")

// run runs a job if it is due or is given a cause, and returns the run's ID or 0. One
// connection holds the job's lock and listens for a stop; if that is lost, so is
// the right to run.
func (r *Runner) run(ctx context.Context, job Job, cause string) (id int64, _ error) {
	conn, err := r.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	var free bool
	if _, err := conn.Exec(ctx, "listen "+stopChannel); err != nil {
		return 0, err
	}
	if err := conn.QueryRow(ctx, "select pg_try_advisory_lock($1, hashtext($2) & 2147483647)", database.JobLock, job.Name).Scan(&free); err != nil {
		return 0, err
	} else if !free {
		return 0, fmt.Errorf("%s %w", job.Name, ErrRunning)
	}
	s, err := stateOf(ctx, conn, job.Name)
	if cause == "" {
		cause = r.cause(job, s)
	} else if err == nil {
		err = s.CanStart()
	}
	if err != nil || cause == "" {
		return 0, err
	}
	if err := conn.QueryRow(ctx, `
		with dead as (update dimp.job_run set status = 'interrupted' where job = $1 and status = 'running'),
		old as (delete from dimp.job_run where job = $1 and status <> 'running'
			and id < (select id from dimp.job_run where job = $1 order by id desc offset $4 limit 1)),
		job as (update dimp.job set last_started_at = $3, owed = $2 <> 'flow', requested = false, retry_at = null where name = $1)
		insert into dimp.job_run (job, cause, status, started_at) values ($1, $2, 'running', $3) returning id`,
		job.Name, cause, r.now(), keptRuns).Scan(&id); err != nil {
		return 0, err
	}

	working, stop := context.WithCancelCause(context.WithValue(ctx, causeKey{}, cause))
	listening := make(chan struct{})
	go func() {
		defer close(listening)
		stop(awaitStop(working, conn, job.Name))
	}()
	summary, failure := safely(working, job)
	reason := context.Cause(working)
	stop(nil)
	<-listening

	status := Succeeded
	switch {
	case failure == nil:
	case errors.Is(reason, errStopped):
		status, summary = Stopped, reason.Error()
	case reason != nil:
		status, summary = Interrupted, "it was cut off, and will be run again"
	default:
		status, summary = Failed, failure.Error()
	}
	return id, r.finish(ctx, job, id, status, summary, failure)
}

func awaitStop(ctx context.Context, conn *pgx.Conn, job string) error {
	for {
		if n, err := conn.WaitForNotification(ctx); err != nil {
			return err
		} else if n.Payload == job {
			return errStopped
		}
	}
}

// safely keeps one job's panic from ending the others.
func safely(ctx context.Context, job Job) (summary string, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a fault in dimp: %v\n%s", p, debug.Stack())
		}
	}()
	return job.Run(ctx)
}

func (r *Runner) finish(ctx context.Context, job Job, id int64, status, summary string, failure error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if status != Failed {
		r.Log.Info("job ended", "job", job.Name, "status", status, "summary", summary)
	} else if r.Log.Error("job failed", "job", job.Name, "error", summary); r.Failed != nil {
		r.Failed(ctx, job.Name, failure)
	}
	_, err := r.Pool.Exec(ctx, `
		with run as (update dimp.job_run set status = $3::text, message = $4, finished_at = $5 where id = $2)
		update dimp.job set owed = owed and ($3 = 'interrupted' or $3 = 'failed' and $6),
			failures = case $3 when 'failed' then failures + 1 else 0 end,
			retry_at = case $3 when 'failed' then $5::timestamptz + least(interval '10s' * 2 ^ least(failures, 10), '30min') end
		where name = $1`, job.Name, id, status, strings.ToValidUTF8(strings.ReplaceAll(summary, "\x00", ""), "?"), r.now(), job.Schedule != Schedule{})
	return err
}

// RunWithin runs a job in this process, once it is free, as a part of other work.
// If it fails or is cut off, it is for that work to try again.
func (r *Runner) RunWithin(ctx context.Context, name string) (summary string, _ error) {
	job, ours := r.job(name)
	if !ours {
		return "", fmt.Errorf("%w as %q; dimp jobs list --all names them", ErrNoJob, name)
	}
	id, err := r.run(ctx, job, byFlow)
	for ; errors.Is(err, ErrRunning); id, err = r.run(ctx, job, byFlow) {
		time.Sleep(200 * time.Millisecond)
	}
	if err != nil {
		return "", err
	}
	run, err := GetRun(ctx, r.Pool, id)
	if err == nil && run.Status != Succeeded {
		err = errors.New(run.Message)
	}
	return run.Message, err
}

// RunNow runs a job once, whether or not its schedule is enabled, and waits for it. If a
// dimp serve is up, that runs it, with its settings.
func (r *Runner) RunNow(ctx context.Context, name string) (Run, error) {
	s, err := stateOf(ctx, r.Pool, name)
	if err != nil {
		return Run{}, err
	}
	var last int64
	if s.LastRun != nil {
		last = s.LastRun.ID
	}
	for asked := false; ; {
		if s, err = stateOf(ctx, r.Pool, name); err != nil {
			return Run{}, err
		}
		var done Run
		rows, _ := r.Pool.Query(ctx, selectRuns+"where job = $1 and id > $2 and cause = $3 and status <> 'running' order by id limit 1", name, last, byOperator)
		if done, err = pgx.CollectOneRow(rows, pgx.RowToStructByPos[Run]); !errors.Is(err, pgx.ErrNoRows) {
			return done, err
		}
		job, ours := r.job(name)
		switch err = nil; {
		case s.Served && !asked:
			asked, err = true, Request(ctx, r.Pool, name)
		case s.Served:
		case !ours:
			err = fmt.Errorf("%s is not set up by these settings, and no dimp serve is running", name)
		default:
			if _, err = r.run(ctx, job, byOperator); err == nil {
				ctx = context.WithoutCancel(ctx) // to read how it ended
				continue
			}
		}
		if err != nil {
			return Run{}, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
