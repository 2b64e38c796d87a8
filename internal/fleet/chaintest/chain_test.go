// Package chaintest tests whole stores, each with a database and a server, on a real hub.
package chaintest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/fleettest"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var must, has = linktest.Must, linktest.Has

const fill, delta = "KillAndFill", "DeltaIncremental"

func itemBundle(t *testing.T, name, method, records string) string {
	return storetest.Write(t, name, storetest.Zip(storetest.Files{"Item.xml": storetest.XML("ItemImport", method, records)}))
}

// store is a database with its dimp serve.
type store struct {
	*storetest.Store
	t        *testing.T
	id       string
	settings *settings.Settings
	// stop is nil while it is switched off.
	stop func()
}

func newStore(t *testing.T, id string, flags ...string) *store {
	s := &store{Store: storetest.New(t), t: t, id: id, settings: settings.New()}
	must(t, s.settings.Flags().Parse(append(flags,
		"--data-dir", t.TempDir(), "--config", "/dev/null", "--time-zone", "UTC", "--store-id", id, "--listen", "off",
		"--import-schedule", "off", "--inbox-settle", "0s", "--warn-batch-gaps")))
	must(t, s.settings.Load())
	t.Cleanup(s.switchOff)
	return s
}

func (s *store) switchOn() {
	if s.stop != nil {
		return
	}
	ctx, cancel := context.WithCancel(s.t.Context())
	server, err := serve.New(ctx, s.settings, s.URL, fleettest.Quiet)
	must(s.t, err)
	var running sync.WaitGroup
	running.Go(func() {
		if err := server.Run(ctx); err != nil && ctx.Err() == nil {
			s.t.Error(err)
		}
	})
	s.stop = func() {
		cancel()
		running.Wait()
		server.Close()
	}
}

func (s *store) switchOff() {
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}

func (s *store) withDatabase(work func(*backup.Database) error) {
	s.t.Helper()
	database, err := backup.Open(s.t.Context(), s.URL, s.URL)
	must(s.t, err)
	defer database.Close()
	database.BundleArchive = s.settings.Serve.Archive
	must(s.t, work(database))
}

// backUp returns a function that restores the backup in place.
func (s *store) backUp() (restore func()) {
	path := filepath.Join(s.t.TempDir(), "dump")
	file, err := os.Create(path)
	must(s.t, err)
	defer file.Close()
	s.withDatabase(func(d *backup.Database) error { return d.Dump(s.t.Context(), file) })
	return func() {
		file, err := os.Open(path)
		must(s.t, err)
		defer file.Close()
		s.withDatabase(func(d *backup.Database) error { return d.Restore(s.t.Context(), file, true, func() {}) })
	}
}

func (s *store) loseArchive() {
	for _, path := range linktest.Glob(s.settings.Serve.Archive, "*") {
		must(s.t, os.Remove(path))
	}
}

// chain is a hub with its stores.
type chain struct {
	*fleettest.Hub
	t      *testing.T
	stores []*store
}

func newChain(t *testing.T, ids ...string) *chain {
	c := &chain{Hub: fleettest.StartHub(t, fleet.Config{Dir: t.TempDir(), Retention: time.Hour}), t: t}
	for _, id := range ids {
		enrolled := fleettest.Enrol(t, c.Office, id)
		s := newStore(t, id, "--fleet-url", enrolled.Bus.URL, "--fleet-credentials", enrolled.Bus.Credentials, "--fleet-heartbeat", "2s")
		s.switchOn()
		c.stores = append(c.stores, s)
	}
	return c
}

func (c *chain) publish(path string, canaries ...string) {
	c.t.Helper()
	validated, err := dimp.Validate(c.t.Context(), path, dimp.Options{})
	must(c.t, err)
	_, err = c.Publish(c.t.Context(), path, validated, fleet.Release{Now: true, Canaries: canaries})
	must(c.t, err)
}

func (c *chain) order(kind, path string) {
	c.t.Helper()
	_, err := c.SendOrder(c.t.Context(), kind, filepath.Base(path), nil, false)
	must(c.t, err)
}

func (c *chain) repair(s *store) *fleet.RepairReceipt {
	c.t.Helper()
	receipt, err := c.Repair(c.t.Context(), s.id)
	must(c.t, err)
	return receipt
}

// await waits until head office sees something of a store.
func (c *chain) await(s *store, what string, holds func(fleet.Standing) bool) (found fleet.Standing) {
	c.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for time.Now().Before(deadline) {
		status, err := c.Status(c.t.Context(), "")
		must(c.t, err)
		for _, standing := range status.Stores {
			if standing.StoreID == s.id {
				found = standing
			}
		}
		if holds(found) {
			return found
		}
		time.Sleep(100 * time.Millisecond)
	}
	c.t.Fatalf("store %s: %s never happened: %+v\n%s", s.id, what, found, s.Query("select id, bundle, status from dimp.import order by id"))
	return found
}

func (c *chain) awaitNote(s *store, note string) fleet.Standing {
	c.t.Helper()
	return c.await(s, note, func(standing fleet.Standing) bool {
		return standing.Fingerprint != "" && fmt.Sprint(standing.StepWords(), ": ", standing.StepNote()) == note
	})
}
