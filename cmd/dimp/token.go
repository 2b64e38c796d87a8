package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/console/access"
)

func (a *app) tokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "token",
		Short: "Print the shared token for the console and the API, or give people their own",
		Args:  cli.Takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			token, err := access.Token(a.Serve.Token, a.DataDir)
			if err != nil {
				return err
			}
			return a.print(map[string]string{"token": token}, func() { fmt.Fprintln(a.out, token) })
		},
	}
	command.AddCommand(a.tokenAddCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
	return command
}

func (a *app) tokenAddCommand() *cobra.Command {
	var role string
	spec := cli.Spec{
		Use:      "add NAME",
		Short:    "Give a person a token of their own, and print it once",
		Args:     cli.Takes(1, 1),
		Settings: []string{"data-dir"},
	}
	command := cli.Command(spec, func(ctx context.Context, args []string) error {
		added, err := access.PeopleIn(a.DataDir).Add(ctx, args[0], access.Role(role), time.Now())
		if errors.Is(err, access.ErrBadPerson) {
			return cli.Usagef("%v", err)
		}
		if err != nil {
			return err
		}
		return a.print(added, func() { fmt.Fprintln(a.out, added.Token) })
	})
	command.Flags().StringVar(&role, "role", string(access.Reader), "what the person may do: the `role` operator or reader")
	return command
}

// peopleList is the JSON of token list.
type peopleList struct {
	People []access.Person `json:"people"`
}

func (a *app) tokenListCommand() *cobra.Command {
	spec := cli.Spec{Use: "list", Short: "List the people who have a token of their own", Settings: []string{"data-dir"}}
	return cli.Command(spec, func(context.Context, []string) error {
		people, err := access.PeopleIn(a.DataDir).List()
		if err != nil {
			return err
		}
		return a.print(peopleList{people}, func() {
			fmt.Fprintf(a.out, "People with a token of their own: %s.\n", cli.Number(len(people)))
			table := cli.NewTable("NAME", "ROLE", "ADDED", "BY")
			for _, person := range people {
				table.Add(person.Name, string(person.Role), a.clock(person.AddedAt), person.AddedBy)
			}
			table.Print(a.out)
		})
	})
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	spec := cli.Spec{
		Use:      "revoke NAME",
		Short:    "Revoke a person's token, and end their sessions",
		Args:     cli.Takes(1, 1),
		Settings: []string{"data-dir"},
	}
	return cli.Command(spec, func(_ context.Context, args []string) error {
		revoked, err := access.PeopleIn(a.DataDir).Revoke(args[0])
		if err != nil {
			return err
		}
		return a.print(revoked, func() { fmt.Fprintf(a.out, "The token of %s is revoked.\n", cli.Plain(revoked.Name)) })
	})
}
