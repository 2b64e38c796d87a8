// Package problems is the one register of what is missing or wrong.
//
// Whoever finds that data is missing opens a problem, and whoever brings the data
// closes it. Do both in the transaction that changes the data, so that no crash can
// come between. The console, alarms, metrics and reports to head office only read the list.
package problems

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
)

// Problem is something that the tills or another system lack.
type Problem struct {
	ID int64 `json:"id"`
	// Kind is also that of the problem's alarm. It does not change from release to release.
	Kind string `json:"kind"`
	// Subject tells problems of one kind apart.
	Subject string `json:"-"`
	// Message says who lacks what. It goes to head office and to webhooks, so it has no personal data.
	Message string `json:"message"`
	// Advice says what to do, in words that hold in the console and in a terminal alike.
	Advice string `json:"advice"`
	// Command and Page say where to do it. Either may be empty.
	Command  string `json:"command,omitempty"`
	Page     string `json:"page,omitempty"`
	ImportID int32  `json:"import_id,omitempty"`
	// Extent is how much is wrong, such as a count of sales. An acknowledged problem opens again if this grows.
	Extent int64 `json:"-"`
	// Reminds has the alarm repeated for as long as the problem is open.
	Reminds bool      `json:"-"`
	Since   time.Time `json:"since"`
}

// AdviceWithCommand is the advice for someone at a terminal.
func (p Problem) AdviceWithCommand() string {
	if p.Command == "" {
		return p.Advice
	}
	return p.Advice + ": " + p.Command
}

// Open opens a problem. If there is one of its kind and subject already, that only gets the new texts.
func Open(ctx context.Context, db database.Session, p Problem) error {
	// What has grown past its acknowledgement is a new problem, with an alarm of its own.
	const closeOutgrown = `
		update dimp.problem set closed_at = now()
		where kind = $1 and subject = $2 and closed_at is null and acknowledged_extent < $3`
	subject := database.Text(p.Subject)
	if _, err := db.Exec(ctx, closeOutgrown, p.Kind, subject, p.Extent); err != nil {
		return err
	}
	// The insert is tried only for a new problem, since even one that conflicts uses up an ID.
	_, err := db.Exec(ctx, `
		with known as (
			update dimp.problem
			set message = $3, advice = $4, command = $5, page = $6, import_id = nullif($7, 0), extent = $8, reminds = $9,
				acknowledged_extent = case when acknowledged_at is not null then least(acknowledged_extent, $8) end
			where kind = $1 and subject = $2 and closed_at is null
			returning id)
		insert into dimp.problem (kind, subject, message, advice, command, page, import_id, extent, reminds)
		select $1, $2, $3, $4, $5, $6, nullif($7, 0), $8, $9
		where not exists (select from known)
		on conflict do nothing`,
		p.Kind, subject, database.Text(p.Message), database.Text(p.Advice), database.Text(p.Command), p.Page,
		p.ImportID, p.Extent, p.Reminds)
	return err
}

// Close closes a problem whose cause has gone. It does nothing if there is none.
func Close(ctx context.Context, db database.Session, kind, subject string) error {
	_, err := db.Exec(ctx, "update dimp.problem set closed_at = now() where kind = $1 and subject = $2 and closed_at is null",
		kind, database.Text(subject))
	return err
}

// Replace opens some problems of one kind, and closes all others of that kind. It
// is for a caller that has just looked at everything which can have such a problem.
func Replace(ctx context.Context, db database.Session, kind string, found []Problem) error {
	return ReplaceAmong(ctx, db, kind, "", found)
}

// ReplaceAmong is Replace for only those problems whose subject starts with a prefix.
func ReplaceAmong(ctx context.Context, db database.Session, kind, prefix string, found []Problem) error {
	subjects := []string{}
	for _, p := range found {
		p.Kind = kind
		if err := Open(ctx, db, p); err != nil {
			return err
		}
		subjects = append(subjects, database.Text(p.Subject))
	}
	_, err := db.Exec(ctx, `
		update dimp.problem set closed_at = now()
		where kind = $1 and starts_with(subject, $2) and subject <> all($3) and closed_at is null`,
		kind, database.Text(prefix), subjects)
	return err
}

// IsOpen is SQL for whether a row of dimp.problem is open.
const IsOpen = "closed_at is null and acknowledged_at is null"

const selectProblems = `
	select id, kind, subject, message, advice, command, page, coalesce(import_id, 0), extent, reminds, since
	from dimp.problem `

// List returns the open problems, the oldest first.
func List(ctx context.Context, db database.Session) ([]Problem, error) {
	rows, _ := db.Query(ctx, selectProblems+"where "+IsOpen+" order by id")
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Problem])
}
