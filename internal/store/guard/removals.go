package guard

import (
	"context"
	"fmt"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Removals returns the Changes of each of the work's types that may have been
// emptied, or may have lost more records than the limit. Changed is not counted.
func (in *Inspection) Removals(ctx context.Context, limit Limit) ([]history.Changes, error) {
	var removals []history.Changes
	for _, typ := range in.work.Types {
		suspect, err := in.mayHaveLostTooMany(ctx, typ, limit)
		if err != nil {
			return nil, err
		}
		if !suspect {
			continue
		}
		all, err := history.Work{Files: in.work.Files, Types: []dto.Type{typ}}.Changes(ctx, in.tx, false)
		if err != nil {
			return nil, err
		}
		for _, changes := range all {
			if changes.Type == string(typ) {
				removals = append(removals, changes)
			}
		}
	}
	return removals, nil
}

// mayHaveLostTooMany counts a type's deletions in the journal, and then no more
// of its records than it takes to show that those are within the limit.
func (in *Inspection) mayHaveLostTooMany(ctx context.Context, typ dto.Type, limit Limit) (bool, error) {
	var recordTables []*table.Table
	deleted := 0
	for _, t := range table.All {
		if t.Entity.Type != typ || !t.HoldsRecords() {
			continue
		}
		recordTables = append(recordTables, t)
		count, err := in.countRows(ctx, fmt.Sprintf("select from %s where deleted and %s", t.Journal(), in.work.Files.Has("changed_file")))
		if err != nil {
			return false, err
		}
		deleted += count
	}
	if deleted == 0 {
		return false, nil
	}

	had, anyLeft := 0, false
	for _, t := range recordTables {
		left, err := in.hasRows(ctx, "select from "+t.Live())
		if err != nil {
			return false, err
		}
		if t.Essential && !left {
			return true, nil
		}
		anyLeft = anyLeft || left
		enough := fmt.Sprintf("select from %s r limit %d", in.before(t.Name, "source_file"), limit.safeTotal(deleted))
		count, err := in.countRows(ctx, enough)
		if err != nil {
			return false, err
		}
		had += count
	}
	return !anyLeft || limit.IsExceeded(deleted, had), nil
}

func (in *Inspection) countRows(ctx context.Context, query string) (int, error) {
	var count int
	err := in.tx.QueryRow(ctx, "select count(*) from ("+query+") q", pgtx.Once).Scan(&count)
	return count, err
}
