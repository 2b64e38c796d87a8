package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/diff"
)

func (a *app) verifyCommand() *cobra.Command {
	var format csvFlags
	command := &cobra.Command{
		Use:   "verify BUNDLE",
		Short: "Name each record in which the store differs from a Kill And Fill bundle",
		Long: `Compare every row of the store with a Kill And Fill bundle, and name each record
that differs, with both values. It changes nothing, and exits 3 if any differs.
Of a sheet, it compares only what the sheet says, unless --fill is kill-and-fill.`,
		Example:           "  dimp verify MOM-04241-7.jar",
		Args:              cli.Takes(1, 1),
		ValidArgsFunction: completeBundles,
		RunE:              func(command *cobra.Command, args []string) error { return a.verify(command.Context(), args[0], format) },
	}
	format.declare(command)
	a.sheetFlags(command)
	return cli.ListSettings(command, with(dbSettings, readingSettings...)...)
}

var verifyWording = wording{
	sides:        diff.StoreAndBundle,
	actions:      map[diff.Action]string{diff.Added: "only in the bundle", diff.Changed: "different", diff.Removed: "only in the store"},
	values:       "the store has %s, the bundle has %s",
	noDifference: "The store has exactly what the bundle's Kill And Fill files have.",
}

func (a *app) verify(ctx context.Context, path string, format csvFlags) error {
	if err := format.check(a.JSON); err != nil {
		return err
	}
	var uncompared []string
	source := func(visit diff.Visitor) error {
		return a.withDatabase(ctx, func(db database) (err error) {
			options, done := a.withProgress(a.Import)
			defer done()
			uncompared, err = dimp.Verify(ctx, db.url, path, options, visit)
			return err
		})
	}
	words := verifyWording
	if sheet.IsSheet(path) {
		words.noDifference = "The store has what the sheet says."
	}
	totals, err := a.printDifferences(source, format, words)
	if err != nil {
		return err
	}
	if len(uncompared) > 0 {
		a.warn("these files are of no type that the bundle fills, and were not compared: " + strings.Join(uncompared, ", "))
	}
	if len(totals) > 0 {
		return cli.Exit(cli.ExitRejected)
	}
	return nil
}
