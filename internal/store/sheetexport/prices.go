package sheetexport

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheetfeed"
)

// listingsQuery has a row for each item of each price event. $1 is the locale.
const listingsQuery = `
	select item_id, price::text, store_id, kind = 'promotion', event_id, component_id, detail_id,
		coalesce(nullif(i.starts_at, '-infinity'), e.starts_at), e.ends_at,
		case when i.starts_at <> '-infinity' then e.starts_at end,
		coalesce(case kind when 'promotion' then t.name else t.description end, ''),
		kind in ('price_change', 'promotion') and pricing_group_id is null and e.starts_at is not null and price is not null
			and count(*) over (partition by kind, event_id, component_id, detail_id, store_id, item_id) = 1
			and not exists (
				select from store.price_event_cancellation c
				where (c.kind, c.event_id, c.component_id, c.detail_id, c.store_id, c.item_id)
					= (i.kind, i.event_id, i.component_id, i.detail_id, i.store_id, i.item_id))
	from store.price_event_item i
	join store.price_event e using (kind, event_id, component_id, detail_id, store_id)
	left join (select * from store.price_event_text where locale = $1) t using (kind, event_id, component_id, detail_id, store_id)
	order by item_id, store_id, 8, kind, event_id, component_id, detail_id`

func (e *export) writePrices(ctx context.Context, tx pgx.Tx) error {
	columns := append(sheetfeed.MainColumns(dto.PricingType), sheetfeed.ExportedPriceColumns()...)
	return e.writeSheet(columns, func() error {
		var l sheetfeed.Listing
		var price zeronull.Text
		var fitsInRow bool
		targets := []any{
			&l.ItemID, &price, &l.StoreID, &l.IsPromotion, &l.Event[0], &l.Event[1], &l.Event[2],
			(*zeronull.Timestamptz)(&l.Starts), (*zeronull.Timestamptz)(&l.Ends), (*zeronull.Timestamptz)(&l.EventStarts),
			&l.Name, &fitsInRow,
		}
		rows, _ := tx.Query(ctx, listingsQuery, e.Locale)
		_, err := pgx.ForEachRow(rows, targets, func() error {
			if !fitsInRow {
				e.omittedPrices++
				return nil
			}
			return e.addListing(l, string(price))
		})
		return err
	})
}

func (e *export) addListing(l sheetfeed.Listing, price string) error {
	const nameColumn = 4
	if !e.columns[nameColumn].CanHold(l.Name) { // found here, since the cell in the column event depends on it
		e.emptiedCells++
		l.Name = ""
	}
	return e.add([]string{l.ItemID, price, e.spell(l.Starts, false), e.spell(l.Ends, true), l.Name, l.StoreID, "", l.EventCell()})
}

func (e *export) spell(at time.Time, isEnd bool) string {
	if at.IsZero() {
		return ""
	}
	return sheetfeed.SpellMoment(at, e.Zone, isEnd)
}
