package rib

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
)

// What becomes of a message. Rejected and Waiting ones are in hospital.
const (
	Accepted = "accepted"
	Ignored  = "ignored"
	Rejected = "rejected"
	Waiting  = "waiting"
)

// Consumed says what has become of a message.
type Consumed struct {
	Source   string `json:"source"`
	ObjectID string `json:"object_id"`
	Outcome  string `json:"outcome"`
	// Repeat is set if it or its shipment had come before, and nothing was done this time.
	Repeat     bool   `json:"repeat"`
	DocumentID int64  `json:"document_id,omitempty"`
	Type       string `json:"type,omitempty"`
	HospitalID int64  `json:"hospital_id,omitempty"`
	Error      string `json:"error,omitempty"`
}

// outcomeOf says what has become of a row of rib.message.
func outcomeOf(ctx context.Context, tx pgx.Tx, id int64) (Consumed, error) {
	var c Consumed
	err := tx.QueryRow(ctx, `
		select source, m.object_id, outcome, coalesce(d.id, 0), coalesce(d.type, ''), coalesce(h.id, 0), coalesce(error, ''),
			repeats_document is not null
		from rib.message m
		left join rib.fiscal_document d on d.message = m.id or d.id = m.repeats_document
		left join rib.hospital h on h.message = m.id
		where m.id = $1`,
		id).Scan(&c.Source, &c.ObjectID, &c.Outcome, &c.DocumentID, &c.Type, &c.HospitalID, &c.Error, &c.Repeat)
	return c, err
}

// Consume takes the messages of a RibMessages document. A fault in its XML is an *xsd.Error.
func (l *Link) Consume(ctx context.Context, name string, source io.Reader, each func(Consumed)) error {
	return eachMessage(name, source, func(m message) error {
		c, err := l.consume(ctx, m)
		if err != nil {
			return err
		}
		each(c)
		return nil
	})
}

// consume stores a message, unless it has come before, and commits that with all that it leads to.
func (l *Link) consume(ctx context.Context, m message) (Consumed, error) {
	digest := m.digest()
	var c Consumed
	err := l.withConsumerLock(ctx, func(tx *transaction) error {
		earlier, err := findEarlier(ctx, tx, m, digest)
		if err != nil {
			return err
		}
		id := earlier.sameMessage
		repeat := id != 0
		if !repeat {
			id, err = l.consumeNew(ctx, tx, m, digest, earlier)
			if err != nil {
				return err
			}
		}
		c, err = outcomeOf(ctx, tx, id)
		c.Source = m.Source
		c.Repeat = c.Repeat || repeat
		return err
	})
	return c, err
}

// digest is the same for two deliveries of a message, even if their white space differs.
func (m message) digest() []byte {
	content := fmt.Appendf(nil, "%q %q %q %q %t", m.Family, m.Type, m.ObjectID, strings.Fields(m.Payload), m.fault == nil)
	digest := sha256.Sum256(content)
	return digest[:]
}

// earlierMessages is how the messages that have come before bear on one that comes now.
type earlierMessages struct {
	// sameMessage is the row of rib.message that has this very message, or 0.
	sameMessage int64
	// idIsTaken is set if a message with its ribmessageID has been consumed.
	idIsTaken bool
	// objectInHospital is set if a message of its business object is in hospital.
	objectInHospital bool
}

func findEarlier(ctx context.Context, tx pgx.Tx, m message, digest []byte) (earlierMessages, error) {
	var e earlierMessages
	err := tx.QueryRow(ctx, `
		select coalesce(min(id) filter (where digest = $2), 0),
			$1 <> '' and count(*) filter (where outcome in ('accepted', 'ignored')) > 0,
			$4 <> '' and exists (select from rib.hospital where family = $3 and object_id = $4 and message is not null)
		from rib.message
		where message_id = $1 and ($1 <> '' or digest = $2)`,
		m.ID, digest, m.Family, m.ObjectID).Scan(&e.sameMessage, &e.idIsTaken, &e.objectInHospital)
	return e, err
}

var errIDTaken = errors.New("another message has had its ribmessageID; if this one is real too, retry it")

// consumeNew stores a message, and processes it or puts it in hospital. It returns its row of rib.message.
func (l *Link) consumeNew(ctx context.Context, tx *transaction, m message, digest []byte, earlier earlierMessages) (int64, error) {
	var id int64
	err := tx.QueryRow(ctx, `
		insert into rib.message (message_id, digest, source, family, type, object_id, payload, outcome)
		values ($1, $2, $3, $4, $5, $6, $7, 'waiting')
		returning id`,
		m.ID, digest, m.Source, m.Family, m.Type, m.ObjectID, m.Payload).Scan(&id)
	if err != nil {
		return 0, err
	}
	switch {
	case m.fault != nil:
		err = l.reject(ctx, tx, id, m.fault, noRetry)
	case m.isDoubtful:
		err = l.reject(ctx, tx, id, errDoubtful, noRetry)
	case earlier.idIsTaken:
		err = l.reject(ctx, tx, id, errIDTaken, noRetry)
	case earlier.objectInHospital:
		err = admitBehind(ctx, tx, id, m)
	default:
		err = l.process(ctx, tx, id, m)
	}
	return id, err
}

// process makes a stored message's fiscal document, or rejects the message.
func (l *Link) process(ctx context.Context, tx *transaction, id int64, m message) error {
	outcome, err := l.makeDocument(ctx, tx, id, m)
	if errors.Is(err, links.ErrInvalid) {
		return l.reject(ctx, tx, id, err, l.MaxAttempts)
	}
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		with discharged as (delete from rib.hospital where message = $1 returning id)
		update rib.message set outcome = $2, hospital_id = (select id from discharged) where id = $1`,
		id, outcome)
	return err
}
