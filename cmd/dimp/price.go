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
	"github.com/dimp/dimp/internal/dto"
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
}

// priceCommands are those that say what the tills charge.
func (a *app) priceCommands() []*cobra.Command {
	return []*cobra.Command{a.priceCommand(), a.whyCommand(), a.labelsCommand()}
}

func (a *app) priceCommand() *cobra.Command {
	var flags priceFlags
	command := &cobra.Command{
		Use:   "price ITEM",
		Short: "Print what a till charges for an item or a barcode",
		Long: `Print what a till charges for an item. ITEM is its ID or a barcode.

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
				return a.showPrice(ctx, conn, args[0], at, flags.group(command))
			})
		},
	}
	flags.declare(command)
	return command
}

func (a *app) showPrice(ctx context.Context, conn *pgx.Conn, name string, at time.Time, pricingGroup *int64) error {
	items, err := price.ItemsCalled(ctx, conn, dto.StoreID(a.Import.StoreID), name)
	if errors.Is(err, price.ErrNoItem) {
		return fmt.Errorf("there is no item %q, and no such barcode; leading zeros count", name)
	}
	if err != nil {
		return err
	}
	item := items[0]
	store, err := a.storeOf(ctx, conn, item)
	if err != nil {
		return err
	}
	charged, err := price.Of(ctx, conn, store, item, at, pricingGroup)
	if errors.Is(err, price.ErrNoItem) {
		return fmt.Errorf("there is no item %q any more; dimp why shows its history", item)
	}
	if err != nil {
		return err
	}
	answer := priceAnswer{
		ItemID:     item,
		StoreID:    store,
		At:         at,
		Price:      charged.Amount.String(),
		HasPrice:   charged.Basis != "none",
		Basis:      charged.Basis,
		EventID:    charged.EventID,
		SharedWith: items[1:],
	}
	return a.print(answer, func() {
		fmt.Fprintln(a.out, answer.Price)
		if len(answer.SharedWith) > 0 {
			a.warn(fmt.Sprintf("that is the price of item %s; the barcode also rings up %s", item, strings.Join(answer.SharedWith, ", ")))
		}
		if !answer.HasPrice {
			a.warn(fmt.Sprintf("item %s has no price in store %s", item, store))
		}
	})
}

// storeOf returns store_id or, if that is not set, the one store that has an item.
func (a *app) storeOf(ctx context.Context, conn *pgx.Conn, item string) (string, error) {
	if a.Import.StoreID != "" {
		return dto.StoreID(a.Import.StoreID), nil
	}
	stores, err := price.StoresOf(ctx, conn, item)
	switch {
	case err != nil:
		return "", err
	case len(stores) == 0:
		return dto.AllStores, nil
	case len(stores) == 1:
		return stores[0], nil
	}
	return "", cli.UsageError{Err: fmt.Errorf("item %q is in %d stores, such as %s and %s; choose one with --store-id",
		item, len(stores), stores[0], stores[1])}
}
