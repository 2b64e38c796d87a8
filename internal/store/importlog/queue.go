package importlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
)

// sharesStore is the condition that import i can be about the same rows as import $1:
// they are for the same store, or one of them is for all stores.
const sharesStore = `exists (
	select from dimp.import own
	where own.id = $1 and (own.store_id in ('', 'CORP', i.store_id) or i.store_id in ('', 'CORP')))`

// CreatedLater returns the import that has applied the most recently created file
// of a type, if that was created after a time. An approval starts afresh, so that
// one absurd date does not hold up every file after it.
func CreatedLater(ctx context.Context, db pgtx.Beginner, id int32, typ string, than time.Time) (*Import, error) {
	return readImport(ctx, db, `where id = (
		with applied as (
			select f.*, approved from dimp.standing_file f join dimp.import i on i.id = import_id
			where type = $2 and i.id <> $1 and `+sharesStore+`)
		select import_id from applied
		where created_at > $3 and commit_number >= (select coalesce(max(commit_number), 0) from applied where approved)
		order by created_at desc limit 1)`, id, typ, than)
}

// Stuck returns the imports that cannot go on until a hold ends: none of their
// files is free to run.
func Stuck(ctx context.Context, db pgtx.Beginner) (ids []int32, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			with open as materialized (select id, import_id, waiting, waits_for from dimp.import_file where status = 'held' or waiting)
			select array(
				select import_id from open f join dimp.import i on i.id = import_id where concluded group by 1
				having bool_and(not waiting or exists (select from open ahead where ahead.id = f.waits_for)))`).Scan(&ids)
	})
	return ids, err
}

// Superseded returns the imports before id with held or waiting files that a Kill
// And Fill makes pointless.
func Superseded(ctx context.Context, db pgtx.Beginner, id int32, fill *File) ([]*Import, error) {
	return readImports(ctx, db, `where id in (
		select import_id from dimp.import_file
		where type = $2 and import_id < $1 and (status = 'held' or waiting) and (created_at > $3) is not true) order by id`,
		id, fill.Type, given(fill.Header.CreatedAt))
}

// LastBatch returns the batch of the latest earlier import for the same store, or "".
func LastBatch(ctx context.Context, db pgtx.Beginner, i *Import) (batch string, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			select coalesce((
				select batch_id from dimp.import
				where id < $1 and store_id = $2 and batch_id <> '' order by id desc limit 1), '')`,
			i.ID, i.StoreID).Scan(&batch)
	})
	return batch, err
}

// SaveArchive notes where an import's bundle has been put.
func SaveArchive(ctx context.Context, db pgtx.Beginner, id int32, path string) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "update dimp.import set archive = $2 where id = $1", id, path)
		return err
	})
}
