package dao

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
)

const importLock = 0x64696d70_01 // "dimp", and the first of its locks

// Lock makes conn the one that imports, until it closes. If another holds the
// lock it calls waiting, and waits.
func Lock(ctx context.Context, conn *pgx.Conn, waiting func()) error {
	var free bool
	if err := conn.QueryRow(ctx, "select pg_try_advisory_lock($1)", importLock).Scan(&free); err != nil {
		return err
	}
	if !free {
		waiting()
		if _, err := conn.Exec(ctx, "select pg_advisory_lock($1)", importLock); err != nil {
			return err
		}
	}
	// With the lock held, whatever claims to be running has died.
	_, err := conn.Exec(ctx, `
		with dead as (update dimp.import set status = 'failed' where status = 'running' returning id),
		files as (update dimp.import_file set status = 'failed' where status = 'running' and import_id in (select id from dead))
		insert into dimp.import_message (import_id, is_warning, position, line, key, message, count)
		select id, false, 0, 0, '', 'the import was cut off; import the bundle again to resume it', 0 from dead`)
	return err
}

// SaveImport writes an import's own row and messages, and gives it an ID if it
// has none.
func SaveImport(ctx context.Context, db Beginner, i *Import, locale string) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
		if i.ID == 0 {
			err = tx.QueryRow(ctx, `
				insert into dimp.import (bundle, sha256, store_id, batch_id, locale, status, started_at)
				values ($1, $2, $3, $4, $5, $6, $7) returning id`,
				i.Bundle, i.SHA256, i.StoreID, i.BatchID, locale, i.Status, i.StartedAt).Scan(&i.ID)
		}
		if err == nil {
			_, err = tx.Exec(ctx, "update dimp.import set status = $2, finished_at = $3 where id = $1",
				i.ID, i.Status, nullable(i.FinishedAt, !i.FinishedAt.IsZero()))
		}
		if err != nil {
			return err
		}
		return saveMessages(ctx, tx, i.ID, nil, i.Messages, nil)
	})
}

// SaveFile writes a file's log, and gives it an ID if it has none. Messages
// that are as in saved, the file as last written, are not written again.
func SaveFile(ctx context.Context, tx pgx.Tx, importID int32, f, saved *File) error {
	h, c := f.Header, f.Checkpoint
	if f.ID == 0 {
		if err := tx.QueryRow(ctx, `
			insert into dimp.import_file (import_id, name, type, fill_type, status) values ($1, $2, $3, $4, $5) returning id`,
			importID, f.Name, f.Type, f.FillType, f.Status).Scan(&f.ID); err != nil {
			return err
		}
	}
	// A file that was skipped has its header read only when it runs after all.
	if saved == nil && h != (dto.Header{}) {
		if _, err := tx.Exec(ctx, `
			update dimp.import_file set fill_type = $2, created_at = $3, expires_at = $4, version = $5, priority = $6, batch = $7 where id = $1`,
			f.ID, f.FillType, given(h.CreatedAt), given(h.ExpiresAt), given(h.Version), given(h.Priority), given(h.Batch)); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(ctx, `
		update dimp.import_file
		set status = $2::text, applied = $3, skipped = $4, rejected = $5, rolled_back = $6, error_count = $7,
			checkpoint = $8, checkpoint_rejected = $9, checkpoint_rolled_back = $10, checkpoint_errors = $11,
			finished_at = case when $2 <> 'running' then clock_timestamp() end
		where id = $1`,
		f.ID, f.Status, f.Applied, f.Skipped, f.Rejected, f.RolledBack, f.ErrorCount, c.Position, c.Rejected, c.RolledBack, c.Errors); err != nil {
		return err
	}
	var before *Messages
	if saved != nil {
		before = &saved.Messages
	}
	return saveMessages(ctx, tx, importID, &f.ID, f.Messages, before)
}

func saveMessages(ctx context.Context, tx pgx.Tx, importID int32, fileID *int32, now Messages, saved *Messages) error {
	save := func(warnings bool, messages []Message) error {
		var lines, counts []int
		var keys, texts []string
		for _, m := range messages {
			lines, keys, texts, counts = append(lines, m.Line), append(keys, m.Key), append(texts, m.Message), append(counts, m.Count)
		}
		_, err := tx.Exec(ctx, `
			with old as (delete from dimp.import_message where import_id = $1 and file_id is not distinct from $2 and is_warning = $3)
			insert into dimp.import_message (import_id, file_id, is_warning, line, key, message, count, position)
			select $1, $2, $3, * from unnest($4::bigint[], $5::text[], $6::text[], $7::bigint[]) with ordinality`,
			importID, fileID, warnings, lines, keys, texts, counts)
		return err
	}
	if saved == nil || !slices.Equal(now.Errors, saved.Errors) {
		if err := save(false, now.Errors); err != nil {
			return err
		}
	}
	if saved == nil || !slices.Equal(now.Warnings, saved.Warnings) {
		return save(true, now.Warnings)
	}
	return nil
}

func nullable[T any](value T, valid bool) *T {
	if valid {
		return &value
	}
	return nil
}

func given[T any](f dto.Field[T]) *T { return nullable(f.Value, f.Presence == dto.Given) }
