package problems

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/database"
)

// Acknowledged is a problem that a person has taken off the list.
type Acknowledged struct {
	Problem
	Decision audit.Decision `json:"acknowledgement"`
}

// ListAcknowledged returns a part of the acknowledged problems, the latest first.
func ListAcknowledged(ctx context.Context, db database.Session, limit, offset int) ([]Acknowledged, error) {
	rows, _ := db.Query(ctx, `
		select p.id, kind, message, advice, command, page, coalesce(import_id, 0), since, action, person, reason, decided_at
		from dimp.problem p join dimp.decision d on d.subject = 'problem ' || p.id
		where acknowledged_at is not null
		order by d.id desc limit $1 offset $2`, limit, offset)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (a Acknowledged, err error) {
		d := &a.Decision
		err = row.Scan(&a.ID, &a.Kind, &a.Message, &a.Advice, &a.Command, &a.Page, &a.ImportID, &a.Since,
			&d.Action, &d.Person, &d.Reason, &d.At)
		return a, err
	})
}

// CountAcknowledged counts the acknowledged problems whose cause has not gone.
func CountAcknowledged(ctx context.Context, db database.Session) (count int, err error) {
	err = db.QueryRow(ctx, "select count(*) from dimp.problem where closed_at is null and acknowledged_at is not null").Scan(&count)
	return count, err
}
