package lack

import (
	"context"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/importlog"
)

// Record is what is kept of a record, to know it when it comes again.
type Record struct {
	// Key is a digest of what tells it from others, so no key of a personal feed is stored.
	Key int64
	// Change is its ChangeType.
	Change string
	// FirstPlace is its position in the file that it was first in, which for mended rejects is another.
	FirstPlace int
	// Skipped is set if it had no effect, as an update of what is not there has none.
	Skipped bool
}

// Source is a file that can be read for its records.
type Source struct {
	// OriginSHA256 and OriginName are the bundle and file that its records were first in.
	OriginSHA256, OriginName string
	Size                     int64
	// Next returns the next record, or io.EOF after the last. Any other error means that the rest cannot be read.
	Next func() (Record, error)
}

// stage copies a file's records into the temporary table staged_record, so that none is kept in
// memory. It marks those that the file with an ID rejected or rolled back as lost.
func stage(ctx context.Context, tx pgx.Tx, fileID int32, source Source) (count int64, isWhole bool, _ error) {
	_, err := tx.Exec(ctx, `
		drop table if exists pg_temp.staged_record;
		create temporary table staged_record (
			place integer, key bigint, change text, first_place integer, skipped boolean, lost boolean not null default false
		) on commit drop`)
	if err != nil {
		return 0, false, err
	}
	place := 0
	count, err = tx.CopyFrom(ctx, pgx.Identifier{"staged_record"}, []string{"place", "key", "change", "first_place", "skipped"},
		pgx.CopyFromFunc(func() ([]any, error) {
			r, err := source.Next()
			if err != nil {
				isWhole = errors.Is(err, io.EOF)
				return nil, nil
			}
			place++
			return []any{place, r.Key, r.Change, r.FirstPlace, r.Skipped}, nil
		}))
	if err != nil {
		return 0, false, err
	}
	// With the indexes no plan is quadratic, although the planner cannot know how many records are lacking.
	const prepare = `
		create index on staged_record (place);
		create index on staged_record (key);
		create index on staged_record (first_place);
		analyze staged_record`
	if _, err := tx.Exec(ctx, prepare); err != nil {
		return 0, false, err
	}
	_, err = tx.Exec(ctx, `
		update staged_record set lost = true
		from dimp.reject where file_id = $1 and place between first_record and last_record`, fileID)
	return count, isWhole, err
}

// Unlisted is a lack whose file has not been read for its records yet.
type Unlisted struct {
	ID       int64
	ImportID int32
	Name     string
}

// FindUnlisted returns those of an import, and those of earlier imports that are of some types.
func FindUnlisted(ctx context.Context, tx pgx.Tx, importID int32, types []string) ([]Unlisted, error) {
	rows, _ := tx.Query(ctx, `
		select id, import_id, name from dimp.lack
		where records = $1 and settled_by is null and (import_id = $2 or import_id < $2 and type = any($3))
		order by import_id, id`, unlisted, importID, types)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Unlisted])
}

// List notes which records are lacking: of a partial file those that it lost, and of any other all.
func (u Unlisted) List(ctx context.Context, tx pgx.Tx, f *importlog.File, source Source) error {
	count, isWhole, err := stage(ctx, tx, f.ID, source)
	if err != nil {
		return err
	}
	known := listed
	switch {
	case !isWhole && count == 0:
		known = unreadable
	case !isWhole:
		known = cutShort
	}
	_, err = tx.Exec(ctx, `
		with records as (
			insert into dimp.lacking_record (lack_id, key, change, first_place)
			select $1, key, change, first_place from staged_record where lost or $2)
		update dimp.lack set records = $3, size = $4, origin_sha256 = $5, origin_name = $6 where id = $1`,
		u.ID, f.Status != importlog.Partial, known, source.Size, source.OriginSHA256, source.OriginName)
	return err
}

// NotePart notes the lack of an undone part of a file, which has some records. If none is
// given they count as unknown, and only a fill can make up for them.
func NotePart(ctx context.Context, tx pgx.Tx, i *importlog.Import, part *importlog.File, records []Record) error {
	if err := Note(ctx, tx, i, []*importlog.File{part}); err != nil {
		return err
	}
	known := unknown
	var keys []int64
	var changes []string
	for _, r := range records {
		known = listed
		keys = append(keys, r.Key)
		changes = append(changes, r.Change)
	}
	_, err := tx.Exec(ctx, `
		with part as (update dimp.lack set records = $3 where kind = 'import' and import_id = $1 and name = $2 returning id)
		insert into dimp.lacking_record (lack_id, key, change, first_place)
		select id, key, change, 0 from part, unnest($4::bigint[], $5::text[]) r(key, change)`, i.ID, part.Name, known, keys, changes)
	return err
}

// GiveUp notes that there is no copy of the file to read.
func (u Unlisted) GiveUp(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, "update dimp.lack set records = $2 where id = $1", u.ID, unknown)
	return err
}

// mayBeBrought is the condition that lack l is one whose records file f, of import i, may have brought.
const mayBeBrought = `l.settled_by is null and l.type = f.type and l.import_id < i.id and ` + sameStore

// AwaitsRecords reports whether an applied incremental file is worth reading for SettleByRecords.
func AwaitsRecords(ctx context.Context, tx pgx.Tx, f *importlog.File) (awaits bool, err error) {
	err = tx.QueryRow(ctx, `
		select exists (
			select from dimp.lack l, dimp.import_file f join dimp.import i on i.id = f.import_id
			where f.id = $1 and l.records in ($2, $3) and `+mayBeBrought+`)`, f.ID, listed, cutShort).Scan(&awaits)
	return awaits, err
}

// SettleByRecords has an applied incremental file settle the lacking records that it has brought,
// and each lack that then has none left. It returns the imports to Report on.
func SettleByRecords(ctx context.Context, tx pgx.Tx, f *importlog.File, source Source) ([]int32, error) {
	count, _, err := stage(ctx, tx, f.ID, source)
	if err != nil {
		return nil, err
	}
	// A skipped record brings nothing, unless the lacking one would have been skipped as well.
	const brought = `exists (
		select from staged_record s
		where s.key = r.key and not s.lost and (not s.skipped or s.change in (r.change, 'DEL')))`
	// Mending may have changed a record's key, but not its place.
	const mended = `l.origin_sha256 = $3 and l.origin_name = $4
		and exists (select from staged_record s where s.first_place = r.first_place and s.first_place > 0 and not s.lost)`
	const settleRecords = `
		with settled as (
			update dimp.lacking_record r set settled_by = f.id
			from dimp.lack l, dimp.import_file f join dimp.import i on i.id = f.import_id
			where f.id = $1 and l.id = r.lack_id and l.records = $2 and r.settled_by is null and ` + mayBeBrought + ` and `
	const theirImports = ` returning l.import_id) select distinct import_id from settled`

	rows, _ := tx.Query(ctx, settleRecords+brought+theirImports, f.ID, listed)
	byKey, err := pgx.CollectRows(rows, pgx.RowTo[int32])
	if err != nil {
		return nil, err
	}
	rows, _ = tx.Query(ctx, settleRecords+mended+theirImports, f.ID, listed, source.OriginSHA256, source.OriginName)
	byPlace, err := pgx.CollectRows(rows, pgx.RowTo[int32])
	if err != nil {
		return nil, err
	}
	// What followed the fault in a file that was cut short is not known. So it takes that very
	// file again: one of the same bundle or CreationDate, with all that could be read, and more.
	complete, err := settle(ctx, tx, f, mayBeBrought+` and (
		l.records = $2 and not exists (select from dimp.lacking_record where lack_id = l.id and settled_by is null)
		or l.records = $3 and (l.bundle = i.bundle or l.created_at = f.created_at)
			and (l.size < $4 or (select count(*) from dimp.lacking_record where lack_id = l.id) < $5)
			and not exists (select from dimp.lacking_record r where lack_id = l.id and not `+brought+`))`,
		listed, cutShort, source.Size, count)
	return append(append(byKey, byPlace...), complete...), err
}
