package dimp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/lack"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/manifests"
)

// run is one call of this package at work.
//
// Its methods take two contexts. ctx ends when the caller wants to stop. dbCtx
// never ends, because that would close the connection, which holds the lock and
// is to log the stop.
type run struct {
	request request
	// decision is set if a person has decided on this run, as by approving.
	decision string
	options  Options
	result   *Result
	conn     *pgx.Conn
	// db is conn or, in a plan, the transaction that will be rolled back.
	db      pgtx.Beginner
	preview *Preview // set in a plan

	bundle *bundle
	loader *dao.Loader
	// logged is the import as it was before the bundle's transaction. It is nil
	// until the import has an ID, and again once the transaction is committed.
	logged   *Result
	progress progress
	gap      *batchGap // set if batch numbers are missing before this bundle's
}

var errStopped = errors.New("the import was stopped")

// stoppably runs work, and cancels its statements once ctx has ended. It logs
// what stopped it, if anything did.
func (r *run) stoppably(ctx context.Context, work func(ctx, dbCtx context.Context) error) error {
	dbCtx := context.WithoutCancel(ctx)
	working, finish := context.WithCancel(dbCtx)
	quiet := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(quiet)
		// A request that falls between two statements is lost, so ask again.
		for tick := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-working.Done():
				return
			case <-tick:
				_ = r.conn.PgConn().CancelRequest(dbCtx) // if it fails, the statement just runs to its end
			}
		}
	})
	err := work(ctx, dbCtx)
	finish()
	if !unwatch() {
		<-quiet
	}
	if err == nil {
		return nil
	}
	reason := err
	if ctx.Err() != nil {
		err, reason = ctx.Err(), errStopped
	}
	if r.logged == nil || r.preview != nil {
		Fail(r.result, reason)
		return err
	}
	_ = r.logStop(dbCtx, reason) // if the database is gone, the next import marks this one
	return err
}

// logStop says that the bundle's transaction was rolled back.
func (r *run) logStop(dbCtx context.Context, reason error) error {
	begun := r.result
	r.result = copyOf(r.logged)
	Fail(r.result, fmt.Errorf("%w; a bundle is applied whole or not at all, so it is safe to run it again", reason))
	if r.logged.Waits() {
		return importlog.EndProgress(dbCtx, r.conn, r.result.ID) // it is still held, or waiting
	}
	var stopped []*File
	for _, t := range r.bundle.tasks {
		for _, s := range t.sources {
			if r.result.File(s.Name) != nil {
				continue
			}
			f := newFile(s)
			f.Status = Blocked
			if tried := begun.File(s.Name); tried != nil {
				f.Status, f.Read, f.Rejected = Failed, tried.Read, tried.Rejected
				rollBack(f)
			}
			stopped = append(stopped, f)
		}
	}
	r.result.Files = append(r.result.Files, stopped...)
	return pgx.BeginFunc(dbCtx, r.db, func(tx pgx.Tx) error {
		if err := saveFiles(dbCtx, tx, r.result.ID, stopped); err != nil {
			return err
		}
		if err := importlog.SaveImport(dbCtx, tx, r.result); err != nil {
			return err
		}
		if err := lack.Note(dbCtx, tx, r.result, stopped); err != nil {
			return err
		}
		return lack.Report(dbCtx, tx, r.result.ID)
	})
}

// copyOf returns an import whose lists can be changed. It shares the files themselves.
func copyOf(i *Result) *Result {
	c := *i
	c.Files = slices.Clone(i.Files)
	c.Errors = slices.Clone(i.Errors)
	c.Warnings = slices.Clone(i.Warnings)
	return &c
}

// lock waits until no other import is running in the database.
func (r *run) lock(dbCtx context.Context) error {
	if err := importlog.Lock(dbCtx, r.conn, func() { r.options.Progress(Progress{Waiting: true}) }); err != nil {
		return err
	}
	if err := pgtx.CompressLog(dbCtx, r.conn); err != nil {
		return err
	}
	return lack.MarkDead(dbCtx, r.db)
}

func (r *run) importBundle(ctx, dbCtx context.Context, path string) error {
	var refusal error
	// The checksums are tested as the files are read, since nothing commits before the end.
	r.bundle, refusal = openChecked(ctx, path, r.options, r.result, (*manifests.Bundle).Digest)
	if refusal == nil {
		defer r.bundle.Close()
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := r.lock(dbCtx); err != nil {
		return err
	}
	if refusal != nil {
		Fail(r.result, refusal)
	}
	if len(r.result.Errors) > 0 {
		return r.logRefusal(dbCtx)
	}
	earlier, err := r.earlierImport(dbCtx)
	if err != nil || r.result.Repeat {
		return err
	}
	err = r.runBundle(ctx, dbCtx, earlier)
	damaged, isDamaged := errors.AsType[damagedError](err)
	if !isDamaged || r.logged.Waits() || len(standingFiles(r.logged)) > 0 {
		return err
	}
	r.result = Fail(r.logged, damaged.error)
	r.logged = nil
	return r.logRefusal(dbCtx)
}

// damagedError says that a checksum in the bundle is wrong.
type damagedError struct{ error }

// logRefusal logs a bundle that cannot be imported at all. It gets no identity in the
// log, so that it never stands in for an import of the same bundle that did run.
func (r *run) logRefusal(dbCtx context.Context) error {
	r.result.SHA256 = ""
	r.result.Status, r.result.FinishedAt, r.result.Concluded = Failed, now(), true
	return pgx.BeginFunc(dbCtx, r.db, func(tx pgx.Tx) error {
		if err := importlog.SaveImport(dbCtx, tx, r.result); err != nil || r.preview != nil {
			return err
		}
		if err := lack.NoteBundle(dbCtx, tx, r.result.ID); err != nil {
			return err
		}
		return lack.Report(dbCtx, tx, r.result.ID)
	})
}

func saveFiles(dbCtx context.Context, tx pgx.Tx, importID int32, files []*File) error {
	for _, f := range files {
		if err := importlog.SaveFile(dbCtx, tx, importID, f, nil); err != nil {
			return err
		}
	}
	return nil
}
