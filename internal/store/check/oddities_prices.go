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

// pairOf returns the pair of two facts of an item.
func pairOf(item string, listing, other *price.Fact) pricePair {
	return pricePair{
		item:       item,
		listing:    price.Fact{Kind: listing.Kind, Event: listing.Event, Store: listing.Store, Price: listing.Price},
		otherStore: other.Store,
		otherPrice: other.Price,
	}
}

// pairFinder calls found with each listing that a store has in place of another price.
type pairFinder func(store string, found func(listing, other *price.Fact))

// confirmedPairs returns the pairs that an oddity confirms in any of an item's stores.
func (o oddity) confirmedPairs(ctx context.Context, item string, all price.Facts) (map[pricePair]bool, error) {
	pairs := map[pricePair]bool{}
	findPairs := o.confirm(all)
	for _, store := range price.DistinctStores(all.AppendStores(nil)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		findPairs(store, func(listing, other *price.Fact) {
			if listing != nil && other != nil {
				pairs[pairOf(item, listing, other)] = true
			}
		})
	}
	return pairs, nil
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
		pairs, err := o.confirmedPairs(ctx, item, after)
		if err != nil {
			return err
		}
		var oldPairs map[pricePair]bool
		if len(w.Files) > 0 {
			oldPairs, err = o.confirmedPairs(ctx, item, before)
			if err != nil {
				return err
			}
		}
		for _, row := range byItem[item] {
			if pairs[row.pair] && !oldPairs[row.pair] {
				kept = append(kept, row)
			}
		}
		return nil
	})
	return kept, err
}

// forPairs returns the union of a query over the pairs that one store can see: of a
// listing t, and another price o of its item. The query is given them as a FROM item.
//
// One join with an OR would compare each of an item's stores with each other.
func forPairs(listings, others string, query func(pairs string) string) string {
	ofStore := fmt.Sprintf(`
		(select *, unnest(array[store_id, 'CORP']) as other_store from %s where store_id <> 'CORP') t
		join %s o on o.item_id = t.item_id and o.store_id = t.other_store`, listings, others)
	ofChain := fmt.Sprintf("(select * from %s where store_id = 'CORP') t join %s o on o.item_id = t.item_id", listings, others)
	return query(ofStore) + " union all " + query(ofChain)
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
		with := fmt.Sprintf(`
			with promotion as materialized (
				select * from %[2]s l where kind = 'promotion'
			), other as not materialized (
				select item_id, store_id, opening_price as price, true as is_opening, source_file, source_line from %[1]s s
				union all
				select item_id, store_id, price, false, source_file, source_line from %[2]s l where kind <> 'promotion'
			)`, v.table("store_item"), v.table("price_event_item"))
		return with + forPairs("promotion", "other", func(pairs string) string {
			return fmt.Sprintf(`
				select t.item_id, t.price || ' by ' || %[1]s || ' in place of ' || o.price,
					array[t.source_file, o.source_file, e.source_file], array[t.source_line, o.source_line, e.source_line], %[2]s
				from %[3]s
				cross join lateral (select * from store.price_event e where %[4]s offset 0) e
				left join %[5]s listing_file on listing_file.id = t.source_file
				left join %[5]s other_file on other_file.id = o.source_file
				where o.price < t.price and (o.is_opening and %[6]s and e.ends_at < other_file.started_at) is not true`,
				eventLabel, pairColumns, pairs, table.Named("price_event").SameKey("e", "t"), filesInOrder, cameLater)
		})
	},
	confirm: replacedByPromotions,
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

// replacedByPromotions finds each promotion that a till ever charges, with the price that it would else charge.
func replacedByPromotions(all price.Facts) pairFinder {
	var sweep price.Sweep
	return func(store string, found func(listing, other *price.Fact)) {
		for _, step := range sweep.Steps(all, store, math.MinInt64) {
			if step.Charged != step.Unpromoted {
				found(step.Charged, step.Unpromoted)
			}
		}
	}
}

// HiddenOpeningPrice is the kind of oddity in which a price change hides a newer opening price.
const HiddenOpeningPrice = "hidden_opening_price"

// A store row's origin moves with any of its columns, so it takes the journal to
// say which file set the price. Once that has been pruned, the price is not new.
var hiddenOpeningPrice = oddity{
	kind:   HiddenOpeningPrice,
	what:   "items whose new opening price an older price change hides",
	advice: "a till ignores the new price, so send it as a price change",
	query: func(v view) string {
		wanted := "true"
		if len(v.work) > 0 {
			wanted = v.work.Has("file")
		}
		with := fmt.Sprintf(`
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
			)`, v.table("price_event_item"), v.table("store_item"), wanted)
		return with + forPairs("listing", "setting", func(pairs string) string {
			return fmt.Sprintf(`
				select t.item_id, o.price || ' in store ' || o.store_id || ', but ' || t.price || ' by ' || %[1]s,
					array[o.file], array[o.line], %[2]s
				from %[3]s
				join %[4]s listing_file on listing_file.id = t.source_file
				join %[4]s other_file on other_file.id = o.file
				where t.price <> o.price and %[5]s and not other_file.pruned and %[6]s`,
				eventLabel, pairColumns, pairs, filesInOrder, wanted, cameLater)
		})
	},
	confirm: hiddenByRegularPrice,
	onlyIf: func(v view) string {
		return "exists (select from store.price_event_item where kind in ('price_change', 'clearance_reset') and " + v.work.Spared() + ")"
	},
	by:      "item_id",
	watches: []watch{{"store_item", "opening_price", isSet}},
}

// hiddenByRegularPrice finds the listing that is the regular price now, with the opening price that it hides.
func hiddenByRegularPrice(all price.Facts) pairFinder {
	now := time.Now().UnixMicro()
	regular := all.Lacking(dto.Promotion, dto.Clearance)
	opening := regular.Lacking(dto.PriceChange, dto.ClearanceReset)
	return func(store string, found func(listing, other *price.Fact)) {
		found(regular.PriceAt(store, now), opening.PriceAt(store, now))
	}
}
