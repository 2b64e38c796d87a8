package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/fleet"
)

func (a *app) repairCommand() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:   "repair STORE",
		Short: "Bring a store back in step from what the hub keeps, or say which Kill And Fill to send",
		Args:  cli.Takes(1, 1),
		RunE: a.withOffice(func(ctx context.Context, office *fleet.Office, args []string) error {
			receipt, err := office.Repair(audit.Because(ctx, reason), args[0])
			if err != nil {
				return err
			}
			err = a.print(receipt, func() {
				fmt.Fprintf(a.out, "Repair: %s.\nTo follow it: dimp fleet status\n", cli.Plain(receipt.Message))
			})
			if err == nil && len(receipt.Fills) > 0 {
				return cli.Exit(cli.ExitRejected)
			}
			return err
		}),
	}
	command.Flags().StringVar(&reason, "reason", "", "why, as a `text` for the store's record")
	return command
}
