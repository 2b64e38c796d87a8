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

// eventName is SQL for the name of a price event, such as "price change 7".
const eventName = "replace(kind, '_', ' ') || ' ' || event_id"

// historyTable is a table whose changes are part of an item's history.
type historyTable struct {
	table string
	// what is SQL that names a row.
	what string
	// listedIn is set if the rows name no item. It is the table that links them to their items.
	listedIn string
}

var historyTables = []historyTable{
	{table: "item", what: "'item'"},
	{table: "item_text", what: "'text in ' || locale"},
	{table: "store_item", what: "'item in store ' || store_id"},
	{table: "barcode", what: "'barcode ' || barcode || ' in store ' || store_id"},
	{table: "withdrawn_opening_price", what: "'withdrawal of the opening price in store ' || store_id"},
	{table: "price_event", what: "'terms of ' || " + eventName + " || ' in store ' || store_id", listedIn: "price_event_item"},
	{table: "price_event_item", what: eventName + " || ' in store ' || store_id"},
	{table: "price_event_cancellation", what: "'cancellation in ' || " + eventName + " || ' in store ' || store_id"},
}

// version is a row as it is now, or as the journal says that it once was.
type version struct {
	Key, What string
	// Values are those of the table's shownColumns.
	Values []*string
	// The record that wrote this version.
	File, Line int32
	// The record that changed or deleted it. They are 0 for the live row.
	EndFile, EndLine int32
	Deleted          bool
}

// History returns the changes to an item and its prices that the journal still
// has, the newest first.
func History(ctx context.Context, db pgtx.Beginner, item string, zone *time.Location) ([]Event, error) {
	events := []Event{}
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		for _, h := range historyTables {
			rows, _ := tx.Query(ctx, h.versionsQuery(), item)
			versions, err := pgx.CollectRows(rows, pgx.RowToStructByPos[version])
			if err != nil {
				return err
			}
			events = appendEvents(events, shownColumns(table.Named(h.table)), versions, zone)
		}
		for i := range events {
			if err := events[i].resolve(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
	slices.Reverse(events)
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(b.fileID, a.fileID) })
	return events, err
}

// shownColumns are the columns of a table that an Event lists: all but the item's ID
// and what names the row.
func shownColumns(t *table.Table) []table.Column {
	lastKey := t.Keys - 1
	if t.Columns[lastKey].Type == table.TimeType {
		return t.Columns[lastKey:]
	}
	return t.Columns[t.Keys:]
}

// versionsQuery gives the versions of the rows of item $1: those of each row together, the oldest first.
func (h historyTable) versionsQuery() string {
	t := table.Named(h.table)
	key := table.Names(t.Columns[:t.Keys])
	ofItem := "item_id = $1"
	if h.listedIn != "" {
		listings := table.Named(h.listedIn)
		ofItem = fmt.Sprintf(`(%[1]s) in (
			select %[1]s from %[2]s where item_id = $1
			union
			select %[1]s from %[3]s where item_id = $1)`, key, listings.Live(), listings.Journal())
	}
	values := table.Each(shownColumns(t), "to_jsonb(%s) #>> '{}'", ", ")
	return fmt.Sprintf(`
		select row(%[1]s)::text as key, %[2]s, array[%[3]s]::text[],
			coalesce(source_file, 0), coalesce(source_line, 0), end_file, changed_line, deleted
		from (
			select %[6]s, end_file, changed_line, deleted,
				row_number() over (order by end_file, source_file = end_file, source_record) as position
			from %[4]s, coalesce(ended_file, changed_file) end_file where %[7]s
			union all
			select %[6]s, 0, 0, false, null from %[5]s where %[7]s
		) v
		order by key, position`, key, h.what, values, t.Journal(), t.Live(), table.Names(t.WithOrigin()), ofItem)
}

// appendEvents appends the events that lead from each version of a row to the next.
func appendEvents(events []Event, columns []table.Column, versions []version, zone *time.Location) []Event {
	add := func(v version, action string, source Source, before, after []*string) {
		values := differences(columns, before, after, zone)
		if action == "changed" && len(values) == 0 {
			return // settling a tie changes only a row's origin
		}
		events = append(events, Event{Source: source, What: v.What, Action: action, Values: values})
	}
	for i, v := range versions {
		var previous *version
		if i > 0 && versions[i-1].Key == v.Key {
			previous = &versions[i-1]
		}
		switch {
		case previous != nil && !previous.Deleted:
			add(v, "changed", previous.end(), previous.Values, v.Values)
		case previous != nil && v.File < previous.EndFile: // only an undo brings an older row back
			add(v, "added", Source{undoneID: lastEnd(versions[:i], v)}, nil, v.Values)
		default:
			add(v, "added", Source{fileID: v.File, Line: int(v.Line)}, nil, v.Values)
		}
		if v.Deleted {
			add(v, "removed", v.end(), v.Values, nil)
		}
	}
	return events
}

// end returns what ended a version. If that was an undo, it took back the version's own file.
func (v version) end() Source {
	return Source{fileID: v.EndFile, Line: int(v.EndLine), undoneID: v.File}
}

// lastEnd returns the file that last ended a version which is now back, or 0.
func lastEnd(earlier []version, back version) int32 {
	for _, v := range slices.Backward(earlier) {
		if v.Key == back.Key && v.File == back.File {
			return v.EndFile
		}
	}
	return 0
}

// differences returns the columns in which two versions differ. A version is nil where there was no row.
func differences(columns []table.Column, before, after []*string, zone *time.Location) []Value {
	values := []Value{}
	for i, column := range columns {
		value := Value{Column: column.Name}
		if before != nil {
			value.Old = formatValue(column, before[i], zone)
		}
		if after != nil {
			value.New = formatValue(column, after[i], zone)
		}
		if !sameText(value.Old, value.New) {
			values = append(values, value)
		}
	}
	return values
}

func sameText(a, b *string) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

// formatValue puts a time in the zone, and makes an infinite one null. Other values stay as they are.
func formatValue(column table.Column, value *string, zone *time.Location) *string {
	if value == nil || column.Type != table.TimeType {
		return value
	}
	if strings.HasSuffix(*value, "infinity") {
		return nil
	}
	moment, err := time.Parse(time.RFC3339Nano, *value)
	if err != nil {
		return value
	}
	return new(moment.In(zone).Format(time.DateTime))
}
