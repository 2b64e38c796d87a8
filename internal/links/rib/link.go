// Package rib exchanges shipment messages with a bus. It publishes ASNOut and
// POSchedule for receiving schedules, and makes fiscal documents of ShipInfo.
package rib

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/links"
)

// Config is the link's settings.
type Config struct {
	Enabled bool
	// Bus is an existing one. With no URL, dimp serve runs its own.
	Bus                            bus.Client
	Listen, Token, TLSCert, TLSKey string
	Retention                      time.Duration
	Inbox, Outbox, Provider        string
	Schedule                       jobs.Schedule
	MaxAttempts                    int
	RetryDelay                     time.Duration
	// DirectOptional takes a distro with no consumer_direct as N.
	DirectOptional bool
}

// Link is the RIB link of one server.
type Link struct {
	links.Env
	Config
}

// New returns the link. It is on if it is enabled, or given a bus or a folder.
func New(env links.Env, c Config) *Link {
	c.Enabled = c.Enabled || c.Bus.URL+c.Inbox+c.Outbox != ""
	return &Link{env, c}
}

// Jobs returns those that the settings call for.
func (l *Link) Jobs() (all []jobs.Job) {
	if l.Inbox != "" {
		all = append(all, jobs.Job{Name: "rib-inbox", Description: "Consume the message files in the folder", Schedule: l.Schedule, Run: l.consumeInbox})
	}
	if l.Provider != "" {
		all = append(all, jobs.Job{Name: "rib-fiscal", Description: "Hand fiscal documents to the provider, and record its answers", Schedule: l.Schedule, Run: l.handOver})
	}
	return all
}

const streamName = "RIB"

// ensureStream has the bus remember IDs for a week, so that a message which is
// published again after a crash is stored once.
func (l *Link) ensureStream(ctx context.Context, conn *bus.Conn, update bool) (jetstream.Stream, error) {
	const week = 7 * 24 * time.Hour
	return conn.Ensure(ctx, jetstream.StreamConfig{Name: streamName, Subjects: []string{"rib.>"}, MaxAge: l.Retention, Duplicates: min(week, cmp.Or(l.Retention, week))}, update)
}

// Connect reaches the bus, which it starts unless there is a URL. Call done after use.
func (l *Link) Connect(more ...nats.Option) (conn *bus.Conn, done func(), err error) {
	stop := func() {}
	if l.Token != "" {
		more = append(more, nats.Token(l.Token))
	}
	if l.Bus.URL == "" {
		o := bus.Options{Listen: l.Listen, Dir: filepath.Join(l.DataDir, "bus"), Log: l.Log}
		if l.Token != "" {
			o.Secure = func(o *server.Options) { o.Authorization = l.Token }
		}
		if !bus.IsLoopback(l.Listen) {
			o.TLSCert, o.TLSKey = l.TLSCert, l.TLSKey
		}
		embedded, err := bus.Start(o)
		if err != nil {
			return nil, nil, fmt.Errorf("rib_listen: %w", err)
		}
		l.Log.Info("bus listening", "address", embedded.Addr().String())
		stop, more = embedded.Stop, append(more, nats.InProcessServer(embedded))
	}
	if conn, err = l.Bus.Connect(l.Log, more...); err != nil {
		stop()
		return nil, nil, err
	}
	return conn, func() { conn.Close(); stop() }, nil
}

// Serve publishes, consumes and retries until ctx ends.
func (l *Link) Serve(ctx context.Context) error {
	if !l.Enabled {
		return nil
	}
	conn, done, err := l.Connect(bus.Lasting)
	if err != nil {
		return err
	}
	defer done()
	var loops sync.WaitGroup
	loops.Go(func() { l.repeat(ctx, "consuming", func() error { return l.subscribe(ctx, conn) }) })
	loops.Go(func() { l.repeat(ctx, "retrying", func() error { return l.retryDue(ctx) }) })
	l.repeat(ctx, "publishing", func() error {
		_, err := l.Publish(ctx, conn)
		return err
	})
	loops.Wait()
	return nil
}

// repeat raises an alarm if work goes on failing.
func (l *Link) repeat(ctx context.Context, what string, work func() error) {
	const pause, patience = 500 * time.Millisecond, 120
	for failures := 0; ctx.Err() == nil; {
		began := time.Now()
		if err := work(); err == nil || ctx.Err() != nil || time.Since(began) > time.Minute {
			failures = 0
		} else if failures++; failures == 1 {
			l.Log.Warn("rib: "+what+" is interrupted", "error", err)
		} else if failures%patience == 0 {
			l.Bell.Raise(ctx, alarm.Alarm{Kind: "rib_interrupted", Subject: what, Lasting: true, Message: fmt.Sprintf("%s messages does not work: %v", what, err)})
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
