package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/bus"
)

// Office is head office's end of the fleet. It enrols stores, publishes bundles, gives orders and reads the reports.
type Office struct {
	Config
	conn    *bus.Conn
	streams map[string]jetstream.Stream
	// patience is how long it waits for one answer of the hub.
	patience time.Duration
}

// Dial connects as head office. If Dir is a hub's own, it needs no URL and no credentials.
func (c Config) Dial(ctx context.Context, log *slog.Logger) (*Office, error) {
	return c.dial(ctx, log, longPatience)
}

// DialBriefly is Dial for a person who waits. If the hub hangs, then or later, the office says so within seconds.
func (c Config) DialBriefly(ctx context.Context, log *slog.Logger) (*Office, error) {
	return c.dial(ctx, log, shortPatience)
}

func (c Config) dial(ctx context.Context, log *slog.Logger, patience time.Duration) (*Office, error) {
	if c.Bus.URL == "" {
		ownURL, err := os.ReadFile(filepath.Join(c.Dir, urlFile))
		if err != nil {
			return nil, invalid("no hub has run in this data directory; give --fleet-url")
		}
		c.Bus.URL = string(ownURL)
	}
	if c.Bus.Credentials == "" {
		admin := filepath.Join(c.Dir, adminFile)
		if _, err := os.Stat(admin); err == nil {
			c.Bus.Credentials = admin
		}
	}
	store, err := c.Holder()
	if err != nil {
		return nil, err
	}
	if store != "" {
		return nil, fmt.Errorf("%s is the credentials of store %s, and this needs head office's", c.Bus.Credentials, store)
	}
	// A cluster's servers are tried in turn, and share the time.
	servers := time.Duration(strings.Count(c.Bus.URL, ",") + 1)
	conn, err := c.connect(log, nats.Timeout(max(patience/servers, time.Second)))
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return nil, noAnswer(failure)
	}
	if err != nil {
		return nil, err
	}
	o := &Office{Config: c, conn: conn, patience: patience}
	if err := o.setUpStreams(ctx, false); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// Close ends the connection.
func (o *Office) Close() { o.conn.Close() }

// setUpStreams makes the streams that are missing. With update, the others get the retention of the settings.
func (o *Office) setUpStreams(ctx context.Context, update bool) error {
	configs := []jetstream.StreamConfig{
		withSecretInput(jetstream.StreamConfig{Name: orderStream, MaxAge: orderRetention}),
		withSecretInput(jetstream.StreamConfig{Name: contentStream, MaxAge: o.Retention}),
		{
			Name:       reportStream,
			MaxAge:     max(2*o.Retention, 24*time.Hour),
			MaxMsgSize: maxReportSize,
			Subjects:   []string{"fleet.report.*.*.*", "fleet.canary.*.*"},
		},
		{Name: storeStream, MaxMsgSize: maxReportSize, Subjects: []string{"fleet.store.*.*"}},
	}
	o.streams = map[string]jetstream.Stream{}
	for _, config := range configs {
		config.AllowDirect = true
		config.MaxMsgsPerSubject = 1
		err := o.retry(ctx, func(ctx context.Context) (err error) {
			o.streams[config.Name], err = o.conn.Stream(ctx, config.Name)
			return err
		})
		if errors.Is(err, jetstream.ErrStreamNotFound) || err == nil && update {
			// The hub has answered, and a cluster may need some time to make a stream.
			err = retryFor(ctx, longPatience, func(ctx context.Context) (err error) {
				o.streams[config.Name], err = o.conn.Ensure(ctx, config, update)
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withSecretInput has a stream take messages on fleet.SECRET.X, and store them as fleet.X.
// NATS lets a client have its answers sent to any subject, so without the secret a store
// could write into a stream that only head office may.
func withSecretInput(config jetstream.StreamConfig) jetstream.StreamConfig {
	input := "fleet." + rand.Text() + ".>"
	config.Subjects = []string{input}
	config.SubjectTransform = &jetstream.SubjectTransformConfig{Source: input, Destination: "fleet.>"}
	return config
}

// inputSubject returns where to publish a message that a stream with a secret input is to store under a subject.
func (o *Office) inputSubject(stream, subject string) string {
	input := o.streams[stream].CachedInfo().Config.Subjects[0]
	return strings.TrimSuffix(input, ">") + strings.TrimPrefix(subject, "fleet.")
}

// Enrol makes a store known, and returns new credentials for it.
func (o *Office) Enrol(ctx context.Context, store string) (credentials []byte, _ error) {
	if store == allStores {
		return nil, invalid("%s stands for all stores; enrol each by its own ID", allStores)
	}
	signer, err := o.signer()
	if err != nil {
		return nil, err
	}
	member, err := o.newUser(signer, func(claims *jwt.UserClaims) {
		claims.Name = store
		claims.Tags = jwt.TagList{storeTag}
		claims.Permissions = permissions(store)
	})
	if err != nil {
		return nil, err
	}
	if err := writeFile(filepath.Join(o.Dir, enrolledDir, store+"."+member.publicKey), nil); err != nil {
		return nil, err
	}
	err = o.retry(ctx, func(ctx context.Context) error {
		return putJSON(ctx, o.conn, "fleet.store."+store+"."+enrolled, heartbeat{})
	})
	return member.credentials, err
}

// lastHeartbeat is a store's latest heartbeat. It is zero for a store that has only been enrolled.
type lastHeartbeat struct {
	heartbeat
	at time.Time
}

// roster is the stores that the hub knows of.
type roster struct {
	// members are those that are enrolled or have been heard from, by ID.
	members map[string]lastHeartbeat
	// retired stores are no members, even if they still send heartbeats, until they are enrolled again.
	retired map[string]bool
}

func (r roster) has(store string) bool {
	_, isMember := r.members[store]
	return isMember
}

func (o *Office) readStores(ctx context.Context) (roster, error) {
	r := roster{members: map[string]lastHeartbeat{}, retired: map[string]bool{}}
	err := o.scan(ctx, storeStream, "fleet.store.*.*", time.Time{}, func(m message) {
		store, kind := m.tokens[2], m.tokens[3]
		if m.genuine && (kind == retired || kind == enrolled) {
			r.retired[store] = kind == retired
		}
		if r.retired[store] {
			delete(r.members, store)
			return
		}
		beat, ok := decodeFromStore[heartbeat](m)
		if !ok {
			return
		}
		if beat.Every > 0 {
			r.members[store] = lastHeartbeat{heartbeat: beat, at: m.Time}
		} else if !r.has(store) {
			r.members[store] = lastHeartbeat{}
		}
	})
	return r, err
}
