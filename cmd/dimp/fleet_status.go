package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/fleet"
)

func (a *app) fleetStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status [BUNDLE]",
		Short: "Show which stores are in step, why any has not applied a bundle, and their open problems",
		Args:  cli.Takes(0, 1),
		RunE: a.withDialer(fleet.Config.DialBriefly, func(ctx context.Context, office *fleet.Office, args []string) error {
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

func fleetSummary(s *fleet.Status) string {
	switch {
	case len(s.Bundles) == 0:
		return fmt.Sprintf("Nothing has been published yet. Stores: %s.", cli.Number(len(s.Stores)))
	case len(s.Outcomes) == 0:
		return "No store is enrolled, or has been heard from."
	}
	return fmt.Sprintf("Stores: %s.", outcomesText(s.Outcomes))
}

func (a *app) printFleet(s *fleet.Status) {
	headline := append([]string{fleetSummary(s)}, s.Warnings()...)
	fmt.Fprintln(a.out, cli.Plain(strings.Join(headline, " ")))
	if len(s.Stores) > 0 {
		fmt.Fprintln(a.out, s.StepSummary())
	}
	bundles := cli.NewTable("BUNDLE", "ID", "PUBLISHED", "FOR", "STORES", ">APPLIED", ">NOT APPLIED")
	printFirst(a, s.Bundles, bundles, a.fleetBundleRow)
	printFirst(a, s.ByStep(), cli.NewTable("STORE", "STEP", "FINGERPRINT", "LACKING"), stepRow)
	printFirst(a, s.Unsettled, cli.NewTable("STORE", "BUNDLE", "OUTCOME", "WHY"), unsettledRow)
	printFirst(a, s.AllProblems(), cli.NewTable("STORE", "SINCE", "OPEN PROBLEM"), a.storeProblemRow)
	stragglers := cli.NewTable("STRAGGLER", "LINK", "LAST HEARD", "BUNDLE", "OUTCOME", "CAUSE", "DOING")
	printFirst(a, s.Stragglers, stragglers, a.stragglerRow)
	printFirst(a, s.Errors, cli.NewTable(">STORES", "SUCH AS", "ERROR"), fleetErrorRow)
	a.printGivenOrders(s.Bundles)
}

func (a *app) printGivenOrders(bundles []fleet.Progress) {
	table := cli.NewTable("ORDER", "BUNDLE", "TO", "GIVEN", "BY", "REASON")
	for _, b := range bundles {
		for _, o := range b.Orders {
			table.Add(o.Action, b.Name, o.To, a.clock(o.At), o.Person, o.Reason)
		}
	}
	table.Print(a.out)
}

func stepRow(s fleet.Standing) []string {
	return []string{s.StoreID, s.StepWords(), cmp.Or(s.Fingerprint, "unknown"), s.StepNote()}
}

func unsettledRow(u fleet.Unsettled) []string {
	return []string{u.StoreID, u.Bundle, u.Outcome, u.Explanation()}
}

func (a *app) storeProblemRow(p fleet.StoreProblem) []string {
	since := ""
	if !p.Since.IsZero() {
		since = a.clock(p.Since)
	}
	return []string{p.StoreID, since, fault.Join(p.Message, p.Advice)}
}

func (a *app) fleetBundleRow(b fleet.Progress) []string {
	recipients := fleet.DescribeStores(b.Stores) + a.releaseText(b.Bundle)
	if b.Recalled {
		recipients += ", recalled"
	}
	outcomes := outcomesText(b.Outcomes)
	if b.Refusals > 0 {
		outcomes += fmt.Sprintf(" (%s refused an order)", cli.Number(b.Refusals))
	}
	return []string{
		b.Name, b.ID, a.clock(b.Published), recipients, outcomes,
		cli.Number(b.Applied), cli.Number(b.Read - b.Applied),
	}
}

func (a *app) stragglerRow(s fleet.Standing) []string {
	lastHeard := "never"
	if !s.LastSeen.IsZero() {
		lastHeard = a.clock(s.LastSeen)
	}
	return []string{s.StoreID, s.Link, lastHeard, s.Bundle, s.Outcome, s.Cause, s.Doing()}
}

func fleetErrorRow(e fleet.Error) []string {
	examples := e.Stores[:min(3, len(e.Stores))]
	return []string{cli.Number(len(e.Stores)), strings.Join(examples, ", "), e.Message}
}
