package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/fleet"
)

func (a *app) fleetStatusCommand() *cobra.Command {
	return a.officeCommand("status [BUNDLE]", "Show the stores by outcome, the stragglers and the commonest errors", 0, 1, func(ctx context.Context, o *fleet.Office, args []string) error {
		status, err := o.Status(ctx, append(args, "")[0])
		if err != nil {
			return err
		}
		return a.print(status, func() { a.printFleet(status) })
	})
}

func outcomesText(counts map[string]int) string {
	var parts []string
	for _, c := range fleet.InOrder(counts) {
		parts = append(parts, number(c.Stores)+" "+c.Outcome)
	}
	return strings.Join(parts, ", ")
}

// printFirst prints a table of a list's first entries.
func printFirst[T any](a *app, list []T, t *table, row func(T) []string) {
	const most = 20
	for _, entry := range list[:min(len(list), most)] {
		t.add(row(entry)...)
	}
	if t.print(a.out); len(list) > most {
		fmt.Fprintf(a.out, "and %s more; --json lists all\n", number(len(list)-most))
	}
}

func (a *app) printFleet(s *fleet.Status) {
	switch {
	case len(s.Bundles) == 0:
		fmt.Fprintf(a.out, "Nothing has been published yet. Stores: %s.\n", number(len(s.Stores)))
	case len(s.Outcomes) == 0:
		fmt.Fprintln(a.out, "No store is enrolled, or has been heard from.")
	default:
		fmt.Fprintf(a.out, "Stores: %s.\n", outcomesText(s.Outcomes))
	}
	printFirst(a, s.Bundles, newTable("BUNDLE", "ID", "PUBLISHED", "FOR", "STORES", ">APPLIED", ">NOT APPLIED"), func(b fleet.Progress) []string {
		terms := storesText(b.Stores) + a.terms(b.Bundle) + map[bool]string{true: ", recalled"}[b.Recalled]
		return []string{b.Name, b.ID, a.clock(b.Published), terms, outcomesText(b.Outcomes), number(b.Applied), number(b.Read - b.Applied)}
	})
	printFirst(a, s.Stragglers, newTable("STRAGGLER", "LINK", "LAST HEARD", "BUNDLE", "OUTCOME", "DOING"), func(s fleet.Standing) []string {
		heard := "never"
		if !s.LastSeen.IsZero() {
			heard = a.clock(s.LastSeen)
		}
		return []string{s.StoreID, s.Link, heard, s.Bundle, s.Outcome, s.Activity}
	})
	printFirst(a, s.Errors, newTable(">STORES", "SUCH AS", "ERROR"), func(e fleet.Error) []string {
		return []string{number(len(e.Stores)), strings.Join(e.Stores[:min(3, len(e.Stores))], ", "), e.Message}
	})
}
