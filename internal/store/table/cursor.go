package table

import (
	"bytes"
	"context"
	"fmt"
	"reflect"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
)

// reading makes records of a head table and those below it. It has a cursor on
// each, in the order of the key, so a row's children are always the next rows.
type reading struct {
	// query runs statements, and returns the rows of the last. After an error it returns none.
	query   func(sql string) [][][]byte
	err     error // the first that query has met
	from    Relation
	cursors map[*Table]*cursor
	room    int // bytes of XML left in the record
}

func newReading(ctx context.Context, tx pgx.Tx, from Relation) *reading {
	r := &reading{from: from, cursors: map[*Table]*cursor{}}
	r.query = func(sql string) [][][]byte {
		if r.err != nil {
			return nil
		}
		results, err := tx.Conn().PgConn().Exec(ctx, sql).ReadAll()
		if err != nil {
			r.err = err
			return nil
		}
		return results[len(results)-1].Rows
	}
	return r
}

// Relation gives the query for a table's rows, or "" for none. Besides the
// table's columns it has one named part, which sorts before the key. A head row
// makes a record for each part that it is in.
type Relation func(*Table) string

// RowsWhere is the relation of the rows that meet a condition, all in one part.
func RowsWhere(condition string) Relation {
	return func(t *Table) string { return "select 0 as part, * from " + t.Live() + " where " + condition }
}

// cursor reads one table's rows.
type cursor struct {
	reading *reading
	table   *Table
	rows    [][]byte // fetched and not yet decoded, each with its part first
	// declaration is the statement that opens the cursor, until it has been sent.
	declaration string
	exhausted   bool // whether the server has no more rows
}

func (r *reading) cursor(t *Table) *cursor {
	if c := r.cursors[t]; c != nil {
		return c
	}
	query := r.from(t)
	declaration := fmt.Sprintf("declare export_%d binary no scroll cursor for select part, %s from (%s) t order by part, %s;",
		t.ID, Compared(t.Columns), query, Names(t.Columns[:t.Keys]))
	r.cursors[t] = &cursor{reading: r, table: t, declaration: declaration, exhausted: query == ""}
	return r.cursors[t]
}

// hasRowUnder reports whether there is another row, and it starts with prefix.
func (c *cursor) hasRowUnder(prefix []byte) bool {
	if len(c.rows) == 0 && !c.exhausted {
		c.fetch()
	}
	return len(c.rows) > 0 && bytes.HasPrefix(c.rows[0], prefix)
}

func (c *cursor) fetch() {
	const atOnce = 1000
	fetched := c.reading.query(fmt.Sprintf("%sfetch %d from export_%d", c.declaration, atOnce, c.table.ID))
	for _, fields := range fetched {
		c.rows = append(c.rows, AppendFields(nil, fields))
	}
	c.declaration = ""
	c.exhausted = len(fetched) < atOnce
}

// ReadRecords emits the records of a head table. Once a record's XML may have passed
// room bytes, it is emitted, and the rest of its long lists follow in a repeat of it.
func ReadRecords(ctx context.Context, tx pgx.Tx, head *Table, from Relation, room int, emit func(dto.Record) error) error {
	r := newReading(ctx, tx, from)
	heads := r.cursor(head)
	describe := func(r *row, v *dto.Record) { descriptions[head.recordType].describe(r, *v) }
	for heads.hasRowUnder(nil) {
		record := reflect.New(head.recordType.Elem()).Interface().(dto.Record)
		record.(changeSetter).Ask(dto.Add)
		r.room = room
		decodeRow(heads, 0, &record, describe)
		if r.err != nil {
			return r.err
		}
		if err := emit(record); err != nil {
			return err
		}
	}
	// A row with no parent is never taken, and so has held up all those after it.
	for t, c := range r.cursors {
		if c.hasRowUnder(nil) && r.err == nil {
			return fmt.Errorf("store.%s has a row that belongs to no %s; delete it, and export again", t.Name, head.Noun())
		}
	}
	r.query("close all")
	return r.err
}
