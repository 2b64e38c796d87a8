package dao

import (
	"context"
	"fmt"

	"github.com/dimp/dimp/internal/store/table"
)

// sweep stages the deletion of an entity's rows whose family never came.
func (f *Fill) sweep(ctx context.Context, e *table.Entity) error {
	state, err := f.enter(ctx, e)
	if err != nil || state.direct {
		return err
	}
	for _, t := range e.Tables {
		from, err := f.mayBeGone(ctx, t)
		if err != nil {
			return err
		}
		if from == "" {
			continue
		}
		if err := f.makeStage(ctx, t); err != nil {
			return err
		}
		key := t.Columns[:t.Keys]
		statement := fmt.Sprintf(`
			insert into %s (%s, %s, stage_action) select %s, %d, 0, 0, '%s'
			from %s where not exists (select from %s s where %s)`,
			stageOf(t), table.Names(key), table.Names(table.OriginColumns), table.Each(key, "t.%s", ", "), f.file, deleting,
			from, seenOf(e), sameFamily(e, "s", "t"))
		if err := f.session.run(ctx, "analyze "+seenOf(e), statement); err != nil {
			return err
		}
	}
	return nil
}

// mayBeGone returns a FROM list in which t is the rows of a table whose family may
// not have come. It returns "" if there is no such row.
func (f *Fill) mayBeGone(ctx context.Context, t *table.Table) (string, error) {
	if !f.occupied[t.ID] {
		return "", nil
	}
	if f.hasSkipped() {
		return doubtfulRows(t), nil
	}
	var live int
	if err := f.session.tx.QueryRow(ctx, "select count(*) from "+t.Live()).Scan(&live); err != nil {
		return "", err
	}
	if live == f.compared[t.ID] && !f.entities[t.Entity.ID].miscounted {
		return "", nil
	}
	return t.Live() + " t", nil
}

// doubtfulRows is a FROM list in which t is the rows of the records that were not
// skipped. OFFSET 0 holds the planner to one probe of the index for each.
func doubtfulRows(t *table.Table) string {
	head := t.Entity
	for head.Owner != nil {
		head = head.Owner
	}
	keys := "select distinct * from " + doubtfulOf(head)
	if t.Entity == head { // the records that came need no probe
		keys = fmt.Sprintf("table %s except table %s", doubtfulOf(head), seenOf(head))
	}
	return fmt.Sprintf("(%s) d, lateral (select * from %s t where %s offset 0) t", keys, t.Live(), sameFamily(head, "t", "d"))
}

func sameFamily(e *table.Entity, a, b string) string {
	return table.Each(familyKey(e), a+".%[1]s = "+b+".%[1]s", " and ")
}
