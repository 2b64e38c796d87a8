package fbdi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
)

// commands are the link's, in one run of dimp.
type commands struct {
	*cli.Terminal
	link *Link
}

// The settings that bear on all of the commands, on those that take sources, and on the daily journal.
var (
	layoutSettings = []string{"fbdi-template", "fbdi-columns", "fbdi-end", "fbdi-parameters"}
	sourceSettings = []string{
		"fbdi-source", "fbdi-out", "fbdi-trigger", "fbdi-archive", "fbdi-mapping", "fbdi-one-zip",
		"fbdi-max-entries", "fbdi-max-expanded-size",
	}
	journalSettings = []string{"fbdi-accounts", "fbdi-journal-ledger", "fbdi-journal-source", "fbdi-journal-category"}
)

// Commands returns dimp fbdi.
func (l *Link) Commands(terminal *cli.Terminal) []*cobra.Command {
	c := commands{terminal, l}
	generate := c.sourceCommand(
		cli.Spec{Use: "generate", Short: "Package and deliver each source that has its trigger"},
		func(ctx context.Context, _ []string) error { return c.printReport(l.Generate(ctx)) })
	resubmit := c.sourceCommand(
		cli.Spec{Use: "resubmit NAME", Short: "Package and deliver an archived source again", Args: cli.Takes(1, 1)},
		func(ctx context.Context, args []string) error { return c.printReport(l.Resubmit(ctx, args[0])) })
	group := cli.Group("fbdi", "Send journals and other files to Oracle Cloud ERP", generate, resubmit, c.journalCommand())
	return []*cobra.Command{cli.ListSettings(group, "fbdi")}
}

// sourceCommand makes a command that needs both folders, from flags or from the settings.
func (c commands) sourceCommand(spec cli.Spec, run func(context.Context, []string) error) *cobra.Command {
	spec.Settings = slices.Concat(layoutSettings, sourceSettings, cli.TransferSettings)
	command := c.LinkCommand(spec, run)
	source := command.Flags().String("source", "", "folder or `URL` in which zips arrive (default: fbdi_source)")
	out := command.Flags().String("out", "", "folder or `URL` for the packages (default: fbdi_out)")
	command.PreRunE = func(*cobra.Command, []string) error {
		c.link.Source = cmp.Or(*source, c.link.Source)
		c.link.Out = cmp.Or(*out, c.link.Out)
		if !c.link.On() {
			return cli.Usagef("give --source and --out, or set fbdi_source and fbdi_out")
		}
		return nil
	}
	return command
}

func (c commands) journalCommand() *cobra.Command {
	var dayText, out string
	var day time.Time
	var again bool
	spec := cli.Spec{
		Use:      "journal --day DATE",
		Short:    "Make a balanced journal of a day's sales",
		Settings: slices.Concat(layoutSettings, journalSettings, cli.TransferSettings),
	}
	command := c.LinkCommand(spec, func(ctx context.Context, _ []string) error {
		if out == "" {
			return c.printJournal(ctx, day)
		}
		c.link.Out = out
		return c.printReport(c.link.SendJournal(ctx, day, again))
	})
	command.PreRunE = func(*cobra.Command, []string) (err error) {
		day, err = time.Parse(time.DateOnly, dayText)
		if err != nil {
			return cli.Usagef("give the business day as --day YYYY-MM-DD")
		}
		return nil
	}
	command.Flags().StringVar(&dayText, "day", "", "the business `day`, as YYYY-MM-DD")
	command.Flags().StringVar(&out, "out", "", "deliver a package to this folder or `URL`, instead of printing the lines")
	command.Flags().BoolVar(&again, "again", false, "deliver the whole day again, and not only what has changed")
	return command
}

// printJournal prints the lines of the stores that have a journal, also if others have none.
func (c commands) printJournal(ctx context.Context, day time.Time) error {
	totals, err := c.link.Sales.Totals(ctx, day)
	if err != nil {
		return err
	}
	text, err := c.link.JournalLines(ctx, day, totals)
	if text == "" {
		return err
	}
	result := struct {
		Lines []string `json:"lines"`
		Error string   `json:"error,omitempty"`
	}{Lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	code := cli.ExitDone
	if err != nil {
		code = cli.ExitFailed
		result.Error = err.Error()
		fmt.Fprintln(c.Err, "dimp:", cli.Plain(result.Error))
	}
	return c.PrintAndExit(code, result, func() { fmt.Fprint(c.Out, text) })
}

// printReport prints the runs that were made, also if a failure then ended the work.
func (c commands) printReport(report *Report, failure error) error {
	if failure != nil && len(report.Runs) == 0 {
		return failure
	}
	result := struct {
		*Report
		Error string `json:"error,omitempty"`
	}{Report: report}
	if failure != nil {
		result.Error = failure.Error()
		fmt.Fprintln(c.Err, "dimp:", cli.Plain(result.Error))
	}
	code := cli.ExitDone
	if failure != nil || report.Failed() > 0 {
		code = cli.ExitFailed
	}
	return c.PrintAndExit(code, result, func() { c.printRuns(report) })
}

func (c commands) printRuns(report *Report) {
	c.Linef("%s.", report)
	table := cli.NewTable(">RUN", "NAME", "STATUS", ">LINES", "RESULT")
	for _, run := range report.Runs {
		result := strings.Join(run.Files, " ")
		if run.Error != nil {
			result = run.Error.Error()
		}
		table.Add(fmt.Sprint(run.ID), run.Name, run.State, cli.Number(run.Lines), result)
	}
	for _, name := range report.Waiting {
		table.Add("", name, "waiting", "", "it has no empty "+c.link.Trigger+" file yet")
	}
	table.Print(c.Out)
}
