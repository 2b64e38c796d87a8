package bdi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// runFlow is a flow's job. It goes on with an execution that is unfinished, or
// has just failed, and else begins one.
func (l *Link) runFlow(ctx context.Context, f *Flow) (string, error) {
	rows, _ := l.Pool.Query(ctx, `select id from bdi.execution where flow = $1 and (status in ($2, $3)
		or $4 and id = (select max(id) from bdi.execution where flow = $1)) order by status in ($2, $3) desc limit 1`, f.Name, ProcessStarted, ProcessHeld, jobs.IsRetry(ctx))
	id, err := pgx.CollectOneRow(rows, pgx.RowTo[int64])
	var e *Execution
	if errors.Is(err, pgx.ErrNoRows) {
		e, err = l.Begin(ctx, f.Name, nil)
	} else if err == nil {
		e, err = l.Execution(ctx, f.Name, id)
	}
	if err != nil {
		return "", err
	} else if e.Status == ProcessCompleted || e.Status == ProcessStopped {
		return fmt.Sprintf("execution %d has %s", e.ID, Word(e.Status)), nil
	}
	failure := cmp.Or(l.mark(ctx, e, ProcessStarted, ""), l.execute(ctx, e))
	status, message := ProcessCompleted, ""
	switch held, isHeld := errors.AsType[heldAt](failure); {
	case isHeld:
		status, message, failure = ProcessHeld, held.Error(), nil
	case failure == nil:
	case jobs.IsStopped(ctx):
		status = ProcessStopped
	case ctx.Err() != nil: // the next start goes on with it
		return "", failure
	default:
		status, message = ProcessFailed, failure.Error()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return fmt.Sprintf("execution %d is %s", e.ID, Word(status)), errors.Join(failure, l.mark(ctx, e, status, message))
}

func (l *Link) mark(ctx context.Context, e *Execution, status, message string) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "update bdi.execution set status = $2, message = $3, finished_at = case when $2 not in ($4, $5) then now() end where id = $1",
			e.ID, status, message, ProcessStarted, ProcessHeld)
		return err
	})
}

type heldAt string

func (h heldAt) Error() string { return "it waits at the activity " + string(h) }

// execute runs the steps that are not done. A destination that fails does not keep
// the others waiting, but no activity for all of them runs after it.
func (l *Link) execute(ctx context.Context, e *Execution) (failures error) {
	f, err := l.Flow(ctx, e.Flow)
	if err != nil {
		return err
	}
	steps, err := l.steps(ctx, f)
	if err != nil {
		return err
	}
	failed := map[string]bool{}
	for _, s := range steps {
		if failures != nil && s.destination == "" || ctx.Err() != nil {
			return cmp.Or(failures, ctx.Err())
		} else if failed[s.destination] || e.had(s, activityCompleted, activitySkipped) {
			continue
		} else if f, err = l.Flow(ctx, e.Flow); err != nil { // for the latest choices
			return err
		}
		switch f.Activities[f.activity(s.Name)].Choice {
		case "skip":
			err = l.note(ctx, e, s, activitySkipped, nil)
		case "hold":
			if !e.had(s, activityHeld) {
				failures = errors.Join(failures, l.note(ctx, e, s, activityHeld, nil))
			}
			return cmp.Or(failures, error(heldAt(s.Name)))
		default:
			err = l.perform(ctx, e, s)
		}
		if err != nil {
			failed[s.destination], failures = true, errors.Join(failures, fmt.Errorf("activity %s: %w", s.Name, err))
			if s.destination == "" {
				break
			}
		}
	}
	return failures
}

func (e *Execution) had(s step, statuses ...string) bool {
	return slices.ContainsFunc(e.Events, func(v Event) bool {
		return v.Activity == s.Name && v.Destination == s.destination && slices.Contains(statuses, v.Status)
	})
}

// note saves a step's state. Work, if given, commits with it and gives its message.
func (l *Link) note(ctx context.Context, e *Execution, s step, status string, work func(pgx.Tx) (string, error)) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) (err error) {
		message := ""
		if work != nil {
			if message, err = work(tx); err != nil {
				return err
			}
		}
		_, err = tx.Exec(ctx, "insert into bdi.activity_event (execution_id, activity, destination, status, message) values ($1, $2, $3, $4, $5)", e.ID, s.Name, s.destination, status, message)
		return err
	})
}

func saying(message string) func(pgx.Tx) (string, error) {
	return func(pgx.Tx) (string, error) { return message, nil }
}

func (l *Link) perform(ctx context.Context, e *Execution, s step) error {
	if err := l.note(ctx, e, s, activityStarted, nil); err != nil {
		return err
	}
	summary, err := l.act(context.WithValue(ctx, errandKey{}, errand{e.Key + "-" + s.Name, e.Variables}), s)
	work := saying(summary)
	if s.SQL != "" {
		work = func(tx pgx.Tx) (string, error) { return "", e.runSQL(ctx, tx, s.SQL) }
	}
	if err == nil {
		err = l.note(ctx, e, s, activityCompleted, work)
	}
	if err != nil && ctx.Err() == nil {
		err = errors.Join(err, l.note(ctx, e, s, activityFailed, saying(err.Error())))
	}
	return err
}

func (l *Link) act(ctx context.Context, s step) (string, error) {
	if s.job != "" {
		return l.Runner.RunWithin(ctx, s.job)
	} else if s.Import == "" {
		return "", nil
	}
	to, err := l.receiverOf(s.destination)
	if err != nil {
		return "", err
	}
	return to.runImporter(ctx, s.Import)
}

// runSQL keeps what the statements make of the variables, for the activities after it.
func (e *Execution) runSQL(ctx context.Context, tx pgx.Tx, sql string) error {
	if err := cmp.Or(SetVariables(ctx, tx, e.Variables), runSQL(ctx, tx, "its SQL", sql)); err != nil {
		return err
	}
	return tx.QueryRow(ctx, `update bdi.execution set variables = (select coalesce(jsonb_object_agg(k, current_setting('bdi.' || k)), '{}') from jsonb_object_keys(variables) k)
		where id = $1 returning variables`, e.ID).Scan(&e.Variables)
}
