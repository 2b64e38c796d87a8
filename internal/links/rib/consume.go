package rib

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/xsd"
)

// What becomes of a message. Rejected and Waiting ones are in hospital.
const Accepted, Ignored, Rejected, Waiting = "accepted", "ignored", "rejected", "waiting"

// Consumed says what has become of a message.
type Consumed struct {
	Source   string `json:"source"`
	ObjectID string `json:"object_id"`
	Outcome  string `json:"outcome"`
	// Repeat is set if it had come before, and nothing was done this time.
	Repeat     bool   `json:"repeat"`
	DocumentID int64  `json:"document_id,omitempty"`
	Type       string `json:"type,omitempty"`
	HospitalID int64  `json:"hospital_id,omitempty"`
	Error      string `json:"error,omitempty"`
}

func outcomeOf(ctx context.Context, tx pgx.Tx, id int64) (c Consumed, err error) {
	err = tx.QueryRow(ctx, `
		select source, m.object_id, outcome, coalesce(d.id, 0), coalesce(d.type, ''), coalesce(h.id, 0), coalesce(error, '')
		from rib.message m left join rib.fiscal_document d on d.message = m.id left join rib.hospital h on h.message = m.id where m.id = $1`, id,
	).Scan(&c.Source, &c.ObjectID, &c.Outcome, &c.DocumentID, &c.Type, &c.HospitalID, &c.Error)
	return c, err
}

// consuming is one transaction at a time, so that each sees the hospital as the last has left it.
func (l *Link) consuming(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := links.Lock(ctx, tx, "rib consume"); err != nil {
			return err
		}
		return work(tx)
	})
}

// Consume takes the messages of a RibMessages document. A fault in its XML is an *xsd.Error.
func (l *Link) Consume(ctx context.Context, name string, source io.Reader, each func(Consumed)) error {
	return eachMessage(name, source, func(m message) error {
		c, err := l.consume(ctx, m)
		if err == nil {
			each(c)
		}
		return err
	})
}

// consume stages a message, and commits that with all that it leads to.
func (l *Link) consume(ctx context.Context, m message) (c Consumed, _ error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %t", m.Family, m.Type, m.ObjectID, strings.Fields(m.Payload), m.fault == nil))
	err := l.consuming(ctx, func(tx pgx.Tx) (err error) {
		var id int64
		var reused, behind bool
		if err := tx.QueryRow(ctx, `
			select coalesce(min(id) filter (where digest = $2), 0), $1 <> '' and count(*) filter (where outcome in ('accepted', 'ignored')) > 0,
				$4 <> '' and exists (select from rib.hospital where family = $3 and object_id = $4 and message is not null)
			from rib.message where message_id = $1 and ($1 <> '' or digest = $2)`, m.ID, digest[:], m.Family, m.ObjectID).Scan(&id, &reused, &behind); err != nil {
			return err
		}
		repeat := id != 0
		if !repeat {
			if reused {
				m.fault = cmp.Or(m.fault, errors.New("another message has had its ribmessageID; if this one is real too, retry it"))
			}
			if err := tx.QueryRow(ctx, "insert into rib.message (message_id, digest, source, family, type, object_id, payload, outcome) values ($1, $2, $3, $4, $5, $6, $7, 'waiting') returning id",
				m.ID, digest[:], m.Source, m.Family, m.Type, m.ObjectID, m.Payload).Scan(&id); err != nil {
				return err
			}
			switch {
			case m.fault != nil:
				err = l.reject(ctx, tx, id, m.fault, false)
			case behind:
				_, err = tx.Exec(ctx, "insert into rib.hospital (message, family, type, object_id, next_attempt_at) values ($1, $2, $3, $4, now())", id, m.Family, m.Type, m.ObjectID)
			default:
				err = l.process(ctx, tx, id, m)
			}
		}
		if err == nil {
			c, err = outcomeOf(ctx, tx, id)
		}
		c.Source, c.Repeat = m.Source, repeat
		return err
	})
	return c, err
}

// process makes a staged message's fiscal document, or rejects it.
func (l *Link) process(ctx context.Context, tx pgx.Tx, id int64, m message) error {
	outcome, err := l.invoice(ctx, tx, id, m)
	if errors.Is(err, links.ErrInvalid) {
		return l.reject(ctx, tx, id, err, true)
	} else if err == nil {
		_, err = tx.Exec(ctx, "with cured as (delete from rib.hospital where message = $1) update rib.message set outcome = $2 where id = $1", id, outcome)
	}
	return err
}

// subscribe consumes until something fails. The bus lets one message out at a time,
// so they are staged in order, however many consumers there are.
func (l *Link) subscribe(ctx context.Context, conn *bus.Conn) error {
	if err := conn.Up(); err != nil {
		return err
	}
	stream, err := l.ensureStream(ctx, conn, l.Bus.URL == "")
	if err != nil {
		return err
	}
	consumer, err := stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: "dimp", FilterSubjects: []string{"rib.shipinfo", "rib.shipinfo.>"}, AckPolicy: jetstream.AckExplicitPolicy, MaxAckPending: 1, AckWait: 5 * time.Second,
	})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(2), jetstream.PullExpiry(bus.Patience), jetstream.WithMessagesErrOnMissingHeartbeat(true))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for {
		delivered, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		} else if err := cmp.Or(l.consumeDelivered(ctx, delivered), ctx.Err()); err != nil {
			return err
		} else if err := delivered.Ack(); err != nil {
			return err
		}
	}
}

// consumeDelivered keeps even what is not XML, in hospital.
func (l *Link) consumeDelivered(ctx context.Context, delivered jetstream.Msg) error {
	about, err := delivered.Metadata()
	if err != nil {
		return err
	}
	name := fmt.Sprint("bus message ", about.Sequence.Stream)
	err = l.Consume(ctx, name, bytes.NewReader(delivered.Data()), func(Consumed) {})
	if fault, broken := errors.AsType[*xsd.Error](err); broken {
		_, err = l.consume(ctx, message{Source: name, Payload: strings.ReplaceAll(strings.ToValidUTF8(string(delivered.Data()), "?"), "\x00", "?"), fault: fault})
	}
	return err
}

// consumeInbox takes the folder's files in the order of their names.
func (l *Link) consumeInbox(ctx context.Context) (string, error) {
	count := 0
	err := l.TakeFiles(ctx, l.Inbox, func(f *links.Taken) error {
		err := l.Consume(ctx, f.Name, f, func(Consumed) { count++ })
		fault, broken := errors.AsType[*xsd.Error](err)
		switch {
		case broken && f.MayBeArriving():
			return links.ErrEnough // so that later ones do not overtake it
		case broken:
			l.Bell.Raise(ctx, alarm.Alarm{Kind: "rib_rejected", Subject: fmt.Sprint(f.Entry), Message: fmt.Sprintf("%s is in failed/ now: %v", f.Name, fault)})
			return f.MoveTo("failed")
		case err == nil:
			return f.MoveTo("archive")
		}
		return err
	})
	return fmt.Sprint(count, " messages"), err
}
