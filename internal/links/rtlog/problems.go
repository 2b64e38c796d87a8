package rtlog

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/links"
)

const pagePath = "/links/rtlog"

type keptBackRow struct {
	Count int
	First string
}

// keptBackCheck leaves the causes to the page, since one may quote a customer's details.
var keptBackCheck = links.Check[keptBackRow]{
	Kind:  "rtlog_kept_back",
	Topic: "sales",
	Query: `
		select count(*) over (), format('store %s, day %s, register %s, transaction %s', store_id, business_date::text, register, number)
		from rtlog.transaction
		where problem is not null
		order by id
		limit 1`,
	Describe: func(row keptBackRow) problems.Problem {
		return problems.Problem{
			Message: fmt.Sprintf("Sales Audit lacks %s that dimp has kept back, such as %s",
				english.Plural(row.Count, "transaction", ""), row.First),
			Advice:  "see the causes; then add the missing codes to rtlog_codes, or have the till send corrections",
			Command: "dimp rtlog export",
			Page:    pagePath,
			Extent:  int64(row.Count),
			Reminds: true,
		}
	},
}

type rejectedRow struct {
	Source     string
	Count      int
	FirstLine  int
	FirstCause string
}

var rejectedCheck = links.Check[rejectedRow]{
	Kind:  "rtlog_rejected",
	Topic: "source",
	Query: `
		select distinct on (source) source, count(*) over (partition by source), line, cause
		from rtlog.reject
		order by source, id`,
	Describe: func(row rejectedRow) problems.Problem {
		return problems.Problem{
			Subject: row.Source,
			Message: fmt.Sprintf("Sales Audit lacks sales, since %s has %s, the first at line %d: %s",
				row.Source, english.Plural(row.Count, "error", ""), row.FirstLine, row.FirstCause),
			Advice: "have those transactions mended and sent again",
			Page:   pagePath,
			Extent: int64(row.Count),
		}
	},
}

type overdueRow struct {
	Count  int
	Oldest string
}

// notConsumedCheck takes how long Sales Audit may leave a file.
var notConsumedCheck = links.Check[overdueRow]{
	Kind:  "rtlog_not_consumed",
	Topic: "files",
	Query: `
		select count(*) over (), name
		from rtlog.delivery
		where state = 'delivered' and $1::interval > '0' and since < now() - $1::interval
		order by since, name
		limit 1`,
	Describe: func(row overdueRow) problems.Problem {
		return problems.Problem{
			Message: fmt.Sprintf("Sales Audit lacks the sales of %s that it has not consumed in time, the oldest being %s",
				english.Plural(row.Count, "file", ""), row.Oldest),
			Advice:  "check that its import runs",
			Page:    pagePath,
			Extent:  int64(row.Count),
			Reminds: true,
		}
	},
}

var reopenedCheck = links.Check[storeDay]{
	Kind:  "rtlog_reopened",
	Topic: "day",
	Query: `
		select store_id, business_date
		from rtlog.file
		group by store_id, business_date
		having max(id) filter (where closes_day) < max(id)`,
	Describe: func(day storeDay) problems.Problem {
		return problems.Problem{
			Subject: day.Store + " " + day.dateText(),
			Message: fmt.Sprintf("Sales Audit lacks the close of %s, for which store %s has sent more after it was closed",
				day.dateText(), day.Store),
			Advice:  "close it again",
			Command: "dimp rtlog close-day " + day.dateText(),
			Page:    pagePath,
		}
	},
}

// ReviewProblems works the link's problems out anew.
func (l *Link) ReviewProblems(ctx context.Context) error {
	err := pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := checkExports(ctx, tx); err != nil {
			return err
		}
		if err := rejectedCheck.Run(ctx, tx); err != nil {
			return err
		}
		return notConsumedCheck.Run(ctx, tx, l.ConsumeWithin)
	})
	if err != nil {
		return err
	}
	return l.failedFiles().ReviewIfLocal(ctx)
}

// checkExports runs the checks that a new file bears on.
func checkExports(ctx context.Context, tx pgx.Tx) error {
	if err := keptBackCheck.Run(ctx, tx); err != nil {
		return err
	}
	return reopenedCheck.Run(ctx, tx)
}
