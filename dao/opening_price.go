package dao

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/table"
)

var toSentPrices = newDestination(0, "dimp.sent_opening_price", []table.Column{{Name: "file_id"}, {Name: "item_ids"}, {Name: "store_ids"}})

// notePrices keeps the keys of the store rows whose opening price a batch sent.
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

// withdrawOpeningPrices ends a Pricing Kill And Fill as DIMP does: an item left
// with no price change has no price, unless this import sent its opening price.
func withdrawOpeningPrices(ctx context.Context, tx pgx.Tx, file int32) error {
	_, err := tx.Exec(ctx, `
		with sent as (
			delete from dimp.sent_opening_price s using dimp.import_file sender, dimp.import_file fill
			where fill.id = $1 and sender.import_id = fill.import_id and s.file_id = sender.id
			returning s.item_ids, s.store_ids
		)
		insert into store.withdrawn_opening_price (item_id, store_id, source_file, source_line, source_record)
		select item_id, store_id, $1, 0, 0
		from (
			select item_id, store_id from store.store_item where opening_price is not null
			except select unnest(item_ids), unnest(store_ids) from sent
			except select item_id, store_id from store.withdrawn_opening_price
		) i
		where not exists (
			select from store.price_event_item p
			where p.item_id = i.item_id and p.kind in ('price_change', 'clearance_reset')
				and (p.store_id in (i.store_id, 'CORP') or i.store_id = 'CORP')
		)`, file)
	return err
}
