package main

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/serve"
)

func (a *app) jobsCommand() *cobra.Command {
	var most uint
	history := a.serverCommand("history [JOB]", "List the latest runs", 0, 1, func(ctx context.Context, s *serve.Server, args []string) error {
		runs, err := jobs.History(ctx, s.Pool, append(args, "")[0], int(most), 0)
		if err != nil {
			return err
		}
		return a.print(runs, func() { a.printRuns(runs) })
	})
	history.Flags().UintVar(&most, "limit", 20, "how many runs to list")
	return group("jobs", "List, run, stop, enable and disable the jobs of dimp serve",
		a.listCommand("List the jobs", func(ctx context.Context, s *serve.Server) ([]jobs.State, error) { return jobs.List(ctx, s.Pool) }),
		a.serverCommand("run JOB", "Run a job now, in dimp serve if that is up, and wait for it", 1, 1, a.runJob),
		a.jobCommand("stop JOB", "Stop a job that is running", stopJob),
		a.jobCommand("enable JOB", "Let a job run on schedule", enableJob(true)),
		a.jobCommand("disable JOB", "Keep a job from running on schedule, also after a restart", enableJob(false)),
		history)
}

func enableJob(enabled bool) func(context.Context, *serve.Server, string) error {
	return func(ctx context.Context, s *serve.Server, job string) error {
		return jobs.Enable(ctx, s.Pool, job, enabled)
	}
}

func (a *app) listCommand(short string, list func(context.Context, *serve.Server) ([]jobs.State, error)) *cobra.Command {
	var hidden bool
	command := a.serverCommand("list", short, 0, 0, func(ctx context.Context, s *serve.Server, _ []string) error {
		all, err := list(ctx, s)
		if err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(job jobs.State) bool { return job.Hidden() && !hidden })
		return a.print(all, func() { a.printJobs(all) })
	})
	command.Flags().BoolVar(&hidden, "all", false, "also BDI's disabled jobs and flows")
	return command
}

// jobCommand acts on a job, and prints its state.
func (a *app) jobCommand(use, short string, act func(context.Context, *serve.Server, string) error) *cobra.Command {
	return a.serverCommand(use, short, 1, 1, func(ctx context.Context, s *serve.Server, args []string) error {
		if err := act(ctx, s, args[0]); err != nil {
			return err
		}
		job, err := jobs.Get(ctx, s.Pool, args[0])
		if err != nil {
			return err
		}
		return a.print(job, func() { a.printJobs([]jobs.State{job}) })
	})
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	command.AddCommand(commands...)
	return command
}

// serverCommand is a command that works with the parts of dimp serve.
func (a *app) serverCommand(use, short string, least, most int, run func(context.Context, *serve.Server, []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: takes(least, most),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, log := command.Context(), slog.New(slog.NewTextHandler(a.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
			return a.withDatabase(ctx, func(db database) error {
				conn, err := dimp.Connect(ctx, db.url)
				if err != nil {
					return err
				}
				_ = conn.Close(ctx) // it was only for the migrations
				return a.withServerOn(ctx, db, log, func(s *serve.Server) error {
					if err := s.Runner.Declare(ctx, false); err != nil {
						return err
					}
					return run(ctx, s, args)
				})
			})
		},
	}
}

func (a *app) runJob(ctx context.Context, s *serve.Server, args []string) error {
	run, err := s.Runner.RunNow(ctx, args[0])
	if err == nil {
		err = a.print(run, func() { fmt.Fprintf(a.out, "%s %s: %s\n", run.Job, run.Status, plain(run.Message)) })
	}
	if err == nil && run.Status != jobs.Succeeded {
		return exit(exitFailed)
	}
	return err
}

func stopJob(ctx context.Context, s *serve.Server, name string) error {
	return stopWith(ctx, s, name, func() error { return jobs.Stop(ctx, s.Pool, name) })
}

// stopWith returns once the run has ended.
func stopWith(ctx context.Context, s *serve.Server, name string, stop func() error) error {
	before, err := jobs.Get(ctx, s.Pool, name)
	if err == nil {
		err = stop()
	}
	for now := before; err == nil && now.Running && (before.LastRun == nil || now.LastRun.ID == before.LastRun.ID); now, err = jobs.Get(ctx, s.Pool, name) {
		time.Sleep(50 * time.Millisecond)
	}
	return err
}

func (a *app) printJobs(all []jobs.State) {
	if len(all) > 0 && all[0].Served {
		fmt.Fprintln(a.out, "dimp serve is running.")
	} else {
		fmt.Fprintln(a.out, "dimp serve is not running, so no job runs on schedule.")
	}
	t := newTable("JOB", "STATE", "SCHEDULE", "NEXT RUN", "LAST RUN", "RESULT")
	for _, job := range all {
		state, next, last, result := "disabled", "", "", ""
		if job.Running {
			state = "running"
		} else if job.Enabled {
			state = "enabled"
		}
		if !job.NextRun.IsZero() {
			next = a.clock(job.NextRun)
		}
		if job.LastRun != nil {
			last, result = a.clock(job.LastRun.StartedAt), job.LastRun.Status
		}
		t.add(job.Name, state, job.Schedule, next, last, result)
	}
	t.print(a.out)
}

func (a *app) printRuns(runs []jobs.Run) {
	if len(runs) == 0 {
		fmt.Fprintln(a.out, "Nothing has run yet.")
		return
	}
	fmt.Fprintln(a.out, "Runs, the newest first")
	t := newTable(">ID", "JOB", "STARTED", "CAUSE", "STATUS", "MESSAGE")
	for _, run := range runs {
		t.add(strconv.FormatInt(run.ID, 10), run.Job, a.clock(run.StartedAt), run.Cause, run.Status, run.Message)
	}
	t.print(a.out)
}
