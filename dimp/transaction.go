package dimp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/lack"
	"github.com/dimp/dimp/internal/store/overlay"
	"github.com/dimp/dimp/internal/store/till"
)

// A bundle is one transaction:
//
//	begin ─▶ each file, in order ─▶ judge the result ─▶ commit
//	                                                 └▶ or roll back, and begin again
//	                                                    without what must be held or must wait
//
// The log's entries for the files are written in the same transaction, so the
// log never claims what the tables do not have.

// attempt is one go at a bundle's transaction.
type attempt struct {
	*run
	tx pgx.Tx
	// setAside has the groups that an earlier attempt found it could not apply.
	setAside map[holdGroup]*verdict
	// files has the new entries of the log, for each task that has had its turn.
	files map[*task][]*File
	// applied has the tasks whose work is in the transaction, in order.
	applied []*task
	// takenBack has the half-applied files whose work the transaction has removed.
	takenBack []*File
	// wholeFills has a file of each fill that has replaced all of its type.
	wholeFills []*File
	// skippedAt has, for an incremental file, the positions of the records that may have had no effect.
	skippedAt map[*File][]int32
	// superseded has the earlier imports whose files the transaction has discarded.
	superseded []int32
}

var errSetAside = errors.New("some files must not be applied now")

// runBundle applies what is left to apply of the open bundle. If earlier is not
// nil, this is another run of that import.
func (r *run) runBundle(ctx, dbCtx context.Context, earlier *Result) error {
	if err := r.settleSheets(dbCtx, earlier); err != nil {
		return err
	}
	if err := r.logStart(dbCtx, earlier); err != nil {
		return err
	}
	defer r.progress.stop()
	setAside := map[holdGroup]*verdict{}
	err := errSetAside
	for errors.Is(err, errSetAside) {
		err = pgx.BeginFunc(dbCtx, r.db, func(tx pgx.Tx) error {
			a := &attempt{run: r, tx: tx, setAside: setAside, files: map[*task][]*File{}, skippedAt: map[*File][]int32{}}
			return a.apply(ctx, dbCtx)
		})
	}
	if err != nil {
		return err
	}
	r.logged = nil
	if err := r.release(r.result); err != nil {
		r.result.Warn(Message{Message: "its copy in held/ could not be removed: " + err.Error()})
	}
	return nil
}

// logStart gives the import its ID, and shows it as running.
func (r *run) logStart(dbCtx context.Context, earlier *Result) error {
	if earlier != nil {
		r.adopt(earlier)
	}
	// An import that is held or waiting stays so in the log, in case this run is cut off.
	if !r.result.Waits() {
		err := pgx.BeginFunc(dbCtx, r.db, func(tx pgx.Tx) error {
			if err := importlog.SaveImport(dbCtx, tx, r.result); err != nil {
				return err
			}
			return lack.Expect(dbCtx, tx, r.result.ID, typesOf(r.bundle.tasks))
		})
		if err != nil {
			return err
		}
	}
	if r.options.WarnOfBatchGaps {
		if err := r.warnOfGap(dbCtx); err != nil {
			return err
		}
	}
	r.logged = r.result
	if r.preview != nil {
		return nil
	}
	return r.progress.start(dbCtx, r.conn, r.result.ID)
}

func (a *attempt) apply(ctx, dbCtx context.Context) error {
	if err := a.begin(dbCtx); err != nil {
		return err
	}
	for _, t := range a.bundle.tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := a.runTask(ctx, dbCtx, t); err != nil {
			return err
		}
		a.progress.done += t.size()
	}
	if err := a.bundle.VerifyRest(ctx); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return damagedError{err}
	}
	// A plan shows what its first attempt did, which is also what an approval would do.
	if a.preview != nil && len(a.setAside) == 0 {
		if err := a.foresee(dbCtx); err != nil {
			return err
		}
	}
	if err := a.judge(dbCtx); err != nil {
		return err
	}
	return a.conclude(ctx, dbCtx)
}

// begin takes the files that are to run again out of the log.
func (a *attempt) begin(dbCtx context.Context) error {
	a.result = copyOf(a.logged)
	a.progress.done = 0
	for _, t := range slices.Backward(a.bundle.tasks) {
		if a.loggedCircumstances(a.logged, t).fate() == leaveIt {
			continue
		}
		for _, s := range t.sources {
			if err := a.forget(dbCtx, a.logged.File(s.Name)); err != nil {
				return err
			}
		}
	}
	overlay, err := overlay.HasRules(dbCtx, a.tx)
	a.loader = &dao.Loader{
		Image:      a.bundle.images.content,
		Strict:     a.options.Strict,
		KeepGood:   a.options.KeepGoodRecords,
		NotePrices: a.bundle.hasFill(dto.PricingType),
		Overlay:    overlay,
	}
	return err
}

// forget removes an earlier run's entry for a file, if there is one.
func (a *attempt) forget(dbCtx context.Context, f *File) error {
	if f == nil {
		return nil
	}
	if f.Stands() { // an older release has left it half applied
		a.takenBack = append(a.takenBack, f)
		if err := importlog.WorkOf(f).Undo(dbCtx, a.tx, 0); err != nil {
			return err
		}
		// That leaves nothing in the journal.
		if err := till.Announce(dbCtx, a.tx, till.Change{Unknown: true}); err != nil {
			return err
		}
	}
	a.result.Files = slices.DeleteFunc(a.result.Files, func(other *File) bool { return other == f })
	return importlog.DeleteFile(dbCtx, a.tx, a.result.ID, f)
}

// appliedFiles returns the files whose work is in the transaction.
func (a *attempt) appliedFiles() (files []*File) {
	for _, t := range a.applied {
		files = append(files, a.files[t]...)
	}
	return files
}

// uncommitted returns the work that another connection cannot see yet.
func (a *attempt) uncommitted() history.Work {
	return importlog.WorkOf(append(a.appliedFiles(), a.takenBack...)...)
}

// conclude does all that must be done before the commit.
func (a *attempt) conclude(ctx, dbCtx context.Context) error {
	applied := a.appliedFiles()
	if err := a.warnOfFindings(dbCtx, a.tx, applied); err != nil {
		return err
	}
	if err := a.warnOfMissingPrices(dbCtx, applied); err != nil {
		return err
	}
	if err := a.warnOfSheets(dbCtx); err != nil {
		return err
	}
	if len(applied) > 0 && (a.request == approving || a.options.Approve) {
		a.result.Approved = true
	}
	if a.preview == nil {
		if err := a.keep(ctx, dbCtx, applied); err != nil {
			return err
		}
	}
	slices.SortStableFunc(a.result.Files, func(x, y *File) int { return cmp.Compare(x.ID, y.ID) })
	a.result.Status, a.result.FinishedAt, a.result.Concluded = importlog.StatusOf(a.result), now(), true
	a.progress.stop()
	if err := importlog.SaveImport(dbCtx, a.tx, a.result); err != nil {
		return err
	}
	if a.preview == nil {
		if err := a.accountForLacks(ctx, dbCtx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// keep writes what a plan has no need of: the commit's number, the files in the
// data directory, and the files' entries in the log.
func (a *attempt) keep(ctx, dbCtx context.Context, applied []*File) error {
	if len(applied) > 0 {
		number, err := importlog.NextCommit(dbCtx, a.tx)
		if err != nil {
			return err
		}
		for _, f := range applied {
			f.Commit = number
		}
	}
	for _, t := range a.bundle.tasks {
		if err := saveFiles(dbCtx, a.tx, a.result.ID, a.files[t]); err != nil {
			return err
		}
	}
	if err := a.keepBundle(ctx); err != nil {
		return err
	}
	if err := a.writeRejects(ctx, dbCtx); err != nil {
		return err
	}
	if err := a.recordRunDecision(dbCtx); err != nil {
		return err
	}
	return history.Prune(dbCtx, a.tx, time.Now().Add(-a.options.JournalRetention))
}
