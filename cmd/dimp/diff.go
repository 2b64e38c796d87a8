package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/store/diff"
)

func (a *app) diffCommand() *cobra.Command {
	var request diff.Request
	var format csvFlags
	command := &cobra.Command{
		Use:   "diff [ID]",
		Short: "List the records that an import, or a span of time, added, changed and removed",
		Long: `List the records that an import added, changed and removed, with their old and
new values. With --since, list what differs between two times.

It reads the journal, so it reaches back as far as journal_retention.`,
		Example:           "  dimp diff 7\n  dimp diff --since 2026-06-01 --until 2026-07-01 --type item --csv > june.csv",
		Args:              cli.Takes(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				id, err := parseImportID(args[0])
				if err != nil {
					return err
				}
				request.ImportID = id
			}
			return a.showDiff(command.Context(), request, format)
		},
	}
	command.Flags().StringVar(&request.Since, "since", "", "the earlier `time`, such as \"2026-06-30 18:00\"")
	command.Flags().StringVar(&request.Until, "until", "", "the later `time` (default: now)")
	command.Flags().StringVar(&request.Type, "type", "", "list only this import `type`, such as item")
	completeFlag(command, "type", diff.Types()...)
	format.declare(command)
	return cli.ListSettings(command, with(dbSettings, "time-zone")...)
}

func (a *app) showDiff(ctx context.Context, request diff.Request, format csvFlags) error {
	if err := format.check(a.JSON); err != nil {
		return err
	}
	question, err := request.Question(a.zone())
	if err != nil {
		return cli.UsageError{Err: err}
	}
	return a.withConnection(ctx, func(conn *pgx.Conn) error {
		_, err := a.printDifferences(question.InJournal(ctx, conn), format, diffWording)
		return err
	})
}

// csvFlags are the flags of a list that can be printed as CSV.
type csvFlags struct{ csv, plain bool }

func (f *csvFlags) declare(command *cobra.Command) {
	command.Flags().BoolVar(&f.csv, "csv", false, "print CSV")
	command.Flags().BoolVar(&f.plain, "plain", false, "with --csv: do not mark cells as text for a spreadsheet")
}

func (f *csvFlags) check(wantsJSON bool) error {
	if f.csv && wantsJSON {
		return cli.Usagef("give either --csv or --json")
	}
	if f.plain && !f.csv {
		return cli.Usagef("--plain needs --csv")
	}
	return nil
}

// wording is how a command speaks of differences.
type wording struct {
	sides   [2]string
	actions map[diff.Action]string
	// values formats the old and the new value.
	values string
	// noDifference is all that is printed if there is none.
	noDifference string
}

var diffWording = wording{
	sides:        diff.OldAndNew,
	actions:      map[diff.Action]string{diff.Added: "added", diff.Changed: "changed", diff.Removed: "removed"},
	values:       "%s → %s",
	noDifference: "No record was added, changed or removed.",
}

// printDifferences prints all of some differences as text, CSV or JSON.
func (a *app) printDifferences(source diff.Source, format csvFlags, words wording) (totals diff.Totals, _ error) {
	spool, err := diff.Spool(func(to io.Writer) (err error) {
		switch {
		case format.csv:
			totals, err = source.WriteCSV(to, words.sides, format.plain)
		case a.JSON:
			totals, err = source.WriteJSON(to)
		default:
			totals, err = words.writeText(to, source)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	_, err = io.Copy(a.out, spool)
	return totals, err
}

// writeText writes each record with its values below it, and then the totals.
func (w wording) writeText(to io.Writer, source diff.Source) (diff.Totals, error) {
	totals, err := source.Each(func(d diff.Difference) error {
		if d.StartsRecord {
			fmt.Fprintf(to, "%s %s: %s\n", d.Record, cli.Plain(d.Key), w.actions[d.Action])
		}
		for _, line := range d.Lines() {
			text := fmt.Sprintf(w.values, line.Old, line.New)
			what := strings.TrimSpace(d.Part() + " " + line.Field)
			if what != "" {
				text = what + ": " + text
			}
			fmt.Fprintln(to, " ", cli.Plain(text))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(totals) == 0 {
		fmt.Fprintln(to, w.noDifference)
	}
	heading := func(action diff.Action) string { return ">" + strings.ToUpper(w.actions[action]) }
	t := cli.NewTable("RECORDS", heading(diff.Added), heading(diff.Changed), heading(diff.Removed))
	for _, total := range totals {
		t.Add(total.Type, cli.Number(total.Added), cli.Number(total.Changed), cli.Number(total.Removed))
	}
	t.Print(to)
	return totals, nil
}
