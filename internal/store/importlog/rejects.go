package importlog

import (
	"context"
	"iter"

	"github.com/jackc/pgx/v5"
)

// Reject is a run of a file's records that were not applied, by their positions:
// one record and its faults, or a rolled-back batch, which has no Reason.
type Reject struct {
	First, Last int
	Reason      string
}

// SaveRejects adds to a file's rejects.
func SaveRejects(ctx context.Context, tx pgx.Tx, file int32, rejects []Reject) error {
	if len(rejects) == 0 {
		return nil
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"dimp", "reject"}, []string{"file_id", "first_record", "last_record", "reason"},
		pgx.CopyFromSlice(len(rejects), func(i int) ([]any, error) {
			return []any{file, rejects[i].First, rejects[i].Last, rejects[i].Reason}, nil
		}))
	return err
}

// Rejects returns a file's rejects in order.
func Rejects(ctx context.Context, tx pgx.Tx, file int32) iter.Seq2[Reject, error] {
	return func(yield func(Reject, error) bool) {
		rows, _ := tx.Query(ctx, "select first_record, last_record, reason from dimp.reject where file_id = $1 order by 1, 3", file)
		defer rows.Close()
		for rows.Next() {
			if !yield(pgx.RowToStructByPos[Reject](rows)) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(Reject{}, err)
		}
	}
}
