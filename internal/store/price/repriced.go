package price

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/table"
)

// repriced is a query for the items whose price the work may have changed. It is empty if there can be none.
func repriced(w history.Work) string {
	queries := slices.Concat(touchedItems(w, "store_item", "withdrawn_opening_price"), RepricedByEvents(w))
	if len(queries) == 0 {
		return ""
	}
	return "select distinct item_id from (" + strings.Join(queries, " union all ") + ") r"
}

// RepricedByEvents returns queries for the items whose price events the work touched.
func RepricedByEvents(w history.Work) []string {
	events := table.Named("price_event")
	if !w.Reaches(events) {
		return nil
	}
	key := table.Names(events.Columns[:events.Keys])
	inChangedEvent := fmt.Sprintf("select item_id from %s l where (%s) in (select %[2]s from %[3]s where %[4]s)",
		w.Later.Without(table.Named("price_event_item"), key+", item_id"), key, events.Journal(), w.Files.Has("changed_file"))
	return append(touchedItems(w, "price_event_item", "price_event_cancellation"), inChangedEvent)
}

// touchedItems returns queries for the items whose rows in some tables the work touched.
func touchedItems(w history.Work, tableNames ...string) []string {
	var queries []string
	for _, name := range tableNames {
		t := table.Named(name)
		if !w.Reaches(t) {
			continue
		}
		// What a later file has changed again is in the journal.
		changedAgain := fmt.Sprintf("select item_id from %s where %s and %s",
			t.Journal(), w.Later.Has("changed_file"), w.Files.Has("source_file"))
		queries = append(queries, w.Files.Touched(t, "item_id"), changedAgain)
	}
	return queries
}
