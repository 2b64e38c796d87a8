// Package migrations holds dimp's tables as numbered SQL files, and applies them.
// A released file is never edited.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/dimp/dimp/internal/database"
)

//go:embed *.sql
var files embed.FS

// ErrNewer reports a database that a later release of dimp has migrated.
var ErrNewer = errors.New("the database was written by a newer dimp; upgrade dimp")

// OldestPostgres is the first major version that dimp runs on.
const OldestPostgres = 15

const versionTable = "dimp.schema_version"

// Apply brings the database up to date. Processes may call it at the same time.
func Apply(ctx context.Context, conn *pgx.Conn) error {
	version, err := Version(ctx, conn)
	if err != nil {
		return err
	}
	if version == Latest() {
		return nil
	}
	// This transaction only holds the lock. goose works on connections of its own.
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "select pg_advisory_xact_lock($1)", database.MigrationLock); err != nil {
			return err
		}
		return migrate(ctx, conn.Config())
	})
}

// migrate runs the files that a database has not had yet.
func migrate(ctx context.Context, config *pgx.ConnConfig) error {
	db := stdlib.OpenDB(*config)
	defer db.Close()
	// goose keeps its table of versions in this schema, so no migration can create it.
	if _, err := db.ExecContext(ctx, "create schema if not exists dimp"); err != nil {
		return fmt.Errorf("create dimp's schemas: %w", err)
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}

// Latest is the version that Apply brings a database to.
func Latest() int {
	known, _ := files.ReadDir(".") // numbered from 1, with no gaps
	return len(known)
}

var createSchema = regexp.MustCompile(`(?im)^create schema (?:if not exists )?(\w+)`)

// Schemas returns the names of dimp's schemas.
func Schemas() []string { return slices.Clone(schemas()) }

// schemas searches the migrations only once, since a restore asks about each of its thousand objects.
var schemas = sync.OnceValue(func() []string {
	names := []string{"dimp"}
	known, _ := files.ReadDir(".") // embedded files can always be read
	for _, file := range known {
		sql, _ := files.ReadFile(file.Name())
		for _, found := range createSchema.FindAllSubmatch(sql, -1) {
			names = append(names, string(found[1]))
		}
	}
	return names
})

// Version returns how many migrations a database has had, without changing it. It returns
// an error if the server is too old for dimp, or the tables are too new for this release.
func Version(ctx context.Context, conn *pgx.Conn) (int, error) {
	server, version, err := queryVersions(ctx, conn)
	if err != nil {
		return 0, fmt.Errorf("read the database's version: %w", err)
	}
	switch {
	case server < OldestPostgres:
		return 0, fmt.Errorf("the server is PostgreSQL %d; dimp needs %d or later", server, OldestPostgres)
	case version > Latest():
		return 0, fmt.Errorf("%w (its tables are at version %d, and this dimp knows %d)", ErrNewer, version, Latest())
	}
	return version, nil
}

// queryVersions returns PostgreSQL's major version, and that of dimp's tables, which is 0 in a new database.
func queryVersions(ctx context.Context, conn *pgx.Conn) (server, tables int, err error) {
	const query = `
		select current_setting('server_version_num')::int / 10000,
		       to_regclass($1) is not null`
	var migrated bool
	if err := conn.QueryRow(ctx, query, versionTable).Scan(&server, &migrated); err != nil {
		return 0, 0, err
	}
	if !migrated {
		return server, 0, nil
	}
	err = conn.QueryRow(ctx, "select coalesce(max(version_id), 0) from "+versionTable).Scan(&tables)
	return server, tables, err
}
