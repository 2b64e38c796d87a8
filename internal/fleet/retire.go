package fleet

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/links"
)

// The last parts of the subjects on which head office says that a store has joined or left.
const (
	enrolled = "enrolled"
	retired  = "retired"
)

// reloadSubject has an embedded hub read retiredDir again. The request carries nothing, so whoever sends it can do no harm.
const reloadSubject = "fleet.hub.reload"

// Retirement is what retiring a store has done.
type Retirement struct {
	// Revoked has the public keys of its credentials.
	Revoked []string `json:"revoked"`
	// ShutOut is set if the hub refuses them already. An existing cluster does not, and nor does an older hub until it is restarted.
	ShutOut bool `json:"shut_out"`
}

// Retire takes a store out of the fleet, and has the hub drop its connection and refuse its credentials.
func (o *Office) Retire(ctx context.Context, store string) (*Retirement, error) {
	// The credentials come first, so that they are revoked even if the hub then fails.
	keys, err := o.revoke(store)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		stores, err := o.readStores(ctx)
		if err != nil {
			return nil, err
		}
		if !stores.has(store) {
			return nil, links.Refuse(links.ErrNotFound, "the fleet has no store %s", store)
		}
	}
	reloaded, err := o.reloadHub(ctx)
	if err != nil {
		return nil, err
	}
	if err := o.withholdBehind(ctx, store); err != nil {
		return nil, err
	}
	if err := o.streams[storeStream].Purge(ctx, jetstream.WithPurgeSubject("fleet.store."+store+".*")); err != nil {
		return nil, err
	}
	// This is no heartbeat, so an older head office passes over it.
	err = o.retry(ctx, func(ctx context.Context) error {
		return putJSON(ctx, o.conn, "fleet.store."+store+"."+retired, retired)
	})
	return &Retirement{Revoked: keys, ShutOut: reloaded && len(keys) > 0}, err
}

// reloadHub reports false if the hub is not one that can be asked.
func (o *Office) reloadHub(ctx context.Context) (reloaded bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, bus.Patience)
	defer cancel()
	answer, err := o.conn.Conn().RequestWithContext(ctx, reloadSubject, nil)
	if errors.Is(err, nats.ErrNoResponders) {
		return false, nil
	}
	if err == nil && len(answer.Data) > 0 {
		err = errors.New(string(answer.Data))
	}
	if err != nil {
		return false, fmt.Errorf("the hub has not revoked the credentials, and will when it is restarted: %w", err)
	}
	return true, nil
}

// withholdBehind ends the trials that still wait for a retired canary, so that they keep no later bundle waiting.
func (o *Office) withholdBehind(ctx context.Context, canary string) error {
	entries, err := o.readEntries(ctx, "fleet.bundle.*.*", time.Now().Add(-o.hubRetention()))
	if err != nil {
		return err
	}
	var trials []string
	for _, entry := range entries {
		if entry.Trial != "" && slices.Contains(entry.Canaries, canary) {
			trials = append(trials, entry.Trial)
		}
	}
	slices.Sort(trials)
	for _, trial := range slices.Compact(trials) {
		subject := canarySubject(trial, canary)
		err := o.retry(ctx, func(ctx context.Context) error {
			last, err := getLast(ctx, o.conn, reportStream, subject)
			if err != nil && !errors.Is(err, errAbsent) {
				return err
			}
			if outcome, _ := decodeFromStore[string](last); outcome == string(dimp.Processed) {
				return nil
			}
			return putJSON(ctx, o.conn, subject, retired)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// revoke moves a store's keys from enrolledDir to retiredDir, and returns them.
func (o *Office) revoke(store string) ([]string, error) {
	paths, _ := filepath.Glob(filepath.Join(o.Dir, enrolledDir, store+".*")) // an ID holds no wildcard
	target := filepath.Join(o.Dir, retiredDir)
	keys := []string{}
	for _, path := range paths {
		if err := files.MakeDir(target); err != nil {
			return nil, err
		}
		if err := files.Rename(path, filepath.Join(target, filepath.Base(path))); err != nil {
			return nil, err
		}
		keys = append(keys, strings.TrimPrefix(filepath.Ext(path), "."))
	}
	return keys, nil
}
