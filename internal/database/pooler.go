package database

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrSharedSessions says that a pooler gives one session to several clients.
var ErrSharedSessions = errors.New("the database is behind a pooler in transaction mode, where an import's lock would outlive dimp; " +
	"give dimp a pool with pool_mode=session, or the URL of PostgreSQL itself")

// soundPoolers has the addresses that have passed refuseSharedSessions.
var soundPoolers sync.Map

// refuseSharedSessions finds out whether a connection keeps its session, by having a second one take it away.
func refuseSharedSessions(ctx context.Context, conn *pgconn.PgConn, config *pgconn.Config) error {
	address := fmt.Sprintln(config.Host, config.Port, config.Database, config.User)
	if _, isSound := soundPoolers.Load(address); isSound {
		return nil
	}
	before, err := backendOf(ctx, conn, "")
	if err != nil || before == fmt.Sprint(conn.PID()) { // a pooler makes up the ID that it tells its client
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	second, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer second.Close(ctx)
	taken, err := backendOf(ctx, second, "begin;")
	if err != nil {
		return fmt.Errorf("the pooler gives dimp no second session; it needs pool_mode=session, and a pool_size of 30 or more: %w", err)
	}
	defer func() { _ = second.Exec(ctx, "rollback").Close() }() // so that the pooler can use that session again
	if taken == before {
		return ErrSharedSessions
	}
	after, err := backendOf(ctx, conn, "")
	if err != nil {
		return err
	}
	if after != before {
		return ErrSharedSessions
	}
	soundPoolers.Store(address, true)
	return nil
}

// backendOf runs some statements, and returns the ID of the server's process that has run them.
func backendOf(ctx context.Context, conn *pgconn.PgConn, statements string) (string, error) {
	results, err := conn.Exec(ctx, statements+"select pg_backend_pid()").ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}
