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

// prepareHub sets up a new server's streams, listens for retirements, and leaves its URL where Dial finds it.
func (c Config) prepareHub(ctx context.Context, hub *bus.Server) error {
	admin := bus.Client{Credentials: filepath.Join(c.Dir, adminFile)}
	conn, err := admin.Connect(slog.New(slog.DiscardHandler), nats.InProcessServer(hub), nats.NoReconnect())
	if err != nil {
		return err
	}
	// The connection ends with the server.
	_, err = conn.Conn().Subscribe(reloadSubject, func(request *nats.Msg) {
		var failure []byte
		if err := c.reloadAccount(hub); err != nil {
			failure = []byte(err.Error())
		}
		_ = request.Respond(failure) // head office reports an answer that does not come
	})
	if err != nil {
		return err
	}
	office := &Office{Config: c, conn: conn, patience: longPatience}
	if err := office.setUpStreams(ctx, true); err != nil {
		return err
	}
	return writeFile(filepath.Join(c.Dir, urlFile), []byte(hub.ClientURL()))
}

// reloadAccount has a running hub drop and refuse the credentials that have been revoked since it started.
func (c Config) reloadAccount(hub *bus.Server) error {
	signer, err := c.signer()
	if err != nil {
		return err
	}
	claims, err := c.accountClaims(signer)
	if err != nil {
		return err
	}
	account, err := hub.LookupAccount(claims.Subject)
	if err != nil {
		return err
	}
	claims.Issuer = account.Issuer
	hub.UpdateAccountClaims(account, claims)
	return nil
}
