package dao

import (
	"context"
	"fmt"
	"slices"

	"github.com/dimp/dimp/internal/store/table"
)

// A fill stages the rows that differ, and applies them all at its end.

func (f *Fill) makeStage(ctx context.Context, t *table.Table) error {
	if f.staged[t.ID] {
		return nil
	}
	f.staged[t.ID] = true
	return f.session.run(ctx, fmt.Sprintf("create temporary table %s as select %s, ''::text as stage_action from %s with no data",
		stageOf(t), table.Names(t.WithOrigin()), t.Live()))
}

// stage takes the difference in each table.
func (f *Fill) stage(ctx context.Context, differences []difference) error {
	for id, d := range differences {
		rows := slices.Concat(d.inserts, d.updates, d.deletes)
		if len(rows) == 0 {
			continue
		}
		if err := f.makeStage(ctx, table.All[id]); err != nil {
			return err
		}
		if err := f.loader.copyRows(ctx, toStage[id], table.All[id], rows); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fill) applyStaged(ctx context.Context) error {
	return f.session.run(ctx, slices.Concat(f.stagedDeletes(), f.stagedWrites("true"))...)
}

// stagedWith is a condition that joins t, the live table, to s, the rows staged
// with an action.
func stagedWith(t *table.Table, action string) string {
	return fmt.Sprintf("s.stage_action = '%s' and %s", action, t.SameKey("t", "s"))
}

func applyDeletes(t *table.Table) string {
	return fmt.Sprintf(`%[1]s from %[2]s s join %[3]s t on %[4]s;
		delete from %[3]s t using %[2]s s where %[4]s`, intoJournal(t, true), stageOf(t), t.Live(), stagedWith(t, deleting))
}

func applyUpdates(t *table.Table, which string) string {
	return fmt.Sprintf(`%[1]s from %[2]s s join %[3]s t on %[4]s;
		update %[3]s t set %[5]s from %[2]s s where %[4]s`,
		intoJournal(t, false), stageOf(t), t.Live(), stagedWith(t, updating)+" and "+which,
		table.Each(t.WithOrigin()[t.Keys:], "%[1]s = s.%[1]s", ", "))
}

func applyInserts(t *table.Table, which string) string {
	return fmt.Sprintf("insert into %s (%[2]s) select %[2]s from %s s where stage_action = '%s' and %s",
		t.Live(), table.Names(t.WithOrigin()), stageOf(t), inserting, which)
}

// stagedDeletes returns the statements that delete rows, children first.
func (f *Fill) stagedDeletes() (statements []string) {
	for _, t := range slices.Backward(table.All) {
		if f.staged[t.ID] {
			statements = append(statements, "analyze "+stageOf(t)+" (stage_action)", applyDeletes(t))
		}
	}
	return statements
}

// stagedWrites returns the statements that update and insert rows, parents
// first. They take the staged rows, s, that meet a condition.
func (f *Fill) stagedWrites(which string) (statements []string) {
	for _, t := range table.All {
		if f.staged[t.ID] {
			statements = append(statements, applyUpdates(t, which), applyInserts(t, which))
		}
	}
	return statements
}
