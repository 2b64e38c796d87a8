package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/store/price"
)

func (a *app) whyCommand() *cobra.Command {
	var flags priceFlags
	command := &cobra.Command{
		Use:               "why ITEM",
		Short:             "Explain the price of an item or a barcode, and show its history",
		Args:              cli.Takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			at, err := flags.moment(a.zone())
			if err != nil {
				return err
			}
			question := price.Question{Item: args[0], StoreID: a.Import.StoreID, At: at, PricingGroup: flags.group(command)}
			return a.withConnection(command.Context(), func(conn *pgx.Conn) error {
				answer, err := flags.explain(command.Context(), conn, question)
				if err != nil {
					return err
				}
				return a.print(answer, func() { a.printAnswer(answer) })
			})
		},
	}
	flags.declare(command)
	return command
}

func (a *app) printAnswer(answer *price.Answer) {
	for _, line := range slices.Concat(answer.Sentences(), answer.OfferSentences()) {
		fmt.Fprintln(a.out, cli.Plain(line))
	}
	t := cli.NewTable("WHEN", ">IMPORT", "BUNDLE", "FILE", "CHANGE")
	for _, e := range answer.History {
		if e.ImportID == 0 {
			t.Add("", "", "by hand", "", price.Describe(e))
			continue
		}
		file := e.File
		if e.Line > 0 {
			file += ":" + strconv.Itoa(e.Line)
		}
		t.Add(a.clock(e.At), strconv.Itoa(int(e.ImportID)), e.Bundle, file, price.Describe(e))
	}
	t.Print(a.out)
}
