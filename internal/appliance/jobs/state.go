package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/fault"
)

// The channels on which servers are told to act.
const (
	wakeChannel = "dimp_job_wake"
	stopChannel = "dimp_job_stop"
)

// The reasons for which a command for a job is refused.
var (
	ErrNoJob      = errors.New("there is no such job")
	ErrRunning    = errors.New("is running already")
	ErrNotRunning = errors.New("is not running")
	ErrDisabled   = errors.New("is disabled, and does not start until it is enabled")
)

// State is a job as the database has it.
type State struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Schedule    string `json:"schedule"`
	Enabled     bool   `json:"enabled"`
	Running     bool   `json:"running"`
	// Served is set while a dimp serve is up to run it.
	Served  bool      `json:"served"`
	NextRun time.Time `json:"next_run,omitzero"`
	LastRun *Run      `json:"last_run,omitempty"`

	lastStarted time.Time
	failures    int // since the last run that did not fail
	retryAt     *time.Time
	requested   bool // an operator has asked for a run
	owed        bool // a run has begun and has not been completed, so it must be made up
	gated       bool
}

// Hidden reports whether lists leave the job out, unless all are asked for.
func (s State) Hidden() bool { return s.gated && !s.Enabled }

// Underway reports whether the job is running, or a server is about to run it as asked.
func (s State) Underway() bool { return s.Running || s.requested && s.Served }

// CanStart returns ErrDisabled for a gated job that is disabled.
func (s State) CanStart() error {
	if s.Hidden() {
		return fmt.Errorf("%s %w", s.Name, ErrDisabled)
	}
	return nil
}

// Run is one run of a job.
type Run struct {
	ID         int64      `json:"id"`
	Job        string     `json:"job"`
	Cause      string     `json:"cause"`
	Status     string     `json:"status"`
	StartedAt  time.Time  `json:"started_at"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`
	Message    string     `json:"message"`
	// Trouble is what went wrong with the work of a run whose Status is Succeeded, if anything did.
	Trouble string `json:"trouble,omitempty"`
}

const selectRuns = "select id, job, cause, status, started_at, finished_at, message, trouble from dimp.job_run "

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Declare records the runner's jobs. A server's declaration replaces all others. A command
// only adds to those of a running server, which may have been given other settings.
func (r *Runner) Declare(ctx context.Context, server bool) error {
	return pgx.BeginFunc(ctx, r.Pool, func(tx pgx.Tx) error {
		known, err := queryStates(ctx, tx, "")
		if err != nil {
			return err
		}
		served := len(known) > 0 && known[0].Served
		overwrite := server || !served
		var batch pgx.Batch
		batch.Queue("lock dimp.job in share row exclusive mode")
		batch.Queue("update dimp.job set offered = false where $1", server)
		for _, job := range r.Jobs {
			// A server that starts does not wait out the delay after a failure.
			batch.Queue(`
				insert into dimp.job (name, description, schedule, time_zone, enabled_by_default, known_since, last_started_at, gated)
				values ($1, $2, $3, $4, $5, $6, $6, $7)
				on conflict (name) do update
				set description = $2, schedule = $3, time_zone = $4, enabled_by_default = $5, gated = $7, offered = true,
					retry_at = case when not $8 then job.retry_at end
				where $9`,
				job.Name, job.Description, job.Schedule.String(), r.Zone.String(), !job.Disabled, r.now(), job.Gated,
				server, overwrite)
		}
		return tx.SendBatch(ctx, &batch).Close()
	})
}

// List returns every job.
func List(ctx context.Context, pool *pgxpool.Pool) ([]State, error) {
	return queryStates(ctx, pool, "")
}

// Get returns one job.
func Get(ctx context.Context, pool *pgxpool.Pool, name string) (State, error) {
	return stateOf(ctx, pool, name)
}

func stateOf(ctx context.Context, db querier, name string) (State, error) {
	found, err := queryStates(ctx, db, name)
	if err != nil {
		return State{}, err
	}
	if len(found) == 0 || name == "" {
		return State{}, noSuchJob(name, "dimp jobs list names them")
	}
	return found[0], nil
}

func noSuchJob(name, advice string) error {
	return &fault.Fault{Code: "no_such_job", Text: fmt.Sprintf("%v as %q", ErrNoJob, name), Advice: advice, Cause: ErrNoJob}
}

// queryStates returns the state of one job, or of all if name is "". The advisory locks tell
// whether a job is running and whether a server is up, since no crash can leave them behind.
func queryStates(ctx context.Context, db querier, name string) ([]State, error) {
	rows, _ := db.Query(ctx, `
		with granted_lock as (
			select classid::bigint as class, objid::bigint as key
			from pg_locks
			where locktype = 'advisory' and objsubid = 2 and granted
				and database = (select oid from pg_database where datname = current_database())
		)
		select name, description, schedule, time_zone, coalesce(enabled, enabled_by_default),
			last_started_at, failures, retry_at, requested, owed, gated,
			exists (select from granted_lock where class = $2 and key = hashtext(name) & 2147483647) as running,
			exists (select from granted_lock where class = $3) as served,
			(select to_json(r) from dimp.job_run r where job = name order by id desc limit 1) as last_run
		from dimp.job
		where offered and $1 in ('', name)
		order by name`, name, database.JobLock, database.ServingLock)
	return pgx.CollectRows(rows, scanState)
}

func scanState(row pgx.CollectableRow) (State, error) {
	var s State
	var zoneName string
	err := row.Scan(&s.Name, &s.Description, &s.Schedule, &zoneName, &s.Enabled,
		&s.lastStarted, &s.failures, &s.retryAt, &s.requested, &s.owed, &s.gated,
		&s.Running, &s.Served, &s.LastRun)
	if err != nil {
		return s, err
	}
	if s.LastRun != nil && s.LastRun.Status == Running && !s.Running { // its process has died
		s.LastRun.Status = Interrupted
	}
	s.NextRun = s.nextRun(zoneName)
	return s, nil
}

// nextRun returns when the job is next due, by its schedule or for a retry, or zero if that is not known.
func (s State) nextRun(zoneName string) time.Time {
	zone, err := time.LoadLocation(zoneName)
	if err != nil || !s.Enabled {
		return time.Time{}
	}
	schedule, _ := ParseSchedule(s.Schedule) // it was parsed before it was stored
	next := schedule.Next(s.lastStarted, zone)
	if s.owed && s.retryAt != nil && s.retryAt.Before(next) {
		return *s.retryAt
	}
	return next
}

// History returns the runs of a job, or of all if name is "", the newest first.
func History(ctx context.Context, pool *pgxpool.Pool, name string, limit, offset int) ([]Run, error) {
	if name != "" {
		if _, err := stateOf(ctx, pool, name); err != nil {
			return nil, err
		}
	}
	rows, _ := pool.Query(ctx, selectRuns+"where $1 in ('', job) order by id desc limit $2 offset $3", name, limit, offset)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Run])
}

// ErrNoRun says that a run's ID is unknown, or that the run is no longer kept.
var ErrNoRun = errors.New("there is no such run")

// GetRun returns one run.
func GetRun(ctx context.Context, pool *pgxpool.Pool, id int64) (Run, error) {
	rows, _ := pool.Query(ctx, selectRuns+"where id = $1", id)
	run, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Run])
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNoRun
	}
	return run, err
}

// Enable records that an operator has enabled or disabled a job.
func Enable(ctx context.Context, pool *pgxpool.Pool, name string, enabled bool) error {
	return change(ctx, pool, name, fmt.Sprint("enabled = ", enabled))
}

// Start is Request for a person, who may ask twice by mistake. It does nothing
// if the job is running, or has been asked to run.
func Start(ctx context.Context, pool *pgxpool.Pool, name string) error {
	s, err := stateOf(ctx, pool, name)
	if err != nil {
		return err
	}
	if err := s.CanStart(); err != nil {
		return err
	}
	if s.requested || s.LastRun != nil && s.LastRun.Status == Running {
		return nil
	}
	// If last_started_at has changed, a run has begun since the state was read.
	_, err = pool.Exec(ctx, `
		with changed as (update dimp.job set requested = true where name = $1 and last_started_at = $2)
		select pg_notify($3, '')`, name, s.lastStarted, wakeChannel)
	return err
}

// Request has dimp serve run a job as soon as it can. If the job is running, it
// runs once more afterwards, since the run under way may have missed the new work.
func Request(ctx context.Context, pool *pgxpool.Pool, name string) error {
	if s, err := stateOf(ctx, pool, name); err == nil && s.Hidden() {
		return s.CanStart()
	}
	return change(ctx, pool, name, "requested = true")
}

// change applies an SQL assignment to a job's row, and wakes the servers.
func change(ctx context.Context, pool *pgxpool.Pool, name, assignment string) error {
	if _, err := stateOf(ctx, pool, name); err != nil {
		return err
	}
	_, err := pool.Exec(ctx, `
		with changed as (update dimp.job set `+assignment+` where name = $1)
		select pg_notify($2, '')`, name, wakeChannel)
	return err
}

// Stop tells the process that runs a job to stop it.
func Stop(ctx context.Context, pool *pgxpool.Pool, name string) error {
	s, err := stateOf(ctx, pool, name)
	if err != nil {
		return err
	}
	if !s.Running {
		return fmt.Errorf("%s %w", name, ErrNotRunning)
	}
	_, err = pool.Exec(ctx, "select pg_notify($1, $2)", stopChannel, name)
	return err
}
