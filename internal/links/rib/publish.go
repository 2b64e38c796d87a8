package rib

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/bus"
)

// outgoing is a row of the queue, with the schedule that is staged for it.
type outgoing struct {
	SeqNo     int64
	MessageID string
	// Edited, if set, is an operator's payload.
	Edited   *string
	Schedule Schedule

	// envelope is the XML to send.
	envelope string
	// failure is why it has not gone out. No retry can mend a fatal one.
	failure error
	fatal   bool
}

// readOutgoing reads the rows of rib.queue that a query selects.
func readOutgoing(ctx context.Context, tx pgx.Tx, query string, args ...any) ([]*outgoing, error) {
	rows, _ := tx.Query(ctx, `
		select seq_no, message_id,
			(select edited from rib.hospital where seq_no = q.seq_no),
			(select json_build_object(
					'schedule_nbr', recv_no,
					'kind', kind,
					'from', json_build_object('id', from_location, 'type', from_type),
					'to', json_build_object('id', to_location, 'type', to_type),
					'asn_nbr', asn_nbr,
					'bol_nbr', bol_nbr,
					'shipment_date', shipment_date,
					'est_arr_date', est_arr_date,
					'carrier_code', carrier_code,
					'lines', (select json_agg(d order by line_no) from rib.staging_detail d where seq_no = q.seq_no))
				from rib.staging_header where seq_no = q.seq_no)
		from (`+query+`) q
		order by seq_no`, args...)
	return pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[outgoing])
}

func (o *outgoing) payload() string {
	if o.Edited != nil {
		return *o.Edited
	}
	return o.Schedule.payload()
}

// compose makes the message's XML. A payload that is not valid is a fatal failure.
func (o *outgoing) compose() {
	payload := o.payload()
	o.envelope = o.Schedule.envelope(o.MessageID, payload, time.Now())
	o.failure = checkPayload(o.Schedule.family(), payload)
	o.fatal = o.failure != nil
}

// dueRows selects and locks a batch of the queue: rows not yet tried (U), and rows in hospital (H) that are due.
// It takes only the first row of each schedule, which keeps a schedule's messages in order, and it passes
// over the schedules that another transaction has locked.
const dueRows = `
	select q.* from rib.queue q join rib.schedule s using (recv_no)
	where seq_no = (select min(seq_no) from rib.queue where recv_no = q.recv_no)
		and (pub_status = 'U' or pub_status = 'H' and (select next_attempt_at from rib.hospital where seq_no = q.seq_no) <= now())
	order by seq_no
	limit 200
	for no key update of q, s skip locked`

// destination is where messages are published: the bus or the outbox.
type destination struct {
	// send sends the messages that have no failure yet, and sets that of each one which does not go.
	send func(tx pgx.Tx, batch []*outgoing)
	// afterCommit is called once the batch has left the queue.
	afterCommit func() error
}

// Publish sends all that is due to the outbox if there is one, and otherwise to the bus. It counts what went.
func (l *Link) Publish(ctx context.Context, conn *bus.Conn) (count int, err error) {
	if l.Outbox == "" {
		return l.drainQueue(ctx, destination{
			send:        func(_ pgx.Tx, batch []*outgoing) { l.sendToBus(ctx, conn, batch) },
			afterCommit: func() error { return nil },
		})
	}
	err = l.withFolder(ctx, l.Outbox, func(ctx context.Context, outbox *folder) (err error) {
		count, err = l.drainQueue(ctx, destination{
			send:        func(tx pgx.Tx, batch []*outgoing) { stageInOutbox(ctx, tx, outbox, batch) },
			afterCommit: func() error { return outbox.reveal(ctx) },
		})
		return err
	})
	return count, err
}

// drainQueue publishes batch after batch, until one of them sends nothing.
func (l *Link) drainQueue(ctx context.Context, to destination) (count int, _ error) {
	for {
		sent, err := l.publishBatch(ctx, to)
		if err != nil {
			return count, err
		}
		count += sent
		if err := to.afterCommit(); err != nil {
			return count, err
		}
		if sent == 0 {
			return count, nil
		}
	}
}

// publishBatch sends some due messages in one transaction. Those that go leave the queue; the others go to hospital.
func (l *Link) publishBatch(ctx context.Context, to destination) (count int, _ error) {
	var sent []int64
	err := l.inTransaction(ctx, func(tx *transaction) error {
		batch, err := readOutgoing(ctx, tx, dueRows)
		if err != nil || len(batch) == 0 {
			return err
		}
		for _, o := range batch {
			o.compose()
		}
		to.send(tx, batch)
		for _, o := range batch {
			if o.failure == nil {
				sent = append(sent, o.SeqNo)
				continue
			}
			if err := l.admitOutgoing(ctx, tx, o); err != nil {
				return err
			}
		}
		var wasInHospital bool
		err = tx.QueryRow(ctx, `
			with gone as (delete from rib.queue where seq_no = any($1) returning pub_status)
			select exists (select from gone where pub_status <> 'U')`, sent).Scan(&wasInHospital)
		tx.hospitalChanged = tx.hospitalChanged || wasInHospital
		return err
	})
	return len(sent), err
}

func stageInOutbox(ctx context.Context, tx pgx.Tx, outbox *folder, batch []*outgoing) {
	for _, o := range batch {
		if o.failure == nil {
			name := fmt.Sprintf("%012d_%s.xml", o.SeqNo, o.Schedule.topic())
			o.failure = outbox.stage(ctx, tx, name, []byte(o.envelope))
		}
	}
}

// sendToBus sends the whole batch before it waits for the bus's acknowledgements.
// That cannot upset a schedule's order, since no two of the messages are of one schedule.
func (l *Link) sendToBus(ctx context.Context, conn *bus.Conn, batch []*outgoing) {
	busErr := l.checkBus(ctx, conn)
	acks := map[*outgoing]jetstream.PubAckFuture{}
	for _, o := range batch {
		if o.failure != nil {
			continue
		}
		if busErr != nil {
			o.failure = busErr
			continue
		}
		subject := "rib." + o.Schedule.topic()
		acks[o], o.failure = conn.PublishAsync(subject, []byte(o.envelope), jetstream.WithMsgID(o.MessageID))
	}
	for o, ack := range acks {
		if o.failure == nil {
			o.failure = awaitAck(ctx, ack)
		}
		o.fatal = isTooLarge(o.failure)
	}
}

// checkBus returns an error unless the bus is up and has the link's stream.
func (l *Link) checkBus(ctx context.Context, conn *bus.Conn) error {
	if err := conn.Up(); err != nil {
		return err
	}
	_, err := l.ensureStream(ctx, conn, false)
	return err
}

func awaitAck(ctx context.Context, ack jetstream.PubAckFuture) error {
	select {
	case <-ack.Ok():
		return nil
	case err := <-ack.Err():
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isTooLarge reports whether the bus, or its stream, has refused a message for its size.
func isTooLarge(err error) bool {
	const tooLargeForStream = 10054
	if refusal, refused := errors.AsType[*jetstream.APIError](err); refused {
		return refusal.ErrorCode == tooLargeForStream
	}
	return errors.Is(err, nats.ErrMaxPayload)
}
