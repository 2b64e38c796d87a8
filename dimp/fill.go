package dimp

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
)

// fill applies the Kill And Fill files of one type under a savepoint. After any
// error in them, none changes anything.
func (a *attempt) fill(ctx, dbCtx context.Context, t *task, files []*File) error {
	unread := cloneAll(files)
	whole := false
	err := pgx.BeginFunc(dbCtx, a.tx, func(tx pgx.Tx) error {
		fill, err := a.loader.NewFill(dbCtx, tx, t.typ, files[0].ID)
		if err != nil {
			return err
		}
		defer fill.Close()
		err = a.fillFrom(ctx, dbCtx, fill, t, files)
		whole = fill.IsWhole()
		return err
	})
	switch {
	case err == nil:
		for _, f := range files {
			f.Status = Processed
		}
		if whole {
			a.wholeFills = append(a.wholeFills, files[0])
		}
		return nil
	case dao.Refusal(err) != "":
		if err := a.blameRecord(ctx, dbCtx, t, files, unread, dao.Refusal(err)); err != nil {
			return err
		}
	case !errors.Is(err, errBadFile):
		return err
	}
	atFault := files[slices.IndexFunc(files, hasErrors)]
	for _, f := range files {
		if !hasErrors(f) {
			failFile(f, Message{Message: "it is one Kill And Fill with " + atFault.Name + ", which failed; see to that first"})
		}
		f.Status = Failed
		rollBack(f)
	}
	return nil
}

func hasErrors(f *File) bool { return f.ErrorCount > 0 }

func cloneAll(files []*File) (clones []*File) {
	for _, f := range files {
		clones = append(clones, f.Clone())
	}
	return clones
}

// fillFrom adds a task's files to a fill, and finishes it. After the first error
// it only reads on, so that all errors can be mended at once.
func (a *attempt) fillFrom(ctx, dbCtx context.Context, fill *dao.Fill, t *task, files []*File) error {
	doomed := false
	var before int64 // bytes of the fill's earlier files
	for i, s := range t.sources {
		f := files[i]
		for p := range a.bundle.parsedBatches(ctx, s, nil) {
			if err := ctx.Err(); err != nil {
				return err
			}
			var outcome dao.Outcome
			var err error
			if !doomed && !hasErrors(&p.found) && p.fault == nil {
				outcome, err = fill.Add(dbCtx, f.ID, p.batch)
			}
			a.options.tally(f, p, outcome)
			if err != nil {
				return err
			}
			doomed = doomed || hasErrors(f)
			a.report(f, before+p.offset)
		}
		before += s.Size
	}
	if doomed {
		return errBadFile
	}
	return fill.Finish(dbCtx)
}

// blameRecord puts the database's refusal of a fill down to a record, by running
// the fill again on copies of its files. If no one record is at fault, as when
// a deletion is refused, the first file gets the error.
func (a *attempt) blameRecord(ctx, dbCtx context.Context, t *task, files, copies []*File, refusal string) error {
	err := pgx.BeginFunc(dbCtx, a.tx, func(tx pgx.Tx) error {
		fill, err := a.loader.NewFill(dbCtx, tx, t.typ, files[0].ID)
		if err != nil {
			return err
		}
		defer fill.Close()
		fill.SeekRefusal()
		if err := a.fillFrom(ctx, dbCtx, fill, t, copies); err != nil {
			return err
		}
		return errBadFile
	})
	refused, found := errors.AsType[*dao.RefusedRecord](err)
	if !found {
		if dao.Refusal(err) == "" && !errors.Is(err, errBadFile) {
			return err
		}
		failFile(files[0], Message{Message: refusal})
		return nil
	}
	for i, f := range files {
		*f = *copies[i] // the first run may have stopped before their end
		if f.ID != refused.File {
			continue
		}
		key, err := a.bundle.keyAt(ctx, t.sources[i], refused.Position)
		if err != nil {
			return err
		}
		f.Rejected++
		f.Read = max(f.Read, f.Rejected)
		failFile(f, Message{Line: refused.Line, Key: key, Message: dao.Refusal(refused)})
	}
	return nil
}

// keyAt returns the key of the record at a position of a file.
func (b *bundle) keyAt(ctx context.Context, s *source, position int) (string, error) {
	reader, err := b.read(ctx, s)
	if err != nil {
		return "", err
	}
	defer reader.close()
	for {
		record, err := reader.Next()
		if err != nil {
			return "", err
		}
		if record.Source != nil {
			position--
		}
		if position == 0 {
			return shortKey(record.Key), nil
		}
	}
}
