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

// listings has each listing of some kinds of event, and a row with no item for
// an event with none. Its part is the origin by which store.price breaks ties.
func listings(kinds string) string {
	return `select greatest(array[i.source_file, i.source_record], array[e.source_file, e.source_record]) as part,
			` + eventColumns + `, item_id, i.starts_at, i.price, i.currency, i.label_template,
			case when i.starts_at = '-infinity' then e.starts_at else i.starts_at end as began
		from store.price_event e left join store.price_event_item i using (` + eventColumns + `) where kind in (` + kinds + `)`
}

func listingsOf(kind string) string { return listings("'" + kind + "'") }

// priceChanges has the listings of price changes that are late, or the others.
// A late one wins a tie with clearance resets, which a file must put after it.
func priceChanges(late bool) string {
	return fmt.Sprintf(`select * from (
			select *, max(part) filter (where kind = 'clearance_reset') over (partition by item_id, store_id, began) as reset
			from (%s) l
		) l where kind = 'price_change' and (item_id is not null and part > reset) is true = %t`,
		listings("'price_change', 'clearance_reset'"), late)
}

func (e *Export) pricing(ctx context.Context) ([]ExportFile, error) {
	anyLate, err := e.exists(ctx, "select from ("+priceChanges(true)+") l where exists (select from store.price_event where kind = 'clearance_reset')")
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
	return files, err
}

// events has a record for each event and origin among some listings, oldest first.
func (e *Export) events(listings string) section {
	records := e.records("price_event", func(t *table.Table) string {
		if t.Cancels {
			return ""
		}
		if t == table.Named("price_event_item") {
			return "select * from (" + listings + ") l where item_id is not null"
		}
		return fmt.Sprintf("select part, t.* from (select distinct part, %s from (%s) l) l join %s t using (%[1]s)", eventColumns, listings, t.Live())
	})
	return func(ctx context.Context, emit func(dto.Record) error) error {
		return records(ctx, func(r dto.Record) error {
			if v := r.(*dto.PriceEvent); len(v.Items) == 0 && (v.Kind.Value == dto.PriceChange || v.Kind.Value == dto.ClearanceReset) {
				v.Change = dto.Update // an ADD of these must list an item
			}
			return emit(r)
		})
	}
}

// cancellations has those of the rows of a head table that meet a condition.
// One names its store unless every store that holds the event has it.
func (e *Export) cancellations(head, id, condition string, record func(dto.EventKey, []dto.Cancellation) dto.Record) section {
	query := fmt.Sprintf(`
		select distinct %[2]s, component_id, detail_id,
			case when count(*) over (partition by %[2]s, component_id, detail_id, item_id, effective_at) < stores then store_id end,
			effective_at, item_id
		from store.%[1]s_cancellation
		join (select %[2]s, component_id, detail_id, count(*) as stores from store.%[1]s where %[3]s group by 1, 2, 3) h using (%[2]s, component_id, detail_id)
		where %[3]s order by 1, 2, 3, 4, 5, 6`, head, id, condition)
	return func(ctx context.Context, emit func(dto.Record) error) error {
		var key, next [3]int64
		var cancelled []dto.Cancellation
		var size int
		flush := func() (err error) {
			if cancelled != nil {
				err = emit(record(dto.EventKey{ID: dto.Of(key[0]), ComponentID: dto.Of(key[1]), DetailID: dto.Of(key[2])}, cancelled))
			}
			key, cancelled, size = next, nil, 0
			return err
		}
		var store *string
		var item string
		var at time.Time
		rows, _ := e.tx.Query(ctx, query)
		if _, err := pgx.ForEachRow(rows, []any{&next[0], &next[1], &next[2], &store, &at, &item}, func() (err error) {
			if next != key || size > e.room {
				err = flush()
			}
			c := dto.Cancellation{ItemID: dto.Of(item), EffectiveAt: dto.Of(at)}
			if store != nil {
				c.StoreID = dto.Of(*store)
			}
			cancelled, size = append(cancelled, c), size+table.MostXML(len(item))
			return err
		}); err != nil {
			return err
		}
		return flush()
	}
}
