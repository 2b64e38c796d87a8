package fbdi

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/sheet"
)

// The states of a Run. Its row begins as "started", and goes through the last three in order.
const (
	Failed    = "failed"    // its inputs have a fault, and nothing was sent
	staged    = "staged"    // its files are in the out folder, under hidden names
	delivered = "delivered" // they have their real names
	Done      = "done"      // its source, if it has one, is archived
)

// The kinds of Run.
const (
	kindSource   = "source"   // a zip that has arrived
	kindResubmit = "resubmit" // a zip from the archive
	kindJournal  = "journal"  // a day's sales
)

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
	// Advice is the end of Error that says what to do at the command line.
	Advice string `json:"-"`
	// Settings is a digest of all but the inputs that decides whether they can be converted.
	Settings string `json:"-"`
}

// ErrorText returns the run's error without its Advice, for a page.
func (r *Run) ErrorText() string { return fault.Without(r.Error.Error(), r.Advice) }

// stamp goes into the names of a run's files. It has the time as well as the ID,
// because another store's database has the same IDs.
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

// startRun adds a row for a run. If the last run of its name had the same content and delivered nothing, it reuses that row.
func (s *sender) startRun(ctx context.Context, kind, name, digest string) (*Run, error) {
	args := []any{kind, name, digest, canonical(s.Source), canonical(s.Out)}
	earlier, err := queryRuns(ctx, s.Pool, `
		select *
		from fbdi.run r
		where (kind, name, digest, source, target) = ($1, $2, $3, $4, $5) and state in ('started', 'failed')
			and not exists (select from fbdi.run where (kind, name, source, target) = ($1, $2, $4, $5) and id > r.id)`, args...)
	if err != nil {
		return nil, err
	}
	if len(earlier) > 0 {
		return earlier[0], nil
	}
	added, err := queryRuns(ctx, s.Pool, `
		insert into fbdi.run (kind, name, digest, source, target)
		values ($1, $2, $3, $4, $5)
		returning *`, args...)
	if err != nil {
		return nil, err
	}
	return added[0], nil
}

// save moves a run to a state, and writes its row.
func (s *sender) save(ctx context.Context, r *Run, state string) error {
	r.State = state
	return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			update fbdi.run
			set state = $2, files = $3, lines = $4, archived = $5, error = $6, advice = $7, settings = $8
			where id = $1`, r.ID, r.State, r.Files, r.Lines, r.Archived, r.Error, r.Advice, s.settings)
		if err != nil {
			return err
		}
		return failedCheck.Run(ctx, tx)
	})
}

// firstSent returns the first run that sent some content to the sender's folder, or nil.
func (s *sender) firstSent(ctx context.Context, digest string) (*Run, error) {
	runs, err := queryRuns(ctx, s.Pool, `
		select *
		from fbdi.run
		where digest = $1 and target = $2 and state not in ('started', 'failed')
		order by id
		limit 1`, digest, canonical(s.Out))
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	return runs[0], nil
}

// refuseRepeat returns a fault if an earlier run has sent the same content to the same
// folder, so that the ledger does not get the same lines twice.
func (s *sender) refuseRepeat(ctx context.Context, r *Run, advice string) error {
	earlier, err := s.firstSent(ctx, r.Digest)
	if earlier == nil {
		return err
	}
	r.Advice = advice
	refusal := fileFault(r.Name, "run %d has already delivered it; %s", earlier.ID, advice)
	// The ledger lacks nothing, so this is no problem, and only an alarm.
	message := fmt.Sprintf("%s was not sent to the ledger: %v", r.Name, refusal)
	s.Bell.Raise(ctx, alarm.Alarm{Kind: failedKind, Subject: r.stamp(), Lasting: true, Message: message})
	return refusal
}
