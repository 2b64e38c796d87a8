package check

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// reference is a column that should name a row of another type's table. A row
// whose column does not is an orphan.
type reference struct {
	// kind and what are those of the Finding.
	kind, what string
	// from is the table that has the column, and key the column by which its orphans are listed.
	from, key, column string
	// to is the other table. Its key has the same name as the column.
	to string
}

var references = []reference{
	{"employee_store", "employees in an unknown store", "employee_store", "employee_id", "store_id", "retail_store"},
	{"item_tax_group", "items with an unknown tax group", "item", "item_id", "tax_group_id", "tax_group"},
	{"store_item_tax_group", "items with an unknown tax group in a store", "store_item", "item_id", "tax_group_id", "tax_group"},
	{"item_merchandise_group", "items with an unknown merchandise group", "item", "item_id", "merchandise_group_id", "merchandise_group"},
	{"item_department", "items with an unknown department", "item", "item_id", "department_id", "department"},
	{"price_item", "prices for an unknown item", "price_event_item", "event_id", "item_id", "item"},
	{"scan_sheet_item", "scan sheet buttons for an unknown item", "scan_sheet_component", "component_id", "item_id", "item"},
	{"store_geo_code", "stores with an unknown geocode", "retail_store", "store_id", "geo_code", "geo_code"},
}

// orphansAmong is a query for the orphans among some rows of the reference's table, which are a FROM item.
func (r reference) orphansAmong(rows string) string {
	query := fmt.Sprintf(`
		select %[1]s as key, %[2]s as value from %[3]s f
		where %[2]s is not null and not exists (select from %[4]s t where t.%[2]s = f.%[2]s)`,
		r.key, r.column, rows, table.Named(r.to).Live())
	if r.column == "store_id" {
		query += " and store_id <> 'CORP'"
	}
	return query
}

// allOrphans returns the orphans in all the data.
func allOrphans(ctx context.Context, tx pgx.Tx, examples int) ([]Finding, error) {
	var findings []Finding
	for _, r := range references {
		finding, err := find(ctx, tx, r.kind, r.what, r.orphansAmong(table.Named(r.from).Live()), examples)
		if err != nil {
			return nil, err
		}
		findings = appendIfAny(findings, finding)
	}
	return findings, nil
}

// NewOrphans returns the orphans that were none before the work. The notes, if
// they cover all of it, say which tables need no look.
func NewOrphans(ctx context.Context, db pgtx.Beginner, w history.Work, notes *Notes, examples int) ([]Finding, error) {
	var findings []Finding
	err := pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		for i, r := range references {
			query, err := newOrphansQuery(ctx, tx, w, notes, i)
			if err != nil {
				return err
			}
			if query == "" {
				continue
			}
			finding, err := find(ctx, tx, r.kind, r.what, query, examples)
			if err != nil {
				return err
			}
			findings = appendIfAny(findings, finding)
		}
		return nil
	})
	return findings, err
}

// newOrphansQuery returns a query for the new orphans of the reference at a place
// in the list, or "" if there can be none. Either such a row has come to name its
// value, or the row with that value has gone.
func newOrphansQuery(ctx context.Context, tx pgx.Tx, w history.Work, notes *Notes, place int) (string, error) {
	r := references[place]
	from, to := table.Named(r.from), table.Named(r.to)
	if !w.Reaches(from) && !w.Reaches(to) {
		return "", nil
	}
	newlyNaming := fmt.Sprintf(`(
		select * from %[1]s t
		where %[2]s and not exists (select from %[3]s o where %[4]s and %[5]s and o.%[6]s = t.%[6]s))`,
		from.Live(), w.Files.Has("source_file"), from.Journal(), w.Files.Replaced(), from.SameKey("o", "t"), r.column)

	gone := fmt.Sprintf("select %s from %s where deleted and %s", r.column, to.Journal(), w.Files.Has("changed_file"))
	anyGone, err := isTrue(ctx, tx, "exists ("+gone+")")
	if err != nil {
		return "", err
	}
	if anyGone {
		namingGone := fmt.Sprintf("(select * from %s where %s in (%s))", from.Live(), r.column, gone)
		return r.orphansAmong(newlyNaming) + " union " + r.orphansAmong(namingGone), nil
	}
	if !w.Reaches(from) {
		return "", nil
	}
	if notes != nil {
		possible, err := notes.mayHaveOrphaned(ctx, tx, place)
		if err != nil || !possible {
			return "", err
		}
	}
	return r.orphansAmong(newlyNaming), nil
}
