package snapshot

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/table"
)

const eventColumns = "kind, event_id, component_id, detail_id, store_id"

// listings is a query for the listings of some kinds of event. A listing is one item
// of one event. An event with no items gets one row, with no item. The column part is
// the listing's origin, by which store.price breaks ties.
func listings(kinds string) string {
	return `select greatest(array[i.source_file, i.source_record], array[e.source_file, e.source_record]) as part,
			` + eventColumns + `, item_id, i.starts_at, i.price, i.currency, i.label_template,
			case when i.starts_at = '-infinity' then e.starts_at else i.starts_at end as began
		from store.price_event e left join store.price_event_item i using (` + eventColumns + `) where kind in (` + kinds + `)`
}

func listingsOf(kind string) string { return listings("'" + kind + "'") }

// priceChanges is a query for the listings of price changes that are late, or else for
// the others. A listing is late if it starts at the same moment as a clearance reset, and
// was imported after it. It wins that tie, so the export must also put it after the reset.
func priceChanges(late bool) string {
	return fmt.Sprintf(`select * from (
			select *, max(part) filter (where kind = 'clearance_reset') over (partition by item_id, store_id, began) as reset
			from (%s) l
		) l where kind = 'price_change' and (item_id is not null and part > reset) is true = %t`,
		listings("'price_change', 'clearance_reset'"), late)
}

// pricing returns the Pricing files: one with nearly everything, and a second if any price changes are late.
func (e *Export) pricing(ctx context.Context) ([]ExportFile, error) {
	anyLate, err := e.exists(ctx, `
		select from (`+priceChanges(true)+`) l
		where exists (select from store.price_event where kind = 'clearance_reset')`)
	if err != nil {
		return nil, err
	}
	changes := listingsOf(dto.PriceChange)
	if anyLate {
		changes = priceChanges(false)
	}
	rules := func(t *table.Table) string {
		if t.Cancels {
			return ""
		}
		return table.RowsWhere("true")(t)
	}
	files := []ExportFile{fillOf(
		e.events(changes),
		e.events(listingsOf(dto.Promotion)),
		e.cancellations("price_event", "event_id", "kind = 'promotion'", func(k dto.EventKey, c []dto.Cancellation) dto.Record {
			return &dto.PriceEvent{Change: dto.Update, Kind: dto.Of(dto.Promotion), EventKey: k, Cancellations: c}
		}),
		e.records("discount_rule", rules),
		e.cancellations("discount_rule", "rule_id", "true", func(k dto.EventKey, c []dto.Cancellation) dto.Record {
			return &dto.DiscountRule{Change: dto.Update, EventKey: k, Cancellations: c}
		}),
		e.events(listingsOf(dto.Clearance)),
		e.events(listingsOf(dto.ClearanceReset)),
	)}
	if anyLate {
		files = append(files, fillOf(e.events(priceChanges(true))))
	}
	return files, nil
}

// events is the section that has a record for each event and origin among some listings, oldest first.
func (e *Export) events(listings string) section {
	records := e.records("price_event", func(t *table.Table) string {
		if t.Cancels {
			return ""
		}
		if t == table.Named("price_event_item") {
			return "select * from (" + listings + ") l where item_id is not null"
		}
		return fmt.Sprintf("select part, t.* from (select distinct part, %s from (%s) l) l join %s t using (%[1]s)",
			eventColumns, listings, t.Live())
	})
	return func(ctx context.Context, emit func(dto.Record) error) error {
		return records(ctx, func(r dto.Record) error {
			event := r.(*dto.PriceEvent)
			addNeedsItem := event.Kind.Value == dto.PriceChange || event.Kind.Value == dto.ClearanceReset
			if addNeedsItem && len(event.Items) == 0 {
				event.Change = dto.Update
			}
			return emit(r)
		})
	}
}

// cancellations is the section that has the cancellations of those events in a head table
// that meet a condition. id is the column of the event's ID, and record makes a record of some.
// A cancellation names its store, unless it is the same in every store that has the event.
func (e *Export) cancellations(head, id, condition string, record func(dto.EventKey, []dto.Cancellation) dto.Record) section {
	query := fmt.Sprintf(`
		select distinct %[2]s, component_id, detail_id,
			case when count(*) over (partition by %[2]s, component_id, detail_id, item_id, effective_at) < stores then store_id end,
			effective_at, item_id
		from %[4]s
		join (
			select %[2]s, component_id, detail_id, count(*) as stores from %[1]s where %[3]s group by 1, 2, 3
		) h using (%[2]s, component_id, detail_id)
		where %[3]s order by 1, 2, 3, 4, 5, 6`, e.rowsOf(head), id, condition, e.rowsOf(head+"_cancellation"))
	return func(ctx context.Context, emit func(dto.Record) error) error {
		// The cancellations of one event are gathered until the event changes or the record is full.
		var gathered []dto.Cancellation
		var gatheredFor dto.EventKey
		var size int
		flush := func() error {
			if gathered == nil {
				return nil
			}
			full := record(gatheredFor, gathered)
			gathered = nil
			size = 0
			return emit(full)
		}

		var eventID, componentID, detailID int64
		var store *string
		var item string
		var at time.Time
		rows, _ := e.tx.Query(ctx, query)
		_, err := pgx.ForEachRow(rows, []any{&eventID, &componentID, &detailID, &store, &at, &item}, func() error {
			key := dto.EventKey{ID: dto.Of(eventID), ComponentID: dto.Of(componentID), DetailID: dto.Of(detailID)}
			if key != gatheredFor || size > e.room {
				if err := flush(); err != nil {
					return err
				}
			}
			c := dto.Cancellation{ItemID: dto.Of(item), EffectiveAt: dto.Of(at)}
			if store != nil {
				c.StoreID = dto.Of(*store)
			}
			gatheredFor = key
			gathered = append(gathered, c)
			size += table.MostXML(len(item))
			return nil
		})
		if err != nil {
			return err
		}
		return flush()
	}
}
