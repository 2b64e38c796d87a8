package dimp

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
)

func (r *run) statusOf(t *task) Status {
	if f := r.result.File(t.sources[0].Name); f != nil {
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
	blocker := r.blocker(t)
	t.waits = blocker != nil && (blocker.waits || r.statusOf(blocker) == Held)
	block := func(f *File) {
		failFile(f, Message{Message: fmt.Sprintf("it depends on %s, which is %s; see to that first", blocker.sources[0].Name, r.statusOf(blocker))})
		f.Status = Blocked
	}
	// A plan goes on past a hold, to show what an approval would do.
	tryAnyway := t.waits && r.preview != nil
	files, err := r.enter(db, t, func(s *source, f *File) {
		if s.skip != "" {
			r.options.skip(f, s)
		} else if blocker != nil && !tryAnyway {
			block(f)
		}
	})
	if err != nil || files[0].Status != Running {
		return err
	}
	if r.ran = append(r.ran, files...); t.fill {
		err = r.fill(ctx, db, t, files)
	} else {
		err = r.increment(ctx, db, t, files[0])
	}
	for i := 0; i < len(files) && tryAnyway; i++ {
		f := files[i]
		f.Read, f.Applied, f.Skipped, f.Rejected, f.RolledBack = 0, 0, 0, 0, 0
		block(f)
	}
	return err
}

// enter logs a task's files as running, or as what judge makes of them. One that
// has committed batches goes back to its checkpoint; any other starts afresh.
func (r *run) enter(db context.Context, t *task, judge func(*source, *File)) (files []*File, err error) {
	all := slices.Clone(r.result.Files)
	err = pgx.BeginFunc(db, r.db, func(tx pgx.Tx) (err error) {
		for _, s := range t.sources {
			f, earlier := newFile(s), r.result.File(s.Name)
			if earlier != nil && earlier.Checkpoint.Position > 0 {
				f = earlier.Clone()
				r.options.rewind(f)
				err = dao.RewindFile(db, tx, f)
			} else if earlier != nil {
				err = dao.ReplaceFile(db, tx, r.result.ID, earlier, f)
			}
			if err != nil {
				return err
			}
			judge(s, f)
			files, all = append(files, f), append(slices.DeleteFunc(all, func(other *File) bool { return other == earlier }), f)
		}
		return r.saveIn(db, tx, files)
	})
	if err == nil {
		r.result.Files = all
	}
	return files, err
}

// blocker returns a task that has had its turn in vain and that t depends on, or
// else one of t's type that waits for approval.
func (r *run) blocker(t *task) (waiting *task) {
	for _, earlier := range r.bundle.tasks[:slices.Index(r.bundle.tasks, t)] {
		status, needed := r.statusOf(earlier), slices.Contains(t.after, earlier)
		switch {
		case status == Held || earlier.waits:
			if waiting == nil && (needed || earlier.typ == t.typ) {
				waiting = earlier
			}
		case needed && !status.Done() && status != Skipped:
			return earlier
		}
	}
	return waiting
}
