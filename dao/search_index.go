package dao

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// createSearchIndexes creates those that are missing on the tables that match.
// Building an index holds up no reader.
func createSearchIndexes(ctx context.Context, tx pgx.Tx, match func(*table.Table) bool) error {
	for _, t := range table.All {
		index := t.SearchIndex
		if index == nil || !match(t) {
			continue
		}
		// IF NOT EXISTS would lock the table against autovacuum all the same.
		var wanted bool
		query := "select to_regclass($1) is null and exists (select from " + t.Live() + ")"
		if err := tx.QueryRow(ctx, query, "store."+index.Name).Scan(&wanted); err != nil {
			return err
		}
		if !wanted {
			continue
		}
		if err := pgtx.Run(ctx, tx, fmt.Sprintf("create index %s on %s (%s)", index.Name, t.Live(), index.Column)); err != nil {
			return err
		}
	}
	return nil
}
