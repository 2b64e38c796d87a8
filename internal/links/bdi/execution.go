package bdi

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/links"
)

// The statuses of an execution, and of its activities.
const (
	ProcessStarted   = "PROCESS_STARTED"
	ProcessCompleted = "PROCESS_COMPLETED"
	ProcessFailed    = "PROCESS_FAILED"
	ProcessStopped   = "PROCESS_STOPPED"
	ProcessHeld      = "PROCESS_HELD"

	activityStarted   = "ACTIVITY_STARTED"
	activityCompleted = "ACTIVITY_COMPLETED"
	activityFailed    = "ACTIVITY_FAILED"
	activitySkipped   = "ACTIVITY_SKIPPED"
	activityHeld      = "ACTIVITY_WAITING_DUE_TO_HOLD"
)

// keptExecutions is how many of a flow's earlier executions stay in the database.
const keptExecutions = 1000

// Word returns a status as one plain word: "failed" for PROCESS_FAILED.
func Word(status string) string {
	if status == activityHeld {
		return "held"
	}
	_, word, _ := strings.Cut(strings.ToLower(status), "_")
	return word
}

// Execution is one run of a flow, with its restarts.
type Execution struct {
	ID         int64             `json:"id"`
	Key        string            `json:"-"`
	Flow       string            `json:"flow"`
	Status     string            `json:"status"`
	Variables  map[string]string `json:"variables"`
	StartedAt  time.Time         `json:"started_at"`
	FinishedAt *time.Time        `json:"finished_at,omitempty"`
	Message    string            `json:"message"`
	Events     []Event           `json:"activities"`
}

// Event records that an activity has started, or how it has ended.
type Event struct {
	ID          int64     `json:"id"`
	Activity    string    `json:"activity"`
	Destination string    `json:"destination,omitempty"`
	Status      string    `json:"status"`
	At          time.Time `json:"at"`
	Message     string    `json:"message"`
}

// Filter selects executions by the fields that are set.
type Filter struct {
	ID            int64
	Flow, Status  string
	From, To      time.Time
	Limit, Offset int
}

// Executions returns executions, the newest first.
func (l *Link) Executions(ctx context.Context, f Filter) ([]Execution, error) {
	rows, _ := l.Pool.Query(ctx, `
		select id, key::text, flow, status, variables, started_at, finished_at, message,
			(select coalesce(json_agg(a order by a.id), '[]') from bdi.activity_event a where execution_id = e.id)
		from bdi.execution e
		where $1::bigint in (0, id) and $2 in ('', flow) and $3 in ('', status)
			and started_at >= $4 and ($5 or started_at <= $6)
		order by id desc
		limit $7 offset $8`,
		f.ID, f.Flow, f.Status, f.From, f.To.IsZero(), f.To, f.Limit, f.Offset)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Execution])
}

// Execution returns an execution of a flow, or its latest if id is 0.
func (l *Link) Execution(ctx context.Context, flow string, id int64) (*Execution, error) {
	found, err := l.Executions(ctx, Filter{ID: id, Flow: flow, Limit: 1})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, links.Refuse(links.ErrNotFound, "%s has no such execution", flow)
	}
	return &found[0], nil
}

// Begin records a new execution, for the flow's job to run.
func (l *Link) Begin(ctx context.Context, flow string, variables map[string]string) (*Execution, error) {
	f, _, err := l.plan(ctx, flow)
	if err != nil {
		return nil, err
	}
	for name, value := range variables {
		if _, declared := f.Variables[name]; !declared {
			return nil, invalid("%s has no variable %q; it has %q", flow, name, slices.Sorted(maps.Keys(f.Variables)))
		}
		f.Variables[name] = value
	}
	// A unique index allows a flow one unfinished execution, so a second inserts no row.
	var id int64
	err = pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			with old as (
				delete from bdi.execution
				where flow = $1 and id < (select id from bdi.execution where flow = $1 order by id desc offset $3 limit 1)
			)
			insert into bdi.execution (flow, variables) values ($1, coalesce($2::jsonb, '{}'))
			on conflict do nothing
			returning id`,
			flow, f.Variables, keptExecutions).Scan(&id)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, links.Refuse(links.ErrConflict, "%s is under way, held or cut off; wait for it, or restart or stop it", flow)
	}
	if err != nil {
		return nil, err
	}
	return l.Execution(ctx, flow, id)
}

// Resume marks an execution, or the latest if id is 0, as started again, so that the flow's job goes on with it.
func (l *Link) Resume(ctx context.Context, flow string, id int64) (*Execution, error) {
	if _, _, err := l.plan(ctx, flow); err != nil {
		return nil, err
	}
	e, err := l.Execution(ctx, flow, id)
	if err != nil {
		return nil, err
	}
	job, err := jobs.Get(ctx, l.Pool, flow)
	if err != nil {
		return nil, err
	}
	tag, err := l.Pool.Exec(ctx, `
		update bdi.execution e set status = $2, finished_at = null, message = ''
		where id = $1 and status <> $3 and not $5
			and not exists (select from bdi.execution where flow = e.flow and id <> $1 and status in ($2, $4))`,
		e.ID, ProcessStarted, ProcessCompleted, ProcessHeld, job.Running)
	if err != nil {
		return nil, err
	}
	if tag.RowsAffected() == 0 {
		return nil, links.Refuse(links.ErrConflict,
			"execution %d cannot be restarted: it has completed, or %s is under way", e.ID, flow)
	}
	return l.Execution(ctx, flow, e.ID)
}

// Stop ends the execution that is under way, held or cut off.
func (l *Link) Stop(ctx context.Context, flow string) error {
	if _, err := l.Flow(ctx, flow); err != nil {
		return err
	}
	stopErr := jobs.Stop(ctx, l.Pool, flow)
	if stopErr == nil {
		return audit.Record(ctx, l.Pool, flowSubject(flow), "stop")
	}
	if !errors.Is(stopErr, jobs.ErrNotRunning) {
		return stopErr
	}
	// No job is running that could record the stop, so it is recorded here.
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			update bdi.execution set status = $2, finished_at = now()
			where flow = $1 and status in ($3, $4)`,
			flow, ProcessStopped, ProcessStarted, ProcessHeld)
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return stopErr
		}
		if err := audit.Record(ctx, tx, flowSubject(flow), "stop"); err != nil {
			return err
		}
		return reportFlow(ctx, tx, flow, ProcessStopped)
	})
}
