package dimp

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
)

// increment runs a Full or Delta Incremental file from its checkpoint, a
// transaction for each batch.
func (r *run) increment(ctx, db context.Context, s *source, f *File) error {
	for p := range r.bundle.parcels(ctx, s, f.Checkpoint.Position) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if p.flawed || p.fault != nil {
			if f.Checkpoint.Position > 0 {
				p.found.Warnings = nil // a restart would count them again
			}
			r.options.tally(f, p, dao.Outcome{})
			if f.Status = Failed; p.fault != nil {
				failFile(f, messageOf(p.fault))
			}
			return r.save(db, f)
		}
		if p.found.Rejected > 0 && !r.options.KeepGoodRecords {
			p.batch.Reset()
		}
		var next *File
		err := r.loader.Apply(db, f.ID, p.batch, func(tx pgx.Tx, outcome dao.Outcome) error {
			next = f.Clone()
			r.options.tally(next, p, outcome)
			next.Checkpoint = dao.Checkpoint{Position: p.position, Rejected: next.Rejected, RolledBack: next.RolledBack, Errors: next.ErrorCount}
			if p.last {
				if next.Status = Processed; next.Rejected > 0 {
					next.Status = Partial
				}
			}
			return dao.SaveFile(db, tx, r.result.ID, next, f)
		})
		if err != nil {
			return err
		}
		*f = *next
		r.report(f, p)
	}
	return nil
}
