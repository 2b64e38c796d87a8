package check

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/table"
)

// The oddities here are about one price standing in for another. Their queries
// propose pairs of prices, and the price rule of package price confirms them.

// pricePair is an item's listing in a price event, and another of its prices.
type pricePair struct {
	item       string
	listing    price.Fact // only its kind, event, store and price
	otherStore string
	otherPrice price.Cents
}

// pairColumns are those of a pricePair, for a listing t and another price o.
const pairColumns = `t.item_id, t.kind, t.event_id, t.component_id, t.detail_id, t.store_id, (100 * t.price)::bigint,
	o.store_id, (100 * o.price)::bigint`

func (p *pricePair) targets() []any {
	l := &p.listing
	return []any{
		&p.item, &l.Kind, &l.Event[0], &l.Event[1], &l.Event[2], &l.Store, (*int64)(&l.Price),
		&p.otherStore, (*int64)(&p.otherPrice),
	}
}

func (p *pricePair) isListing(f *price.Fact) bool {
	return f != nil && f.Kind == p.listing.Kind && f.Event == p.listing.Event && f.Store == p.listing.Store && f.Price == p.listing.Price
}

func (p *pricePair) isOther(f *price.Fact) bool {
	return f != nil && f.Store == p.otherStore && f.Price == p.otherPrice
}

// confirmed returns the rows whose pair the oddity confirms, and did not before the work.
func confirmed(ctx context.Context, tx pgx.Tx, w history.Work, o oddity, rows []oddRow) ([]oddRow, error) {
	byItem := map[string][]oddRow{}
	for _, row := range rows {
		byItem[row.pair.item] = append(byItem[row.pair.item], row)
	}
	items := slices.Collect(maps.Keys(byItem))
	var kept []oddRow
	const listedItems = "select unnest($1::text[]) as item_id"
	err := price.ReadFacts(ctx, tx, w, listedItems, []any{items}, func(item string, before, after price.Facts) error {
		for _, row := range byItem[item] {
			isOld := len(w.Files) > 0 && o.confirm(before, row.pair)
			if !isOld && o.confirm(after, row.pair) {
				kept = append(kept, row)
			}
		}
		return nil
	})
	return kept, err
}

// filesInOrder is a FROM item: the files that have not been undone. Of two, the
// one with the greater turn was applied later. A file that is yet to be committed
// has a null in its turn, which sorts last.
const filesInOrder = `(
	select f.id, f.import_id, array[f.commit_number, f.id] as turn, f.started_at, f.pruned
	from dimp.import_file f join dimp.import i on i.id = f.import_id
	where f.status <> 'undone' and i.undoes is null)`

// cameLater is the condition that the file of a price o came in a later bundle than that of a listing t.
const cameLater = "other_file.import_id <> listing_file.import_id and other_file.turn > listing_file.turn"

func mayBeCheaper(c fieldChange) bool {
	return c.value != nil && (c.old == nil || price.CentsOf(c.value) < price.CentsOf(c.old))
}

// An opening price has no start. So one that came after a promotion had ended
// would seem to undercut it, and is left out.
var dearPromotion = oddity{
	kind:   "dear_promotion",
	what:   "items whose promotion is dearer than the price it replaces",
	advice: "a till charges the promotion's price, so lower it or end the promotion",
	query: func(v view) string {
		return fmt.Sprintf(`
			with other as (
				select item_id, store_id, opening_price as price, true as is_opening, source_file, source_line from %[1]s s
				union all
				select item_id, store_id, price, false, source_file, source_line from %[2]s l where kind <> 'promotion'
			)
			select t.item_id, t.price || ' by ' || %[3]s || ' in place of ' || o.price,
				array[t.source_file, o.source_file, e.source_file], array[t.source_line, o.source_line, e.source_line], %[4]s
			from %[2]s t
			join other o on o.item_id = t.item_id and o.price < t.price and (o.store_id = t.store_id or 'CORP' in (o.store_id, t.store_id))
			cross join lateral (select * from store.price_event e where %[5]s offset 0) e
			left join %[6]s listing_file on listing_file.id = t.source_file
			left join %[6]s other_file on other_file.id = o.source_file
			where t.kind = 'promotion' and (o.is_opening and %[7]s and e.ends_at < other_file.started_at) is not true`,
			v.table("store_item"), v.table("price_event_item"), eventLabel, pairColumns,
			table.Named("price_event").SameKey("e", "t"), filesInOrder, cameLater)
	},
	confirm: promotionEverReplaces,
	onlyIf:  func(view) string { return "exists (select from store.price_event_item where kind = 'promotion')" },
	by:      "item_id",
	watches: []watch{
		{"store_item", "opening_price", mayBeCheaper},
		{"price_event_item", "price", anyChange},
		{"price_event_cancellation", "item_id", anyChange},
		{"price_event", "starts_at", isUpdate}, {"price_event", "ends_at", isUpdate}, {"price_event", "resets_at", isUpdate},
		{"price_event", "priority", isUpdate}, {"price_event", "price_category", isUpdate}, {"price_event", "pricing_group_id", isUpdate},
	},
	removals: []string{"store_item", "withdrawn_opening_price", "price_event_item", "price_event_cancellation"},
}

// promotionEverReplaces reports whether, in any store at any moment, a till
// charges the pair's promotion where it would else charge the other price.
func promotionEverReplaces(all price.Facts, pair pricePair) bool {
	unpromoted := all.Lacking(dto.Promotion)
	for _, store := range price.DistinctStores(all.AppendStores(nil)) {
		for _, at := range all.AppendTurns(nil, store, math.MinInt64) {
			if pair.isListing(all.PriceAt(store, at)) && pair.isOther(unpromoted.PriceAt(store, at)) {
				return true
			}
		}
	}
	return false
}

// A store row's origin moves with any of its columns, so it takes the journal to
// say which file set the price. Once that has been pruned, the price is not new.
var hiddenOpeningPrice = oddity{
	kind:   "hidden_opening_price",
	what:   "items whose new opening price an older price change hides",
	advice: "a till ignores the new price, so send it as a price change",
	query: func(v view) string {
		wanted := "true"
		if len(v.work) > 0 {
			wanted = v.work.Has("file")
		}
		return fmt.Sprintf(`
			with listing as materialized (
				select * from %[1]s l where kind in ('price_change', 'clearance_reset')
			), opening as materialized (
				select item_id, store_id, opening_price as price, source_file, source_line from %[2]s s
				where opening_price is not null and item_id in (select item_id from listing)
			), earlier as materialized (
				select item_id, store_id, opening_price as price, file, changed_line as line
				from (select *, changed_file as file from dimp.journal_store_item) j
				where %[3]s and item_id in (select item_id from opening)
			), setting as (
				-- The files that changed the price,
				select item_id, store_id, s.price, j.file, j.line
				from opening s join earlier j using (item_id, store_id) where j.price is distinct from s.price
				union all
				-- and the one that added the row.
				select item_id, store_id, price, source_file, source_line from opening s
				where not exists (select from earlier j where (j.item_id, j.store_id, j.file) = (s.item_id, s.store_id, s.source_file))
			)
			select t.item_id, o.price || ' in store ' || o.store_id || ', but ' || t.price || ' by ' || %[4]s,
				array[o.file], array[o.line], %[5]s
			from setting o
			join listing t on t.item_id = o.item_id and t.price <> o.price
			join %[6]s listing_file on listing_file.id = t.source_file
			join %[6]s other_file on other_file.id = o.file
			where %[3]s and not other_file.pruned and %[7]s`,
			v.table("price_event_item"), v.table("store_item"), wanted, eventLabel, pairColumns, filesInOrder, cameLater)
	},
	confirm: hidesOpeningPrice,
	onlyIf: func(v view) string {
		return "exists (select from store.price_event_item where kind in ('price_change', 'clearance_reset') and " + v.work.Spared() + ")"
	},
	by:      "item_id",
	watches: []watch{{"store_item", "opening_price", isSet}},
}

// hidesOpeningPrice reports whether, in any store, the pair's listing is the
// regular price now, where the other price would else be.
func hidesOpeningPrice(all price.Facts, pair pricePair) bool {
	now := time.Now().UnixMicro()
	regular := all.Lacking(dto.Promotion, dto.Clearance)
	opening := regular.Lacking(dto.PriceChange, dto.ClearanceReset)
	for _, store := range price.DistinctStores(all.AppendStores(nil)) {
		if pair.isListing(regular.PriceAt(store, now)) && pair.isOther(opening.PriceAt(store, now)) {
			return true
		}
	}
	return false
}
