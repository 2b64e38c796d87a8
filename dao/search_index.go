package dao

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// searchIndexes are how tills find rows other than by key. They are made with
// the first rows, not by a migration: built after a first fill, one costs a
// quarter of what it does row by row. Building an index holds up no reader.
var searchIndexes = []struct{ table, name, column string }{
	{"barcode", "barcode_scan", "barcode"},
	{"price_event_item", "price_event_item_by_item", "item_id"},
}

// createSearchIndexes creates those that are missing on the tables that match.
func createSearchIndexes(ctx context.Context, tx pgx.Tx, match func(*table) bool) error {
	for _, index := range searchIndexes {
		t := tableNamed(index.table)
		if !match(t) {
			continue
		}
		// IF NOT EXISTS would lock the table against autovacuum all the same.
		var wanted bool
		err := tx.QueryRow(ctx, "select to_regclass($1) is null and exists (select from "+t.live()+")", "store."+index.name).Scan(&wanted)
		if err == nil && wanted {
			err = run(ctx, tx, fmt.Sprintf("create index %s on %s (%s)", index.name, t.live(), index.column))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
