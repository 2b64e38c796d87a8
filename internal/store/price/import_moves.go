package price

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
)

// MovesOfImport calls visit with the moves that an import or an undo made in each item's
// prices when it was committed, whatever has happened since. The return from a promotion
// that it brought is a move too. If other imports came between its runs, each run has its own list.
//
// The transaction must be repeatable read. The error may be a history.BeyondJournalError.
func MovesOfImport(ctx context.Context, tx pgx.Tx, importID int32, zone *time.Location, visit func([]Move) error) error {
	past, err := history.PastBefore(ctx, tx, importID, zone)
	if err != nil {
		return err
	}
	return pgtx.Survey(ctx, tx, func(tx pgx.Tx) error {
		for _, run := range runsOf(past, importID) {
			stateAfter := run.skipped + run.commits
			finder := MoveFinder{From: past.Commits[stateAfter-1].At.Truncate(time.Second), withReturns: true}
			var before, after Facts
			err := readPast(ctx, tx, past, run, func(item string, versions factVersions) error {
				before = versions.inState(run.skipped, before)
				after = versions.inState(stateAfter, after)
				return finder.visitMoves(ctx, item, before, after, visit)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// runsOf returns each unbroken series of an import's commits.
func runsOf(past history.Past, importID int32) []selection {
	var runs []selection
	for i, c := range past.Commits {
		if c.ImportID != importID {
			continue
		}
		if i == 0 || past.Commits[i-1].ImportID != importID {
			runs = append(runs, selection{skipped: i})
		}
		runs[len(runs)-1].commits++
	}
	return runs
}
