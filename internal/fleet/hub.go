package fleet

import (
	"context"
	"log/slog"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/dimp/dimp/internal/bus"
)

// StartHub starts an embedded server with the fleet's streams. On loopback it asks
// for no credentials, unless closed is set.
func (c Config) StartHub(ctx context.Context, options bus.Options, closed bool) (_ *bus.Server, err error) {
	c.SigningKey, c.Account, options.Dir = "", "", filepath.Join(c.Dir, "hub")
	if options.Secure, err = c.Secure(!closed && bus.IsLoopback(options.Listen)); err != nil {
		return nil, err
	}
	hub, err := bus.Start(options)
	if err != nil {
		return nil, err
	}
	conn, err := bus.Client{Credentials: filepath.Join(c.Dir, adminFile)}.Connect(slog.New(slog.DiscardHandler), nats.InProcessServer(hub))
	if err == nil {
		defer conn.Close()
		err = (&Office{Config: c, conn: conn}).setUp(ctx, true)
	}
	if err == nil {
		err = writeFile(filepath.Join(c.Dir, urlFile), []byte(hub.ClientURL()))
	}
	if err != nil {
		hub.Stop()
		return nil, err
	}
	return hub, nil
}
