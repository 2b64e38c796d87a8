package dimp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/importlog"
)

// Undo puts the tables back exactly as they were before an import, in one
// transaction. The Result is the undo's own entry in the log. It refuses while a
// file stands that was committed later and builds on the import.
func Undo(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	return start(ctx, url, NewResult(""), options, func(ctx, dbCtx context.Context, r *run) error {
		target, err := r.lockImport(dbCtx, id)
		if err != nil {
			return err
		}
		files, err := r.filesToUndo(dbCtx, target)
		if err != nil {
			return err
		}
		undo := *r.result
		undo.Bundle = fmt.Sprintf("undo of %d, %s", id, target.Bundle)
		undo.Undoes, undo.Reading, undo.Status = id, target.Reading, Processed
		err = pgx.BeginFunc(dbCtx, r.db, func(tx pgx.Tx) error {
			if err := undoIn(dbCtx, tx, &undo, target, files); err != nil {
				return err
			}
			return r.accountForUndo(ctx, dbCtx, tx, target, files)
		})
		if err != nil {
			return err
		}
		r.result = &undo
		return r.release(target)
	})
}

func standingFiles(i *Result) []*File {
	return slices.DeleteFunc(slices.Clone(i.Files), func(f *File) bool { return !f.Stands() })
}

// filesToUndo returns an import's standing files, or the refusal to undo them.
//
// An import that ran twice has two commits, and another import may lie between
// them. Each then builds on the other. So that they can be undone at all, the
// files of the last commit go first, alone.
func (r *run) filesToUndo(dbCtx context.Context, target *Result) ([]*File, error) {
	files := standingFiles(target)
	switch {
	case target.Undoes != 0:
		return nil, refuse("import %d is itself an undo; to bring the data back, import its bundle again", target.ID)
	case len(files) == 0:
		return nil, refuse("import %d is %s, and nothing of it is in the tables", target.ID, target.Status)
	case slices.ContainsFunc(files, func(f *File) bool { return f.Pruned }):
		return nil, refuse("import %d is older than journal_retention, so what it replaced is no longer kept", target.ID)
	}
	later, err := r.builtOnBy(dbCtx, target.ID, files)
	if err != nil || later == nil {
		return files, err
	}
	lastCommit := slices.MaxFunc(files, func(a, b *File) int { return cmp.Compare(a.Commit, b.Commit) }).Commit
	if later.Commit < lastCommit {
		last := slices.DeleteFunc(files, func(f *File) bool { return f.Commit != lastCommit })
		between, err := importlog.ImportByID(dbCtx, r.db, later.ImportID)
		if err != nil {
			return nil, err
		}
		onBetween, err := r.builtOnBy(dbCtx, between.ID, standingFiles(between))
		if err != nil {
			return nil, err
		}
		if onBetween != nil && onBetween.ImportID == target.ID {
			return last, nil
		}
	}
	return nil, refuseWithAdvice(codeBuiltOn,
		fmt.Sprintf("import %d (%s) has brought %s data since", later.ImportID, later.Bundle, later.Type),
		fmt.Sprintf("undo that first: dimp undo %d", later.ImportID))
}

// builtOnBy returns the latest file of another import that builds on any of some files.
func (r *run) builtOnBy(dbCtx context.Context, importID int32, files []*File) (latest *importlog.Rival, _ error) {
	for _, f := range files {
		later, err := importlog.BuiltOnBy(dbCtx, r.conn, importID, f, false)
		if err != nil {
			return nil, err
		}
		if later != nil && (latest == nil || later.Commit > latest.Commit) {
			latest = later
		}
	}
	return latest, nil
}

func undoIn(dbCtx context.Context, tx pgx.Tx, undo, target *Result, files []*File) error {
	work, err := importlog.PastWorkOf(dbCtx, tx, files...)
	if err != nil {
		return err
	}
	commit, err := importlog.NextCommit(dbCtx, tx)
	if err != nil {
		return err
	}
	if err := discardIn(dbCtx, tx, target, ""); err != nil {
		return err
	}
	if err := importlog.SaveImport(dbCtx, tx, undo); err != nil {
		return err
	}
	for _, f := range files {
		f.Status = Undone
		if err := importlog.SaveFile(dbCtx, tx, target.ID, f, f); err != nil {
			return err
		}
		undo.Files = append(undo.Files, &File{
			Name: f.Name, Type: f.Type, FillType: f.FillType, Status: Processed,
			Read: f.Applied, Applied: f.Applied, Commit: commit, Messages: importlog.NoMessages(),
		})
	}
	if err := saveFiles(dbCtx, tx, undo.ID, undo.Files); err != nil {
		return err
	}
	if err := work.Undo(dbCtx, tx, undo.Files[0].ID); err != nil {
		return err
	}
	undo.FinishedAt, undo.Concluded = now(), true
	if len(standingFiles(target)) == 0 {
		target.Status = Undone
		target.Warn(Message{Message: fmt.Sprintf("it was undone by import %d", undo.ID)})
	} else {
		target.Status = Partial
		target.Warn(Message{Message: fmt.Sprintf("the files of its last run were undone by import %d", undo.ID)})
		undo.Warn(Message{Message: fmt.Sprintf(
			"import %d ran twice, and only its last run was undone; "+
				"undo the import that came between, and then this one again", target.ID)})
	}
	if err := importlog.SaveImport(dbCtx, tx, target); err != nil {
		return err
	}
	if err := recordDecision(dbCtx, tx, target.ID, decidedUndo); err != nil {
		return err
	}
	return importlog.SaveImport(dbCtx, tx, undo)
}
