package dao

import "bytes"

// noteReferences keeps the references that a merge gives a new value, and the
// rows that it may make odd.
func (l *Loader) noteReferences(m *merge) {
	for i, r := range references {
		bit := uint64(1) << i
		if l.referred&bit == 0 && m.setsColumn(tableNamed(r.from), r.column) {
			l.referred |= bit
		}
	}
	l.noteSuspects(m)
}

// setsColumn reports whether the merge gives a column, in any row, a new value that is not null.
func (m *merge) setsColumn(t *table, name string) bool {
	column := t.position(name)
	for _, f := range m.families[t.entity.id] {
		for i := range f.rows {
			h := &f.rows[i]
			if h.table != t || h.want == nil {
				continue
			}
			value := fieldOf(h.want, column)
			if value != nil && (h.stored == nil || !bytes.Equal(fieldOf(h.stored, column), value)) {
				return true
			}
		}
	}
	return false
}
