package dimp

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/diff"
	"github.com/dimp/dimp/internal/store/importlog"
)

// Difference is one row in which the store differs from a bundle. Its old values are
// the store's, and its new ones the bundle's.
type Difference = diff.Difference

// Verify compares every row of each type that a bundle has a Kill And Fill of, and calls
// visit with each that differs. It returns the names of the files that it did not compare.
// Of any other sheet it compares what the sheet says. A bundle that has neither, or a faulty one, is a Refusal.
//
// It runs those files in a transaction that it rolls back, and takes its turn like an import.
func Verify(ctx context.Context, url, path string, options Options, visit func(Difference) error) (uncompared []string, err error) {
	options.Force = true // no record is skipped for its digest
	_, err = start(ctx, url, NewResult(path), options, func(ctx, dbCtx context.Context, r *run) error {
		if err := r.openToVerify(ctx, path); err != nil {
			return err
		}
		defer r.bundle.Close()
		var tasks []*task
		tasks, uncompared = r.bundle.tasksToVerify()
		if len(tasks) == 0 {
			return refuse("%s has no Kill And Fill file, and only such a file says all that a store should have", r.result.Bundle)
		}
		tx, err := r.conn.Begin(dbCtx)
		if err != nil {
			return err
		}
		defer tx.Rollback(dbCtx)
		r.db = tx
		r.preview = &Preview{}
		return r.verify(ctx, dbCtx, tx, tasks, visit)
	})
	return uncompared, err
}

func (r *run) openToVerify(ctx context.Context, path string) error {
	opened, err := openBundle(ctx, path, r.options, r.result)
	if err != nil {
		return refuse("%v", err)
	}
	if len(r.result.Errors) > 0 {
		opened.Close()
		return refuse("%s", r.result.Errors[0].Message)
	}
	r.bundle = opened
	return nil
}

// tasksToVerify returns the fills, with the incremental files of the same types and the sheets.
// It also returns the names of all other files.
func (b *bundle) tasksToVerify() (tasks []*task, others []string) {
	for _, t := range b.tasks {
		if t.typ != "" && (b.hasFill(t.typ) || sheet.IsSheet(t.name())) {
			tasks = append(tasks, t)
			continue
		}
		for _, s := range t.sources {
			others = append(others, s.Name)
		}
	}
	return tasks, others
}

func (r *run) verify(ctx, dbCtx context.Context, tx pgx.Tx, tasks []*task, visit diff.Visitor) error {
	if err := r.lock(dbCtx); err != nil {
		return err
	}
	if err := r.settleSheets(dbCtx, nil); err != nil {
		return err
	}
	if err := importlog.SaveImport(dbCtx, tx, r.result); err != nil {
		return err
	}
	r.logged = r.result
	a := &attempt{run: r, tx: tx, files: map[*task][]*File{}, skippedAt: map[*File][]int32{}}
	if err := a.begin(dbCtx); err != nil {
		return err
	}
	for _, t := range tasks {
		if err := a.applyToVerify(ctx, dbCtx, t); err != nil {
			return err
		}
		a.progress.done += t.size()
	}
	return diff.OfFills(dbCtx, tx, a.uncommitted(), r.options.TimeZone, visit)
}

// applyToVerify applies a task whatever the log says of it. If it fails, the error has its first fault.
func (a *attempt) applyToVerify(ctx, dbCtx context.Context, t *task) error {
	for _, s := range t.sources {
		f := newFile(s)
		if err := importlog.SaveFile(dbCtx, a.tx, a.result.ID, f, nil); err != nil {
			return err
		}
		a.files[t] = append(a.files[t], f)
		a.result.Files = append(a.result.Files, f)
	}
	if err := a.applyTask(ctx, dbCtx, t); err != nil {
		return err
	}
	files := a.files[t]
	if files[0].Status == Processed || files[0].Status == Partial && t.sources[0].sheet == nil {
		return nil
	}
	// The other files of a fill fail with the faulty one, by an error that has no line.
	hasLine := func(f *File) bool { return len(f.Errors) > 0 && f.Errors[0].Line > 0 }
	faulty := files[max(0, slices.IndexFunc(files, hasLine))]
	fault := faulty.Errors[0]
	if fault.Line == 0 {
		return refuse("nothing was compared, since %s has a fault: %s", faulty.Name, fault.Text())
	}
	return refuse("nothing was compared, since %s has a fault in %s %d: %s", faulty.Name, sheet.LineWord(faulty.Name), fault.Line,
		fault.Text())
}
