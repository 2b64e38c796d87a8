package dimp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/manifests"
)

// rejectsOf returns where the records of a parcel are that were not applied.
func (o Options) rejectsOf(p *parcel, after int, outcome dao.Outcome) []dao.Reject {
	rejects := slices.Clone(p.rejects)
	for _, problem := range outcome.Rejected {
		rejects = append(rejects, dao.Reject{First: problem.Position, Last: problem.Position, Reason: problem.Message})
	}
	if p.position > after && (p.broken() || len(rejects) > 0 && !o.KeepGoodRecords) {
		rejects = append(rejects, dao.Reject{First: after + 1, Last: p.position})
	}
	return rejects
}

// writeRejects makes a bundle of the records that incremental files did not
// apply. It reads those files a second time, so a clean one pays nothing.
func (r *run) writeRejects(ctx, db context.Context) error {
	var sources []*source
	var listed []manifests.File
	for _, t := range r.bundle.tasks {
		s := t.sources[0]
		if f := r.result.File(s.Name); !t.fill && f.Rejected+f.RolledBack > 0 && (f.Status == Partial || f.Status == Failed) {
			sources, listed = append(sources, s), append(listed, manifests.File{Name: manifests.Listable(s.Name)})
		}
	}
	if r.result.Rejects = ""; len(sources) == 0 || r.options.DataDir == "" || r.preview != nil {
		return nil
	}
	path, err := filepath.Abs(filepath.Join(r.options.DataDir, "rejects", fmt.Sprintf("rejects_%d.zip", r.result.ID)))
	if err == nil {
		err = files.MakeDir(filepath.Dir(path))
	}
	if err != nil {
		return err
	}
	r.result.Rejects = path
	return files.Write(path, func(to io.Writer) error {
		w, err := manifests.NewWriter(to, r.bundle.setting.StoreID, r.bundle.BatchID, listed)
		if err != nil {
			return err
		}
		var images []string
		for _, s := range sources {
			if err := pgx.BeginFunc(db, r.db, func(tx pgx.Tx) error { return r.copyRejects(ctx, db, tx, w, s, &images) }); err != nil {
				return fmt.Errorf("write the rejects of %s: %w", s.Name, err)
			}
		}
		slices.Sort(images)
		for _, name := range slices.Compact(images) {
			if err := w.Add(ctx, r.bundle.Bundle, name); err != nil && !errors.Is(err, manifests.ErrNoEntry) {
				return err
			}
		}
		return w.Close()
	})
}

func (r *run) copyRejects(ctx, db context.Context, tx pgx.Tx, w *manifests.Writer, s *source, images *[]string) (err error) {
	content, _, err := r.bundle.Open(ctx, s.Name)
	if err != nil {
		return err
	}
	defer content.Close()
	to, err := w.Create(manifests.Listable(s.Name))
	if err != nil {
		return err
	}
	excerpt, err := s.feed.NewExcerpt(to, content, r.bundle.schemas[s.feed.Root], r.options.Limits.RecordSize)
	if err != nil {
		return err
	}
	defer func() { *images, err = append(*images, excerpt.Images...), errors.Join(err, excerpt.Close()) }()

	next, rolledBack := 1, 0 // the records from next to rolledBack are still to be copied
	copyGood := func(through int) error {
		for ; next <= min(through, rolledBack); next++ {
			if err := excerpt.Copy(next, func(line int) string { return fmt.Sprintf("line %d: rolled back with its batch", line) }); err != nil {
				return err
			}
		}
		next = max(next, through+1)
		return nil
	}
	for reject, err := range dao.Rejects(db, tx, r.result.File(s.Name).ID) {
		if err == nil {
			err = copyGood(reject.First - 1)
		}
		if reject.Reason == "" {
			rolledBack = reject.Last
		} else if next = reject.First + 1; err == nil {
			err = excerpt.Copy(reject.First, func(line int) string { return fmt.Sprintf("line %d: REJECTED: %s", line, reject.Reason) })
		}
		if err != nil {
			return err
		}
	}
	return copyGood(rolledBack)
}
