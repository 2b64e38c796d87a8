package main

import (
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
)

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import BUNDLE",
		Short: "Import a bundle: a zip or jar, a folder, or one XML file",
		Long: `Import a bundle: a zip or jar, a folder, or one XML file.

Importing the same bundle again runs only the files that did not finish, each
from its last committed batch. So Ctrl-C, a crash or a power cut loses nothing.`,
		Args:              takes(1, 1),
		ValidArgsFunction: completeBundles,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			var result *dimp.Result
			err := a.withDatabase(ctx, func(db database) error {
				options, done := a.withProgress(a.Import)
				defer done()
				result, _ = dimp.Import(ctx, db.url, args[0], options) // the result holds the error
				return nil
			})
			if err != nil {
				result = dimp.Fail(dimp.NewResult(args[0]), err)
			}
			if err := a.print(result, func() { a.printImport(result, fewErrors) }); err != nil {
				return err
			}
			return exitFor(result.Status)
		},
	}
	command.Flags().BoolVar(&a.Import.Force, "force", false, "run all files, even if the bundle was imported before or newer data has come since")
	return command
}

func exitFor(status dimp.Status) exit {
	switch status {
	case dimp.Processed:
		return exitDone
	case dimp.Partial:
		return exitRejected
	case dimp.Held:
		return exitHeld
	}
	return exitFailed
}
