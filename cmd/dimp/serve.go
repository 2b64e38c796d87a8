package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/waiting"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run unattended: import from the inbox on schedule, raise alarms, serve the console",
		Long: `Run unattended: import from the inbox on schedule, back up, raise alarms, and
serve the console and the API.

SIGTERM ends it after the current batch. What it was doing goes on at the next start.`,
		Args: cli.Takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			log := a.logger()
			ctx := waiting.WithListener(command.Context(), func(message string) { log.Warn(message) })
			err := a.withDatabase(ctx, func(db database) error { return a.serveOn(ctx, db, log) })
			if ctx.Err() != nil {
				log.Info("stopped")
				return nil
			}
			return err
		},
	}
}

func (a *app) serveOn(ctx context.Context, db database, log *slog.Logger) error {
	if err := awaitDatabase(ctx, db, log); err != nil {
		return err
	}
	// The database is kept running past a signal, until the server has stopped.
	keepCtx, stopKeeping := context.WithCancel(context.WithoutCancel(ctx))
	waitForKeeper, err := a.keepDatabase(keepCtx, db, log)
	if err != nil {
		stopKeeping()
		return err
	}
	defer waitForKeeper()
	defer stopKeeping()

	server, err := a.newServer(ctx, db, log)
	if err != nil {
		return err
	}
	defer server.Close()
	return server.Run(ctx)
}

// awaitDatabase migrates the database once it is up. After a power cut it may be
// minutes behind dimp.
func awaitDatabase(ctx context.Context, db database, log *slog.Logger) error {
	for {
		conn, err := dimp.Connect(ctx, db.url)
		if err == nil {
			return conn.Close(ctx)
		}
		if ctx.Err() != nil || !mayBeStarting(err) {
			return err
		}
		log.Warn("waiting for the database", "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
	}
}

// mayBeStarting reports whether a failure to connect is one that waiting may end.
func mayBeStarting(err error) bool {
	const cannotConnectNow = "57P03"
	if _, isDown := errors.AsType[net.Error](err); isDown {
		return true
	}
	refusal, isRefusal := errors.AsType[*pgconn.PgError](err)
	return isRefusal && refusal.Code == cannotConnectNow
}

func (a *app) newServer(ctx context.Context, db database, log *slog.Logger) (*serve.Server, error) {
	backupJob := jobs.Job{
		Name:        "backup",
		Description: "Back the database up",
		Schedule:    a.Database.BackupSchedule,
		Run:         func(ctx context.Context) (string, error) { return a.backUp(ctx, db) },
	}
	server, err := serve.New(ctx, a.Settings, db.url, log, backupJob)
	if err != nil {
		return nil, err
	}
	server.Version = versionText()
	return server, nil
}

// withRunner sets a server up for one command, without running it. The command
// can then use the links, and run jobs itself if no dimp serve is up.
func (a *app) withRunner(ctx context.Context, work func(*jobs.Runner) error) error {
	log := slog.New(slog.NewTextHandler(a.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return a.withDatabase(ctx, func(db database) error {
		conn, err := dimp.Connect(ctx, db.url)
		if err != nil {
			return err
		}
		_ = conn.Close(ctx) // it was only for the migrations

		server, err := a.newServer(ctx, db, log)
		if err != nil {
			return err
		}
		defer server.Close()
		if err := server.Runner.Declare(ctx, false); err != nil {
			return err
		}
		return work(server.Runner)
	})
}
