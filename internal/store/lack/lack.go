// Package lack keeps account of the data that head office sent and the tills did not get.
//
// A lack is noted when a file is not applied in full, is undone, never came, or is lost in a
// restore. It is settled by the file that brings the data, and stands again if that file is
// undone. After any of these, Report makes the register of problems say what is left.
package lack

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
)

// How much is known of a lack's records.
const (
	unlisted   = "unlisted"   // its file has not been read for them yet
	listed     = "listed"     // all are in dimp.lacking_record
	cutShort   = "cut_short"  // those before the fault that ended its file are
	unreadable = "unreadable" // not one could be read, so only its bundle's name tells it from others
	unknown    = "unknown"    // it is a fill, or there is no copy to read
)

// Exists reports whether anything is lacking, or an import has ever left something so. It is all
// that a clean import pays. It also forgets the lacks whose settling can no longer be undone.
func Exists(ctx context.Context, tx pgx.Tx, importID int32) (exists bool, err error) {
	err = tx.QueryRow(ctx, `
		with old as (
			delete from dimp.lack l where (select pruned from dimp.import_file where id = l.settled_by) returning id
		), old_records as (
			delete from dimp.lacking_record where lack_id in (select id from old)
		)
		select exists (select from dimp.lack where settled_by is null or import_id = $1)`, importID).Scan(&exists)
	return exists, err
}

// forget drops what an import has noted of the files with some names.
func forget(ctx context.Context, tx pgx.Tx, importID int32, names []string) error {
	_, err := tx.Exec(ctx, `
		with old as (delete from dimp.lack where kind = 'import' and import_id = $1 and name = any($2) returning id)
		delete from dimp.lacking_record where lack_id in (select id from old)`, importID, names)
	return err
}

// Note notes the lack that each of some files of an import leaves, in place of any that it left before.
func Note(ctx context.Context, tx pgx.Tx, i *importlog.Import, files []*importlog.File) error {
	names := []string{""} // the bundle's files are known by now
	for _, f := range files {
		names = append(names, f.Name)
	}
	if err := forget(ctx, tx, i.ID, names); err != nil {
		return err
	}
	for _, f := range files {
		isNoFeed := f.Type == "" && f.Status != importlog.Failed
		if f.Status == importlog.Processed || f.Status == importlog.Skipped || isNoFeed {
			continue
		}
		_, err := tx.Exec(ctx, `
			insert into dimp.lack (kind, import_id, bundle, sha256, store_id, name, type, created_at, records, settled_by)
			select 'import', i.id, bundle, sha256, store_id, name, type, `+believable("created_at")+`, $3,
				case when f.status = 'held' or waiting then `+newerFill("f.type", "f.created_at")+` end
			from dimp.import i join dimp.import_file f on f.import_id = i.id
			where i.id = $1 and f.id = $2`, i.ID, f.ID, recordsOf(f))
		if err != nil {
			return err
		}
	}
	return nil
}

func recordsOf(f *importlog.File) string {
	switch {
	case f.Type == "":
		return unreadable
	case f.FillType == string(dto.KillAndFill) && f.Status != importlog.Partial:
		return unknown
	}
	return unlisted
}

// believable is SQL for a creation time, or null if that is in the future. No fill would be newer than it.
func believable(createdAt string) string {
	return "case when " + createdAt + " <= now() then " + createdAt + " end"
}

// newerFill is SQL for a standing fill of a type that was created after a time.
func newerFill(typ, createdAt string) string {
	return `(select max(fill.id) from dimp.standing_file fill
		where fill.type = ` + typ + ` and fill.fill_type = 'KillAndFill' and fill.created_at > ` + createdAt + `)`
}

// likelyTypes is SQL for the types that a bundle which nobody has seen is taken to have: those
// that the store gets in increments, and those of the last bundle. In an empty store it is Item.
const likelyTypes = `(
	select type from dimp.standing_file
	where fill_type <> 'KillAndFill' or import_id = (select max(import_id) from dimp.standing_file)
	union
	select 'Item' where not exists (select from dimp.standing_file)) likely`

// Expect notes the types that an import is about to bring, in case it never ends.
func Expect(ctx context.Context, tx pgx.Tx, importID int32, types []string) error {
	_, err := tx.Exec(ctx, "update dimp.import set types = $2 where id = $1", importID, types)
	return err
}

// NoteBundle notes the lack of a whole bundle whose files are not logged: one that was refused, or cut off by a crash.
func NoteBundle(ctx context.Context, tx pgx.Tx, importID int32) error {
	if err := forget(ctx, tx, importID, []string{""}); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		insert into dimp.lack (kind, import_id, bundle, sha256, store_id, type, records)
		select 'import', id, bundle, sha256, '', type, case when sha256 = '' then $2 else $3 end
		from dimp.import, unnest(coalesce(types, array(select type from `+likelyTypes+`))) type
		where id = $1 and not exists (select from dimp.lack where kind = 'import' and import_id = $1 and settled_by is null)`,
		importID, unreadable, unknown)
	return err
}

// mostMissingBatches bounds what one jump in the batch numbers can note.
const mostMissingBatches = 100

// NoteGap notes the lack of each batch between two numbers that the import's store has not had.
func NoteGap(ctx context.Context, tx pgx.Tx, i *importlog.Import, before, after int) error {
	_, err := tx.Exec(ctx, `
		insert into dimp.lack (kind, import_id, store_id, batch, type, records)
		select 'batch_gap', $1, $2, missing, type, $5
		from generate_series($3::bigint, $4::bigint) missing, `+likelyTypes+`
		where missing::text not in (select ltrim(batch_id, '0') from dimp.import where store_id = $2)
			and not exists (select from dimp.lack where store_id = $2 and batch = missing)`,
		i.ID, i.StoreID, max(before+1, after-mostMissingBatches), after-1, unknown)
	return err
}

// Lost is a file that the store had, or that its archive has, before a restore.
type Lost struct {
	Bundle, SHA256, Name, Type string
	CreatedAt                  *time.Time
}

// NoteLost notes the lack of each file whose bundle a restored log does not have. Give the oldest first.
func NoteLost(ctx context.Context, tx pgx.Tx, files []Lost) error {
	var batch pgx.Batch
	for _, f := range files {
		batch.Queue(`
			insert into dimp.lack (kind, bundle, sha256, name, type, created_at, records, settled_by)
			select 'restored', $1, $2, $3, $4, `+believable("$5::timestamptz")+`, $6, `+newerFill("$4", "$5")+`
			where not exists (select from dimp.import where sha256 = $2)
				and not exists (select from dimp.lack where kind = 'restored' and sha256 = $2 and name = $3)`,
			f.Bundle, f.SHA256, f.Name, f.Type, f.CreatedAt, unknown)
	}
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	return reportRestore(ctx, tx)
}
