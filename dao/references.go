package dao

import "bytes"

// noteReferences keeps the references that a merge gives a new value.
func (l *Loader) noteReferences(m *merge) {
	for i, r := range references {
		t := tableNamed(r.from)
		column := t.position(r.column)
		for _, f := range m.families[t.entity.id] {
			for j := 0; j < len(f.rows) && l.referred&(1<<i) == 0; j++ {
				if h := &f.rows[j]; h.table == t && h.want != nil && fieldOf(h.want, column) != nil && (h.stored == nil || !bytes.Equal(fieldOf(h.stored, column), fieldOf(h.want, column))) {
					l.referred |= 1 << i
				}
			}
		}
	}
}
