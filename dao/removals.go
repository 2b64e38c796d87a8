package dao

import (
	"context"
	"fmt"

	"github.com/dimp/dimp/internal/dto"
)

// Removals returns the Changes of each of the work's types that may have been
// emptied, or may have lost more records than the limit. Changed is not counted.
func (in *Inspection) Removals(ctx context.Context, limit Limit) ([]Changes, error) {
	var removals []Changes
	for _, typ := range in.work.types {
		suspect, err := in.mayHaveLostTooMany(ctx, typ, limit)
		if err != nil {
			return nil, err
		}
		if !suspect {
			continue
		}
		all, err := Work{files: in.work.files, types: []dto.Type{typ}}.Changes(ctx, in.tx, false)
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
	var recordTables []*table
	deleted := 0
	for _, t := range tables {
		if t.entity.typ != typ || !t.holdsRecords() {
			continue
		}
		recordTables = append(recordTables, t)
		count, err := in.countRows(ctx, fmt.Sprintf("select from %s where deleted and %s", t.journal(), in.work.files.has("changed_file")))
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
		left, err := in.hasRows(ctx, "select from "+t.live())
		if err != nil {
			return false, err
		}
		if t.name == "item" && !left {
			return true, nil
		}
		anyLeft = anyLeft || left
		enough := fmt.Sprintf("select from %s r limit %d", in.before(t.name, "source_file"), limit.safeTotal(deleted))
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
	err := in.tx.QueryRow(ctx, "select count(*) from ("+query+") q", once).Scan(&count)
	return count, err
}
