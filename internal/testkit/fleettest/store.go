// Package fleettest has stores that run the fleet's real client, with no database.
package fleettest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// Quiet is a log that nobody reads.
var Quiet = slog.New(slog.DiscardHandler)

var errDown = errors.New("connection refused")

// Store stands in for a store. ImportNow removes the files in its inbox, and logs them as imported.
type Store struct {
	fleet.Config
	ID, Inbox string
	// Stop ends the client that Start has started.
	Stop  func()
	Clock Clock
	// Down has it answer as a store whose database is down.
	Down atomic.Bool

	mutex    sync.Mutex
	failure  string // the error that imports fail with, if any
	imports  []*dimp.Result
	problems map[string][]problems.Problem // by kind
}

// Enrol returns a store with its credentials, not yet started.
func Enrol(t testing.TB, o *fleet.Office, id string) *Store {
	dir := t.TempDir()
	s := &Store{Config: o.Config, ID: id, Inbox: filepath.Join(dir, "inbox"), problems: map[string][]problems.Problem{}}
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
	agent := &fleet.Agent{Config: s.Config, StoreID: s.ID, Inbox: s.Inbox, Local: s, Log: Quiet, Now: s.Clock.Now}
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
	result := &dimp.Result{ID: int32(len(s.imports) + 1), Bundle: bundle, SHA256: "unchecked", StartedAt: time.Now(), Concluded: true}
	if s.failure == "" {
		result.Status = dimp.Processed
		result.Files = []*dimp.File{{Type: "Item", Status: dimp.Processed, Read: 5, Applied: 5, Commit: int64(result.ID)}}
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

// AwaitProblems waits until the open problems have some kinds, such as "fleet_missed fleet_order", and returns their messages.
func (s *Store) AwaitProblems(t testing.TB, kinds string) string {
	t.Helper()
	var messages []string
	storetest.Await(t, "the problems being "+kinds, func() bool {
		open, _ := s.Problems(t.Context())
		var found []string
		messages = nil
		for _, p := range open {
			found = append(found, p.Kind)
			messages = append(messages, p.Message)
		}
		return strings.Join(found, " ") == kinds
	})
	return strings.Join(messages, "\n")
}

// ImportOf returns the latest import with the bundle's name since a time.
func (s *Store) ImportOf(_ context.Context, b fleet.Bundle, since time.Time) (found *dimp.Result, _ error) {
	if s.Down.Load() {
		return nil, errDown
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, i := range s.imports {
		if i.Bundle == b.Name && i.StartedAt.After(since) {
			found = i
		}
	}
	return found, nil
}

// Act refuses, since there is no data to act on. Its refusal says who asked, and why.
func (s *Store) Act(ctx context.Context, _ string, _ int32, _ bool) error {
	return dimp.Refusal("this store has no database for " + audit.Person(ctx) + ", who says " + audit.Reason(ctx))
}

// Withdraw removes a file from the inbox.
func (s *Store) Withdraw(name string) (bool, error) {
	return true, os.RemoveAll(filepath.Join(s.Inbox, name))
}

// ImportJob says that the job runs only when it is asked to.
func (s *Store) ImportJob(context.Context) (fleet.ImportJob, error) {
	if s.Down.Load() {
		return fleet.ImportJob{}, errDown
	}
	return fleet.ImportJob{Enabled: true}, nil
}

// Problems returns the open problems, by kind.
func (s *Store) Problems(context.Context) (open []problems.Problem, _ error) {
	if s.Down.Load() {
		return nil, errDown
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, kind := range slices.Sorted(maps.Keys(s.problems)) {
		open = append(open, s.problems[kind]...)
	}
	return open, nil
}

// ReplaceProblems replaces the open problems of one kind.
func (s *Store) ReplaceProblems(_ context.Context, kind string, found []problems.Problem) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.problems[kind] = found
	return nil
}

// Facts has a version that changes with each import.
func (s *Store) Facts(context.Context) (fleet.Facts, error) {
	if s.Down.Load() {
		return fleet.Facts{}, errDown
	}
	return fleet.Facts{Version: fmt.Sprint("after ", s.Imported())}, nil
}

// Fingerprints stands for the data by the last bundle that it has imported.
func (s *Store) Fingerprints(context.Context) (map[string]string, error) {
	names := strings.Split(s.Imported(), " ")
	return map[string]string{"Item": names[len(names)-1]}, nil
}

// Reapply logs a bundle as imported.
func (s *Store) Reapply(_ context.Context, _, name string, _ bool, _ []string) (*dimp.Result, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.logImport(name)
	return s.imports[len(s.imports)-1], nil
}
