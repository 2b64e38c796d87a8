package dao

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
)

// applyWithRejects finds the records that cannot be applied, and applies the
// others if KeepGood is set.
func (l *Loader) applyWithRejects(ctx context.Context, tx pgx.Tx, file int32, b *Batch, records []record) (Outcome, error) {
	trial, err := tx.Begin(ctx)
	if err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	if err := l.sift(ctx, trial, file, b, records, &outcome); err != nil {
		return Outcome{}, err
	}
	if l.KeepGood || len(outcome.Rejected) == 0 {
		return outcome, trial.Commit(ctx)
	}
	return Outcome{Rejected: outcome.Rejected}, trial.Rollback(ctx)
}

// enoughRejects ends the search in a batch that is to be rolled back anyway.
const enoughRejects = 20

// sift applies records, halving any run that the database refuses until the
// records at fault stand alone.
func (l *Loader) sift(ctx context.Context, tx pgx.Tx, file int32, b *Batch, records []record, outcome *Outcome) error {
	if len(records) == 0 || !l.KeepGood && len(outcome.Rejected) >= enoughRejects {
		return nil
	}
	var more Outcome
	err := pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
		var err error
		more, err = l.apply(ctx, tx, file, b, records)
		if err != nil {
			return err
		}
		return checkDeferred(ctx, tx)
	})
	if strict, ok := errors.AsType[*strictError](err); ok {
		outcome.Rejected = append(outcome.Rejected, strict.warnings...)
		return l.sift(ctx, tx, file, b, withoutProblems(records, strict.warnings), outcome)
	}
	refusal := Refusal(err)
	switch {
	case err == nil:
		outcome.add(more)
		return nil
	case refusal == "":
		return err
	case len(records) == 1:
		outcome.Rejected = append(outcome.Rejected, Problem{records[0].Place, refusal})
		return nil
	}
	half := len(records) / 2
	if err := l.sift(ctx, tx, file, b, records[:half], outcome); err != nil {
		return err
	}
	return l.sift(ctx, tx, file, b, records[half:], outcome)
}

// withoutProblems returns the records that none of the problems is about.
func withoutProblems(records []record, problems []Problem) []record {
	faulty := map[int]bool{}
	for _, p := range problems {
		faulty[p.Position] = true
	}
	return slices.DeleteFunc(slices.Clone(records), func(r record) bool { return faulty[r.Position] })
}
