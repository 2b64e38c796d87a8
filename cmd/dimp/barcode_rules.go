package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/store/till"
)

func (a *app) barcodeRulesCommand() *cobra.Command {
	return cli.Group("barcode-rules", "Say how the store's scales lay out their labels",
		a.setBarcodeRulesCommand(), a.listBarcodeRulesCommand())
}

func (a *app) setBarcodeRulesCommand() *cobra.Command {
	var empty bool
	command := &cobra.Command{
		Use:   "set PATTERN...",
		Short: "Replace all rules with some patterns",
		Long: `Replace all rules with some patterns, such as 21IIIIIWWWWWC.

A digit is itself, I is the item, W the weight in thousandths, P the price in
hundredths, X is ignored, and C is the check digit. The item's own barcode is
the label with zeros for W, P and X, and its check digit worked out anew.`,
		Args:              cli.Takes(0, cli.Many),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if empty == (len(args) > 0) {
				return cli.Usagef("give some patterns, or --empty to remove all that are in force")
			}
			patterns, err := till.ParsePatterns(args)
			if err != nil {
				return cli.UsageError{Err: err}
			}
			ctx := command.Context()
			return a.withConnection(ctx, func(conn *pgx.Conn) error {
				if err := a.lockImports(ctx, conn); err != nil {
					return err
				}
				if err := till.SetBarcodeRules(ctx, conn, patterns); err != nil {
					return err
				}
				return a.showBarcodeRules(ctx, conn)
			})
		},
	}
	command.Flags().BoolVar(&empty, "empty", false, "remove all rules")
	return command
}

func (a *app) listBarcodeRulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list",
		Short:             "List the rules in force",
		Args:              cli.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			return a.withConnection(ctx, func(conn *pgx.Conn) error { return a.showBarcodeRules(ctx, conn) })
		},
	}
}

// barcodeRuleList is the JSON of barcode-rules.
type barcodeRuleList struct {
	Rules []till.BarcodeRule `json:"rules"`
}

func (a *app) showBarcodeRules(ctx context.Context, conn *pgx.Conn) error {
	rules, err := till.BarcodeRules(ctx, conn)
	if err != nil {
		return err
	}
	return a.print(barcodeRuleList{Rules: rules}, func() {
		fmt.Fprintf(a.out, "Rules in force: %d.\n", len(rules))
		t := cli.NewTable("PATTERN", ">ITEMS")
		for _, rule := range rules {
			t.Add(string(rule.Pattern), cli.Number(rule.Items))
		}
		t.Print(a.out)
		for _, rule := range rules {
			if rule.Items == 0 {
				a.warn(fmt.Sprintf("no item has a barcode that fits %s with zeros for W, P and X, and a right check digit", rule.Pattern))
			}
		}
	})
}
