package rfid

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/sheet"
)

// commands are the link's, in one run of dimp.
type commands struct {
	*cli.Terminal
	link *Link
}

// countSettings bear on the commands that import a count's rows.
var countSettings = []string{"time-zone", "rfid-strict", "rfid-date-order", "rfid-lost-percent", "rfid-lost-min"}

// Commands returns dimp rfid.
func (l *Link) Commands(terminal *cli.Terminal) []*cobra.Command {
	c := commands{terminal, l}
	show := c.IDCommand(cli.Spec{Use: "show ID", Short: "Show a count, with its errors"},
		func(ctx context.Context, id int64) error { return c.printCount(l.Run(ctx, id)) })
	group := cli.Group("rfid", "Count stock by its RFID tags",
		c.importCommand(),
		show,
		c.actionCommand("approve", "Apply a count that is held", countSettings...),
		c.actionCommand("retry", "Import a count's failed rows again", countSettings...),
		c.actionCommand("discard", "Drop a count's held and failed rows"),
		c.adjustmentsCommand())
	return []*cobra.Command{cli.ListSettings(group, "rfid")}
}

func (c commands) importCommand() *cobra.Command {
	var fileFlags bdi.FileFlags
	var approve bool
	spec := cli.Spec{
		Use:      "import FILE...",
		Short:    "Count the tags in files, as one data set",
		Args:     cli.Takes(1, cli.Many),
		Settings: countSettings,
	}
	command := c.LinkCommand(spec, func(ctx context.Context, paths []string) error {
		return c.printCount(c.link.ImportFiles(ctx, fileFlags.Files(paths), approve))
	})
	fileFlags.Declare(command)
	command.Flags().BoolVar(&approve, "approve", false, "apply it, however many tags are lost")
	return links.WithReasonFlag(command)
}

func (c commands) actionCommand(action, short string, settings ...string) *cobra.Command {
	command := c.IDCommand(cli.Spec{Use: action + " ID", Short: short, Settings: settings},
		func(ctx context.Context, id int64) error { return c.printCount(c.link.act(ctx, id, action)) })
	return links.WithReasonFlag(command)
}

// printCount ends a command with the count that a call has returned, or with that call's error.
func (c commands) printCount(run *Run, err error) error {
	if err != nil {
		return err
	}
	code := cli.ExitDone
	switch run.Status {
	case bdi.Held:
		code = cli.ExitHeld
	case bdi.Incomplete:
		code = cli.ExitRejected
	}
	return c.PrintAndExit(code, run, func() { c.printCountText(run) })
}

func (c commands) printCountText(run *Run) {
	if run.Repeat {
		c.Linef("These files have been counted before; --force counts them again.")
	}
	c.Linef("Count %d: %s. Rows: %s. Failed: %s. Adjustments: %s.",
		run.ID, run.Outcome, cli.Number(run.Rows), cli.Number(run.Failed), cli.Number(run.Adjustments))
	table := cli.NewTable(">LOCATION", ">TYPE", "STATUS", ">READS", ">PRESENT BEFORE", ">LOST")
	for _, count := range run.Counts {
		table.Add(fmt.Sprint(count.LocationID), fmt.Sprint(count.LocationType), count.Status,
			cli.Number(count.Reads), cli.Number(count.PresentBefore), cli.Number(count.Lost))
	}
	table.Print(c.Out)
	c.printWriteOffs(run.WriteOffs)
	links.PrintDecisions(c.Terminal, run.Decisions)
	if run.Message == "" {
		return
	}
	fmt.Fprintln(c.Out)
	for _, failure := range run.Errors {
		c.ErrorAt(failure.File, failure.Line, fmt.Sprintf("row %d: %s", failure.RowID, failure.Message))
	}
	c.Linef("%s: %s", run.Outcome, run.Message)
}

func (c commands) printWriteOffs(writeOffs []WriteOff) {
	const mostPrinted = 20
	if len(writeOffs) == 0 {
		return
	}
	c.Linef("Approving it would write off these tags:")
	table := cli.NewTable("ITEM", ">LOCATION", ">TYPE", ">TAGS")
	for _, w := range writeOffs[:min(len(writeOffs), mostPrinted)] {
		table.Add(w.ItemID, fmt.Sprint(w.LocationID), fmt.Sprint(w.LocationType), cli.Number(w.Tags))
	}
	table.Print(c.Out)
	if len(writeOffs) > mostPrinted {
		c.Linef("These are the %d largest; --json lists more.", mostPrinted)
	}
}

func (c commands) adjustmentsCommand() *cobra.Command {
	var countID, after int64
	var asCSV, withSold bool
	spec := cli.Spec{Use: "adjustments", Short: "List the inventory adjustments, the oldest first", Settings: []string{"time-zone"}}
	command := c.LinkCommand(spec, func(ctx context.Context, _ []string) error {
		if asCSV && !c.WantsJSON() {
			return c.writeAdjustments(ctx, countID, after, withSold)
		}
		return c.printAdjustments(ctx, countID, after)
	})
	command.Flags().Int64Var(&countID, "count", 0, "only those of the count with this `ID`")
	command.Flags().Int64Var(&after, "after", 0, "only those after the adjustment with this `ID`")
	command.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	command.Flags().BoolVar(&withSold, "sold", false, "give the CSV a last column with the units sold since the last count")
	return command
}

func (c commands) printAdjustments(ctx context.Context, countID, after int64) error {
	adjustments, err := c.link.Adjustments(ctx, countID, after, math.MaxInt32, 0)
	if err != nil {
		return err
	}
	return c.Print(adjustments, func() {
		c.Linef("Adjustments: %s", cli.Number(len(adjustments)))
		table := cli.NewTable(">ID", ">COUNT", "WHEN", "ITEM", ">LOCATION", ">TYPE", ">QUANTITY", ">SOLD SINCE LAST COUNT")
		for _, adjustment := range adjustments {
			table.Add(c.cellsOf(adjustment)...)
		}
		table.Print(c.Out)
	})
}

// writeAdjustments prints CSV. It fetches a part at a time, since there may be millions.
func (c commands) writeAdjustments(ctx context.Context, countID, after int64, withSold bool) error {
	const atOnce = 10_000
	out := csv.NewWriter(c.Out)
	header := []string{"id", "count", "made_at", "item_id", "location_id", "location_type", "quantity"}
	if withSold {
		header = append(header, "sold")
	}
	rows := [][]string{header}
	for {
		adjustments, err := c.link.Adjustments(ctx, countID, after, atOnce, 0)
		if err != nil {
			return err
		}
		for _, adjustment := range adjustments {
			adjustment.ItemID = sheet.AsText(cli.Plain(adjustment.ItemID))
			rows = append(rows, c.cellsOf(adjustment)[:len(header)])
			after = adjustment.ID
		}
		if err := out.WriteAll(rows); err != nil {
			return err
		}
		if len(adjustments) == 0 {
			return nil
		}
		rows = nil
	}
}

func (c commands) cellsOf(a Adjustment) []string {
	return []string{
		fmt.Sprint(a.ID), fmt.Sprint(a.SetID), c.Clock(a.MadeAt), a.ItemID,
		fmt.Sprint(a.LocationID), fmt.Sprint(a.LocationType), fmt.Sprint(a.Quantity), a.Sold,
	}
}
