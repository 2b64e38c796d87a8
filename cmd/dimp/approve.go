package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
)

func (a *app) approveCommand() *cobra.Command {
	command := a.actionCommand("approve ID", "Apply a held import's files, and those that they blocked", dimp.Approve)
	command.Flags().BoolVar(&a.Import.Force, "force", false, "approve it even though newer data of its type has come since")
	return command
}

func (a *app) discardCommand() *cobra.Command {
	return a.actionCommand("discard ID", "Drop a held import's files, and those that they blocked", dimp.Discard)
}

func (a *app) undoCommand() *cobra.Command {
	return a.actionCommand("undo ID", "Put the tables back as they were before an import", dimp.Undo)
}

// actionCommand is a command that does something to a logged import.
func (a *app) actionCommand(use, short string, act func(context.Context, string, int32, dimp.Options) (*dimp.Result, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: takes(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			id, err := importID(args[0])
			if err != nil {
				return err
			}
			var result *dimp.Result
			var failure error
			if err := a.withImporter(command.Context(), func(url string, options dimp.Options) {
				result, failure = act(command.Context(), url, id, options)
			}); err != nil {
				return err
			}
			if failure != nil && result.ID == 0 {
				return failure
			}
			return a.conclude(result)
		},
	}
}
