package dao

import (
	"context"
	"errors"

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
	// saves a search of an index, and lets the journal be written from memory.
	byAddress bool
	notes     check.Notes
	counts    map[int32]*recordCounts // by file, of the last Fill or Increment
	space     space
	session   session
}

// strictError has the warnings for which Strict rejects their records.
type strictError struct{ warnings []Problem }

func (e *strictError) Error() string { return e.warnings[0].Message }

// Apply applies a Full or Delta Incremental batch of a file in a transaction of
// its own, or under a savepoint if DB is a transaction. If the database refuses the
// batch, it tries again to find the records at fault. It calls last at the end of each try.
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

// isRecordsFault reports whether an error would go away if some record were left out.
func isRecordsFault(err error) bool {
	_, strict := errors.AsType[*strictError](err)
	return strict || Refusal(err) != ""
}

// checkDeferred has the database check now what it would check at the commit,
// when it is too late to tell which file or record was at fault.
func checkDeferred(ctx context.Context, tx pgx.Tx) error {
	return pgtx.Run(ctx, tx, "set constraints all immediate", "set constraints all deferred")
}

// apply applies some of a batch's records. After an error, roll back what it has written.
func (l *Loader) apply(ctx context.Context, tx pgx.Tx, file int32, b *Batch, records []record) (Outcome, error) {
	s := l.session.begin(tx)
	defer s.abandon()
	outcome, err := l.startApplying(ctx, file, b, records)
	if err != nil {
		return Outcome{}, err
	}
	return outcome, s.finish(ctx)
}

// startApplying is apply in a session that has begun. It does not wait for the last writes.
func (l *Loader) startApplying(ctx context.Context, file int32, b *Batch, records []record) (Outcome, error) {
	outcome, err := b.inParts(records, func(b *Batch, records []record) (Outcome, error) {
		return l.applyPart(ctx, file, b, records)
	})
	if err != nil {
		return Outcome{}, err
	}
	if l.Strict && len(outcome.Warnings) > 0 {
		return Outcome{}, &strictError{outcome.Warnings}
	}
	return outcome, nil
}

// applyPart reads the rows that some records reach, plays the records, and starts to
// write the difference.
func (l *Loader) applyPart(ctx context.Context, file int32, b *Batch, records []record) (Outcome, error) {
	m := newMerge(b, records, file, &l.space)
	defer m.done()
	if err := l.read(ctx, m); err != nil {
		return Outcome{}, err
	}
	m.play()
	if l.Strict && len(m.outcome.Warnings) > 0 && !b.hasParts {
		return m.outcome, nil // it will be rolled back, and no later part needs its rows
	}
	if err := l.overlay(ctx, m); err != nil {
		return Outcome{}, err
	}
	l.noteRows(m)
	differences := m.differences(func(*table.Entity) bool { return true })
	m.outcome.noteEffects(differences)
	if err := l.write(ctx, differences); err != nil {
		return Outcome{}, err
	}
	return m.outcome, l.notePrices(ctx, file, m.priced)
}

// read gives a merge's families their stored rows. It first removes what belongs to the
// records that the merge deletes.
func (l *Loader) read(ctx context.Context, m *merge) error {
	var q queries
	for e, owners := range m.owned() {
		m.purgeAndCount(&q, e, owners)
	}
	if m.batch.scouted.ready && q.isEmpty() && len(m.records) == len(m.batch.records) {
		m.takeScouted()
		return nil
	}
	for _, e := range table.Entities {
		m.readReached(&q, e, m.families[e.ID])
	}
	return l.session.query(ctx, &q, true)
}
