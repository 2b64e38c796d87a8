package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/console/service"
)

func (a *app) planCommand() *cobra.Command {
	var held bool
	command := &cobra.Command{
		Use:   "plan BUNDLE",
		Short: "Show what importing a bundle would do, and change nothing",
		Long: `Show what importing a bundle would do, and change nothing.

It runs the real import in a transaction that it rolls back, and exits as the
import would.`,
		Example:           "  dimp plan MOM-04241-7.jar\n  dimp plan --held 7",
		Args:              cli.Takes(1, 1),
		ValidArgsFunction: completeBundles,
		RunE: func(command *cobra.Command, args []string) error {
			preview, err := a.plan(command.Context(), args[0], held)
			if err != nil {
				return err
			}
			if err := a.print(preview, func() { a.printPreview(preview) }); err != nil {
				return err
			}
			return exitFor(preview.Status)
		},
	}
	command.Flags().BoolVar(&held, "held", false, "take the ID of a held import instead of a bundle")
	command.Flags().StringArrayVar(&a.Import.Without, "without", nil,
		"with --held: leave this `FILE` out, as approve does; may be repeated")
	a.importFlags(command)
	return command
}

// plan previews the bundle at a path or, with held, the held import with an ID.
// If the import itself would fail, that is in the preview and is no error.
func (a *app) plan(ctx context.Context, pathOrID string, held bool) (*dimp.Preview, error) {
	var preview *dimp.Preview
	if !held {
		err := a.withImporter(ctx, func(url string, options dimp.Options) {
			preview, _ = dimp.Plan(ctx, url, pathOrID, options)
		})
		return preview, err
	}
	id, err := parseImportID(pathOrID)
	if err != nil {
		return nil, err
	}
	err = a.withImporter(ctx, func(url string, options dimp.Options) {
		preview, _ = dimp.PlanHeld(ctx, url, id, options)
	})
	return preview, err
}

// planVerdicts follow a bundle's name, and say how its import would end.
var planVerdicts = map[dimp.Status]string{
	dimp.Processed: "would be imported",
	dimp.Partial:   "would be imported, but for its rejects",
	dimp.Held:      "would be held for approval",
	dimp.Failed:    "would fail",
	dimp.Blocked:   "would wait behind a hold",
	dimp.Discarded: "would be imported without the files that are discarded",
}

func (a *app) printPreview(p *dimp.Preview) {
	fmt.Fprintf(a.out, "%s %s. Nothing was changed.\n", cli.Plain(p.Bundle), planVerdicts[p.Status])
	if addressee := service.Addressee(p); addressee != "" {
		fmt.Fprintln(a.out, cli.Plain(addressee))
	}
	a.printFiles(p.Result)
	records := cli.NewTable("RECORDS", ">BEFORE", ">ADDED", ">CHANGED", ">REMOVED")
	for _, c := range p.Changes {
		records.Add(c.Type, cli.Number(c.Before), cli.Number(c.Added), cli.Number(c.Changed), cli.Number(c.Removed))
	}
	records.Print(a.out)
	if len(p.Changes) > 0 {
		fmt.Fprintf(a.out, "\nItems whose price changes: %s. Left at zero or without a price: %s.\n",
			cli.Number(p.Prices.Changed), cli.Number(p.Prices.Lost))
	}
	a.printMoves("LARGEST MOVES", p.Prices.Largest)
	a.printMoves("LOSE THEIR PRICE", p.Prices.Losses)
	a.printMessages(p.Result, fewErrors)
}

func (a *app) printMoves(heading string, moves []dimp.Move) {
	t := cli.NewTable(heading, "STORE", ">OLD", ">NEW", "FROM")
	for _, m := range moves {
		from := "now"
		if m.From.After(time.Now()) {
			from = a.clock(m.From)
		}
		t.Add(m.ItemID, m.StoreID, amount(m.Old), amount(m.New), from)
	}
	t.Print(a.out)
}

func amount(c *dao.Cents) string {
	if c == nil {
		return "none"
	}
	return c.String()
}
