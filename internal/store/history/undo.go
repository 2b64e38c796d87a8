package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/overlay"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Undo puts the tables back as they were before the work, each row's origin
// included. The rows that it takes away go into the journal as changed by the
// file by. If by is 0 the work leaves no trace there at all.
func (w Work) Undo(ctx context.Context, tx pgx.Tx, by int32) error {
	statements := []string{pgtx.Surveying}
	// Children are deleted before their parents, and restored after them.
	for _, t := range slices.Backward(w.tables()) {
		if len(w.Later) > 0 && !w.oneItem {
			statements = append(statements, w.handOn(t, by))
		}
		statements = append(statements, w.deleteAdded(t, by)...)
	}
	for _, t := range w.tables() {
		statements = append(statements, w.restoreReplaced(t, by)...)
	}
	if !w.oneItem {
		statements = append(statements, "delete from dimp.sent_opening_price where "+w.Files.Has("file_id"))
	}
	statements = append(statements, "set local enable_nestloop to default")
	if err := pgtx.Run(ctx, tx, statements...); err != nil {
		return err
	}
	// The rules may have changed since the rows were journalled.
	_, err := overlay.Refresh(ctx, tx, w.Reaches)
	return err
}

// deleteAdded returns statements that delete the rows of a table that the work added.
func (w Work) deleteAdded(t *table.Table, by int32) []string {
	added := fmt.Sprintf("%s and %s and not exists (select from %s o where %s and %s)",
		w.Files.Has("source_file"), w.covers(t), t.Journal(), w.Files.Replaced(), t.SameKey("o", "t"))
	remove := fmt.Sprintf("delete from %s t where %s", t.Live(), added)
	if by == 0 {
		return []string{remove}
	}
	return []string{copyToJournal(t, added, by, true), remove}
}

// restoreReplaced returns statements that bring back the rows of a table that the
// work changed or deleted.
func (w Work) restoreReplaced(t *table.Table, by int32) []string {
	columns := t.WithOrigin()
	restore := fmt.Sprintf(`
		insert into %[1]s (%[2]s)
		select distinct on (%[3]s) %[2]s from %[4]s where %[5]s
		on conflict (%[3]s) do update set %[6]s`,
		t.Live(), table.Names(columns), table.Names(t.Columns[:t.Keys]), t.Journal(), w.Files.Replaced()+" and "+w.covers(t),
		table.Each(columns[t.Keys:], "%[1]s = excluded.%[1]s", ", "))
	if by == 0 {
		forget := fmt.Sprintf("delete from %s where %s", t.Journal(), w.Files.Has("changed_file"))
		return []string{restore, forget}
	}
	return []string{copyToJournal(t, w.Files.Has("source_file")+" and "+w.covers(t), by, false), restore}
}

// copyToJournal returns a statement that journals the live rows that meet a
// condition, as changed or deleted by a file.
func copyToJournal(t *table.Table, condition string, by int32, deleted bool) string {
	return fmt.Sprintf(`
		insert into %[1]s (%[2]s, changed_file, changed_line, deleted)
		select %[2]s, %[3]d, 0, %[4]t from %[5]s t where %[6]s`,
		t.Journal(), table.Names(t.WithOrigin()), by, deleted, t.Live(), condition)
}

// handOn returns a statement for the few tables that two import types write, in
// which a later file can have changed one of the work's rows. The later file's row
// stays. The statement links the journal past the work's version, so that undoing
// the later file would bring back the row from before the work. Each version keeps
// its real end in ended_file, for Past.
func (w Work) handOn(t *table.Table, by int32) string {
	const keepEnd = "ended_file = coalesce(o.ended_file, o.changed_file)"
	isOvertaken := w.Later.Has("changed_file") + " and " + w.Files.Has("source_file")
	takeOut := fmt.Sprintf("update %s o set %s, changed_file = %d where %s", t.Journal(), keepEnd, by, isOvertaken)
	if by == 0 {
		takeOut = fmt.Sprintf("delete from %s where %s", t.Journal(), isOvertaken)
	}
	return fmt.Sprintf(`
		update %[1]s o set %[2]s, changed_file = l.changed_file, changed_line = l.changed_line, deleted = l.deleted
		from (select * from %[1]s where %[3]s) l
		where %[4]s and (%[5]s) is not true and %[6]s;
		%[7]s`,
		t.Journal(), keepEnd, isOvertaken, w.Files.Has("o.changed_file"), w.Files.Has("o.source_file"), t.SameKey("o", "l"), takeOut)
}

// forgetVersions drops the versions before the last that has a pruned file. A till
// that has one of those must read everything again.
const forgetVersions = `
	with last as (
		select max(number) as number from dimp.version
		where exists (select from dimp.import_file where id = any(files) and pruned)
	), earlier as (
		delete from dimp.version where number < (table last)
	)
	update dimp.version set is_break = true where number = (table last)`

// Prune drops the journal of the files that ended before a time. It spares a
// file that an older release left half applied: before that file can run again,
// the half must be taken back. An undone file is kept as long as its undo, since
// only its journal tells what the undo brought back.
func Prune(ctx context.Context, db pgtx.Beginner, before time.Time) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			update dimp.import_file f set pruned = true
			where not pruned and finished_at < $1 and not (status = 'failed' and checkpoint > 0
				and not exists (select from dimp.standing_file s where s.type = f.type and s.id > f.id))
				and not (status = 'undone' and exists (
					select from dimp.import undo where undo.undoes = f.import_id and undo.finished_at >= $1))
			returning id`, before)
		ids, err := pgx.CollectRows(rows, pgx.RowTo[int32])
		if err != nil || len(ids) == 0 {
			return err
		}
		old := FileSet(ids)
		statements := []string{
			"delete from dimp.sent_opening_price where " + old.Has("file_id"),
			"delete from dimp.reject where " + old.Has("file_id"),
			forgetVersions,
		}
		for _, t := range table.All {
			statements = append(statements, fmt.Sprintf("delete from %s where %s", t.Journal(), old.Has("changed_file")))
		}
		return pgtx.Run(ctx, tx, statements...)
	})
}
