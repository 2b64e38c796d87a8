package check

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/table"
)

// newBarcodes are those that a Loader has added. In a first load they are all that
// there are, so the database need look only at the few that may have come twice.
type newBarcodes struct {
	// item is that of the latest row, and ofItem has the hashes of its barcodes.
	// An item's rows come together, and repeat its barcodes for each of its stores.
	item   []byte
	ofItem []uint64
	// unfiltered are the first barcodes. Most imports add too few to be worth a filter.
	unfiltered []string
	filter     *barcodeFilter
	// repeated are those that the filter seemed to have already.
	repeated oddSuspects
}

// mostOfItem is as many of an item's barcodes as are remembered for its other stores.
const mostOfItem = 100

var barcodeSeed = maphash.MakeSeed()

var (
	barcodeTable      = table.Named("barcode")
	barcodeColumn     = barcodeTable.Position("barcode")
	barcodeItemColumn = barcodeTable.Position("item_id")
)

// note takes note of a row that is added to the table of barcodes.
func (n *newBarcodes) note(row []byte) {
	if !n.repeated.all {
		n.add(table.FieldOf(row, barcodeColumn), table.FieldOf(row, barcodeItemColumn))
	}
}

func (n *newBarcodes) add(barcode, item []byte) {
	if !bytes.Equal(item, n.item) {
		n.item = append(n.item[:0], item...)
		n.ofItem = n.ofItem[:0]
	}
	hash := maphash.Bytes(barcodeSeed, barcode)
	if slices.Contains(n.ofItem, hash) {
		return
	}
	if len(n.ofItem) < mostOfItem {
		n.ofItem = append(n.ofItem, hash)
	}

	if n.filter == nil && len(n.unfiltered) < mostSuspects {
		n.unfiltered = append(n.unfiltered, string(barcode))
		return
	}
	n.startFilter()
	seenBefore := n.filter.add(hash)
	if seenBefore {
		n.repeated.add(string(barcode))
	}
}

// startFilter makes the filter from the barcodes so far, unless there is one.
func (n *newBarcodes) startFilter() {
	if n.filter != nil {
		return
	}
	n.filter = new(barcodeFilter)
	for _, barcode := range n.unfiltered {
		seenBefore := n.filter.add(maphash.String(barcodeSeed, barcode))
		if seenBefore {
			n.repeated.add(barcode)
		}
	}
	n.unfiltered = nil
}

// suspects has each barcode that was added to two items, and may have others.
func (n *newBarcodes) suspects() oddSuspects {
	n.startFilter()
	return n.repeated
}

// barcodeFilter is a Bloom filter of 8 MB. It never forgets a barcode, and of the
// first six million it takes about one in a thousand for one that it has had.
// A barcode's bits are in one block of 512, which the processor fetches at once.
type barcodeFilter [1 << 17][8]uint64

// add takes the hash of a barcode, and reports whether the filter seemed to have it.
func (f *barcodeFilter) add(hash uint64) bool {
	const bitsPerBarcode = 5
	blocks := uint64(len(f))
	block := &f[hash%blocks]
	hash /= blocks
	seenBefore := true
	for range bitsPerBarcode {
		word := &block[hash%512/64]
		bit := uint64(1) << (hash % 64)
		if *word&bit == 0 {
			seenBefore = false
		}
		*word |= bit
		hash /= 512
	}
	return seenBefore
}

// repeatedInFirstLoad returns the barcodes that may have come twice, if the
// Loader added every barcode that there is. Otherwise all are suspects.
func repeatedInFirstLoad(ctx context.Context, tx pgx.Tx, w history.Work, notes *Notes) (oddSuspects, error) {
	before := view{work: w.Files, before: true}
	hadBarcodes, err := isTrue(ctx, tx, "exists (select from "+before.table("barcode")+" b)")
	if err != nil || hadBarcodes {
		return oddSuspects{all: true}, err
	}
	return notes.barcodes.suspects(), nil
}
