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
	return all, pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) (err error) {
		for i := range schedules {
			s := &schedules[i]
			if err = s.complete(l.Zone); err != nil {
				err = invalid("%v", err)
			} else {
				all[i].Repeat, err = s.submit(ctx, tx)
			}
			if err != nil {
				return fmt.Errorf("schedule %.20q, number %d of %d, so none is submitted: %w", s.Number, i+1, len(schedules), err)
			}
			_, all[i].Type = s.route()
			all[i].Number, all[i].ASN = s.Number, s.ASN
		}
		return nil
	})
}

func (s *Schedule) submit(ctx context.Context, tx pgx.Tx) (repeat bool, _ error) {
	content, _ := json.Marshal(s) // it has nothing that could fail
	digest := sha256.Sum256(content)
	family, typ := s.route()
	// This locks the business object, so that its queue rows are numbered in the order in which they commit.
	var kind string
	var before []byte
	if err := tx.QueryRow(ctx, `
		insert into rib.schedule as s (recv_no, kind, digest, asn_nbr) values ($1::text::integer, $2, '', 
			case when $3 and not exists (select from rib.schedule where recv_no = $1::text::integer) then nextval('rib.asn_number')::text else $4 end)
		on conflict (recv_no) do update set asn_nbr = case when $4 <> '' then $4 else s.asn_nbr end returning kind, digest, asn_nbr`,
		s.Number, s.Kind, typ == "asnoutcre", s.ASN).Scan(&kind, &before, &s.ASN); err != nil {
		return false, err
	} else if bytes.Equal(before, digest[:]) {
		return true, nil
	} else if len(before) > 0 && (kind != oneLegged || s.Kind != oneLegged) {
		return false, links.Refuse(links.ErrConflict, "another schedule has its number; only a transfer can be submitted again with changes")
	}
	if typ == "asnoutcre" {
		if err := s.numberCartons(ctx, tx); err != nil {
			return false, err
		}
	}
	if err := checkPayload(family, s.payload()); err != nil {
		return false, invalid("%v", err)
	}
	_, err := tx.Exec(ctx, `
		with schedule as (update rib.schedule set digest = $4, submitted_at = now() where recv_no = $1::text::integer),
		queued as (insert into rib.queue (recv_no, family, type) values ($1::text::integer, $2, $3) returning seq_no),
		header as (insert into rib.staging_header select seq_no, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14 from queued)
		insert into rib.staging_detail select seq_no, n, line ->> 'document', coalesce(line ->> 'carton', ''), line ->> 'item_id', (line ->> 'quantity')::numeric
		from queued, json_array_elements($15) with ordinality l(line, n)`,
		s.Number, family, typ, digest[:], s.Kind, s.From.ID, s.From.Type, s.To.ID, s.To.Type, s.ASN, s.BOL, s.Shipped, s.Arrives, s.Carrier, s.Lines)
	return false, err
}

// numberCartons is done at staging, so that a message which is published again has the same numbers.
func (s *Schedule) numberCartons(ctx context.Context, tx pgx.Tx) error {
	label := func(l Line) Text {
		if l.Carton == "" {
			return "of " + l.Document
		}
		return "as " + l.Carton
	}
	cartons, numbers := groups(s.Lines, label), map[Text]Text{}
	rows, _ := tx.Query(ctx, "select lpad(nextval('rib.carton_number')::text, 20, '0') from generate_series(1, $1)", len(cartons))
	fresh, err := pgx.CollectRows(rows, pgx.RowTo[Text])
	for i := range fresh {
		numbers[label(cartons[i][0])] = fresh[i]
	}
	for i, line := range s.Lines {
		s.Lines[i].Carton = numbers[label(line)]
	}
	return err
}
