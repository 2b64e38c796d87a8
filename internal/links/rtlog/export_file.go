package rtlog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/encryption"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/transfer"
)

// A transaction must reach Sales Audit exactly once, so a file is made in three steps:
//
//  1. stageFile writes it whole, under a hidden name.
//  2. recordFile records it and marks its transactions, in one commit.
//  3. revealRecorded gives it its real name.
//
// After a crash, the next export reveals the files that were recorded, and removes the others.

const fileNamePrefix = "RTLOG_"

var (
	exportStaging = transfer.Staging{Prefix: ".rtlog-"}
	unsafeInName  = regexp.MustCompile(`[^A-Za-z0-9-]`)
)

// stageFile writes a file with the transactions that fill gives it, and returns its name.
// If fill gives none, it leaves no file and returns errEmptyFile.
func (x *exporter) stageFile(ctx context.Context, day storeDay, fill func(*fileWriter) error) (string, error) {
	name, created, err := x.unusedName(ctx, day)
	if err != nil {
		return "", err
	}
	folder, err := transfer.Open(ctx, x.dir, transfer.Options{})
	if err != nil {
		return "", err
	}
	defer folder.Close()
	var contentErr error
	err = exportStaging.Stage(folder, name, func(file io.Writer) error {
		contentErr = encryption.Write(file, x.link.Recipient, func(to io.Writer) error {
			w := &fileWriter{to: to, mapping: x.link.mapping, day: day, created: created}
			if err := fill(w); err != nil {
				return err
			}
			return w.finish()
		})
		return contentErr
	})
	if contentErr != nil { // without the hidden name that Stage adds, which means nothing to the reader
		return "", contentErr
	}
	return name, err
}

// unusedName names a file after its store and the present time. If the clock has been put
// back that name may be taken, and then a later millisecond is used.
func (x *exporter) unusedName(ctx context.Context, day storeDay) (name string, created time.Time, err error) {
	location := unsafeInName.ReplaceAllString(x.link.mapping.codes.location(day.Store), "-")
	extension := ".DAT"
	if x.link.Recipient != "" {
		extension += encryption.Extension
	}
	created = time.Now().In(x.link.Zone)
	for {
		millisecond := created.Nanosecond() / int(time.Millisecond)
		name = fmt.Sprintf("%s%s_%s%03d%s", fileNamePrefix, location, created.Format(stampLayout), millisecond, extension)
		var taken bool
		err := x.link.Pool.QueryRow(ctx, "select exists (select from rtlog.file where name = $1)", name).Scan(&taken)
		if err != nil || !taken {
			return name, created, err
		}
		created = created.Add(time.Millisecond)
	}
}

// exportedFile is a staged file, as rtlog.file records it.
type exportedFile struct {
	name           string
	day            storeDay
	transactionIDs []int64
	digests        [][]byte // of those transactions, as they were written
	voidIDs        []int64  // the transactions for which it has the server's PVOIDs
	closesDay      bool
}

// publish records a staged file, and then reveals it.
func (x *exporter) publish(ctx context.Context, f exportedFile) error {
	if err := x.recordFile(ctx, f); err != nil {
		return err
	}
	x.result.Transactions += len(f.transactionIDs)
	return x.revealRecorded(ctx)
}

var errCorrected = errors.New("a till corrected a transaction while its file was being written; the next export writes that file anew")

func (x *exporter) recordFile(ctx context.Context, f exportedFile) error {
	return pgx.BeginFunc(ctx, x.link.Pool, func(tx pgx.Tx) error {
		recorded, err := tx.Exec(ctx, `
			with day as (
				insert into rtlog.day values ($3, $4) on conflict do nothing
			), file as (
				insert into rtlog.file (name, dir, store_id, business_date, transactions, closes_day)
				values ($1, $2, $3, $4, $5, $6)
				returning id
			)
			update rtlog.transaction t
			set file_id = file.id, problem = null
			from file, unnest($7::bigint[], $8::bytea[]) written (id, digest)
			where t.id = any($7) and (t.id, t.digest) = (written.id, written.digest)`,
			f.name, x.dir, f.day.Store, f.day.Date, len(f.transactionIDs), f.closesDay, f.transactionIDs, f.digests)
		if err != nil {
			return err
		}
		if int(recorded.RowsAffected()) != len(f.transactionIDs) {
			return errCorrected
		}
		if _, err := tx.Exec(ctx, "update rtlog.transaction set server_void_sent = true where id = any($1)", f.voidIDs); err != nil {
			return err
		}
		return checkExports(ctx, tx)
	})
}

// revealRecorded gives its real name to each recorded file that may still lack it. A file
// is in the folder that its row names, which an earlier export may have chosen.
func (x *exporter) revealRecorded(ctx context.Context) error {
	return pgx.BeginFunc(ctx, x.link.Pool, func(tx pgx.Tx) error {
		var dir, name string
		rows, _ := tx.Query(ctx, "update rtlog.file set named = true where not named returning dir, name")
		_, err := pgx.ForEachRow(rows, []any{&dir, &name}, func() error { return x.reveal(ctx, dir, name) })
		return err
	})
}

func (x *exporter) reveal(ctx context.Context, dir, name string) error {
	folder, err := transfer.Open(ctx, dir, transfer.Options{})
	if err != nil {
		return err
	}
	defer folder.Close()
	renamed, err := exportStaging.Reveal(folder, name)
	if renamed {
		x.result.Files = append(x.result.Files, filepath.Join(dir, name))
	}
	return err
}

// removeUnrecorded removes the hidden files that a crash has left. It must come after
// revealRecorded, or it would remove files whose transactions count as exported.
func (x *exporter) removeUnrecorded() error {
	entries, err := os.ReadDir(x.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, exportStaging.Prefix) || strings.HasPrefix(name, files.DraftPrefix) {
			if err := os.Remove(filepath.Join(x.dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
