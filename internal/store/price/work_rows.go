package price

import (
	"fmt"
	"slices"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/table"
)

// The two states of the tables that workRows has.
const beforeWork, afterWork = 0, 1

// workRows has the rows from before some work, and those from after it.
type workRows struct{ history.Work }

func (w workRows) versions(t *table.Table, columns, where string) string {
	return w.liveRows(t, columns, where) + " union all " + w.journalRows(t, columns, where)
}

func (w workRows) events(columns string, byIndex bool) []string {
	t := table.Named("price_event")
	live := "(" + w.liveRows(t, columns, "true") + ")"
	if byIndex {
		live = "lateral (select * from " + live + " e where " + sameEvent() + " offset 0)"
	}
	return []string{live, "(" + w.journalRows(t, columns, "true") + ")"}
}

func (w workRows) liveRows(t *table.Table, columns, where string) string {
	return fmt.Sprintf("select %s, %s from %s where %s", columns, w.states(w.Later.Spared()), t.Live(), where)
}

func (w workRows) journalRows(t *table.Table, columns, where string) string {
	return fmt.Sprintf("select %s, %s from %s where %s and %s",
		columns, w.states(w.Later.Replaced()), t.Journal(), w.filesSince().Has("changed_file"), where)
}

// states is SQL for a row's first_state and last_state, given the condition that it was there after the work.
func (w workRows) states(wasThereAfter string) string {
	return fmt.Sprintf("case when %[1]s then %[3]d else %[4]d end as first_state, case when %[2]s then %[4]d else %[3]d end as last_state",
		w.filesSince().Spared(), wasThereAfter, beforeWork, afterWork)
}

// filesSince returns the files of the work, and those applied after it.
func (w workRows) filesSince() history.FileSet { return slices.Concat(w.Files, w.Later) }
