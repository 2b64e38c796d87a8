package bdi

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/links"
)

// runSettings bear on the commands that run a flow.
var runSettings = []string{"apps-in-scope", "bdi-receivers"}

func (c commands) flowsCommand() *cobra.Command {
	listFlows := func(ctx context.Context, _ *pgxpool.Pool) ([]jobs.State, error) { return c.link.Flows(ctx) }
	stopFlow := func(ctx context.Context, _ *pgxpool.Pool, flow string) error { return c.link.Stop(ctx, flow) }
	show := cli.Spec{Use: "show FLOW [EXECUTION]", Short: "Show a flow's activities, and its latest execution or another"}
	restart := cli.Spec{
		Use:      "restart FLOW [EXECUTION]",
		Short:    "Go on from the activity at which a flow failed, stopped or is held",
		Settings: runSettings,
	}
	group := cli.Group("flows", "List, start, stop, restart, enable and disable BDI's process flows",
		c.ListJobsCommand(cli.Spec{Use: "list", Short: "List the flows"}, listFlows),
		c.executionCommand(show, c.showFlow),
		c.startCommand(),
		c.executionCommand(restart, c.restartFlow),
		links.WithReasonFlag(c.JobCommand(cli.Spec{Use: "stop FLOW", Short: "Stop a flow that is under way or held"},
			cli.StopAndWait(stopFlow))),
		c.JobCommand(cli.Spec{Use: "enable FLOW", Short: "Let a flow start"}, c.enableFlow(true)),
		c.JobCommand(cli.Spec{Use: "disable FLOW", Short: "Keep a flow from starting"}, c.enableFlow(false)),
		c.choiceCommand("skip", "Have an activity skipped until it is released"),
		c.choiceCommand("hold", "Have the flow wait at an activity until that is released"),
		c.choiceCommand("release", "End a skip or a hold"))
	for _, command := range group.Commands() {
		cli.ListSettings(command, "bdi-dir")
	}
	return group
}

func (c commands) startCommand() *cobra.Command {
	var variables map[string]string
	spec := cli.Spec{Use: "start FLOW", Short: "Start a flow, and wait for it", Args: cli.Takes(1, 1), Settings: runSettings}
	command := c.LinkCommand(spec, func(ctx context.Context, args []string) error {
		execution, err := c.link.Begin(ctx, args[0], variables)
		if err != nil {
			return err
		}
		return c.runAndPrint(ctx, execution)
	})
	command.Flags().StringToStringVar(&variables, "var", nil, "a variable, as `NAME=VALUE`")
	return command
}

// executionCommand makes a command that takes a flow and, if wished, an
// execution's ID. With none, run gets 0, which stands for the latest.
func (c commands) executionCommand(spec cli.Spec, run func(ctx context.Context, flow string, id int64) error) *cobra.Command {
	spec.Args = cli.Takes(1, 2)
	return c.LinkCommand(spec, func(ctx context.Context, args []string) error {
		if len(args) == 1 {
			return run(ctx, args[0], 0)
		}
		id, err := cli.ParseID(args[1])
		if err != nil {
			return err
		}
		return run(ctx, args[0], id)
	})
}

func (c commands) choiceCommand(choice, short string) *cobra.Command {
	spec := cli.Spec{Use: choice + " FLOW ACTIVITY", Short: short, Args: cli.Takes(2, 2)}
	command := c.LinkCommand(spec, func(ctx context.Context, args []string) error {
		if err := c.link.Choose(ctx, args[0], args[1], choice); err != nil {
			return err
		}
		return c.showFlow(ctx, args[0], 0)
	})
	return links.WithReasonFlag(command)
}

// enableFlow returns an action that refuses a job which is not a flow.
func (c commands) enableFlow(enabled bool) cli.JobAction {
	return func(ctx context.Context, pool *pgxpool.Pool, flow string) error {
		if _, err := c.link.Flow(ctx, flow); err != nil {
			return err
		}
		return jobs.Enable(ctx, pool, flow, enabled)
	}
}

func (c commands) restartFlow(ctx context.Context, flow string, id int64) error {
	execution, err := c.link.Resume(ctx, flow, id)
	if err != nil {
		return err
	}
	return c.runAndPrint(ctx, execution)
}

// runAndPrint runs an execution that has been begun or resumed, and waits for it.
func (c commands) runAndPrint(ctx context.Context, begun *Execution) error {
	if _, err := c.link.Runner.RunNow(ctx, begun.Flow); err != nil {
		return err
	}
	ended, err := c.link.Execution(ctx, begun.Flow, begun.ID)
	if err != nil {
		return err
	}
	code := cli.ExitFailed
	switch ended.Status {
	case ProcessCompleted:
		code = cli.ExitDone
	case ProcessHeld:
		code = cli.ExitHeld
	}
	return c.PrintAndExit(code, ended, func() { c.printExecution(ended) })
}

func (c commands) showFlow(ctx context.Context, name string, id int64) error {
	flow, err := c.link.Flow(ctx, name)
	if err != nil {
		return err
	}
	executions, err := c.link.Executions(ctx, Filter{ID: id, Flow: name, Limit: 1})
	if err != nil {
		return err
	}
	decisions, err := c.link.latestDecisions(ctx, name)
	if err != nil {
		return err
	}
	result := struct {
		*Flow
		Executions []Execution      `json:"executions"`
		Decisions  []audit.Decision `json:"decisions,omitempty"`
	}{flow, executions, decisions}
	return c.Print(result, func() {
		c.Linef("%s: %s", flow.Name, flow.Description)
		table := cli.NewTable("ACTIVITY", "CHOICE")
		for _, activity := range flow.Activities {
			table.Add(activity.Name, activity.Choice)
		}
		table.Print(c.Out)
		links.PrintDecisions(c.Terminal, decisions)
		if len(executions) > 0 {
			fmt.Fprintln(c.Out)
			c.printExecution(&executions[0])
		}
	})
}

func (c commands) printExecution(execution *Execution) {
	c.Linef("Execution %d of %s: %s", execution.ID, execution.Flow, Word(execution.Status))
	table := cli.NewTable("WHEN", "ACTIVITY", "TO", "STATE", "MESSAGE")
	for _, event := range execution.Events {
		table.Add(c.Clock(event.At), event.Activity, event.Destination, Word(event.Status), event.Message)
	}
	table.Print(c.Out)
	if execution.Message != "" {
		fmt.Fprintln(c.Out)
		c.Linef("%s; to go on: dimp flows restart %s", execution.Message, execution.Flow)
	}
}
