package dao

import (
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/table"
)

// readReached queues the reading of the families' rows in each table that the
// batch can change.
func (m *merge) readReached(q *queries, e *table.Entity, families []*family) {
	if len(families) == 0 {
		return
	}
	keys := familyLookup(e, families)
	for _, t := range e.Tables {
		if m.batch.reached[t.ID] {
			m.readStored(q, t, keys)
		}
	}
}

// selectStored returns a query for the rows with some keys, each with its extras after it.
// Only an incremental batch needs their origins, for the journal.
func (b *Batch) selectStored(t *table.Table, l lookup) string {
	columns := t.WithOrigin()
	if b.method == dto.KillAndFill {
		columns = t.Columns
	}
	return "select t.* from " + l.in(t.Live(), table.Compared(columns)+", ctid as at")
}

// extrasSize returns the encoded size of the fields that follow the columns of t.
func extrasSize(t *table.Table, fields [][]byte) (size int) {
	for _, field := range fields[len(t.Columns):] {
		size += table.LengthSize + len(field)
	}
	return size
}

// readStored queues the reading of a table's stored rows into their families.
func (m *merge) readStored(q *queries, t *table.Table, l lookup) {
	q.add(m.batch.selectStored(t, l), l, func(fields [][]byte) {
		f, row := m.receive(t, fields)
		f.addStored(t, row, extrasSize(t, fields))
	})
}

// receive copies a row of t out of the connection's buffer, and finds its family.
func (m *merge) receive(t *table.Table, fields [][]byte) (*family, []byte) {
	start := len(m.space.bytes)
	m.space.bytes = table.AppendFields(m.space.bytes, fields)
	return m.familyOf(t, m.space.bytes[start:]), m.space.bytes[start:]
}

// familyOf returns the family that a row of t belongs to.
func (m *merge) familyOf(t *table.Table, row []byte) *family {
	return m.batch.families[t.Entity.ID][string(table.Leading(row, t.Entity.Width))]
}
