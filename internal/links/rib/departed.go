package rib

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/audit"
)

// What becomes of a message that leaves the hospital, beside Accepted and Ignored.
const (
	dropped   = "dropped"
	published = "published"
)

const patientSubject = "rib message"

func recordDecision(ctx context.Context, tx pgx.Tx, id int64, action string) error {
	return audit.Record(ctx, tx, audit.Subject(patientSubject, id), action)
}

// departure says what became of a message that was in hospital.
type departure struct {
	ID         int64
	Outcome    string
	DocumentID int64
	Decisions  []audit.Decision
}

// departureOf is for a message that is not in hospital now. An outgoing one leaves no
// row behind, so it is known only if an operator has done something with it.
func (l *Link) departureOf(ctx context.Context, id int64) (*departure, error) {
	decisions, err := audit.Decisions(ctx, l.Pool, audit.Subject(patientSubject, id))
	if err != nil {
		return nil, err
	}
	d := &departure{ID: id, Decisions: decisions}
	err = l.Pool.QueryRow(ctx, `
		select outcome, coalesce(d.id, 0)
		from rib.message m left join rib.fiscal_document d on d.message = m.id or d.id = m.repeats_document
		where hospital_id = $1`, id).Scan(&d.Outcome, &d.DocumentID)
	switch {
	case !errors.Is(err, pgx.ErrNoRows):
		return d, err
	case len(decisions) == 0:
		return nil, notInHospital(id)
	case decisions[len(decisions)-1].Action == "drop":
		d.Outcome = dropped
	default:
		d.Outcome = published
	}
	return d, nil
}

// drop is an operator's decision to give a message up.
type drop struct {
	ID int64
	audit.Decision
}

// drops returns the newest first.
func (l *Link) drops(ctx context.Context, limit, offset int) ([]drop, error) {
	rows, _ := l.Pool.Query(ctx, `
		select substr(subject, length($1) + 1)::bigint, action, person, reason, decided_at
		from dimp.decision
		where starts_with(subject, $1) and action = 'drop'
		order by id desc
		limit $2 offset $3`, patientSubject+" ", limit, offset)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[drop])
}
