package diff

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/localtime"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/table"
)

// Request is what a person asks about, as typed: an import, or the time from Since to Until.
type Request struct {
	ImportID int32
	// Until is by default the present, and Type all types.
	Since, Until, Type string
}

// Question is a Request that has been checked.
type Question struct {
	importID     int32
	since, until time.Time
	typ          dto.Type
	zone         *time.Location
}

// Question checks the request. Its times are read and shown in the zone.
func (r Request) Question(zone *time.Location) (Question, error) {
	typ, err := parseType(r.Type)
	if err != nil {
		return Question{}, err
	}
	q := Question{importID: r.ImportID, typ: typ, zone: zone}
	if r.ImportID != 0 && r.Since+r.Until == "" {
		return q, nil
	}
	if r.ImportID != 0 || r.Since == "" {
		return q, errors.New("give either an import's ID, or since and perhaps until")
	}
	q.since, err = localtime.Parse("since", r.Since, zone)
	if err != nil || r.Until == "" {
		return q, err
	}
	q.until, err = localtime.Parse("until", r.Until, zone)
	if err != nil {
		return q, err
	}
	if q.until.Before(q.since) {
		return q, fmt.Errorf("until is %s; it must be after since, which is %s",
			q.until.Format(time.DateTime), q.since.Format(time.DateTime))
	}
	return q, nil
}

// InJournal returns the differences that answer the question. Reading them may fail
// with importlog.ErrNoImport or a history.BeyondJournalError.
func (q Question) InJournal(ctx context.Context, db history.Database) Source {
	return func(visit Visitor) error {
		return history.InSnapshot(ctx, db, func(tx pgx.Tx) error {
			past, steps, err := q.steps(ctx, tx)
			if err != nil {
				return err
			}
			for _, s := range steps {
				if err := q.comparison(past, s).run(ctx, tx, visit); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// step leads from one state of a history.Past to a later one.
type step struct{ from, to int }

// steps returns what is to be compared. An import that ran twice, with another between, has two steps.
func (q Question) steps(ctx context.Context, tx pgx.Tx) (history.Past, []step, error) {
	if q.importID == 0 {
		past, err := history.PastAt(ctx, tx, q.since.In(q.zone))
		last := len(past.Commits)
		if !q.until.IsZero() {
			last = past.StateAt(q.until)
		}
		if err != nil || last == 0 {
			return past, nil, err
		}
		return past, []step{{0, last}}, nil
	}

	if _, err := importlog.ImportByID(ctx, tx, q.importID); err != nil {
		return history.Past{}, nil, fmt.Errorf("import %d: %w", q.importID, err)
	}
	past, err := history.PastOf(ctx, tx, q.importID, q.zone)
	var steps []step
	for i, commit := range past.Commits {
		last := len(steps) - 1
		switch {
		case commit.ImportID != q.importID:
		case last >= 0 && steps[last].to == i:
			steps[last].to++
		default:
			steps = append(steps, step{i, i + 1})
		}
	}
	return past, steps, err
}

func (q Question) comparison(past history.Past, s step) comparison {
	sides := func(t *table.Table) (before, after string) {
		const format = "(select * from %s v where %d between first_state and last_state and %d not between first_state and last_state)"
		versions := past.Versions(t, "true")
		return fmt.Sprintf(format, versions, s.from, s.to), fmt.Sprintf(format, versions, s.to, s.from)
	}
	covers := func(t *table.Table) bool { return q.typ == "" || t.Entity.Type == q.typ }
	return comparison{sides: sides, covers: covers, zone: q.zone}
}
