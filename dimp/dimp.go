// Package dimp imports a bundle of store data into PostgreSQL. It is what the
// command dimp import runs.
package dimp

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/manifests"
	"github.com/dimp/dimp/migrations"
)

// What an import did. These are also the shapes of dimp's JSON.
type (
	Result  = dao.Import
	File    = dao.File
	Message = dao.Message
	Status  = dao.Status
)

// The statuses of an import and its files.
const (
	Running   = dao.Running
	Processed = dao.Processed
	Partial   = dao.Partial
	Failed    = dao.Failed
	Held      = dao.Held
	Blocked   = dao.Blocked
	Skipped   = dao.Skipped
	Undone    = dao.Undone
	Discarded = dao.Discarded
)

// Connect opens the database at a PostgreSQL URL, and brings its tables up to date.
func Connect(ctx context.Context, url string) (*pgx.Conn, error) {
	conn, err := database.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := migrations.Apply(ctx, conn); err != nil {
		_ = conn.Close(ctx) // the first error is the one to report
		return nil, err
	}
	return conn, nil
}

// Import imports the bundle at a path, which is a zip or jar archive, a folder,
// one XML file or a sheet, into the database at a PostgreSQL URL. If another import
// is running there, it waits.
//
// The Result is never nil, and says what was wrong with the bundle, if anything.
// An error means that the import was stopped by something else, such as a lost
// connection or the end of ctx. A bundle is one transaction, so the tills then
// have all of it or none, and it is safe to import it again.
func Import(ctx context.Context, url, path string, options Options) (*Result, error) {
	return start(ctx, url, NewResult(path), options, func(ctx, dbCtx context.Context, r *run) error {
		return r.importBundle(ctx, dbCtx, path)
	})
}

// work is what one call of this package does, once it is connected. dbCtx is the
// context for its statements.
type work func(ctx, dbCtx context.Context, r *run) error

// start connects, and does the work of one call.
func start(ctx context.Context, url string, result *Result, options Options, do work) (*Result, error) {
	if err := options.Check(); err != nil {
		return Fail(result, err), err
	}
	conn, err := Connect(ctx, url)
	if err != nil {
		return Fail(result, err), err
	}
	defer conn.Close(context.WithoutCancel(ctx))

	r := &run{options: options.withDefaults(), result: result, conn: conn, db: conn}
	o := r.options
	result.Reading = dao.Reading{Locale: o.Locale, TimeZone: o.TimeZone.String(), StoreID: o.StoreID, KeepGood: o.KeepGoodRecords}
	err = r.stoppably(ctx, func(ctx, dbCtx context.Context) error { return do(ctx, dbCtx, r) })
	return r.result, err
}

// NewResult returns the Result of an import of the bundle at a path, as it is
// before anything has happened.
func NewResult(path string) *Result {
	result := &Result{Status: Running, StartedAt: now(), Messages: dao.NoMessages(), Files: []*File{}}
	if path != "" {
		source, _ := filepath.Abs(path) // if this fails, errors are only shown without excerpts of the XML
		result.Bundle = manifests.Name(path)
		result.Source = strings.ToValidUTF8(source, "?")
	}
	return result
}

// Fail marks a Result as failed for a reason, and returns it.
func Fail(result *Result, reason error) *Result {
	result.Status = Failed
	result.FinishedAt = now()
	result.Errors = append(result.Errors, messageOf(reason))
	return result
}

// now returns the time to the microsecond, which is all that the import log keeps.
func now() time.Time { return time.Now().Truncate(time.Microsecond) }
