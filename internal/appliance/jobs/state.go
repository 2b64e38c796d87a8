package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/internal/database"
)

// The channels on which servers are told to act.
const (
	wakeChannel, stopChannel = "dimp_job_wake", "dimp_job_stop"
)

// What can be the matter with a command for a job.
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

	lastStarted     time.Time
	retryAt         *time.Time
	requested, owed bool
	gated           bool
}

// Hidden reports whether lists leave the job out, unless all are asked for.
func (s State) Hidden() bool { return s.gated && !s.Enabled }

// CanStart returns ErrDisabled for a job that refuses to.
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
}

const selectRuns = "select id, job, cause, status, started_at, finished_at, message from dimp.job_run "

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Declare records the runner's jobs. A command leaves a running server's as they
// are, since it may have been given other settings.
func (r *Runner) Declare(ctx context.Context, server bool) error {
	return pgx.BeginFunc(ctx, r.Pool, func(tx pgx.Tx) error {
		known, err := states(ctx, tx, "")
		if err != nil {
			return err
		}
		var batch pgx.Batch
		batch.Queue("lock dimp.job in share row exclusive mode")
		batch.Queue("update dimp.job set offered = false where $1", server)
		for _, job := range r.Jobs {
			batch.Queue(`
				insert into dimp.job (name, description, schedule, time_zone, enabled_by_default, known_since, last_started_at, gated) values ($1, $2, $3, $4, $5, $6, $6, $8)
				on conflict (name) do update set description = $2, schedule = $3, time_zone = $4, enabled_by_default = $5, gated = $8, offered = true, 
					retry_at = case when not $9 then job.retry_at end where $7`,
				job.Name, job.Description, job.Schedule.String(), r.Zone.String(), !job.Disabled, r.now(), server || len(known) == 0 || !known[0].Served, job.Gated, server)
		}
		return tx.SendBatch(ctx, &batch).Close()
	})
}

// List returns every job.
func List(ctx context.Context, pool *pgxpool.Pool) ([]State, error) { return states(ctx, pool, "") }

// Get returns one job.
func Get(ctx context.Context, pool *pgxpool.Pool, name string) (State, error) {
	return stateOf(ctx, pool, name)
}

func stateOf(ctx context.Context, db querier, name string) (State, error) {
	found, err := states(ctx, db, name)
	if err != nil {
		return State{}, err
	} else if len(found) == 0 || name == "" {
		return State{}, fmt.Errorf("%w as %q; dimp jobs list names them", ErrNoJob, name)
	}
	return found[0], nil
}

func states(ctx context.Context, db querier, name string) ([]State, error) {
	rows, _ := db.Query(ctx, `
		with held as (select classid::bigint as class, objid::bigint as key from pg_locks
			where locktype = 'advisory' and objsubid = 2 and granted and database = (select oid from pg_database where datname = current_database()))
		select name, description, schedule, time_zone, coalesce(enabled, enabled_by_default), last_started_at, retry_at, requested, owed, gated,
			exists (select from held where class = $2 and key = hashtext(name) & 2147483647), exists (select from held where class = $3),
			(select to_json(r) from dimp.job_run r where job = name order by id desc limit 1)
		from dimp.job where offered and $1 in ('', name) order by name`, name, database.JobLock, database.ServingLock)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s State, err error) {
		var zoneName string
		if err := row.Scan(&s.Name, &s.Description, &s.Schedule, &zoneName, &s.Enabled, &s.lastStarted, &s.retryAt, &s.requested, &s.owed, &s.gated, &s.Running, &s.Served, &s.LastRun); err != nil {
			return s, err
		}
		if s.LastRun != nil && s.LastRun.Status == Running && !s.Running {
			s.LastRun.Status = Interrupted
		}
		schedule, _ := ParseSchedule(s.Schedule) // it was parsed before it was stored
		if zone, err := time.LoadLocation(zoneName); err == nil && s.Enabled {
			s.NextRun = schedule.Next(s.lastStarted, zone)
		}
		if s.Enabled && s.owed && s.retryAt != nil && s.retryAt.Before(s.NextRun) {
			s.NextRun = *s.retryAt
		}
		return s, nil
	})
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

// Enable records an operator's choice.
func Enable(ctx context.Context, pool *pgxpool.Pool, name string, enabled bool) error {
	return change(ctx, pool, name, fmt.Sprint("enabled = ", enabled))
}

// Request has dimp serve run a job as soon as it can.
func Request(ctx context.Context, pool *pgxpool.Pool, name string) error {
	if s, err := stateOf(ctx, pool, name); err == nil && s.Hidden() {
		return s.CanStart()
	}
	return change(ctx, pool, name, "requested = true")
}

func change(ctx context.Context, pool *pgxpool.Pool, name, assignment string) error {
	_, err := stateOf(ctx, pool, name)
	if err == nil {
		_, err = pool.Exec(ctx, "with changed as (update dimp.job set "+assignment+" where name = $1) select pg_notify($2, '')", name, wakeChannel)
	}
	return err
}

// Stop tells the process that runs a job to stop it.
func Stop(ctx context.Context, pool *pgxpool.Pool, name string) error {
	s, err := stateOf(ctx, pool, name)
	if err != nil {
		return err
	} else if !s.Running {
		return fmt.Errorf("%s %w", name, ErrNotRunning)
	}
	_, err = pool.Exec(ctx, "select pg_notify($1, $2)", stopChannel, name)
	return err
}
