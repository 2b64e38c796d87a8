// Package fleet gets bundles from head office to every store, and their outcomes
// back, through NATS JetStream.
//
// The server is called the hub. Head office's end is Office, and a store's is Agent.
//
// Head office gives orders: deliver a bundle, or recall, approve, discard or undo it. It
// appends them to a numbered list for each store, and to one list for all stores. A store
// reads its two lists and the bundles' content by subject, with JetStream's direct gets.
// So the hub keeps nothing for each store but its reports, and a store's permissions on
// subjects say all that it can see.
//
// A canary is a store that must process a bundle before the others take it.
package fleet

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/dto"
)

// Config is the settings of both ends.
type Config struct {
	Bus bus.Client
	// Dir has a hub's keys and streams, and a store's downloads.
	Dir string
	// Retention is how long the hub keeps a bundle's content.
	Retention time.Duration
	// Heartbeat is how often a store says that it is there.
	Heartbeat time.Duration
	// SigningKey and Account are those of an existing cluster, to enrol stores with.
	SigningKey, Account string
}

// The streams, and their subjects. The orderStream also has head office's catalogue, which no store can read.
const (
	orderStream   = "FLEET_ORDERS"  // fleet.order.AUDIENCE.NUMBER, fleet.bundle.NAME_DIGEST.BUNDLE and fleet.delayed.BUNDLE
	contentStream = "FLEET_CONTENT" // fleet.content.AUDIENCE.UPLOAD.CHUNK
	reportStream  = "FLEET_REPORTS" // fleet.report.BUNDLE.STORE.SALT and fleet.canary.TRIAL.STORE
	storeStream   = "FLEET_STORES"  // fleet.store.STORE.SALT
)

// An audience is who may read a subject: one store, named by its ID, or one of these.
const (
	allStores  = dto.AllStores
	someStores = "~" // only for content that several stores share
)

const (
	// orderRetention is how long the hub keeps orders and the catalogue.
	orderRetention = 400 * 24 * time.Hour
	// maxReportSize is the most bytes in a report or a heartbeat.
	maxReportSize = 4096
)

// Bundle is a published bundle.
type Bundle struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	// At is when stores may take it. Zero means at once.
	At time.Time `json:"at,omitzero"`
	// Now has stores import it on arrival, and not on their schedule.
	Now      bool     `json:"now,omitempty"`
	Canaries []string `json:"canaries,omitempty"`
	// Expires is when the hub removes its content.
	Expires time.Time `json:"expires"`
	// Types are those of its files, and Fills those of its Kill And Fills. An older release names neither.
	Types []string `json:"types,omitempty"`
	Fills []string `json:"fills,omitempty"`
}

// A bundle's ID is a digest of its name, and then one of its name and content. The first
// part is in the catalogue's subjects, so a bundle can be looked up by name or by ID.
const (
	nameDigestLength = 6
	bundleIDLength   = 16
)

func bundleID(name, sha string) string {
	return nameDigest(name) + digest(name + sha)[:bundleIDLength-nameDigestLength]
}

func nameDigest(name string) string { return digest(name)[:nameDigestLength] }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// The kinds of order.
const (
	deliver = "deliver"
	Recall  = "recall"
	Approve = "approve"
	Discard = "discard"
	Undo    = "undo"
	// repairOrder is about no bundle. It goes only to a store whose heartbeats show that its release knows it.
	repairOrder = "repair"
)

// Orders lists the kinds of order that a person can give about a published bundle.
var Orders = []string{Recall, Approve, Discard, Undo}

// order is one entry of an audience's list. Unless its Kind is deliver, its Bundle has only an ID.
type order struct {
	Kind    string  `json:"kind"`
	Bundle  Bundle  `json:"bundle"`
	Content content `json:"content,omitzero"`
	Force   bool    `json:"force,omitempty"`
	// Person and Reason say who gave it and why. An older release sends neither.
	Person string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Trial is made up for each publication, so that what the canaries reported of an earlier one does not count.
	Trial string `json:"trial,omitempty"`
	// Number is its place in its audience's list, and Previous the time of the one before.
	Number   int       `json:"number"`
	Previous time.Time `json:"previous,omitzero"`
}

// The outcomes of a bundle in a store, beside the statuses of an import.
const (
	Scheduled = "scheduled" // its time has not come
	Pending   = "pending"   // not in the inbox yet
	Received  = "received"  // in the inbox
	Recalled  = "recalled"
	Withheld  = "withheld" // a canary did not process it
	Missed    = "missed"   // the hub no longer had it
)

// Report is what a store says of a bundle.
type Report struct {
	Outcome  string `json:"outcome"`
	ImportID int32  `json:"import_id,omitempty"`
	Counts
	// Error is the refusal if there is one, and else the import's main error. An older release reads and sends no more.
	Error string `json:"error,omitempty"`
	Why
	// Refused is the kind of the last order if the store has not carried it out, and Refusal says why.
	Refused string `json:"refused,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

// Counts are those of an import's records.
type Counts struct {
	Read       int `json:"read"`
	Applied    int `json:"applied"`
	Skipped    int `json:"skipped"`
	Rejected   int `json:"rejected"`
	RolledBack int `json:"rolled_back"`
}

func (c *Counts) add(more Counts) {
	c.Read += more.Read
	c.Applied += more.Applied
	c.Skipped += more.Skipped
	c.Rejected += more.Rejected
	c.RolledBack += more.RolledBack
}

// isOpen reports whether an outcome will change without anyone's help.
func isOpen(outcome string) bool {
	return outcome == Pending || outcome == Received || outcome == Scheduled
}

// subjectToken matches the IDs that can be one part of a subject.
var subjectToken = regexp.MustCompile(`^[A-Za-z0-9_-]{1,40}$`)

// StoreID returns the standard spelling of a store's ID. It refuses an ID that cannot be part of a subject.
func StoreID(id string) (string, error) {
	id = dto.StoreID(strings.TrimSpace(id))
	if !subjectToken.MatchString(id) {
		return "", fmt.Errorf("%q cannot name a store in the fleet; use up to 40 letters, digits, - and _, and commas between stores", id)
	}
	return id, nil
}

// needsTLS reports whether any of the hub's servers is away from loopback.
// If one is and there are no credentials, it fails.
func (c Config) needsTLS() (bool, error) {
	anyRemote := false
	for address := range strings.SplitSeq(c.Bus.URL, ",") {
		address = strings.TrimSpace(address)
		if !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		parsed, err := url.Parse(address)
		if err != nil || parsed.Hostname() == "" {
			return false, errors.New("fleet_url must be like tls://hub.example:8418, with commas between servers")
		}
		host := parsed.Hostname()
		if bus.IsLoopback(host) {
			continue
		}
		if c.Bus.Credentials == "" {
			return false, fmt.Errorf("a hub away from loopback, as at %s, needs fleet_credentials; dimp fleet enrol issues them", host)
		}
		anyRemote = true
	}
	return anyRemote, nil
}

func (c Config) connect(log *slog.Logger, options ...nats.Option) (*bus.Conn, error) {
	secure, err := c.needsTLS()
	if err != nil {
		return nil, err
	}
	if secure {
		options = append(options, nats.Secure())
	}
	return c.Bus.Connect(log, options...)
}
