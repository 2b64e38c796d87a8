package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/overlay"
)

func (a *app) taxOverlayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tax-overlay",
		Short: "Give items a tax group and stores a geocode, where feeds send none",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.overlayLoadCommand(), a.overlayListCommand())
	return command
}

// loadedOverlay is the JSON of tax-overlay load.
type loadedOverlay struct {
	Status   dimp.Status    `json:"status"`
	Rules    int            `json:"rules"`
	Changed  int            `json:"changed"`
	Warnings []*sheet.Error `json:"warnings"`
}

func (a *app) overlayLoadCommand() *cobra.Command {
	var empty bool
	command := &cobra.Command{
		Use:   "load FILE.csv",
		Short: "Replace all rules with those of a CSV file",
		Long: `Replace all rules with those of a CSV file, and apply them at once.

The header names the columns. Each row gives an item or a merchandise_group its
tax_group, or a store or a postal_code its geo_code. The columns type, key and
value will do too. After any error the rules stay as they were.`,
		Args:              cli.Takes(1, 1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"csv", "tsv", "txt"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(command *cobra.Command, args []string) error {
			return a.loadOverlay(command.Context(), args[0], empty)
		},
	}
	command.Flags().BoolVar(&empty, "empty", false, "accept a file with no rules, which removes them all")
	return command
}

func (a *app) loadOverlay(ctx context.Context, path string, acceptEmpty bool) error {
	file, err := overlay.Read(path)
	if err != nil {
		return err
	}
	if len(file.Rules) == 0 && !acceptEmpty {
		return fmt.Errorf("%s has no rules; to remove all that are in force, add --empty", path)
	}
	return a.withConnection(ctx, func(conn *pgx.Conn) error {
		if err := a.lockImports(ctx, conn); err != nil {
			return err
		}
		changed, err := file.Load(ctx, conn, a.Import.Strict)
		if err != nil {
			return err
		}
		loaded := loadedOverlay{Status: dimp.Processed, Rules: len(file.Rules), Changed: changed, Warnings: file.Warnings}
		return a.print(loaded, func() { a.printLoadedOverlay(loaded) })
	})
}

func (a *app) printLoadedOverlay(loaded loadedOverlay) {
	const maxWarnings = 20
	shown := min(len(loaded.Warnings), maxWarnings)
	for _, warning := range loaded.Warnings[:shown] {
		a.warn(warning.Error())
	}
	if more := len(loaded.Warnings) - shown; more > 0 {
		a.warn(fmt.Sprintf("and %s more; --json lists them all", cli.Number(more)))
	}
	fmt.Fprintf(a.out, "Rules in force: %s. Items and stores changed: %s.\n", cli.Number(loaded.Rules), cli.Number(loaded.Changed))
}

// overlayList is the JSON of tax-overlay list.
type overlayList struct {
	Rules []overlay.OverlayRule `json:"rules"`
}

func (a *app) overlayListCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list",
		Short:             "List the rules in force",
		Args:              cli.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withConnection(command.Context(), func(conn *pgx.Conn) error {
				rules, err := overlay.Rules(command.Context(), conn)
				if err != nil {
					return err
				}
				return a.print(overlayList{Rules: rules}, func() { a.printOverlayRules(rules) })
			})
		},
	}
}

func (a *app) printOverlayRules(rules []overlay.OverlayRule) {
	fmt.Fprintf(a.out, "Rules in force: %s.\n", cli.Number(len(rules)))
	t := cli.NewTable("TYPE", "KEY", "VALUE")
	for _, rule := range rules {
		t.Add(rule.Subject, rule.Key, rule.Value)
	}
	t.Print(a.out)
}
