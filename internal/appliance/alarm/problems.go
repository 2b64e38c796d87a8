package alarm

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/fault"
)

// RaiseForProblems raises an alarm for each open problem that has had none, and
// another for each whose reminder is due.
func (b *Bell) RaiseForProblems(ctx context.Context) error {
	open, err := problems.List(ctx, b.Pool)
	if err != nil || len(open) == 0 {
		return err
	}
	// Most have had their alarm, and one query finds those that have not.
	rows, _ := b.Pool.Query(ctx, `
		select id from dimp.problem p
		where `+problems.IsOpen+` and not exists (
			select from dimp.alarm
			where key = p.kind || ' problem ' || p.id and raised_at < now() + '1min'
				and raised_at > now() - case when reminds then $1::interval else $2::interval end)`,
		b.quietFor(true), b.quietFor(false))
	due, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return err
	}
	for _, p := range open {
		if slices.Contains(due, p.ID) {
			b.Raise(ctx, alarmFor(p))
		}
	}
	return nil
}

func alarmFor(p problems.Problem) Alarm {
	message := fault.Join(p.Message, p.AdviceWithCommand())
	return Alarm{Kind: p.Kind, Subject: fmt.Sprint("problem ", p.ID), Message: message, ImportID: p.ImportID, Lasting: p.Reminds}
}
