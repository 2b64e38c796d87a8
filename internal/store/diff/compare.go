package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// comparison compares two states of the tables.
type comparison struct {
	// sides returns two FROM items: the rows of a table that only the old state has, and
	// those that only the new one has. A row that was written again may be in both.
	sides func(t *table.Table) (before, after string)
	// covers reports whether a table is to be compared.
	covers func(t *table.Table) bool
	// showsTies lists a price that has kept its values, but not its place among those that tie with it.
	showsTies bool
	zone      *time.Location
}

// OfFills visits what some Kill And Fill files have changed in a transaction. Times are shown in the zone.
func OfFills(ctx context.Context, tx pgx.Tx, work history.Work, zone *time.Location, visit Visitor) error {
	sides := func(t *table.Table) (before, after string) {
		before = fmt.Sprintf("(select * from %s where %s)", t.Journal(), work.Files.Replaced())
		after = fmt.Sprintf("(select * from %s where %s)", t.Live(), work.Files.Has("source_file"))
		return before, after
	}
	return comparison{sides: sides, covers: work.Reaches, showsTies: true, zone: zone}.run(ctx, tx, visit)
}

func (c comparison) run(ctx context.Context, tx pgx.Tx, visit Visitor) error {
	if err := pgtx.Run(ctx, tx, pgtx.Surveying); err != nil {
		return err
	}
	for _, e := range table.Entities {
		if e.Owner != nil {
			continue // its rows are parts of its owner's records
		}
		if err := c.compareRecords(ctx, tx, e.Head(), visit); err != nil {
			return err
		}
	}
	return nil
}

// compareRecords visits the differences in a top table and in those below it, in the order of the records.
func (c comparison) compareRecords(ctx context.Context, tx pgx.Tx, top *table.Table, visit Visitor) error {
	var queries []string
	for _, t := range top.WithDescendants() {
		if c.covers(t) {
			queries = append(queries, c.rowsQuery(top, t))
		}
	}
	if queries == nil {
		return nil
	}
	query := fmt.Sprintf(`select table_id, key, before, after from (%s) d order by %s, table_id, key collate "C"`,
		strings.Join(queries, " union all "), inByteOrder(top.Columns[:top.Keys]))

	var tableID int
	var key, before, after []*string
	var last Difference
	var lastKey []*string
	rows, _ := tx.Query(ctx, query, pgtx.Once)
	_, err := pgx.ForEachRow(rows, []any{&tableID, &key, &before, &after}, func() error {
		t := table.All[tableID]
		d := c.difference(top, t, key, before, after)
		d.StartsRecord = !slices.EqualFunc(key[:top.Keys], lastKey, sameValue)
		switch {
		case !d.StartsRecord:
			d.Action = last.Action
		case t == top:
			d.Action = d.RowAction
		default:
			d.Action = Changed
		}
		last = d
		lastKey = slices.Clone(key[:top.Keys])
		return visit(d)
	})
	return err
}

// inByteOrder is an ORDER BY list that gives the same order in every database.
func inByteOrder(columns []table.Column) string {
	var list []string
	for _, column := range columns {
		name := pgx.Identifier{column.Name}.Sanitize()
		if column.Type == table.TextType {
			name += ` collate "C"`
		}
		list = append(list, name)
	}
	return strings.Join(list, ", ")
}

// rowsQuery gives each row of t that differs: its record's key, t's ID, and as
// arrays of text its own key and its values on both sides. A side with no row is null.
func (c comparison) rowsQuery(top, t *table.Table) string {
	key := t.Columns[:t.Keys]
	side := func(from string) string {
		return fmt.Sprintf("(select %s, %s as fields from %s v offset 0)", table.Names(key), asTexts(t.Columns[t.Keys:]), from)
	}
	differs := "b.fields is distinct from a.fields"
	if c.showsTies && t.BreaksTies && t != top {
		differs = "true" // a fill writes an unchanged listing only to settle a tie
	}
	before, after := c.sides(t)
	return fmt.Sprintf(`
		select %s, %d as table_id, %s as key, b.fields as before, a.fields as after
		from %s b full join %s a using (%s) where %s`,
		table.Names(top.Columns[:top.Keys]), t.ID, asTexts(key), side(before), side(after), table.Names(key), differs)
}

// asTexts is an SQL array of some columns as text. An image is its digest, and a time or a date is as in JSON.
func asTexts(columns []table.Column) string {
	var texts []string
	for _, column := range columns {
		value := table.Compared([]table.Column{column})
		if column.Type == table.TimeType || column.Type.Name == "date" {
			texts = append(texts, "to_jsonb("+value+") #>> '{}'")
		} else {
			texts = append(texts, value+"::text")
		}
	}
	return "array[" + strings.Join(texts, ", ") + "]::text[]"
}

// difference makes a Difference of a row of rowsQuery. It leaves Action and StartsRecord to the caller.
func (c comparison) difference(top, t *table.Table, key, before, after []*string) Difference {
	d := Difference{
		Type:      string(top.Entity.Type),
		Record:    top.Name,
		Key:       c.keyText(t.Columns[:top.Keys], key[:top.Keys]),
		Table:     t.Name,
		RowKey:    c.keyText(t.Columns[top.Keys:t.Keys], key[top.Keys:]),
		RowAction: Changed,
		Fields:    []FieldChange{},
	}
	if before == nil {
		d.RowAction = Added
	}
	if after == nil {
		d.RowAction = Removed
	}
	for i, column := range t.Columns[t.Keys:] {
		field := FieldChange{Column: column.Name}
		if before != nil {
			field.Old = c.shown(column, before[i])
		}
		if after != nil {
			field.New = c.shown(column, after[i])
		}
		if sameValue(field.Old, field.New) {
			continue
		}
		if isSecret(column) {
			field.mask()
		}
		d.Fields = append(d.Fields, field)
	}
	if d.RowAction == Changed && len(d.Fields) == 0 {
		d.Fields = []FieldChange{{Column: "place among tied prices", Old: new("another"), New: new("as listed")}}
	}
	return d
}

// isSecret reports whether a column's values are shown to nobody.
func isSecret(column table.Column) bool {
	return column.Name == "password" || strings.HasPrefix(column.Name, "encrypted_")
}

// keyText is a key of one column as it is, and a longer one with the names of its columns.
func (c comparison) keyText(columns []table.Column, values []*string) string {
	if len(columns) == 1 {
		return *c.shown(columns[0], values[0])
	}
	var parts []string
	for i, column := range columns {
		const noTime = "-infinity"
		if column.Type != table.TimeType || *values[i] != noTime {
			parts = append(parts, column.Name+"="+*c.shown(column, values[i]))
		}
	}
	return strings.Join(parts, " ")
}

// shown puts a time in the zone. Other values stay as they are.
func (c comparison) shown(column table.Column, value *string) *string {
	if value == nil || column.Type != table.TimeType {
		return value
	}
	moment, err := time.Parse(time.RFC3339Nano, *value)
	if err != nil {
		return value // such as infinity
	}
	return new(moment.In(c.zone).Format(time.RFC3339Nano))
}

func sameValue(a, b *string) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}
