package table

import (
	"bytes"
	"context"
	"fmt"
	"reflect"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dimp/dimp/internal/dto"
)

// reading makes records of a head table and those below it. It has a cursor on
// each, in the order of the key, so a row's children are always the next rows.
type reading struct {
	// ask runs statements, and returns the result of the last.
	ask     func(sql string) *pgconn.Result
	from    Relation
	cursors map[*Table]*cursor
	room    int // bytes of XML left in the record
}

// Relation gives the query for a table's rows, or "" for none. Besides the
// table's columns it has one named part, which sorts before the key. A head row
// makes a record for each part that it is in.
type Relation func(*Table) string

// RowsWhere is the relation of the rows that meet a condition, all in one part.
func RowsWhere(condition string) Relation {
	return func(t *Table) string { return "select 0 as part, * from " + t.Live() + " where " + condition }
}

type cursor struct {
	reading *reading
	table   *Table
	rows    [][]byte // fetched, each with its part first
	// opening comes before the next fetch.
	opening string
	spent   bool
}

func (r *reading) cursor(t *Table) *cursor {
	if r.cursors[t] == nil {
		query := r.from(t)
		r.cursors[t] = &cursor{reading: r, table: t, spent: query == "", opening: fmt.Sprintf(
			"declare export_%d binary no scroll cursor for select part, %s from (%s) t order by part, %s;",
			t.ID, Compared(t.Columns), query, Names(t.Columns[:t.Keys]))}
	}
	return r.cursors[t]
}

// under reports whether there is another row, and it starts with prefix.
func (c *cursor) under(prefix []byte) bool {
	const fetched = 1000
	if len(c.rows) == 0 && !c.spent {
		for _, fields := range c.reading.ask(fmt.Sprintf("%sfetch %d from export_%d", c.opening, fetched, c.table.ID)).Rows {
			c.rows = append(c.rows, AppendFields(nil, fields))
		}
		c.opening, c.spent = "", len(c.rows) < fetched
	}
	return len(c.rows) > 0 && bytes.HasPrefix(c.rows[0], prefix)
}

// ReadRecords emits the records of a head table. A record's long lists go on in a
// repeat of it once its XML may have passed room bytes.
func ReadRecords(ctx context.Context, tx pgx.Tx, head *Table, from Relation, room int, emit func(dto.Record) error) (err error) {
	r := &reading{from: from, cursors: map[*Table]*cursor{}, ask: func(sql string) *pgconn.Result {
		var results []*pgconn.Result
		if err == nil {
			results, err = tx.Conn().PgConn().Exec(ctx, sql).ReadAll()
		}
		if err != nil {
			return &pgconn.Result{}
		}
		return results[len(results)-1]
	}}
	c := r.cursor(head)
	kind := head.recordType
	for err == nil && c.under(nil) {
		record := reflect.New(kind.Elem()).Interface().(dto.Record)
		record.(asker).Ask(dto.Add)
		r.room = room
		decodeRow(c, 0, &record, func(r *row, v *dto.Record) { descriptions[kind].describe(r, *v) })
		if err == nil {
			err = emit(record)
		}
	}
	for t, c := range r.cursors {
		if c.under(nil) && err == nil { // such a row holds up all those after it
			return fmt.Errorf("store.%s has a row that belongs to no %s; delete it, and export again", t.Name, head.Noun())
		}
	}
	r.ask("close all")
	return err
}
