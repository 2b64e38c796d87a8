// Package fleet gets bundles from head office to every store, and their outcomes
// back, through NATS JetStream.
//
// Head office appends orders to a numbered list for each store, and to one for
// all. A store reads the two lists and the content by subject, with direct gets.
// So the server keeps nothing for each store but its reports, and its permissions
// on subjects say all that a store can see.
package fleet

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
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
	Dir                  string
	Retention, Heartbeat time.Duration
	// SigningKey and Account are those of an existing cluster, to enrol stores with.
	SigningKey, Account string
}

// The streams, and their subjects.
const (
	orderStream   = "FLEET_ORDERS"  // fleet.order.AUDIENCE.NUMBER, and head office's own fleet.bundle.… and fleet.delayed.…
	contentStream = "FLEET_CONTENT" // fleet.content.AUDIENCE.UPLOAD.CHUNK
	reportStream  = "FLEET_REPORTS" // fleet.report.BUNDLE.STORE.SALT and fleet.canary.TRIAL.STORE
	storeStream   = "FLEET_STORES"  // fleet.store.STORE.SALT
)

// An audience is a store, all stores or, for content that several share, some.
const all, some = dto.AllStores, "~"

const (
	chunkSize      = 128 << 10
	orderRetention = 400 * 24 * time.Hour
)

// Bundle is a published bundle.
type Bundle struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	// At is when stores may take it, and Now has them import it on arrival.
	At       time.Time `json:"at,omitzero"`
	Now      bool      `json:"now,omitempty"`
	Canaries []string  `json:"canaries,omitempty"`
	// Expires is when the hub lets go of its content.
	Expires time.Time `json:"expires"`
}

// idOf starts with the digest of the name alone, so that a subject finds either.
func idOf(name, sha string) string { return digest(name)[:6] + digest(name + sha)[:10] }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// content says where a bundle's chunks are. Each is sealed, and only the orders
// have the key, so stores can share a copy that others cannot read.
type content struct {
	Subject string `json:"subject"`
	Key     []byte `json:"key"`
}

func (c content) chunk(n int64) (subject string, _ cipher.AEAD, nonce []byte, _ error) {
	block, err := aes.NewCipher(c.Key)
	if err != nil {
		return "", nil, nil, err
	}
	seal, err := cipher.NewGCM(block)
	return fmt.Sprint(c.Subject, ".", n), seal, binary.BigEndian.AppendUint64(make([]byte, 4), uint64(n)), err
}

// The kinds of order.
const (
	deliver = "deliver"
	Recall  = "recall"
	Approve = "approve"
	Discard = "discard"
	Undo    = "undo"
)

type order struct {
	Kind    string  `json:"kind"`
	Bundle  Bundle  `json:"bundle"`
	Content content `json:"content,omitzero"`
	Force   bool    `json:"force,omitempty"`
	// Trial names one publication with canaries, so that what they said of an earlier one does not count.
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
	Error string `json:"error,omitempty"`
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
	*c = Counts{c.Read + more.Read, c.Applied + more.Applied, c.Skipped + more.Skipped, c.Rejected + more.Rejected, c.RolledBack + more.RolledBack}
}

// isOpen reports whether an outcome will change without anyone's help.
func isOpen(outcome string) bool {
	return outcome == Pending || outcome == Received || outcome == Scheduled
}

// heartbeat says that a store is there. An enrolment leaves one with no Every.
type heartbeat struct {
	Every    time.Duration `json:"every"`
	Version  string        `json:"version,omitempty"`
	Activity string        `json:"activity,omitempty"`
}

var storeForm = regexp.MustCompile(`^[A-Za-z0-9_-]{1,40}$`)

// StoreID gives the one spelling of an ID, or refuses one that no subject can hold.
func StoreID(id string) (string, error) {
	if id = dto.StoreID(strings.TrimSpace(id)); !storeForm.MatchString(id) {
		return "", fmt.Errorf("%q cannot name a store in the fleet; use up to 40 letters, digits, - and _, and commas between stores", id)
	}
	return id, nil
}

// needsTLS reports whether any server is away from loopback, where it insists on credentials too.
func (c Config) needsTLS() (needs bool, _ error) {
	for address := range strings.SplitSeq(c.Bus.URL, ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		u, err := url.Parse(address)
		if err != nil || u.Hostname() == "" {
			return false, errors.New("fleet_url must be like tls://hub.example:8418, with commas between servers")
		} else if needs = needs || !bus.IsLoopback(u.Hostname()); needs && c.Bus.Credentials == "" {
			return false, fmt.Errorf("a hub away from loopback, as at %s, needs fleet_credentials; dimp fleet enrol issues them", u.Hostname())
		}
	}
	return needs, nil
}

func (c Config) connect(log *slog.Logger, options ...nats.Option) (*bus.Conn, error) {
	if secure, err := c.needsTLS(); err != nil {
		return nil, err
	} else if secure {
		options = append(options, nats.Secure())
	}
	return c.Bus.Connect(log, options...)
}
