package fleet

import (
	"bytes"
	"cmp"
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
	// Read has the last order that was taken from each of its two lists, by audience.
	Read map[string]position `json:"read"`
	// Deliveries is in the order in which they go into the inbox.
	Deliveries []*Delivery `json:"deliveries"`
	// Orders are those that have yet to be carried out.
	Orders []order `json:"orders"`
	// Unreadable are the orders that were passed over.
	Unreadable []unreadableOrder `json:"unreadable,omitempty"`
	// Outage is set while every pass fails. It is kept here so that a restart does not make it look new.
	Outage setback `json:"outage,omitzero"`
	// RepairOrder is an order to repair that has yet to begin, and Repair what is left of one that has.
	RepairOrder *order `json:"repair_order,omitempty"`
	Repair      repair `json:"repair,omitzero"`
}

// unreadableOrder is an order that is damaged, or of a kind that this release does not know.
type unreadableOrder struct {
	Time  time.Time `json:"time"`
	Error string    `json:"error"`
}

// Delivery is a bundle as a store knows it.
type Delivery struct {
	Bundle  Bundle  `json:"bundle"`
	Content content `json:"content"`
	// Trial names the publication whose canaries this store waits for.
	Trial string `json:"trial"`
	// Trials name the publications in which this store is a canary.
	Trials []string `json:"trials,omitempty"`
	// Due gives its place in the queue: when it was published or, if it was delayed, Bundle.At.
	Due time.Time `json:"due"`
	// Received is when it was put into the inbox.
	Received time.Time `json:"received,omitzero"`
	// Queued is set if it had to wait for another file of its name.
	Queued bool `json:"queued,omitempty"`
	// Report is how it stands now, and Sent is the last report that the hub has got.
	Report Report `json:"report"`
	Sent   Report `json:"sent"`
	// Wait is what keeps it from being imported now, if anything does.
	Wait Why `json:"wait,omitzero"`
	// Setback is set while it cannot be downloaded, or put into the inbox.
	Setback setback `json:"setback,omitzero"`
	// Refusal says why the last order about it was not carried out, and RefusedOrder is that order's kind.
	Refusal      string `json:"refusal,omitempty"`
	RefusedOrder string `json:"refused_order,omitempty"`
	// Misses counts the times that the store has missed it, and MissedFor is the latest reason.
	Misses    int    `json:"misses,omitempty"`
	MissedFor string `json:"missed_for,omitempty"`
	// CameAfter names a bundle that was published later, and had been imported before this one was known.
	CameAfter string `json:"came_after,omitempty"`

	// Place is where it belongs in the sequence. Unlike Due, it stays if the bundle is only published again.
	Place time.Time `json:"place,omitzero"`
	// Wish is the kind of the last order about it, other than an approval. Approved is set after one of those.
	Wish     string `json:"wish,omitempty"`
	Approved bool   `json:"approved,omitempty"`
	// Parts says what has become of it, by type. If it is Lost, that is as it was before a restore.
	Parts map[string]Part `json:"parts,omitempty"`
	Lost  bool            `json:"lost,omitempty"`
	// Alarmed is set while a guard holds it.
	Alarmed bool `json:"alarmed,omitempty"`
	// PassedCanaries is set if it was withheld, and its canaries have processed it since.
	PassedCanaries bool `json:"passed_canaries,omitempty"`
}

func (d *Delivery) hasExpired() bool { return time.Now().After(d.Bundle.Expires) }

// FullReport is Report with what the bundle waits for and any refusal, short enough to be sent.
func (d *Delivery) FullReport() Report {
	report := d.Report
	report.Why = cmp.Or(d.Wait, report.Why)
	if report.Cause == "" && report.Error != "" {
		report.Why = Why{report.Outcome, report.Error}
	}
	if d.Refusal != "" {
		report.Refused = cmp.Or(d.RefusedOrder, someOrder)
		report.Refusal = truncate(d.Refusal)
		report.Error = d.Refusal
	}
	report.Error = truncate(report.Error)
	report.Note = truncate(report.Note)
	return report
}

// setReport replaces the report. A refusal ends with the outcome that it was about.
func (d *Delivery) setReport(report Report) {
	if report.Outcome != d.Report.Outcome {
		d.clearRefusal()
	}
	d.Report = report
	d.Wait = Why{}
}

func (d *Delivery) clearRefusal() {
	d.Refusal = ""
	d.RefusedOrder = ""
}

const (
	ledgerFile   = "store.json"
	ledgerFormat = 1
)

// readLedger returns an empty ledger if there is no file yet.
func (c Config) readLedger() (*ledger, error) {
	path := filepath.Join(c.Dir, ledgerFile)
	l := &ledger{Format: ledgerFormat, Salt: rand.Text(), Read: map[string]position{}}
	err := l.load(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; without it, the store reads its orders again and skips what it has imported", path, err)
	}
	return l, nil
}

func (l *ledger) load(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, l); err != nil {
		return err
	}
	if l.Format != ledgerFormat {
		return errors.New("a newer dimp has written it")
	}
	return nil
}

// saveLedger writes the ledger's file, if the ledger has changed.
func (a *Agent) saveLedger() error {
	text, err := json.Marshal(a.ledger)
	if err != nil {
		return err
	}
	if bytes.Equal(text, a.savedLedger) {
		return nil
	}
	if err := writeFile(filepath.Join(a.Dir, ledgerFile), text); err != nil {
		return err
	}
	a.savedLedger = text
	return nil
}

// Deliveries returns the bundles that this store knows of, the newest first.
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

// find returns the delivery of the bundle with an ID, or nil.
func (l *ledger) find(id string) *Delivery {
	for _, d := range l.Deliveries {
		if d.Bundle.ID == id {
			return d
		}
	}
	return nil
}

// removeOrder removes the oldest order with the same kind and bundle, of which there must be one.
func (l *ledger) removeOrder(done order) {
	i := slices.IndexFunc(l.Orders, func(o order) bool { return o.Kind == done.Kind && o.Bundle.ID == done.Bundle.ID })
	l.Orders = slices.Delete(l.Orders, i, i+1)
}

// forgetOld drops the bundles that are finished, reported, and so old that no more orders
// will name them. It keeps those that have a problem or a flaw, since that would go with them.
func (l *ledger) forgetOld(facts Facts) {
	const keptAfterExpiry = 60 * 24 * time.Hour
	s := l.sequence((*Delivery).isWanted)
	flawed := map[*Delivery]bool{}
	for _, f := range s.flaws(facts) {
		flawed[s.bundles[f.index]] = true
	}
	var kept []*Delivery
	for _, d := range l.Deliveries {
		finished := !isOpen(d.Report.Outcome) && d.Sent.Outcome == d.Report.Outcome
		old := time.Since(d.Bundle.Expires) > keptAfterExpiry
		if !finished || !old || flawed[d] || l.needsContent(d) || l.isRefused(d) || l.isMissing(d) || l.isOutOfOrder(d) {
			kept = append(kept, d)
		}
	}
	l.Deliveries = kept
}
