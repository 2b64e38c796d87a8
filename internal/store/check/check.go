package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/table"
)

// Finding is one kind of fault in the master data.
type Finding struct {
	Kind     string    `json:"kind"`
	What     string    `json:"what"`
	Count    int       `json:"count"`
	Examples []Example `json:"examples"`
}

// Example is a record at fault, and the value that is the matter.
type Example struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// reference is a column that should name a row of another type's table. That
// table's key has the same name.
type reference struct{ kind, what, from, key, column, to string }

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

// orphans is a query for the rows of from whose value is not in to.
func (r reference) orphans(from, to string) string {
	sql := fmt.Sprintf("select %s as key, %s as value from %s f where %[2]s is not null and not exists (select from %[4]s t where t.%[2]s = f.%[2]s)", r.key, r.column, from, to)
	if r.column == "store_id" {
		sql += " and store_id <> 'CORP'"
	}
	return sql
}

// find adds a finding if a query, for a key and a value, has rows.
func find(ctx context.Context, tx pgx.Tx, findings *[]Finding, kind, what, sql string, most int) error {
	f := Finding{Kind: kind, What: what}
	if err := tx.QueryRow(ctx, "select count(*) from ("+sql+") q", pgtx.Once).Scan(&f.Count); err != nil || f.Count == 0 {
		return err
	}
	// Of very many, any will do.
	const sortable = 10_000
	rows, _ := tx.Query(ctx, "select key::text, value::text from ("+sql+" limit $1) q order by q.key, q.value limit $2", pgtx.Once, max(most, sortable), max(most, 1))
	var err error
	f.Examples, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Example])
	if len(f.Examples) > 0 {
		*findings = append(*findings, f)
	}
	return err
}

// NewOrphans returns the orphans that were none before the work. The notes, if
// they cover all of it, say which tables need no look.
func NewOrphans(ctx context.Context, db pgtx.Beginner, w history.Work, notes *Notes, examples int) (findings []Finding, err error) {
	err = pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		for i, r := range references {
			from, to := table.Named(r.from), table.Named(r.to)
			if !w.Reaches(from) && !w.Reaches(to) {
				continue
			}
			// Either the row has come to name the value, or the value has gone.
			written := fmt.Sprintf("(select * from %s t where %s and not exists (select from %s o where %s and %s and o.%s = t.%[6]s))",
				from.Live(), w.Files.Has("source_file"), from.Journal(), w.Files.Replaced(), from.SameKey("o", "t"), r.column)
			gone := fmt.Sprintf("select %s from %s where deleted and %s", r.column, to.Journal(), w.Files.Has("changed_file"))
			var anyGone bool
			if err := tx.QueryRow(ctx, "select exists ("+gone+")", pgtx.Once).Scan(&anyGone); err != nil {
				return err
			}
			sql := r.orphans(written, to.Live())
			if anyGone {
				sql += " union " + r.orphans(fmt.Sprintf("(select * from %s where %s in (%s))", from.Live(), r.column, gone), to.Live())
			} else if !w.Reaches(from) {
				continue
			} else if notes != nil {
				possible, err := notes.mayHaveOrphaned(ctx, tx, i)
				if err != nil {
					return err
				}
				if !possible {
					continue
				}
			}
			if err := find(ctx, tx, &findings, r.kind, r.what, sql, examples); err != nil {
				return err
			}
		}
		return nil
	})
	return findings, err
}

// All returns all that is wrong across the master data, each with some examples.
func All(ctx context.Context, db pgtx.Beginner, pricesIncludeTax bool, examples int) (findings []Finding, err error) {
	err = pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		for _, r := range references {
			if err := find(ctx, tx, &findings, r.kind, r.what, r.orphans(table.Named(r.from).Live(), table.Named(r.to).Live()), examples); err != nil {
				return err
			}
		}
		odd, err := allOddities(ctx, tx, examples)
		if err != nil {
			return err
		}
		findings = append(findings, odd...)
		if err := find(ctx, tx, &findings, "tax_inclusive", fmt.Sprintf("tax rules whose inclusive flag contradicts prices_include_tax, which is %t", pricesIncludeTax),
			fmt.Sprintf(`select format('authority %%s, group %%s, type %%s', authority_id, tax_group_id, tax_type_id) as key, %t as value
				from store.tax_rule where coalesce(inclusive, false) = %[1]t`, !pricesIncludeTax), examples); err != nil {
			return err
		}
		f, err := unpriced(ctx, tx, max(examples, 1))
		if f.Count > 0 {
			findings = append(findings, f)
		}
		return err
	})
	return findings, err
}

// unpriced leaves out the items whose price the cashier is to enter.
func unpriced(ctx context.Context, tx pgx.Tx, examples int) (Finding, error) {
	f, now := Finding{Kind: "no_price", What: "items for sale without a price"}, time.Now().UnixMicro()
	const items = "select item_id from store.item except select item_id from store.barcode where price_entry_required"
	err := price.ReadFacts(ctx, tx, history.Work{}, items, nil, func(item string, _, all price.Facts) error {
		stores := price.DistinctStores(all.AppendStores(nil))
		if i := slices.IndexFunc(stores, func(store string) bool { return all.PriceAt(store, now) == nil }); i >= 0 && all.Find(price.ItemFact, "").Priced {
			if f.Count++; len(f.Examples) < examples {
				f.Examples = append(f.Examples, Example{item, "store " + stores[i]})
			}
		}
		return nil
	})
	return f, err
}
