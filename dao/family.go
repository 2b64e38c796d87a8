package dao

import (
	"bytes"
	"strings"

	"github.com/dimp/dimp/internal/store/table"
)

// origin is the file, line and record that changed a row.
type origin struct{ file, line, record int32 }

// held is a row in memory: as it is stored, and as the records so far want it.
// Either is nil where there is no such row.
type held struct {
	table        *table.Table
	key          []byte
	stored, want []byte
	origin       origin                  // of the change
	listedBy     int32                   // the position of the last record of this batch to list it
	address      [table.AddressSize]byte // the stored row's ctid, as a field
}

// family is the rows of an entity that share a key.
type family struct {
	entity *table.Entity
	key    string
	owner  *family // the family of its head's parent, if it has one

	// cameBefore is set, in a fill, once an earlier record is known to have had the family.
	cameBefore bool
	inPlay     bool
	owned      []*family
	rows       []held
	index      map[heldID]int // only once there are many rows
}

type heldID struct {
	table *table.Table
	key   string
}

// indexFrom is the count of rows at which a map beats a search.
const indexFrom = 24

// find returns the row with a key, or nil. It is good until the next hold.
func (f *family) find(t *table.Table, key []byte) *held {
	if f.index != nil {
		if i, ok := f.index[heldID{t, string(key)}]; ok {
			return &f.rows[i]
		}
		return nil
	}
	for i := range f.rows {
		if h := &f.rows[i]; h.table == t && bytes.Equal(h.key, key) {
			return h
		}
	}
	return nil
}

// hold adds a row that the family does not have yet.
func (f *family) hold(t *table.Table, key []byte) *held {
	f.rows = append(f.rows, held{table: t, key: key})
	if f.index == nil && len(f.rows) >= indexFrom {
		f.index = map[heldID]int{}
	}
	if f.index != nil {
		for i := len(f.index); i < len(f.rows); i++ {
			f.index[heldID{f.rows[i].table, string(f.rows[i].key)}] = i
		}
	}
	return &f.rows[len(f.rows)-1]
}

// drop removes a row and all that it owns.
func (f *family) drop(h *held, by origin) {
	h.want, h.origin = nil, by
	for _, child := range h.table.Children {
		if child.Entity == f.entity {
			f.dropUnder(child, h.key, by, 0)
			continue
		}
		for _, owned := range f.owned {
			if owned.entity == child.Entity && strings.HasPrefix(owned.key, string(h.key)) {
				owned.dropUnder(child, h.key, by, 0)
			}
		}
	}
}

// dropUnder drops the rows of t whose key starts with prefix, except those
// that the record at a position has listed.
func (f *family) dropUnder(t *table.Table, prefix []byte, by origin, except int32) {
	for i := range f.rows {
		h := &f.rows[i]
		if h.table == t && h.want != nil && (except == 0 || h.listedBy != except) && bytes.HasPrefix(h.key, prefix) {
			f.drop(h, by)
		}
	}
}

// matching returns the keys of the rows of t that agree with key, except in the
// columns that AnyKey marks.
func (f *family) matching(t *table.Table, key []byte, anyKey uint64) (keys [][]byte) {
rows:
	for i := range f.rows {
		h := &f.rows[i]
		if h.table != t || h.want == nil {
			continue
		}
		asked, have := key, h.key
		for column := 0; len(asked) > 0; column++ {
			var a, b []byte
			a, asked = table.CutField(asked)
			if b, have = table.CutField(have); anyKey&(1<<column) == 0 && !bytes.Equal(a, b) {
				continue rows
			}
		}
		keys = append(keys, h.key)
	}
	return keys
}
