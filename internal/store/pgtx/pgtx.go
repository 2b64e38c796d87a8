package pgtx

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Beginner is a connection, or a transaction inside which all is to happen.
type Beginner interface {
	Begin(ctx context.Context) (pgx.Tx, error)
}

// Querier is a connection or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Once, as a query's first argument, keeps the statement out of the connection's cache.
// Use it where the text is unlikely to come again, as when it spells out the IDs of files.
const Once = pgx.QueryExecModeDescribeExec

// Run runs statements that take no parameters, in one round trip.
func Run(ctx context.Context, tx pgx.Tx, statements ...string) error {
	return tx.Conn().PgConn().Exec(ctx, strings.Join(statements, ";\n")).Close()
}

// Surveying is the planner's settings for statements that read whole tables and journals.
// Rows that are not committed have no statistics, so without it the planner may choose
// a nested loop over millions of them.
const Surveying = "set local jit = off; set local enable_nestloop = off; set local work_mem = '32MB'"

// Survey calls read in a transaction that has the Surveying settings, and then rolls that back.
func Survey(ctx context.Context, db Beginner, read func(tx pgx.Tx) error) error {
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback(context.WithoutCancel(ctx))
	if err := Run(ctx, tx, Surveying); err != nil {
		return err
	}
	return read(tx)
}

// HasCode reports whether an error is the server's, with an SQLSTATE.
func HasCode(err error, code string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == code
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// EscapeLike returns a LIKE pattern that matches only the text itself.
func EscapeLike(text string) string { return likeEscaper.Replace(text) }

// CompressLog has the server compress the whole pages that it copies to its write-ahead
// log, which are most of what a night's scattered changes write there. It does nothing
// if they are compressed already, or if the role may not change the setting.
// zstd would write less than lz4, but takes long enough to slow a nightly import.
func CompressLog(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `
		select set_config(name, case when 'lz4' = any(enumvals) then 'lz4' else 'on' end, false) from pg_settings
		where name = 'wal_compression' and setting = 'off' and has_parameter_privilege('wal_compression', 'set')`)
	return err
}
