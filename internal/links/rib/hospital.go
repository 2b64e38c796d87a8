package rib

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/xsd"
)

// The hospital keeps the messages that could not be published or consumed. This file has what an operator does with them.

// Patient is a message in hospital.
type Patient struct {
	ID int64 `json:"id"`
	// Reason is PUB if it could not be published, and SUB if it could not be consumed.
	Reason   string `json:"reason"`
	Family   string `json:"family"`
	Type     string `json:"type"`
	ObjectID string `json:"object_id"`
	// Status is retrying, stopped (for an operator), fatal, or waiting (behind another).
	Status      string     `json:"status"`
	Error       string     `json:"error"`
	Attempts    int        `json:"attempts"`
	NextAttempt *time.Time `json:"next_attempt_at,omitempty"`
	AdmittedAt  time.Time  `json:"admitted_at"`
	Source      string     `json:"source,omitempty"`
	// Payload is left out of lists.
	Payload string `json:"payload,omitempty" db:"-"`

	// Decisions are left out of lists too.
	Decisions []audit.Decision `json:"decisions,omitempty" db:"-"`

	// SeqNo is its row of rib.queue if it is outgoing, and otherwise 0.
	SeqNo int64 `json:"-"`
	// Message is its row of rib.message if it has come in, and otherwise 0.
	Message int64 `json:"-"`
}

func (p *Patient) isOutgoing() bool { return p.SeqNo != 0 }

// ErrorText returns the error without its advice for the command line, for a page.
func (p *Patient) ErrorText() string { return fault.Without(p.Error, loadLocationsAdvice) }

// isBehind is the condition that the patient h has come in after another patient of its business object.
const isBehind = `
	h.message is not null and h.object_id <> '' and exists (
		select from rib.hospital
		where (family, object_id) = (h.family, h.object_id) and id < h.id and message is not null)`

func queryPatients(ctx context.Context, tx pgx.Tx, where string, args ...any) ([]Patient, error) {
	rows, _ := tx.Query(ctx, `
		select id,
			case when seq_no is null then 'SUB' else 'PUB' end,
			family, type, object_id,
			case
				when `+isBehind+` then 'waiting'
				when next_attempt_at is not null then 'retrying'
				when seq_no is null then 'stopped'
				else 'fatal'
			end,
			error, attempts, next_attempt_at, admitted_at,
			coalesce((select source from rib.message where id = h.message), ''),
			coalesce(seq_no, 0), coalesce(message, 0)
		from rib.hospital h
		where `+where, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Patient])
}

// Hospital returns the messages in hospital, the oldest first.
func (l *Link) Hospital(ctx context.Context, limit, offset int) (all []Patient, err error) {
	err = pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		all, err = queryPatients(ctx, tx, "true order by id limit $1 offset $2", limit, offset)
		return err
	})
	return all, err
}

// loadPayload fills in the payload: an operator's if it has been edited, and otherwise the message's own.
func (p *Patient) loadPayload(ctx context.Context, tx pgx.Tx) error {
	if !p.isOutgoing() {
		return tx.QueryRow(ctx, `
			select coalesce(edited, payload)
			from rib.message m join rib.hospital h on h.message = m.id
			where h.id = $1`,
			p.ID).Scan(&p.Payload)
	}
	queued, err := readOutgoing(ctx, tx, "select * from rib.queue where seq_no = $1", p.SeqNo)
	if err != nil || len(queued) == 0 {
		return err
	}
	p.Payload = queued[0].payload()
	return nil
}

// withPatient runs work on a message in hospital, while no publisher or consumer has it.
func (l *Link) withPatient(ctx context.Context, id int64, work func(*transaction, *Patient) error) error {
	return l.withConsumerLock(ctx, func(tx *transaction) error {
		// A publisher locks the queue's row while it sends the message.
		_, err := tx.Exec(ctx, "select from rib.queue where seq_no = (select seq_no from rib.hospital where id = $1) for update", id)
		if err != nil {
			return err
		}
		found, err := queryPatients(ctx, tx, "id = $1", id)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return notInHospital(id)
		}
		return work(tx, &found[0])
	})
}

func notInHospital(id int64) error {
	return links.Refuse(links.ErrNotFound, "message %d is not in hospital", id)
}

// decide is withPatient for what an operator has done with a message, which it records.
func (l *Link) decide(ctx context.Context, id int64, action string, work func(*transaction, *Patient) error) error {
	return l.withPatient(ctx, id, func(tx *transaction, p *Patient) error {
		tx.hospitalChanged = true
		if err := recordDecision(ctx, tx, id, action); err != nil {
			return err
		}
		return work(tx, p)
	})
}

// Patient returns a message in hospital, with its payload.
func (l *Link) Patient(ctx context.Context, id int64) (*Patient, error) {
	var found *Patient
	err := l.withPatient(ctx, id, func(tx *transaction, p *Patient) (err error) {
		found = p
		p.Decisions, err = audit.Decisions(ctx, tx, audit.Subject(patientSubject, id))
		if err != nil {
			return err
		}
		return p.loadPayload(ctx, tx)
	})
	return found, err
}

// Retry consumes a message now, and then those that waited behind it. An
// outgoing message is only made due for the publisher, so its outcome is Waiting.
func (l *Link) Retry(ctx context.Context, id int64) (Consumed, error) {
	var c Consumed
	err := l.decide(ctx, id, "retry", func(tx *transaction, p *Patient) (err error) {
		if p.Status == Waiting {
			return links.Refuse(links.ErrConflict, "message %d waits behind an earlier one of %s; retry or drop that", id, p.ObjectID)
		}
		if p.isOutgoing() {
			c = Consumed{ObjectID: p.ObjectID, Outcome: Waiting, HospitalID: id}
			return p.makeDueToPublish(ctx, tx)
		}
		if err := l.reprocess(ctx, tx, p); err != nil {
			return err
		}
		c, err = outcomeOf(ctx, tx, p.Message)
		return err
	})
	if err != nil {
		return c, err
	}
	return c, l.retryReleased(ctx)
}

func (p *Patient) makeDueToPublish(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		with queued as (update rib.queue set pub_status = 'H' where seq_no = $1)
		update rib.hospital set next_attempt_at = now() where seq_no = $1`,
		p.SeqNo)
	return err
}

// Drop gives a message up. One that has come in stays in rib.message. The schedule of an outgoing one can be submitted again.
func (l *Link) Drop(ctx context.Context, id int64) error {
	err := l.decide(ctx, id, "drop", func(tx *transaction, p *Patient) error {
		// An outgoing message's row of the hospital goes with its row of the queue.
		_, err := tx.Exec(ctx, `
			with dropped as (update rib.message set outcome = 'dropped', hospital_id = $1 where id = $2),
				unqueued as (delete from rib.queue where seq_no = $3 returning recv_no),
				forgotten as (update rib.schedule set digest = '' where recv_no in (select recv_no from unqueued))
			delete from rib.hospital where id = $1 and message is not null`,
			id, p.Message, p.SeqNo)
		return err
	})
	if err != nil {
		return err
	}
	return l.retryReleased(ctx)
}

// Edit replaces a message's payload with a valid one, which may be in an envelope.
func (l *Link) Edit(ctx context.Context, id int64, text string) error {
	payload, err := editedPayload(text)
	if err != nil {
		return invalid("%v", err)
	}
	return l.decide(ctx, id, "edit", func(tx *transaction, p *Patient) error {
		if !p.isOutgoing() { // whatever it came as, only a ShipInfo can be consumed
			p.Family = familyShipInfo
			p.Type = typeShipInfoCreate
		}
		if err := checkPayload(p.Family, payload); err != nil {
			return invalid("%v", err)
		}
		_, err := tx.Exec(ctx, "update rib.hospital set edited = $2, family = $3, type = $4 where id = $1", id, payload, p.Family, p.Type)
		return err
	})
}

// editedPayload takes an operator's text out of its envelope, if it has one.
func editedPayload(text string) (string, error) {
	root, _ := xsd.RootName(strings.NewReader(text)) // what is not XML is refused later, as a payload
	if !strings.HasSuffix(root, "RibMessages") {
		return withoutDeclaration(text), nil
	}
	var payload string
	count := 0
	err := eachMessage("it", strings.NewReader(text), func(m message) error {
		count++
		if count > 1 {
			return errors.New("it has more than one message")
		}
		payload = m.Payload
		return m.fault
	})
	return payload, err
}

// Overview counts the messages that wait.
type Overview struct {
	Enabled  bool `json:"enabled"`
	Queued   int  `json:"queued"`
	Hospital int  `json:"hospital"`
}

// Overview returns the counts.
func (l *Link) Overview(ctx context.Context) (Overview, error) {
	o := Overview{Enabled: l.Enabled}
	err := l.Pool.QueryRow(ctx, `
		select (select count(*) from rib.queue), (select count(*) from rib.hospital)`,
	).Scan(&o.Queued, &o.Hospital)
	return o, err
}
