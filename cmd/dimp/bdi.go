package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/rfid"
)

func (a *app) bdiCommand() *cobra.Command {
	return group("bdi", "Send files as a bulk data set, and list data sets", a.sendCommand(),
		a.serverCommand("sets", "List the latest data sets", 0, 0, func(ctx context.Context, s *serve.Server, _ []string) error {
			sets, err := s.BDI.Sets(ctx, "", "", 50, 0)
			if err != nil {
				return err
			}
			return a.print(sets, func() { a.printSets(sets...) })
		}),
		a.idCommand("discard", "Drop what is left of a data set", func(ctx context.Context, s *serve.Server, id int64) error {
			set, err := s.BDI.Discard(ctx, id)
			if err != nil {
				return err
			}
			return a.print(set, func() { a.printSets(*set) })
		}))
}

// idCommand is a serverCommand that takes one number.
func (a *app) idCommand(name, short string, run func(context.Context, *serve.Server, int64) error) *cobra.Command {
	return a.serverCommand(name+" ID", short, 1, 1, func(ctx context.Context, s *serve.Server, args []string) error {
		id, err := parseID(args[0])
		if err != nil {
			return err
		}
		return run(ctx, s, id)
	})
}

// fileFlags declares how a command takes files as a set.
func fileFlags(command *cobra.Command) func(paths []string) bdi.Files {
	partial := command.Flags().Bool("partial", false, "the set is PARTIAL, not FULL")
	again := command.Flags().Bool("force", false, "make a new set of files that have been one before")
	return func(paths []string) bdi.Files {
		return bdi.Files{Paths: paths, Again: *again, Type: map[bool]string{true: bdi.Partial}[*partial]}
	}
}

func (a *app) sendCommand() *cobra.Command {
	command := &cobra.Command{Use: "send FILE... --to URL", Short: "Send files to a receiver as one data set", Args: takes(1, 1<<20)}
	to := command.Flags().String("to", "", "the receiver's `URL`, or its name in bdi_receivers; the token is the URL's password, else --bdi-token or --token")
	module, files := command.Flags().String("module", rfid.ModuleName, "the files' `module`"), fileFlags(command)
	command.RunE = func(_ *cobra.Command, paths []string) error {
		url := cmp.Or(a.BDI.Receivers[strings.ToUpper(*to)], *to)
		if err := bdi.CheckURL(url); err != nil {
			return usageError{errors.New("--to must be a URL such as https://host:8417, or a name in bdi_receivers")}
		}
		l, err := rfid.New(links.Env{}, a.RFID, a.BDI)
		if err != nil {
			return err
		}
		m, err := l.BDI.Module(*module)
		if err != nil {
			return err
		}
		receipt, err := bdi.SendFiles(command.Context(), url, cmp.Or(a.BDI.Token, a.Serve.Token), m, files(paths))
		if err != nil {
			return err
		}
		return a.print(receipt, func() {
			if receipt.Repeat {
				fmt.Fprintln(a.out, "These files have been sent before.")
			}
			fmt.Fprintf(a.out, "The receiver has them as data set %d, of %s rows: %s.\n", receipt.Set.ID, number(receipt.Set.Rows), plain(receipt.Set.Status))
		})
	}
	return command
}

func (a *app) printSets(sets ...bdi.Set) {
	fmt.Fprintln(a.out, "Data sets:", len(sets))
	t := newTable(">ID", "SIDE", "MODULE", "TYPE", ">ROWS", "READY", "STATUS", "MESSAGE")
	for _, s := range sets {
		t.add(strconv.FormatInt(s.ID, 10), s.Side, s.Module, s.Type, number(s.Rows), a.clock(s.ReadyAt), s.Status, s.Message)
	}
	t.print(a.out)
}
