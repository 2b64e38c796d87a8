package fleet

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// ledger is what a store knows of the fleet. It is a file, so that a store goes
// on downloading and being heard while its database is down.
type ledger struct {
	Format int `json:"format"`
	// Salt is in the subjects of its reports, so that no other store can name them.
	Salt string `json:"salt"`
	// Read is the last order taken from each of its two lists.
	Read map[string]place `json:"read"`
	// Deliveries is in the order in which they go into the inbox.
	Deliveries []*Delivery `json:"deliveries"`
	// Orders are those that have yet to be carried out.
	Orders []order `json:"orders"`
}

// Delivery is a bundle as a store knows it.
type Delivery struct {
	Bundle  Bundle  `json:"bundle"`
	Content content `json:"content"`
	// Trial is that whose canaries it waits for, and Trials those in which this store is one.
	Trial  string   `json:"trial"`
	Trials []string `json:"trials,omitempty"`
	// Due gives its turn: when it was published or, if it was delayed, its time.
	Due      time.Time `json:"due"`
	Received time.Time `json:"received,omitzero"`
	// Queued is set if it had to wait for another file of its name.
	Queued bool `json:"queued,omitempty"`
	// Report is how it stands, and Sent what the hub has of that.
	Report Report `json:"report"`
	Sent   Report `json:"sent"`
	// Refusal says why the last order about it was not carried out.
	Refusal string `json:"refusal,omitempty"`
}

const ledgerFile = "store.json"

func (c Config) readLedger() (*ledger, error) {
	l, path := &ledger{Format: 1, Salt: rand.Text(), Read: map[string]place{}}, filepath.Join(c.Dir, ledgerFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return l, nil
	} else if err == nil {
		err = json.Unmarshal(text, l)
	}
	if err == nil && l.Format != 1 {
		err = errors.New("a newer dimp has written it")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; without it, the store reads its orders again and skips what it has imported", path, err)
	}
	return l, nil
}

// Deliveries returns a store's, the newest first.
func (c Config) Deliveries() ([]*Delivery, error) {
	l, err := c.readLedger()
	if err != nil {
		return nil, err
	}
	slices.Reverse(l.Deliveries)
	return l.Deliveries, nil
}

// Received names the bundles that have been put into the inbox, in their order.
func (c Config) Received() (names []string, _ error) {
	deliveries, err := c.Deliveries()
	for _, d := range slices.Backward(deliveries) {
		if d.Report.Outcome == Received {
			names = append(names, d.Bundle.Name)
		}
	}
	return names, err
}

func (l *ledger) find(id string) *Delivery {
	if at := slices.IndexFunc(l.Deliveries, func(d *Delivery) bool { return d.Bundle.ID == id }); at >= 0 {
		return l.Deliveries[at]
	}
	return nil
}
