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
	for _, t := range slices.Backward(w.tables()) {
		if len(w.Later) > 0 {
			statements = append(statements, w.handOn(t))
		}
		isNew := fmt.Sprintf("not exists (select from %s o where %s and %s)", t.Journal(), w.Files.Replaced(), t.SameKey("o", "t"))
		if by != 0 {
			statements = append(statements, fmt.Sprintf("insert into %s (%s, changed_file, changed_line, deleted) select %[2]s, %[3]d, 0, true from %[4]s t where %[5]s and %[6]s",
				t.Journal(), table.Names(t.WithOrigin()), by, t.Live(), w.Files.Has("source_file"), isNew))
		}
		statements = append(statements, fmt.Sprintf("delete from %s t where %s and %s", t.Live(), w.Files.Has("source_file"), isNew))
	}
	for _, t := range w.tables() {
		all, key := table.Names(t.WithOrigin()), table.Names(t.Columns[:t.Keys])
		if by != 0 {
			statements = append(statements, fmt.Sprintf("insert into %s (%s, changed_file, changed_line, deleted) select %[2]s, %[3]d, 0, false from %[4]s where %[5]s",
				t.Journal(), all, by, t.Live(), w.Files.Has("source_file")))
		}
		statements = append(statements, fmt.Sprintf("insert into %s (%s) select distinct on (%s) %[2]s from %[4]s where %[5]s on conflict (%[3]s) do update set %[6]s",
			t.Live(), all, key, t.Journal(), w.Files.Replaced(), table.Each(t.WithOrigin()[t.Keys:], "%[1]s = excluded.%[1]s", ", ")))
		if by == 0 {
			statements = append(statements, fmt.Sprintf("delete from %s where %s", t.Journal(), w.Files.Has("changed_file")))
		}
	}
	statements = append(statements, "delete from dimp.sent_opening_price where "+w.Files.Has("file_id"), "set local enable_nestloop to default")
	if err := pgtx.Run(ctx, tx, statements...); err != nil {
		return err
	}
	// The rules may have changed since the rows were journalled.
	_, err := overlay.Refresh(ctx, tx, w.Reaches)
	return err
}

// handOn covers the few tables that two import types write. Where a later file
// has changed one of the work's rows, its row stays, and what it would be undone
// to becomes the row from before the work.
func (w Work) handOn(t *table.Table) string {
	return fmt.Sprintf(`with overtaken as (delete from %[1]s where %[2]s and %[3]s returning *)
		update %[1]s o set changed_file = l.changed_file, changed_line = l.changed_line, deleted = l.deleted
		from overtaken l where %[4]s and (%[5]s) is not true and %[6]s`,
		t.Journal(), w.Later.Has("changed_file"), w.Files.Has("source_file"),
		w.Files.Has("o.changed_file"), w.Files.Has("o.source_file"), t.SameKey("o", "l"))
}

// Prune drops the journal of the files that ended before a time. It spares a
// file that an older release left half applied: before that file can run again,
// the half must be taken back.
func Prune(ctx context.Context, db pgtx.Beginner, before time.Time) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			update dimp.import_file f set pruned = true
			where not pruned and finished_at < $1 and not (status = 'failed' and checkpoint > 0
				and not exists (select from dimp.standing_file s where s.type = f.type and s.id > f.id))
			returning id`, before)
		ids, err := pgx.CollectRows(rows, pgx.RowTo[int32])
		if err != nil || len(ids) == 0 {
			return err
		}
		old := FileSet(ids)
		statements := []string{"delete from dimp.sent_opening_price where " + old.Has("file_id"), "delete from dimp.reject where " + old.Has("file_id")}
		for _, t := range table.All {
			statements = append(statements, fmt.Sprintf("delete from %s where %s", t.Journal(), old.Has("changed_file")))
		}
		return pgtx.Run(ctx, tx, statements...)
	})
}
