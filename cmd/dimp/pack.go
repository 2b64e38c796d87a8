package main

import (
	"io"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
)

func (a *app) packCommand() *cobra.Command {
	var batch uint64
	command := &cobra.Command{
		Use:   "pack DIR [OUT.zip]",
		Short: "Pack a folder of XML files and images as a bundle, writing its manifest",
		Long: `Pack a folder of XML files and images as a bundle, writing its manifest.

The bundle is DIR.zip unless OUT.zip is given. It is for store_id, else for the
store that a manifest in the folder names, else for every store.`,
		Args: cli.Takes(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			folder, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			out := optionalArg(args, 1, folder+".zip")
			batchID := ""
			if command.Flags().Changed("batch") {
				batchID = strconv.FormatUint(batch, 10)
			}
			return a.writeBundle(out, func(w io.Writer) error { return dimp.Pack(command.Context(), folder, w, batchID, a.Import) })
		},
	}
	command.Flags().Uint64Var(&batch, "batch", 1, "the bundle's batch `number`")
	return command
}
