package dimp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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

	bundle *bundle
	loader *dao.Loader
	done   int64 // bytes of the files that have had their turn
	logged bool  // whether the log has this import as running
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
	Fail(r.result, fmt.Errorf("%w; what was committed stays, and importing the bundle again resumes it", reason))
	if r.logged {
		_ = r.logStop(db) // if the database is gone, the next import marks this one
	}
	return err
}

func (r *run) logStop(db context.Context) error {
	var stopped []*File
	for _, t := range r.bundle.tasks {
		for _, s := range t.sources {
			if f := r.fileNamed(s.Name); f == nil {
				f = newFile(s)
				f.Status, r.result.Files, stopped = Blocked, append(r.result.Files, f), append(stopped, f)
			} else if f.Status == Running {
				f.Status, stopped = Failed, append(stopped, f)
			}
		}
	}
	return errors.Join(r.save(db, stopped...), dao.SaveImport(db, r.db, r.result, r.options.Locale))
}

func (r *run) importBundle(ctx, db context.Context, path string) error {
	var refusal error
	if r.bundle, refusal = openBundle(ctx, path, r.options, r.result); refusal == nil {
		defer r.bundle.Close()
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := dao.Lock(db, r.conn, func() { r.options.Progress(Progress{Waiting: true}) }); err != nil {
		return err
	}
	if refusal != nil {
		Fail(r.result, refusal)
	}
	if len(r.result.Errors) > 0 {
		// A refusal has no identity in the log, so it never stands in for an
		// import of the same bundle that did run.
		refused := *r.result
		refused.SHA256, refused.Status, refused.FinishedAt = "", Failed, now()
		r.result = &refused
		return dao.SaveImport(db, r.db, r.result, r.options.Locale)
	}
	if more, err := r.resume(db); !more || err != nil {
		return err
	}
	if err := dao.SaveImport(db, r.db, r.result, r.options.Locale); err != nil {
		return err
	}
	r.logged = true
	r.loader = &dao.Loader{
		DB: r.db, Image: r.bundle.images.content, Strict: r.options.Strict,
		KeepGood: r.options.KeepGoodRecords, NotePrices: r.bundle.hasFill(dto.PricingType),
	}
	for _, t := range r.bundle.tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.runTask(ctx, db, t); err != nil {
			return err
		}
	}
	r.result.Status, r.result.FinishedAt = statusOf(r.result), now()
	return dao.SaveImport(db, r.db, r.result, r.options.Locale)
}

// resume takes up an earlier import of the same bundle, if there is one, and
// reports whether anything is left to run.
func (r *run) resume(db context.Context) (bool, error) {
	earlier, err := dao.LastImportOf(db, r.db, r.result.Bundle, r.result.SHA256)
	if r.options.Force || errors.Is(err, dao.ErrNoImport) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	r.result.ID, r.result.StartedAt, r.result.Files = earlier.ID, earlier.StartedAt, earlier.Files
	more := !earlier.Status.Done()
	for _, t := range r.bundle.tasks {
		if t.typ == "" || r.isDone(t) {
			continue
		}
		more = true
		switch newer, err := dao.NewerImport(db, r.db, earlier.ID, string(t.typ)); {
		case err == nil:
			Fail(r.result, fmt.Errorf("%s did not finish in import %d, but import %d (%s) has brought newer %s data since; "+
				"to run the whole bundle over it all the same, use --force", t.sources[0].Name, earlier.ID, newer.ID, newer.Bundle, t.typ))
			return false, nil
		case !errors.Is(err, dao.ErrNoImport):
			return false, err
		}
	}
	if !more {
		r.result = earlier
		r.result.Warn(Message{Message: fmt.Sprintf("this bundle is import %d already, so nothing ran; use --force to run it again", earlier.ID)})
	}
	return more, nil
}

func (r *run) fileNamed(name string) *File {
	if i := slices.IndexFunc(r.result.Files, func(f *File) bool { return f.Name == name }); i >= 0 {
		return r.result.Files[i]
	}
	return nil
}

func (r *run) statusOf(t *task) Status {
	if f := r.fileNamed(t.sources[0].Name); f != nil {
		return f.Status
	}
	return ""
}

func (r *run) isDone(t *task) bool { return r.statusOf(t).Done() }

func (r *run) runTask(ctx, db context.Context, t *task) error {
	start := r.done
	defer func() {
		r.done = start
		for _, s := range t.sources {
			r.done += s.Size
		}
	}()
	if r.isDone(t) {
		return nil
	}
	files := make([]*File, len(t.sources))
	blocker := r.blocker(t)
	for i, s := range t.sources {
		if files[i] = r.fileNamed(s.Name); files[i] == nil {
			files[i] = newFile(s)
			r.result.Files = append(r.result.Files, files[i])
		}
		files[i].FillType, files[i].Header = string(s.header.Method), s.header
		switch r.options.rewind(files[i]); {
		case s.skip != "":
			r.options.skip(files[i], s)
		case blocker != nil:
			failFile(files[i], Message{Message: fmt.Sprintf("it depends on %s, which is %s; see to that first", blocker.sources[0].Name, r.statusOf(blocker))})
			files[i].Status = Blocked
		}
	}
	if err := r.save(db, files...); err != nil || files[0].Status != Running {
		return err
	}
	if t.fill {
		return r.fill(ctx, db, t, files)
	}
	return r.increment(ctx, db, t.sources[0], files[0])
}

// blocker returns a task that t depends on, and that has had its turn in vain.
func (r *run) blocker(t *task) *task {
	for _, earlier := range r.bundle.tasks[:slices.Index(r.bundle.tasks, t)] {
		if slices.Contains(t.after, earlier) && !r.isDone(earlier) && r.statusOf(earlier) != Skipped {
			return earlier
		}
	}
	return nil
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
