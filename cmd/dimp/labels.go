package main

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/paging"
	"github.com/dimp/dimp/internal/store/labels"
	"github.com/dimp/dimp/internal/store/price"
)

// mostLabelsInTable is as many changes as labels prints without --csv or --json.
const mostLabelsInTable = 1000

type labelsFlags struct {
	when       labels.When
	csv, plain bool
}

func (a *app) labelsCommand() *cobra.Command {
	var flags labelsFlags
	command := &cobra.Command{
		Use:   "labels [DAY]",
		Short: "List the prices that change at the tills on a day, for shelf labels",
		Long: `List the prices that change at the tills on a day, or between two times: by a
promotion's start or end, a price change, an import or an undo.

DAY is today (the default), tomorrow, yesterday or a date. The store is store_id.
If that is not set, all stores are listed.`,
		Example:           "  dimp labels tomorrow --csv > labels.csv\n  dimp labels --since \"2026-06-27 22:00\" --until 2026-06-30",
		Args:              cli.Takes(0, 1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"today", "tomorrow", "yesterday"}, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(command *cobra.Command, args []string) error {
			flags.when.Day = optionalArg(args, 0, "")
			return a.listLabels(command.Context(), flags)
		},
	}
	command.Flags().StringVar(&flags.when.Since, "since", "",
		"the first `time`, such as \"2026-06-30 18:00\" (default: the start of today)")
	command.Flags().StringVar(&flags.when.Until, "until", "", "the `time` at which the list ends (default: the end of that day)")
	command.Flags().BoolVar(&flags.csv, "csv", false, "print CSV")
	command.Flags().BoolVar(&flags.plain, "plain", false, "with --csv: do not mark cells as text for a spreadsheet")
	return cli.ListSettings(command, with(dbSettings, "store-id", "time-zone")...)
}

func (a *app) listLabels(ctx context.Context, flags labelsFlags) error {
	if flags.csv && a.JSON {
		return cli.Usagef("give either --csv or --json")
	}
	if flags.plain && !flags.csv {
		return cli.Usagef("--plain needs --csv")
	}
	span, err := flags.when.Span(time.Now().In(a.zone()))
	if err != nil {
		return cli.UsageError{Err: err}
	}
	return a.withConnection(ctx, func(conn *pgx.Conn) error {
		list := labels.Between(conn, a.Import.StoreID, span)
		if !flags.csv && !a.JSON {
			return a.printLabels(ctx, list, span)
		}
		spool, err := list.Spool(ctx)
		if err != nil {
			return err
		}
		defer spool.Close()
		if flags.csv {
			return spool.WriteCSV(ctx, a.out, flags.plain)
		}
		return spool.WriteJSON(ctx, a.out)
	})
}

func (a *app) printLabels(ctx context.Context, list labels.List, span price.Span) error {
	page, err := list.Page(ctx, paging.Page{Limit: mostLabelsInTable})
	if err != nil {
		return err
	}
	fmt.Fprintf(a.out, "Changes of price from %s until %s: %s.\n", a.clock(span.From), a.clock(span.Until), cli.Number(page.Total))
	t := cli.NewTable("ITEM", "NAME", "STORE", ">OLD", ">NEW", "FROM", "CAUSE", ">IMPORT")
	for _, c := range page.Changes {
		t.Add(c.ItemID, c.Name, c.StoreID, labels.AmountCell(c.Old), labels.AmountCell(c.New),
			a.clock(c.From), string(c.Cause), c.ImportCell())
	}
	t.Print(a.out)
	if page.Total > len(page.Changes) {
		fmt.Fprintf(a.out, "\nThose are the first %s; --csv and --json list them all.\n", cli.Number(len(page.Changes)))
	}
	return nil
}
