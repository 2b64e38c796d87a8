package importlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
)

// ImportByID returns the log of one import.
func ImportByID(ctx context.Context, db pgtx.Beginner, id int32) (*Import, error) {
	return readImport(ctx, db, "where id = $1", id)
}

// LastImportOf returns the latest import of the bundle with a name and SHA-256.
func LastImportOf(ctx context.Context, db pgtx.Beginner, bundle, sha256 string) (*Import, error) {
	return readImport(ctx, db, "where bundle = $1 and sha256 = $2 order by id desc limit 1", bundle, sha256)
}

// LastRefusalOf returns the latest entry since a time for a bundle that was refused unread.
func LastRefusalOf(ctx context.Context, db pgtx.Beginner, bundle string, since time.Time) (*Import, error) {
	return readImport(ctx, db, "where bundle = $1 and sha256 = '' and started_at >= $2 order by id desc limit 1", bundle, since)
}

// readImport returns the first import that a WHERE clause selects, or else ErrNoImport.
func readImport(ctx context.Context, db pgtx.Beginner, where string, args ...any) (*Import, error) {
	imports, err := readImports(ctx, db, where, args...)
	if err != nil {
		return nil, err
	}
	if len(imports) == 0 {
		return nil, ErrNoImport
	}
	return imports[0], nil
}

// readImports returns the imports that a WHERE clause selects, with their files and messages.
func readImports(ctx context.Context, db pgtx.Beginner, where string, args ...any) ([]*Import, error) {
	imports := []*Import{}
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			select id, bundle, status, sha256, store_id, batch_id, started_at, finished_at, coalesce(undoes, 0), approved,
				rejects, source, archive, concluded, locale, time_zone, this_store_id, keep_good, sheet_options, `+liveProgress+`
			from dimp.import `+where, args...)
		found, err := pgx.CollectRows(rows, scanImport)
		if err != nil {
			return err
		}
		var ids []int32
		byID := map[int32]*Import{}
		for _, row := range found {
			ids = append(ids, row.logged.ID)
			byID[row.logged.ID] = row.logged
		}
		files, err := readFiles(ctx, tx, ids, byID)
		if err != nil {
			return err
		}
		if err := readMessages(ctx, tx, ids, byID, files); err != nil {
			return err
		}
		for _, row := range found {
			row.report.showIn(row.logged)
			imports = append(imports, row.logged)
		}
		return nil
	})
	return imports, err
}

// importRow is a row of dimp.import. report is nil unless the import is running.
type importRow struct {
	logged *Import
	report *progressReport
}

func scanImport(row pgx.CollectableRow) (importRow, error) {
	i := &Import{Messages: NoMessages(), Files: []*File{}}
	var finished *time.Time
	var report *progressReport
	err := row.Scan(&i.ID, &i.Bundle, &i.Status, &i.SHA256, &i.StoreID, &i.BatchID, &i.StartedAt, &finished, &i.Undoes, &i.Approved,
		&i.Rejects, &i.Source, &i.Archive, &i.Concluded,
		&i.Reading.Locale, &i.Reading.TimeZone, &i.Reading.StoreID, &i.Reading.KeepGood, &i.Reading.Sheets, &report)
	if finished != nil {
		i.FinishedAt = *finished
	}
	return importRow{logged: i, report: report}, err
}

// readFiles gives some imports their files, and returns all those files by their IDs.
func readFiles(ctx context.Context, tx pgx.Tx, ids []int32, imports map[int32]*Import) (map[int32]*File, error) {
	files := map[int32]*File{}
	var importID int32
	var f File
	c := &f.Checkpoint
	rows, _ := tx.Query(ctx, `
		select import_id, id, name, type, fill_type, status, read, applied, skipped, rejected, rolled_back, error_count,
			checkpoint, checkpoint_rejected, checkpoint_rolled_back, checkpoint_errors, pruned, waiting,
			coalesce(commit_number, 0), held_for, coalesce(waits_for, 0), batch_ends, coalesce(mends, 0), hold_reason,
			added, changed, removed
		from dimp.import_file where import_id = any($1) order by id`, ids)
	_, err := pgx.ForEachRow(rows, []any{
		&importID, &f.ID, &f.Name, &f.Type, &f.FillType, &f.Status,
		&f.Read, &f.Applied, &f.Skipped, &f.Rejected, &f.RolledBack, &f.ErrorCount,
		&c.Position, &c.Rejected, &c.RolledBack, &c.Errors, &f.Pruned, &f.Waiting,
		&f.Commit, &f.HeldFor, &f.WaitsFor, &f.BatchEnds, &f.Mends, &f.HoldReason,
		&f.Added, &f.Changed, &f.Removed,
	}, func() error {
		file := f
		file.Messages = NoMessages()
		files[f.ID] = &file
		imports[importID].Files = append(imports[importID].Files, &file)
		return nil
	})
	return files, err
}

// readMessages gives some imports, and their files, their errors and warnings.
func readMessages(ctx context.Context, tx pgx.Tx, ids []int32, imports map[int32]*Import, files map[int32]*File) error {
	var importID, fileID int32
	var warning bool
	var m Message
	rows, _ := tx.Query(ctx, `
		select import_id, coalesce(file_id, 0), is_warning, line, key, message, count, code, advice
		from dimp.import_message where import_id = any($1) order by position`, ids)
	columns := []any{&importID, &fileID, &warning, &m.Line, &m.Key, &m.Message, &m.Count, &m.Code, &m.Advice}
	_, err := pgx.ForEachRow(rows, columns, func() error {
		to := &imports[importID].Messages
		if fileID != 0 {
			file := files[fileID]
			if file == nil {
				return nil // the file was logged after readFiles ran
			}
			to = &file.Messages
		}
		if warning {
			to.Warnings = append(to.Warnings, m)
		} else {
			to.Errors = append(to.Errors, m)
		}
		return nil
	})
	return err
}
