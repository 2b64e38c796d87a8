package fbdi

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/sheet"
)

const failedKind = "fbdi_failed"

type failedRow struct {
	ID         int64
	Kind, Name string
	Error      *sheet.Error
}

// failedCheck finds the failed runs whose lines the ledger lacks. A failed source stays in its folder,
// so a later one of its name is the sender's correction, and takes its place.
var failedCheck = links.Check[failedRow]{
	Kind:  failedKind,
	Topic: "run",
	Query: `
		with sent as not materialized (
			select * from fbdi.run where state not in ('started', 'failed')
		), lacking as (
			select * from fbdi.run r
			where state = 'failed'
				and not exists (
					select from sent
					where digest = r.digest and (id > r.id or target = r.target and r.kind <> 'resubmit'))
				and not exists (select from sent where (kind, name, source) = (r.kind, r.name, r.source) and id > r.id)
		)
		select distinct on (kind, name, source) id, kind, name, error
		from lacking
		order by kind, name, source, id desc`,
	Describe: func(row failedRow) problems.Problem {
		advice := "mend the cause, and send it again"
		if row.Kind == kindSource {
			advice = "mend the cause, or replace the source with a mended one of the same name; dimp tries it again once either has changed"
		}
		return problems.Problem{
			Subject: fmt.Sprint(row.ID),
			Message: fmt.Sprintf("%s was not sent to the ledger: %v", row.Name, row.Error),
			Advice:  advice,
			Page:    "/links/fbdi",
			Reminds: true,
		}
	},
}

// ReviewProblems works the link's problems out anew.
func (l *Link) ReviewProblems(ctx context.Context) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error { return failedCheck.Run(ctx, tx) })
}
