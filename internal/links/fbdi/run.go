package fbdi

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/internal/sheet"
)

// The states of a Run.
const (
	Failed    = "failed"
	staged    = "staged"
	delivered = "delivered"
	Done      = "done"
)

// The kinds of Run.
const ofSource, ofResubmit, ofJournal = "source", "resubmit", "journal"

// Run is one source or daily journal, and what became of it.
type Run struct {
	ID        int64     `json:"id"`
	Kind      string    `json:"kind"`
	Name      string    `json:"name"`
	Digest    string    `json:"-"`
	Source    string    `json:"source,omitempty"`
	Target    string    `json:"out"`
	StartedAt time.Time `json:"started_at"`
	State     string    `json:"status"`
	// Files are the packages, and then the list file.
	Files []string `json:"files"`
	Lines int      `json:"lines"`
	// Archived is the source's name in the archive.
	Archived string       `json:"archived,omitempty"`
	Error    *sheet.Error `json:"error,omitempty"`
}

// stamp keeps names apart, also from those of another database.
func (r *Run) stamp() string {
	return fmt.Sprintf("%s-%d", r.StartedAt.UTC().Format("20060102T150405"), r.ID)
}

// Runs lists runs, the newest first.
func Runs(ctx context.Context, pool *pgxpool.Pool, limit, offset int) ([]*Run, error) {
	return queryRuns(ctx, pool, "select * from fbdi.run order by id desc limit $1 offset $2", limit, offset)
}

func queryRuns(ctx context.Context, pool *pgxpool.Pool, sql string, args ...any) ([]*Run, error) {
	rows, _ := pool.Query(ctx, sql, args...) // the error comes with the rows
	return pgx.CollectRows(rows, pgx.RowToAddrOfStructByName[Run])
}

// start goes on with the row of an earlier try that delivered nothing, if there is one.
func (w *work) start(ctx context.Context, kind, name, digest string) (*Run, error) {
	args := []any{kind, name, digest, place(w.Source), place(w.Out)}
	runs, err := queryRuns(ctx, w.Pool, `
		select * from fbdi.run where (kind, name, digest, source, target) = ($1, $2, $3, $4, $5) and state in ('started', 'failed')`, args...)
	if err == nil && len(runs) == 0 {
		runs, err = queryRuns(ctx, w.Pool, "insert into fbdi.run (kind, name, digest, source, target) values ($1, $2, $3, $4, $5) returning *", args...)
	}
	if err != nil {
		return nil, err
	}
	runs[0].Error = nil
	return runs[0], nil
}

func (w *work) save(ctx context.Context, r *Run, state string) error {
	r.State = state
	_, err := w.Pool.Exec(ctx, "update fbdi.run set (state, files, lines, archived, error) = ($2, $3, $4, $5, $6) where id = $1",
		r.ID, r.State, r.Files, r.Lines, r.Archived, r.Error)
	return err
}

// refuseRepeat keeps the ledger from getting the same lines twice.
func (w *work) refuseRepeat(ctx context.Context, r *Run, advice string) error {
	runs, err := queryRuns(ctx, w.Pool, "select * from fbdi.run where digest = $1 and target = $2 and state not in ('started', 'failed') order by id limit 1", r.Digest, r.Target)
	if err != nil || len(runs) == 0 {
		return err
	}
	return fault(r.Name, "run %d has already delivered it; %s", runs[0].ID, advice)
}
