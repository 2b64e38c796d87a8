package dao

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dimp/dimp/internal/store/table"
)

// planning suits the engine's statements, which probe an index once for each
// key. Before a table has statistics the planner takes each probe for a large
// one, and would compile it and build it a bitmap. A row that is written has
// just been read, so its page costs no seek.
const planning = "set local jit = off; set local enable_bitmapscan = off; set local random_page_cost = 1"

var binaryFormat = []int16{pgtype.BinaryFormatCode}

// lookup is a set of keys, to find rows by.
type lookup struct {
	columns []table.Column // the key's, and perhaps more that ride along
	width   int
	arrays  [][]byte
	// listable is set where the keys differ in one column at most, and nothing
	// rides along. The arrays of the other columns then hold one value.
	listable bool
}

func newLookup(columns []table.Column, width int, keys [][]byte) lookup {
	differing := varying(keys, width)
	l := lookup{columns, width, table.KeyArrays(columns, keys), width == len(columns) && bits.OnesCount64(differing) <= 1}
	if l.listable {
		for i, one := range table.KeyArrays(columns, keys[:1]) {
			if differing&(1<<i) == 0 {
				l.arrays[i] = one
			}
		}
	}
	return l
}

// varying marks the columns in which keys differ.
func varying(keys [][]byte, width int) (columns uint64) {
	for _, key := range keys[1:] {
		first := keys[0]
		for column := range width {
			var a, b []byte
			a, first = table.CutField(first)
			if b, key = table.CutField(key); !bytes.Equal(a, b) {
				columns |= 1 << column
			}
		}
	}
	return columns
}

func familyLookup(e *table.Entity, families []*family) lookup {
	keys := make([][]byte, len(families))
	for i, f := range families {
		keys[i] = []byte(f.key)
	}
	return newLookup(e.Head().Columns[:e.Width], e.Width, keys)
}

// keys is a FROM item, k, with a row for each key.
func (l lookup) keys() string {
	arrays := make([]string, len(l.columns))
	for i, c := range l.columns {
		arrays[i] = fmt.Sprintf("$%d::%s[]", i+1, c.Type.Name)
	}
	return fmt.Sprintf("unnest(%s) k(%s)", strings.Join(arrays, ", "), table.Names(l.columns))
}

// in is a FROM list in which t is what is selected from the rows with the keys.
// OFFSET 0 holds the planner to one index probe for each key. A plain list of
// keys costs half as much, where it will do.
func (l lookup) in(from, selected string) string {
	if l.listable {
		conditions := make([]string, l.width)
		for i, c := range l.columns {
			conditions[i] = fmt.Sprintf("%s = any($%d::%s[])", table.Names(l.columns[i:i+1]), i+1, c.Type.Name)
		}
		return fmt.Sprintf("(select %s from %s where %s) t", selected, from, strings.Join(conditions, " and "))
	}
	return fmt.Sprintf("%s, lateral (select %s from %s t where %s offset 0) t",
		l.keys(), selected, from, table.Each(l.columns[:l.width], "t.%[1]s = k.%[1]s", " and "))
}

// deleteFrom is a statement that deletes the rows with the keys.
func (l lookup) deleteFrom(from string) string {
	return fmt.Sprintf("delete from %s where ctid = any(array(select t.at from %s))", from, l.in(from, "ctid as at"))
}

// queries are sent together, and their rows handed on as they arrive. Left to
// itself the planner may scan a whole table for them, once for every batch.
type queries struct {
	batch   pgconn.Batch
	readers []func(fields [][]byte)
	// addressed counts the rows that the statements update by their addresses.
	addressed int64
}

// errMoved says that something else has changed a row since it was read.
var errMoved = errors.New("a row is no longer at its address")

func (q *queries) add(sql string, l lookup, read func(fields [][]byte)) {
	if len(q.readers) == 0 {
		q.readers = append(q.readers, nil)
		q.batch.ExecParams("set local enable_seqscan = off", nil, nil, nil, nil)
	}
	q.batch.ExecParams(sql, l.arrays, nil, binaryFormat, binaryFormat)
	q.readers = append(q.readers, read)
}

func (q *queries) run(ctx context.Context, tx pgx.Tx) error {
	q.batch.ExecParams("set local enable_seqscan to default", nil, nil, nil, nil)
	results := tx.Conn().PgConn().ExecBatch(ctx, &q.batch)
	for i := 0; results.NextResult(); i++ {
		rows := results.ResultReader()
		for rows.NextRow() {
			q.readers[i](rows.Values())
		}
		if tag, _ := rows.Close(); tag.Update() { // results.Close returns its error
			q.addressed -= tag.RowsAffected()
		}
	}
	if err := results.Close(); err != nil || q.addressed <= 0 {
		return err
	}
	return errMoved
}

// selectStored gives rows, each with its address after it.
func selectStored(t *table.Table, l lookup) string {
	return "select t.* from " + l.in(t.Live(), table.Compared(t.Columns)+", ctid as at")
}

// readStored queues the reading of a table's stored rows into their families.
func (m *merge) readStored(q *queries, t *table.Table, l lookup) {
	q.add(selectStored(t, l), l, func(fields [][]byte) {
		f, row := m.receive(t, fields)
		f.holdStored(t, row)
	})
}

func (f *family) holdStored(t *table.Table, row []byte) {
	h, size := f.hold(t, table.Leading(row, t.Keys)), len(row)-table.AddressSize
	h.stored, h.want, h.address = row[:size], row[:size], [table.AddressSize]byte(row[size:])
}

// receive copies a row of t out of the connection's buffer, and finds its family.
func (m *merge) receive(t *table.Table, fields [][]byte) (*family, []byte) {
	start := len(m.space.bytes)
	m.space.bytes = table.AppendFields(m.space.bytes, fields)
	return m.familyOf(t, m.space.bytes[start:]), m.space.bytes[start:]
}

func (m *merge) familyOf(t *table.Table, row []byte) *family {
	return m.batch.families[t.Entity.ID][string(table.Leading(row, t.Entity.Width))]
}
