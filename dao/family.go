package dao

import (
	"bytes"
	"strings"

	"github.com/dimp/dimp/internal/store/table"
)

// origin is the file, line and record that changed a row.
type origin struct{ file, line, record int32 }

// workingRow is a row in memory: as it is stored, and as the records so far want it.
// Either is nil where there is no such row.
type workingRow struct {
	table        *table.Table
	key          []byte
	stored, want []byte
	origin       origin // of the change
	listedBy     int32  // the position of the last record of this batch to list it
	// extras are the fields that were read with the stored row: its origin, unless
	// this is a fill, and then its address.
	extras []byte
	// dropped and droppedOrigin are the want and the origin that the last drop took away.
	dropped       []byte
	droppedOrigin origin
}

// set gives the row a content. A record that drops a row and sends the same again
// has not changed it, so the origin, which settles ties between prices, stays.
func (r *workingRow) set(content []byte, by origin) {
	switch {
	case bytes.Equal(r.want, content):
		return
	case r.want == nil && r.origin == by && bytes.Equal(r.dropped, content):
		r.origin = r.droppedOrigin
	default:
		r.origin = by
	}
	r.want = content
}

// storedOrigin returns the stored row's origin, as fields.
func (r *workingRow) storedOrigin() []byte { return r.extras[:len(r.extras)-table.AddressSize] }

// address returns the stored row's ctid, as a field.
func (r *workingRow) address() []byte { return r.extras[len(r.extras)-table.AddressSize:] }

// family is the rows of an entity that share a key, such as an item and its captions.
type family struct {
	entity *table.Entity
	key    string
	owner  *family // the family of its head's parent, if it has one

	// cameBefore is set, in a fill, once an earlier record is known to have had the family.
	cameBefore bool

	// The rest belongs to the merge that is using the family.
	inMerge bool
	owned   []*family // those whose owner it is, if the merge removes owners
	rows    []workingRow
	index   map[rowID]int // places in rows; nil until there are many
}

// rowID tells the rows of a family apart.
type rowID struct {
	table *table.Table
	key   string
}

// indexFrom is the count of rows at which a map beats a search.
const indexFrom = 24

// find returns the row with a key, or nil. The pointer is good until the next row is added.
func (f *family) find(t *table.Table, key []byte) *workingRow {
	if f.index != nil {
		if i, ok := f.index[rowID{t, string(key)}]; ok {
			return &f.rows[i]
		}
		return nil
	}
	for i := range f.rows {
		if row := &f.rows[i]; row.table == t && bytes.Equal(row.key, key) {
			return row
		}
	}
	return nil
}

// addRow adds a row that the family does not have yet.
func (f *family) addRow(t *table.Table, key []byte) *workingRow {
	f.rows = append(f.rows, workingRow{table: t, key: key})
	if f.index == nil && len(f.rows) >= indexFrom {
		f.index = map[rowID]int{}
	}
	if f.index != nil {
		for i := len(f.index); i < len(f.rows); i++ {
			f.index[rowID{f.rows[i].table, string(f.rows[i].key)}] = i
		}
	}
	return &f.rows[len(f.rows)-1]
}

// addStored adds a row as selectStored gives it. Its extras are the last so many bytes.
func (f *family) addStored(t *table.Table, selected []byte, extrasSize int) {
	size := len(selected) - extrasSize
	row := f.addRow(t, table.Leading(selected, t.Keys))
	row.stored = selected[:size]
	row.want = row.stored
	row.extras = selected[size:]
}

// drop removes a row and all the rows below it.
func (f *family) drop(row *workingRow, by origin) {
	row.dropped = row.want
	row.droppedOrigin = row.origin
	row.want = nil
	row.origin = by
	for _, child := range row.table.Children {
		if child.Entity == f.entity {
			f.dropUnder(child, row.key, by, noRecord)
			continue
		}
		for _, owned := range f.owned {
			if owned.entity == child.Entity && strings.HasPrefix(owned.key, string(row.key)) {
				owned.dropUnder(child, row.key, by, noRecord)
			}
		}
	}
}

// noRecord is a position that no record has.
const noRecord = 0

// dropUnder drops the rows of t whose key starts with prefix. It spares those that
// the record at the position spared has listed.
func (f *family) dropUnder(t *table.Table, prefix []byte, by origin, spared int32) {
	for i := range f.rows {
		row := &f.rows[i]
		isSpared := spared != noRecord && row.listedBy == spared
		if row.table == t && row.want != nil && !isSpared && bytes.HasPrefix(row.key, prefix) {
			f.drop(row, by)
		}
	}
}

// matching returns the keys of the rows of t that agree with key, except in the
// columns that anyKey marks.
func (f *family) matching(t *table.Table, key []byte, anyKey uint64) (keys [][]byte) {
	for i := range f.rows {
		row := &f.rows[i]
		if row.table == t && row.want != nil && table.Differing(key, row.key)&^anyKey == 0 {
			keys = append(keys, row.key)
		}
	}
	return keys
}
