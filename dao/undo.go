package dao

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Undo puts the tables back as they were before the work, each row's origin
// included. The rows that it takes away go into the journal as changed by the
// file by. If by is 0 the work leaves no trace there at all.
func (w Work) Undo(ctx context.Context, tx pgx.Tx, by int32) error {
	statements := []string{surveying}
	for _, t := range slices.Backward(w.tables()) {
		if len(w.later) > 0 {
			statements = append(statements, w.handOn(t))
		}
		isNew := fmt.Sprintf("not exists (select from %s o where %s and %s)", t.journal(), w.files.replaced(), t.sameKey("o", "t"))
		if by != 0 {
			statements = append(statements, fmt.Sprintf("insert into %s (%s, changed_file, changed_line, deleted) select %[2]s, %[3]d, 0, true from %[4]s t where %[5]s and %[6]s",
				t.journal(), names(t.withOrigin()), by, t.live(), w.files.has("source_file"), isNew))
		}
		statements = append(statements, fmt.Sprintf("delete from %s t where %s and %s", t.live(), w.files.has("source_file"), isNew))
	}
	for _, t := range w.tables() {
		all, key := names(t.withOrigin()), names(t.columns[:t.keys])
		if by != 0 {
			statements = append(statements, fmt.Sprintf("insert into %s (%s, changed_file, changed_line, deleted) select %[2]s, %[3]d, 0, false from %[4]s where %[5]s",
				t.journal(), all, by, t.live(), w.files.has("source_file")))
		}
		statements = append(statements, fmt.Sprintf("insert into %s (%s) select distinct on (%s) %[2]s from %[4]s where %[5]s on conflict (%[3]s) do update set %[6]s",
			t.live(), all, key, t.journal(), w.files.replaced(), each(t.withOrigin()[t.keys:], "%[1]s = excluded.%[1]s", ", ")))
		if by == 0 {
			statements = append(statements, fmt.Sprintf("delete from %s where %s", t.journal(), w.files.has("changed_file")))
		}
	}
	statements = append(statements, "delete from dimp.sent_opening_price where "+w.files.has("file_id"), "set local enable_nestloop to default")
	if err := run(ctx, tx, statements...); err != nil {
		return err
	}
	// The rules may have changed since the rows were journalled.
	_, err := refreshOverlay(ctx, tx, w.reaches)
	return err
}

// handOn covers the few tables that two import types write. Where a later file
// has changed one of the work's rows, its row stays, and what it would be undone
// to becomes the row from before the work.
func (w Work) handOn(t *table) string {
	return fmt.Sprintf(`with overtaken as (delete from %[1]s where %[2]s and %[3]s returning *)
		update %[1]s o set changed_file = l.changed_file, changed_line = l.changed_line, deleted = l.deleted
		from overtaken l where %[4]s and (%[5]s) is not true and %[6]s`,
		t.journal(), w.later.has("changed_file"), w.files.has("source_file"),
		w.files.has("o.changed_file"), w.files.has("o.source_file"), t.sameKey("o", "l"))
}

// Prune drops the journal of the files that ended before a time. It spares a
// file that an older release left half applied: before that file can run again,
// the half must be taken back.
func Prune(ctx context.Context, db Beginner, before time.Time) error {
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
		old := fileSet(ids)
		statements := []string{"delete from dimp.sent_opening_price where " + old.has("file_id"), "delete from dimp.reject where " + old.has("file_id")}
		for _, t := range tables {
			statements = append(statements, fmt.Sprintf("delete from %s where %s", t.journal(), old.has("changed_file")))
		}
		return run(ctx, tx, statements...)
	})
}
