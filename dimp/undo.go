package dimp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/price"
)

// Undo takes an import back in one transaction, so that the tables are as if it had never
// come. With options.UndoFiles or options.UndoItem it takes back only that part. The Result is
// the undo's own entry in the log. It refuses while a later file stands that has sent the same records.
func Undo(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	return start(ctx, url, NewResult(""), options, func(ctx, dbCtx context.Context, r *run) error {
		return r.undo(ctx, dbCtx, id)
	})
}

// PlanUndo runs Undo in a transaction that it rolls back. The Preview is never nil.
func PlanUndo(ctx context.Context, url string, id int32, options Options) (*Preview, error) {
	return plan(ctx, url, NewResult(""), options, func(ctx, dbCtx context.Context, r *run) error {
		return r.undo(ctx, dbCtx, id)
	})
}

// undoing is one undo, inside its transaction.
type undoing struct {
	*run
	tx     pgx.Tx
	target *Result
	// files are those of the target that are taken back, whole or for one item. work is what they did.
	files []*File
	work  history.Work
	// lastRunOnly is set if the files of an earlier run of the target have to stay for now.
	lastRunOnly bool
	// entry is the undo's own in the log.
	entry *Result
}

func (r *run) undo(ctx, dbCtx context.Context, id int32) error {
	target, err := r.lockImport(dbCtx, id)
	if err != nil {
		return err
	}
	u := &undoing{run: r, target: target, entry: copyOf(r.result)}
	err = pgx.BeginFunc(dbCtx, r.db, func(tx pgx.Tx) error {
		u.tx = tx
		if err := u.choose(ctx, dbCtx); err != nil {
			return err
		}
		if r.preview != nil {
			return u.foresee(ctx, dbCtx)
		}
		return u.apply(ctx, dbCtx)
	})
	if err != nil {
		return err
	}
	r.result = u.entry
	return r.release(target)
}

func standingFiles(i *Result) []*File {
	return slices.DeleteFunc(slices.Clone(i.Files), func(f *File) bool { return !f.Stands() })
}

func (u *undoing) isWhole() bool { return len(u.options.UndoFiles) == 0 && u.options.UndoItem == "" }

// choose sets the files and the work to take back, or refuses.
func (u *undoing) choose(ctx, dbCtx context.Context) (err error) {
	u.files, err = filesAskedFor(u.target, u.options.UndoFiles)
	if err != nil {
		return err
	}
	u.work, err = importlog.PastWorkOf(dbCtx, u.tx, u.files...)
	if err != nil {
		return err
	}
	if u.options.UndoItem != "" {
		if err := u.narrowToItem(dbCtx); err != nil {
			return err
		}
	}
	found, err := u.findConflict(ctx, dbCtx, u.files, u.work)
	if err != nil || found == nil {
		return err
	}
	if !u.isWhole() {
		return found.refusal(u.target)
	}
	return u.narrowToLastRun(ctx, dbCtx, found)
}

// filesAskedFor returns an import's standing files with some names, or all if there are no names.
func filesAskedFor(target *Result, names []string) ([]*File, error) {
	standing := standingFiles(target)
	if target.Undoes != 0 {
		return nil, refuse("import %d is itself an undo; to bring the data back, import its bundle again", target.ID)
	}
	if len(standing) == 0 {
		return nil, refuse("import %d is %s, and nothing of it is in the tables", target.ID, target.Status)
	}
	for _, name := range names {
		if !slices.Contains(standing, target.File(name)) {
			return nil, refuse("import %d has no file %q in the tables; it has %s", target.ID, name, fileNames(standing))
		}
	}
	isLeft := func(f *File) bool { return len(names) > 0 && !slices.Contains(names, f.Name) }
	files := slices.DeleteFunc(slices.Clone(standing), isLeft)
	for _, f := range files {
		if f.Pruned {
			return nil, refuse("import %d is older than journal_retention, so what it replaced is no longer kept", target.ID)
		}
		for _, other := range standing {
			if isLeft(other) && isFill(other) && isFill(f) && other.Type == f.Type {
				return nil, refuse("%s and %s are one Kill And Fill; undo both or neither", f.Name, other.Name)
			}
		}
	}
	return files, nil
}

func isFill(f *File) bool { return f.FillType == string(dto.KillAndFill) }

func fileNames(files []*File) string {
	var names []string
	for _, f := range files {
		names = append(names, f.Name)
	}
	return strings.Join(names, ", ")
}

// narrowToLastRun deals with an import that ran twice, where another lies between its two
// commits. Each may then build on the other. So that they can be undone at all, the files of
// the last commit go first, alone. In any other case it refuses for the conflict.
func (u *undoing) narrowToLastRun(ctx, dbCtx context.Context, found *conflict) error {
	lastCommit := slices.MaxFunc(u.files, func(a, b *File) int { return cmp.Compare(a.Commit, b.Commit) }).Commit
	if found.Commit > lastCommit {
		return found.refusal(u.target)
	}
	between := standingFiles(found.of)
	work, err := importlog.PastWorkOf(dbCtx, u.tx, between...)
	if err != nil {
		return err
	}
	onBetween, err := u.findConflict(ctx, dbCtx, between, work)
	if err != nil {
		return err
	}
	if onBetween == nil || onBetween.of.ID != u.target.ID {
		return found.refusal(u.target)
	}
	u.lastRunOnly = true
	u.files = slices.DeleteFunc(u.files, func(f *File) bool { return f.Commit != lastCommit })
	u.work, err = importlog.PastWorkOf(dbCtx, u.tx, u.files...)
	return err
}

// apply changes the tables and the log, and notes what the tills then lack.
func (u *undoing) apply(ctx, dbCtx context.Context) error {
	undone, err := u.markUndone(dbCtx)
	if err != nil {
		return err
	}
	if err := u.logStart(dbCtx, undone); err != nil {
		return err
	}
	if err := u.work.Undo(dbCtx, u.tx, u.entry.Files[0].ID); err != nil {
		return err
	}
	if err := u.logEnd(dbCtx, undone); err != nil {
		return err
	}
	if u.options.UndoItem != "" {
		return u.splitOffItem(ctx, dbCtx, undone)
	}
	if u.preview != nil {
		return nil
	}
	return u.accountForUndo(ctx, dbCtx, undone)
}

// markUndone returns the entries of the target that are now undone, one for each of u.files.
func (u *undoing) markUndone(dbCtx context.Context) ([]*File, error) {
	if u.options.UndoItem != "" {
		return u.saveItemParts(dbCtx)
	}
	if u.isWhole() {
		if err := discardIn(dbCtx, u.tx, u.target, ""); err != nil {
			return nil, err
		}
	}
	for _, f := range u.files {
		f.Status = Undone
		if err := importlog.SaveFile(dbCtx, u.tx, u.target.ID, f, f); err != nil {
			return nil, err
		}
	}
	return u.files, nil
}

// logStart logs the undo, with a file of the same name for each that it takes back.
func (u *undoing) logStart(dbCtx context.Context, undone []*File) error {
	commit, err := importlog.NextCommit(dbCtx, u.tx)
	if err != nil {
		return err
	}
	entry := u.entry
	entry.Bundle = fmt.Sprintf("undo of %d, %s", u.target.ID, u.target.Bundle)
	entry.Undoes, entry.Reading, entry.Status = u.target.ID, u.target.Reading, Processed
	if err := importlog.SaveImport(dbCtx, u.tx, entry); err != nil {
		return err
	}
	for _, f := range undone {
		entry.Files = append(entry.Files, &File{
			Name: f.Name, Type: f.Type, FillType: f.FillType, Status: Processed,
			Read: f.Applied, Applied: f.Applied, Commit: commit, Messages: importlog.NoMessages(),
		})
	}
	return saveFiles(dbCtx, u.tx, entry.ID, entry.Files)
}

func (u *undoing) logEnd(dbCtx context.Context, undone []*File) error {
	entry, target := u.entry, u.target
	entry.FinishedAt, entry.Concluded = now(), true
	switch {
	case u.lastRunOnly:
		target.Status = Partial
		target.Warn(Message{Message: fmt.Sprintf("the files of its last run were undone by import %d", entry.ID)})
		entry.Warn(Message{Message: fmt.Sprintf(
			"import %d ran twice, and only its last run was undone; "+
				"undo the import that came between, and then this one again", target.ID)})
	case len(standingFiles(target)) == 0 && !target.Waits():
		target.Status = Undone
		target.Warn(Message{Message: fmt.Sprintf("it was undone by import %d", entry.ID)})
	default:
		target.Status = importlog.StatusOf(target)
		target.Warn(Message{Message: fmt.Sprintf("import %d has undone a part of it: %s", entry.ID, fileNames(undone))})
	}
	if err := importlog.SaveImport(dbCtx, u.tx, target); err != nil {
		return err
	}
	if err := recordDecision(dbCtx, u.tx, target.ID, decidedUndo); err != nil {
		return err
	}
	return importlog.SaveImport(dbCtx, u.tx, entry)
}

// foresee is apply, and fills in the Preview.
func (u *undoing) foresee(ctx, dbCtx context.Context) error {
	changes, err := u.work.CountUndo(dbCtx, u.tx, func() error { return u.apply(ctx, dbCtx) })
	if err != nil {
		return err
	}
	for _, c := range changes {
		u.preview.Changes = append(u.preview.Changes, Changes(c))
	}
	var count moveCount
	err = price.MovesOfImport(dbCtx, u.tx, u.entry.ID, u.options.TimeZone, func(moves []price.Move) error {
		count.add(moves, u.options.Guards.MovedFactor, previewExamples)
		return nil
	})
	u.preview.Prices = Prices{
		Changed: count.changed,
		Steep:   count.steep,
		Largest: previewMoves(count.largest),
		Lost:    count.lost,
		Losses:  previewMoves(count.losses),
	}
	return err
}
