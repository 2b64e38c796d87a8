// Package database turns a PostgreSQL URL into connections.
package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// connectTimeout holds unless the URL sets another.
const connectTimeout = 30 * time.Second

// leastPoolSize is how many connections a pool may open, unless the URL or the machine allows more.
const leastPoolSize = 8

// ErrURL stands in for the parser's own error, which would show the URL and may not hide its password.
var ErrURL = errors.New("the database URL is not valid; it must look like postgres://user@host:5432/database")

// Config returns dimp's settings for the database at a URL.
func Config(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, ErrURL
	}
	c := config.ConnConfig
	if c.ConnectTimeout == 0 {
		c.ConnectTimeout = connectTimeout
	}
	c.RuntimeParams["client_encoding"] = "UTF8"
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "dimp")
	plain := c.Config.Copy()
	c.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		if err := refuseSharedSessions(ctx, conn, plain); err != nil {
			return err
		}
		return conn.Exec(ctx, DefaultsSQL(plain.RuntimeParams)).Close()
	}
	return config, nil
}

// Connect opens one connection.
func Connect(ctx context.Context, url string) (*pgx.Conn, error) {
	config, err := Config(url)
	if err != nil {
		return nil, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if errors.Is(err, ErrSharedSessions) {
		return nil, ErrSharedSessions
	}
	if err != nil {
		return nil, fmt.Errorf("the database cannot be reached: %w", err)
	}
	return conn, nil
}

// Pool returns a pool that connects when it is first used.
func Pool(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := Config(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = max(config.MaxConns, leastPoolSize)
	return pgxpool.NewWithConfig(ctx, config)
}

// Text makes a string fit for a text column, which takes no NUL and only valid UTF-8.
func Text(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "?")
}
