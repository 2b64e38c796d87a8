package rib

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/xsd"
)

// Patient is a message in hospital.
type Patient struct {
	ID int64 `json:"id"`
	// Reason is PUB or SUB.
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

	SeqNo   int64 `json:"-"`
	Message int64 `json:"-"`
}

const isBehind = "h.message is not null and h.object_id <> '' and exists (select from rib.hospital where (family, object_id) = (h.family, h.object_id) and id < h.id and message is not null)"

func patients(ctx context.Context, tx pgx.Tx, where string, args ...any) ([]Patient, error) {
	rows, _ := tx.Query(ctx, `
		select id, case when seq_no is null then 'SUB' else 'PUB' end, family, type, object_id,
			case when `+isBehind+` then 'waiting' when next_attempt_at is not null then 'retrying' when seq_no is null then 'stopped' else 'fatal' end,
			error, attempts, next_attempt_at, admitted_at, coalesce((select source from rib.message where id = h.message), ''), coalesce(seq_no, 0), coalesce(message, 0)
		from rib.hospital h where `+where, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Patient])
}

// Hospital returns its messages, the oldest first.
func (l *Link) Hospital(ctx context.Context, limit, offset int) (all []Patient, err error) {
	err = pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		all, err = patients(ctx, tx, "true order by id limit $1 offset $2", limit, offset)
		return err
	})
	return all, err
}

// The delay grows with each attempt, up to thirty times the first.
const backOff = "now() + $3::interval * least(h.attempts + 1, 30)"

// admitOutgoing never gives up on a failure that is not fatal, since the bus will come back.
func (l *Link) admitOutgoing(ctx context.Context, tx pgx.Tx, o *outgoing) error {
	var id int64
	var attempts int
	err := tx.QueryRow(ctx, `
		with q as (update rib.queue set pub_status = case when $4 then 'E' else 'H' end where seq_no = $1 returning *)
		insert into rib.hospital as h (seq_no, family, type, object_id, error, attempts, next_attempt_at)
		select seq_no, family, type, recv_no, $2, 1, case when not $4 then now() + $3::interval end from q
		on conflict (seq_no) do update set error = $2, attempts = h.attempts + 1, next_attempt_at = case when not $4 then `+backOff+` end
		returning id, attempts`, o.SeqNo, o.failure.Error(), l.RetryDelay, o.fatal).Scan(&id, &attempts)
	if err == nil && o.fatal {
		l.Bell.Raise(ctx, alarm.Alarm{Kind: "rib_fatal", Subject: fmt.Sprint(id, attempts), Message: fmt.Sprintf("schedule %s cannot be published: %v; see dimp rib hospital show %d", o.Schedule.Number, o.failure, id)})
	} else if err == nil && attempts == l.MaxAttempts {
		l.Bell.Raise(ctx, alarm.Alarm{Kind: "rib_interrupted", Subject: "hospital", Lasting: true, Message: fmt.Sprintf("schedules wait in hospital, and are tried again and again: %v", o.failure)})
	}
	return err
}

func (l *Link) reject(ctx context.Context, tx pgx.Tx, message int64, cause error, retry bool) error {
	most := 0
	if retry {
		most = l.MaxAttempts
	}
	var id int64
	var stopped bool
	err := tx.QueryRow(ctx, `
		with m as (update rib.message set outcome = 'rejected' where id = $1 returning *)
		insert into rib.hospital as h (message, family, type, object_id, error, attempts, next_attempt_at)
		select id, family, type, object_id, $2, 1, case when 1 < $4 then now() + $3::interval end from m
		on conflict (message) do update set error = $2, attempts = h.attempts + 1, next_attempt_at = case when h.attempts + 1 < $4 then `+backOff+` end
		returning id, next_attempt_at is null`, message, cause.Error(), l.RetryDelay, most).Scan(&id, &stopped)
	if err == nil && stopped {
		l.Bell.Raise(ctx, alarm.Alarm{Kind: "rib_rejected", Subject: fmt.Sprint(id), Message: fmt.Sprintf("a message is rejected: %v; see dimp rib hospital show %d", cause, id)})
	}
	return err
}

func (l *Link) reprocess(ctx context.Context, tx pgx.Tx, p *Patient) error {
	if err := p.loadPayload(ctx, tx); err != nil {
		return err
	}
	return l.process(ctx, tx, p.Message, message{Family: p.Family, Type: p.Type, Payload: p.Payload})
}

// retryDue tries each object's oldest message if it is due, and then those that this releases.
func (l *Link) retryDue(ctx context.Context) error { return l.retryWhere(ctx, "true") }

func (l *Link) retryWhere(ctx context.Context, where string) (err error) {
	for began, more := time.Now(), true; more && err == nil && time.Since(began) < time.Minute; {
		err = l.consuming(ctx, func(tx pgx.Tx) error {
			due, err := patients(ctx, tx, where+" and message is not null and next_attempt_at <= now() and not ("+isBehind+") order by id limit 1")
			if more = len(due) > 0; !more {
				return err
			}
			return l.reprocess(ctx, tx, &due[0])
		})
	}
	return err
}

func (p *Patient) loadPayload(ctx context.Context, tx pgx.Tx) error {
	if p.Message != 0 {
		return tx.QueryRow(ctx, "select coalesce(edited, payload) from rib.message m join rib.hospital h on h.message = m.id where h.id = $1", p.ID).Scan(&p.Payload)
	}
	queued, err := readOutgoing(ctx, tx, "select * from rib.queue where seq_no = $1", p.SeqNo)
	if len(queued) > 0 {
		p.Payload = queued[0].payload()
	}
	return err
}

// treat does something to a message while no publisher or consumer has it.
func (l *Link) treat(ctx context.Context, id int64, work func(pgx.Tx, *Patient) error) error {
	return l.consuming(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "select from rib.queue where seq_no = (select seq_no from rib.hospital where id = $1) for update", id); err != nil {
			return err
		}
		found, err := patients(ctx, tx, "id = $1", id)
		if len(found) == 0 {
			return cmp.Or(err, links.Refuse(links.ErrNotFound, "message %d is not in hospital", id))
		}
		return work(tx, &found[0])
	})
}

// Patient returns a message with its payload.
func (l *Link) Patient(ctx context.Context, id int64) (p *Patient, err error) {
	err = l.treat(ctx, id, func(tx pgx.Tx, found *Patient) error {
		p = found
		return p.loadPayload(ctx, tx)
	})
	return p, err
}

// Retry consumes a message now, and then those that waited behind it. One that is to be
// published is made due, and is Waiting.
func (l *Link) Retry(ctx context.Context, id int64) (c Consumed, _ error) {
	err := l.treat(ctx, id, func(tx pgx.Tx, p *Patient) (err error) {
		if p.Status == Waiting {
			return links.Refuse(links.ErrConflict, "message %d waits behind an earlier one of %s; retry or drop that", id, p.ObjectID)
		} else if p.SeqNo != 0 {
			c = Consumed{ObjectID: p.ObjectID, Outcome: Waiting, HospitalID: id}
			_, err = tx.Exec(ctx, "with q as (update rib.queue set pub_status = 'H' where seq_no = $1) update rib.hospital set next_attempt_at = now() where seq_no = $1", p.SeqNo)
		} else if err = l.reprocess(ctx, tx, p); err == nil {
			c, err = outcomeOf(ctx, tx, p.Message)
		}
		return err
	})
	if err == nil {
		err = l.release(ctx)
	}
	return c, err
}

func (l *Link) release(ctx context.Context) error { return l.retryWhere(ctx, "attempts = 0") }

// Drop gives a message up. One that came stays in rib.message.
func (l *Link) Drop(ctx context.Context, id int64) error {
	if err := l.treat(ctx, id, func(tx pgx.Tx, p *Patient) error {
		_, err := tx.Exec(ctx, `
			with m as (update rib.message set outcome = 'dropped' where id = $2), q as (delete from rib.queue where seq_no = $3 returning recv_no),
			s as (update rib.schedule set digest = '' where recv_no in (select recv_no from q))
			delete from rib.hospital where id = $1 and message is not null`, id, p.Message, p.SeqNo)
		return err
	}); err != nil {
		return err
	}
	return l.release(ctx)
}

// Edit replaces a message's payload with a valid one, which may be in an envelope.
func (l *Link) Edit(ctx context.Context, id int64, text string) error {
	payload := declaration.ReplaceAllString(text, "")
	if root, _ := xsd.RootName(strings.NewReader(text)); strings.HasSuffix(root, "RibMessages") {
		count := 0
		if err := eachMessage("it", strings.NewReader(text), func(m message) error {
			if payload, count = m.Payload, count+1; count > 1 {
				return errors.New("it has more than one message")
			}
			return m.fault
		}); err != nil {
			return invalid("%v", err)
		}
	}
	return l.treat(ctx, id, func(tx pgx.Tx, p *Patient) error {
		if p.Message != 0 && (p.Family != "shipinfo" || p.Type != "shipinfocre") { // nothing else could be consumed
			p.Family, p.Type = "shipinfo", "shipinfocre"
		}
		if err := checkPayload(p.Family, payload); err != nil {
			return invalid("%v", err)
		}
		_, err := tx.Exec(ctx, "update rib.hospital set edited = $2, family = $3, type = $4 where id = $1", id, payload, p.Family, p.Type)
		return err
	})
}

// Overview counts what waits.
type Overview struct {
	Enabled  bool `json:"enabled"`
	Queued   int  `json:"queued"`
	Hospital int  `json:"hospital"`
}

// Overview returns the counts.
func (l *Link) Overview(ctx context.Context) (Overview, error) {
	o := Overview{Enabled: l.Enabled}
	err := l.Pool.QueryRow(ctx, "select (select count(*) from rib.queue), (select count(*) from rib.hospital)").Scan(&o.Queued, &o.Hospital)
	return o, err
}
