package cli

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// ListJobsCommand makes the command "list", for the jobs that list returns.
func (t *Terminal) ListJobsCommand(spec Spec, list func(context.Context, *pgxpool.Pool) ([]jobs.State, error)) *cobra.Command {
	var withHidden bool
	command := t.RunnerCommand(spec, func(ctx context.Context, runner *jobs.Runner, _ []string) error {
		states, err := list(ctx, runner.Pool)
		if err != nil {
			return err
		}
		if !withHidden {
			states = slices.DeleteFunc(states, jobs.State.Hidden)
		}
		return t.Print(states, func() { t.printJobs(states...) })
	})
	command.Flags().BoolVar(&withHidden, "all", false, "also the links' disabled jobs and flows")
	return command
}

// JobAction does something to a job.
type JobAction func(ctx context.Context, pool *pgxpool.Pool, job string) error

// JobCommand makes a command that acts on the job which its argument names, and
// then prints that job's state.
func (t *Terminal) JobCommand(spec Spec, act JobAction) *cobra.Command {
	spec.Args = Takes(1, 1)
	return t.RunnerCommand(spec, func(ctx context.Context, runner *jobs.Runner, args []string) error {
		if err := act(ctx, runner.Pool, args[0]); err != nil {
			return err
		}
		state, err := jobs.Get(ctx, runner.Pool, args[0])
		if err != nil {
			return err
		}
		return t.Print(state, func() { t.printJobs(state) })
	})
}

// StopAndWait returns an action that calls stop, and then waits until the run
// that was under way has ended.
func StopAndWait(stop JobAction) JobAction {
	return func(ctx context.Context, pool *pgxpool.Pool, job string) error {
		before, err := jobs.Get(ctx, pool, job)
		if err != nil {
			return err
		}
		if err := stop(ctx, pool, job); err != nil {
			return err
		}
		now := before
		for now.Running && (before.LastRun == nil || now.LastRun.ID == before.LastRun.ID) {
			time.Sleep(50 * time.Millisecond)
			now, err = jobs.Get(ctx, pool, job)
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func (t *Terminal) printJobs(states ...jobs.State) {
	if len(states) > 0 && states[0].Served {
		t.Linef("dimp serve is running.")
	} else {
		t.Linef("dimp serve is not running, so no job runs on schedule.")
	}
	table := NewTable("JOB", "STATE", "SCHEDULE", "NEXT RUN", "LAST RUN", "RESULT")
	for _, job := range states {
		var next, last, result string
		if !job.NextRun.IsZero() {
			next = t.Clock(job.NextRun)
		}
		if job.LastRun != nil {
			last = t.Clock(job.LastRun.StartedAt)
			result = job.LastRun.Outcome()
		}
		table.Add(job.Name, stateWord(job), job.Schedule, next, last, result)
	}
	table.Print(t.Out)
}

func stateWord(job jobs.State) string {
	switch {
	case job.Running:
		return "running"
	case job.Enabled:
		return "enabled"
	}
	return "disabled"
}
