package bdi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// flowInput is what a flow passes, in the context, to a job that it runs.
type flowInput struct {
	// setKey is the key for a set that the job makes. It is the same when the activity is tried again.
	setKey    string
	variables map[string]string
}

type flowInputKey struct{}

// flowInputOf returns the zero value for a job that no flow runs.
func flowInputOf(ctx context.Context) flowInput {
	input, _ := ctx.Value(flowInputKey{}).(flowInput)
	return input
}

// heldError ends a run at an activity that an operator has held.
type heldError struct{ activity string }

func (e heldError) Error() string { return "it waits at the activity " + e.activity }

// runFlow is a flow's job. It runs an execution, and records how that ended.
func (l *Link) runFlow(ctx context.Context, f *Flow) (string, error) {
	e, err := l.executionToRun(ctx, f.Name)
	if err != nil {
		return "", err
	}
	if e.Status == ProcessCompleted || e.Status == ProcessStopped {
		summary := fmt.Sprintf("execution %d has %s", e.ID, Word(e.Status))
		if e.Status == ProcessStopped {
			jobs.NoteTrouble(ctx, summary)
		}
		return summary, nil
	}

	failure := l.execute(ctx, e)
	held, isHeld := errors.AsType[heldError](failure)
	var status, message string
	switch {
	case failure == nil:
		status = ProcessCompleted
	case isHeld:
		status = ProcessHeld
		message = held.Error()
		failure = nil
		jobs.NoteTrouble(ctx, "the flow is held: "+message)
	case jobs.IsStopped(ctx):
		status = ProcessStopped
	case ctx.Err() != nil: // it stays started, so the next start of dimp goes on with it
		return "", failure
	default:
		status = ProcessFailed
		message = failure.Error()
	}

	// A stop has ended ctx, and must be recorded all the same.
	dbCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	saveErr := l.saveStatus(dbCtx, e, status, message)
	return fmt.Sprintf("execution %d is %s", e.ID, Word(status)), errors.Join(failure, saveErr)
}

// executionToRun returns the flow's unfinished execution or, when the job is being retried, its latest.
// If there is neither, it begins one.
func (l *Link) executionToRun(ctx context.Context, flow string) (*Execution, error) {
	var id int64
	err := l.Pool.QueryRow(ctx, `
		select id from bdi.execution
		where flow = $1
			and (status in ($2, $3) or $4 and id = (select max(id) from bdi.execution where flow = $1))
		order by status in ($2, $3) desc
		limit 1`,
		flow, ProcessStarted, ProcessHeld, jobs.IsRetry(ctx)).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		return l.Begin(ctx, flow, nil)
	}
	if err != nil {
		return nil, err
	}
	return l.Execution(ctx, flow, id)
}

func (l *Link) saveStatus(ctx context.Context, e *Execution, status, message string) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			update bdi.execution
			set status = $2, message = $3, finished_at = case when $2 not in ($4, $5) then now() end
			where id = $1`,
			e.ID, status, message, ProcessStarted, ProcessHeld)
		if err != nil {
			return err
		}
		return reportFlow(ctx, tx, e.Flow, status)
	})
}

// execute marks an execution as started, and runs the steps that it has not done yet.
func (l *Link) execute(ctx context.Context, e *Execution) error {
	if err := l.saveStatus(ctx, e, ProcessStarted, ""); err != nil {
		return err
	}
	_, steps, err := l.plan(ctx, e.Flow)
	if err != nil {
		return err
	}
	return l.runSteps(ctx, e, steps)
}

// runSteps runs steps in order. When a step for one destination fails, the other destinations go on,
// as far as the next step that is for all of them.
func (l *Link) runSteps(ctx context.Context, e *Execution, steps []step) error {
	var failures error
	failedDestinations := map[string]bool{}
	for _, s := range steps {
		isForAll := s.destination == ""
		if failures != nil && (isForAll || ctx.Err() != nil) {
			return failures
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if failedDestinations[s.destination] || e.hasEvent(s, activityCompleted, activitySkipped) {
			continue
		}
		// An operator may have made a choice while the earlier steps ran.
		f, err := l.Flow(ctx, e.Flow)
		if err != nil {
			return err
		}
		switch f.Activities[f.activityIndex(s.Name)].Choice {
		case choiceSkip:
			err = l.saveEvent(ctx, e, s, activitySkipped, "")
		case choiceHold:
			return l.holdAt(ctx, e, s, failures)
		default:
			err = l.runStep(ctx, e, s)
		}
		if err == nil {
			continue
		}
		failures = errors.Join(failures, fmt.Errorf("activity %s: %w", s.Name, err))
		if isForAll {
			return failures
		}
		failedDestinations[s.destination] = true
	}
	return failures
}

// holdAt records that an execution has come to a held step, and returns the error that ends the run.
// If earlier steps have failed, the run counts as failed rather than held.
func (l *Link) holdAt(ctx context.Context, e *Execution, s step, failures error) error {
	if !e.hasEvent(s, activityHeld) {
		saveErr := l.saveEvent(ctx, e, s, activityHeld, "")
		failures = errors.Join(failures, saveErr)
	}
	if failures != nil {
		return failures
	}
	return heldError{s.Name}
}

// hasEvent reports whether a step had one of some statuses in an earlier run of the execution.
func (e *Execution) hasEvent(s step, statuses ...string) bool {
	return slices.ContainsFunc(e.Events, func(event Event) bool {
		return event.Activity == s.Name && event.Destination == s.destination && slices.Contains(statuses, event.Status)
	})
}

func (l *Link) saveEvent(ctx context.Context, e *Execution, s step, status, message string) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		return e.insertEvent(ctx, tx, s, status, message)
	})
}

func (e *Execution) insertEvent(ctx context.Context, tx pgx.Tx, s step, status, message string) error {
	_, err := tx.Exec(ctx, `
		insert into bdi.activity_event (execution_id, activity, destination, status, message)
		values ($1, $2, $3, $4, $5)`,
		e.ID, s.Name, s.destination, status, message)
	return err
}

// runStep runs a step, with an event before it and another after it.
func (l *Link) runStep(ctx context.Context, e *Execution, s step) error {
	if err := l.saveEvent(ctx, e, s, activityStarted, ""); err != nil {
		return err
	}
	failure := l.completeStep(ctx, e, s)
	if failure == nil || ctx.Err() != nil {
		return failure
	}
	saveErr := l.saveEvent(ctx, e, s, activityFailed, failure.Error())
	return errors.Join(failure, saveErr)
}

// completeStep does a step's work and, if that succeeds, records that it is completed.
func (l *Link) completeStep(ctx context.Context, e *Execution, s step) error {
	if s.SQL != "" {
		// The SQL commits with its event, so a restart never runs it twice.
		return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
			if err := e.runSQL(ctx, tx, s.SQL); err != nil {
				return err
			}
			return e.insertEvent(ctx, tx, s, activityCompleted, "")
		})
	}
	input := flowInput{setKey: e.Key + "-" + s.Name, variables: e.Variables}
	summary, err := l.runJobOf(context.WithValue(ctx, flowInputKey{}, input), s)
	if err != nil {
		return err
	}
	return l.saveEvent(ctx, e, s, activityCompleted, summary)
}

// runJobOf runs a step's job. That of an import is the destination's importer, which may be on another machine.
func (l *Link) runJobOf(ctx context.Context, s step) (summary string, _ error) {
	if s.Import == "" {
		return l.Runner.RunWithin(ctx, s.jobName)
	}
	to, err := l.receiverOf(s.destination)
	if err != nil {
		return "", err
	}
	return to.runImporter(ctx, s.Import)
}

// runSQL runs an activity's statements. If they change the variables, later activities see the new values.
func (e *Execution) runSQL(ctx context.Context, tx pgx.Tx, sql string) error {
	if err := SetVariables(ctx, tx, e.Variables); err != nil {
		return err
	}
	if err := runSQL(ctx, tx, "its SQL", sql); err != nil {
		return err
	}
	return tx.QueryRow(ctx, `
		update bdi.execution
		set variables = (
			select coalesce(jsonb_object_agg(name, current_setting('bdi.' || name)), '{}')
			from jsonb_object_keys(variables) name)
		where id = $1
		returning variables`,
		e.ID).Scan(&e.Variables)
}
