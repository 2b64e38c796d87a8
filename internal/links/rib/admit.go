package rib

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/retry"
)

// This file puts messages into hospital, and tries them again when they are due.

// noRetry is the limit of attempts for a message that only an operator can help.
const noRetry = 1

// admitOutgoing records that a queued message could not be published. Unless the
// failure is fatal it is tried again without end, since the bus will come back.
func (l *Link) admitOutgoing(ctx context.Context, tx *transaction, o *outgoing) error {
	tx.hospitalChanged = true
	var id int64
	var attempts int
	err := tx.QueryRow(ctx, `
		with queued as (
			update rib.queue set pub_status = case when $3 then 'E' else 'H' end where seq_no = $1 returning *
		)
		insert into rib.hospital as h (seq_no, family, type, object_id, error, attempts)
		select seq_no, family, type, recv_no, $2, 1 from queued
		on conflict (seq_no) do update set error = $2, attempts = h.attempts + 1, next_attempt_at = null
		returning id, attempts`,
		o.SeqNo, o.failure.Error(), o.fatal).Scan(&id, &attempts)
	if err != nil || o.fatal {
		return err
	}
	return l.scheduleRetry(ctx, tx, id, attempts)
}

// reject records that a row of rib.message could not be consumed. It is
// tried again until it has had maxAttempts, and then waits for an operator.
func (l *Link) reject(ctx context.Context, tx *transaction, messageID int64, cause error, maxAttempts int) error {
	tx.hospitalChanged = true
	var id int64
	var attempts int
	err := tx.QueryRow(ctx, `
		with rejected as (update rib.message set outcome = 'rejected' where id = $1 returning *)
		insert into rib.hospital as h (message, family, type, object_id, error, error_code, attempts)
		select id, family, type, object_id, $2, $3, 1 from rejected
		on conflict (message) do update set error = $2, error_code = $3, attempts = h.attempts + 1, next_attempt_at = null
		returning id, attempts`,
		messageID, cause.Error(), errorCode(cause)).Scan(&id, &attempts)
	if err != nil {
		return err
	}
	if attempts < maxAttempts {
		return l.scheduleRetry(ctx, tx, id, attempts)
	}
	return nil
}

func errorCode(err error) string {
	if f, found := errors.AsType[*fault.Fault](err); found {
		return f.Code
	}
	return ""
}

// admitBehind has a message wait for an earlier one of its business object. It is due as soon as that has left.
func admitBehind(ctx context.Context, tx pgx.Tx, messageID int64, m message) error {
	_, err := tx.Exec(ctx, `
		insert into rib.hospital (message, family, type, object_id, next_attempt_at)
		values ($1, $2, $3, $4, now())`,
		messageID, m.Family, m.Type, m.ObjectID)
	return err
}

// scheduleRetry sets the time of a patient's next attempt. The delay grows with the attempts that it has had.
func (l *Link) scheduleRetry(ctx context.Context, tx pgx.Tx, id int64, attempts int) error {
	policy := retry.Policy{First: l.RetryDelay, Longest: 30 * l.RetryDelay, Growth: retry.Linear}
	delay := policy.Delay(retry.Streak{Failures: attempts})
	_, err := tx.Exec(ctx, "update rib.hospital set next_attempt_at = now() + $2::interval where id = $1", id, delay)
	return err
}

// retryDue consumes each object's oldest message in hospital if it is due, and then those that waited behind it.
func (l *Link) retryDue(ctx context.Context) error { return l.retryWhere(ctx, "true") }

// retryReleased consumes the messages that were in hospital only to wait behind one that has now left.
func (l *Link) retryReleased(ctx context.Context) error { return l.retryWhere(ctx, "attempts = 0") }

// retryWhere consumes the due messages that meet an SQL condition, one to a transaction, for up to a minute.
func (l *Link) retryWhere(ctx context.Context, condition string) error {
	oldestDue := condition + " and message is not null and next_attempt_at <= now() and not (" + isBehind + ") order by id limit 1"
	began := time.Now()
	for time.Since(began) < time.Minute {
		found := false
		err := l.withConsumerLock(ctx, func(tx *transaction) error {
			due, err := queryPatients(ctx, tx, oldestDue)
			if err != nil || len(due) == 0 {
				return err
			}
			found = true
			return l.reprocess(ctx, tx, &due[0])
		})
		if err != nil || !found {
			return err
		}
	}
	return nil
}

func (l *Link) reprocess(ctx context.Context, tx *transaction, p *Patient) error {
	tx.hospitalChanged = true
	if err := p.loadPayload(ctx, tx); err != nil {
		return err
	}
	return l.process(ctx, tx, p.Message, message{Family: p.Family, Type: p.Type, Payload: p.Payload})
}
