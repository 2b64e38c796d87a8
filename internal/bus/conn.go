package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Client says how to reach a bus.
type Client struct {
	// URL may list several servers, with commas between them.
	URL string
	// Credentials is a .creds file, and CA is a file of the authorities to trust.
	Credentials, CA string
	// Replicas is how many copies a new stream has. 0 means 3 in a cluster, and otherwise 1.
	Replicas int
}

// Conn is a connection that reconnects by itself. While it is down, what is sent fails at once.
type Conn struct {
	jetstream.JetStream
	replicas int
}

// Patience is how long an answer may take.
const Patience = 10 * time.Second

// Connect fails if the bus cannot be reached now.
func (c Client) Connect(log *slog.Logger, more ...nats.Option) (*Conn, error) {
	options := []nats.Option{
		nats.Name("dimp"),
		nats.Timeout(30 * time.Second),
		nats.PingInterval(30 * time.Second),
		nats.MaxReconnects(-1),    // never give up
		nats.ReconnectBufSize(-1), // keep nothing to send later
		nats.ReconnectWait(500 * time.Millisecond),
		nats.ReconnectJitter(time.Second, 10*time.Second),
		nats.IgnoreAuthErrorAbort(),
		nats.NoCallbacksAfterClientClose(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("bus", "message", err) }),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("the bus is out of reach", "error", err) }),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info("the bus is in reach again") }),
	}
	if c.Credentials != "" {
		options = append(options, nats.UserCredentials(c.Credentials))
	}
	if c.CA != "" {
		options = append(options, nats.RootCAs(c.CA))
	}
	conn, err := nats.Connect(c.URL, append(options, more...)...)
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		err = malformed.Err // without the URL, which may have a secret
	}
	if err != nil {
		return nil, fmt.Errorf("the bus cannot be reached: %w", err)
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(Patience), jetstream.WithPublishAsyncTimeout(Patience))
	return &Conn{js, c.Replicas}, err
}

// Lasting is an option that has Connect go on trying in the background, instead of failing.
var Lasting = nats.RetryOnFailedConnect(true)

// Close ends the connection.
func (c *Conn) Close() { c.Conn().Close() }

// Up returns an error while the connection is down.
func (c *Conn) Up() error {
	if conn := c.Conn(); !conn.IsConnected() {
		return errors.Join(errors.New("the bus is out of reach"), conn.LastError())
	}
	return nil
}

// Ensure makes a stream if it is missing. With update, one that is there gets the configuration.
func (c *Conn) Ensure(ctx context.Context, config jetstream.StreamConfig, update bool) (jetstream.Stream, error) {
	config.Replicas = c.replicas
	if c.replicas == 0 && c.Conn().ConnectedClusterName() != "" {
		config.Replicas = 3
	}
	stream, err := c.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) || err == nil && update {
		stream, err = c.CreateOrUpdateStream(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("set the stream %s up: %w", config.Name, err)
	}
	return stream, nil
}
