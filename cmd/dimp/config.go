package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
)

func (a *app) configCommand() *cobra.Command {
	spec := cli.Spec{Use: "config", Short: "Print each setting in force and where it came from, with secrets hidden"}
	return cli.Command(spec, func(context.Context, []string) error {
		inForce := a.List()
		return a.print(inForce, func() {
			fmt.Fprintln(a.out, "Settings in force")
			table := cli.NewTable("SETTING", "VALUE", "FROM")
			for _, setting := range inForce {
				table.Add(setting.Name, setting.Value, setting.Source)
			}
			table.Print(a.out)
		})
	})
}
