package dao

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/check"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Loader applies the batches of one import.
type Loader struct {
	DB Beginner
	// Image returns the picture in the bundle that has a SHA-256.
	Image func(digest [32]byte) ([]byte, error)
	// Strict rejects each record that would get a warning.
	Strict bool
	// KeepGood applies the rest of a batch in which a record is rejected.
	KeepGood bool
	// NotePrices records which opening prices were sent, for a Pricing Kill And
	// Fill later in the same import.
	NotePrices bool
	// Overlay fills what records leave empty from the tax overlay.
	Overlay bool

	// Deprecated: dimp neither sets nor reads these. The guards judge every import.
	Risky       bool
	SteepFactor float64

	// byAddress has updates go straight to where their rows were read, which
	// saves two searches of an index for each.
	byAddress bool
	notes     check.Notes
	space     space
	session   session
}

// strictError is the warnings of a merge that must have none.
type strictError struct{ warnings []Problem }

func (e *strictError) Error() string { return e.warnings[0].Message }

// Apply applies a Full or Delta Incremental batch of a file in a transaction of
// its own, or under a savepoint if DB is a transaction. It finds the records that
// the database refuses. It calls last at the end of each try.
func (l *Loader) Apply(ctx context.Context, file int32, b *Batch, last func(pgx.Tx, Outcome) error) error {
	attempt := func(apply func(context.Context, pgx.Tx, int32, *Batch, []record) (Outcome, error)) error {
		return pgx.BeginFunc(ctx, l.DB, func(tx pgx.Tx) error {
			if err := pgtx.Run(ctx, tx, planning); err != nil {
				return err
			}
			outcome, err := apply(ctx, tx, file, b, b.inTurn())
			if err != nil {
				return err
			}
			if err := checkDeferred(ctx, tx); err != nil {
				return err
			}
			if err := createSearchIndexes(ctx, tx, func(t *table.Table) bool { return b.reached[t.ID] }); err != nil {
				return err
			}
			return last(tx, outcome)
		})
	}
	l.byAddress = true
	err := attempt(l.apply)
	l.byAddress = false
	if errors.Is(err, errMoved) {
		b.scouted.ready = false
		err = attempt(l.apply)
	}
	if isRecordsFault(err) {
		return attempt(l.applyWithRejects)
	}
	return err
}

func isRecordsFault(err error) bool {
	_, strict := errors.AsType[*strictError](err)
	return strict || Refusal(err) != ""
}

// checkDeferred has the database check now what it would check at the commit,
// when it is too late to tell which file or record was at fault.
func checkDeferred(ctx context.Context, tx pgx.Tx) error {
	return pgtx.Run(ctx, tx, "set constraints all immediate", "set constraints all deferred")
}

func (l *Loader) apply(ctx context.Context, tx pgx.Tx, file int32, b *Batch, records []record) (Outcome, error) {
	m := newMerge(b, records, file, &l.space)
	defer m.done()
	s := l.session.begin(tx)
	defer s.abandon()
	var q queries
	for e, owners := range m.owned() {
		purge(&q, e, owners)
	}
	if b.scouted.ready && len(q.readers) == 0 && len(records) == len(b.records) {
		m.takeScouted()
	} else {
		for _, e := range table.Entities {
			m.readReached(&q, e, m.families[e.ID])
		}
	}
	if err := s.ask(ctx, &q, true); err != nil {
		return Outcome{}, err
	}
	if m.play(); l.Strict && len(m.outcome.Warnings) > 0 {
		return Outcome{}, &strictError{m.outcome.Warnings}
	}
	if err := l.overlay(ctx, m); err != nil {
		return Outcome{}, err
	}
	l.noteRows(m)
	if err := l.write(ctx, m.differences(func(*table.Entity) bool { return true })); err != nil {
		return Outcome{}, err
	}
	if err := l.notePrices(ctx, file, m.priced); err != nil {
		return Outcome{}, err
	}
	return m.outcome, s.flush(ctx)
}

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
	err := pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) (err error) {
		if more, err = l.apply(ctx, tx, file, b, records); err != nil {
			return err
		}
		return checkDeferred(ctx, tx)
	})
	if strict, ok := errors.AsType[*strictError](err); ok {
		outcome.Rejected = append(outcome.Rejected, strict.warnings...)
		faulty := map[int]bool{}
		for _, w := range strict.warnings {
			faulty[w.Position] = true
		}
		return l.sift(ctx, tx, file, b, slices.DeleteFunc(slices.Clone(records), func(r record) bool { return faulty[r.Position] }), outcome)
	}
	switch refusal := Refusal(err); {
	case err == nil:
		outcome.add(more)
	case refusal == "":
		return err
	case len(records) == 1:
		outcome.Rejected = append(outcome.Rejected, Problem{records[0].Place, refusal})
	default:
		half := len(records) / 2
		if err := l.sift(ctx, tx, file, b, records[:half], outcome); err != nil {
			return err
		}
		return l.sift(ctx, tx, file, b, records[half:], outcome)
	}
	return nil
}
