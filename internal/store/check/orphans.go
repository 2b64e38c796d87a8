package check

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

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

// knownValues is a query for each value that the reference may have.
func (r reference) knownValues() string {
	query := "select distinct " + r.column + " from " + table.Named(r.to).Live()
	if r.column == "store_id" {
		query += " union select 'CORP'"
	}
	return query
}

// searchColumn is a column of text by which the reference's rows can be found.
// Where there is none at the start of the key, it is the reference itself.
func (r reference) searchColumn() string {
	first := table.Named(r.from).Columns[0]
	if first.Name == r.key && first.Type == table.TextType {
		return r.key
	}
	return r.column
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
