package till

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
)

// BarcodeRule is a pattern in force.
type BarcodeRule struct {
	Pattern Pattern `json:"pattern"`
	// Items counts those that have a barcode which such a label can stand for.
	Items int `json:"items"`
}

// BarcodeRules returns the rules in force.
func BarcodeRules(ctx context.Context, db pgtx.Querier) ([]BarcodeRule, error) {
	patterns, err := patternsInForce(ctx, db)
	if err != nil {
		return nil, err
	}
	rules := []BarcodeRule{}
	for _, pattern := range patterns {
		items, err := itemsUnder(ctx, db, pattern)
		if err != nil {
			return nil, err
		}
		rules = append(rules, BarcodeRule{Pattern: pattern, Items: len(items)})
	}
	return rules, nil
}

// SetBarcodeRules puts some patterns in place of all others. Call it with the import lock held.
func SetBarcodeRules(ctx context.Context, db pgtx.Beginner, patterns []Pattern) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		old, err := patternsInForce(ctx, tx)
		if err != nil {
			return err
		}
		changed := slices.DeleteFunc(slices.Concat(old, patterns), func(p Pattern) bool {
			return slices.Contains(old, p) && slices.Contains(patterns, p)
		})
		if len(changed) == 0 {
			return nil
		}
		if _, err := tx.Exec(ctx, "delete from dimp.barcode_rule"); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, "insert into dimp.barcode_rule select unnest($1::text[])", patterns); err != nil {
			return err
		}
		items, err := itemsUnder(ctx, tx, changed...)
		if err != nil {
			return err
		}
		return Announce(ctx, tx, Change{Items: items})
	})
}

func patternsInForce(ctx context.Context, db pgtx.Querier) ([]Pattern, error) {
	rows, _ := db.Query(ctx, "select pattern from dimp.barcode_rule order by 1")
	return pgx.CollectRows(rows, pgx.RowTo[Pattern])
}

// itemsUnder returns the items that a label of one of the patterns can ring up.
func itemsUnder(ctx context.Context, db pgtx.Querier, patterns ...Pattern) ([]string, error) {
	var wanted []string
	for _, pattern := range patterns {
		wanted = append(wanted, pattern.storedBarcodes())
	}
	// The first test is quick, and spares nearly all barcodes the exact one.
	rows, _ := db.Query(ctx, `
		select distinct item_id from store.barcode
		where case when lpad(barcode, 14, '0') like any($1) or barcode like '0_______'
			then exists (select from unnest(store.gtins(barcode)) gtin where gtin like any($1)) end`, pgtx.Once, wanted)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
