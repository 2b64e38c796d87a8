package check

import (
	"context"
	"hash/maphash"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/table"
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

var (
	barcodeTable      = table.Named("barcode")
	barcodeColumn     = barcodeTable.Position("barcode")
	barcodeItemColumn = barcodeTable.Position("item_id")
)

// note takes note of a row that is added to the table of barcodes.
func (n *newBarcodes) note(row []byte) {
	if !n.mayBeShared {
		n.add(table.FieldOf(row, barcodeColumn), table.FieldOf(row, barcodeItemColumn))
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
func isCleanFirstLoad(ctx context.Context, tx pgx.Tx, w history.Work, notes *Notes) (bool, error) {
	if notes.barcodes.mayBeShared {
		return false, nil
	}
	return isTrue(ctx, tx, "not exists (select from "+view{work: w.Files, before: true}.table("barcode")+" b)")
}
