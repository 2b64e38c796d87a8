package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/translators"
)

// question is which price is asked for.
type question struct {
	at           string
	pricingGroup int64
}

func (q *question) declare(command *cobra.Command) {
	command.Flags().StringVar(&q.at, "at", "", "the `time`, such as 2026-06-30 or \"2026-06-30 18:00\" (default: now)")
	command.Flags().Int64Var(&q.pricingGroup, "pricing-group", 0, "the customer's pricing `group`")
}

func (q *question) group(command *cobra.Command) *int64 {
	if command.Flags().Changed("pricing-group") {
		return &q.pricingGroup
	}
	return nil
}

func (q *question) moment(zone *time.Location) (time.Time, error) {
	if q.at == "" {
		return time.Now().Truncate(time.Microsecond).In(zone), nil
	}
	text := strings.Replace(strings.ToUpper(strings.TrimSpace(q.at)), " ", "T", 1)
	for _, layout := range []string{"2006-01-02", "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if wall, err := time.Parse(layout, text); err == nil {
			return translators.Local(wall, zone, false), nil
		}
		for _, offset := range []string{"Z07:00", "Z07"} {
			if t, err := time.Parse(layout+offset, text); err == nil && strings.Contains(layout, "T") {
				return t.In(zone), nil
			}
		}
	}
	return time.Time{}, usageError{fmt.Errorf("--at is %q; it must be year first, such as 2026-06-30, \"2026-06-30 18:00\" or 2026-06-30T18:00:00-05:00", q.at)}
}

type priceAnswer struct {
	ItemID   string    `json:"item_id"`
	StoreID  string    `json:"store_id"`
	At       time.Time `json:"at"`
	Price    string    `json:"price"`
	HasPrice bool      `json:"has_price"`
	Basis    string    `json:"basis"`
	EventID  *int64    `json:"event_id,omitempty"`
}

func (a *app) priceCommand() *cobra.Command {
	var q question
	command := &cobra.Command{
		Use:   "price ITEM",
		Short: "Print what a till charges for an item",
		Long: `Print what a till charges for an item.

The store is store_id. If that is not set, it is the one store that has the item.`,
		Args:              takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx, item := command.Context(), args[0]
			at, err := q.moment(a.zone())
			if err != nil {
				return err
			}
			return a.withConnection(ctx, func(conn *pgx.Conn) error {
				store, err := a.storeOf(ctx, conn, item)
				if err != nil {
					return err
				}
				p, err := price.Of(ctx, conn, store, item, at, q.group(command))
				if errors.Is(err, price.ErrNoItem) {
					return fmt.Errorf("there is no item %q; leading zeros count", item)
				} else if err != nil {
					return err
				}
				answer := priceAnswer{item, store, at, p.Amount.String(), p.Basis != "none", p.Basis, p.EventID}
				return a.print(answer, func() {
					if fmt.Fprintln(a.out, answer.Price); !answer.HasPrice {
						a.warn(fmt.Sprintf("item %s has no price in store %s", item, store))
					}
				})
			})
		},
	}
	q.declare(command)
	return command
}

func (a *app) storeOf(ctx context.Context, conn *pgx.Conn, item string) (string, error) {
	if a.Import.StoreID != "" {
		return dto.StoreID(a.Import.StoreID), nil
	}
	switch stores, err := price.StoresOf(ctx, conn, item); {
	case err != nil:
		return "", err
	case len(stores) == 0:
		return dto.AllStores, nil
	case len(stores) == 1:
		return stores[0], nil
	default:
		return "", usageError{fmt.Errorf("item %q is in %d stores, such as %s and %s; choose one with --store-id", item, len(stores), stores[0], stores[1])}
	}
}
