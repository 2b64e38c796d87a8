package dao

import (
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/table"
)

// A fill has temporary tables for the rows that differ, for the places of its
// price events, and for the keys of the families that have come.
func stageOf(t *table.Table) string  { return pgx.Identifier{"pg_temp", "stage_" + t.Name}.Sanitize() }
func placesOf(t *table.Table) string { return pgx.Identifier{"pg_temp", "places_" + t.Name}.Sanitize() }
func seenOf(e *table.Entity) string {
	return pgx.Identifier{"pg_temp", "seen_" + e.Head().Name}.Sanitize()
}

// Where rows are copied to. toSeen is by entity, and the others are by table.
var toLive, toStage, toPlaces, toSeen []*destination

func init() {
	for _, t := range table.All {
		toLive = append(toLive, newDestination(t.ID, t.Live(), t.WithOrigin()))
		toStage = append(toStage, newDestination(t.ID, stageOf(t), append(t.WithOrigin(), stageAction)))
		toPlaces = append(toPlaces, newDestination(t.ID, placesOf(t), t.KeyWithOrigin()))
	}
	for _, e := range table.Entities {
		toSeen = append(toSeen, newDestination(0, seenOf(e), e.Head().Columns[:e.Width]))
	}
}
