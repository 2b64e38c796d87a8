// Package database turns a PostgreSQL URL into connections.
package database

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Config returns dimp's settings for the database at a URL.
func Config(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's own message would show the URL, and may miss its password.
		return nil, fmt.Errorf("the database URL is not valid; it must look like %s", "postgres://user@host:5432/database")
	}
	c := config.ConnConfig
	c.RuntimeParams["client_encoding"] = "UTF8"
	if c.RuntimeParams["application_name"] == "" {
		c.RuntimeParams["application_name"] = "dimp"
	}
	const patience = 30 * time.Second
	if c.ConnectTimeout == 0 {
		c.ConnectTimeout = patience
	}
	// Without these the server would keep the locks of a client whose cable is cut for hours.
	for name, value := range map[string]string{"tcp_keepalives_idle": "60", "tcp_keepalives_interval": "10", "client_connection_check_interval": "5s"} {
		if c.RuntimeParams[name] == "" {
			c.RuntimeParams[name] = value
		}
	}
	return config, nil
}

// Pool returns a pool that connects when it is first used.
func Pool(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := Config(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = max(config.MaxConns, 8)
	return pgxpool.NewWithConfig(ctx, config)
}
