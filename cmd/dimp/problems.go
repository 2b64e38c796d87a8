package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/store/lack"
)

// problemList is the JSON of dimp problems.
type problemList struct {
	Problems []problems.Problem `json:"problems"`
}

func (a *app) problemsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "problems",
		Short: "List what the tills or another system lack, and what to do",
		Long: `List what the tills or another system lack, and what to do. A problem closes by
itself once the data is there. Otherwise it stays until it is acknowledged.

It exits 3 while any is open.`,
		Example: "  dimp problems\n  dimp problems ack 4 --reason 'head office has withdrawn these items'",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			return a.withConnection(ctx, func(conn *pgx.Conn) error {
				open, err := a.listProblems(ctx, conn)
				if err == nil && len(open) > 0 {
					return cli.Exit(cli.ExitRejected)
				}
				return err
			})
		},
	}
	command.AddCommand(a.acknowledgeCommand())
	return command
}

func (a *app) acknowledgeCommand() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:   "ack ID --reason TEXT",
		Short: "Take a problem off the list, although its cause is still there",
		Long: `Take a problem off the list, although its cause is still there. Who did so, when
and why is recorded. It then lists the problems that are left.`,
		Args: cli.Takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			id, err := cli.ParseID(args[0])
			if err != nil {
				return err
			}
			ctx := audit.Because(command.Context(), reason)
			return a.withConnection(ctx, func(conn *pgx.Conn) error {
				err := problems.Acknowledge(ctx, conn, id)
				if errors.Is(err, problems.ErrNoReason) {
					return cli.Usagef("%v: --reason TEXT", err)
				}
				if err != nil {
					return err
				}
				_, err = a.listProblems(ctx, conn)
				return err
			})
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "why the problem may stay")
	return command
}

// listProblems prints the open problems, and returns them.
func (a *app) listProblems(ctx context.Context, conn *pgx.Conn) ([]problems.Problem, error) {
	if err := lack.LookForDead(ctx, conn); err != nil {
		return nil, err
	}
	open, err := problems.List(ctx, conn)
	if err != nil {
		return nil, err
	}
	return open, a.print(problemList{open}, func() { a.printProblems(open) })
}

func (a *app) printProblems(open []problems.Problem) {
	if len(open) == 0 {
		fmt.Fprintln(a.out, "No problem is open.")
		return
	}
	for _, p := range open {
		fmt.Fprintf(a.out, "Problem %d: %s, since %s\n", p.ID, p.Kind, a.clock(p.Since))
		fmt.Fprintf(a.out, "  %s\n", cli.Plain(p.Message))
		fmt.Fprintf(a.out, "  What to do: %s\n\n", cli.Plain(p.AdviceWithCommand()))
	}
	fmt.Fprintln(a.out, "To accept one as it is: dimp problems ack ID --reason TEXT")
}
