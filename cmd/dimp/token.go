package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/console/access"
)

func (a *app) tokenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "token",
		Short: "Print the token for the console and the API",
		Args:  cli.Takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			token, err := access.Token(a.Serve.Token, a.DataDir)
			if err != nil {
				return err
			}
			return a.print(map[string]string{"token": token}, func() { fmt.Fprintln(a.out, token) })
		},
	}
}
