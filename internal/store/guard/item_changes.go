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
	if err := in.readItemRows(ctx, changes); err != nil {
		return nil, err
	}
	return changes, in.readStoreRows(ctx, changes)
}

// readItemRows notes the changes to items themselves, which reach every store.
func (in *Inspection) readItemRows(ctx context.Context, changes *itemChanges) error {
	replaced, err := in.hasReplaced(ctx, "item")
	if err != nil || !replaced {
		return err
	}
	var offSale, regrouped int
	err = in.tx.QueryRow(ctx, `
		select count(*) filter (where o.authorized_for_sale and n.authorized_for_sale is not true),
			count(*) filter (where o.tax_group_id is not null and o.tax_group_id is distinct from n.tax_group_id)
		from `+in.changedRows("item", "authorized_for_sale, tax_group_id")+`
		where o.item_id is not null and n.item_id is not null`, pgtx.Once).Scan(&offSale, &regrouped)
	changes.offSale[dto.AllStores] += offSale
	changes.untaxed[dto.AllStores] += regrouped
	return err
}

// readStoreRows notes the changes to the items' store rows.
func (in *Inspection) readStoreRows(ctx context.Context, changes *itemChanges) error {
	// The test of the price is a little wider than IsSteep, which has the last word.
	query := `
		with changed as materialized (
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
		select item_id, store_id, came, went, regrouped, steep from changed c
		where exists (select from changed) and not exists (
			select from ` + in.changedRows("item", "tax_group_id") + `
			where item_id = c.item_id and (o.item_id is null or n.item_id is null))`
	const margin = 0.999999
	var item, store string
	var came, went, regrouped, steep bool
	rows, _ := in.tx.Query(ctx, query, pgtx.Once, in.steepFactor*margin)
	_, err := pgx.ForEachRow(rows, []any{&item, &store, &came, &went, &regrouped, &steep}, func() error {
		if came || went || steep {
			changes.repriced[item] = true
		}
		if came || went || regrouped {
			changes.untaxed[store]++
		}
		if went {
			changes.offSale[store]++
		}
		return nil
	})
	return err
}
