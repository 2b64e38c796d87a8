package main

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sample"
)

func (a *app) sampleCommand() *cobra.Command {
	var s sample.Store
	command := &cobra.Command{
		Use:   "sample [OUT.zip]",
		Short: "Write a made-up bundle of all nine import types",
		Long: `Write a made-up bundle of all nine import types, by default as sample.zip.
The same seed, count of items and store_id give the same bytes.`,
		Args: cli.Takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if s.Items < 0 {
				return cli.UsageError{Err: errors.New("--items must be 0 or more")}
			}
			s.ID = dto.StoreID(cmp.Or(a.Import.StoreID, "04241"))
			out := optionalArg(args, 0, "sample.zip")
			return a.writeBundle(out, func(w io.Writer) error { return s.Write(command.Context(), w) })
		},
	}
	command.Flags().IntVar(&s.Items, "items", 1000, "how many items")
	command.Flags().Uint64Var(&s.Seed, "seed", 1, "picks the names and prices")
	return command
}
