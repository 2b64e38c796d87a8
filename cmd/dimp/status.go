package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/store/importlog"
)

func (a *app) statusCommand() *cobra.Command {
	var most uint
	command := &cobra.Command{
		Use:               "status [ID]",
		Short:             "List the latest imports, or show one with all its errors",
		Args:              takes(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if len(args) == 0 {
				return a.withConnection(ctx, func(conn *pgx.Conn) error { return a.listImports(ctx, conn, int(most)) })
			}
			id, err := importID(args[0])
			if err != nil {
				return err
			}
			return a.withConnection(ctx, func(conn *pgx.Conn) error {
				result, err := importlog.ImportByID(ctx, conn, id)
				if errors.Is(err, importlog.ErrNoImport) {
					return fmt.Errorf("there is no import %d; dimp status lists them", id)
				} else if err != nil {
					return err
				}
				return a.print(result, func() { a.printImport(result, allErrors) })
			})
		},
	}
	command.Flags().UintVar(&most, "limit", 20, "how many imports to list")
	return command
}

func importID(text string) (int32, error) {
	id, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, usageError{fmt.Errorf("%q is not the ID of an import; dimp status lists them", text)}
	}
	return int32(id), nil
}

func (a *app) listImports(ctx context.Context, conn *pgx.Conn, most int) error {
	imports, err := importlog.FindImports(ctx, conn, "", most, 0)
	if err != nil {
		return err
	}
	return a.print(imports, func() {
		if len(imports) == 0 {
			fmt.Fprintln(a.out, "Nothing has been imported yet.")
			return
		}
		fmt.Fprintln(a.out, "Imports, the newest first")
		t := newTable(">ID", "STARTED", "BUNDLE", "STATUS", ">FILES", ">APPLIED", ">NOT APPLIED")
		for _, i := range imports {
			status := string(i.Status)
			if i.Progress != nil {
				status += fmt.Sprintf(" %d%%", i.Progress.Percent)
			}
			t.add(strconv.Itoa(int(i.ID)), a.clock(i.StartedAt), i.Bundle, status, number(len(i.Files)), number(i.Applied()), number(i.NotApplied()))
		}
		t.print(a.out)
	})
}
