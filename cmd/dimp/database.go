package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/cluster"
	sessions "github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/migrations"
)

// database is the database in use.
type database struct {
	url     string
	private *cluster.Cluster // nil with --db
}

// asItIs opens the database without migrating it.
func (db database) asItIs(ctx context.Context, work func(*backup.Database) error) error {
	opened, err := backup.Open(ctx, db.url, withoutPassword(db.url))
	if err != nil {
		return err
	}
	defer opened.Close()
	return work(opened)
}

// setUp is asItIs for the private cluster, with other processes kept from cutting in.
func (db database) setUp(ctx context.Context, work func(*backup.Database) error) error {
	return db.private.Undisturbed(ctx, func() error { return db.asItIs(ctx, work) })
}

// withDatabase calls work with the database. If that is the private cluster, it
// is migrated first, and kept running until work returns.
func (a *app) withDatabase(ctx context.Context, work func(database) error) error {
	return a.holdDatabase(ctx, cluster.Acquire, func(db database) error {
		if err := a.upgrade(ctx, db); err != nil {
			return err
		}
		return work(db)
	})
}

// acquirer starts or joins the private cluster of a data directory.
type acquirer func(ctx context.Context, dataDir string) (*cluster.Cluster, error)

// holdDatabase is withDatabase without the migration.
func (a *app) holdDatabase(ctx context.Context, acquire acquirer, work func(database) error) error {
	defer a.handOverFolders()
	if a.DB != "" {
		return database{url: a.DB}.watch(ctx, work)
	}
	if a.DataDir == "" {
		return cli.Usagef("there is no home folder to keep data in; set --data-dir or --db")
	}
	private, err := acquire(ctx, a.DataDir)
	if err != nil {
		return err
	}
	err = database{private.URL(), private}.watch(ctx, work)
	if stopErr := private.Release(); stopErr != nil {
		a.warn(stopErr.Error())
	}
	return err
}

// watch calls work, and meanwhile says whom it waits for in the database.
func (db database) watch(ctx context.Context, work func(database) error) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { sessions.TellOfBlockers(ctx, db.url) })
	return work(db)
}

// handOverFolders gives what a run as root has written to the data directory's owner.
func (a *app) handOverFolders() {
	folders := []string{"archive", "backups", "erasures", "fleet", "held", "inbox", "rejects", "uploads"}
	for _, link := range a.Links {
		folders = append(folders, link.About().Folders...)
	}
	for _, folder := range folders {
		if err := cluster.HandOver(a.DataDir, folder); err != nil {
			a.warn(err.Error())
		}
	}
}

// upgrade migrates a private cluster, after a backup if an older dimp has written it.
func (a *app) upgrade(ctx context.Context, db database) error {
	if db.private == nil {
		return nil
	}
	return db.setUp(ctx, func(opened *backup.Database) error {
		version, err := migrations.Version(ctx, opened.Conn)
		if err != nil || version == migrations.Latest() {
			return err
		}
		if version == 0 {
			return migrations.Apply(ctx, opened.Conn)
		}
		if err := a.backUpBeforeMigrating(ctx, opened); err != nil {
			return fmt.Errorf("the database is not migrated, because its backup failed: %w", err)
		}
		if err := migrations.Apply(ctx, opened.Conn); err != nil {
			return err
		}
		return cluster.GrantTills(ctx, opened.Conn)
	})
}

// backUpBeforeMigrating falls back on the data directory, since head office being
// out of reach must not stop the store.
func (a *app) backUpBeforeMigrating(ctx context.Context, opened *backup.Database) error {
	backUpTo := func(location string) error {
		_, _, err := a.backupLocation(location).Add(ctx, opened, a.Database.BackupKeep)
		if errors.Is(err, backup.ErrEmpty) {
			return nil
		}
		return err
	}
	local := filepath.Join(a.DataDir, "backups")
	err := backUpTo(a.Database.BackupTo)
	if err == nil || a.Database.BackupTo == local {
		return err
	}
	a.warn(fmt.Sprintf("the backup before migrating goes to %s instead: %v", local, err))
	return backUpTo(local)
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

// lockImports waits for a running import, and says so. No other starts until the connection is closed.
func (a *app) lockImports(ctx context.Context, conn *pgx.Conn) error {
	options, done := a.withProgress(a.Import)
	defer done()
	return importlog.Lock(ctx, conn, func() { options.Progress(dimp.Progress{Waiting: true}) })
}
