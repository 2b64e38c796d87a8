package price

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
)

// ErrNoItem reports that there is no item with an ID.
var ErrNoItem = errors.New("there is no such item")

// Price is what a till charges for an item.
type Price struct {
	Name   string
	Amount Cents
	// Basis is promotion, clearance, price_change, clearance_reset,
	// opening_price or, where Amount is 0 for want of a price, none.
	Basis    string
	EventID  *int64
	StartsAt *time.Time
	Source   *Source // nil unless an import gave the price
}

// Of returns an item's price at a moment. pricingGroup may be nil.
func Of(ctx context.Context, db pgtx.Beginner, store, item string, at time.Time, pricingGroup *int64) (p Price, err error) {
	const query = `
		select coalesce(store.item_name($2), ''), (price * 100)::bigint, basis, event_id, starts_at,
			coalesce(source_file, 0), coalesce(source_line, 0)
		from store.price_basis($1, $2, $3, $4)`
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		var source Source
		row := tx.QueryRow(ctx, query, store, item, at, pricingGroup)
		err := row.Scan(&p.Name, (*int64)(&p.Amount), &p.Basis, &p.EventID, &p.StartsAt, &source.fileID, &source.Line)
		if err != nil || source.fileID == 0 {
			return err
		}
		p.Source = &source
		return source.resolve(ctx, tx)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return p, ErrNoItem
	}
	return p, err
}

// StoresOfItem is a query for the stores, other than CORP, of the item whose ID is the SQL id.
func StoresOfItem(id string) string {
	return "select store_id from store.store_item where item_id = " + id +
		" union select store_id from store.price_event_item where item_id = " + id +
		" except select 'CORP'"
}

// StoresOf returns the stores, other than CORP, that have a row or a price
// event for an item.
func StoresOf(ctx context.Context, db pgtx.Beginner, item string) (stores []string, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, StoresOfItem("$1")+" order by 1", item)
		stores, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return stores, err
}
