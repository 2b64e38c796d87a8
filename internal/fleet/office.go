package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/links"
)

// Office is head office's end.
type Office struct {
	Config
	conn    *bus.Conn
	streams map[string]jetstream.Stream
}

// Dial connects as head office. In a hub's own Dir, it knows the URL and has credentials.
func (c Config) Dial(ctx context.Context, log *slog.Logger) (*Office, error) {
	if c.Bus.URL == "" {
		own, err := os.ReadFile(filepath.Join(c.Dir, urlFile))
		if c.Bus.URL = string(own); err != nil {
			return nil, links.Refuse(links.ErrInvalid, "no hub has run in this data directory; give --fleet-url")
		}
	}
	if admin := filepath.Join(c.Dir, adminFile); c.Bus.Credentials == "" {
		if _, err := os.Stat(admin); err == nil {
			c.Bus.Credentials = admin
		}
	}
	if store, err := c.Holder(); err != nil {
		return nil, err
	} else if store != "" {
		return nil, fmt.Errorf("%s is the credentials of store %s, and this needs head office's", c.Bus.Credentials, store)
	}
	conn, err := c.connect(log)
	if err != nil {
		return nil, err
	}
	o := &Office{Config: c, conn: conn}
	if err := o.setUp(ctx, false); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// Close ends the connection.
func (o *Office) Close() { o.conn.Close() }

// setUp makes the streams that are missing. With update, all get today's retention.
func (o *Office) setUp(ctx context.Context, update bool) error {
	o.streams = map[string]jetstream.Stream{}
	for _, config := range []jetstream.StreamConfig{
		{Name: orderStream, MaxAge: orderRetention},
		{Name: contentStream, MaxAge: o.Retention},
		{Name: reportStream, MaxAge: max(2*o.Retention, 24*time.Hour), MaxMsgSize: 4096, Subjects: []string{"fleet.report.*.*.*", "fleet.canary.*.*"}},
		{Name: storeStream, MaxMsgSize: 4096, Subjects: []string{"fleet.store.*.*"}},
	} {
		if config.AllowDirect, config.MaxMsgsPerSubject = true, 1; config.Subjects == nil {
			// A way in that no store can guess, and so cannot have an answer sent to.
			config.Subjects = []string{"fleet." + rand.Text() + ".>"}
			config.SubjectTransform = &jetstream.SubjectTransformConfig{Source: config.Subjects[0], Destination: "fleet.>"}
		}
		if err := persist(ctx, func(ctx context.Context) (err error) {
			o.streams[config.Name], err = o.conn.Ensure(ctx, config, update)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// wayIn returns the subject to publish to, for a message to be stored under another.
func (o *Office) wayIn(stream, subject string) string {
	return strings.TrimSuffix(o.streams[stream].CachedInfo().Config.Subjects[0], ">") + strings.TrimPrefix(subject, "fleet.")
}

// Enrol makes a store known, and returns new credentials for it.
func (o *Office) Enrol(ctx context.Context, store string) (credentials []byte, _ error) {
	if store == all {
		return nil, links.Refuse(links.ErrInvalid, "%s stands for all stores; enrol each by its own ID", all)
	}
	signer, err := o.signer(false)
	if err != nil {
		return nil, err
	}
	var key string
	if _, credentials, err = o.issue(signer, func(u *jwt.UserClaims) {
		key, u.Name, u.Tags, u.Permissions = u.Subject, store, jwt.TagList{storeTag}, permissions(store)
	}); err == nil {
		err = writeFile(filepath.Join(o.Dir, enrolledDir, store+"."+key), nil)
	}
	if err != nil {
		return nil, err
	}
	return credentials, persist(ctx, func(ctx context.Context) error {
		return put(ctx, o.conn, "fleet.store."+store+".enrolled", heartbeat{})
	})
}

// Retire forgets a store, and returns the public keys of its credentials. A hub
// refuses them from its next start.
func (o *Office) Retire(ctx context.Context, store string) (keys []string, _ error) {
	enrolled, _ := filepath.Glob(filepath.Join(o.Dir, enrolledDir, store+".*")) // an ID has nothing special to a pattern
	stores, err := o.stores(ctx)
	if _, known := stores[store]; err == nil && !known && enrolled == nil {
		return nil, links.Refuse(links.ErrNotFound, "the fleet has no store %s", store)
	}
	keys = []string{}
	for _, path := range enrolled {
		keys = append(keys, strings.TrimPrefix(filepath.Ext(path), "."))
		err = errors.Join(err, files.MakeDir(filepath.Join(o.Dir, retiredDir)), files.Rename(path, filepath.Join(o.Dir, retiredDir, filepath.Base(path))))
	}
	return keys, errors.Join(err, o.streams[storeStream].Purge(ctx, jetstream.WithPurgeSubject("fleet.store."+store+".*")))
}

// sighting is a store's latest heartbeat.
type sighting struct {
	heartbeat
	at time.Time
}

// stores returns those that are enrolled or have been heard from.
func (o *Office) stores(ctx context.Context) (map[string]sighting, error) {
	stores := map[string]sighting{}
	return stores, scan(ctx, o.conn, storeStream, "fleet.store.*.*", time.Time{}, func(s stored) {
		if beat, ok := says[heartbeat](s); ok && beat.Every > 0 {
			stores[s.tokens[2]] = sighting{beat, s.Time}
		} else if _, known := stores[s.tokens[2]]; ok && !known {
			stores[s.tokens[2]] = sighting{}
		}
	})
}
