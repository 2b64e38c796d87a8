package guard

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/table"
)

// NewlyUnpriced counts the items that the work has put on sale in a store at
// zero or without a price, and returns the first, with its store. It leaves out
// those whose price the cashier is to enter.
func (in *Inspection) NewlyUnpriced(ctx context.Context) (count int, firstItem, firstStore string, err error) {
	if !in.work.Reaches(table.Named("item")) {
		return 0, "", "", nil
	}
	judged, err := in.judgedStores(ctx)
	if err != nil {
		return 0, "", "", err
	}
	barcodes, err := in.barcodesOfKeyedInItems(ctx)
	if err != nil {
		return 0, "", "", err
	}
	newcomers := "select item_id from " + in.changedRows("store_item", "opening_price") + " where o.item_id is null" +
		" union select item_id from " + in.changedRows("item", "authorized_for_sale") +
		" where n.authorized_for_sale and o.authorized_for_sale is not true"
	err = price.ReadFacts(ctx, in.tx, in.work, newcomers, nil, func(item string, before, after price.Facts) error {
		for _, store := range storesToAsk(judged, nil, after) {
			if before.IsOnSaleIn(store) || !after.IsOnSaleIn(store) {
				continue
			}
			charged := after.PriceAt(store, in.now.UnixMicro())
			if charged != nil && charged.Price != 0 || isPriceKeyedIn(barcodes[item], store) {
				continue
			}
			if count == 0 {
				firstItem, firstStore = item, store
			}
			count++
			break
		}
		return nil
	})
	return count, firstItem, firstStore, err
}

// barcodeEntry says whether a barcode makes the cashier enter the price.
type barcodeEntry struct {
	store, barcode string
	keyedIn        bool
}

// barcodesOfKeyedInItems returns all the barcodes of each item that has one for
// which the cashier enters the price. Those of CORP come first.
func (in *Inspection) barcodesOfKeyedInItems(ctx context.Context) (map[string][]barcodeEntry, error) {
	rows, _ := in.tx.Query(ctx, `
		select item_id, store_id, barcode, price_entry_required is true from store.barcode
		where item_id in (select item_id from store.barcode where price_entry_required)
		order by store_id <> 'CORP'`, pgtx.Once)
	barcodes := map[string][]barcodeEntry{}
	var item string
	var entry barcodeEntry
	_, err := pgx.ForEachRow(rows, []any{&item, &entry.store, &entry.barcode, &entry.keyedIn}, func() error {
		barcodes[item] = append(barcodes[item], entry)
		return nil
	})
	return barcodes, err
}

// isPriceKeyedIn reports whether the cashier enters an item's price in a store,
// whichever of its barcodes is scanned.
func isPriceKeyedIn(entries []barcodeEntry, store string) bool {
	keyedIn := map[string]bool{}
	for _, entry := range entries {
		if entry.store == store || entry.store == dto.AllStores {
			keyedIn[entry.barcode] = entry.keyedIn // the store's own comes last, and wins
		}
	}
	for _, isKeyedIn := range keyedIn {
		if !isKeyedIn {
			return false
		}
	}
	return len(keyedIn) > 0
}
