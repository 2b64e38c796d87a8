package table

import (
	"cmp"
	"slices"

	"github.com/dimp/dimp/internal/dto"
)

// A short record can ask for very many rows, since each of its stores gets each of its
// items or barcodes. The functions here measure and divide it without encoding it.

// Rows returns about how many rows a record asks for. It counts the lists that stores
// multiply; what it leaves out is bounded by the size of the record's XML.
func Rows(values ...dto.Record) (rows int) {
	for _, value := range values {
		rows += 1 + rowsBelow(value)
	}
	return rows
}

func rowsBelow(value dto.Record) int {
	deleted := value.Asks() == dto.Delete
	switch v := value.(type) {
	case *dto.PriceEvent:
		if len(v.Cancellations) > 0 {
			return len(v.Cancellations)
		}
		if deleted {
			return len(v.Items)
		}
		return len(v.Captions) + len(v.Items)
	case *dto.DiscountRule:
		if len(v.Cancellations) > 0 || deleted {
			return len(v.Cancellations)
		}
		return len(v.Captions) + len(v.Sources) + len(v.Thresholds) + len(v.Targets)
	case *dto.Item:
		if !deleted {
			return storeRows(v.Stores)
		}
	case *itemStores:
		return storeRows(v.Stores)
	}
	return 0
}

func storeRows(stores []dto.StoreItem) int {
	rows := len(stores)
	for i := range stores {
		if stores[i].Change != dto.Delete {
			rows += len(stores[i].Barcodes)
		}
	}
	return rows
}

// Pieces divides a record by store. Applied one after another, the pieces do what the
// record does. They stay good when the translator goes on to its next record.
//
// It returns nil for a record that cannot be divided. A discount rule cannot, since its
// rows in all stores are one family, which each piece would have to read.
func Pieces(method dto.Method, values []dto.Record) []dto.Record {
	switch v := values[0].(type) {
	case *dto.PriceEvent:
		if len(values) > 1 && len(v.Cancellations) == 0 {
			return slices.Clone(values)
		}
	case *dto.Item:
		if len(v.Stores) > 1 {
			return itemPieces(method, *v)
		}
	}
	return nil
}

// itemPieces returns the item without its stores, and then each store in its turn.
func itemPieces(method dto.Method, item dto.Item) []dto.Record {
	stores := slices.Clone(item.Stores)
	if method != dto.KillAndFill {
		slices.SortStableFunc(stores, func(a, b dto.StoreItem) int { return cmp.Compare(TurnOf(a.Change), TurnOf(b.Change)) })
	}
	item.Stores = nil
	pieces := []dto.Record{&item}
	for i := range stores {
		pieces = append(pieces, &itemStores{ItemID: item.ID, Stores: stores[i : i+1]})
	}
	return pieces
}

// itemStores is a piece of an item that follows the item's own piece.
type itemStores struct {
	dto.Change
	ItemID dto.Text
	Stores []dto.StoreItem
}

func describeItemStores(r *row, v *itemStores) {
	r.text("item_id", &v.ItemID)
	r.resume()
	listed(r, "store_item", &v.Stores, storeItem)
}
