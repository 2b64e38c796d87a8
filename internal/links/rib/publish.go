package rib

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/bus"
)

// outgoing is a queue row, with what is staged for it.
type outgoing struct {
	SeqNo     int64
	MessageID string
	Edited    *string
	Schedule  Schedule

	subject, text string
	// failure is why it has not gone out. No retry can mend a fatal one.
	failure error
	fatal   bool
}

func readOutgoing(ctx context.Context, tx pgx.Tx, which string, args ...any) ([]*outgoing, error) {
	rows, _ := tx.Query(ctx, `
		select seq_no, message_id, (select edited from rib.hospital where seq_no = q.seq_no), (select json_build_object('schedule_nbr', recv_no, 'kind', kind,
			'from', json_build_object('id', from_location, 'type', from_type), 'to', json_build_object('id', to_location, 'type', to_type),
			'asn_nbr', asn_nbr, 'bol_nbr', bol_nbr, 'shipment_date', shipment_date, 'est_arr_date', est_arr_date, 'carrier_code', carrier_code,
			'lines', (select json_agg(d order by line_no) from rib.staging_detail d where seq_no = q.seq_no)) from rib.staging_header where seq_no = q.seq_no)
		from (`+which+`) q order by seq_no`, args...)
	return pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[outgoing])
}

func (o *outgoing) payload() string {
	if o.Edited != nil {
		return *o.Edited
	}
	return o.Schedule.payload()
}

// Only an object's first row can be taken, so whoever locks that has the object.
// Locks that others hold are passed over, not waited for.
const dueRows = `
	select q.* from rib.queue q join rib.schedule s using (recv_no)
	where seq_no = (select min(seq_no) from rib.queue where recv_no = q.recv_no)
		and (pub_status = 'U' or pub_status = 'H' and (select next_attempt_at from rib.hospital where seq_no = q.seq_no) <= now())
	order by seq_no limit 200 for no key update of q, s skip locked`

// Publish sends all that is due to the outbox, or else to the bus, and counts what went.
func (l *Link) Publish(ctx context.Context, conn *bus.Conn) (count int, err error) {
	if l.Outbox == "" {
		return l.drain(ctx, func(_ pgx.Tx, batch []*outgoing) { l.toBus(ctx, conn, batch) }, func() error { return nil })
	}
	err = l.withFolder(ctx, l.Outbox, func(ctx context.Context, f *folder) (err error) {
		count, err = l.drain(ctx, func(tx pgx.Tx, batch []*outgoing) {
			for _, o := range batch {
				if o.failure == nil {
					o.failure = f.stage(ctx, tx, fmt.Sprintf("%012d_%s.xml", o.SeqNo, o.subject[len("rib."):]), []byte(o.text))
				}
			}
		}, func() error { return f.reveal(ctx) })
		return err
	})
	return count, err
}

func (l *Link) drain(ctx context.Context, send func(pgx.Tx, []*outgoing), committed func() error) (count int, err error) {
	for more := true; more && err == nil; {
		var sent []int64
		err = pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
			batch, err := readOutgoing(ctx, tx, dueRows)
			if len(batch) == 0 {
				return err
			}
			for _, o := range batch {
				family, _ := o.Schedule.route()
				payload := o.payload()
				o.subject, o.text = o.Schedule.envelope(o.MessageID, payload, time.Now())
				o.failure = checkPayload(family, payload)
				o.fatal = o.failure != nil
			}
			send(tx, batch)
			for _, o := range batch {
				if o.failure == nil {
					sent = append(sent, o.SeqNo)
				} else if err := l.admitOutgoing(ctx, tx, o); err != nil {
					return err
				}
			}
			_, err = tx.Exec(ctx, "delete from rib.queue where seq_no = any($1)", sent)
			return err
		})
		if more = len(sent) > 0; err == nil {
			count, err = count+len(sent), committed()
		}
	}
	return count, err
}

// toBus sends a batch at once, since no two of its messages are of one object.
func (l *Link) toBus(ctx context.Context, conn *bus.Conn, batch []*outgoing) {
	down := conn.Up()
	if down == nil {
		_, down = l.ensureStream(ctx, conn, false)
	}
	answers := map[*outgoing]jetstream.PubAckFuture{}
	for _, o := range batch {
		if o.failure = cmp.Or(o.failure, down); o.failure == nil {
			answers[o], o.failure = conn.PublishAsync(o.subject, []byte(o.text), jetstream.WithMsgID(o.MessageID))
		}
	}
	for o, answer := range answers {
		if o.failure == nil {
			select {
			case <-answer.Ok():
			case o.failure = <-answer.Err():
			case <-ctx.Done():
				o.failure = ctx.Err()
			}
		}
		const tooLargeForStream = 10054
		refusal, refused := errors.AsType[*jetstream.APIError](o.failure)
		o.fatal = errors.Is(o.failure, nats.ErrMaxPayload) || refused && refusal.ErrorCode == tooLargeForStream
	}
}
