package dimp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
)

// Undo puts the tables back exactly as they were before an import, in one
// transaction. The Result is the undo's own entry in the log. It refuses while a
// later import of the same type stands.
func Undo(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	return start(ctx, url, NewResult(""), options, func(_, db context.Context, r *run) error {
		target, err := r.lockImport(db, id)
		if err != nil {
			return err
		}
		standing := slices.DeleteFunc(slices.Clone(target.Files), func(f *File) bool { return !f.Stands() })
		if err := r.mayUndo(db, target, standing); err != nil {
			return err
		}
		undo := *r.result
		undo.Bundle, undo.Undoes, undo.Reading, undo.Status = fmt.Sprintf("undo of %d, %s", id, target.Bundle), id, target.Reading, Processed
		if err := pgx.BeginFunc(db, r.db, func(tx pgx.Tx) error { return undoIn(db, tx, &undo, target, standing) }); err != nil {
			return err
		}
		r.result = &undo
		return r.release(target)
	})
}

func (r *run) mayUndo(db context.Context, target *Result, standing []*File) error {
	switch {
	case target.Undoes != 0:
		return refuse("import %d is itself an undo; to bring the data back, import its bundle again", target.ID)
	case len(standing) == 0:
		return refuse("import %d is %s, and nothing of it is in the tables", target.ID, target.Status)
	}
	for _, f := range standing {
		if f.Pruned {
			return refuse("import %d is older than journal_retention, so what it replaced is no longer kept", target.ID)
		}
		if newer, err := dao.NewerImport(db, r.db, target.ID, f.Type); err == nil {
			return refuse("import %d (%s) has brought %s data since; undo that first: dimp undo %[1]d", newer.ID, newer.Bundle, f.Type)
		} else if !errors.Is(err, dao.ErrNoImport) {
			return err
		}
	}
	return nil
}

func undoIn(db context.Context, tx pgx.Tx, undo, target *Result, standing []*File) error {
	work, err := dao.PastWorkOf(db, tx, standing...)
	if err == nil {
		err = errors.Join(discardIn(db, tx, target, ""), dao.SaveImport(db, tx, undo))
	}
	if err != nil {
		return err
	}
	for _, f := range standing {
		reverse := &File{Name: f.Name, Type: f.Type, FillType: f.FillType, Status: Processed, Read: f.Applied, Applied: f.Applied, Messages: dao.NoMessages()}
		f.Status, undo.Files = Undone, append(undo.Files, reverse)
		if err := errors.Join(dao.SaveFile(db, tx, target.ID, f, f), dao.SaveFile(db, tx, undo.ID, reverse, nil)); err != nil {
			return err
		}
	}
	if err := work.Undo(db, tx, undo.Files[0].ID); err != nil {
		return err
	}
	target.Status, undo.FinishedAt, undo.Concluded = Undone, now(), true
	target.Warn(Message{Message: fmt.Sprintf("it was undone by import %d", undo.ID)})
	return errors.Join(dao.SaveImport(db, tx, target), dao.SaveImport(db, tx, undo))
}
