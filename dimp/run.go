package dimp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
)

// run is one import at work.
//
// Its methods take two contexts. ctx ends when the caller wants to stop. The
// database's, db, never ends, because that would close the connection that
// holds the lock and is to log the stop.
type run struct {
	options Options
	result  *Result
	conn    *pgx.Conn
	db      dao.Beginner

	bundle  *bundle
	loader  *dao.Loader
	done    int64 // bytes of the files that have had their turn
	logged  bool  // whether the log has this import as running
	resumed bool  // whether it goes on from an earlier run
	takenUp bool  // whether it was named by its ID, not by its bundle
	kept    bool  // whether the bundle has been copied for a hold
	ran     []*File

	preview *Preview // set in a plan
}

var errStopped = errors.New("the import was stopped")

// stoppably runs work, and cancels its statements once ctx has ended. It logs
// what stopped it, if anything did.
func (r *run) stoppably(ctx context.Context, work func(ctx, db context.Context) error) error {
	db := context.WithoutCancel(ctx)
	working, finish := context.WithCancel(db)
	quiet := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(quiet)
		// A request that falls between two statements is lost, so ask again.
		for tick := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-working.Done():
				return
			case <-tick:
				_ = r.conn.PgConn().CancelRequest(db) // if it fails, the batch just runs to its end
			}
		}
	})
	err := work(ctx, db)
	if finish(); !unwatch() {
		<-quiet
	}
	if err == nil {
		return nil
	}
	reason := err
	if ctx.Err() != nil {
		err, reason = ctx.Err(), errStopped
	}
	if !r.logged {
		Fail(r.result, reason)
		return err
	}
	Fail(r.result, fmt.Errorf("%w; what was committed stays, and importing the bundle again resumes it", reason))
	_ = r.logStop(db) // if the database is gone, the next import marks this one
	return err
}

func (r *run) logStop(db context.Context) error {
	var stopped []*File
	for _, t := range r.bundle.tasks {
		for _, s := range t.sources {
			if f := r.result.File(s.Name); f == nil {
				f = newFile(s)
				f.Status, r.result.Files, stopped = Blocked, append(r.result.Files, f), append(stopped, f)
			} else if f.Status == Running {
				f.Status, stopped = Failed, append(stopped, f)
			}
		}
	}
	return errors.Join(r.save(db, stopped...), dao.SaveImport(db, r.db, r.result))
}

// lock waits for the database's turn.
func (r *run) lock(db context.Context) error {
	if err := dao.Lock(db, r.conn, func() { r.options.Progress(Progress{Waiting: true}) }); err != nil {
		return err
	}
	if err := dao.CompressLog(db, r.conn); err != nil {
		return err
	}
	return dao.MarkDead(db, r.db)
}

func (r *run) importBundle(ctx, db context.Context, path string) error {
	var refusal error
	if r.bundle, refusal = openBundle(ctx, path, r.options, r.result); refusal == nil {
		defer r.bundle.Close()
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := r.lock(db); err != nil {
		return err
	}
	if refusal != nil {
		Fail(r.result, refusal)
	}
	if len(r.result.Errors) > 0 {
		// A refusal has no identity in the log, so it never stands in for an
		// import of the same bundle that did run.
		refused := *r.result
		refused.SHA256, refused.Status, refused.FinishedAt, refused.Concluded = "", Failed, now(), true
		r.result = &refused
		return dao.SaveImport(db, r.db, r.result)
	}
	if more, err := r.resume(db); !more || err != nil {
		return err
	}
	return r.runBundle(ctx, db)
}

func (r *run) runBundle(ctx, db context.Context) error {
	r.result.Approved = r.result.Approved || r.options.Approve
	if err := dao.SaveImport(db, r.db, r.result); err != nil {
		return err
	}
	r.logged = true
	if r.options.WarnOfBatchGaps {
		if err := r.warnOfGap(db); err != nil {
			return err
		}
	}
	overlay, err := dao.HasOverlay(db, r.db)
	if err != nil {
		return err
	}
	r.loader = &dao.Loader{
		DB: r.db, Image: r.bundle.images.content, Strict: r.options.Strict, KeepGood: r.options.KeepGoodRecords,
		NotePrices: r.bundle.hasFill(dto.PricingType), Overlay: overlay, SteepFactor: r.options.Guards.MovedFactor,
	}
	for _, t := range r.bundle.tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.runTask(ctx, db, t); err != nil {
			return err
		}
	}
	return r.conclude(ctx, db)
}

// conclude does what follows the last file. Until it has, a restart comes here again.
func (r *run) conclude(ctx, db context.Context) error {
	work := dao.WorkOf(slices.DeleteFunc(slices.Clone(r.result.Files), func(f *File) bool { return !f.Stands() })...)
	if r.preview != nil {
		work = dao.WorkOf(r.ran...)
	}
	by := r.loader
	if r.resumed {
		by = nil
	}
	orphans, err := work.NewOrphans(db, r.db, by, previewExamples)
	if err != nil {
		return err
	}
	for _, o := range orphans {
		r.result.Warn(Message{Message: fmt.Sprintf("new orphans: %s: %s, such as %s, which names %s; dimp check lists them",
			o.What, humanize.Comma(int64(o.Count)), o.Examples[0].Key, o.Examples[0].Value)})
	}
	if r.preview != nil {
		r.preview.Orphans = append(r.preview.Orphans, orphans...)
		err = r.foresee(db, work)
	} else if err = r.writeRejects(ctx, db); err == nil {
		err = dao.Prune(db, r.db, time.Now().Add(-r.options.JournalRetention))
	}
	if err != nil {
		return err
	}
	slices.SortStableFunc(r.result.Files, func(a, b *File) int { return cmp.Compare(a.ID, b.ID) })
	r.result.Status, r.result.FinishedAt, r.result.Concluded = statusOf(r.result), now(), true
	if err := dao.SaveImport(db, r.db, r.result); err != nil {
		r.result.Concluded = false
		return err
	}
	r.logged = false
	return r.release(r.result)
}

func (r *run) save(db context.Context, files ...*File) error {
	return pgx.BeginFunc(db, r.db, func(tx pgx.Tx) error { return r.saveIn(db, tx, files) })
}

func (r *run) saveIn(db context.Context, tx pgx.Tx, files []*File) error {
	for _, f := range files {
		if err := dao.SaveFile(db, tx, r.result.ID, f, nil); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) report(f *File, p *parcel) {
	r.options.Progress(Progress{File: f.Name, Records: f.Read, Done: r.done + p.offset, Total: r.bundle.size()})
}
