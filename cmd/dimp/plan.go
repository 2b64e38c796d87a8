package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/store/price"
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
		Args:              takes(1, 1),
		ValidArgsFunction: completeBundles,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			id, err := importID(args[0])
			if held && err != nil {
				return err
			}
			var preview *dimp.Preview
			err = a.withImporter(ctx, func(url string, options dimp.Options) {
				if held { // the preview holds the error
					preview, _ = dimp.PlanHeld(ctx, url, id, options)
				} else {
					preview, _ = dimp.Plan(ctx, url, args[0], options)
				}
			})
			if err == nil {
				err = a.print(preview, func() { a.printPreview(preview) })
			}
			if err != nil {
				return err
			}
			return exitFor(preview.Status)
		},
	}
	command.Flags().BoolVar(&held, "held", false, "take the ID of a held import instead of a bundle")
	command.Flags().StringArrayVar(&a.Import.Without, "without", nil, "with --held: leave this `FILE` out, as approve does; may be repeated")
	a.importFlags(command)
	return command
}

func (a *app) printPreview(p *dimp.Preview) {
	verdict := map[dimp.Status]string{
		dimp.Processed: "would be imported", dimp.Partial: "would be imported, but for its rejects",
		dimp.Held: "would be held for approval", dimp.Failed: "would fail",
		dimp.Blocked: "would wait behind a hold", dimp.Discarded: "would be imported without the files that are discarded",
	}[p.Status]
	fmt.Fprintf(a.out, "%s %s. Nothing was changed.\n", plain(p.Bundle), verdict)
	if addressee := service.Addressee(p); addressee != "" {
		fmt.Fprintln(a.out, plain(addressee))
	}
	a.printFiles(p.Result)
	records := newTable("RECORDS", ">BEFORE", ">ADDED", ">CHANGED", ">REMOVED")
	for _, c := range p.Changes {
		records.add(c.Type, number(c.Before), number(c.Added), number(c.Changed), number(c.Removed))
	}
	records.print(a.out)
	if len(p.Changes) > 0 {
		fmt.Fprintf(a.out, "\nItems whose price changes: %s. Left at zero or without a price: %s.\n", number(p.Prices.Changed), number(p.Prices.Lost))
	}
	a.printMoves("LARGEST MOVES", p.Prices.Largest)
	a.printMoves("LOSE THEIR PRICE", p.Prices.Losses)
	a.printMessages(p.Result, fewErrors)
}

func (a *app) printMoves(heading string, moves []dimp.Move) {
	t := newTable(heading, "STORE", ">OLD", ">NEW", "FROM")
	for _, m := range moves {
		from := "now"
		if m.From.After(time.Now()) {
			from = a.clock(m.From)
		}
		t.add(m.ItemID, m.StoreID, amount(m.Old), amount(m.New), from)
	}
	t.print(a.out)
}

func amount(c *price.Cents) string {
	if c == nil {
		return "none"
	}
	return c.String()
}
