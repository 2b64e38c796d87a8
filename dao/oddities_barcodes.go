package dao

import (
	"context"
	"hash/maphash"

	"github.com/jackc/pgx/v5"
)

// mostNewBarcodes bounds the memory of newBarcodes, to some 40 MB.
const mostNewBarcodes = 1_000_000

// newBarcodes are those that a Loader has added. In a first load they are all
// that there are, which spares the database grouping them.
type newBarcodes struct {
	mayBeShared bool
	items       map[uint64]uint64 // the hash of the item, by that of the barcode
}

var barcodeSeed = maphash.MakeSeed()

func (n *newBarcodes) note(m *merge) {
	t := tableNamed("barcode")
	itemColumn, barcodeColumn := t.position("item_id"), t.position("barcode")
	for _, f := range m.families[t.entity.id] {
		for i := 0; i < len(f.rows) && !n.mayBeShared; i++ {
			h := &f.rows[i]
			if h.table == t && h.action() == inserting {
				n.add(fieldOf(h.want, barcodeColumn), fieldOf(h.want, itemColumn))
			}
		}
	}
}

func (n *newBarcodes) add(barcode, item []byte) {
	if n.items == nil {
		n.items = map[uint64]uint64{}
	}
	barcodeHash, itemHash := maphash.Bytes(barcodeSeed, barcode), maphash.Bytes(barcodeSeed, item)
	earlier, known := n.items[barcodeHash]
	n.items[barcodeHash] = itemHash
	if known && earlier != itemHash || len(n.items) > mostNewBarcodes {
		n.mayBeShared, n.items = true, nil
	}
}

// isCleanFirstLoad reports whether the Loader added every barcode, and none to two items.
func isCleanFirstLoad(ctx context.Context, tx pgx.Tx, w Work, by *Loader) (bool, error) {
	if by.barcodes.mayBeShared {
		return false, nil
	}
	return isTrue(ctx, tx, "not exists (select from "+view{work: w.files, before: true}.table("barcode")+" b)")
}
