package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/store/importlog"
)

func (a *app) statusCommand() *cobra.Command {
	var limit uint
	command := &cobra.Command{
		Use:               "status [ID]",
		Short:             "List the latest imports, or show one with all its errors",
		Args:              cli.Takes(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if len(args) == 0 {
				return a.withConnection(ctx, func(conn *pgx.Conn) error { return a.listImports(ctx, conn, int(limit)) })
			}
			id, err := parseImportID(args[0])
			if err != nil {
				return err
			}
			return a.withConnection(ctx, func(conn *pgx.Conn) error { return a.showImport(ctx, conn, id) })
		},
	}
	command.Flags().UintVar(&limit, "limit", 20, "how many imports to list")
	return command
}

func (a *app) showImport(ctx context.Context, conn *pgx.Conn, id int32) error {
	result, err := importlog.ImportByID(ctx, conn, id)
	if errors.Is(err, importlog.ErrNoImport) {
		return fmt.Errorf("there is no import %d; dimp status lists them", id)
	}
	if err != nil {
		return err
	}
	decided, err := service.WithDecisions(ctx, conn, result)
	if err != nil {
		return err
	}
	return a.print(decided, func() {
		a.printImport(result, allErrors)
		a.printDecisions(decided)
	})
}

// printDecisions prints why files were held, and who has decided what.
func (a *app) printDecisions(i service.DecidedImport) {
	for _, f := range i.FormerlyHeld() {
		a.terminal().Linef("%s was held: %s", f.Name, f.HoldReason)
	}
	t := cli.NewTable("DECISION", "BY", "WHEN", "WHY")
	for _, d := range i.Decisions {
		t.Add(d.Action, d.Person, a.clock(d.At), d.Reason)
	}
	t.Print(a.out)
}

func (a *app) listImports(ctx context.Context, conn *pgx.Conn, limit int) error {
	imports, err := importlog.FindImports(ctx, conn, "", limit, 0)
	if err != nil {
		return err
	}
	return a.print(imports, func() {
		if len(imports) == 0 && limit > 0 {
			fmt.Fprintln(a.out, "Nothing has been imported yet.")
			return
		}
		fmt.Fprintln(a.out, "Imports, the newest first")
		t := cli.NewTable(">ID", "STARTED", "BUNDLE", "STATUS", ">FILES", ">APPLIED", ">NOT APPLIED")
		for _, i := range imports {
			status := string(i.Status)
			if i.Progress != nil {
				status += fmt.Sprintf(" %d%%", i.Progress.Percent)
			}
			t.Add(strconv.Itoa(int(i.ID)), a.clock(i.StartedAt), i.Bundle, status,
				cli.Number(len(i.Files)), cli.Number(i.Applied()), cli.Number(i.NotApplied()))
		}
		t.Print(a.out)
	})
}
