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
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/serve"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run unattended: import from the inbox on schedule, raise alarms, serve the console",
		Long: `Run unattended: import from the inbox on schedule, back up, raise alarms, and
serve the console and the API.

SIGTERM ends it after the current batch. What it was doing goes on at the next start.`,
		Args: takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, log := command.Context(), a.logger()
			err := a.withDatabase(ctx, func(db database) error {
				if err := awaitDatabase(ctx, db, log); err != nil {
					return err
				}
				keeping, letGo := context.WithCancel(context.WithoutCancel(ctx))
				defer letGo()
				wait, err := a.keepDatabase(keeping, db, log)
				if err != nil {
					return err
				}
				defer wait()
				defer letGo()
				return a.withServerOn(ctx, db, log, func(s *serve.Server) error { return s.Run(ctx) })
			})
			if ctx.Err() != nil {
				log.Info("stopped")
				return nil
			}
			return err
		},
	}
}

// awaitDatabase migrates the database once it is up. After a power cut it may be
// minutes behind dimp.
func awaitDatabase(ctx context.Context, db database, log *slog.Logger) error {
	for {
		conn, err := dimp.Connect(ctx, db.url)
		if err == nil {
			return conn.Close(ctx)
		}
		const cannotConnectNow = "57P03"
		_, down := errors.AsType[net.Error](err)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !down && (!ok || refusal.Code != cannotConnectNow) || ctx.Err() != nil {
			return err
		}
		log.Warn("waiting for the database", "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
	}
}

func (a *app) withServerOn(ctx context.Context, db database, log *slog.Logger, work func(*serve.Server) error) error {
	s, err := serve.New(ctx, a.Settings, db.url, log, jobs.Job{
		Name: "backup", Description: "Back the database up", Schedule: a.Database.BackupSchedule,
		Run: func(ctx context.Context) (string, error) { return a.backUp(ctx, db) },
	})
	if err != nil {
		return err
	}
	defer s.Close()
	s.Version = versionText()
	return work(s)
}
