// Package fleettest has stores that run the fleet's real client, with no database.
package fleettest

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/linktest"
)

// Quiet is a log that nobody reads.
var Quiet = slog.New(slog.DiscardHandler)

// Store stands in for a store. ImportNow removes the files in its inbox, and logs them as imported.
type Store struct {
	fleet.Config
	ID, Inbox string
	// Stop ends the client that Start has started.
	Stop func()

	mutex   sync.Mutex
	failure string // the error that imports fail with, if any
	imports []*dimp.Result
	alarms  []string
}

// Enrol returns a store with its credentials, not yet started.
func Enrol(t testing.TB, o *fleet.Office, id string) *Store {
	dir := t.TempDir()
	s := &Store{Config: o.Config, ID: id, Inbox: filepath.Join(dir, "inbox")}
	s.Dir = filepath.Join(dir, "fleet")
	s.Bus.Credentials = filepath.Join(dir, "creds")
	credentials, err := o.Enrol(t.Context(), id)
	linktest.Must(t, err)
	linktest.Must(t, os.WriteFile(s.Bus.Credentials, credentials, 0o600))
	linktest.Must(t, os.Mkdir(s.Inbox, 0o700))
	return s
}

// Start runs its client.
func (s *Store) Start(t testing.TB) *Store {
	ctx, cancel := context.WithCancel(t.Context())
	agent := &fleet.Agent{Config: s.Config, StoreID: s.ID, Inbox: s.Inbox, Local: s, Log: Quiet}
	var running sync.WaitGroup
	running.Go(func() {
		if err := agent.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	s.Stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(s.Stop)
	return s
}

// Fail has its imports fail with a message, or with "" succeed.
func (s *Store) Fail(message string) *Store {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.failure = message
	return s
}

// ImportNow empties the inbox, in the order that the client asks for.
func (s *Store) ImportNow(context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	names, err := s.Received()
	for _, name := range names {
		if err := os.Remove(filepath.Join(s.Inbox, name)); err != nil {
			continue // it has been imported already, or is not there yet
		}
		s.logImport(name)
	}
	return err
}

func (s *Store) logImport(bundle string) {
	result := &dimp.Result{ID: int32(len(s.imports) + 1), Bundle: bundle, StartedAt: time.Now(), Concluded: true}
	if s.failure == "" {
		result.Status = dimp.Processed
		result.Files = []*dimp.File{{Read: 5, Applied: 5}}
	} else {
		result.Status = dimp.Failed
		result.Errors = []dimp.Message{{Message: s.failure}}
	}
	s.imports = append(s.imports, result)
}

// Imported names the bundles that it has imported, in order.
func (s *Store) Imported() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var names []string
	for _, i := range s.imports {
		names = append(names, i.Bundle)
	}
	return strings.Join(names, " ")
}

// Alarms returns the messages of the alarms that have been raised, one to a line.
func (s *Store) Alarms() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return strings.Join(s.alarms, "\n")
}

// ImportOf returns the latest import with the bundle's name since a time.
func (s *Store) ImportOf(_ context.Context, b fleet.Bundle, since time.Time) (found *dimp.Result, _ error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, i := range s.imports {
		if i.Bundle == b.Name && i.StartedAt.After(since) {
			found = i
		}
	}
	return found, nil
}

// Act refuses, since there is no data to act on.
func (s *Store) Act(context.Context, string, int32, bool) error {
	return dimp.Refusal("this store has no database")
}

// Withdraw removes a file from the inbox.
func (s *Store) Withdraw(name string) (bool, error) {
	return true, os.RemoveAll(filepath.Join(s.Inbox, name))
}

// Raise notes an alarm.
func (s *Store) Raise(_ context.Context, a alarm.Alarm) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.alarms = append(s.alarms, a.Message)
}
