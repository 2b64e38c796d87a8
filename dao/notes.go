package dao

import (
	"bytes"

	"github.com/dimp/dimp/internal/store/check"
)

// Notes returns what the Loader has noted of the rows that it wrote, which spares
// the checks from reading whole tables. A nil Loader has none, and returns nil.
func (l *Loader) Notes() *check.Notes {
	if l == nil {
		return nil
	}
	return &l.notes
}

// noteRows takes note of each watched row that a merge adds or changes.
func (l *Loader) noteRows(m *merge) {
	for _, families := range m.families {
		for _, f := range families {
			for i := range f.rows {
				row := &f.rows[i]
				if check.IsWatched(row.table) && row.want != nil && !bytes.Equal(row.stored, row.want) {
					l.notes.Note(row.table, row.stored, row.want, f)
				}
			}
		}
	}
}

// OwnerRow returns the head row of the family's owner, or nil if that is not in memory.
func (f *family) OwnerRow() []byte {
	row := f.owner.find(f.owner.entity.Head(), []byte(f.owner.key))
	if row == nil {
		return nil
	}
	return row.want
}
