package main

import (
	"context"
	"log/slog"
	"net"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/cluster"
)

func (a *app) clusterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cluster",
		Short: "Look after the private cluster",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(&cobra.Command{
		Use:   "run",
		Short: "Keep the private cluster running, and do nothing else",
		Long: `Keep the private cluster running and open to tills, until stopped. As a service of
its own, this lets dimp serve restart without stopping the tills.`,
		Args: cli.Takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error { return a.runCluster(command.Context()) },
	})
	return command
}

func (a *app) runCluster(ctx context.Context) error {
	log := a.logger()
	if a.DB != "" { // not an error, so that the service needs no disabling
		log.Info("db names another server, so there is no private cluster to keep")
		return notifySystemd()
	}
	host := func(ctx context.Context, dataDir string) (*cluster.Cluster, error) {
		entrance, err := a.TillEntrance()
		if err != nil {
			return nil, cli.UsageError{Err: err}
		}
		return cluster.Host(ctx, dataDir, entrance)
	}
	err := a.holdDatabase(ctx, host, func(db database) error {
		if err := a.upgrade(ctx, db); err != nil {
			return err
		}
		wait, err := a.keepDatabase(ctx, db, log)
		if err != nil {
			return err
		}
		log.Info("the private cluster is running")
		if err := notifySystemd(); err != nil {
			log.Warn("systemd was not told", "error", err)
		}
		wait()
		return nil
	})
	if ctx.Err() != nil {
		return nil // being stopped is how it ends
	}
	return err
}

// notifySystemd says that this unit is ready, so that systemd starts the units that wait for it.
func notifySystemd() error {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Write([]byte("READY=1"))
	return err
}

// keepDatabase is for long-running commands. It opens the private cluster to the tills, and
// returns. Until ctx ends, a goroutine restarts the cluster if it dies. wait waits for that goroutine.
func (a *app) keepDatabase(ctx context.Context, db database, log *slog.Logger) (wait func(), err error) {
	entrance, err := a.TillEntrance()
	if err != nil {
		return nil, cli.UsageError{Err: err}
	}
	if db.private == nil {
		return func() {}, nil
	}
	if a.Database.TillListen != "" {
		err := db.setUp(ctx, func(d *backup.Database) error { return cluster.AdmitTills(ctx, d.Conn, a.Database.TillPassword) })
		if err != nil {
			return nil, err
		}
	}
	address, err := db.private.Listen(ctx, entrance)
	if err != nil {
		return nil, err
	}
	if address != "" {
		log.Info("tills can connect", "address", address)
	}
	var keeper sync.WaitGroup
	keeper.Go(func() { db.private.Keep(ctx, log) })
	return keeper.Wait, nil
}
