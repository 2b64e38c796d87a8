package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
)

func (a *app) sqlCommand() *cobra.Command {
	var statements []string
	command := &cobra.Command{
		Use:     "sql [-c SQL] [-- PSQL_ARGUMENT...]",
		Short:   "Run psql on the database in use",
		Example: "  dimp sql\n  dimp sql -c 'select count(*) from store.item'\n  dimp sql -- --csv -f report.sql",
		RunE: func(command *cobra.Command, args []string) error {
			if command.ArgsLenAtDash() != 0 && len(args) > 0 {
				return cli.UsageError{Err: errors.New("give a statement with -c, and psql's own arguments after --")}
			}
			for _, statement := range statements {
				args = append(args, "--command", statement)
			}
			return a.withDatabase(command.Context(), func(db database) error { return a.psql(command.Context(), db, args) })
		},
	}
	command.Flags().StringArrayVarP(&statements, "command", "c", nil, "run this `SQL` and exit")
	return command
}

func (a *app) psql(ctx context.Context, db database, args []string) error {
	conn, err := dimp.Connect(ctx, db.url)
	if err != nil {
		return err
	}
	password := conn.Config().Password
	if err := conn.Close(ctx); err != nil {
		return err
	}
	program := "psql"
	if db.private != nil {
		program = db.private.Program(program)
	}
	// In psql, Ctrl-C cancels a query. It must not end dimp, which keeps the private cluster running.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	args = append([]string{"--dbname", withoutPassword(db.url)}, args...)
	psql := exec.CommandContext(context.WithoutCancel(ctx), program, args...)
	psql.Stdin = os.Stdin
	psql.Stdout = a.out
	psql.Stderr = a.err
	psql.Env = os.Environ()
	if password != "" {
		psql.Env = append(psql.Env, "PGPASSWORD="+password)
	}
	if zone := a.Import.TimeZone; zone != nil {
		psql.Env = append(psql.Env, "PGTZ="+zone.String())
	}
	err = psql.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return cli.Exit(cli.ExitFailed) // psql has said why
	}
	if err != nil {
		return fmt.Errorf("run psql (apt install postgresql-client): %w", err)
	}
	return nil
}

// keywordPassword matches the password in a connection string such as "host=db password='a b'".
var keywordPassword = regexp.MustCompile(`(^|\s)password\s*=\s*('(\\.|[^'\\])*'|(\\.|\S)*)`)

// withoutPassword takes the password out of a database's URL or connection string,
// so that it can be an argument, which other users see in the list of processes.
func withoutPassword(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme == "" {
		return keywordPassword.ReplaceAllString(address, "")
	}
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	parameters := strings.Split(u.RawQuery, "&")
	parameters = slices.DeleteFunc(parameters, func(p string) bool { return strings.HasPrefix(p, "password=") })
	u.RawQuery = strings.Join(parameters, "&")
	if u.Host == "" && u.Path == "" {
		u.Path = "/" // else the two slashes after the scheme are lost
	}
	return u.String()
}
