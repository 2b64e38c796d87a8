package importlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
)

// ImportByID returns the log of one import.
func ImportByID(ctx context.Context, db pgtx.Beginner, id int32) (*Import, error) {
	return first(readImports(ctx, db, "where id = $1", id))
}

// LastImportOf returns the latest import of the bundle with a name and SHA-256.
func LastImportOf(ctx context.Context, db pgtx.Beginner, bundle, sha256 string) (*Import, error) {
	return first(readImports(ctx, db, "where bundle = $1 and sha256 = $2 order by id desc limit 1", bundle, sha256))
}

// LastRefusalOf returns the latest entry since a time for a bundle that was refused unread.
func LastRefusalOf(ctx context.Context, db pgtx.Beginner, bundle string, since time.Time) (*Import, error) {
	return first(readImports(ctx, db, "where bundle = $1 and sha256 = '' and started_at >= $2 order by id desc limit 1", bundle, since))
}

func first(imports []*Import, err error) (*Import, error) {
	if err != nil {
		return nil, err
	}
	if len(imports) == 0 {
		return nil, ErrNoImport
	}
	return imports[0], nil
}

func readImports(ctx context.Context, db pgtx.Beginner, which string, args ...any) ([]*Import, error) {
	var imports []*Import
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
		byID := map[int32]*Import{}
		reports := map[*Import]*progressReport{}
		var ids []int32
		rows, _ := tx.Query(ctx, `select id, bundle, status, sha256, store_id, batch_id, started_at, finished_at,
			coalesce(undoes, 0), approved, rejects, source, archive, concluded, locale, time_zone, this_store_id, keep_good,
			`+liveProgress+` from dimp.import `+which, args...)
		imports, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Import, error) {
			i := &Import{Messages: NoMessages(), Files: []*File{}}
			var finished *time.Time
			var report *progressReport
			err := row.Scan(&i.ID, &i.Bundle, &i.Status, &i.SHA256, &i.StoreID, &i.BatchID, &i.StartedAt, &finished,
				&i.Undoes, &i.Approved, &i.Rejects, &i.Source, &i.Archive, &i.Concluded, &i.Reading.Locale, &i.Reading.TimeZone, &i.Reading.StoreID, &i.Reading.KeepGood,
				&report)
			reports[i] = report
			if finished != nil {
				i.FinishedAt = *finished
			}
			byID[i.ID], ids = i, append(ids, i.ID)
			return i, err
		})
		if err != nil {
			return err
		}
		files, err := readFiles(ctx, tx, ids, byID)
		if err != nil {
			return err
		}
		if err := readMessages(ctx, tx, ids, byID, files); err != nil {
			return err
		}
		for i, report := range reports {
			report.showIn(i)
		}
		return nil
	})
	return imports, err
}

func readFiles(ctx context.Context, tx pgx.Tx, ids []int32, imports map[int32]*Import) (map[int32]*File, error) {
	files := map[int32]*File{}
	var importID int32
	var f File
	c := &f.Checkpoint
	rows, _ := tx.Query(ctx, `
		select import_id, id, name, type, fill_type, status, read, applied, skipped, rejected, rolled_back, error_count,
			checkpoint, checkpoint_rejected, checkpoint_rolled_back, checkpoint_errors, pruned, waiting,
			coalesce(commit_number, 0), held_for, coalesce(waits_for, 0), batch_ends, coalesce(mends, 0)
		from dimp.import_file where import_id = any($1) order by id`, ids)
	_, err := pgx.ForEachRow(rows, []any{
		&importID, &f.ID, &f.Name, &f.Type, &f.FillType, &f.Status, &f.Read, &f.Applied, &f.Skipped, &f.Rejected, &f.RolledBack, &f.ErrorCount,
		&c.Position, &c.Rejected, &c.RolledBack, &c.Errors, &f.Pruned, &f.Waiting,
		&f.Commit, &f.HeldFor, &f.WaitsFor, &f.BatchEnds, &f.Mends,
	}, func() error {
		file := f
		file.Messages = NoMessages()
		files[f.ID], imports[importID].Files = &file, append(imports[importID].Files, &file)
		return nil
	})
	return files, err
}

func readMessages(ctx context.Context, tx pgx.Tx, ids []int32, imports map[int32]*Import, files map[int32]*File) error {
	var importID, fileID int32
	var warning bool
	var m Message
	rows, _ := tx.Query(ctx, `
		select import_id, coalesce(file_id, 0), is_warning, line, key, message, count, code, advice
		from dimp.import_message where import_id = any($1) order by position`, ids)
	_, err := pgx.ForEachRow(rows, []any{&importID, &fileID, &warning, &m.Line, &m.Key, &m.Message, &m.Count, &m.Code, &m.Advice}, func() error {
		to := &imports[importID].Messages
		if f := files[fileID]; f != nil {
			to = &f.Messages
		} else if fileID != 0 {
			return nil // of a file that started after the files were read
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
