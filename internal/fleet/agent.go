package fleet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/files"
)

// Local is the store that an Agent works for.
type Local interface {
	// ImportOf returns a bundle's import, or its refusal since a time, or nil.
	ImportOf(ctx context.Context, b Bundle, since time.Time) (*dimp.Result, error)
	// Act approves, discards or undoes an import.
	Act(ctx context.Context, kind string, id int32, force bool) error
	// Withdraw takes a file out of the inbox, unless its import has begun.
	Withdraw(name string) (bool, error)
	ImportNow(context.Context) error
	Raise(context.Context, alarm.Alarm)
}

// Agent is a store's end.
type Agent struct {
	Config
	StoreID, Inbox, Version string
	Local                   Local
	Log                     *slog.Logger

	conn     *bus.Conn
	ledger   *ledger
	saved    []byte
	activity atomic.Pointer[string]
	patience time.Duration     // with the hub, which grows on a slow link
	verdicts map[string]string // the canaries' outcomes, by subject, until the next news
	hurried  map[string]bool
}

// Run works until ctx ends. It waits while another has the same Dir.
func (a *Agent) Run(ctx context.Context) error {
	lock, err := files.LockDir(a.Dir)
	for ; errors.Is(err, files.ErrLocked); lock, err = files.LockDir(a.Dir) {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	if a.ledger, err = a.readLedger(); err != nil {
		return err
	}
	a.verdicts, a.hurried = map[string]string{}, map[string]bool{}
	a.doing("")
	news, connected := make(chan struct{}, 1), make(chan struct{}, 1)
	onConnect := func(*nats.Conn) { ring(news); ring(connected) }
	if a.conn, err = a.connect(a.Log, bus.Lasting, nats.CustomInboxPrefix(inboxOf(a.StoreID)), nats.ConnectHandler(onConnect), nats.ReconnectHandler(onConnect)); err != nil {
		return err
	}
	defer a.conn.Close()
	for _, subject := range newsOf(a.StoreID) {
		if _, err := a.conn.Conn().Subscribe(subject, func(*nats.Msg) { ring(news) }); err != nil {
			return err
		}
	}
	var beating sync.WaitGroup
	beating.Go(func() { a.beat(ctx, connected) })
	a.work(ctx, news)
	beating.Wait()
	return nil
}

func ring(bell chan<- struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

func (a *Agent) doing(what string) { a.activity.Store(new(clip(what))) }

// clip keeps a text well within the size of a report.
func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), 500)], "") }

// beat goes on however long the work takes.
func (a *Agent) beat(ctx context.Context, connected <-chan struct{}) {
	subject := "fleet.store." + a.StoreID + "." + a.ledger.Salt
	for {
		pause := a.Heartbeat - rand.N(a.Heartbeat/10) // so that stores which connected together drift apart
		if put(ctx, a.conn, subject, heartbeat{a.Heartbeat, a.Version, *a.activity.Load()}) != nil {
			pause = min(pause, 5*time.Second) // the work has the same trouble, and tells of it
		}
		select {
		case <-ctx.Done():
			return
		case <-connected:
		case <-time.After(pause):
		}
	}
}

// work looks at the store every second. It asks the hub at news, once more soon
// after in case a copy lagged, and at every heartbeat in case news was lost.
func (a *Agent) work(ctx context.Context, news <-chan struct{}) {
	var nextAsk, failingSince time.Time
	var logged string
	for pause, heard := time.Duration(0), false; ; {
		select {
		case <-ctx.Done():
			return
		case <-news:
			heard, nextAsk = true, time.Time{}
		case <-time.After(pause):
		}
		ask := time.Now().After(nextAsk)
		busy, err := a.pass(ctx, ask)
		switch pause = time.Second; {
		case busy || err != nil:
			pause, nextAsk = 0, time.Time{}
		case ask && heard:
			heard, nextAsk = false, time.Now().Add(time.Second)
		case ask:
			nextAsk = time.Now().Add(a.Heartbeat)
		}
		if err == nil || ctx.Err() != nil {
			failingSince, logged = time.Time{}, ""
			continue
		}
		failingSince = cmp.Or(failingSince, time.Now())
		pause = min(max(time.Second, time.Since(failingSince)/10), a.Heartbeat)
		if a.doing(err.Error()); err.Error() != logged {
			logged = err.Error()
			a.Log.Warn("the fleet's work is held up, and will be tried again", "error", err)
		}
		if time.Since(failingSince) > time.Hour {
			a.Local.Raise(ctx, alarm.Alarm{Kind: "fleet_interrupted", Lasting: true, Message: "for over an hour, bundles from head office have been held up: " + err.Error()})
		}
	}
}

// pass does all that can be done now. Trouble with the hub or with the database
// stops only what needs that one.
func (a *Agent) pass(ctx context.Context, ask bool) (busy bool, _ error) {
	hub := a.conn.Up()
	if hub == nil && ask {
		clear(a.verdicts)
		hub = a.readOrders(ctx)
	}
	var waiting string
	store := a.save()
	for i, d := range a.ledger.Deliveries {
		// Someone in the store may act on any import, but most likely on one of the last.
		recent := i >= len(a.ledger.Deliveries)-3
		if store == nil && (d.Report.Outcome == Received || d.Report.ImportID != 0 && (ask || recent)) {
			_, store = a.look(ctx, d)
		}
	}
	if store == nil {
		store = a.obey(ctx)
	}
	// With the hub in reach but its orders unread, a recall may be among them.
	if store == nil && (hub == nil || a.conn.Up() != nil) {
		waiting, store = a.hand(ctx)
		store = cmp.Or(store, a.hurry(ctx))
	}
	if hub == nil {
		hub = a.report(ctx)
	}
	if hub == nil {
		busy, hub = a.download(ctx)
	}
	if !busy && hub == nil && store == nil {
		a.doing(waiting)
	}
	return busy, cmp.Or(store, a.tidy(), a.save(), hub)
}

// hurry has the inbox imported now if a bundle is urgent, or lost its night by
// waiting for another of its name.
func (a *Agent) hurry(ctx context.Context) error {
	for _, d := range a.ledger.Deliveries {
		key, due := d.Bundle.ID+d.Report.Outcome, !time.Now().Before(d.Bundle.At)
		behindName := d.Report.Outcome == Pending && due && slices.ContainsFunc(a.ledger.Deliveries, func(e *Delivery) bool { return e.Queued && e.Report.Outcome == Pending })
		if !a.hurried[key] && (d.Report.Outcome == Received && (d.Bundle.Now || d.Queued) || behindName && d.Bundle.Now) {
			if err := a.Local.ImportNow(ctx); err != nil {
				return err
			}
			a.hurried[key] = true
		} else if !isOpen(d.Report.Outcome) {
			delete(a.hurried, d.Bundle.ID+Pending)
			delete(a.hurried, d.Bundle.ID+Received)
		}
	}
	return nil
}

// report sends what the hub does not have yet.
func (a *Agent) report(ctx context.Context) error {
	for _, d := range a.ledger.Deliveries {
		report := d.Report
		if report.Error = clip(cmp.Or(d.Refusal, report.Error)); report == d.Sent {
			continue
		}
		if err := a.request(ctx, func(ctx context.Context) error {
			for _, trial := range d.Trials {
				if err := put(ctx, a.conn, "fleet.canary."+trial+"."+a.StoreID, report.Outcome); err != nil {
					return err
				}
			}
			return put(ctx, a.conn, "fleet.report."+d.Bundle.ID+"."+a.StoreID+"."+a.ledger.Salt, report)
		}); err != nil {
			return fmt.Errorf("report: %w", err)
		}
		d.Sent = report
	}
	return nil
}

// request waits little for a node that is gone, and long enough for a slow link.
func (a *Agent) request(ctx context.Context, send func(context.Context) error) error {
	const least, most = 3 * time.Second, 5 * time.Minute
	a.patience = min(max(a.patience, least), most)
	limited, cancel := context.WithTimeout(ctx, a.patience)
	defer cancel()
	began := time.Now()
	err := send(limited)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		a.patience *= 2
		return errors.New("the hub does not answer in time")
	case errors.Is(err, nats.ErrNoResponders):
		return errors.New("the hub has none of the fleet's streams in service; dimp fleet status sets them up")
	}
	a.patience = max(a.patience*9/10, 4*time.Since(began))
	return err
}

func (a *Agent) get(ctx context.Context, stream, subject string) (s stored, _ error) {
	err := a.request(ctx, func(ctx context.Context) (err error) {
		s, err = get(ctx, a.conn, stream, subject)
		return err
	})
	return s, err
}

// tidy removes the downloads that have served, and forgets a bundle once no order can be expected about it.
func (a *Agent) tidy() (err error) {
	a.ledger.Deliveries = slices.DeleteFunc(a.ledger.Deliveries, func(d *Delivery) bool {
		return !isOpen(d.Report.Outcome) && d.Sent.Outcome == d.Report.Outcome && time.Since(d.Bundle.Expires) > 60*24*time.Hour
	})
	entries, err := os.ReadDir(a.Dir)
	for _, entry := range entries {
		path := filepath.Join(a.Dir, entry.Name())
		if filepath.Ext(path) == ".part" && !slices.ContainsFunc(a.ledger.Deliveries, func(d *Delivery) bool { return d.Report.Outcome == Pending && a.partOf(d) == path }) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func (a *Agent) save() error {
	text, err := json.Marshal(a.ledger)
	if err == nil && !bytes.Equal(text, a.saved) {
		if err = writeFile(filepath.Join(a.Dir, ledgerFile), text); err == nil {
			a.saved = text
		}
	}
	return err
}
