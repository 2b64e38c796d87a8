package dao

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
)

// These are the released functions of the import log. dimp itself uses package
// importlog, which they cannot call, since it imports this package for the types.
// deprecated_log_test.go checks that the two agree.

// sharesStore is the condition that import i can be about the same rows as import $1.
const sharesStore = `exists (select from dimp.import own
	where own.id = $1 and (own.store_id in ('', 'CORP', i.store_id) or i.store_id in ('', 'CORP')))`

// queryLog returns the rows of one query.
func queryLog[T any](ctx context.Context, db Beginner, scan pgx.RowToFunc[T], query string, args ...any) (all []T, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, query, args...)
		all, err = pgx.CollectRows(rows, scan)
		return err
	})
	return all, err
}

// loggedMessages is SQL for the messages that meet a condition, as the JSON of a Messages.
func loggedMessages(condition string) string {
	return `(select jsonb_build_object(
			'errors', coalesce(jsonb_agg(m order by position) filter (where not is_warning), '[]'),
			'warnings', coalesce(jsonb_agg(m order by position) filter (where is_warning), '[]'))
		from dimp.import_message m where ` + condition + ")"
}

// loggedImports returns the imports that a WHERE clause selects, with their files.
func loggedImports(ctx context.Context, db Beginner, where string, args ...any) ([]*Import, error) {
	imports, err := queryLog(ctx, db, scanImport, `
		select id, bundle, status, sha256, store_id, batch_id, started_at, finished_at, coalesce(undoes, 0), approved,
			rejects, source, archive, concluded, locale, time_zone, this_store_id, keep_good,
			`+loggedMessages("m.import_id = import.id and m.file_id is null")+`,
			(select progress from pg_locks where locktype = 'advisory' and granted and pid = (progress ->> 'backend')::integer limit 1)
		from dimp.import `+where, args...)
	if err != nil {
		return nil, err
	}
	for _, i := range imports {
		if i.Files != nil {
			continue // it is running, and has reported them
		}
		i.Files, err = queryLog(ctx, db, scanFile, `
			select id, name, type, fill_type, status, read, applied, skipped, rejected, rolled_back, error_count,
				checkpoint, checkpoint_rejected, checkpoint_rolled_back, checkpoint_errors, pruned, waiting,
				coalesce(commit_number, 0), held_for, coalesce(waits_for, 0), batch_ends, coalesce(mends, 0), added, changed, removed,
				`+loggedMessages("m.import_id = f.import_id and m.file_id = f.id")+`
			from dimp.import_file f where import_id = $1 order by id`, i.ID)
		if err != nil {
			return nil, err
		}
	}
	return imports, nil
}

// loggedImport returns the first import that a WHERE clause selects, or else ErrNoImport.
func loggedImport(ctx context.Context, db Beginner, where string, args ...any) (*Import, error) {
	imports, err := loggedImports(ctx, db, where, args...)
	if err != nil {
		return nil, err
	}
	if len(imports) == 0 {
		return nil, ErrNoImport
	}
	return imports[0], nil
}

func scanImport(row pgx.CollectableRow) (*Import, error) {
	var i Import
	var running *struct {
		Progress
		Files []*File `json:"files"`
	}
	err := row.Scan(&i.ID, &i.Bundle, &i.Status, &i.SHA256, &i.StoreID, &i.BatchID, &i.StartedAt,
		(*zeronull.Timestamptz)(&i.FinishedAt), &i.Undoes, &i.Approved, &i.Rejects, &i.Source, &i.Archive, &i.Concluded,
		&i.Reading.Locale, &i.Reading.TimeZone, &i.Reading.StoreID, &i.Reading.KeepGood, &i.Messages, &running)
	if running != nil {
		i.Status = Running
		i.Concluded = false
		i.FinishedAt = time.Time{}
		i.Progress = &running.Progress
		i.Files = running.Files
	}
	return &i, err
}

func scanFile(row pgx.CollectableRow) (*File, error) {
	var f File
	c := &f.Checkpoint
	err := row.Scan(&f.ID, &f.Name, &f.Type, &f.FillType, &f.Status, &f.Read, &f.Applied, &f.Skipped, &f.Rejected,
		&f.RolledBack, &f.ErrorCount, &c.Position, &c.Rejected, &c.RolledBack, &c.Errors, &f.Pruned, &f.Waiting,
		&f.Commit, &f.HeldFor, &f.WaitsFor, &f.BatchEnds, &f.Mends, &f.Added, &f.Changed, &f.Removed, &f.Messages)
	return &f, err
}

// ImportByID returns the log of one import.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func ImportByID(ctx context.Context, db Beginner, id int32) (*Import, error) {
	return loggedImport(ctx, db, "where id = $1", id)
}

// LastImportOf returns the latest import of the bundle with a name and SHA-256.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func LastImportOf(ctx context.Context, db Beginner, bundle, sha256 string) (*Import, error) {
	return loggedImport(ctx, db, "where bundle = $1 and sha256 = $2 order by id desc limit 1", bundle, sha256)
}

// LastRefusalOf returns the latest entry since a time for a bundle that was refused unread.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func LastRefusalOf(ctx context.Context, db Beginner, bundle string, since time.Time) (*Import, error) {
	return loggedImport(ctx, db, "where bundle = $1 and sha256 = '' and started_at >= $2 order by id desc limit 1", bundle, since)
}

// FindImports returns imports whose bundle has a text in its name, the newest first.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func FindImports(ctx context.Context, db Beginner, name string, limit, offset int) ([]*Import, error) {
	pattern := "%" + pgtx.EscapeLike(name) + "%"
	return loggedImports(ctx, db, "where bundle ilike $1 order by id desc limit $2 offset $3", pattern, limit, offset)
}

// LastNight returns the latest imports since a time, and all that run or wait.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func LastNight(ctx context.Context, db Beginner, since time.Time) ([]*Import, error) {
	return loggedImports(ctx, db, `where id in (
		(select id from dimp.import where undoes is null and coalesce(finished_at, started_at) > $1 order by id desc limit 500)
		union select id from dimp.import where status = 'running'
		union select import_id from dimp.import_file where status = 'held' or waiting) order by id`, since)
}

// Troubled returns the imports that are held, and those that ended as failed or partial after a time.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Troubled(ctx context.Context, db Beginner, since time.Time) ([]*Import, error) {
	return loggedImports(ctx, db, `where id in (select import_id from dimp.import_file where status = 'held'
		union select id from dimp.import where status in ('failed', 'partial') and finished_at > $1) order by id`, since)
}

// CreatedLater returns the import that has applied the most recently created file
// of a type, if that was created after a time. An approval starts afresh.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func CreatedLater(ctx context.Context, db Beginner, id int32, typ string, than time.Time) (*Import, error) {
	return loggedImport(ctx, db, `where id = (
		with applied as (
			select f.*, approved from dimp.standing_file f join dimp.import i on i.id = import_id
			where type = $2 and i.id <> $1 and `+sharesStore+`)
		select import_id from applied
		where created_at > $3 and commit_number >= (select coalesce(max(commit_number), 0) from applied where approved)
		order by created_at desc limit 1)`, id, typ, than)
}

// Superseded returns the imports before id with held or waiting files that a Kill And Fill makes pointless.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Superseded(ctx context.Context, db Beginner, id int32, fill *File) ([]*Import, error) {
	return loggedImports(ctx, db, `where id in (
		select import_id from dimp.import_file
		where type = $2 and import_id < $1 and (status = 'held' or waiting) and (created_at > $3) is not true) order by id`,
		id, fill.Type, headerValue(fill.Header.CreatedAt))
}

// NewerImport returns the latest import whose work on a type stands, and is newer
// than that of the import with an ID: by when it was applied if any of that work
// stands, and else by when it came.
//
// Deprecated: dimp now orders files, and not whole imports.
func NewerImport(ctx context.Context, db Beginner, id int32, typ string) (*Import, error) {
	return loggedImport(ctx, db, `where id = (
		select import_id from dimp.standing_file
		where type = $2 and import_id <> $1 and coalesce(
			commit_number > (select min(commit_number) from dimp.standing_file where import_id = $1 and type = $2),
			import_id > $1)
		order by commit_number desc limit 1)`, id, typ)
}

// QueuedAhead returns the first import before id with a file of a type that is
// held, or that has only its turn to wait for.
//
// Deprecated: dimp now orders files, and not whole imports.
func QueuedAhead(ctx context.Context, db Beginner, id int32, typ string) (*Import, error) {
	return loggedImport(ctx, db, `where id = (
		select min(i.id) from dimp.import_file f join dimp.import i on i.id = import_id
		where type = $2 and i.id < $1 and (f.status = 'held' or waiting) and `+sharesStore+`
			and (f.status = 'held' or not exists (select from dimp.import_file where import_id = i.id and status = 'held')))`, id, typ)
}

// Stuck returns the imports that cannot go on until a hold ends.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Stuck(ctx context.Context, db Beginner) ([]int32, error) {
	return queryLog(ctx, db, pgx.RowTo[int32], `
		with open as materialized (select id, import_id, waiting, waits_for from dimp.import_file where status = 'held' or waiting)
		select import_id from open f join dimp.import i on i.id = import_id where concluded group by 1
		having bool_and(not waiting or exists (select from open ahead where ahead.id = f.waits_for))`)
}

// LastBatch returns the batch of the latest earlier import for the same store, or "".
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func LastBatch(ctx context.Context, db Beginner, i *Import) (string, error) {
	batches, err := queryLog(ctx, db, pgx.RowTo[string],
		"select batch_id from dimp.import where id < $1 and store_id = $2 and batch_id <> '' order by id desc limit 1", i.ID, i.StoreID)
	if len(batches) == 0 {
		return "", err
	}
	return batches[0], err
}

// Night is the imports that started on one day.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Night struct {
	Date    string `json:"date"`
	Imports int    `json:"imports"`
	Applied int    `json:"applied"`
	// Status is the worst of theirs, or "" if there was none.
	Status Status `json:"status"`
}

// Nights returns the count days that end with the day of last, in its zone.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Nights(ctx context.Context, db Beginner, last time.Time, count int) ([]Night, error) {
	var dates []string
	var starts []time.Time
	for n := 1 - count; n <= 1; n++ {
		start := time.Date(last.Year(), last.Month(), last.Day()+n, 0, 0, 0, 0, last.Location())
		dates = append(dates, start.Add(12*time.Hour).Format(time.DateOnly))
		starts = append(starts, start)
	}
	return queryLog(ctx, db, pgx.RowToStructByPos[Night], `
		select date, count(distinct i.id), coalesce(sum(applied) filter (where f.status <> 'undone'), 0)::bigint,
			coalesce((array_agg(i.status::text order by array_position($4::text[], i.status::text)))[1], '')
		from unnest($1::text[], $2::timestamptz[], $3::timestamptz[]) d(date, since, until)
		left join dimp.import i on undoes is null and i.started_at >= since and i.started_at < until
		left join dimp.import_file f on f.import_id = i.id
		group by date order by date`, dates[:count], starts[:count], starts[1:], Statuses())
}

// Lock makes conn the one that imports, until it closes. If another holds the
// lock it calls waiting, and waits.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Lock(ctx context.Context, conn *pgx.Conn, waiting func()) error {
	var locked bool
	err := conn.QueryRow(ctx, "select pg_try_advisory_lock($1)", database.ImportLock).Scan(&locked)
	if err != nil || locked {
		return err
	}
	waiting()
	_, err = conn.Exec(ctx, "select pg_advisory_lock($1)", database.ImportLock)
	return err
}

// MarkDead fails whatever claims to be running. Call it with the lock held.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func MarkDead(ctx context.Context, db Beginner) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		return pgtx.Run(ctx, tx, `
			update dimp.import set progress = null where progress is not null;
			update dimp.import_file set status = 'failed' where status = 'running';
			with dead as (update dimp.import set status = 'failed', finished_at = now() where status = 'running' returning id)
			insert into dimp.import_message (import_id, is_warning, position, line, key, message, count)
			select id, false, 0, 0, '', 'the import was cut off; import the bundle again', 0 from dead`)
	})
}

// SaveArchive notes where an import's bundle has been put.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func SaveArchive(ctx context.Context, db Beginner, id int32, path string) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "update dimp.import set archive = $2 where id = $1", id, path)
		return err
	})
}

// SaveImport writes an import's own row and messages, and gives it an ID if it has none.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func SaveImport(ctx context.Context, db Beginner, i *Import) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			insert into dimp.import (id, status, finished_at, approved, rejects, concluded, sha256, store_id, batch_id,
				bundle, started_at, undoes, locale, time_zone, this_store_id, keep_good, source)
			values (coalesce(nullif($1, 0), (select max(id) + 1 from dimp.import), 1), $2, $3, $4, $5, $6, $7, $8, $9,
				$10, $11, nullif($12, 0), $13, $14, $15, $16, $17)
			on conflict (id) do update set status = $2, finished_at = $3, approved = $4, rejects = $5, concluded = $6,
				sha256 = $7, store_id = $8, batch_id = $9, progress = null
			returning id`,
			i.ID, i.Status, zeronull.Timestamptz(i.FinishedAt), i.Approved, i.Rejects, i.Concluded, i.SHA256, i.StoreID, i.BatchID,
			i.Bundle, i.StartedAt, i.Undoes, i.Reading.Locale, i.Reading.TimeZone, i.Reading.StoreID, i.Reading.KeepGood, i.Source,
		).Scan(&i.ID)
		if err != nil {
			return err
		}
		return logMessages(ctx, tx, i.ID, nil, i.Messages)
	})
}

// SaveFile writes a file's log, and gives it an ID if it has none. A file of which
// anything is applied also gets a commit number, which gives the order of application.
// The messages are not written again if they are as in saved, the file as last written.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func SaveFile(ctx context.Context, tx pgx.Tx, importID int32, f, saved *File) error {
	if f.ID == 0 {
		if err := logNewFile(ctx, tx, importID, f); err != nil {
			return err
		}
	}
	c := f.Checkpoint
	err := tx.QueryRow(ctx, `
		update dimp.import_file
		set status = $2::text, applied = $3, skipped = $4, rejected = $5, rolled_back = $6, error_count = $7,
			checkpoint = $8, checkpoint_rejected = $9, checkpoint_rolled_back = $10, checkpoint_errors = $11, waiting = $12,
			held_for = $13, waits_for = nullif($14, 0), batch_ends = $15, mends = nullif($16, 0),
			commit_number = case when $17 then coalesce(commit_number, nullif($18::bigint, 0), nextval('dimp.commit_number')) end,
			finished_at = case when $2 = 'undone' then finished_at when $2 <> 'running' then clock_timestamp() end
		where id = $1 returning coalesce(commit_number, 0)`,
		f.ID, f.Status, f.Applied, f.Skipped, f.Rejected, f.RolledBack, f.ErrorCount,
		c.Position, c.Rejected, c.RolledBack, c.Errors, f.Waiting, f.HeldFor, f.WaitsFor, f.BatchEnds, f.Mends,
		f.Status.Done() || f.Status == Undone || f.Applied > 0, f.Commit).Scan(&f.Commit)
	if err != nil {
		return err
	}
	if saved != nil && slices.Equal(f.Errors, saved.Errors) && slices.Equal(f.Warnings, saved.Warnings) {
		return nil
	}
	return logMessages(ctx, tx, importID, &f.ID, f.Messages)
}

// ReplaceFile logs f in place of an earlier run of which nothing stands.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func ReplaceFile(ctx context.Context, tx pgx.Tx, importID int32, earlier, f *File) error {
	_, err := tx.Exec(ctx, `
		with messages as (delete from dimp.import_message where import_id = $1 and file_id = $2),
		rejects as (delete from dimp.reject where file_id = $2)
		delete from dimp.import_file where id = $2`, importID, earlier.ID)
	if err != nil {
		return err
	}
	f.Commit = 0 // f may be a copy of the earlier run
	return logNewFile(ctx, tx, importID, f)
}

func logNewFile(ctx context.Context, tx pgx.Tx, importID int32, f *File) error {
	h := f.Header
	return tx.QueryRow(ctx, `
		insert into dimp.import_file (id, import_id, name, type, fill_type, status, created_at, expires_at, version, priority, batch)
		values ((select coalesce(max(id), 0) + 1 from dimp.import_file), $1, $2, $3, $4, $5, $6, $7, $8, $9, $10) returning id`,
		importID, f.Name, f.Type, f.FillType, f.Status, headerValue(h.CreatedAt), headerValue(h.ExpiresAt),
		headerValue(h.Version), headerValue(h.Priority), headerValue(h.Batch)).Scan(&f.ID)
}

// headerValue returns nil for an attribute that the file's header does not give.
func headerValue[T any](f dto.Field[T]) *T {
	if f.Presence != dto.Given {
		return nil
	}
	return &f.Value
}

// logMessages replaces the messages of a file or, if fileID is nil, of the import itself.
func logMessages(ctx context.Context, tx pgx.Tx, importID int32, fileID *int32, messages Messages) error {
	var batch pgx.Batch
	batch.Queue("delete from dimp.import_message where import_id = $1 and file_id is not distinct from $2", importID, fileID)
	queue := func(areWarnings bool, list []Message) {
		for i, m := range list {
			batch.Queue(`
				insert into dimp.import_message (import_id, file_id, is_warning, position, line, key, message, count, code, advice)
				values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
				importID, fileID, areWarnings, i+1, m.Line, m.Key, m.Message, m.Count, m.Code, m.Advice)
		}
	}
	queue(false, messages.Errors)
	queue(true, messages.Warnings)
	return tx.SendBatch(ctx, &batch).Close()
}

// Reject is a run of a file's records that were not applied, by their positions:
// one record and its faults, or a rolled-back batch, which has no Reason.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Reject struct {
	First, Last int
	Reason      string
}

// SaveRejects adds to a file's rejects.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func SaveRejects(ctx context.Context, tx pgx.Tx, file int32, rejects []Reject) error {
	if len(rejects) == 0 {
		return nil
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"dimp", "reject"}, []string{"file_id", "first_record", "last_record", "reason"},
		pgx.CopyFromSlice(len(rejects), func(i int) ([]any, error) {
			return []any{file, rejects[i].First, rejects[i].Last, rejects[i].Reason}, nil
		}))
	return err
}

// Rejects returns a file's rejects in order.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Rejects(ctx context.Context, tx pgx.Tx, file int32) iter.Seq2[Reject, error] {
	return func(yield func(Reject, error) bool) {
		rows, _ := tx.Query(ctx, "select first_record, last_record, reason from dimp.reject where file_id = $1 order by 1, 3", file)
		defer rows.Close()
		for rows.Next() {
			if !yield(pgx.RowToStructByPos[Reject](rows)) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(Reject{}, err)
		}
	}
}

// RewindFile drops a file's rejects that lie past its checkpoint.
//
// Deprecated: a file now commits as a whole, and has no checkpoint.
func RewindFile(ctx context.Context, tx pgx.Tx, f *File) error {
	_, err := tx.Exec(ctx, "delete from dimp.reject where file_id = $1 and last_record > $2", f.ID, f.Checkpoint.Position)
	return err
}
