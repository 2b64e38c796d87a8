package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/rfid"
	"github.com/dimp/dimp/internal/sheet"
)

func (a *app) rfidCommand() *cobra.Command {
	var files func([]string) bdi.Files
	var approve bool
	count := a.serverCommand("import FILE...", "Count the tags in files, as one data set", 1, 1<<20, func(ctx context.Context, s *serve.Server, paths []string) error {
		return a.printCount(s.RFID.ImportFiles(ctx, files(paths), approve))
	})
	files = fileFlags(count)
	count.Flags().BoolVar(&approve, "approve", false, "apply it, however many tags are lost")
	return group("rfid", "Count stock by its RFID tags", count, a.adjustmentsCommand(),
		a.idCommand("show", "Show a count, with its errors", func(ctx context.Context, s *serve.Server, id int64) error { return a.printCount(s.RFID.Run(ctx, id)) }),
		a.idCommand("approve", "Apply a count that is held", func(ctx context.Context, s *serve.Server, id int64) error {
			return a.printCount(s.RFID.Retry(ctx, id, true))
		}),
		a.idCommand("retry", "Import a count's failed rows again", func(ctx context.Context, s *serve.Server, id int64) error {
			return a.printCount(s.RFID.Retry(ctx, id, false))
		}),
		a.idCommand("discard", "Drop a count's held and failed rows", func(ctx context.Context, s *serve.Server, id int64) error {
			return a.printCount(s.RFID.Discard(ctx, id))
		}))
}

func (a *app) printCount(r *rfid.Run, err error) error {
	if err != nil {
		return err
	}
	if err := a.print(r, func() {
		if r.Repeat {
			fmt.Fprintln(a.out, "These files have been counted before; --force counts them again.")
		}
		fmt.Fprintf(a.out, "Count %d: %s. Rows: %s. Failed: %s. Adjustments: %s.\n", r.ID, r.Status, number(r.Rows), number(r.Failed), number(r.Adjustments))
		t := newTable(">LOCATION", ">TYPE", "STATUS", ">READS", ">PRESENT BEFORE", ">LOST")
		for _, c := range r.Counts {
			t.add(strconv.FormatInt(c.LocationID, 10), strconv.Itoa(c.LocationType), c.Status, number(c.Reads), number(c.PresentBefore), number(c.Lost))
		}
		if t.print(a.out); r.Message != "" {
			fmt.Fprintln(a.out)
			for _, f := range r.Errors {
				fmt.Fprintln(a.out, "error:", plain(describe(f.File, dimp.Message{Line: f.Line, Message: fmt.Sprintf("row %d: %s", f.RowID, f.Message)})))
			}
			fmt.Fprintf(a.out, "%s: %s\n", r.Status, plain(r.Message))
		}
	}); err != nil {
		return err
	}
	return exit(map[string]int{bdi.Held: exitHeld, bdi.Incomplete: exitRejected}[r.Status])
}

func (a *app) adjustmentsCommand() *cobra.Command {
	var set, after int64
	var asCSV bool
	command := a.serverCommand("adjustments", "List the inventory adjustments, the oldest first", 0, 0, func(ctx context.Context, s *serve.Server, _ []string) error {
		if asCSV && !a.JSON {
			return a.writeAdjustments(ctx, s, set, after)
		}
		all, err := s.RFID.Adjustments(ctx, set, after, math.MaxInt32, 0)
		if err != nil {
			return err
		}
		return a.print(all, func() {
			fmt.Fprintln(a.out, "Adjustments:", number(len(all)))
			t := newTable(">ID", ">COUNT", "WHEN", "ITEM", ">LOCATION", ">TYPE", ">QUANTITY")
			for _, j := range all {
				t.add(a.cellsOf(j, j.ItemID)...)
			}
			t.print(a.out)
		})
	})
	command.Flags().Int64Var(&set, "count", 0, "only those of the count with this `ID`")
	command.Flags().Int64Var(&after, "after", 0, "only those after the adjustment with this `ID`")
	command.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	return command
}

func (a *app) cellsOf(j rfid.Adjustment, item string) []string {
	return []string{fmt.Sprint(j.ID), fmt.Sprint(j.SetID), a.clock(j.MadeAt), item, fmt.Sprint(j.LocationID), fmt.Sprint(j.LocationType), fmt.Sprint(j.Quantity)}
}

func (a *app) writeAdjustments(ctx context.Context, s *serve.Server, set, after int64) error {
	out, rows := csv.NewWriter(a.out), [][]string{{"id", "count", "made_at", "item_id", "location_id", "location_type", "quantity"}}
	for {
		some, err := s.RFID.Adjustments(ctx, set, after, 10_000, 0)
		if err != nil {
			return err
		}
		for _, j := range some {
			rows, after = append(rows, a.cellsOf(j, sheet.AsText(plain(j.ItemID)))), j.ID
		}
		if err := out.WriteAll(rows); err != nil || len(some) == 0 {
			return err
		}
		rows = nil
	}
}
