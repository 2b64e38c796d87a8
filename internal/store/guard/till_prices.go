package guard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/table"
)

// RiskyMoves calls visit with the moves of one item in one store, for the items
// that the store sold before the work and sells still. It leaves out items whose
// only change is a mild one of the opening price, and it visits nothing if fewer
// than least items remain. The moves are good until visit returns.
func (in *Inspection) RiskyMoves(ctx context.Context, least int, visit func([]price.Move)) error {
	items, err := in.riskyItems(ctx)
	if err != nil || len(items) < max(least, 1) {
		return err
	}
	judged, err := in.judgedStores(ctx)
	if err != nil {
		return err
	}
	finder := price.MoveFinder{From: in.now}
	return price.ReadFacts(ctx, in.tx, in.work, listedItems, []any{items}, func(item string, before, after price.Facts) error {
		if before.Find(price.ItemFact, "") == nil || after.Find(price.ItemFact, "") == nil {
			return nil
		}
		for _, store := range storesToAsk(judged, before, after) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if !before.HasPriceFor(store) || !after.HasPriceFor(store) {
				continue
			}
			moves := finder.AppendMoves(nil, item, store, before, after)
			if len(moves) > 0 {
				visit(moves)
			}
		}
		return nil
	})
}

// listedItems is a query for the items in its one argument.
const listedItems = `select unnest($1::text[]) collate "C" as item_id`

// riskyItems returns the items whose price may have moved steeply, or been lost.
func (in *Inspection) riskyItems(ctx context.Context) ([]string, error) {
	w := in.work
	withdrawals := table.Named("withdrawn_opening_price")
	if !w.Reaches(withdrawals) {
		return nil, nil
	}
	changes, err := in.changedItems(ctx)
	if err != nil || !changes.hadItems {
		return nil, err
	}
	// A withdrawal that has gone gives back a price where there was none, which harms nobody.
	queries := []string{"select item_id from " + withdrawals.Live() + " where " + w.Files.Has("source_file")}
	queries = append(queries, price.RepricedByEvents(w)...)
	listed, err := in.queryTexts(ctx, "select distinct item_id from ("+strings.Join(queries, " union all ")+") r")
	if err != nil {
		return nil, err
	}
	items := slices.Collect(maps.Keys(changes.repriced))
	for _, item := range listed {
		if !changes.repriced[item] {
			items = append(items, item)
		}
	}
	return items, nil
}

// CauseOf returns the type of data whose change most likely made a move that
// RiskyMoves has found.
func (in *Inspection) CauseOf(move price.Move) dto.Type {
	if in.itemChanges.repriced[move.ItemID] {
		return dto.ItemType
	}
	return dto.PricingType
}

// storesToAsk returns the judged stores, and any other that an item's facts name.
func storesToAsk(judged []string, before, after price.Facts) []string {
	named := after.AppendStores(before.AppendStores(nil))
	named = slices.DeleteFunc(named, func(store string) bool { return store == dto.AllStores })
	return price.DistinctStores(append(named, judged...))
}

// PricedItems counts, in each of some stores, the items that had a regular
// price there before the work.
func (in *Inspection) PricedItems(ctx context.Context, stores []string) (map[string]int, error) {
	query := fmt.Sprintf(`
		with store_row as materialized (
			select distinct on (item_id, store) item_id, store, opening_price <> 0 and w.item_id is null as priced
			from (select *, %[1]s as store from %[2]s s) s left join %[3]s w using (item_id, store_id)
			order by item_id, store, store_id = 'CORP'
		), listed as materialized (
			select distinct item_id, %[1]s as store from %[4]s l where price <> 0 and kind <> 'promotion'
		)
		select store, count(*) from (
			select store from store_row r left join listed l using (item_id, store) where priced or l.item_id is not null
			union all
			select store from listed l join %[5]s i using (item_id)
			where not exists (select from store_row r where r.item_id = l.item_id)
		) priced group by store`,
		seenInStore, in.before("store_item", "item_id, store_id, opening_price"),
		in.before("withdrawn_opening_price", "item_id, store_id"),
		in.before("price_event_item", "item_id, store_id, kind, price"), in.before("item", "item_id"))
	return in.countByStore(ctx, query, pgx.NamedArgs{"stores": stores})
}
