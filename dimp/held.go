package dimp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/files"
)

// Refusal is an error that says why an import cannot be approved, discarded or
// undone. Nothing has changed.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// Approve applies the held files of an import and those that they blocked, with
// no guards, under the settings with which it was first read. If a newer import
// of their types stands, that takes options.Force.
func Approve(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	options.Approve = true
	return start(ctx, url, NewResult(""), options, func(ctx, db context.Context, r *run) error { return r.takeUpHeld(ctx, db, id) })
}

// Discard drops the held files of an import, and those that they blocked.
func Discard(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	return start(ctx, url, NewResult(""), options, func(_, db context.Context, r *run) error {
		held, err := r.lockImport(db, id)
		if err != nil {
			return err
		}
		if !held.Waits() {
			return refuse("import %d is %s; only a held one can be discarded", id, held.Status)
		}
		r.result = held
		return r.discard(db, held, "")
	})
}

// lockImport waits for the lock, and then reads an import.
func (r *run) lockImport(db context.Context, id int32) (*Result, error) {
	if err := r.lock(db); err != nil {
		return nil, err
	}
	found, err := dao.ImportByID(db, r.db, id)
	if errors.Is(err, dao.ErrNoImport) {
		return nil, refuse("there is no import %d; dimp status lists them", id)
	}
	return found, err
}

func (r *run) takeUpHeld(ctx, db context.Context, id int32) error {
	held, err := r.lockImport(db, id)
	if err != nil {
		return err
	}
	path := r.options.heldPath(held)
	_, missing := os.Stat(path)
	switch cutOff := held.Approved && !held.Concluded && missing == nil; {
	case !held.Has(Held) && !cutOff:
		return refuse("import %d is %s; only a held one can be approved", id, held.Status)
	case missing != nil:
		return refuse("the data directory has no copy of %s; give the --data-dir with which it was held, or run: dimp import --approve BUNDLE", held.Bundle)
	}
	r.readAsBefore(held)
	return r.takeUp(ctx, db, held, path, "approve it all the same")
}

func (r *run) readAsBefore(earlier *Result) {
	o, was := &r.options, earlier.Reading
	o.Locale, o.StoreID, o.KeepGoodRecords = was.Locale, was.StoreID, was.KeepGood
	if zone, err := time.LoadLocation(was.TimeZone); err == nil {
		o.TimeZone = zone
	}
}

func (o Options) heldPath(i *Result) string {
	return filepath.Join(o.DataDir, "held", strconv.Itoa(int(i.ID)), i.Bundle)
}

// hold keeps the bundle, and logs a task's files as held, with nothing applied.
// If batches of theirs were committed, it undoes those in the same transaction.
func (r *run) hold(ctx, db context.Context, held []*File, alarms []string, undo bool) error {
	status, next := Held, fmt.Sprintf("to apply it: dimp approve %d; to drop it: dimp discard %[1]d", r.result.ID)
	switch {
	case held[0].Status == Failed:
		status, next = Failed, "since it is broken as well, have it sent again"
	case r.preview != nil:
		next = "to apply it all the same, import it with --approve"
	default:
		if err := r.keepBundle(ctx); err != nil {
			return err
		}
	}
	err := pgx.BeginFunc(db, r.db, func(tx pgx.Tx) error {
		for _, f := range held {
			failFile(f, Message{Message: strings.Join(alarms, "; ") + "; " + next})
			f.Status, f.Applied, f.Skipped, f.RolledBack, f.Checkpoint = status, 0, 0, f.Read-f.Rejected, dao.Checkpoint{}
			if err := dao.RewindFile(db, tx, f); err != nil {
				return err
			}
		}
		if undo {
			if err := dao.WorkOf(held...).Undo(db, tx, 0); err != nil {
				return err
			}
		}
		return r.saveIn(db, tx, held)
	})
	for i := 0; i < len(held) && err != nil; i++ {
		held[i].Status = Running
	}
	return err
}

func (r *run) keepBundle(ctx context.Context) error {
	path := r.options.heldPath(r.result)
	if r.options.DataDir == "" || r.kept || r.preview != nil {
		return nil
	}
	if err := files.MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	r.kept = true
	return files.Write(path, func(w io.Writer) error { return r.bundle.Save(ctx, w) })
}

// release removes the copy of a bundle that is no longer held.
func (r *run) release(i *Result) error {
	if r.options.DataDir == "" || r.preview != nil || i.Waits() {
		return nil
	}
	return os.RemoveAll(filepath.Dir(r.options.heldPath(i)))
}

func (r *run) discard(db context.Context, held *Result, because string) error {
	if err := pgx.BeginFunc(db, r.db, func(tx pgx.Tx) error { return discardIn(db, tx, held, because) }); err != nil {
		return err
	}
	return r.release(held)
}

func discardFile(db context.Context, tx pgx.Tx, i *Result, f *File) error {
	f.Status, f.Waiting, f.Errors, f.ErrorCount = Discarded, false, []Message{}, 0
	return dao.SaveFile(db, tx, i.ID, f, nil)
}

func discardIn(db context.Context, tx pgx.Tx, held *Result, because string) error {
	for _, f := range held.Files {
		if f.Status == Held || f.Status == Blocked {
			if err := discardFile(db, tx, held, f); err != nil {
				return err
			}
		}
	}
	if held.Status, held.Concluded = Discarded, true; because != "" {
		held.Warn(Message{Message: because})
	}
	return dao.SaveImport(db, tx, held)
}
