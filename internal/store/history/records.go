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

// Record is one record of a feed, with all the rows below it. A price event is one record in all its stores.
type Record struct {
	Entity *table.Entity
	// Key is in PostgreSQL's binary format.
	Key string
}

// Change is what a file did to a record.
type Change struct {
	// Name is such as "item 3101". A personal record's has no key.
	Name string
	// Shows is unset if later files have replaced each row that the file wrote.
	Shows bool
}

// heads returns the entities whose records the work can have changed.
func (w Work) heads() []*table.Entity {
	return slices.DeleteFunc(slices.Clone(table.Entities), func(e *table.Entity) bool {
		return e.Owner != nil || !slices.ContainsFunc(e.Head().WithDescendants(), w.Reaches)
	})
}

// changedRows is a query for each row of an entity's records that the work wrote or ended.
// It gives the record's key, the file, and whether the change still shows.
func (w Work) changedRows(e *table.Entity) string {
	key := table.Names(e.Head().Columns[:e.Width])
	standing := slices.Concat(w.Files, w.Later)
	var queries []string
	for _, t := range e.Head().WithDescendants() {
		if !w.Reaches(t) {
			continue
		}
		queries = append(queries, fmt.Sprintf(`
			select %[1]s, source_file as file, true as shows from %[2]s where %[4]s and %[7]s
			union all select %[1]s, changed_file, deleted from %[3]s where %[5]s and %[7]s
			union all select %[1]s, source_file, false from %[3]s where %[4]s and %[6]s and %[7]s`,
			key, t.Live(), t.Journal(), w.Files.Has("source_file"), w.Files.Has("changed_file"), standing.Has("changed_file"), w.covers(t)))
	}
	return strings.Join(queries, " union all ")
}

// Records returns the records that each of the work's files has changed, by the file's ID.
func (w Work) Records(ctx context.Context, db pgtx.Beginner) (map[int32]map[Record]Change, error) {
	byFile := map[int32]map[Record]Change{}
	for _, id := range w.Files {
		byFile[id] = map[Record]Change{}
	}
	err := pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		for _, e := range w.heads() {
			if err := w.readRecords(ctx, tx, e, byFile); err != nil {
				return err
			}
		}
		return nil
	})
	return byFile, err
}

func (w Work) readRecords(ctx context.Context, tx pgx.Tx, e *table.Entity, byFile map[int32]map[Record]Change) error {
	query := fmt.Sprintf("select file, %[1]s, bool_or(shows), %[2]s from (%[3]s) r group by file, %[2]s",
		recordName(e), table.Names(e.Head().Columns[:e.Width]), w.changedRows(e))
	var file int32
	var change Change
	targets := []any{&file, &change.Name, &change.Shows}
	keyStart := len(targets)
	targets = append(targets, make([]any, e.Width)...) // the key is taken as it comes
	rows, _ := tx.Query(ctx, query, pgtx.Once, pgx.QueryResultFormats{pgx.BinaryFormatCode})
	_, err := pgx.ForEachRow(rows, targets, func() error {
		key := table.AppendFields(nil, rows.RawValues()[keyStart:])
		byFile[file][Record{e, string(key)}] = change
		return nil
	})
	return err
}

// eventName is SQL for a name such as "price change 7".
const eventName = "replace(kind, '_', ' ') || ' ' || event_id"

// recordName is SQL for a Change's Name.
func recordName(e *table.Entity) string {
	head := e.Head()
	switch {
	case head == events:
		return eventName
	case e.Type.IsPersonal() && !head.IsWrittenBy(dto.PricingType): // a pricing group is no person
		return fmt.Sprintf("'one %s'::text", head.Noun())
	}
	return fmt.Sprintf("concat_ws(' ', '%s', %s)", head.Noun(), table.Names(head.Columns[:e.Width]))
}

// SharedItems returns the items that are listed both in an event that the work has changed, and in
// one that another work has. Only their prices can tie.
func (w Work) SharedItems(ctx context.Context, db pgtx.Beginner, other Work) (items []string, _ error) {
	listed := func(w Work) string {
		return fmt.Sprintf("select item_id from %s l where (%[2]s) in (select %[2]s from (%[3]s) r)",
			everyVersion(listings, eventKey+", item_id"), eventKey, w.changedRows(events.Entity))
	}
	err := pgtx.Survey(ctx, db, func(tx pgx.Tx) (err error) {
		rows, _ := tx.Query(ctx, listed(w)+" intersect "+listed(other), pgtx.Once)
		items, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return items, err
}

// everyVersion is a FROM item: the rows of a table and of its journal.
func everyVersion(t *table.Table, columns string) string {
	return fmt.Sprintf("(select %[1]s from %[2]s union all select %[1]s from %[3]s)", columns, t.Live(), t.Journal())
}

// CountUndo calls undo, which must undo the work in tx, and counts what that does to the records.
// Roll tx back afterwards.
func (w Work) CountUndo(ctx context.Context, tx pgx.Tx, undo func() error) ([]Changes, error) {
	heads := slices.DeleteFunc(w.heads(), func(e *table.Entity) bool { return !e.Head().HoldsRecords() })
	statements := []string{pgtx.Surveying}
	for _, e := range heads {
		t := e.Head()
		statements = append(statements, fmt.Sprintf(`
			create temporary table changed_%[1]s as select distinct %[2]s from (%[3]s) r;
			create temporary table before_%[1]s as select %[4]s from %[5]s join changed_%[1]s using (%[2]s)`,
			t.Name, table.Names(t.Columns[:e.Width]), w.changedRows(e), table.Names(t.Columns[:t.Keys]), t.Live()))
	}
	if err := pgtx.Run(ctx, tx, statements...); err != nil {
		return nil, err
	}
	if err := undo(); err != nil {
		return nil, err
	}
	var all []Changes
	for _, e := range heads {
		t := e.Head()
		query := fmt.Sprintf(`
			select (select count(*) from %[4]s), (select count(*) from before_%[1]s),
				(select count(*) from %[4]s join changed_%[1]s using (%[2]s)),
				(select count(*) from %[4]s join before_%[1]s using (%[3]s))`,
			t.Name, table.Names(t.Columns[:e.Width]), table.Names(t.Columns[:t.Keys]), t.Live())
		c := Changes{Type: string(e.Type)}
		var total, before, after int
		if err := tx.QueryRow(ctx, query, pgtx.Once).Scan(&total, &before, &after, &c.Changed); err != nil {
			return nil, err
		}
		c.Added = after - c.Changed
		c.Removed = before - c.Changed
		c.Before = total - c.Added + c.Removed
		all = addToType(all, c)
	}
	return slices.DeleteFunc(all, func(c Changes) bool { return c.Added+c.Changed+c.Removed == 0 }), nil
}
