package main

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/cluster"
)

// database is the database in use.
type database struct {
	url     string
	private *cluster.Cluster // nil with --db
}

// withDatabase keeps the private cluster running, if that is in use, while work does.
func (a *app) withDatabase(ctx context.Context, work func(database) error) error {
	if a.DB != "" {
		return work(database{url: a.DB})
	}
	if a.DataDir == "" {
		return usageError{errors.New("there is no home folder to keep data in; set --data-dir or --db")}
	}
	private, err := cluster.Acquire(ctx, a.DataDir)
	if err != nil {
		return err
	}
	err = work(database{private.URL(), private})
	if stopErr := private.Release(); stopErr != nil {
		a.warn(stopErr.Error())
	}
	return err
}

func (a *app) withConnection(ctx context.Context, work func(*pgx.Conn) error) error {
	return a.withDatabase(ctx, func(db database) error {
		conn, err := dimp.Connect(ctx, db.url)
		if err != nil {
			return err
		}
		defer conn.Close(context.WithoutCancel(ctx))
		return work(conn)
	})
}
