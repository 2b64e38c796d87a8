package rtlog

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"
)

// storeDay is one store's business day. No file has transactions of more than one.
type storeDay struct {
	Store string
	Date  time.Time
}

func (d storeDay) dateText() string { return d.Date.Format(time.DateOnly) }

// queryDays runs a query whose rows are a store and a date.
func (l *Link) queryDays(ctx context.Context, sql string, args ...any) ([]storeDay, error) {
	rows, _ := l.Pool.Query(ctx, sql, args...) // the error comes with the rows
	return pgx.CollectRows(rows, pgx.RowToStructByPos[storeDay])
}

// storedTransaction is a row of rtlog.transaction.
type storedTransaction struct {
	ID      int64
	Content *transaction
	Digest  []byte
	Problem string // why it was last kept back
	// VoidsElsewhere is set if it takes back a sale of another day or store.
	VoidsElsewhere bool
}

// transactionsOf yields a day's transactions that meet an SQL condition, in the order of
// their arrival, starting after an ID. In the condition, t is the row.
// It reads a batch at a time, and holds no connection while the caller works.
func (l *Link) transactionsOf(ctx context.Context, day storeDay, condition string, afterID int64) iter.Seq2[storedTransaction, error] {
	return func(yield func(storedTransaction, error) bool) {
		for batch, err := range l.batchesOf(ctx, day, condition, afterID) {
			if err != nil {
				yield(storedTransaction{}, err)
				return
			}
			for _, stored := range batch {
				if !yield(stored, nil) {
					return
				}
			}
		}
	}
}

// batchesOf is transactionsOf, a batch at a time.
func (l *Link) batchesOf(ctx context.Context, day storeDay, condition string, afterID int64) iter.Seq2[[]storedTransaction, error] {
	sql := `
		select id, content, digest, coalesce(problem, ''),
			voids and (select (voided_store, voided_date) <> (store_id, business_date) from rtlog.void where id = t.id)
		from rtlog.transaction t
		where store_id = $1 and business_date = $2 and id > $3 and ` + condition + `
			and id > 0 -- lets PostgreSQL use the index transaction_in_order
		order by id
		limit $4`
	return func(yield func([]storedTransaction, error) bool) {
		for {
			rows, _ := l.Pool.Query(ctx, sql, day.Store, day.Date, afterID, batchSize) // the error comes with the rows
			batch, err := collectTransactions(rows)
			if !yield(batch, err) || err != nil || len(batch) < batchSize {
				return
			}
			afterID = batch[len(batch)-1].ID
		}
	}
}

func collectTransactions(rows pgx.Rows) ([]storedTransaction, error) {
	var contents [][]byte
	batch, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (s storedTransaction, err error) {
		var content []byte
		err = row.Scan(&s.ID, &content, &s.Digest, &s.Problem, &s.VoidsElsewhere)
		contents = append(contents, content)
		return s, err
	})
	if err != nil {
		return nil, err
	}
	faults := make([]error, len(batch))
	onAllCores(len(batch), func(i int) { faults[i] = json.Unmarshal(contents[i], &batch[i].Content) })
	return batch, errors.Join(faults...)
}
