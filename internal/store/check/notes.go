package check

import (
	"github.com/dimp/dimp/internal/store/table"
)

// Notes say which of the rows that an import wrote need a look. The zero value is
// ready for use. A nil *Notes says nothing, so all rows are looked at.
type Notes struct {
	referred []referredValues // by reference
	barcodes newBarcodes
	noted    notedSuspects
}

// Owned is a row that belongs to another, as a store's row belongs to its item.
type Owned interface {
	// OwnerRow returns that other row as it is to be stored, or nil if it is not at hand.
	OwnerRow() []byte
}

// watchers are what takes note of one table's rows.
type watchers struct {
	references []placedReference
	oddities   []placedWatch
}

// placedReference is a reference's place in the list, and those of its column and its searchColumn in its table.
type placedReference struct{ reference, column, search int }

var watchersByTable = placeWatchers()

func placeWatchers() []watchers {
	placed := make([]watchers, len(table.All))
	for i, r := range references {
		t := table.Named(r.from)
		reference := placedReference{reference: i, column: t.Position(r.column), search: t.Position(r.searchColumn())}
		placed[t.ID].references = append(placed[t.ID].references, reference)
	}
	for i, o := range oddities {
		for _, w := range o.watches {
			t := table.Named(w.table)
			watch := placedWatch{oddity: i, column: t.Position(w.column), key: t.Position(o.by), test: w.test}
			placed[t.ID].oddities = append(placed[t.ID].oddities, watch)
		}
	}
	return placed
}

// IsWatched reports whether Note has any use for a table's rows.
func IsWatched(t *table.Table) bool {
	w := &watchersByTable[t.ID]
	return len(w.references)+len(w.oddities) > 0
}

// Note takes note of a row that is being added or changed. stored is nil if it is added.
func (n *Notes) Note(t *table.Table, stored, wanted []byte, owned Owned) {
	if n.noted == nil {
		n.referred = make([]referredValues, len(references))
		n.noted = make(notedSuspects, len(oddities))
	}
	w := &watchersByTable[t.ID]
	for _, r := range w.references {
		n.referred[r.reference].note(r, stored, wanted)
	}
	if t == barcodeTable && stored == nil {
		n.barcodes.note(wanted)
	}
	n.noted.noteRow(w.oddities, stored, wanted, owned)
}
