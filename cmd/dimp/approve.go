package main

import (
	"context"
	"errors"
	"fmt"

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
	var preview bool
	command := a.actionCommand("undo ID", "Take back an import, one of its files, or one item", dimp.Undo)
	command.Example = "  dimp undo 7 --plan\n  dimp undo 7 --file Pricing.xml\n  dimp undo 7 --item 3101"
	command.Flags().StringArrayVar(&a.Import.UndoFiles, "file", nil, "take back only the file with this `NAME`; may be repeated")
	command.Flags().StringVar(&a.Import.UndoItem, "item", "", "take back only the rows and listings of the `ITEM` with this ID")
	command.Flags().BoolVar(&preview, "plan", false, "show what it would do, and change nothing")
	undo := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		// An empty variable in a script must not undo everything.
		if command.Flags().Changed("item") && a.Import.UndoItem == "" {
			return errors.New("--item is empty; give an item's ID, or leave the flag out to undo all")
		}
		if preview {
			return a.planUndo(command.Context(), args[0])
		}
		return undo(command, args)
	}
	return command
}

func (a *app) planUndo(ctx context.Context, importID string) error {
	id, err := parseImportID(importID)
	if err != nil {
		return err
	}
	var preview *dimp.Preview
	var planErr error
	err = a.withImporter(ctx, func(url string, options dimp.Options) {
		preview, planErr = dimp.PlanUndo(ctx, url, id, options)
	})
	if err != nil {
		return err
	}
	if planErr != nil {
		return planErr
	}
	return a.print(preview, func() { a.printUndoPreview(preview) })
}

func (a *app) printUndoPreview(p *dimp.Preview) {
	for _, f := range p.Files {
		fmt.Fprintf(a.out, "Import %d: %s would be undone. Nothing was changed.\n", p.Undoes, cli.Plain(f.Name))
	}
	records := cli.NewTable("RECORDS", ">NOW", ">BROUGHT BACK", ">CHANGED BACK", ">REMOVED")
	for _, c := range p.Changes {
		records.Add(c.Type, cli.Number(c.Before), cli.Number(c.Added), cli.Number(c.Changed), cli.Number(c.Removed))
	}
	records.Print(a.out)
	fmt.Fprintf(a.out, "\nItems whose price changes: %s. Left at zero or without a price: %s.\n",
		cli.Number(p.Prices.Changed), cli.Number(p.Prices.Lost))
	a.printMoves("LARGEST MOVES", p.Prices.Largest)
	a.printMoves("LOSE THEIR PRICE", p.Prices.Losses)
	for _, warning := range p.Warnings {
		fmt.Fprintln(a.out, "warning:", cli.Plain(warning.Message))
	}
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
