package fleet

import (
	"context"
	"log/slog"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/dimp/dimp/internal/bus"
)

// StartHub starts an embedded server with the fleet's streams. On loopback it asks
// for no credentials, unless requireCredentials is set.
func (c Config) StartHub(ctx context.Context, options bus.Options, requireCredentials bool) (*bus.Server, error) {
	// The embedded server has its own key, whatever the settings say of an existing cluster.
	c.SigningKey = ""
	c.Account = ""
	admitAnonymous := !requireCredentials && bus.IsLoopback(options.Listen)
	secure, err := c.Secure(admitAnonymous)
	if err != nil {
		return nil, err
	}
	options.Secure = secure
	options.Dir = filepath.Join(c.Dir, "hub")
	hub, err := bus.Start(options)
	if err != nil {
		return nil, err
	}
	if err := c.prepareHub(ctx, hub); err != nil {
		hub.Stop()
		return nil, err
	}
	return hub, nil
}

// prepareHub sets up a new server's streams, and leaves its URL where Dial finds it.
func (c Config) prepareHub(ctx context.Context, hub *bus.Server) error {
	admin := bus.Client{Credentials: filepath.Join(c.Dir, adminFile)}
	conn, err := admin.Connect(slog.New(slog.DiscardHandler), nats.InProcessServer(hub))
	if err != nil {
		return err
	}
	defer conn.Close()
	office := &Office{Config: c, conn: conn, patience: longPatience}
	if err := office.setUpStreams(ctx, true); err != nil {
		return err
	}
	return writeFile(filepath.Join(c.Dir, urlFile), []byte(hub.ClientURL()))
}
