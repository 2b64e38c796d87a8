package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/jobs"
)

func (a *app) jobsCommand() *cobra.Command {
	t := a.terminal()
	run := cli.Spec{Use: "run JOB", Short: "Run a job now, in dimp serve if that is up, and wait for it", Args: cli.Takes(1, 1)}
	return cli.Group("jobs", "List, run, stop, enable and disable the jobs of dimp serve",
		t.ListJobsCommand(cli.Spec{Use: "list", Short: "List the jobs"}, jobs.List),
		t.RunnerCommand(run, a.runJob),
		t.JobCommand(cli.Spec{Use: "stop JOB", Short: "Stop a job that is running"}, cli.StopAndWait(jobs.Stop)),
		t.JobCommand(cli.Spec{Use: "enable JOB", Short: "Let a job run on schedule"}, enableJob(true)),
		t.JobCommand(cli.Spec{Use: "disable JOB", Short: "Keep a job from running on schedule, also after a restart"}, enableJob(false)),
		a.historyCommand())
}

func enableJob(enabled bool) cli.JobAction {
	return func(ctx context.Context, pool *pgxpool.Pool, job string) error {
		return jobs.Enable(ctx, pool, job, enabled)
	}
}

func (a *app) runJob(ctx context.Context, runner *jobs.Runner, args []string) error {
	run, err := runner.RunNow(ctx, args[0])
	if err != nil {
		return err
	}
	code := cli.ExitFailed
	switch run.Outcome() {
	case jobs.Succeeded:
		code = cli.ExitDone
	case jobs.Troubled:
		code = cli.ExitRejected
	}
	t := a.terminal()
	return t.PrintAndExit(code, run, func() { t.Linef("%s %s: %s", run.Job, run.Outcome(), messageOfRun(run)) })
}

// messageOfRun returns what a run did, and what went wrong with its work.
func messageOfRun(run jobs.Run) string {
	if run.Trouble == "" {
		return run.Message
	}
	return run.Message + "; " + run.Trouble
}

func (a *app) historyCommand() *cobra.Command {
	var limit uint
	spec := cli.Spec{Use: "history [JOB]", Short: "List the latest runs", Args: cli.Takes(0, 1)}
	command := a.terminal().RunnerCommand(spec, func(ctx context.Context, runner *jobs.Runner, args []string) error {
		job := "" // stands for all
		if len(args) > 0 {
			job = args[0]
		}
		runs, err := jobs.History(ctx, runner.Pool, job, int(limit), 0)
		if err != nil {
			return err
		}
		return a.print(runs, func() { a.printRuns(runs, limit) })
	})
	command.Flags().UintVar(&limit, "limit", 20, "how many runs to list")
	return command
}

func (a *app) printRuns(runs []jobs.Run, limit uint) {
	if len(runs) == 0 && limit > 0 {
		fmt.Fprintln(a.out, "Nothing has run yet.")
		return
	}
	fmt.Fprintln(a.out, "Runs, the newest first")
	table := cli.NewTable(">ID", "JOB", "STARTED", "CAUSE", "STATUS", "MESSAGE")
	for _, run := range runs {
		table.Add(fmt.Sprint(run.ID), run.Job, a.clock(run.StartedAt), run.Cause, run.Outcome(), messageOfRun(run))
	}
	table.Print(a.out)
}
