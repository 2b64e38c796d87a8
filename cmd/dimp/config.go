package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) configCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "config",
		Short: "Print each setting in force and where it came from, with secrets hidden",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			all := a.List()
			return a.print(all, func() {
				fmt.Fprintln(a.out, "Settings in force")
				t := newTable("SETTING", "VALUE", "FROM")
				for _, s := range all {
					t.add(s.Name, s.Value, s.Source)
				}
				t.print(a.out)
			})
		},
	}
}
