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

// Store takes what is in its inbox as imported, when it is told to.
type Store struct {
	fleet.Config
	ID, Inbox string
	// Stop ends the client that Start has started.
	Stop func()

	mutex   sync.Mutex
	fault   string
	imports []*dimp.Result
	alarms  []string
}

// Enrol returns a store with its credentials, not yet started.
func Enrol(t testing.TB, o *fleet.Office, id string) *Store {
	dir := t.TempDir()
	s := &Store{Config: o.Config, ID: id, Inbox: filepath.Join(dir, "inbox")}
	s.Dir, s.Bus.Credentials = filepath.Join(dir, "fleet"), filepath.Join(dir, "creds")
	credentials, err := o.Enrol(t.Context(), id)
	linktest.Must(t, err)
	linktest.Must(t, os.WriteFile(s.Bus.Credentials, credentials, 0o600))
	linktest.Must(t, os.Mkdir(s.Inbox, 0o700))
	return s
}

// Start runs its client.
func (s *Store) Start(t testing.TB) *Store {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := (&fleet.Agent{Config: s.Config, StoreID: s.ID, Inbox: s.Inbox, Local: s, Log: Quiet}).Run(ctx); err != nil {
			t.Error(err)
		}
	})
	s.Stop = func() { cancel(); running.Wait() }
	t.Cleanup(s.Stop)
	return s
}

// Fail has its imports fail with a message, or with "" succeed.
func (s *Store) Fail(message string) *Store {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fault = message
	return s
}

// ImportNow empties the inbox, in the order that the client asks for.
func (s *Store) ImportNow(context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	names, err := s.Received()
	for _, name := range names {
		if os.Remove(filepath.Join(s.Inbox, name)) != nil {
			continue
		}
		i := &dimp.Result{ID: int32(len(s.imports) + 1), Bundle: name, Status: dimp.Processed, StartedAt: time.Now(), Concluded: true, Files: []*dimp.File{{Read: 5, Applied: 5}}}
		if s.imports = append(s.imports, i); s.fault != "" {
			i.Status, i.Errors, i.Files = dimp.Failed, []dimp.Message{{Message: s.fault}}, nil
		}
	}
	return err
}

// Imported names the bundles, in order.
func (s *Store) Imported() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var names []string
	for _, i := range s.imports {
		names = append(names, i.Bundle)
	}
	return strings.Join(names, " ")
}

// Alarms returns their messages.
func (s *Store) Alarms() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return strings.Join(s.alarms, "\n")
}

// ImportOf goes by the name alone.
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
