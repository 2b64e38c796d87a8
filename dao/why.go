package dao

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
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

// storied are the tables of an item's history, each with SQL that names a row.
var storied = []struct{ table, what string }{
	{"item", "'item'"},
	{"item_text", "'text in ' || locale"},
	{"store_item", "'item in store ' || store_id"},
	{"barcode", "'barcode ' || barcode || ' in store ' || store_id"},
	{"withdrawn_opening_price", "'withdrawal of the opening price in store ' || store_id"},
	{"price_event", "'terms of ' || " + eventName + " || ' in store ' || store_id"},
	{"price_event_item", eventName + " || ' in store ' || store_id"},
	{"price_event_cancellation", "'cancellation in ' || " + eventName + " || ' in store ' || store_id"},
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
func History(ctx context.Context, db Beginner, item string, zone *time.Location) ([]Event, error) {
	events := []Event{}
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		for _, s := range storied {
			t := tableNamed(s.table)
			rows, _ := tx.Query(ctx, t.versionsOfItem(s.what), item)
			versions, err := pgx.CollectRows(rows, pgx.RowToStructByPos[version])
			if err != nil {
				return err
			}
			events = t.appendEvents(events, versions, zone)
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

// shown are the columns of a table that an Event lists: all but the item's ID
// and what names the row.
func (t *table) shown() []column {
	if last := t.columns[t.keys-1]; last.typ == timeType {
		return t.columns[t.keys-1:]
	}
	return t.columns[t.keys:]
}

// versionsOfItem gives each row's versions together, the oldest first.
func (t *table) versionsOfItem(what string) string {
	key, where := names(t.columns[:t.keys]), "item_id = $1"
	if t.name == "price_event" {
		listings := tableNamed("price_event_item")
		where = fmt.Sprintf("(%[1]s) in (select %[1]s from %[2]s where item_id = $1 union select %[1]s from %[3]s where item_id = $1)", key, listings.live(), listings.journal())
	}
	columns := fmt.Sprintf("row(%s)::text as key, %s, array[%s]::text[], coalesce(source_file, 0) as file, coalesce(source_line, 0)", key, what, each(t.shown(), "to_jsonb(%s) #>> '{}'", ", "))
	return fmt.Sprintf(`select %[1]s, changed_file, changed_line, deleted from (
			select *, row_number() over (order by changed_file, source_file = changed_file, source_record) as turn from %[2]s where %[4]s
			union all select %[5]s, 0, 0, false, null from %[3]s where %[4]s
		) v order by key, turn`, columns, t.journal(), t.live(), where, names(t.withOrigin()))
}

func (t *table) appendEvents(events []Event, versions []version, zone *time.Location) []Event {
	add := func(v version, action string, file, line int32, old, now []*string) {
		e := Event{Source: Source{file: file, Line: int(line)}, What: v.What, Action: action, Values: []Value{}}
		for i, c := range t.shown() {
			value := Value{c.name, spell(c, old, i, zone), spell(c, now, i, zone)}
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

func spell(c column, values []*string, i int, zone *time.Location) *string {
	if values == nil || values[i] == nil || c.typ == timeType && strings.HasSuffix(*values[i], "infinity") {
		return nil
	}
	if moment, err := time.Parse(time.RFC3339Nano, *values[i]); err == nil && c.typ == timeType {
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
func ItemsCalled(ctx context.Context, db Beginner, name string) (items []string, err error) {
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
