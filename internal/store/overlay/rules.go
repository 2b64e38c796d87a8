package overlay

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
	"github.com/dimp/dimp/internal/store/till"
)

// OverlayRule gives an item a tax group, or a store a geocode, if its feed does not.
type OverlayRule struct {
	Subject string `json:"subject"`
	Key     string `json:"key"`
	Value   string `json:"value"`
}

// HasRules reports whether there are any rules.
func HasRules(ctx context.Context, db pgtx.Beginner) (has bool, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, "select exists (select from dimp.tax_overlay)").Scan(&has)
	})
	return has, err
}

// Refresh makes the rows of the tables that match follow the rules, and returns the keys of those
// that change. A value that came from a feed is left alone, and so is each row's origin.
func Refresh(ctx context.Context, tx pgx.Tx, match func(*table.Table) bool) (changed map[*table.Table][]string, err error) {
	changed = map[*table.Table][]string{}
	for _, t := range table.All {
		o := t.Overlay
		if o == nil || !match(t) {
			continue
		}
		value := RuledValue(o) + "::" + t.Columns[t.Position(o.Column)].Type.Name
		// o.Mark is the column that is true where the value came from a rule.
		rows, _ := tx.Query(ctx, fmt.Sprintf(`
			update %[1]s t set %[2]s = %[4]s, %[3]s = %[4]s is not null
			where (%[2]s is null and exists (select from dimp.tax_overlay) or %[3]s) and %[2]s is distinct from %[4]s
			returning %[5]s`,
			t.Live(), o.Column, o.Mark, value, o.Own.Column), pgtx.Once)
		changed[t], err = pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// Stray is a rule that matches no row. Like is the key of a row that it would
// match but for leading zeros, if there is one.
type Stray struct {
	OverlayRule
	Like string
}

// Replace stores rules in place of all others, and counts the rows that
// change. It does nothing if judge, shown each rule that matches no row, returns
// an error.
func Replace(ctx context.Context, db pgtx.Beginner, rules []OverlayRule, judge func(Stray) error) (changed int, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if err := storeRules(ctx, tx, rules); err != nil {
			return err
		}
		for _, subject := range subjects {
			if err := findStrays(ctx, tx, subject, judge); err != nil {
				return err
			}
		}
		// The look for edits will then know whose the changed rows are.
		if _, err := tx.Exec(ctx, "insert into dimp.own_write default values"); err != nil {
			return err
		}
		keys, err := Refresh(ctx, tx, func(*table.Table) bool { return true })
		items, stores := keys[table.Named("item")], keys[table.Named("retail_store")]
		changed = len(items) + len(stores)
		if err != nil || changed == 0 {
			return err
		}
		return till.Announce(ctx, tx, till.Change{Items: items, MovesStores: len(stores) > 0})
	})
	return changed, err
}

// storeRules makes some rules the only rows of dimp.tax_overlay.
func storeRules(ctx context.Context, tx pgx.Tx, rules []OverlayRule) error {
	if err := pgtx.Run(ctx, tx, "set local jit = off", "delete from dimp.tax_overlay"); err != nil {
		return err
	}
	rows := pgx.CopyFromSlice(len(rules), func(i int) ([]any, error) {
		return []any{rules[i].Subject, rules[i].Key, rules[i].Value}, nil
	})
	if _, err := tx.CopyFrom(ctx, pgx.Identifier{"dimp", "tax_overlay"}, []string{"subject", "key", "value"}, rows); err != nil {
		return err
	}
	return pgtx.Run(ctx, tx, "analyze dimp.tax_overlay")
}

// Rules returns the rules in force.
func Rules(ctx context.Context, db pgtx.Beginner) (rules []OverlayRule, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, "select subject, key, value from dimp.tax_overlay order by 1, 2")
		rules, err = pgx.CollectRows(rows, pgx.RowToStructByPos[OverlayRule])
		return err
	})
	return rules, err
}

// UnknownValues returns the rules whose value is no stored tax group or
// geocode. Their Like is such a value, and not a key.
func UnknownValues(ctx context.Context, db pgtx.Beginner) (unknown []Stray, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			select subject, key, value, coalesce(min(id), '') from dimp.tax_overlay
			left join (
				select true, tax_group_id::text from store.tax_group
				union all select false, geo_code from store.geo_code
			) known(of_items, id) on of_items = (subject in ($1, $2)) and ltrim(id, '0') = ltrim(value, '0')
			group by 1, 2, 3 having bool_or(id = value) is not true`, table.ItemRule, table.MerchandiseGroupRule)
		unknown, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Stray])
		return err
	})
	return unknown, err
}

// RuledValue is SQL for what the rules give a row, t. A rule for the row itself, such
// as an item, wins over a wider one, such as that for the item's merchandise group.
func RuledValue(o *table.Overlay) string {
	const rule = "(select value from dimp.tax_overlay r where r.subject = '%s' and r.key = t.%s)"
	return "coalesce(" + fmt.Sprintf(rule, o.Own.Name, o.Own.Column) + ", " + fmt.Sprintf(rule, o.Wider.Name, o.Wider.Column) + ")"
}

// LookUp returns what the rules give each of some rows, or nil where they give
// nothing. The rows are given by the values of their two subjects.
func LookUp(ctx context.Context, tx pgx.Tx, o *table.Overlay, keys, widerKeys []string) ([]*string, error) {
	query := fmt.Sprintf("select %s from unnest($1::text[], $2::text[]) with ordinality t(%s, %s, n) order by n",
		RuledValue(o), o.Own.Column, o.Wider.Column)
	rows, _ := tx.Query(ctx, query, keys, widerKeys)
	return pgx.CollectRows(rows, pgx.RowTo[*string])
}

// findStrays shows judge each rule with a subject that matches no row.
func findStrays(ctx context.Context, tx pgx.Tx, subject string, judge func(Stray) error) error {
	t, column := comparedWith(subject)
	rows, _ := tx.Query(ctx, fmt.Sprintf(`
		select subject, key, value, coalesce(min(t.%[2]s), '')
		from dimp.tax_overlay r left join %[1]s t on ltrim(t.%[2]s, '0') = ltrim(key, '0')
		where subject = $1 group by 1, 2, 3 having bool_or(t.%[2]s = key) is not true order by key`, t.Live(), column), subject)
	var s Stray
	_, err := pgx.ForEachRow(rows, []any{&s.Subject, &s.Key, &s.Value, &s.Like}, func() error { return judge(s) })
	return err
}

// comparedWith returns the table and column in which the keys of a subject's rules are looked for.
func comparedWith(subject string) (*table.Table, string) {
	for _, t := range table.All {
		if t.Overlay == nil {
			continue
		}
		for _, s := range []table.Subject{t.Overlay.Own, t.Overlay.Wider} {
			if s.Name == subject {
				return t, s.Column
			}
		}
	}
	panic("overlay: no table has the subject " + subject)
}
