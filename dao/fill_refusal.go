package dao

import (
	"context"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// RefusedRecord is the record of a fill whose row the database refused.
type RefusedRecord struct {
	File           int32
	Line, Position int
	Cause          error
}

func (r *RefusedRecord) Error() string { return r.Cause.Error() }
func (r *RefusedRecord) Unwrap() error { return r.Cause }

// SeekRefusal makes this a second run of a fill that the database has refused.
// A fill writes thousands of rows with one statement, so the refusal names none.
// Finish then looks for the row, and returns a *RefusedRecord if it finds one.
// Call it before the first Add, and roll the transaction back afterwards.
func (f *Fill) SeekRefusal() { f.seekingRefusal = true }

// stagedOrder is SQL for one number that orders the staged rows, s, by file and record.
const stagedOrder = "((s.source_file::bigint << 32) + s.source_record)"

// seekRefusal halves the records until the first that is refused stands alone.
// Each half that passes stays applied, so all rows are written about twice.
func (f *Fill) seekRefusal(ctx context.Context) error {
	if err := f.session.run(ctx, f.stagedDeletes()...); err != nil {
		return err
	}
	try := func(from, through int64) error {
		return pgx.BeginFunc(ctx, f.session.tx, func(tx pgx.Tx) error {
			which := fmt.Sprintf("%s between %d and %d", stagedOrder, from, through)
			if err := pgtx.Run(ctx, tx, f.stagedWrites(which)...); err != nil {
				return err
			}
			return checkDeferred(ctx, tx)
		})
	}
	low := int64(f.file) << 32
	high := int64(f.lastFile)<<32 + math.MaxInt32
	for low < high {
		middle := low + (high-low)/2
		switch err := try(low, middle); {
		case err == nil:
			low = middle + 1
		case Refusal(err) != "":
			high = middle
		default:
			return err
		}
	}
	err := try(low, low)
	refused := &RefusedRecord{File: int32(low >> 32), Position: int(int32(low)), Cause: err}
	if Refusal(err) == "" || refused.Position == 0 {
		return err
	}
	for _, t := range table.All {
		if !f.staged[t.ID] || refused.Line > 0 {
			continue
		}
		query := fmt.Sprintf("select coalesce(max(source_line), 0) from %s s where %s = %d", stageOf(t), stagedOrder, low)
		if err := f.session.tx.QueryRow(ctx, query, pgtx.Once).Scan(&refused.Line); err != nil {
			return err
		}
	}
	return refused
}
