package dao

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// planning suits the engine's statements, which probe an index once for each
// key. Before a table has statistics the planner takes each probe for a large
// one, and would compile it and build it a bitmap. A row that is written has
// just been read, so its page costs no seek.
const planning = "set local jit = off; set local enable_bitmapscan = off; set local random_page_cost = 1"

var binaryFormat = []int16{pgtype.BinaryFormatCode}

// queries are statements that are sent together. They run with sequential scans off,
// since the planner might otherwise scan a whole table once for every batch.
type queries struct {
	batch   pgconn.Batch
	readers []func(fields [][]byte) // for each statement, what takes its rows
	// addressed counts the rows that the statements update by their addresses.
	addressed int64
}

// errMoved says that something else has changed a row since it was read.
var errMoved = errors.New("a row is no longer at its address")

// add queues a statement whose parameters are a lookup. read is called for each row that it gives.
func (q *queries) add(sql string, l lookup, read func(fields [][]byte)) {
	if q.isEmpty() {
		q.readers = append(q.readers, nil)
		q.batch.ExecParams("set local enable_seqscan = off", nil, nil, nil, nil)
	}
	q.batch.ExecParams(sql, l.arrays, nil, binaryFormat, binaryFormat)
	q.readers = append(q.readers, read)
}

func (q *queries) isEmpty() bool { return len(q.readers) == 0 }

func (q *queries) run(ctx context.Context, tx pgx.Tx) error {
	q.batch.ExecParams("set local enable_seqscan to default", nil, nil, nil, nil)
	results := tx.Conn().PgConn().ExecBatch(ctx, &q.batch)
	var updated int64
	for i := 0; results.NextResult(); i++ {
		rows := results.ResultReader()
		for rows.NextRow() {
			q.readers[i](rows.Values())
		}
		tag, _ := rows.Close() // results.Close returns its error
		if tag.Update() {
			updated += tag.RowsAffected()
		}
	}
	if err := results.Close(); err != nil {
		return err
	}
	if updated < q.addressed {
		return errMoved
	}
	return nil
}
