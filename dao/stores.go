package dao

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Stores returns the stores for which the work has written items or prices.
func (w Work) Stores(ctx context.Context, tx pgx.Tx) ([]string, error) {
	rows, _ := tx.Query(ctx, fmt.Sprintf(`
		select store_id from store.store_item where %[1]s
		union select store_id from store.price_event where %[1]s
		union select store_id from store.discount_rule where %[1]s
		order by 1`, w.files.has("source_file")), once)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
