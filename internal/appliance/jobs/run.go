package jobs

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"runtime/debug"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/retry"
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
const (
	bySchedule = "schedule"
	byRetry    = "retry"
	byOperator = "operator"
	byFlow     = "flow"
)

// ifDue is given in place of a cause, to run a job only if its state calls for that.
const ifDue = ""

// failedJobRetry says when a scheduled job that has failed runs again.
var failedJobRetry = retry.Policy{First: 10 * time.Second, Longest: 30 * time.Minute, Growth: retry.Doubling}

// keptRuns is how many earlier runs of each job stay in its history.
const keptRuns = 1000

type causeKey struct{}

// IsRetry reports whether the job that was given ctx runs because its last run failed or was cut off.
func IsRetry(ctx context.Context) bool { return ctx.Value(causeKey{}) == byRetry }

// IsStopped reports whether an operator has ended a job's ctx.
func IsStopped(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errStopped) }

var errStopped = errors.New("an operator stopped it")

// run runs a job, and returns the run's ID, or 0 if it was not due. One connection holds
// the job's lock and listens for a stop. If that connection is lost, the job is cut off.
func (r *Runner) run(ctx context.Context, job Job, cause string) (id int64, _ error) {
	conn, err := r.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "listen "+stopChannel); err != nil {
		return 0, err
	}
	if err := lockJob(ctx, conn, job.Name); err != nil {
		return 0, err
	}
	state, err := stateOf(ctx, conn, job.Name)
	if err != nil {
		return 0, err
	}
	if cause == ifDue {
		cause = r.whyDue(job, state)
	} else {
		err = state.CanStart()
	}
	if err != nil || cause == "" {
		return 0, err
	}
	id, err = r.recordStart(ctx, conn, job, cause)
	if err != nil {
		return 0, err
	}
	ended := execute(ctx, conn, job, cause)
	return id, r.recordEnd(ctx, job, id, ended, state.failures)
}

// lockJob takes a job's lock until conn is closed, or fails with ErrRunning.
func lockJob(ctx context.Context, conn *pgx.Conn, name string) error {
	// The key is kept positive, so that queryStates can compare it with what pg_locks shows.
	const sql = "select pg_try_advisory_lock($1, hashtext($2) & 2147483647)"
	var locked bool
	if err := conn.QueryRow(ctx, sql, database.JobLock, name).Scan(&locked); err != nil {
		return err
	}
	if !locked {
		return fmt.Errorf("%s %w", name, ErrRunning)
	}
	return nil
}

// recordStart adds a run to the history. The caller holds the job's lock, so any run that
// is still marked as running has crashed.
func (r *Runner) recordStart(ctx context.Context, conn *pgx.Conn, job Job, cause string) (id int64, _ error) {
	err := conn.QueryRow(ctx, `
		with crashed as (
			update dimp.job_run set status = 'interrupted' where job = $1 and status = 'running'
		), old as (
			delete from dimp.job_run
			where job = $1 and status <> 'running'
				and id < (select id from dimp.job_run where job = $1 order by id desc offset $4 limit 1)
		), job as (
			update dimp.job
			set last_started_at = $3, owed = $2 <> 'flow', requested = false, retry_at = null
			where name = $1
		)
		insert into dimp.job_run (job, cause, status, started_at)
		values ($1, $2, 'running', $3)
		returning id`, job.Name, cause, r.now(), keptRuns).Scan(&id)
	return id, err
}

// outcome is how a run has ended.
type outcome struct {
	status, message string
	trouble         string
}

// execute calls a job, and ends its context if conn is told to stop it or is lost.
func execute(ctx context.Context, conn *pgx.Conn, job Job, cause string) outcome {
	noted := &troubles{}
	ctx = context.WithValue(ctx, troublesKey{}, noted)
	jobCtx, cancel := context.WithCancelCause(context.WithValue(ctx, causeKey{}, cause))
	listenerDone := make(chan struct{})
	go func() {
		defer close(listenerDone)
		cancel(awaitStop(jobCtx, conn, job.Name))
	}()
	summary, err := callRecovering(jobCtx, job)
	whyCancelled := context.Cause(jobCtx)
	cancel(nil)
	<-listenerDone

	switch {
	case err == nil:
		return outcome{status: Succeeded, message: summary, trouble: noted.String()}
	case errors.Is(whyCancelled, errStopped):
		return outcome{status: Stopped, message: whyCancelled.Error()}
	case whyCancelled != nil:
		return outcome{status: Interrupted, message: "it was cut off, and will be run again"}
	}
	return outcome{status: Failed, message: err.Error()}
}

// awaitStop returns errStopped once an operator stops a job, or the error that ends the wait.
func awaitStop(ctx context.Context, conn *pgx.Conn, job string) error {
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if notification.Payload == job {
			return errStopped
		}
	}
}

// callRecovering keeps one job's panic from ending the others.
func callRecovering(ctx context.Context, job Job) (summary string, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a fault in dimp: %v\n%s", p, debug.Stack())
		}
	}()
	return job.Run(ctx)
}

// recordEnd logs and stores how a run has ended, even during a shutdown. The job
// stays owed if it was interrupted, or if it has failed and has a schedule.
func (r *Runner) recordEnd(ctx context.Context, job Job, id int64, ended outcome, earlierFailures int) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if ended.status == Failed {
		r.Log.Error("job failed", "job", job.Name, "error", ended.message)
	} else {
		r.Log.Info("job ended", "job", job.Name, "status", ended.status, "summary", ended.message)
	}
	scheduled := job.Schedule != Schedule{}
	delay := failedJobRetry.Delay(retry.Streak{Failures: earlierFailures + 1})
	const sql = `
		with run as (
			update dimp.job_run set status = $3::text, message = $4, finished_at = $5, trouble = $8 where id = $2
		)
		update dimp.job
		set owed = owed and ($3 = 'interrupted' or $3 = 'failed' and $6),
			failures = case $3 when 'failed' then failures + 1 else 0 end,
			retry_at = case $3 when 'failed' then $5::timestamptz + $7::interval end
		where name = $1`
	return pgx.BeginFunc(ctx, r.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, sql,
			job.Name, id, ended.status, database.Text(ended.message), r.now(), scheduled, delay, database.Text(ended.trouble))
		if err != nil {
			return err
		}
		return reportEnd(ctx, tx, job, ended)
	})
}

// reportEnd opens a problem for a job that has failed. Only a run that succeeds closes it.
func reportEnd(ctx context.Context, tx pgx.Tx, job Job, ended outcome) error {
	if ended.status == Succeeded {
		return problems.Close(ctx, tx, problems.JobFailed, job.Name)
	}
	if ended.status != Failed {
		return nil
	}
	advice := "mend the cause, and run it again"
	if job.Schedule != (Schedule{}) {
		advice = "mend the cause; it is tried again by itself, or run it now"
	}
	cause, _, _ := strings.Cut(ended.message, "\n") // the job's page has the rest
	return problems.Open(ctx, tx, problems.Problem{
		Kind:    problems.JobFailed,
		Subject: job.Name,
		Message: fmt.Sprintf("the job %s failed, so its work is not done: %s", job.Name, cause),
		Advice:  advice,
		Command: "dimp jobs run " + job.Name,
		Page:    "/jobs/" + url.PathEscape(job.Name),
		Reminds: true,
	})
}

// RunWithin runs a job in this process, once it is free, as a part of other work.
// If it fails or is cut off, it is for that work to try again.
func (r *Runner) RunWithin(ctx context.Context, name string) (summary string, _ error) {
	job, found := r.job(name)
	if !found {
		return "", noSuchJob(name, "dimp jobs list --all names them")
	}
	id, err := r.run(ctx, job, byFlow)
	for errors.Is(err, ErrRunning) {
		time.Sleep(200 * time.Millisecond)
		id, err = r.run(ctx, job, byFlow)
	}
	if err != nil {
		return "", err
	}
	run, err := GetRun(ctx, r.Pool, id)
	if err != nil {
		return "", err
	}
	if run.Status != Succeeded {
		return run.Message, errors.New(run.Message)
	}
	if run.Trouble != "" {
		NoteTrouble(ctx, run.Trouble)
	}
	return run.Message, nil
}

// RunNow runs a job once, whether or not its schedule is enabled, and waits for it. If a
// dimp serve is up, that runs it, with its settings.
func (r *Runner) RunNow(ctx context.Context, name string) (Run, error) {
	before, err := stateOf(ctx, r.Pool, name)
	if err != nil {
		return Run{}, err
	}
	var lastID int64
	if before.LastRun != nil {
		lastID = before.LastRun.ID
	}
	// A server may come or go during the wait, so each round asks anew who is to run the job.
	requested := false
	for {
		state, err := stateOf(ctx, r.Pool, name)
		if err != nil {
			return Run{}, err
		}
		run, err := r.operatorRunAfter(ctx, name, lastID)
		if !errors.Is(err, pgx.ErrNoRows) {
			return run, err
		}
		if !state.Served {
			if err := r.runHere(ctx, name); err != nil {
				return Run{}, err
			}
			ctx = context.WithoutCancel(ctx) // to read how it ended
			continue
		}
		if !requested {
			if err := Request(ctx, r.Pool, name); err != nil {
				return Run{}, err
			}
			requested = true
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// operatorRunAfter returns the first run after some ID that an operator asked for and that has ended.
func (r *Runner) operatorRunAfter(ctx context.Context, name string, id int64) (Run, error) {
	rows, _ := r.Pool.Query(ctx, selectRuns+`
		where job = $1 and id > $2 and cause = $3 and status <> 'running'
		order by id limit 1`, name, id, byOperator)
	return pgx.CollectOneRow(rows, pgx.RowToStructByPos[Run])
}

// runHere runs a job for an operator in this process.
func (r *Runner) runHere(ctx context.Context, name string) error {
	job, found := r.job(name)
	if !found {
		return fmt.Errorf("%s is not set up by these settings, and no dimp serve is running", name)
	}
	_, err := r.run(ctx, job, byOperator)
	return err
}
