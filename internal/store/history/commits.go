package history

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Commit is a transaction that changed master data: a run of an import, or an undo.
type Commit struct {
	// At is when the log's entries were written, a moment before the tills saw the change.
	At       time.Time
	ImportID int32
	Files    FileSet
	// Undid has the files that it took back. It is empty unless the commit is an undo.
	Undid FileSet
	// Pruned is set if the journal no longer tells what it changed.
	Pruned bool
}

// IsUndo reports whether the commit took an import back.
func (c Commit) IsUndo() bool { return len(c.Undid) > 0 }

// readCommits returns all commits, the oldest first.
func readCommits(ctx context.Context, tx pgx.Tx) ([]Commit, error) {
	// An undo has a file for each that it took back, of the same name. They make one
	// commit, although an older release gave each its own number.
	// What an undo brought back is told by the journal of the files that it took back.
	rows, _ := tx.Query(ctx, `
		select max(greatest(coalesce(f.finished_at, f.started_at), case when i.undoes is not null then i.finished_at end)),
			i.id, array_agg(f.id), array_remove(array_agg(undone.id), null), bool_or(f.pruned or undone.pruned is true)
		from dimp.import_file f
		join dimp.import i on i.id = f.import_id
		left join dimp.import_file undone on undone.import_id = i.undoes and undone.name = f.name
		where f.commit_number is not null
		group by i.id, case when i.undoes is null then f.commit_number end
		order by min(f.commit_number)`)
	commits, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Commit])
	if err != nil {
		return nil, err
	}
	// If the clock was set back, the order of the commits still holds.
	for i := 1; i < len(commits); i++ {
		if commits[i].At.Before(commits[i-1].At) {
			commits[i].At = commits[i-1].At
		}
	}
	return commits, nil
}

// filesOf returns the files of some commits, and the files that those took back.
func filesOf(commits []Commit) (files, undone FileSet) {
	for _, c := range commits {
		files = append(files, c.Files...)
		undone = append(undone, c.Undid...)
	}
	return files, undone
}
