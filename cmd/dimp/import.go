package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
)

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import BUNDLE",
		Short: "Import a bundle: a zip or jar, a folder, one XML file or a sheet",
		Long: `Import a bundle: a zip or jar, a folder, one XML file or a sheet.

A sheet is a .csv or .xlsx file of items, with columns such as item_id, name,
barcode and price. With the column starts, it has price changes and promotions.

A bundle is one transaction: the tills see all of it or none. Ctrl-C, a crash or
a power cut leaves the tables as they were. Importing the same bundle again runs
the files that have not been applied.`,
		Args:              cli.Takes(1, 1),
		ValidArgsFunction: completeBundles,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			var result *dimp.Result
			err := a.withImporter(ctx, func(url string, options dimp.Options) {
				result, _ = dimp.Import(ctx, url, args[0], options) // the result holds the error
			})
			if err != nil {
				result = dimp.Fail(dimp.NewResult(args[0]), err)
			}
			return a.finishImport(result)
		},
	}
	a.importFlags(command)
	return command
}

func (a *app) importFlags(command *cobra.Command) {
	command.Flags().BoolVar(&a.Import.Force, "force", false,
		"run all files and compare every row, even if the bundle was imported before or newer data has come since")
	command.Flags().BoolVar(&a.Import.Approve, "approve", false, "skip the guards")
	a.sheetFlags(command)
}

// withImporter runs work with the database up and progress shown.
func (a *app) withImporter(ctx context.Context, work func(url string, options dimp.Options)) error {
	return a.withDatabase(ctx, func(db database) error {
		options, done := a.withProgress(a.Import)
		defer done()
		work(db.url, options)
		return nil
	})
}

// finishImport prints a result, and returns its exit code.
func (a *app) finishImport(result *dimp.Result) error {
	if err := a.print(result, func() { a.printImport(result, fewErrors) }); err != nil {
		return err
	}
	return exitFor(result.Status)
}

func exitFor(status dimp.Status) cli.Exit {
	switch status {
	case dimp.Processed, dimp.Discarded:
		return cli.ExitDone
	case dimp.Partial:
		return cli.ExitRejected
	case dimp.Held, dimp.Blocked:
		return cli.ExitHeld
	}
	return cli.ExitFailed
}
