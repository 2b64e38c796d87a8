package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
)

func (a *app) validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate BUNDLE",
		Short: "List what is wrong in a bundle, an XML file or a sheet, with no database",
		Long: `List what is wrong in a bundle, an XML file or a sheet, with no database.

It exits 0 if there is no error, and else 1.`,
		Args:              cli.Takes(1, 1),
		ValidArgsFunction: completeBundles,
		RunE: func(command *cobra.Command, args []string) error {
			options, done := a.withProgress(a.Import)
			result, _ := dimp.Validate(command.Context(), args[0], options) // the result holds the error
			done()
			if err := a.print(result, func() { a.printValidation(result) }); err != nil {
				return err
			}
			return exitFor(result.Status)
		},
	}
	command.Flags().BoolVar(&a.Import.RMSLimits, "rms-limits", false,
		"also list the IDs, codes and prices that are too large for an RMS extract")
	a.sheetFlags(command)
	return command
}

func (a *app) printValidation(result *dimp.Result) {
	verdict := "is valid"
	if result.Status != dimp.Processed {
		verdict = "is not valid"
	}
	fmt.Fprintf(a.out, "%s %s\n", cli.Plain(result.Bundle), verdict)
	t := cli.NewTable("FILE", "TYPE", "METHOD", ">RECORDS", ">BAD", ">ERRORS")
	for _, f := range result.Files {
		t.Add(f.Name, f.Type, f.FillType, cli.Number(f.Read), cli.Number(f.Rejected), cli.Number(f.ErrorCount))
	}
	t.Print(a.out)
	a.printMessages(result, allErrors)
}
