package price

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Source is the record of a bundle that did something.
type Source struct {
	ImportID int32     `json:"import_id"`
	Bundle   string    `json:"bundle"`
	File     string    `json:"file"`
	Line     int       `json:"line,omitempty"`
	At       time.Time `json:"at,omitzero"`

	file int32
}

// Event is one change to one of an item's rows.
type Event struct {
	Source
	// What names the row, such as "barcode 2000000031019 in store 04241".
	What   string  `json:"what"`
	Action string  `json:"action"` // added, changed or removed
	Values []Value `json:"values"`
}

// Value is a column before and after an Event. Null is nil.
type Value struct {
	Column string  `json:"column"`
	Old    *string `json:"old"`
	New    *string `json:"new"`
}

const eventName = "replace(kind, '_', ' ') || ' ' || event_id"

// storiedTable is a table of an item's history.
type storiedTable struct {
	table string
	// what is SQL that names a row.
	what string
	// listedIn is set if the rows name no item. It is the table below that does.
	listedIn string
}

var storied = []storiedTable{
	{table: "item", what: "'item'"},
	{table: "item_text", what: "'text in ' || locale"},
	{table: "store_item", what: "'item in store ' || store_id"},
	{table: "barcode", what: "'barcode ' || barcode || ' in store ' || store_id"},
	{table: "withdrawn_opening_price", what: "'withdrawal of the opening price in store ' || store_id"},
	{table: "price_event", what: "'terms of ' || " + eventName + " || ' in store ' || store_id", listedIn: "price_event_item"},
	{table: "price_event_item", what: eventName + " || ' in store ' || store_id"},
	{table: "price_event_cancellation", what: "'cancellation in ' || " + eventName + " || ' in store ' || store_id"},
}

// version is a row, live or in the journal.
type version struct {
	Key, What                  string
	Values                     []*string
	File, Line, EndFile, EndAt int32
	Deleted                    bool
}

// History returns the changes to an item and its prices that the journal still
// has, the newest first.
func History(ctx context.Context, db pgtx.Beginner, item string, zone *time.Location) ([]Event, error) {
	events := []Event{}
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		for _, s := range storied {
			t := table.Named(s.table)
			rows, _ := tx.Query(ctx, versionsOfItem(t, s), item)
			versions, err := pgx.CollectRows(rows, pgx.RowToStructByPos[version])
			if err != nil {
				return err
			}
			events = appendEvents(t, events, versions, zone)
		}
		for i := range events {
			if err := events[i].resolve(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
	slices.Reverse(events)
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(b.file, a.file) })
	return events, err
}

// shownColumns are the columns of a table that an Event lists: all but the item's ID
// and what names the row.
func shownColumns(t *table.Table) []table.Column {
	if last := t.Columns[t.Keys-1]; last.Type == table.TimeType {
		return t.Columns[t.Keys-1:]
	}
	return t.Columns[t.Keys:]
}

// versionsOfItem gives each row's versions together, the oldest first.
func versionsOfItem(t *table.Table, s storiedTable) string {
	key, where := table.Names(t.Columns[:t.Keys]), "item_id = $1"
	if s.listedIn != "" {
		listings := table.Named(s.listedIn)
		where = fmt.Sprintf("(%[1]s) in (select %[1]s from %[2]s where item_id = $1 union select %[1]s from %[3]s where item_id = $1)", key, listings.Live(), listings.Journal())
	}
	columns := fmt.Sprintf("row(%s)::text as key, %s, array[%s]::text[], coalesce(source_file, 0) as file, coalesce(source_line, 0)", key, s.what, table.Each(shownColumns(t), "to_jsonb(%s) #>> '{}'", ", "))
	return fmt.Sprintf(`select %[1]s, changed_file, changed_line, deleted from (
			select *, row_number() over (order by changed_file, source_file = changed_file, source_record) as turn from %[2]s where %[4]s
			union all select %[5]s, 0, 0, false, null from %[3]s where %[4]s
		) v order by key, turn`, columns, t.Journal(), t.Live(), where, table.Names(t.WithOrigin()))
}

func appendEvents(t *table.Table, events []Event, versions []version, zone *time.Location) []Event {
	add := func(v version, action string, file, line int32, old, now []*string) {
		e := Event{Source: Source{file: file, Line: int(line)}, What: v.What, Action: action, Values: []Value{}}
		for i, c := range shownColumns(t) {
			value := Value{c.Name, spell(c, old, i, zone), spell(c, now, i, zone)}
			if (value.Old == nil) != (value.New == nil) || value.Old != nil && *value.Old != *value.New {
				e.Values = append(e.Values, value)
			}
		}
		if action != "changed" || len(e.Values) > 0 { // settling a tie changes only a row's origin
			events = append(events, e)
		}
	}
	for i, v := range versions {
		switch last := versions[max(i-1, 0)]; {
		case i > 0 && last.Key == v.Key && !last.Deleted:
			add(v, "changed", last.EndFile, last.EndAt, last.Values, v.Values)
		case i > 0 && last.Key == v.Key && v.File < last.EndFile: // only an undo brings an older row back
			add(v, "added", -last.EndFile, 0, nil, v.Values)
		default:
			add(v, "added", v.File, v.Line, nil, v.Values)
		}
		if v.Deleted {
			add(v, "removed", v.EndFile, v.EndAt, v.Values, nil)
		}
	}
	return events
}

func spell(c table.Column, values []*string, i int, zone *time.Location) *string {
	if values == nil || values[i] == nil || c.Type == table.TimeType && strings.HasSuffix(*values[i], "infinity") {
		return nil
	}
	if moment, err := time.Parse(time.RFC3339Nano, *values[i]); err == nil && c.Type == table.TimeType {
		return new(moment.In(zone).Format(time.DateTime))
	}
	return values[i]
}

// resolve fills a Source in from its file. A negative one stands for the file's undo.
func (s *Source) resolve(ctx context.Context, tx pgx.Tx) error {
	rows, _ := tx.Query(ctx, `
		select f.id, i.id, i.bundle, f.name, coalesce(f.finished_at, f.started_at)
		from dimp.import i join dimp.import_file f on f.import_id = i.id
		where f.id = $1 or i.undoes = (select import_id from dimp.import_file where id = -$1::integer)
		order by f.id limit 1`, s.file)
	_, err := pgx.ForEachRow(rows, []any{&s.file, &s.ImportID, &s.Bundle, &s.File, &s.At}, func() error { return nil })
	return err
}

// ItemsCalled returns the item with an ID or else those with it as a barcode,
// even if they have been deleted since.
func ItemsCalled(ctx context.Context, db pgtx.Beginner, name string) (items []string, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		for _, where := range []string{"store.item where item_id", "store.barcode where barcode", "dimp.journal_item where item_id", "dimp.journal_barcode where barcode"} {
			rows, _ := tx.Query(ctx, "select distinct item_id from "+where+" = $1 order by 1", name)
			if items, err = pgx.CollectRows(rows, pgx.RowTo[string]); err != nil || len(items) > 0 {
				return err
			}
		}
		return ErrNoItem
	})
	return items, err
}
