package price

import (
	"fmt"
	"slices"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/table"
)

// factsQuery reads the facts of some items, in the order of the items. Each row
// says whether it was there before the work, and whether it was after.
type factsQuery struct {
	work history.Work
	// items is a query for very many items, for which whole tables are read. If it is
	// empty, the items are in the array $1, and their events are looked up by index.
	items string
}

const (
	eventKey = "kind, event_id, component_id, detail_id, store_id"
	// importOrder is a row's file and record as one number.
	importOrder  = "coalesce((source_file::bigint << 32) + source_record, 0) as imported"
	eventColumns = eventKey + ", starts_at, ends_at, resets_at, price_category, priority, pricing_group_id, " + importOrder

	// These fill the columns that a kind of fact lacks: its event and start, and its end and the rest.
	noEvent = "null::bigint, null::bigint, null::bigint, null::timestamptz"
	noTerms = "null::timestamptz, null::text, null::integer, null::bigint"
)

func (q factsQuery) sql() string {
	with := "with "
	liveEvents := q.liveRows("price_event", eventColumns, "true")
	if q.items == "" {
		liveEvents = "lateral (select * from (" + liveEvents + ") e where " + sameEvent() + " offset 0)"
	} else {
		with += "wanted as materialized (" + q.items + "), "
		liveEvents = "(" + liveEvents + ")"
	}
	journalEvents := "(" + q.journalRows("price_event", eventColumns, "true") + ")"

	// A feed that never sends AuthorizedForSale cannot mean that nothing is for sale.
	const forSale = "authorized_for_sale or not exists (select from store.item where authorized_for_sale)"
	return with + `listing as materialized (
			select * from ` + q.versions("price_event_item", eventKey+", item_id, starts_at, price, "+importOrder) + `
		)
		select item_id, before, after, '` + ItemFact + `', '', ` + forSale + `, null::numeric, ` + noEvent + `, ` + noTerms + `
		from ` + q.versions("item", "item_id, authorized_for_sale") + `
		union all
		select item_id, before, after, '` + openingFact + `', store_id, opening_price is not null, opening_price,
			` + noEvent + `, ` + noTerms + `
		from ` + q.versions("store_item", "item_id, store_id, opening_price") + `
		union all
		select item_id, before, after, '` + withdrawalFact + `', store_id, false, null, ` + noEvent + `, ` + noTerms + `
		from ` + q.versions("withdrawn_opening_price", "item_id, store_id") + `
		union all
		select item_id, before, after, '` + cancellationFact + `', store_id, false, null,
			event_id, component_id, detail_id, effective_at, ` + noTerms + `
		from ` + q.versions("price_event_cancellation", eventKey+", item_id, effective_at") + `
		union all ` + listingsIn(liveEvents) + `
		union all ` + listingsIn(journalEvents) + `
		order by 1`
}

// listingsIn joins the listings to their events, which are a FROM item. A promotion's
// last second is part of it. Of two listings from one record, one with its own start wins.
func listingsIn(events string) string {
	return `
		select item_id, l.before and e.before, l.after and e.after, l.kind, l.store_id, true, price,
			l.event_id, l.component_id, l.detail_id,
			coalesce(nullif(l.starts_at, '-infinity'), e.starts_at, 'infinity'),
			case l.kind when 'promotion' then date_trunc('second', ends_at) + '1s' when 'clearance' then resets_at end,
			price_category, priority,
			2 * greatest(l.imported, e.imported) + (l.starts_at <> '-infinity')::int
		from listing l join ` + events + ` e on ` + sameEvent() + `
		where pricing_group_id is null`
}

// sameEvent is the condition that a listing l is in an event e.
func sameEvent() string { return table.Named("price_event").SameKey("e", "l") }

// versions is a FROM item: the wanted items' rows in a table and in its journal.
func (q factsQuery) versions(tableName, columns string) string {
	wanted := "item_id = any($1)"
	if q.items != "" {
		wanted = "item_id in (select item_id from wanted)"
	}
	return "(" + q.liveRows(tableName, columns, wanted) + " union all " + q.journalRows(tableName, columns, wanted) + ") v"
}

func (q factsQuery) liveRows(tableName, columns, where string) string {
	return fmt.Sprintf("select %s, %s as before, %s as after from %s where %s",
		columns, q.filesSince().Spared(), q.work.Later.Spared(), table.Named(tableName).Live(), where)
}

func (q factsQuery) journalRows(tableName, columns, where string) string {
	since := q.filesSince()
	return fmt.Sprintf("select %s, %s as before, %s as after from %s where %s and %s",
		columns, since.Spared(), q.work.Later.Replaced(), table.Named(tableName).Journal(), since.Has("changed_file"), where)
}

// filesSince returns the files of the work, and those applied after it.
func (q factsQuery) filesSince() history.FileSet { return slices.Concat(q.work.Files, q.work.Later) }
