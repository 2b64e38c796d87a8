package dao

import (
	"context"
	"fmt"
	"slices"

	"github.com/dimp/dimp/internal/store/table"
)

// read gives each of a merge's families in e the stored rows to compare with. A
// family that came in an earlier batch also gets back the rows that it was given there.
func (f *Fill) read(ctx context.Context, m *merge, e *table.Entity) error {
	families := m.families[e.ID]
	if len(families) == 0 {
		return nil
	}
	state, err := f.enter(ctx, e)
	if err != nil {
		return err
	}
	var suspects []*family // may have come in an earlier batch
	for _, family := range families {
		if f.met.add(e.ID, family.key) {
			suspects = append(suspects, family)
		}
	}
	if state.direct {
		return f.readWritten(ctx, m, e, suspects)
	}

	var q queries
	keys := familyLookup(e, families)
	for _, t := range e.Tables {
		if f.occupied[t.ID] {
			m.readStored(&q, t, keys)
		}
	}
	if len(suspects) > 0 {
		if err := f.index(ctx, e); err != nil {
			return err
		}
		m.takeBack(&q, e, familyLookup(e, suspects))
	}
	if err := f.session.query(ctx, &q, len(suspects) > 0); err != nil {
		return err
	}

	// A family that comes for the first time wants none of its stored rows, until a record lists them.
	fresh := slices.DeleteFunc(slices.Clone(families), func(family *family) bool { return family.cameBefore })
	for _, family := range fresh {
		for i := range family.rows {
			row := &family.rows[i]
			f.compared[row.table.ID]++
			row.want = nil
			row.origin = origin{file: m.file}
		}
	}
	return f.session.copy(ctx, toSeen[e.ID], len(fresh), func(b []byte, i int) ([]byte, error) {
		return append(b, fresh[i].key...), nil
	})
}

// readWritten reads what earlier batches have written directly for some families.
func (f *Fill) readWritten(ctx context.Context, m *merge, e *table.Entity, suspects []*family) error {
	var q queries
	m.readReached(&q, e, suspects)
	err := f.session.query(ctx, &q, true)
	for _, family := range suspects {
		family.cameBefore = len(family.rows) > 0
	}
	return err
}

// takeBack queues the search for families that came before, and moves what was
// staged for them back into memory.
func (m *merge) takeBack(q *queries, e *table.Entity, suspects lookup) {
	q.add("select t.* from "+suspects.in(seenOf(e), "*"), suspects, func(fields [][]byte) {
		family, _ := m.receive(e.Head(), fields)
		family.cameBefore = true
	})
	for _, t := range e.Tables {
		statement := suspects.deleteFrom(stageOf(t)) + " returning " + table.Compared(t.WithOrigin()) + ", stage_action"
		q.add(statement, suspects, func(fields [][]byte) { m.unstage(t, fields) })
	}
}

// unstage makes a row of a table's stage the one that its family wants.
func (m *merge) unstage(t *table.Table, fields [][]byte) {
	family, staged := m.receive(t, fields[:len(t.Columns)])
	key := table.Leading(staged, t.Keys)
	row := family.find(t, key)
	if row == nil {
		row = family.addRow(t, key)
	}
	rest := fields[len(t.Columns):]
	row.origin = origin{int32(be.Uint32(rest[0])), int32(be.Uint32(rest[1])), int32(be.Uint32(rest[2]))}
	row.want = staged
	if string(rest[3]) == deleting {
		row.want = nil
	}
}

// index makes an entity's temporary tables searchable. Most fills never need it.
func (f *Fill) index(ctx context.Context, e *table.Entity) error {
	if f.entities[e.ID].indexed {
		return nil
	}
	f.entities[e.ID].indexed = true
	key := table.Names(familyKey(e))
	statements := []string{fmt.Sprintf("create index on %s (%s)", seenOf(e), key)}
	for _, t := range e.Tables {
		if err := f.makeStage(ctx, t); err != nil {
			return err
		}
		statements = append(statements, fmt.Sprintf("create index on %s (%s)", stageOf(t), key))
	}
	return f.session.run(ctx, statements...)
}

// forgetOwned takes out of the fill what earlier batches gave to the records
// that this one deletes.
func (f *Fill) forgetOwned(ctx context.Context, m *merge) error {
	var q queries
	for e, owners := range m.owned() {
		state, err := f.enter(ctx, e)
		if err != nil {
			return err
		}
		if state.direct {
			purge(&q, e, owners)
			continue
		}
		if err := f.index(ctx, e); err != nil {
			return err
		}
		state.miscounted = true
		q.add(owners.deleteFrom(seenOf(e)), owners, nil)
		for _, t := range e.Tables {
			q.add(owners.deleteFrom(stageOf(t)), owners, nil)
		}
	}
	return f.session.query(ctx, &q, true)
}
