package search

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/price"
)

// Label is what a list shows of an item.
type Label struct {
	ItemID  string       `json:"item_id"`
	Name    string       `json:"name"`
	Barcode string       `json:"barcode"`
	StoreID string       `json:"store_id"`
	Price   *price.Cents `json:"price"`
}

// labelColumns is SQL for the ID, name and barcode of the item id. Of several
// barcodes the longest is likeliest to be the one on the packet. A list can be very
// long, so store.item_name is called only where there is a choice of names.
const labelColumns = `id,
	(select coalesce(case when count(*) > 1 then store.item_name(id) else min(` + nameOfText + `) end, '')
		from store.item_text where item_id = id),
	coalesce((select barcode from store.barcode where item_id = id order by length(barcode) desc, barcode limit 1), '')`

// Labels returns a Label, with no store or price, for each ID.
func Labels(ctx context.Context, db pgtx.Beginner, ids []string) ([]Label, error) {
	return readLabels(ctx, db, `
		select `+labelColumns+`, '', null::bigint
		from unnest($1::text[]) with ordinality u(id, n) order by n`, ids)
}

// PricedLabels is Labels with today's price in a store or, if that is "", in the
// first that has the item.
func PricedLabels(ctx context.Context, db pgtx.Beginner, ids []string, store string) ([]Label, error) {
	return readLabels(ctx, db, `
		select `+labelColumns+`, place,
			(select (price * 100)::bigint from store.price_basis(place, id) where basis <> 'none')
		from unnest($1::text[]) with ordinality u(id, n),
			lateral (select coalesce(nullif($2, ''), (select min(store_id) from (`+price.StoresOfItem("id")+`) s), 'CORP')) p(place)
		order by n`, ids, store)
}

func readLabels(ctx context.Context, db pgtx.Beginner, sql string, args ...any) (labels []Label, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, sql, args...)
		labels, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (l Label, err error) {
			var cents *int64
			err = row.Scan(&l.ItemID, &l.Name, &l.Barcode, &l.StoreID, &cents)
			l.Price = (*price.Cents)(cents)
			return l, err
		})
		return err
	})
	return labels, err
}
