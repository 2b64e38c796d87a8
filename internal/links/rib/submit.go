package rib

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
)

// Submitted says what a schedule has queued.
type Submitted struct {
	Number Text   `json:"schedule_nbr"`
	Type   string `json:"type"`
	ASN    Text   `json:"asn_nbr,omitempty"`
	// Repeat is set if it had been submitted before, so that nothing is queued.
	Repeat bool `json:"repeat"`
}

// Submit queues the messages of all the schedules, or of none.
func (l *Link) Submit(ctx context.Context, schedules []Schedule) ([]Submitted, error) {
	all := make([]Submitted, len(schedules))
	err := pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		for i := range schedules {
			s := &schedules[i]
			repeat, err := l.submitSchedule(ctx, tx, s)
			if err != nil {
				return fmt.Errorf("schedule %.20q, number %d of %d, so none is submitted: %w", s.Number, i+1, len(schedules), err)
			}
			all[i] = Submitted{Number: s.Number, Type: s.messageType(), ASN: s.ASN, Repeat: repeat}
		}
		return nil
	})
	return all, err
}

// submitSchedule queues a schedule's message, unless the same schedule has been submitted before.
func (l *Link) submitSchedule(ctx context.Context, tx pgx.Tx, s *Schedule) (repeat bool, _ error) {
	if err := s.normalize(l.Zone); err != nil {
		return false, invalid("%v", err)
	}
	content, err := json.Marshal(s)
	if err != nil {
		return false, err
	}
	digest := sha256.Sum256(content)
	stored, err := s.lockRow(ctx, tx)
	if err != nil {
		return false, err
	}
	s.ASN = stored.asn
	if bytes.Equal(stored.digest, digest[:]) {
		return true, nil
	}
	numberIsTaken := len(stored.digest) > 0
	if numberIsTaken && (stored.kind != oneLegged || s.Kind != oneLegged) {
		return false, links.Refuse(links.ErrConflict,
			"another schedule has its number; only a transfer can be submitted again with changes")
	}
	if s.messageType() == typeASNOutCreate {
		if err := s.numberCartons(ctx, tx); err != nil {
			return false, err
		}
	}
	if err := checkPayload(s.family(), s.payload()); err != nil {
		return false, invalid("%v", err)
	}
	return false, s.enqueue(ctx, tx, digest[:])
}

// scheduleRow is a row of rib.schedule.
type scheduleRow struct {
	kind string
	// digest is that of the last submission. It is empty if there was none, or if its message was dropped.
	digest []byte
	asn    Text
}

// lockRow returns the schedule's row, which it adds if need be. A new shipment gets its ASN number here.
// The lock on the row has a schedule's messages numbered in the order in which they commit.
func (s *Schedule) lockRow(ctx context.Context, tx pgx.Tx) (scheduleRow, error) {
	var row scheduleRow
	err := tx.QueryRow(ctx, `
		insert into rib.schedule as s (recv_no, kind, digest, asn_nbr)
		values ($1::text::integer, $2, '', case
			when $3 and not exists (select from rib.schedule where recv_no = $1::text::integer) then nextval('rib.asn_number')::text
			else $4
		end)
		on conflict (recv_no) do update set asn_nbr = case when $4 <> '' then $4 else s.asn_nbr end
		returning kind, digest, asn_nbr`,
		s.Number, s.Kind, s.messageType() == typeASNOutCreate, s.ASN).Scan(&row.kind, &row.digest, &row.asn)
	return row, err
}

// enqueue adds a row to the queue, and stages what its message will say.
func (s *Schedule) enqueue(ctx context.Context, tx pgx.Tx, digest []byte) error {
	_, err := tx.Exec(ctx, `
		with schedule as (
			update rib.schedule set digest = $4, submitted_at = now() where recv_no = $1::text::integer
		), queued as (
			insert into rib.queue (recv_no, family, type) values ($1::text::integer, $2, $3) returning seq_no
		), header as (
			insert into rib.staging_header select seq_no, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14 from queued
		)
		insert into rib.staging_detail
		select seq_no, n, line ->> 'document', coalesce(line ->> 'carton', ''), line ->> 'item_id', (line ->> 'quantity')::numeric
		from queued, json_array_elements($15) with ordinality l(line, n)`,
		s.Number, s.family(), s.messageType(), digest,
		s.Kind, s.From.ID, s.From.Type, s.To.ID, s.To.Type, s.ASN, s.BOL, s.Shipped, s.Arrives, s.Carrier,
		s.Lines)
	return err
}

// cartonKey is the same for lines in one carton: those with one label, or those of one document that have none.
func cartonKey(l Line) Text {
	if l.Carton == "" {
		return "document " + l.Document
	}
	return "label " + l.Carton
}

// numberCartons replaces the cartons' labels with new numbers. This is done when
// a schedule is queued, so that a message which is published again has the same ones.
func (s *Schedule) numberCartons(ctx context.Context, tx pgx.Tx) error {
	cartons := groupLines(s.Lines, cartonKey)
	rows, _ := tx.Query(ctx, "select lpad(nextval('rib.carton_number')::text, 20, '0') from generate_series(1, $1)", len(cartons))
	numbers, err := pgx.CollectRows(rows, pgx.RowTo[Text])
	if err != nil {
		return err
	}
	numberOf := map[Text]Text{}
	for i, lines := range cartons {
		numberOf[cartonKey(lines[0])] = numbers[i]
	}
	for i, line := range s.Lines {
		s.Lines[i].Carton = numberOf[cartonKey(line)]
	}
	return nil
}
