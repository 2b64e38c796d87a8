package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/links/bdi"
)

func (a *app) flowsCommand() *cobra.Command {
	var variables map[string]string
	start := a.serverCommand("start FLOW", "Start a flow, and wait for it", 1, 1, func(ctx context.Context, s *serve.Server, args []string) error {
		e, err := s.BDI.Begin(ctx, args[0], variables)
		if err != nil {
			return err
		}
		return a.runFlow(ctx, s, e)
	})
	start.Flags().StringToStringVar(&variables, "var", nil, "a variable, as `NAME=VALUE`")
	withExecution := func(use, short string, run func(context.Context, *serve.Server, string, int64) error) *cobra.Command {
		return a.serverCommand(use+" FLOW [EXECUTION]", short, 1, 2, func(ctx context.Context, s *serve.Server, args []string) error {
			id, err := parseID(append(args, "0")[1])
			if err != nil {
				return err
			}
			return run(ctx, s, args[0], id)
		})
	}
	onFlow := func(act func(context.Context, *serve.Server, string) error) func(context.Context, *serve.Server, string) error {
		return func(ctx context.Context, s *serve.Server, name string) error {
			if _, err := s.BDI.Flow(ctx, name); err != nil {
				return err
			}
			return act(ctx, s, name)
		}
	}
	choose := func(choice, short string) *cobra.Command {
		return a.serverCommand(choice+" FLOW ACTIVITY", short, 2, 2, func(ctx context.Context, s *serve.Server, args []string) error {
			if err := s.BDI.Choose(ctx, args[0], args[1], choice); err != nil {
				return err
			}
			return a.showFlow(ctx, s, args[0], 0)
		})
	}
	return group("flows", "List, start, stop, restart, enable and disable BDI's process flows",
		a.listCommand("List the flows", func(ctx context.Context, s *serve.Server) ([]jobs.State, error) { return s.BDI.Flows(ctx) }),
		withExecution("show", "Show a flow's activities, and its latest execution or another", a.showFlow), start,
		withExecution("restart", "Go on from the activity at which a flow failed, stopped or is held", func(ctx context.Context, s *serve.Server, flow string, id int64) error {
			e, err := s.BDI.Resume(ctx, flow, id)
			if err != nil {
				return err
			}
			return a.runFlow(ctx, s, e)
		}),
		a.jobCommand("stop FLOW", "Stop a flow that is under way or held", func(ctx context.Context, s *serve.Server, flow string) error {
			return stopWith(ctx, s, flow, func() error { return s.BDI.Stop(ctx, flow) })
		}),
		a.jobCommand("enable FLOW", "Let a flow start", onFlow(enableJob(true))),
		a.jobCommand("disable FLOW", "Keep a flow from starting", onFlow(enableJob(false))),
		choose("skip", "Have an activity skipped until it is released"),
		choose("hold", "Have the flow wait at an activity until that is released"),
		choose("release", "End a skip or a hold"))
}

func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 0 {
		return 0, usageError{fmt.Errorf("%q is no ID; it must be a number", text)}
	}
	return id, nil
}

func (a *app) runFlow(ctx context.Context, s *serve.Server, e *bdi.Execution) error {
	_, err := s.Runner.RunNow(ctx, e.Flow)
	if err == nil {
		e, err = s.BDI.Execution(ctx, e.Flow, e.ID)
	}
	if err == nil {
		err = a.print(e, func() { a.printExecution(e) })
	}
	switch {
	case err != nil || e.Status == bdi.ProcessCompleted:
		return err
	case e.Status == bdi.ProcessHeld:
		return exit(exitHeld)
	}
	return exit(exitFailed)
}

func (a *app) showFlow(ctx context.Context, s *serve.Server, name string, id int64) error {
	f, err := s.BDI.Flow(ctx, name)
	if err != nil {
		return err
	}
	latest, err := s.BDI.Executions(ctx, bdi.Filter{ID: id, Flow: name, Limit: 1})
	if err != nil {
		return err
	}
	return a.print(struct {
		*bdi.Flow
		Executions []bdi.Execution `json:"executions"`
	}{f, latest}, func() {
		fmt.Fprintln(a.out, plain(f.Name+": "+f.Description))
		t := newTable("ACTIVITY", "CHOICE")
		for _, activity := range f.Activities {
			t.add(activity.Name, activity.Choice)
		}
		if t.print(a.out); len(latest) > 0 {
			fmt.Fprintln(a.out)
			a.printExecution(&latest[0])
		}
	})
}

func (a *app) printExecution(e *bdi.Execution) {
	fmt.Fprintf(a.out, "Execution %d of %s: %s\n", e.ID, e.Flow, bdi.Word(e.Status))
	t := newTable("WHEN", "ACTIVITY", "TO", "STATE", "MESSAGE")
	for _, v := range e.Events {
		t.add(a.clock(v.At), v.Activity, v.Destination, bdi.Word(v.Status), v.Message)
	}
	if t.print(a.out); e.Message != "" {
		fmt.Fprintf(a.out, "\n%s; to go on: dimp flows restart %s\n", plain(e.Message), e.Flow)
	}
}
