package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/store/price"
)

// priceFlags are the flags that say which of an item's prices is asked for.
type priceFlags struct {
	at           string
	pricingGroup int64
}

func (f *priceFlags) declare(command *cobra.Command) {
	command.Flags().StringVar(&f.at, "at", "", "the `time`, such as 2026-06-30 or \"2026-06-30 18:00\" (default: now)")
	command.Flags().Int64Var(&f.pricingGroup, "pricing-group", 0, "the customer's pricing `group`")
}

// group returns the pricing group, or nil if none was given.
func (f *priceFlags) group(command *cobra.Command) *int64 {
	if command.Flags().Changed("pricing-group") {
		return &f.pricingGroup
	}
	return nil
}

// moment returns the time that was given, or now.
func (f *priceFlags) moment(zone *time.Location) (time.Time, error) {
	if f.at == "" {
		return time.Now().Truncate(time.Microsecond).In(zone), nil // PostgreSQL's precision
	}
	return parseAtFlag(f.at, zone)
}

// explain answers from the journal if a time was given, and else from the tables.
func (f *priceFlags) explain(ctx context.Context, conn *pgx.Conn, q price.Question) (*price.Answer, error) {
	if f.at == "" {
		return price.Explain(ctx, conn, q)
	}
	return price.Recall(ctx, conn, q)
}

// priceAnswer is the JSON of price.
type priceAnswer struct {
	ItemID   string    `json:"item_id"`
	StoreID  string    `json:"store_id"`
	At       time.Time `json:"at"`
	Price    string    `json:"price"`
	HasPrice bool      `json:"has_price"`
	Basis    string    `json:"basis"`
	EventID  *int64    `json:"event_id,omitempty"`
	// SharedWith lists the other items that the barcode rings up.
	SharedWith []string `json:"shared_with,omitempty"`
	// Estimated is set if At is before the first import, so that the price is from today's data.
	Estimated bool `json:"estimated,omitempty"`
}

// priceCommands are those that say what the tills charge.
func (a *app) priceCommands() []*cobra.Command {
	return []*cobra.Command{a.priceCommand(), a.whyCommand(), a.scanCommand(), a.labelsCommand()}
}

func (a *app) priceCommand() *cobra.Command {
	var flags priceFlags
	command := &cobra.Command{
		Use:   "price ITEM",
		Short: "Print what a till charges for an item or a barcode",
		Long: `Print what a till charges for an item. ITEM is its ID or a barcode.

For a past time, it is what the tills charged then, as far back as the journal goes.

The store is store_id. If that is not set, it is the one store that has the item.`,
		Args:              cli.Takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			at, err := flags.moment(a.zone())
			if err != nil {
				return err
			}
			return a.withConnection(ctx, func(conn *pgx.Conn) error {
				question := price.Question{Item: args[0], StoreID: a.Import.StoreID, At: at, PricingGroup: flags.group(command)}
				question.WithoutHistory = true
				found, err := flags.explain(ctx, conn, question)
				if errors.Is(err, price.ErrNoItem) {
					return fmt.Errorf("there is no item %q, and no such barcode; leading zeros count", args[0])
				}
				if err != nil {
					return err
				}
				return a.showPrice(found)
			})
		},
	}
	flags.declare(command)
	return command
}

func (a *app) showPrice(found *price.Answer) error {
	item := found.ItemID
	switch {
	case len(found.OtherStores) > 0:
		return cli.Usagef("item %q is in %d stores, such as %s and %s; choose one with --store-id",
			item, len(found.OtherStores)+1, found.StoreID, found.OtherStores[0])
	case found.Basis == price.Absent:
		return fmt.Errorf("there was no item %q at %s; dimp why shows its history", item, a.clock(found.At))
	case found.Price == nil:
		return fmt.Errorf("there is no item %q any more; dimp why shows its history", item)
	}
	answer := priceAnswer{
		ItemID:     item,
		StoreID:    found.StoreID,
		At:         found.At,
		Price:      found.Price.String(),
		HasPrice:   found.Basis != "none",
		Basis:      found.Basis,
		EventID:    found.EventID,
		SharedWith: found.SharedWith,
		Estimated:  found.Estimated,
	}
	return a.print(answer, func() {
		fmt.Fprintln(a.out, answer.Price)
		if len(answer.SharedWith) > 0 {
			a.warn(fmt.Sprintf("that is the price of item %s; the barcode also rings up %s", item, strings.Join(answer.SharedWith, ", ")))
		}
		for _, sentence := range found.BarcodeSentences() {
			a.warn(sentence)
		}
		if !answer.HasPrice {
			a.warn(fmt.Sprintf("item %s has no price in store %s", item, answer.StoreID))
		}
		if answer.Estimated {
			a.warn(found.Caveat())
		}
	})
}
