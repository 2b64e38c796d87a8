package dimp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/span"
)

// fill applies the Kill And Fill files of one type under a savepoint. After any
// error in them, none changes anything.
func (a *attempt) fill(ctx, dbCtx context.Context, t *task, files []*File) error {
	if err := a.recallErasures(dbCtx, t); err != nil {
		return err
	}
	unread := cloneAll(files)
	mode := parseAll
	if a.bundle.canRemember(t) {
		mode = skipKnown
		if a.options.Force {
			mode = rememberOnly
		}
	}
	tried, err := a.tryFill(ctx, dbCtx, t, files, mode)
	// Which faults a fill reports depends on its batches, and skipping makes other ones.
	failed := errors.Is(err, errBadFile) || dao.Refusal(err) != ""
	if errors.Is(err, dao.ErrCannotSkip) || failed && tried.skipped {
		for i, f := range files {
			*f = *unread[i].Clone()
		}
		tried, err = a.tryFill(ctx, dbCtx, t, files, rememberOnly)
	}
	for _, f := range files {
		slices.SortStableFunc(f.Warnings, func(x, y Message) int { return cmp.Compare(x.Line, y.Line) })
	}
	switch {
	case err == nil:
		for _, f := range files {
			f.Status = Processed
		}
		if tried.whole {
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

// fillMode says what a fill does with the digests of its records.
type fillMode int

const (
	parseAll     fillMode = iota // it makes none
	rememberOnly                 // it leaves them for the next fill
	skipKnown                    // it also skips the records that the last one had
)

// triedFill is what one run of a fill has learnt.
type triedFill struct{ whole, skipped bool }

func (a *attempt) tryFill(ctx, dbCtx context.Context, t *task, files []*File, mode fillMode) (tried triedFill, _ error) {
	err := pgx.BeginFunc(dbCtx, a.tx, func(tx pgx.Tx) error {
		fill, err := a.loader.NewFill(dbCtx, tx, t.typ, files[0].ID)
		if err != nil {
			return err
		}
		defer fill.Close()
		var how reading
		if mode != parseAll {
			known, err := fill.Remember(dbCtx, mode == skipKnown, a.uncommitted())
			if err != nil {
				return err
			}
			how.memory = &span.Memory{Context: a.bundle.meaning(), Known: known}
		}
		tried.skipped, err = a.fillFrom(ctx, dbCtx, fill, t, files, how)
		tried.whole = fill.IsWhole()
		return err
	})
	return tried, err
}

func hasErrors(f *File) bool { return f.ErrorCount > 0 }

func cloneAll(files []*File) (clones []*File) {
	for _, f := range files {
		clones = append(clones, f.Clone())
	}
	return clones
}

// fillFrom adds a task's files to a fill, and finishes it. After the first error
// it only reads on, so that all errors can be mended at once. It reports whether it
// has skipped any record.
func (a *attempt) fillFrom(ctx, dbCtx context.Context, fill *dao.Fill, t *task, files []*File, how reading) (skipped bool, _ error) {
	doomed := false
	var before int64 // bytes of the fill's earlier files
	for i, s := range t.sources {
		f := files[i]
		for p := range a.bundle.parsedBatches(ctx, s, how) {
			if err := ctx.Err(); err != nil {
				return skipped, err
			}
			skipped = skipped || p.skipped > 0
			var outcome dao.Outcome
			var err error
			if !doomed && !hasErrors(&p.found) && p.fault == nil {
				outcome, err = fill.Add(dbCtx, f.ID, p.batch)
			}
			outcome.Skipped += p.erased
			a.options.tally(f, p, outcome)
			if err != nil {
				return skipped, err
			}
			doomed = doomed || hasErrors(f)
			a.report(f, before+p.offset)
		}
		before += s.Size
	}
	if doomed {
		return skipped, errBadFile
	}
	return skipped, fill.Finish(dbCtx)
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
		if _, err := a.fillFrom(ctx, dbCtx, fill, t, copies, reading{}); err != nil {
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
	reader, err := b.read(ctx, s, nil, true)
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
