package rfid

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/rtlog"
)

// noteSales is an rtlog.TagListener.
func noteSales(ctx context.Context, tx pgx.Tx, news rtlog.TagNews) error {
	if err := links.Lock(ctx, tx, bdi.LockName(ModuleName, bdi.In)); err != nil {
		return err
	}
	if err := respellOldTags(ctx, tx); err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, "delete from rfid.sale where transaction_id = any($1) returning epc", news.Read)
	epcs, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	batch := &pgx.Batch{}
	for _, sale := range news.Sales {
		epc, gtin := spell(sale.Tag)
		epcs = append(epcs, epc)
		// A serial number that is no SGTIN is a tag only if it has been counted as one.
		batch.Queue(`
			insert into rfid.sale (epc, transaction_id, returned, at)
			select $1::text, $2, $3, $4 where $5 or exists (select from rfid.tag where epc = $1)
			on conflict do nothing`, epc, sale.TransactionID, sale.Returned, sale.At, gtin != "")
	}
	// A post-void may come before or after its sale.
	batch.Queue(`
		update rfid.sale set voided = not voided
		where transaction_id = any($1) and voided <> exists (select from rtlog.void where voided_id = transaction_id)
		returning epc`, slices.Concat(news.Read, news.Relinked)).Query(func(rows pgx.Rows) (err error) {
		epcs, err = pgx.AppendRows(epcs, rows, pgx.RowTo[string])
		return err
	})
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, "select rfid.apply_sales($1)", epcs)
	return err
}

// salesPeriod is the time between two counts of a store.
type salesPeriod struct {
	SetID, LocationID int64
	StoreID           string
	Since, Until      time.Time
	Revision          int64
}

// updateUnitsSold works adjustment.sold out again for each count whose days' sales have changed.
func (l *Link) updateUnitsSold(ctx context.Context) error {
	if l.Sales == nil {
		return nil
	}
	rows, _ := l.Pool.Query(ctx, `
		select set_id, location_id, d.store_id, since, until, sum(d.revision + 1)::bigint
		from rfid.count c
		left join bdi.data_set s on s.id = c.set_id
		cross join coalesce(c.read_at, s.ready_at) as until
		cross join generate_series(-2, until::date - since::date + 2) as days
		join rtlog.day d on d.business_date = since::date + days and ltrim(d.store_id, '0') = location_id::text
		where c.status = 'processed' and location_type = 1
		group by set_id, location_id, d.store_id, since, until, sales_revision
		having sum(d.revision + 1) is distinct from sales_revision`)
	periods, err := pgx.CollectRows(rows, pgx.RowToStructByPos[salesPeriod])
	if err != nil {
		return err
	}
	for _, p := range periods {
		isTag := func(text string) bool { return l.isTag(ctx, text) }
		sold, err := l.Sales.UnitsSold(ctx, p.StoreID, p.Since, p.Until, isTag)
		if err != nil {
			return err
		}
		_, err = l.Pool.Exec(ctx, `
			with noted as (update rfid.count set sales_revision = $3 where (set_id, location_id, location_type) = ($1, $2, 1))
			update rfid.adjustment set sold = coalesce(($4::jsonb ->> item_id)::numeric, 0)
			where (set_id, location_id, location_type) = ($1, $2, 1)`, p.SetID, p.LocationID, p.Revision, sold)
		if err != nil {
			return err
		}
	}
	return nil
}

// isTag tells a tag from another serial number. If the database fails, so will the caller's next statement.
func (l *Link) isTag(ctx context.Context, text string) (known bool) {
	epc, gtin := spell(text)
	if gtin != "" {
		return true
	}
	err := l.Pool.QueryRow(ctx, "select exists (select from rfid.sale where epc = $1)", epc).Scan(&known)
	return err == nil && known
}
