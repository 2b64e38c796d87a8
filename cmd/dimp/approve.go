package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/audit"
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
	const warning = "files that waited will run on schedule, not at once: "
	pool, err := databases.Pool(ctx, url)
	if err != nil {
		a.warn(warning + err.Error())
		return
	}
	defer pool.Close()
	if err := serve.WakeInbox(ctx, pool); err != nil {
		a.warn(warning + err.Error())
	}
}

// importAction does something to a logged import, as dimp.Approve does.
type importAction func(ctx context.Context, url string, id int32, options dimp.Options) (*dimp.Result, error)

// actionCommand is a command that runs an action on the import whose ID it is given.
func (a *app) actionCommand(use, short string, action importAction) *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:               use,
		Short:             short,
		Args:              cli.Takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := audit.Because(command.Context(), reason)
			id, err := parseImportID(args[0])
			if err != nil {
				return err
			}
			var result *dimp.Result
			var actionErr error
			err = a.withImporter(ctx, func(url string, options dimp.Options) {
				result, actionErr = action(ctx, url, id, options)
				if actionErr == nil {
					a.wakeInbox(ctx, url)
				}
			})
			if err != nil {
				return err
			}
			if actionErr != nil && result.ID == 0 { // there is no import to print the error with
				return actionErr
			}
			return a.finishImport(result)
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "why, as `TEXT` that dimp status and the console show with the import")
	return command
}
