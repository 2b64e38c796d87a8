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
	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/settings/value"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/retry"
)

const (
	defaultMaxAttempts = 5
	// busFolder is where in the data directory the link's own bus keeps its messages.
	busFolder = "bus"
)

// Config is the link's settings. DeclareSettings says what each means.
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

// Link is the RIB link of one server. It is a links.Link.
type Link struct {
	links.Env
	Config
}

// About describes the link.
func (l *Link) About() links.About {
	return links.About{Name: "rib", Title: "Shipment messages", Note: "RIB", Folders: []string{busFolder}}
}

// DeclareSettings declares the rib_ settings.
func (l *Link) DeclareSettings(f *pflag.FlagSet) {
	f.BoolVar(&l.Enabled, "rib-enabled", false, "publish and consume in dimp serve; a URL or a folder does so too")
	f.StringVar(&l.Bus.URL, "rib-url", "", "`URL` of a NATS server or cluster (default: dimp serve runs its own)")
	f.StringVar(&l.Listen, "rib-listen", "127.0.0.1:4222",
		"`address` of its own; away from loopback it needs rib_token, tls_cert and tls_key")
	f.StringVar(&l.Token, "rib-token", "", "the bus's `token`")
	f.Var(value.Path(&l.Bus.Credentials), "rib-credentials", "NATS credentials `file`")
	f.Var(value.Path(&l.Bus.CA), "rib-ca", "`file` of certificates that the bus is checked against (default: the system's)")
	f.Var(value.Count(&l.Bus.Replicas, 0), "rib-replicas", "copies of a new stream (default: 3 in a cluster)")
	f.Var(value.Duration(&l.Retention, 30*value.Day), "rib-retention", "how long the bus keeps a message")
	f.StringVar(&l.Inbox, "rib-inbox", "", "`folder` or URL to take message files from")
	f.StringVar(&l.Outbox, "rib-outbox", "", "`folder` or URL to publish to, instead of the bus")
	f.StringVar(&l.Provider, "rib-fiscal-provider", "", "the fiscal provider's webhook or `folder`")
	f.Var(value.Schedule(&l.Schedule, "@every 10s"), "rib-schedule", "when to look in the inbox, and to hand documents over")
	f.Var(value.Count(&l.MaxAttempts, defaultMaxAttempts), "rib-max-attempts", "how often a rejected message is tried")
	f.Var(value.Duration(&l.RetryDelay, 10*time.Second), "rib-retry-delay",
		"the first pause before another try, by which each later one grows")
	f.Var(value.Either(&l.DirectOptional, "reject", "N"), "rib-absent-consumer-direct", "what a distro with no consumer_direct means")
	value.Secret(f, "rib-url", "rib-token", "rib-fiscal-provider")
}

// CompleteSettings gives the link's own bus the console's certificate, and replaces zeros.
func (l *Link) CompleteSettings(shared links.SharedSettings) error {
	l.TLSCert, l.TLSKey = shared.TLSCert, shared.TLSKey
	l.MaxAttempts = cmp.Or(l.MaxAttempts, defaultMaxAttempts)
	l.RetryDelay = max(l.RetryDelay, 10*time.Millisecond)
	return nil
}

// SetUp turns the link on if it is enabled, or has been given a bus or a folder.
func (l *Link) SetUp(env links.Env) error {
	l.Env = env
	if l.Bus.URL != "" || l.Inbox != "" || l.Outbox != "" {
		l.Enabled = true
	}
	return nil
}

// Jobs returns those that the settings call for.
func (l *Link) Jobs() []jobs.Job {
	var list []jobs.Job
	if l.Inbox != "" {
		list = append(list, jobs.Job{
			Name:        "rib-inbox",
			Description: "Consume the message files in the folder",
			Schedule:    l.Schedule,
			Run:         l.consumeInbox,
		})
	}
	if l.Provider != "" {
		list = append(list, jobs.Job{
			Name:        "rib-fiscal",
			Description: "Hand fiscal documents to the provider, and record its answers",
			Schedule:    l.Schedule,
			Run:         l.handOver,
		})
	}
	return list
}

const streamName = "RIB"

// ensureStream has the bus remember IDs for a week, so that a message which is
// published again after a crash is stored once.
func (l *Link) ensureStream(ctx context.Context, conn *bus.Conn, update bool) (jetstream.Stream, error) {
	remembered := duplicateWindow(l.Retention)
	config := jetstream.StreamConfig{Name: streamName, Subjects: []string{"rib.>"}, MaxAge: l.Retention, Duplicates: remembered}
	return conn.Ensure(ctx, config, update)
}

// duplicateWindow is a week, unless the stream keeps messages for less.
func duplicateWindow(retention time.Duration) time.Duration {
	const week = 7 * value.Day
	return min(week, cmp.Or(retention, week))
}

// Connect reaches the bus, which it starts unless there is a URL. Call done after use.
func (l *Link) Connect(options ...nats.Option) (conn *bus.Conn, done func(), err error) {
	if l.Token != "" {
		options = append(options, nats.Token(l.Token))
	}
	stopOwnBus := func() {}
	if l.Bus.URL == "" {
		own, err := bus.Start(l.ownBusOptions())
		if err != nil {
			return nil, nil, fmt.Errorf("rib_listen: %w", err)
		}
		l.Log.Info("bus listening", "address", own.Addr().String())
		stopOwnBus = own.Stop
		options = append(options, nats.InProcessServer(own))
	}
	conn, err = l.Bus.Connect(l.Log, options...)
	if err != nil {
		stopOwnBus()
		return nil, nil, err
	}
	done = func() {
		conn.Close()
		stopOwnBus()
	}
	return conn, done, nil
}

func (l *Link) ownBusOptions() bus.Options {
	options := bus.Options{Listen: l.Listen, Dir: filepath.Join(l.DataDir, busFolder), Log: l.Log}
	if l.Token != "" {
		options.Secure = func(o *server.Options) { o.Authorization = l.Token }
	}
	if !bus.IsLoopback(l.Listen) {
		options.TLSCert, options.TLSKey = l.TLSCert, l.TLSKey
	}
	return options
}

// Serve publishes, consumes and retries until ctx ends.
func (l *Link) Serve(ctx context.Context) error {
	if !l.Enabled {
		l.KeepTryingReview(ctx, l)
		return nil
	}
	conn, done, err := l.Connect(bus.Lasting)
	if err != nil {
		return err
	}
	defer done()
	var loops sync.WaitGroup
	loops.Go(func() { l.KeepTryingReview(ctx, l) })
	loops.Go(func() { l.repeat(ctx, consuming, func() error { return l.subscribe(ctx, conn) }) })
	loops.Go(func() { l.repeat(ctx, retrying, func() error { return l.retryDue(ctx) }) })
	l.repeat(ctx, publishing, func() error {
		_, err := l.Publish(ctx, conn)
		return err
	})
	loops.Wait()
	return nil
}

// repeat calls work twice a second until ctx ends. Work that ran for a minute
// before its error counts as having worked.
func (l *Link) repeat(ctx context.Context, what string, work func() error) {
	const pause = 500 * time.Millisecond
	failuresInARow := 0
	mayHaveProblem := true // from before this process
	for ctx.Err() == nil {
		began := time.Now()
		err := work()
		if err != nil {
			mayHaveProblem = true
		} else if mayHaveProblem {
			mayHaveProblem = l.closeInterruption(ctx, what) != nil
		}
		if err == nil || ctx.Err() != nil || time.Since(began) > time.Minute {
			failuresInARow = 0
		} else {
			failuresInARow++
			l.reportInterruption(ctx, what, failuresInARow, err)
		}
		_ = retry.Wait(ctx, pause) // the loop ends with ctx
	}
}

// reportInterruption logs the first failure, and opens a problem if they go on for a minute or so.
func (l *Link) reportInterruption(ctx context.Context, what string, failuresInARow int, cause error) {
	const failuresPerReport = 120
	switch {
	case failuresInARow == 1:
		l.Log.Warn("rib: "+what+" is interrupted", "error", cause)
	case failuresInARow%failuresPerReport == 0:
		if err := l.openInterruption(ctx, what, cause); err != nil {
			l.Log.Error("rib: "+what+" is still interrupted", "error", cause, "not_stored", err)
		}
	}
}
