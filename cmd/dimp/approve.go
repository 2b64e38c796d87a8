package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/serve"
	databases "github.com/dimp/dimp/internal/database"
)

func (a *app) approveCommand() *cobra.Command {
	command := a.actionCommand("approve ID", "Apply a held import's files, and those that wait for them", dimp.Approve)
	command.Flags().BoolVar(&a.Import.Force, "force", false, "approve it even though the store has newer data")
	command.Flags().StringArrayVar(&a.Import.Without, "without", nil, "discard this `FILE`, and approve the rest; may be repeated")
	return command
}

func (a *app) discardCommand() *cobra.Command {
	return a.actionCommand("discard ID", "Drop a held import's files, and those that wait for them", dimp.Discard)
}

func (a *app) reprocessCommand() *cobra.Command {
	command := a.actionCommand("reprocess ID", "Run an archived bundle's failed files again", dimp.Reprocess)
	command.Flags().BoolVar(&a.Import.Force, "force", false, "run them even though newer data of their type has come since")
	return command
}

func (a *app) undoCommand() *cobra.Command {
	return a.actionCommand("undo ID", "Put the tables back as they were before an import", dimp.Undo)
}

// wakeInbox has a running server take up the files that waited behind a hold.
func (a *app) wakeInbox(ctx context.Context, url string) {
	pool, err := databases.Pool(ctx, url)
	if err == nil {
		defer pool.Close()
		err = serve.WakeInbox(ctx, pool)
	}
	if err != nil {
		a.warn("files that waited will run on schedule, not at once: " + err.Error())
	}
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
				if result, failure = act(command.Context(), url, id, options); failure == nil {
					a.wakeInbox(command.Context(), url)
				}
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
