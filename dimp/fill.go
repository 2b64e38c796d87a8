package dimp

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
)

var errBadFill = errors.New("a file of the fill has errors")

// fill runs the Kill And Fill files of one type in one transaction.
func (r *run) fill(ctx, db context.Context, t *task, files []*File) error {
	var alarms []string
	r.loader.Risky = false
	err := pgx.BeginFunc(db, r.db, func(tx pgx.Tx) error {
		fill, err := r.loader.NewFill(db, tx, t.typ, files[0].ID)
		if err != nil {
			return err
		}
		defer fill.Close()
		for i := 0; i < len(files) && err == nil; i++ {
			err = r.fillFrom(ctx, db, fill, t.sources[i], files[i], anyErrors(files))
		}
		if err != nil {
			return err
		}
		if anyErrors(files) {
			return errBadFill
		}
		if err := fill.Finish(db); err != nil {
			return err
		}
		if alarms, err = r.guard(db, tx, t, files); err != nil {
			return err
		} else if len(alarms) > 0 && r.preview == nil {
			return errAlarm
		}
		if r.options.Unattended && fill.IsWhole() {
			if err := r.supersede(db, tx, files[0]); err != nil {
				return err
			}
		}
		for _, f := range files {
			f.Status = Processed
		}
		return r.saveIn(db, tx, files)
	})
	if len(alarms) > 0 && (err == nil || errors.Is(err, errAlarm)) {
		return r.hold(ctx, db, files, alarms, false)
	} else if err == nil {
		return nil
	}

	for _, f := range files {
		f.Status, f.Applied, f.Skipped, f.RolledBack = Running, 0, 0, f.Read-f.Rejected
	}
	if refusal := dao.Refusal(err); refusal != "" {
		failFile(files[0], Message{Message: refusal})
	} else if !errors.Is(err, errBadFill) {
		return err
	}
	atFault := files[slices.IndexFunc(files, hasErrors)]
	for _, f := range files {
		if f.Status = Failed; !hasErrors(f) {
			failFile(f, Message{Message: "it is one Kill And Fill with " + atFault.Name + ", which failed; see to that first"})
		}
	}
	return r.save(db, files...)
}

func hasErrors(f *File) bool       { return f.ErrorCount > 0 }
func anyErrors(files []*File) bool { return slices.ContainsFunc(files, hasErrors) }

// fillFrom adds a file to a fill. Once the fill is doomed it only reads on, so
// that all errors can be mended at once.
func (r *run) fillFrom(ctx, db context.Context, fill *dao.Fill, s *source, f *File, doomed bool) (err error) {
	for p := range r.bundle.parcels(ctx, s, 0, nil) {
		if err := ctx.Err(); err != nil {
			return err
		}
		var outcome dao.Outcome
		if doomed = doomed || hasErrors(f) || hasErrors(&p.found) || p.fault != nil; !doomed {
			outcome, err = fill.Add(db, f.ID, p.batch)
		}
		if r.options.tally(f, p, outcome); p.fault != nil {
			failFile(f, messageOf(p.fault))
		}
		if err != nil {
			return err
		}
		r.report(f, p)
	}
	r.done += s.Size
	return nil
}
