package history

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Changes counts what became of one import type's records. A price event is a
// record in each of its stores.
type Changes struct {
	Type    string `json:"type"`
	Before  int    `json:"before"`
	Added   int    `json:"added"`
	Changed int    `json:"changed"`
	Removed int    `json:"removed"`
	// Emptied is set if there were records and none is left. For the type Item it
	// is enough that no item is left.
	Emptied bool `json:"-"`
}

// Changes compares the live tables with those before the work. Counting the
// changed records takes a look at every table, so it is done only if asked.
func (w Work) Changes(ctx context.Context, db pgtx.Beginner, countChanged bool) ([]Changes, error) {
	var all []Changes
	err := pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		for _, t := range w.tables() {
			if !t.HoldsRecords() {
				continue
			}
			inTable, err := w.changesIn(ctx, tx, t, countChanged)
			if err != nil {
				return err
			}
			all = addToType(all, inTable)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range all {
		all[i].Emptied = all[i].Emptied || all[i].isEmptied()
	}
	// A file can reach another type's table. That type is listed only if it has changed.
	return slices.DeleteFunc(all, func(c Changes) bool {
		return !slices.Contains(w.Types, dto.Type(c.Type)) && c.Added+c.Changed+c.Removed == 0
	}), nil
}

// addToType adds one table's counts to those of its import type.
func addToType(all []Changes, inTable Changes) []Changes {
	i := slices.IndexFunc(all, func(c Changes) bool { return c.Type == inTable.Type })
	if i < 0 {
		return append(all, inTable)
	}
	sum := &all[i]
	sum.Before += inTable.Before
	sum.Added += inTable.Added
	sum.Changed += inTable.Changed
	sum.Removed += inTable.Removed
	sum.Emptied = sum.Emptied || inTable.Emptied
	return all
}

func (c Changes) isEmptied() bool { return c.Before > 0 && c.Before+c.Added == c.Removed }

// changesIn counts what became of the records of one table.
func (w Work) changesIn(ctx context.Context, tx pgx.Tx, t *table.Table, countChanged bool) (Changes, error) {
	c := Changes{Type: string(t.Entity.Type)}
	query := fmt.Sprintf(`
		select count(*),
			count(*) filter (where %[1]s),
			(select count(*) from %[3]s where %[4]s),
			(select count(*) from %[3]s o where %[4]s and not exists (select from %[2]s t where %[5]s))
		from %[2]s`,
		w.Files.Spared(), t.Live(), t.Journal(), w.Files.Replaced(), t.SameKey("o", "t"))
	var after, spared, replaced int
	if err := tx.QueryRow(ctx, query, pgtx.Once).Scan(&after, &spared, &replaced, &c.Removed); err != nil {
		return c, err
	}
	c.Before = spared + replaced
	c.Added = after - c.Before + c.Removed
	c.Emptied = t.Essential && c.isEmptied()
	if !countChanged || c.Before == c.Removed {
		return c, nil
	}

	// A record that the work has touched was either added or changed.
	touched := w.touchedKeys(t, table.Names(t.Columns[:t.Keys]))
	query = fmt.Sprintf("select count(*) - %d from %s t where exists (select from (%s) o where %s)",
		c.Added, t.Live(), strings.Join(touched, " union all "), t.SameKey("o", "t"))
	err := tx.QueryRow(ctx, query, pgtx.Once).Scan(&c.Changed)
	return c, err
}

// touchedKeys returns queries for the key columns of the rows that the work wrote
// or ended, in a table and in all the tables below it.
func (w Work) touchedKeys(t *table.Table, keyColumns string) []string {
	var queries []string
	if !t.Foreign {
		queries = append(queries, w.Files.Touched(t, keyColumns))
	}
	for _, child := range t.Children {
		queries = append(queries, w.touchedKeys(child, keyColumns)...)
	}
	return queries
}
