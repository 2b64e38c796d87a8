package dimp

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
)

func (r *run) statusOf(t *task) Status {
	if f := r.result.File(t.sources[0].Name); f != nil {
		return f.Status
	}
	return ""
}

// isOver reports whether a file with a status has no more to do. A discarded one
// runs again only if its bundle is imported anew.
func (r *run) isOver(status Status) bool { return status.Done() || r.takenUp && status == Discarded }

func (r *run) isDone(t *task) bool { return r.isOver(r.statusOf(t)) }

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
	t.waits = blocker != nil && (blocker.waits || blocker.queued || r.statusOf(blocker) == Held)
	turn, err := r.turnOf(db, t)
	if t.queued = blocker == nil && turn.queued != ""; t.queued {
		err = r.keepBundle(ctx)
	}
	if err != nil {
		return err
	}
	block := func(f *File) {
		failFile(f, Message{Message: fmt.Sprintf("it depends on %s, which is %s; see to that first", blocker.sources[0].Name, r.statusOf(blocker))})
		f.Status, f.Waiting = Blocked, t.waits
	}
	// A plan goes on past a hold, to show what an approval would do.
	tryAnyway := t.waits && r.preview != nil
	files, err := r.enter(db, t, func(s *source, f *File) {
		switch {
		case s.skip != "":
			r.options.skip(f, s)
		case blocker != nil && !tryAnyway:
			block(f)
		case turn.overtaken != "":
			failFile(f, Message{Message: turn.overtaken})
		case t.queued:
			failFile(f, Message{Message: turn.queued})
			f.Status, f.Waiting = Blocked, true
		}
	})
	if err != nil || files[0].Status != Running {
		return err
	} else if turn.stale != "" {
		return r.hold(ctx, db, files, []string{turn.stale}, false)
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
				f.Waiting = false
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
		case earlier.queued:
			// Only a Pricing fill suffers: it would withdraw the prices that the items bring.
			if waiting == nil && t.fill && t.typ == dto.PricingType && earlier.typ == dto.ItemType {
				waiting = earlier
			}
		case needed && !r.isOver(status) && status != Skipped:
			return earlier
		}
	}
	return waiting
}
