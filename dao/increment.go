package dao

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Increment is one Full or Delta Incremental file inside a transaction.
//
// A batch can be taken back only under a savepoint. But past 64 savepoints that
// write, every till's query must look in pg_subtrans, and nearly all bad records
// are found before their batch is written. So a file first runs with none. Only
// if the database refuses a row does it run again, carefully.
type Increment struct {
	// Careful gives each batch a savepoint.
	Careful bool
	// Mending is set if the file is the mended rejects of another.
	Mending *Mending
	// Overlap lets Add return while the server is still writing, so that the next batch
	// is merged meanwhile. The caller must then call Flush before it uses the
	// transaction, and Close before it rolls that back.
	Overlap bool

	loader  *Loader
	tx      pgx.Tx
	typ     dto.Type
	file    int32
	effects netEffects
}

// ErrNeedsCare says to roll the file back, and run it again with Careful set.
var ErrNeedsCare = errors.New("a batch must be taken back")

// NewIncrement starts a file in tx. After any error roll tx back.
func (l *Loader) NewIncrement(ctx context.Context, tx pgx.Tx, typ dto.Type, file int32) (*Increment, error) {
	l.DB = tx
	l.counts = nil
	l.session.begin(tx)
	if err := pgtx.Run(ctx, tx, planning); err != nil {
		return nil, err
	}
	return &Increment{loader: l, tx: tx, typ: typ, file: file, effects: netEffects{}}, nil
}

// Add applies a batch.
func (in *Increment) Add(ctx context.Context, b *Batch) (outcome Outcome, err error) {
	outdated := in.Mending.takeOutdated(b)
	if in.Careful {
		err = in.loader.Apply(ctx, in.file, b, func(_ pgx.Tx, result Outcome) error {
			outcome = result
			return nil
		})
	} else {
		outcome, err = in.addWithoutSavepoint(ctx, b)
	}
	outcome.add(outdated)
	in.effects.add(outcome.effects)
	outcome.effects = nil
	return outcome, in.orNeedsCare(err)
}

func (in *Increment) addWithoutSavepoint(ctx context.Context, b *Batch) (Outcome, error) {
	in.loader.byAddress = true
	outcome, err := in.loader.startApplying(ctx, in.file, b, b.inTurn())
	in.loader.byAddress = false
	if err != nil {
		in.Close()
		return Outcome{}, err
	}
	if in.Overlap {
		return outcome, nil
	}
	return outcome, in.loader.session.flush(ctx)
}

// Flush returns once the batches so far are written, and the transaction is free.
func (in *Increment) Flush(ctx context.Context) error {
	if in.Careful {
		return nil // each batch was written under its savepoint
	}
	return in.orNeedsCare(in.loader.session.finish(ctx))
}

// Close frees the transaction for its rollback.
func (in *Increment) Close() { in.loader.session.abandon() }

// Finish follows the last batch.
func (in *Increment) Finish(ctx context.Context) error {
	if err := in.Flush(ctx); err != nil {
		return err
	}
	*in.loader.countsOf(in.file) = in.effects.count()
	if in.Mending != nil && in.typ == dto.PricingType {
		if err := settleMendedTies(ctx, in.tx, in.file, in.Mending); err != nil {
			return err
		}
	}
	if err := checkDeferred(ctx, in.tx); err != nil {
		return in.orNeedsCare(err)
	}
	return createSearchIndexes(ctx, in.tx, func(t *table.Table) bool { return t.Entity.Type == in.typ })
}

// orNeedsCare returns ErrNeedsCare in place of an error that a careful run would get past.
func (in *Increment) orNeedsCare(err error) error {
	if !in.Careful && (errors.Is(err, errMoved) || isRecordsFault(err)) {
		return ErrNeedsCare
	}
	return err
}
