package dimp

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/store/importlog"
)

// errBadFile rolls back the savepoint of a file whose entry has the errors.
var errBadFile = errors.New("the file has failed")

// increment applies a Full or Delta Incremental file under a savepoint. A bad
// record loses its batch, and the file goes on. A file that fails changes nothing.
func (a *attempt) increment(ctx, dbCtx context.Context, t *task, f *File) error {
	if err := a.recallErasures(dbCtx, t); err != nil {
		return err
	}
	unread := f.Clone()
	try := func(careful bool) error {
		*f = *unread.Clone()
		delete(a.skippedAt, f)
		return pgx.BeginFunc(dbCtx, a.tx, func(tx pgx.Tx) error {
			increment, err := a.loader.NewIncrement(dbCtx, tx, t.typ, f.ID)
			if err != nil {
				return err
			}
			defer increment.Close()
			increment.Careful = careful
			increment.Overlap = true
			return a.applyBatches(ctx, dbCtx, tx, increment, t.sources[0], f)
		})
	}
	err := try(false)
	if errors.Is(err, dao.ErrNeedsCare) {
		err = try(true)
	}
	switch {
	case errors.Is(err, errBadFile):
		f.Status = Failed
		rollBack(f)
	case err != nil:
		return err
	case f.Rejected > 0:
		f.Status = Partial
	default:
		f.Status = Processed
	}
	return nil
}

func (a *attempt) applyBatches(ctx, dbCtx context.Context, tx pgx.Tx, increment *dao.Increment, s *source, f *File) (err error) {
	config := a.conn.Config()
	if s.mended != nil && !a.options.Force {
		config = nil // a scout would read for records that are then skipped
		if increment.Mending, err = dao.FindMending(dbCtx, tx, s.mended.bundleSHA256, s.mended.name); err != nil {
			return err
		}
	}
	scout := dao.NewScout(config)
	defer scout.Close()
	scout.After(a.uncommitted())

	lastPosition := 0
	for p := range a.bundle.parsedBatches(ctx, s, reading{preview: scout.Look}) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if p.broken() {
			// The database may have refused a record before this fault. That is to be reported too.
			if err := increment.Flush(dbCtx); err != nil {
				return err
			}
			a.options.tally(f, p, dao.Outcome{})
			return errBadFile
		}
		if p.found.Rejected > 0 && !a.options.KeepGoodRecords {
			p.batch.Reset()
		}
		if m := increment.Mending; m != nil {
			m.FirstPlaces = append(m.FirstPlaces, p.firstPlaces...)
			f.Mends = m.ImportID
		}
		outcome, err := increment.Add(dbCtx, p.batch)
		if err != nil {
			return err
		}
		a.noteSkipped(f, outcome)
		outcome.Skipped += p.erased
		a.options.tally(f, p, outcome)
		if rejects := a.options.rejectsOf(p, lastPosition, outcome); len(rejects) > 0 {
			if err := increment.Flush(dbCtx); err != nil {
				return err
			}
			if err := importlog.SaveRejects(dbCtx, tx, f.ID, rejects); err != nil {
				return err
			}
		}
		lastPosition = p.position
		f.BatchEnds = append(f.BatchEnds, p.position)
		a.report(f, p.offset)
	}
	return increment.Finish(dbCtx)
}

// noteSkipped notes where a batch's skipped records are. Each of them has a warning.
func (a *attempt) noteSkipped(f *File, outcome dao.Outcome) {
	if outcome.Skipped == 0 {
		return
	}
	for _, warning := range outcome.Warnings {
		a.skippedAt[f] = append(a.skippedAt[f], int32(warning.Position))
	}
}
