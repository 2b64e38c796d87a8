package price

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/table"
)

// factVersion is a Fact, with the first and the last state of the tables that had it.
type factVersion struct {
	Fact
	first, last int
}

// factVersions are those of one item.
type factVersions []factVersion

// inState returns the sorted facts of one state. It uses the buffer's memory.
func (all factVersions) inState(state int, buffer Facts) Facts {
	facts := buffer[:0]
	for i := range all {
		if all[i].first <= state && state <= all[i].last {
			facts = append(facts, all[i].Fact)
		}
	}
	facts.sort()
	return facts
}

// changedStates returns state 0, and each state up to the last in which the facts are not those of the state before.
func (all factVersions) changedStates(last int) []int {
	states := []int{0}
	for i := range all {
		for _, state := range [...]int{all[i].first, all[i].last + 1} {
			if state > 0 && state <= last {
				states = append(states, state)
			}
		}
	}
	slices.Sort(states)
	return slices.Compact(states)
}

// pastRows has the rows of each state of a history.Past.
type pastRows struct{ history.Past }

func (p pastRows) versions(t *table.Table, columns, where string) string {
	return fmt.Sprintf("select %s, first_state, last_state from %s v where first_state <= last_state", columns, p.Versions(t, where))
}

func (p pastRows) events(columns string, _ bool) []string {
	return []string{"(" + p.versions(table.Named("price_event"), columns, "true") + ")"}
}

// readPast calls visit with the facts of each item that a selection lists.
func readPast(ctx context.Context, tx pgx.Tx, past history.Past, items selection, visit func(string, factVersions) error) error {
	return readVersions(ctx, tx, pastRows{past}, items.query(past), nil, visit)
}

// selection lists the items whose price may change by some commits, or by the clock.
type selection struct {
	// The commits are those of a history.Past that follow the skipped ones.
	skipped, commits int
	// The clock counts from from until just before until. Both may be zero.
	from, until time.Time
}

func (s selection) query(past history.Past) string {
	rowsOf := func(tableName, columns string, moments ...string) string {
		return fmt.Sprintf("select %s from %s v where %s", columns, past.Versions(table.Named(tableName), "true"), s.condition(moments))
	}
	queries := []string{
		rowsOf("item", "item_id"),
		rowsOf("store_item", "item_id"),
		rowsOf("withdrawn_opening_price", "item_id"),
		rowsOf("price_event_cancellation", "item_id", "effective_at"),
		rowsOf("price_event_item", "item_id", "starts_at"),
		fmt.Sprintf("select item_id from %s l where (%s) in (%s)", past.Versions(table.Named("price_event_item"), "true"),
			eventKey, rowsOf("price_event", eventKey, "starts_at", promotionEnd, "resets_at")),
	}
	return strings.Join(queries, " union ")
}

// condition is SQL that says that one of the commits brought or ended a row, or that one of its moments counts.
func (s selection) condition(moments []string) string {
	var conditions []string
	if s.commits > 0 {
		states := fmt.Sprintf("between %d and %d", s.skipped+1, s.skipped+s.commits)
		conditions = append(conditions, "first_state "+states, "last_state + 1 "+states)
	}
	if s.until.After(s.from) {
		for _, moment := range moments {
			conditions = append(conditions, fmt.Sprintf("%[1]s >= %[2]s and %[1]s < %[3]s", moment, timeInSQL(s.from), timeInSQL(s.until)))
		}
	}
	if len(conditions) == 0 {
		return "false"
	}
	return strings.Join(conditions, " or ")
}

func timeInSQL(t time.Time) string {
	return fmt.Sprintf("(to_timestamp(%d) + '%d microseconds')", t.Unix(), t.Nanosecond()/1000)
}
