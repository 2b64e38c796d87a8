package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
)

func (a *app) exportCommand() *cobra.Command {
	var types []string
	command := &cobra.Command{
		Use:   "export OUT.zip",
		Short: "Write the database as a Kill And Fill bundle",
		Long: `Write the database as a Kill And Fill bundle, which can seed another store.

It is the data of one moment, and holds up no import. The bundle is for store_id,
else for every store. Only its owner can read the file, since it holds customers'
details and employees' password values.`,
		Example: "  dimp export seed.zip\n  dimp export prices.zip --type item,pricing",
		Args:    cli.Takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := dimp.CheckTypes(types); err != nil {
				return cli.UsageError{Err: err}
			}
			ctx := command.Context()
			return a.withDatabase(ctx, func(db database) error {
				return a.writeBundle(args[0], func(w io.Writer) error { return dimp.Export(ctx, db.url, w, types, a.Import) })
			})
		},
	}
	command.Flags().StringSliceVar(&types, "type", nil, "the import `types` to write, with commas or repeated (default all)")
	completeTypes := cobra.FixedCompletions(dimp.Types(), cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("type", completeTypes))
	return command
}
