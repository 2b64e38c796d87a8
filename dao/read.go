package dao

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// planning suits the engine's statements, which probe an index once for each
// key. Before a table has statistics the planner takes each probe for a large
// one, and would compile it and build it a bitmap.
const planning = "set local jit = off; set local enable_bitmapscan = off"

var binaryFormat = []int16{pgtype.BinaryFormatCode}

// lookup is a set of keys, to find rows by.
type lookup struct {
	columns []column // the key's, and perhaps more that ride along
	width   int
	arrays  [][]byte
}

func newLookup(columns []column, width int, keys [][]byte) lookup {
	return lookup{columns, width, keyArrays(columns, keys)}
}

func familyLookup(e *entity, families []*family) lookup {
	keys := make([][]byte, len(families))
	for i, f := range families {
		keys[i] = []byte(f.key)
	}
	return newLookup(e.head().columns[:e.width], e.width, keys)
}

// keys is a FROM item, k, with a row for each key.
func (l lookup) keys() string {
	arrays := make([]string, len(l.columns))
	for i, c := range l.columns {
		arrays[i] = fmt.Sprintf("$%d::%s[]", i+1, c.typ.name)
	}
	return fmt.Sprintf("unnest(%s) k(%s)", strings.Join(arrays, ", "), names(l.columns))
}

// in is a FROM list in which t is what is selected from the rows with the keys.
// OFFSET 0 holds the planner to one index probe for each key: left to itself it
// may scan the whole table, once for every batch.
func (l lookup) in(from, selected string) string {
	return fmt.Sprintf("%s, lateral (select %s from %s t where %s offset 0) t",
		l.keys(), selected, from, each(l.columns[:l.width], "t.%[1]s = k.%[1]s", " and "))
}

// deleteFrom is a statement that deletes the rows with the keys.
func (l lookup) deleteFrom(from string) string {
	return fmt.Sprintf("delete from %s where ctid = any(array(select t.at from %s))", from, l.in(from, "ctid as at"))
}

// queries are sent together, and their rows handed on as they arrive.
type queries struct {
	batch   pgconn.Batch
	readers []func(fields [][]byte)
}

func (q *queries) add(sql string, l lookup, read func(fields [][]byte)) {
	q.batch.ExecParams(sql, l.arrays, nil, binaryFormat, binaryFormat)
	q.readers = append(q.readers, read)
}

func (q *queries) run(ctx context.Context, tx pgx.Tx) error {
	if len(q.readers) == 0 {
		return nil
	}
	results := tx.Conn().PgConn().ExecBatch(ctx, &q.batch)
	for i := 0; results.NextResult(); i++ {
		rows := results.ResultReader()
		for rows.NextRow() {
			q.readers[i](rows.Values())
		}
		_, _ = rows.Close() // results.Close returns its error
	}
	return results.Close()
}

// readStored queues the reading of a table's stored rows into their families.
func (m *merge) readStored(q *queries, t *table, l lookup) {
	q.add("select t.* from "+l.in(t.live(), compared(t.columns)), l, func(fields [][]byte) {
		f, row := m.receive(t, fields)
		h := f.hold(t, leading(row, t.keys))
		h.stored, h.want = row, row
	})
}

// receive copies a row of t out of the connection's buffer, and finds its family.
func (m *merge) receive(t *table, fields [][]byte) (*family, []byte) {
	row := m.space.bytes
	for _, field := range fields {
		if field == nil {
			row = appendNull(row)
		} else {
			row = appendBytes(row, field)
		}
	}
	m.space.bytes, row = row, row[len(m.space.bytes):]
	return m.batch.families[t.entity.id][string(leading(row, t.entity.width))], row
}
