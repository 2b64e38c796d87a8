package main

import (
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/store/check"
)

// checkReport is the JSON of check.
type checkReport struct {
	Findings []check.Finding `json:"findings"`
}

// checkCommands are those that look at the store's data as a whole.
func (a *app) checkCommands() []*cobra.Command {
	return []*cobra.Command{a.checkCommand(), a.fingerprintCommand(), a.sqlCommand()}
}

func (a *app) checkCommand() *cobra.Command {
	var examples uint
	command := &cobra.Command{
		Use:   "check",
		Short: "Look for orphans, missing prices, and data that makes no sense",
		Long: `Look for orphans, missing prices, and data that makes no sense: rounded or
shared barcodes or GTINs, promotions and discounts that cannot be meant, negative or
hidden prices, and missing or contradictory tax rules.

It exits 3 if it finds any.`,
		Args: cli.Takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withConnection(command.Context(), func(conn *pgx.Conn) error {
				findings, err := check.All(command.Context(), conn, a.PricesIncludeTax, int(examples))
				if err != nil {
					return err
				}
				report := checkReport{Findings: append([]check.Finding{}, findings...)} // [] in JSON, if there are none
				if err := a.print(report, func() { a.printFindings(findings) }); err != nil {
					return err
				}
				if len(findings) > 0 {
					return cli.Exit(cli.ExitRejected)
				}
				return nil
			})
		},
	}
	command.Flags().UintVar(&examples, "limit", 10, "how many of each kind to list")
	return command
}

func (a *app) printFindings(findings []check.Finding) {
	if len(findings) == 0 {
		fmt.Fprintln(a.out, "Nothing is amiss.")
	}
	for _, f := range findings {
		fmt.Fprintf(a.out, "%s: %s\n", f.What, cli.Number(f.Count))
		for _, e := range f.Examples {
			fmt.Fprintf(a.out, "  %s: %s\n", cli.Plain(e.Key), cli.Plain(e.Value))
		}
		if more := f.Count - len(f.Examples); more > 0 {
			fmt.Fprintf(a.out, "  and %s more; raise --limit to list them\n", cli.Number(more))
		}
	}
}
