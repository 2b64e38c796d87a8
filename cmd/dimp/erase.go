package main

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/erase"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/store/erasure"
)

func (a *app) eraseCommand() *cobra.Command {
	return cli.Group("erase", "Erase a customer or an employee for good",
		a.eraseKindCommand("customer", "Erase a customer"), a.eraseKindCommand("employee", "Erase an employee"))
}

func (a *app) eraseKindCommand(kind, short string) *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:   kind + " ID",
		Short: short,
		Long: short + ` from the tables, the journal, messages, rejects and stored sales.
This cannot be undone. Neither a restore nor an older bundle brings them back.

It lists the bundles and backups that still hold them, and when each expires.`,
		Example: "  dimp erase " + kind + " 20417 --reason 'request 88'",
		Args:    cli.Takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			person, err := erase.ParsePerson(kind, args[0])
			if err != nil {
				return cli.UsageError{Err: err}
			}
			ctx := audit.Because(command.Context(), reason)
			return a.withDatabase(ctx, func(db database) error { return a.erase(ctx, db, person) })
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "why, as `TEXT` for the record; leave the person's name out of it")
	cli.ListSettings(command, cli.DatabaseSettings...)
	return cli.ListSettings(command, "archive", "archive-retention", "backup-to", "backup-keep", "backup-schedule")
}

func (a *app) erase(ctx context.Context, db database, person erasure.Person) error {
	server, err := a.newServer(ctx, db, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer server.Close()
	store := erase.Store{
		Config:  server.Inbox.Config,
		Links:   a.Links,
		Backups: &erase.Backups{Folder: a.Database.BackupTo, Keep: a.Database.BackupKeep, Schedule: a.Database.BackupSchedule},
		Waiting: func() { fmt.Fprintln(a.err, "Waiting for an import to finish.") },
	}
	report, err := store.Erase(ctx, person)
	if err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		a.warn(warning)
	}
	return a.print(report, func() { a.printErasure(report) })
}

func (a *app) printErasure(report *erase.ErasureReport) {
	if report.FoundAny() {
		fmt.Fprintf(a.out, "The %s is erased.\n\n", report.Erased)
		removed := cli.NewTable("FROM", "ROWS")
		for _, r := range report.Removed {
			removed.Add(r.From, cli.Number(int(r.Rows)))
		}
		removed.Print(a.out)
	} else {
		fmt.Fprintf(a.out, "The store has no %s with that ID.\n", report.Erased)
		fmt.Fprintln(a.out, "The erasure is noted, so no older bundle or backup brings one.")
	}
	if len(report.Copies) == 0 {
		fmt.Fprintln(a.out, "\nNo bundle or backup that was searched holds them.")
		return
	}
	fmt.Fprintln(a.out, "\nThese still hold them:")
	copies := cli.NewTable("KIND", "FILE", "EXPIRES", "NOTE")
	for _, c := range report.Copies {
		expires, note := c.Expires, ""
		if !c.ExpiresAt.IsZero() {
			expires = a.clock(c.ExpiresAt) + ", " + c.Expires
		}
		if c.Unreadable != "" {
			note = "it may, but cannot be read: " + c.Unreadable
		}
		copies.Add(c.Kind, c.Path, expires, note)
	}
	copies.Print(a.out)
}
