package price

import "github.com/dimp/dimp/internal/store/table"

// rowSource has the rows of the tables in several states, which are numbered from 0.
// Each row ends with the columns first_state and last_state.
type rowSource interface {
	// versions is a query for the rows of a table that meet a condition.
	versions(t *table.Table, columns, where string) string
	// events are FROM items that together have the price events. If byIndex is
	// set there are few listings, l, and it pays to look up the event of each.
	events(columns string, byIndex bool) []string
}

// factsQuery reads the facts of some items, in the order of the items. Each row
// says in which states of the tables it was there.
type factsQuery struct {
	source rowSource
	// items is a query for very many items, for which whole tables are read. If it is
	// empty, the items are in the array $1.
	items string
}

const (
	eventKey = "kind, event_id, component_id, detail_id, store_id"
	// importOrder is a row's file and record as one number.
	importOrder  = "coalesce((source_file::bigint << 32) + source_record, 0) as imported"
	eventColumns = eventKey + ", starts_at, ends_at, resets_at, price_category, priority, pricing_group_id, " + importOrder
	// promotionEnd is the first moment after a promotion, whose last second is part of it.
	promotionEnd = "date_trunc('second', ends_at) + '1s'"

	// These fill the columns that a kind of fact lacks: its event and start, and its end and the rest.
	noEvent = "null::bigint, null::bigint, null::bigint, null::timestamptz"
	noTerms = "null::timestamptz, null::text, null::integer, null::bigint"
)

func (q factsQuery) sql() string {
	with := "with "
	if q.items != "" {
		with += "wanted as materialized (" + q.items + "), "
	}
	listings := ""
	for _, events := range q.source.events(eventColumns, q.items == "") {
		listings += " union all " + listingsIn(events)
	}

	// A feed that never sends AuthorizedForSale cannot mean that nothing is for sale.
	const forSale = "authorized_for_sale or not exists (select from store.item where authorized_for_sale)"
	return with + `listing as materialized (
			select * from ` + q.versions("price_event_item", eventKey+", item_id, starts_at, price, "+importOrder) + `
		)
		select item_id, first_state, last_state, '` + ItemFact + `', '', ` + forSale + `, null::numeric, ` + noEvent + `, ` + noTerms + `
		from ` + q.versions("item", "item_id, authorized_for_sale") + `
		union all
		select item_id, first_state, last_state, '` + openingFact + `', store_id, opening_price is not null, opening_price,
			` + noEvent + `, ` + noTerms + `
		from ` + q.versions("store_item", "item_id, store_id, opening_price") + `
		union all
		select item_id, first_state, last_state, '` + withdrawalFact + `', store_id, false, null, ` + noEvent + `, ` + noTerms + `
		from ` + q.versions("withdrawn_opening_price", "item_id, store_id") + `
		union all
		select item_id, first_state, last_state, '` + cancellationFact + `', store_id, false, null,
			event_id, component_id, detail_id, effective_at, ` + noTerms + `
		from ` + q.versions("price_event_cancellation", eventKey+", item_id, effective_at") + `
		` + listings + `
		order by 1`
}

// listingsIn joins the listings to their events, which are a FROM item.
// Of two listings from one record, one with its own start wins.
func listingsIn(events string) string {
	return `
		select item_id, greatest(l.first_state, e.first_state), least(l.last_state, e.last_state), l.kind, l.store_id, true, price,
			l.event_id, l.component_id, l.detail_id,
			coalesce(nullif(l.starts_at, '-infinity'), e.starts_at, 'infinity'),
			case l.kind when 'promotion' then ` + promotionEnd + ` when 'clearance' then resets_at end,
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
	return "(" + q.source.versions(table.Named(tableName), columns, wanted) + ") v"
}
