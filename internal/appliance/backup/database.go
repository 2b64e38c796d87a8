// Package backup makes, keeps and restores backups, through pg_dump and pg_restore.
package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/store/erasure"
	"github.com/dimp/dimp/migrations"
)

// Database is a database as it is: opening it migrates nothing.
type Database struct {
	Conn *pgx.Conn
	// BundleArchive, if set, is the inbox's archive. A restore looks there for bundles that the backup lacks.
	BundleArchive string
	// A restore erases again the people whom the database, DataDir or Erasures knows
	// to be erased, also from the tables of Holders.
	DataDir  string
	Erasures erasure.List
	Holders  []erasure.Holder
	// RestoreLinks has a restore replace the links' records, even if the database has newer ones.
	RestoreLinks bool

	address    string // the URL without its password, since anyone can see a program's arguments
	keepsLinks bool   // set during a restore
}

// Open connects to a URL. The address is that URL without its password.
func Open(ctx context.Context, url, address string) (*Database, error) {
	conn, err := database.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	return &Database{Conn: conn, address: address}, nil
}

// Close lets go of the database and its locks.
func (d *Database) Close() error { return d.Conn.Close(context.Background()) }

// Major returns the server's major version.
func (d *Database) Major() (major int) {
	_, _ = fmt.Sscanf(d.Conn.PgConn().ParameterStatus("server_version"), "%d", &major) // it starts with that
	return major
}

// Program returns the path of a client program that suits the server.
func (d *Database) Program(name string) (string, error) {
	found := cluster.Find(name, d.Major())
	if found.Major < d.Major() {
		return "", &fault.Fault{
			Code:   "client_not_installed",
			Text:   fmt.Sprintf("%s for PostgreSQL %d is not installed", name, d.Major()),
			Advice: fmt.Sprintf("apt install postgresql-client-%d", d.Major()),
		}
	}
	return filepath.Join(found.Dir, name), nil
}

// HasImports reports whether anything was ever imported.
func (d *Database) HasImports(ctx context.Context) (bool, error) {
	var hasTable, hasRows bool
	err := d.Conn.QueryRow(ctx, "select to_regclass('dimp.import') is not null").Scan(&hasTable)
	if err != nil || !hasTable {
		return false, err
	}
	err = d.Conn.QueryRow(ctx, "select exists (select from dimp.import)").Scan(&hasRows)
	return hasRows, err
}

// Dump writes the database, as of one moment, in pg_dump's custom format.
func (d *Database) Dump(ctx context.Context, to io.Writer) error { return d.dump(ctx, to) }

func (d *Database) dump(ctx context.Context, to io.Writer, args ...string) error {
	// In a shared database, what dimp may not read is someone else's to back up.
	exclusions, err := d.queryStrings(ctx, `
		select format('--exclude-schema=%I', nspname) from pg_namespace
		where nspname <> all($1) and nspname !~ '^pg_' and not has_schema_privilege(oid, 'usage')
		union all
		select format('--exclude-table=%I.%I', nspname, relname) from pg_class c join pg_namespace n on n.oid = relnamespace
		where nspname <> all($1) and nspname !~ '^(pg_|information_schema$)' and relkind in ('r', 'p', 'S', 'm')
		  and not has_table_privilege(c.oid, 'select')`, migrations.Schemas())
	if err != nil {
		return err
	}
	args = append(args, "--format=custom", "--no-blobs", "--no-publications", "--no-subscriptions", "--no-password", "--dbname="+d.address)
	return d.run(ctx, "pg_dump", streams{out: to}, append(args, exclusions...)...)
}

// streams are what a program reads and writes. Any may be nil.
type streams struct {
	in    io.Reader
	out   io.Writer
	extra *os.File // its descriptor 3
}

// run runs one of PostgreSQL's client programs. If that fails, the error is what it has printed.
func (d *Database) run(ctx context.Context, name string, s streams, args ...string) error {
	program, err := d.Program(name)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin = s.in
	out := &watchedWriter{to: cmp.Or(s.out, io.Discard)}
	cmd.Stdout = out
	cmd.Stderr = &stderr
	if s.extra != nil {
		cmd.ExtraFiles = []*os.File{s.extra}
	}
	cmd.Env = append(os.Environ(), "PGAPPNAME=dimp "+name)
	if password := d.Conn.Config().Password; password != "" {
		cmd.Env = append(cmd.Env, "PGPASSWORD="+password)
	}
	err = cmd.Run()
	message := strings.TrimSpace(stderr.String())
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case out.err != nil: // the program knows only that its pipe has broken
		return out.err
	case message != "":
		return errors.New(message)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// watchedWriter remembers why a write has failed.
type watchedWriter struct {
	to  io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (n int, _ error) {
	n, w.err = w.to.Write(p)
	return n, w.err
}

func (d *Database) queryStrings(ctx context.Context, sql string, args ...any) ([]string, error) {
	rows, _ := d.Conn.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// tempFile returns what write writes, as a file that has no name to be left behind.
func tempFile(write func(io.Writer) error) (*os.File, error) {
	file, err := os.CreateTemp("", "dimp-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if err := write(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
