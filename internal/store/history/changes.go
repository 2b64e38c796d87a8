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
	// Emptied is set if there were records, or in Item items, and none is left.
	Emptied bool `json:"-"`
}

// Changes compares the live tables with those before the work. Counting the
// changed records takes a look at every table, so it is done only if asked.
func (w Work) Changes(ctx context.Context, db pgtx.Beginner, countChanged bool) (all []Changes, err error) {
	err = pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		for _, t := range w.tables() {
			if !t.HoldsRecords() {
				continue
			}
			one, err := w.changesIn(ctx, tx, t, countChanged)
			if err != nil {
				return err
			}
			i := slices.IndexFunc(all, func(c Changes) bool { return c.Type == string(t.Entity.Type) })
			if i < 0 {
				i, all = len(all), append(all, Changes{Type: string(t.Entity.Type)})
			}
			c := &all[i]
			c.Before, c.Added, c.Changed, c.Removed = c.Before+one.Before, c.Added+one.Added, c.Changed+one.Changed, c.Removed+one.Removed
			c.Emptied = c.Emptied || t.Essential && one.isEmptied()
		}
		for i := range all {
			all[i].Emptied = all[i].Emptied || all[i].isEmptied()
		}
		all = slices.DeleteFunc(all, func(c Changes) bool {
			return !slices.Contains(w.Types, dto.Type(c.Type)) && c.Added+c.Changed+c.Removed == 0
		})
		return nil
	})
	return all, err
}

func (c Changes) isEmptied() bool { return c.Before > 0 && c.Before+c.Added == c.Removed }

func (w Work) changesIn(ctx context.Context, tx pgx.Tx, t *table.Table, countChanged bool) (c Changes, err error) {
	var after, spared, replaced int
	err = tx.QueryRow(ctx, fmt.Sprintf(`
		select count(*), count(*) filter (where %[1]s), (select count(*) from %[3]s where %[4]s),
			(select count(*) from %[3]s o where %[4]s and not exists (select from %[2]s t where %[5]s))
		from %[2]s`, w.Files.Spared(), t.Live(), t.Journal(), w.Files.Replaced(), t.SameKey("o", "t")), pgtx.Once).Scan(&after, &spared, &replaced, &c.Removed)
	c.Before = spared + replaced
	c.Added = after - c.Before + c.Removed
	if err != nil || !countChanged || c.Before == c.Removed {
		return c, err
	}
	var touched []string
	var walk func(*table.Table)
	walk = func(below *table.Table) {
		if !below.Foreign {
			touched = append(touched, w.Files.Touched(below, table.Names(t.Columns[:t.Keys])))
		}
		for _, child := range below.Children {
			walk(child)
		}
	}
	walk(t)
	err = tx.QueryRow(ctx, fmt.Sprintf("select count(*) - %d from %s t where exists (select from (%s) o where %s)",
		c.Added, t.Live(), strings.Join(touched, " union all "), t.SameKey("o", "t")), pgtx.Once).Scan(&c.Changed)
	return c, err
}
