package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/links/fbdi"
)

func (a *app) fbdiCommand() *cobra.Command {
	located := func(command *cobra.Command) *cobra.Command {
		source := command.Flags().String("source", "", "folder or `URL` in which zips arrive (default: fbdi_source)")
		out := command.Flags().String("out", "", "folder or `URL` for the packages (default: fbdi_out)")
		command.PreRunE = func(*cobra.Command, []string) error {
			a.FBDI.Source, a.FBDI.Out = cmp.Or(*source, a.FBDI.Source), cmp.Or(*out, a.FBDI.Out)
			if a.FBDI.Source == "" || a.FBDI.Out == "" {
				return usageError{errors.New("give --source and --out, or set fbdi_source and fbdi_out")}
			}
			return nil
		}
		return command
	}
	return group("fbdi", "Send journals and other files to Oracle Cloud ERP",
		located(a.serverCommand("generate", "Package and deliver each source that has its trigger", 0, 0, func(ctx context.Context, s *serve.Server, _ []string) error {
			return a.reportFBDI(s.FBDI.Generate(ctx))
		})),
		located(a.serverCommand("resubmit NAME", "Package and deliver an archived source again", 1, 1, func(ctx context.Context, s *serve.Server, args []string) error {
			return a.reportFBDI(s.FBDI.Resubmit(ctx, args[0]))
		})),
		a.journalCommand())
}

func (a *app) journalCommand() *cobra.Command {
	var date, out string
	var day time.Time
	var again bool
	command := a.serverCommand("journal --day DATE", "Make a balanced journal of a day's sales", 0, 0, func(ctx context.Context, s *serve.Server, _ []string) error {
		totals, err := s.RTLog.Totals(ctx, day)
		if err != nil {
			return err
		} else if out != "" {
			s.FBDI.Out = out
			return a.reportFBDI(s.FBDI.SendJournal(ctx, day, totals, again))
		}
		lines, err := s.FBDI.JournalLines(ctx, day, totals)
		if err != nil {
			return err
		}
		return a.print(map[string][]string{"lines": strings.Split(strings.TrimSuffix(lines, "\n"), "\n")}, func() { fmt.Fprint(a.out, lines) })
	})
	command.PreRunE = func(*cobra.Command, []string) (err error) {
		if day, err = time.Parse(time.DateOnly, date); err != nil {
			return usageError{errors.New("give the business day as --day YYYY-MM-DD")}
		}
		return nil
	}
	command.Flags().StringVar(&date, "day", "", "the business `day`, as YYYY-MM-DD")
	command.Flags().StringVar(&out, "out", "", "deliver a package to this folder or `URL`, instead of printing the lines")
	command.Flags().BoolVar(&again, "again", false, "deliver a day that has been delivered before")
	return command
}

func (a *app) reportFBDI(report *fbdi.Report, failure error) error {
	if failure != nil && len(report.Runs) == 0 {
		return failure
	}
	result := struct {
		*fbdi.Report
		Error string `json:"error,omitempty"`
	}{Report: report}
	if failure != nil {
		result.Error = failure.Error()
		fmt.Fprintln(a.err, "dimp:", plain(result.Error))
	}
	err := a.print(result, func() {
		fmt.Fprintf(a.out, "%s.\n", report)
		t := newTable(">RUN", "NAME", "STATUS", ">LINES", "RESULT")
		for _, r := range report.Runs {
			outcome := strings.Join(r.Files, " ")
			if r.Error != nil {
				outcome = r.Error.Error()
			}
			t.add(strconv.FormatInt(r.ID, 10), r.Name, r.State, number(r.Lines), outcome)
		}
		for _, name := range report.Waiting {
			t.add("", name, "waiting", "", "it has no empty "+a.FBDI.Trigger+" file yet")
		}
		t.print(a.out)
	})
	if err == nil && (failure != nil || report.Failed() > 0) {
		return exit(exitFailed)
	}
	return err
}
