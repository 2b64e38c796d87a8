package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/migrations"
)

// database is the database in use.
type database struct {
	url     string
	private *cluster.Cluster // nil with --db
}

// asItIs opens the database without migrating it.
func (db database) asItIs(ctx context.Context, work func(*backup.Database) error) error {
	d, err := backup.Open(ctx, db.url, withoutPassword(db.url))
	if err != nil {
		return err
	}
	defer d.Close()
	return work(d)
}

// setUp is asItIs for the private cluster, with other processes kept from cutting in.
func (db database) setUp(ctx context.Context, work func(*backup.Database) error) error {
	return db.private.Undisturbed(ctx, func() error { return db.asItIs(ctx, work) })
}

// withDatabase keeps the private cluster running, if that is in use, while work does.
func (a *app) withDatabase(ctx context.Context, work func(database) error) error {
	return a.holdDatabase(ctx, cluster.Acquire, func(db database) error {
		if err := a.upgrade(ctx, db); err != nil {
			return err
		}
		return work(db)
	})
}

// holdDatabase is withDatabase that changes nothing in it.
func (a *app) holdDatabase(ctx context.Context, acquire func(context.Context, string) (*cluster.Cluster, error), work func(database) error) error {
	defer func() {
		for _, folder := range []string{"archive", "backups", "bus", "fleet", "POSLog", "held", "inbox", "rejects"} {
			if err := cluster.HandOver(a.DataDir, folder); err != nil {
				a.warn(err.Error())
			}
		}
	}()
	if a.DB != "" {
		return work(database{url: a.DB})
	}
	if a.DataDir == "" {
		return usageError{errors.New("there is no home folder to keep data in; set --data-dir or --db")}
	}
	private, err := acquire(ctx, a.DataDir)
	if err != nil {
		return err
	}
	err = work(database{private.URL(), private})
	if stopErr := private.Release(); stopErr != nil {
		a.warn(stopErr.Error())
	}
	return err
}

// upgrade migrates a private cluster, after a backup if an older dimp has written it.
func (a *app) upgrade(ctx context.Context, db database) error {
	if db.private == nil {
		return nil
	}
	return db.setUp(ctx, func(d *backup.Database) error {
		version, err := migrations.Version(ctx, d.Conn)
		if err != nil || version == migrations.Latest() {
			return err
		} else if version == 0 {
			return migrations.Apply(ctx, d.Conn)
		}
		// Head office being out of reach must not stop the store.
		_, _, err = a.shelf(a.Database.BackupTo).Add(ctx, d, a.Database.BackupKeep)
		if local := filepath.Join(a.DataDir, "backups"); err != nil && !errors.Is(err, backup.ErrEmpty) && a.Database.BackupTo != local {
			a.warn(fmt.Sprintf("the backup before migrating goes to %s instead: %v", local, err))
			_, _, err = a.shelf(local).Add(ctx, d, a.Database.BackupKeep)
		}
		if err != nil && !errors.Is(err, backup.ErrEmpty) {
			return fmt.Errorf("the database is not migrated, because its backup failed: %w", err)
		}
		if err := migrations.Apply(ctx, d.Conn); err != nil {
			return err
		}
		return cluster.GrantTills(ctx, d.Conn)
	})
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
