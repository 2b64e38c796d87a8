package dao

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/table"
)

// A fill has four kinds of temporary table.

// stageOf has the rows that differ.
func stageOf(t *table.Table) string { return temporary("stage_" + t.Name) }

// placesOf has where in the files each price event or listing stands.
func placesOf(t *table.Table) string { return temporary("places_" + t.Name) }

// seenOf has the keys of the families that have been parsed.
func seenOf(e *table.Entity) string { return temporary("seen_" + e.Head().Name) }

// doubtfulOf has the keys of the stored records that were not skipped, and so may be gone.
func doubtfulOf(e *table.Entity) string { return temporary("doubtful_" + e.Head().Name) }

func temporary(name string) string { return pgx.Identifier{"pg_temp", name}.Sanitize() }

func familyKey(e *table.Entity) []table.Column { return e.Head().Columns[:e.Width] }

// createKeys is a statement that creates a temporary table for keys of an entity's families.
func createKeys(name string, e *table.Entity) string {
	return fmt.Sprintf("create temporary table %s as select %s from %s with no data", name, table.Names(familyKey(e)), e.Head().Live())
}

// Where rows are copied to. toSeen and toDoubtful are by entity, and the others are by table.
var toLive, toStage, toPlaces, toSeen, toDoubtful []*destination

func init() {
	for _, t := range table.All {
		toLive = append(toLive, newDestination(t.ID, t.Live(), t.WithOrigin()))
		toStage = append(toStage, newDestination(t.ID, stageOf(t), append(t.WithOrigin(), stageAction)))
		toPlaces = append(toPlaces, newDestination(t.ID, placesOf(t), t.KeyWithOrigin()))
	}
	for _, e := range table.Entities {
		toSeen = append(toSeen, newDestination(0, seenOf(e), familyKey(e)))
		toDoubtful = append(toDoubtful, newDestination(0, doubtfulOf(e), familyKey(e)))
	}
}

func (f *Fill) dropTemporaryTables(ctx context.Context) error {
	var statements []string
	drop := func(name string) { statements = append(statements, "drop table "+name) }
	for _, t := range table.All {
		if f.staged[t.ID] {
			drop(stageOf(t))
		}
		if t.BreaksTies && f.isStaging(t.Entity) {
			drop(placesOf(t))
		}
	}
	for _, e := range table.Entities {
		if f.isStaging(e) {
			drop(seenOf(e))
		}
	}
	if f.memo != nil && f.memo.last != nil {
		for _, e := range headsOf(f.typ) {
			drop(doubtfulOf(e))
		}
	}
	return f.session.run(ctx, statements...)
}
