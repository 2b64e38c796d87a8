package dao

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
)

// The subjects of a tax overlay's rules.
const (
	ItemRule             = "item"
	MerchandiseGroupRule = "merchandise_group"
	StoreRule            = "store"
	PostalCodeRule       = "postal_code"
)

// OverlayRule gives an item a tax group, or a store a geocode, if its feed does not.
type OverlayRule struct {
	Subject string `json:"subject"`
	Key     string `json:"key"`
	Value   string `json:"value"`
}

// overlaid is a column that rules fill, by the row's key or else by a wider column.
type overlaid struct {
	table, column, mark          string
	subject, key                 string
	widerSubject, widerKeyColumn string
}

var overlays = []overlaid{
	{"item", "tax_group_id", "tax_group_from_overlay", ItemRule, "item_id", MerchandiseGroupRule, "merchandise_group_id"},
	{"retail_store", "geo_code", "geo_code_from_overlay", StoreRule, "store_id", PostalCodeRule, "postal_code"},
}

// overlayMark describes the column that says a value was filled. It is kept and
// cleared with that value.
func (r *row) overlayMark(name string, value dto.Presence) {
	if value != dto.Omitted {
		value = dto.Given
	}
	r.flag(name, &dto.Flag{Presence: value})
}

// value is SQL for what the rules give a row, t.
func (o overlaid) value() string {
	const rule = "(select value from dimp.tax_overlay r where r.subject = '%s' and r.key = t.%s)"
	return "coalesce(" + fmt.Sprintf(rule, o.subject, o.key) + ", " + fmt.Sprintf(rule, o.widerSubject, o.widerKeyColumn) + ")"
}

// HasOverlay reports whether there are any rules.
func HasOverlay(ctx context.Context, db Beginner) (has bool, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, "select exists (select from dimp.tax_overlay)").Scan(&has)
	})
	return has, err
}

// overlay fills what a merge's records leave empty, before anything is compared.
func (l *Loader) overlay(ctx context.Context, m *merge) error {
	if !l.Overlay {
		return nil
	}
	for _, o := range overlays {
		t := tableNamed(o.table)
		column, mark, wider := t.position(o.column), t.position(o.mark), t.position(o.widerKeyColumn)
		var open []*held
		var keys, widerKeys []string
		for _, f := range m.families[t.entity.id] {
			if h := f.find(t, []byte(f.key)); h != nil && h.want != nil && h.listedBy != 0 &&
				(fieldOf(h.want, column) == nil || slices.Equal(fieldOf(h.want, mark), []byte{1})) {
				open, keys, widerKeys = append(open, h), append(keys, string(fieldOf(h.want, 0))), append(widerKeys, string(fieldOf(h.want, wider)))
			}
		}
		if len(open) == 0 {
			continue
		}
		if err := l.session.wait(); err != nil {
			return err
		}
		rows, _ := l.session.tx.Query(ctx, fmt.Sprintf("select %s from unnest($1::text[], $2::text[]) with ordinality t(%s, %s, n) order by n", o.value(), o.key, o.widerKeyColumn), keys, widerKeys)
		values, err := pgx.CollectRows(rows, pgx.RowTo[*string])
		if err != nil {
			return err
		}
		for i, h := range open {
			field := appendNull(nil)
			if values[i] != nil && t.columns[column].typ == intType {
				n, _ := strconv.ParseInt(*values[i], 10, 32) // the table's constraint has checked it
				field = appendInt(nil, int32(n))
			} else if values[i] != nil {
				field = appendBytes(nil, *values[i])
			}
			h.want = withField(withField(h.want, column, field), mark, appendFlag(nil, values[i] != nil))
			if h.origin.file == 0 {
				h.origin = origin{file: m.file, record: h.listedBy}
			}
		}
	}
	return nil
}

func withField(row []byte, position int, field []byte) []byte {
	return slices.Concat(leading(row, position), field, row[len(leading(row, position+1)):])
}

// refreshOverlay makes stored rows follow the rules, and counts those that
// change. A row's origin stays that of its feed.
func refreshOverlay(ctx context.Context, tx pgx.Tx, match func(*table) bool) (changed int, _ error) {
	for _, o := range overlays {
		t := tableNamed(o.table)
		if !match(t) {
			continue
		}
		value := o.value() + "::" + t.columns[t.position(o.column)].typ.name
		tag, err := tx.Exec(ctx, fmt.Sprintf(`update %[1]s t set %[2]s = %[4]s, %[3]s = %[4]s is not null
			where (%[2]s is null and exists (select from dimp.tax_overlay) or %[3]s) and %[2]s is distinct from %[4]s`, t.live(), o.column, o.mark, value))
		if err != nil {
			return 0, err
		}
		changed += int(tag.RowsAffected())
	}
	return changed, nil
}

// Stray is a rule that matches no row. Like is the key of a row that it would
// match but for leading zeros, if there is one.
type Stray struct {
	OverlayRule
	Like string
}

// ReplaceOverlay stores rules in place of all others, and counts the rows that
// change. It does nothing if judge, shown each rule that matches no row, returns
// an error.
func ReplaceOverlay(ctx context.Context, db Beginner, rules []OverlayRule, judge func(Stray) error) (changed int, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if err := run(ctx, tx, "set local jit = off", "delete from dimp.tax_overlay"); err != nil {
			return err
		}
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{"dimp", "tax_overlay"}, []string{"subject", "key", "value"}, pgx.CopyFromSlice(len(rules), func(i int) ([]any, error) {
			return []any{rules[i].Subject, rules[i].Key, rules[i].Value}, nil
		})); err != nil {
			return err
		}
		if err := run(ctx, tx, "analyze dimp.tax_overlay"); err != nil {
			return err
		}
		for _, o := range overlays {
			for _, by := range [][2]string{{o.subject, o.key}, {o.widerSubject, o.widerKeyColumn}} {
				var s Stray
				rows, _ := tx.Query(ctx, fmt.Sprintf(`
					select subject, key, value, coalesce(min(t.%[2]s), '') from dimp.tax_overlay r left join %[1]s t on ltrim(t.%[2]s, '0') = ltrim(key, '0')
					where subject = $1 group by 1, 2, 3 having bool_or(t.%[2]s = key) is not true order by key`, tableNamed(o.table).live(), by[1]), by[0])
				if _, err := pgx.ForEachRow(rows, []any{&s.Subject, &s.Key, &s.Value, &s.Like}, func() error { return judge(s) }); err != nil {
					return err
				}
			}
		}
		changed, err = refreshOverlay(ctx, tx, func(*table) bool { return true })
		return err
	})
	return changed, err
}

// OverlayRules returns the rules in force.
func OverlayRules(ctx context.Context, db Beginner) (rules []OverlayRule, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, "select subject, key, value from dimp.tax_overlay order by 1, 2")
		rules, err = pgx.CollectRows(rows, pgx.RowToStructByPos[OverlayRule])
		return err
	})
	return rules, err
}

// UnknownOverlayValues returns the rules whose value is no stored tax group or
// geocode. Their Like is such a value, and not a key.
func UnknownOverlayValues(ctx context.Context, db Beginner) (unknown []Stray, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			select subject, key, value, coalesce(min(id), '') from dimp.tax_overlay
			left join (select true, tax_group_id::text from store.tax_group union all select false, geo_code from store.geo_code) known(of_items, id)
				on of_items = (subject in ($1, $2)) and ltrim(id, '0') = ltrim(value, '0')
			group by 1, 2, 3 having bool_or(id = value) is not true`, ItemRule, MerchandiseGroupRule)
		unknown, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Stray])
		return err
	})
	return unknown, err
}
