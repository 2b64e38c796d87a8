package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/sheet"
)

func (a *app) exportCommand() *cobra.Command {
	var types []string
	var newID string
	command := &cobra.Command{
		Use:   "export OUT.zip|OUT.csv|OUT.xlsx",
		Short: "Write the database as a Kill And Fill bundle, or its items or prices as a sheet",
		Long: `Write the database as a Kill And Fill bundle, to import elsewhere.

It is the data of one moment, and holds up no import. The bundle is for store_id,
else for every store. Only its owner can read the file, since it holds customers'
details and employees' password values.

To open another store as a copy of this one, use --as-store. The bundle is then
for that store, and this store's rows have its ID.

A .csv or .xlsx file gets the items or, with --type pricing, the prices. Edit it
and import it; what you leave as it is does not change.`,
		Example: "  dimp export seed.zip\n  dimp export prices.zip --type item,pricing\n  dimp export copy.zip --as-store 04242\n" +
			"  dimp export items.xlsx",
		Args: cli.Takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := dimp.CheckTypes(types); err != nil {
				return cli.UsageError{Err: err}
			}
			ctx := command.Context()
			if sheet.IsSheet(args[0]) && newID != "" {
				return cli.UsageError{Err: errors.New("--as-store needs a bundle; name the file OUT.zip")}
			}
			if sheet.IsSheet(args[0]) {
				return a.exportSheet(ctx, args[0], types)
			}
			return a.withDatabase(ctx, func(db database) error {
				return a.writeBundle(args[0], func(w io.Writer) error {
					if command.Flags().Changed("as-store") {
						return dimp.ExportAsStore(ctx, db.url, w, types, newID, a.Import)
					}
					return dimp.Export(ctx, db.url, w, types, a.Import)
				})
			})
		},
	}
	command.Flags().StringSliceVar(&types, "type", nil, "the import `types` to write, with commas or repeated (default all)")
	command.Flags().StringVar(&newID, "as-store", "", "give this store's rows the `ID` of a new store")
	completeTypes := cobra.FixedCompletions(dimp.Types(), cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("type", completeTypes))
	return command
}
