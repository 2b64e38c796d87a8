package importlog

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
)

// Lock makes conn the one that imports, until it closes. If another holds the
// lock it calls waiting, and waits.
func Lock(ctx context.Context, conn *pgx.Conn, waiting func()) error {
	var locked bool
	if err := conn.QueryRow(ctx, "select pg_try_advisory_lock($1)", database.ImportLock).Scan(&locked); err != nil {
		return err
	}
	if locked {
		return nil
	}
	waiting()
	_, err := conn.Exec(ctx, "select pg_advisory_lock($1)", database.ImportLock)
	return err
}

// MarkDead fails the imports that claim to be running, and returns their IDs. Call it with the lock held.
func MarkDead(ctx context.Context, tx pgx.Tx) ([]int32, error) {
	if _, err := tx.Exec(ctx, "update dimp.import set progress = null where progress is not null"); err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `
		with dead as (update dimp.import set status = 'failed', finished_at = now() where status = 'running' returning id),
		files as (update dimp.import_file set status = 'failed' where status = 'running')
		insert into dimp.import_message (import_id, is_warning, position, line, key, message, count)
		select id, false, 0, 0, '', 'the import was cut off; import the bundle again', 0 from dead
		returning import_id`)
	return pgx.CollectRows(rows, pgx.RowTo[int32])
}

// SaveImport writes an import's own row and messages, and gives it an ID if it
// has none. IDs are counted under the lock and not by a sequence, so that a plan
// uses none up.
func SaveImport(ctx context.Context, db pgtx.Beginner, i *Import) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if i.ID == 0 {
			if err := insertImport(ctx, tx, i); err != nil {
				return err
			}
		}
		finished := nullable(i.FinishedAt, !i.FinishedAt.IsZero())
		_, err := tx.Exec(ctx, `
			update dimp.import
			set status = $2, finished_at = $3, approved = $4, rejects = $5, concluded = $6,
				sha256 = $7, store_id = $8, batch_id = $9, sheet_options = $10, progress = null
			where id = $1`,
			i.ID, i.Status, finished, i.Approved, i.Rejects, i.Concluded, i.SHA256, i.StoreID, i.BatchID, i.Reading.Sheets)
		if err != nil {
			return err
		}
		return saveMessages(ctx, tx, i.ID, nil, i.Messages, nil)
	})
}

func insertImport(ctx context.Context, tx pgx.Tx, i *Import) error {
	return tx.QueryRow(ctx, `
		insert into dimp.import (id, bundle, sha256, store_id, batch_id, status, started_at, undoes,
			locale, time_zone, this_store_id, keep_good, source, sheet_options)
		values ((select coalesce(max(id), 0) + 1 from dimp.import), $1, $2, $3, $4, $5, $6, nullif($7, 0), $8, $9, $10, $11, $12, $13)
		returning id`,
		i.Bundle, i.SHA256, i.StoreID, i.BatchID, i.Status, i.StartedAt, i.Undoes,
		i.Reading.Locale, i.Reading.TimeZone, i.Reading.StoreID, i.Reading.KeepGood, i.Source, i.Reading.Sheets).Scan(&i.ID)
}

// SaveFile writes a file's log, and gives it an ID if it has none. Messages
// that are as in saved, the file as last written, are not written again.
func SaveFile(ctx context.Context, tx pgx.Tx, importID int32, f, saved *File) error {
	if f.ID == 0 {
		if err := InsertFile(ctx, tx, importID, f); err != nil {
			return err
		}
	}
	c := f.Checkpoint
	_, err := tx.Exec(ctx, `
		update dimp.import_file
		set status = $2::text, applied = $3, skipped = $4, rejected = $5, rolled_back = $6, error_count = $7,
			checkpoint = $8, checkpoint_rejected = $9, checkpoint_rolled_back = $10, checkpoint_errors = $11, waiting = $12,
			commit_number = nullif($13::bigint, 0), held_for = $14, waits_for = nullif($15, 0), batch_ends = $16, mends = nullif($17, 0),
			hold_reason = $18, added = $19, changed = $20, removed = $21,
			finished_at = case when $2 = 'undone' then finished_at when $2 <> 'running' then clock_timestamp() end
		where id = $1`,
		f.ID, f.Status, f.Applied, f.Skipped, f.Rejected, f.RolledBack, f.ErrorCount,
		c.Position, c.Rejected, c.RolledBack, c.Errors, f.Waiting,
		f.Commit, f.HeldFor, f.WaitsFor, f.BatchEnds, f.Mends, f.HoldReason, f.Added, f.Changed, f.Removed)
	if err != nil {
		return err
	}
	var before *Messages
	if saved != nil {
		before = &saved.Messages
	}
	return saveMessages(ctx, tx, importID, &f.ID, f.Messages, before)
}

// DeleteFile takes a file, of which nothing stands, out of the log.
func DeleteFile(ctx context.Context, tx pgx.Tx, importID int32, f *File) error {
	_, err := tx.Exec(ctx, `
		with messages as (delete from dimp.import_message where import_id = $1 and file_id = $2),
		rejects as (delete from dimp.reject where file_id = $2)
		delete from dimp.import_file where id = $2`, importID, f.ID)
	return err
}

// InsertFile gives a file an ID above all others. Each row of master data names
// its file, and of two price events that tie, the one from the higher ID wins.
func InsertFile(ctx context.Context, tx pgx.Tx, importID int32, f *File) error {
	h := f.Header
	return tx.QueryRow(ctx, `
		insert into dimp.import_file (id, import_id, name, type, fill_type, status, created_at, expires_at, version, priority, batch)
		values ((select coalesce(max(id), 0) + 1 from dimp.import_file), $1, $2, $3, $4, $5, $6, $7, $8, $9, $10) returning id`,
		importID, f.Name, f.Type, f.FillType, f.Status,
		given(h.CreatedAt), given(h.ExpiresAt), given(h.Version), given(h.Priority), given(h.Batch)).Scan(&f.ID)
}

// NextCommit returns the number for a transaction that changes master data.
// Call it with the lock held, so that the numbers rise in the order of the commits.
func NextCommit(ctx context.Context, tx pgx.Tx) (number int64, err error) {
	err = tx.QueryRow(ctx, "select nextval('dimp.commit_number')").Scan(&number)
	return number, err
}

// saveMessages writes the messages of a file or, if fileID is nil, of the import itself.
// It leaves out a list that is the same in saved, which may be nil.
func saveMessages(ctx context.Context, tx pgx.Tx, importID int32, fileID *int32, now Messages, saved *Messages) error {
	if saved == nil || !slices.Equal(now.Errors, saved.Errors) {
		if err := replaceMessages(ctx, tx, importID, fileID, false, now.Errors); err != nil {
			return err
		}
	}
	if saved == nil || !slices.Equal(now.Warnings, saved.Warnings) {
		return replaceMessages(ctx, tx, importID, fileID, true, now.Warnings)
	}
	return nil
}

// replaceMessages writes one list, of errors or of warnings, in place of the stored one.
func replaceMessages(ctx context.Context, tx pgx.Tx, importID int32, fileID *int32, areWarnings bool, messages []Message) error {
	var lines, counts []int
	var keys, texts, codes, advice []string
	for _, m := range messages {
		lines = append(lines, m.Line)
		keys = append(keys, m.Key)
		texts = append(texts, m.Message)
		counts = append(counts, m.Count)
		codes = append(codes, m.Code)
		advice = append(advice, m.Advice)
	}
	_, err := tx.Exec(ctx, `
		with old as (delete from dimp.import_message where import_id = $1 and file_id is not distinct from $2 and is_warning = $3)
		insert into dimp.import_message (import_id, file_id, is_warning, line, key, message, count, code, advice, position)
		select $1, $2, $3, * from unnest($4::bigint[], $5::text[], $6::text[], $7::bigint[], $8::text[], $9::text[]) with ordinality`,
		importID, fileID, areWarnings, lines, keys, texts, counts, codes, advice)
	return err
}

// nullable returns nil, which is stored as null, unless the value is valid.
func nullable[T any](value T, valid bool) *T {
	if valid {
		return &value
	}
	return nil
}

// given returns nil for an attribute that a file's header does not give.
func given[T any](f dto.Field[T]) *T { return nullable(f.Value, f.Presence == dto.Given) }
