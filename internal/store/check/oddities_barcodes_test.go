package check

import (
	"fmt"
	"slices"
	"testing"
)

func TestNewBarcodesSuspectEachSharedOneAndFewOthers(t *testing.T) {
	t.Parallel()
	for _, items := range []int{10, 3_000_000} {
		var added newBarcodes
		var item, barcode []byte
		for i := range items {
			item = fmt.Append(item[:0], i)
			barcode = fmt.Append(barcode[:0], "B", i)
			for range 2 { // once for each of two stores
				added.add(item, item)
				added.add(barcode, item)
			}
		}
		shared := []string{"B0", fmt.Sprint("B", items-1)}
		for _, barcode := range shared {
			added.add([]byte(barcode), []byte("another item"))
		}

		suspected := added.suspects()
		if suspected.all || len(suspected.keys) > len(shared)+items/300 {
			t.Fatalf("of %d items' barcodes, too many are suspects: %d, or all (%t)", items, len(suspected.keys), suspected.all)
		}
		for _, barcode := range shared {
			if !slices.Contains(suspected.keys, barcode) {
				t.Errorf("among %d items, the shared barcode %s is no suspect", items, barcode)
			}
		}
	}
}
