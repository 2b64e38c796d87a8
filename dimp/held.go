package dimp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/lack"
)

// Approve applies the held files of an import, and those that waited for them,
// under the settings with which it was first read. It accepts the alarms for which
// they were held. If the guards raise another, the files are held again. If newer
// data stands, approving takes options.Force.
func Approve(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	return start(ctx, url, NewResult(""), options, func(ctx, dbCtx context.Context, r *run) error {
		return r.approve(ctx, dbCtx, id)
	})
}

// Discard drops the held files of an import, and those that they blocked.
func Discard(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	return start(ctx, url, NewResult(""), options, func(_, dbCtx context.Context, r *run) error {
		held, err := r.lockImport(dbCtx, id)
		if err != nil {
			return err
		}
		if !held.Waits() {
			return refuse("import %d is %s; only a held one can be discarded", id, held.Status)
		}
		r.result = held
		return r.discard(dbCtx, held, "")
	})
}

// lockImport waits for the lock, and then reads an import.
func (r *run) lockImport(dbCtx context.Context, id int32) (*Result, error) {
	if err := r.lock(dbCtx); err != nil {
		return nil, err
	}
	found, err := importlog.ImportByID(dbCtx, r.db, id)
	if errors.Is(err, importlog.ErrNoImport) {
		return nil, refuseWithAdvice(codeNoImport, fmt.Sprint("there is no import ", id), "dimp status lists them")
	}
	return found, err
}

func (r *run) approve(ctx, dbCtx context.Context, id int32) error {
	r.request, r.decision = approving, decidedApprove
	held, err := r.lockImport(dbCtx, id)
	if err != nil {
		return err
	}
	path := r.options.heldPath(held)
	_, missing := os.Stat(path)
	cutOff := held.Approved && !held.Concluded && missing == nil // under an older release
	switch {
	case !held.Has(Held) && !cutOff:
		return refuse("import %d is %s; only a held one can be approved", id, held.Status)
	case missing != nil:
		return refuseWithAdvice(codeNoCopy, "the data directory has no copy of "+held.Bundle,
			"give the --data-dir with which it was held, or run: dimp import --approve BUNDLE")
	}
	r.readAsBefore(held)
	return r.runAgain(ctx, dbCtx, held, path)
}

func (r *run) isDropped(t *task) bool {
	return r.request == approving && slices.Contains(r.options.Without, t.name())
}

// checkDropped refuses names in Options.Without that cannot be discarded.
func (r *run) checkDropped(held *Result) error {
	if r.request != approving {
		return nil
	}
	var open []string
	for _, f := range held.Files {
		if f.Status == Held || f.Status == Blocked || f.Status == Failed {
			open = append(open, f.Name)
		}
	}
	for _, name := range r.options.Without {
		if !slices.Contains(open, name) {
			return refuse("import %d has no file %s that is still to be applied; it has %s", held.ID, name, strings.Join(open, ", "))
		}
	}
	for _, t := range r.bundle.tasks {
		for _, s := range t.sources {
			if slices.Contains(r.options.Without, s.Name) != r.isDropped(t) {
				return refuse("%s and %s are one Kill And Fill, and either alone would delete the other's records; "+
					"leave out both or neither",
					t.name(), s.Name)
			}
		}
	}
	return nil
}

func (r *run) readAsBefore(earlier *Result) {
	o, was := &r.options, earlier.Reading
	o.Locale, o.StoreID, o.KeepGoodRecords = was.Locale, was.StoreID, was.KeepGood
	o.Sheets = sheetfeed.FromLog(was.Sheets)
	if zone, err := time.LoadLocation(was.TimeZone); err == nil {
		o.TimeZone = zone
	}
}

func (o Options) heldPath(i *Result) string {
	return filepath.Join(o.DataDir, "held", strconv.Itoa(int(i.ID)), i.Bundle)
}

// keepBundle copies the bundle into the data directory if any of it is held or waits.
func (r *run) keepBundle(ctx context.Context) error {
	path := r.options.heldPath(r.result)
	if r.options.DataDir == "" || !r.result.Waits() || r.bundle.path == path {
		return nil
	}
	err := files.MakeDir(filepath.Dir(path))
	if err == nil {
		err = files.Write(path, func(w io.Writer) error { return r.bundle.Save(ctx, w) })
	}
	if err != nil {
		return fmt.Errorf("the bundle must be held, but its copy cannot be written: %w", err)
	}
	return nil
}

// release removes the copy of a bundle that is no longer held.
func (r *run) release(i *Result) error {
	if r.options.DataDir == "" || r.preview != nil || i.Waits() {
		return nil
	}
	return os.RemoveAll(filepath.Dir(r.options.heldPath(i)))
}

func (r *run) discard(dbCtx context.Context, held *Result, because string) error {
	err := pgx.BeginFunc(dbCtx, r.db, func(tx pgx.Tx) error {
		if err := discardIn(dbCtx, tx, held, because); err != nil {
			return err
		}
		if err := lack.Report(dbCtx, tx, held.ID); err != nil {
			return err
		}
		return recordDecision(dbCtx, tx, held.ID, decidedDiscard)
	})
	if err != nil {
		return err
	}
	return r.release(held)
}

func discardFile(dbCtx context.Context, tx pgx.Tx, i *Result, f *File) error {
	clearHold(f)
	f.Status = Discarded
	return importlog.SaveFile(dbCtx, tx, i.ID, f, nil)
}

// clearHold takes away all that says that a file is held or blocked. Only its HoldReason stays.
func clearHold(f *File) {
	f.Waiting, f.WaitsFor, f.HeldFor = false, 0, nil
	f.Errors, f.ErrorCount = []Message{}, 0
}

func discardIn(dbCtx context.Context, tx pgx.Tx, held *Result, because string) error {
	for _, f := range held.Files {
		if f.Status == Held || f.Status == Blocked {
			if err := discardFile(dbCtx, tx, held, f); err != nil {
				return err
			}
		}
	}
	held.Status, held.Concluded = Discarded, true
	if because != "" {
		held.Warn(Message{Message: because})
	}
	return importlog.SaveImport(dbCtx, tx, held)
}
