package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/fleet"
)

func (a *app) fleetStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status [BUNDLE]",
		Short: "Show the stores by outcome, the stragglers and the commonest errors",
		Args:  cli.Takes(0, 1),
		RunE: a.withOffice(func(ctx context.Context, office *fleet.Office, args []string) error {
			status, err := office.Status(ctx, optionalArg(args, 0, ""))
			if err != nil {
				return err
			}
			return a.print(status, func() { a.printFleet(status) })
		}),
	}
}

func outcomesText(counts map[string]int) string {
	var parts []string
	for _, c := range fleet.InOrder(counts) {
		parts = append(parts, cli.Number(c.Stores)+" "+c.Outcome)
	}
	return strings.Join(parts, ", ")
}

// printFirst prints a table of a list's first entries.
func printFirst[T any](a *app, list []T, t *cli.Table, row func(T) []string) {
	const maxRows = 20
	for _, entry := range list[:min(len(list), maxRows)] {
		t.Add(row(entry)...)
	}
	t.Print(a.out)
	if len(list) > maxRows {
		fmt.Fprintf(a.out, "and %s more; --json lists all\n", cli.Number(len(list)-maxRows))
	}
}

func (a *app) printFleet(s *fleet.Status) {
	switch {
	case len(s.Bundles) == 0:
		fmt.Fprintf(a.out, "Nothing has been published yet. Stores: %s.\n", cli.Number(len(s.Stores)))
	case len(s.Outcomes) == 0:
		fmt.Fprintln(a.out, "No store is enrolled, or has been heard from.")
	default:
		fmt.Fprintf(a.out, "Stores: %s.\n", outcomesText(s.Outcomes))
	}
	bundles := cli.NewTable("BUNDLE", "ID", "PUBLISHED", "FOR", "STORES", ">APPLIED", ">NOT APPLIED")
	printFirst(a, s.Bundles, bundles, a.fleetBundleRow)
	stragglers := cli.NewTable("STRAGGLER", "LINK", "LAST HEARD", "BUNDLE", "OUTCOME", "DOING")
	printFirst(a, s.Stragglers, stragglers, a.stragglerRow)
	printFirst(a, s.Errors, cli.NewTable(">STORES", "SUCH AS", "ERROR"), fleetErrorRow)
}

func (a *app) fleetBundleRow(b fleet.Progress) []string {
	recipients := storesText(b.Stores) + a.releaseText(b.Bundle)
	if b.Recalled {
		recipients += ", recalled"
	}
	return []string{
		b.Name, b.ID, a.clock(b.Published), recipients, outcomesText(b.Outcomes),
		cli.Number(b.Applied), cli.Number(b.Read - b.Applied),
	}
}

func (a *app) stragglerRow(s fleet.Standing) []string {
	lastHeard := "never"
	if !s.LastSeen.IsZero() {
		lastHeard = a.clock(s.LastSeen)
	}
	return []string{s.StoreID, s.Link, lastHeard, s.Bundle, s.Outcome, s.Activity}
}

func fleetErrorRow(e fleet.Error) []string {
	examples := e.Stores[:min(3, len(e.Stores))]
	return []string{cli.Number(len(e.Stores)), strings.Join(examples, ", "), e.Message}
}
