package dimp

import (
	"context"
	"errors"
	"math/bits"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
)

var errAlarm = errors.New("a guard has tripped")

// increment runs a Full or Delta Incremental file from its checkpoint, a
// transaction for each batch.
//
// Once the file has done something risky the guards look at it, before the
// commit of that batch, the fourth, the sixteenth and so on, and the last. If
// one trips, the rest of the file goes into one transaction, where no till sees
// it. The whole file then decides: it may yet add again what it has deleted.
func (r *run) increment(ctx, db context.Context, t *task, committed *File) error {
	r.loader.Risky = committed.Checkpoint.Position > 0
	config := r.conn.Config()
	if r.preview != nil && len(r.ran) > 1 {
		config = nil // another connection would not see the plan's earlier files
	}
	scout := dao.NewScout(config)
	defer scout.Close()
	f := committed
	var unseen pgx.Tx
	var alarms []string
	var risky uint // batches since the first that was
	for p := range r.bundle.parcels(ctx, t.sources[0], f.Checkpoint.Position, scout.Look) {
		if err := ctx.Err(); err != nil {
			return err
		}
		last, watching := p.last || p.broken(), unseen == nil && r.preview == nil
		err := r.applyParcel(db, f, p, func(tx pgx.Tx) (err error) {
			if r.loader.Risky {
				risky++
			}
			if last || watching && bits.OnesCount(risky) == 1 && bits.TrailingZeros(risky)%2 == 0 {
				if alarms, err = r.guard(db, tx, t, []*File{f}); len(alarms) > 0 && watching {
					return errAlarm
				}
			}
			return err
		})
		if errors.Is(err, errAlarm) {
			if unseen, err = r.db.Begin(db); err != nil {
				return err
			}
			defer unseen.Rollback(db)
			defer func() { r.loader.DB = r.db }()
			f, r.loader.DB = f.Clone(), unseen
			err = r.applyParcel(db, f, p, func(pgx.Tx) error { return nil })
		}
		if err != nil {
			return err
		}
		if r.report(f, p); last {
			break
		}
	}
	var err error
	switch {
	case unseen != nil && len(alarms) == 0:
		err = unseen.Commit(db)
	case unseen != nil:
		if err = unseen.Rollback(db); err == nil {
			err = r.hold(ctx, db, []*File{f}, alarms, committed.Checkpoint.Position > 0)
		}
	case len(alarms) > 0: // in a plan, where later files are to see its work
		err = r.hold(ctx, db, []*File{f}, alarms, false)
	}
	if err == nil {
		*committed = *f
	}
	return err
}

// applyParcel applies a batch with its checkpoint, unless check fails after it.
func (r *run) applyParcel(db context.Context, f *File, p *parcel, check func(pgx.Tx) error) error {
	if p.broken() || p.found.Rejected > 0 && !r.options.KeepGoodRecords {
		p.batch.Reset()
	}
	if p.broken() && f.Checkpoint.Position > 0 {
		p.found.Warnings = nil // a restart would count them again
	}
	var next *File
	err := r.loader.Apply(db, f.ID, p.batch, func(tx pgx.Tx, outcome dao.Outcome) error {
		next = f.Clone()
		if r.options.tally(next, p, outcome); !p.broken() {
			next.Checkpoint = dao.Checkpoint{Position: p.position, Rejected: next.Rejected, RolledBack: next.RolledBack, Errors: next.ErrorCount}
		}
		switch {
		case p.fault != nil:
			failFile(next, messageOf(p.fault))
		case p.flawed:
			next.Status = Failed
		case p.last && next.Rejected > 0:
			next.Status = Partial
		case p.last:
			next.Status = Processed
		}
		if err := dao.SaveRejects(db, tx, f.ID, r.options.rejectsOf(p, f.Checkpoint.Position, outcome)); err != nil {
			return err
		}
		if err := dao.SaveFile(db, tx, r.result.ID, next, f); err != nil {
			return err
		}
		return check(tx)
	})
	if err == nil {
		*f = *next
	}
	return err
}
