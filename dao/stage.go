package dao

import (
	"fmt"
	"slices"
)

// A fill stages the rows that differ, and applies them all at its end.

func (t *table) createStage() string {
	return fmt.Sprintf("create temporary table %s as select %s, ''::text as stage_action from %s with no data", t.stage(), names(t.withOrigin()), t.live())
}

// staged is a condition that joins t, the live table, to s, the rows staged
// with an action.
func (t *table) staged(action string) string {
	return fmt.Sprintf("s.stage_action = '%s' and %s", action, t.sameKey("t", "s"))
}

func (t *table) applyDeletes() string {
	return fmt.Sprintf(`%[1]s from %[2]s s join %[3]s t on %[4]s;
		delete from %[3]s t using %[2]s s where %[4]s`, t.intoJournal(true), t.stage(), t.live(), t.staged(deleting))
}

func (t *table) applyUpdates(which string) string {
	return fmt.Sprintf(`%[1]s from %[2]s s join %[3]s t on %[4]s;
		update %[3]s t set %[5]s from %[2]s s where %[4]s`, t.intoJournal(false), t.stage(), t.live(), t.staged(updating)+" and "+which,
		each(t.withOrigin()[t.keys:], "%[1]s = s.%[1]s", ", "))
}

func (t *table) applyInserts(which string) string {
	return fmt.Sprintf("insert into %s (%[2]s) select %[2]s from %s s where stage_action = '%s' and %s",
		t.live(), names(t.withOrigin()), t.stage(), inserting, which)
}

// stagedDeletes returns the statements that delete rows, children first.
func (f *Fill) stagedDeletes() (statements []string) {
	for _, t := range slices.Backward(tables) {
		if f.staged[t.id] {
			statements = append(statements, "analyze "+t.stage()+" (stage_action)", t.applyDeletes())
		}
	}
	return statements
}

// stagedWrites returns the statements that update and insert rows, parents
// first. They take the staged rows, s, that meet a condition.
func (f *Fill) stagedWrites(which string) (statements []string) {
	for _, t := range tables {
		if f.staged[t.id] {
			statements = append(statements, t.applyUpdates(which), t.applyInserts(which))
		}
	}
	return statements
}
