package dao

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/table"
)

var toSentPrices = newDestination(0, "dimp.sent_opening_price",
	[]table.Column{{Name: "file_id"}, {Name: "item_ids"}, {Name: "store_ids"}})

// notePrices keeps the keys of the store rows whose opening price an incremental batch sent.
// A price that is sent again unchanged leaves no other trace.
func (l *Loader) notePrices(ctx context.Context, file int32, priced [][]byte) error {
	if !l.NotePrices || len(priced) == 0 {
		return nil
	}
	t := table.Named("store_item")
	arrays := table.KeyArrays(t.Columns[:t.Keys], priced)
	return l.session.copy(ctx, toSentPrices, 1, func(b []byte, _ int) ([]byte, error) {
		return table.AppendBytes(table.AppendBytes(table.AppendInt(b, file), arrays[0]), arrays[1]), nil
	})
}

// settleOpeningPrices ends a fill. One of items has sent every opening price that
// it leaves, which it notes as an empty list.
func (f *Fill) settleOpeningPrices(ctx context.Context) (err error) {
	switch {
	case f.typ == dto.PricingType:
		var items int
		items, err = withdrawOpeningPrices(ctx, f.session.tx, f.file)
		f.loader.countsOf(f.file).changed += items
	case f.typ == dto.ItemType && f.loader.NotePrices:
		_, err = f.session.tx.Exec(ctx, "insert into dimp.sent_opening_price values ($1, '{}', '{}')", f.lastFile)
	}
	return err
}

// withdrawOpeningPrices ends a Pricing Kill And Fill: an item left
// with no price change has no price, unless this import sent its opening price.
// It returns how many items that befell.
func withdrawOpeningPrices(ctx context.Context, tx pgx.Tx, file int32) (items int, err error) {
	err = tx.QueryRow(ctx, `
		with sent as (
			delete from dimp.sent_opening_price s using dimp.import_file sender, dimp.import_file fill
			where fill.id = $1 and sender.import_id = fill.import_id and s.file_id = sender.id
			returning s.*
		), filled as (
			select coalesce(max(file_id), -1) as last_file from sent where item_ids = '{}'
		), withdrawn as (
			insert into store.withdrawn_opening_price (item_id, store_id, source_file, source_line, source_record)
			select item_id, store_id, $1, 0, 0
			from (
				select item_id, store_id from store.store_item
				where opening_price is not null and coalesce(source_file, 0) > (table filled)
				except select item_id, store_id from dimp.journal_store_item
				where opening_price is not null and (table filled) >= 0 and changed_file > (table filled) and source_file <= (table filled)
				except select unnest(item_ids), unnest(store_ids) from sent
				except select item_id, store_id from store.withdrawn_opening_price
			) i
			where not exists (
				select from store.price_event_item p
				where p.item_id = i.item_id and p.kind in ('price_change', 'clearance_reset')
					and (p.store_id in (i.store_id, 'CORP') or i.store_id = 'CORP')
			)
			returning item_id
		)
		select count(distinct item_id) from withdrawn`, file).Scan(&items)
	return items, err
}
