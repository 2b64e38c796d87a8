package guard

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// itemChanges is what may harm the items that were there before the work and
// still are. On an ordinary night it is next to nothing, however many rows
// have changed.
type itemChanges struct {
	// hadItems is false if there was no item before the work.
	hadItems bool
	// repriced has the items whose opening price moved steeply or was lost, or
	// which gained or lost a store row.
	repriced map[string]bool
	// The items that may have gone off sale, and may have lost their tax.
	offSale, untaxed suspects
}

// suspects counts, by the store of their rows, the things that may be lost.
type suspects map[string]int

// in returns the most that a store can have lost.
func (s suspects) in(store string) int {
	if store == dto.AllStores {
		return s[store]
	}
	return s[store] + s[dto.AllStores]
}

// most returns the most that any one store can have lost.
func (s suspects) most() int {
	most := 0
	for store := range s {
		most = max(most, s.in(store))
	}
	return most
}

// changedRows is a FROM item that pairs each row that the work found, o, with
// the row that it left, n. Of a row that came o is null, and of one that went, n.
func (in *Inspection) changedRows(name, columns string) string {
	t, files := table.Named(name), in.work.Files
	key := table.Names(t.Columns[:t.Keys])
	return fmt.Sprintf(`(select %[1]s, %[2]s from %[3]s where %[4]s) o
		full join (select %[1]s, %[2]s from %[5]s where %[6]s) n using (%[1]s)`,
		key, columns, t.Journal(), files.Replaced(), t.Live(), files.Has("source_file"))
}

// changedItems reads the itemChanges, the first time that they are needed.
func (in *Inspection) changedItems(ctx context.Context) (*itemChanges, error) {
	if in.itemChanges != nil {
		return in.itemChanges, nil
	}
	hadItems, err := in.hasRows(ctx, "select from "+in.before("item", "item_id")+" i")
	if err != nil {
		return nil, err
	}
	changes := &itemChanges{hadItems: hadItems, repriced: map[string]bool{}, offSale: suspects{}, untaxed: suspects{}}
	in.itemChanges = changes
	if !hadItems || !in.work.Reaches(table.Named("item")) {
		return changes, nil
	}
	return changes, in.readChanges(ctx, changes)
}

// readChanges notes the changes to the items' store rows, and those to the items
// themselves, which reach every store. It is one query, so that the items are
// joined to their journal at most once.
func (in *Inspection) readChanges(ctx context.Context, changes *itemChanges) error {
	anyItemReplaced, err := in.hasReplaced(ctx, "item")
	if err != nil {
		return err
	}
	// The test of the price is a little wider than IsSteep, which has the last word.
	query := `
		with changed_item as materialized (
			select * from (
				select item_id, o.item_id is null or n.item_id is null as came_or_went,
					o.authorized_for_sale is true and n.authorized_for_sale is not true as off_sale,
					o.tax_group_id is not null and o.tax_group_id is distinct from n.tax_group_id as regrouped
				from ` + in.changedRows("item", "authorized_for_sale, tax_group_id") + `
			) pair
			where came_or_went or off_sale or regrouped
		), changed_row as materialized (
			select * from (
				select item_id, store_id, o.item_id is null as came, n.item_id is null as went,
					o.tax_group_id is distinct from n.tax_group_id as regrouped,
					case when o.opening_price is null or o.opening_price = 0 or o.opening_price = n.opening_price then false
						when o.opening_price < 0 or n.opening_price is null then true
						else n.opening_price >= o.opening_price * $1::numeric or n.opening_price * $1 <= o.opening_price
					end as steep
				from ` + in.changedRows("store_item", "opening_price, tax_group_id") + `
			) pair
			where came or went or regrouped or steep
		)
		select item_id, store_id, came or went or steep as repriced, came or went or regrouped as untaxed, went as off_sale
		from changed_row r
		where exists (select from changed_row) and not exists (select from changed_item where item_id = r.item_id and came_or_went)
		union all
		select item_id, 'CORP', false, regrouped, off_sale from changed_item where $2 and not came_or_went`
	const margin = 0.999999
	var item, store string
	var repriced, untaxed, offSale bool
	rows, _ := in.tx.Query(ctx, query, pgtx.Once, in.steepFactor*margin, anyItemReplaced)
	_, err = pgx.ForEachRow(rows, []any{&item, &store, &repriced, &untaxed, &offSale}, func() error {
		if repriced {
			changes.repriced[item] = true
		}
		if untaxed {
			changes.untaxed[store]++
		}
		if offSale {
			changes.offSale[store]++
		}
		return nil
	})
	return err
}
