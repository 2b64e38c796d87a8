package dao

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Fill is one Kill And Fill, of one or more files, inside one transaction.
//
// Each batch is compared with the live rows while the next is parsed. The rows
// that differ are staged, and the keys that came are noted. Finish stages the
// deletion of what never came, and applies it all. Nothing is renamed,
// truncated or locked, so tills read the old rows until the commit.
//
// An entity whose tables are empty has nothing to compare with, and is written
// straight away.
type Fill struct {
	loader   *Loader
	session  *session
	typ      dto.Type
	file     int32 // the first file, to which deletions are put down
	lastFile int32
	memo     memo

	entities []*filling // by entity; nil until it is reached
	staged   []bool     // by table
	// compared counts, by table, the live rows of families that came. If that is
	// all of them, none is left to delete.
	compared []int
	occupied []bool // by table
	met      *keyFilter

	// seekingRefusal is set if the fill only runs to find the row that the database refused.
	seekingRefusal bool
}

// filling is the state of one entity in a fill.
type filling struct {
	direct     bool
	indexed    bool // whether its temporary tables can be searched
	miscounted bool // whether compared includes families that were taken out again
}

// NewFill starts a fill in tx. Close the Fill before using tx for anything else,
// and after any error roll tx back.
func (l *Loader) NewFill(ctx context.Context, tx pgx.Tx, typ dto.Type, firstFile int32) (*Fill, error) {
	f := &Fill{
		loader: l, session: l.session.begin(tx), typ: typ, file: firstFile, met: newKeyFilter(),
		entities: make([]*filling, len(table.Entities)),
		staged:   make([]bool, len(table.All)), compared: make([]int, len(table.All)), occupied: make([]bool, len(table.All)),
	}
	err := pgtx.Run(ctx, tx, planning)
	if err == nil {
		err = f.memo.recall(ctx, tx, typ, l.CompareAll)
	}
	if err != nil {
		f.Close()
	}
	return f, err
}

// Close frees the transaction for its commit or rollback.
func (f *Fill) Close() {
	f.session.abandon()
	f.memo.known.free()
	f.memo.known = nil
}

// enter returns an entity's state, and looks at its tables the first time.
func (f *Fill) enter(ctx context.Context, e *table.Entity) (*filling, error) {
	if state := f.entities[e.ID]; state != nil {
		return state, nil
	}
	state := &filling{direct: !f.seekingRefusal}
	if e.Owner != nil {
		// Rows must not be written before their staged owners, for a retailer's own foreign keys.
		owner, err := f.enter(ctx, e.Owner)
		if err != nil {
			return nil, err
		}
		state.direct = owner.direct
	}
	if err := f.session.wait(); err != nil {
		return nil, err
	}
	f.entities[e.ID] = state
	for _, t := range e.Tables {
		if err := f.session.tx.QueryRow(ctx, "select exists (select from "+t.Live()+")").Scan(&f.occupied[t.ID]); err != nil {
			return nil, err
		}
		state.direct = state.direct && !f.occupied[t.ID]
	}
	if state.direct {
		return state, nil
	}
	statements := []string{fmt.Sprintf("create temporary table %s as select %s from %s with no data",
		seenOf(e), table.Names(e.Head().Columns[:e.Width]), e.Head().Live())}
	if t := e.Head(); t.BreaksTies {
		statements = append(statements, createPlaces(t))
	}
	return state, f.session.run(ctx, statements...)
}

// Add takes a batch of one of the fill's files.
func (f *Fill) Add(ctx context.Context, file int32, b *Batch) (Outcome, error) {
	records, unchanged, err := f.skipKnown(ctx, file, b)
	if err != nil {
		return Outcome{}, err
	}
	m := newMerge(b, records, file, &f.loader.space)
	defer m.done()
	m.outcome.Applied, f.lastFile = unchanged, file
	if err := f.forgetOwned(ctx, m); err != nil {
		return Outcome{}, err
	}
	for _, e := range table.Entities {
		if len(m.families[e.ID]) > 0 {
			if err := f.read(ctx, m, e); err != nil {
				return Outcome{}, err
			}
		}
	}
	if m.play(); f.loader.Strict && len(m.outcome.Warnings) > 0 {
		return Outcome{Rejected: m.outcome.Warnings}, nil
	}
	if err := f.loader.overlay(ctx, m); err != nil {
		return Outcome{}, err
	}
	f.loader.noteRows(m)
	if err := f.notePlaces(ctx, m.places()); err != nil {
		return Outcome{}, err
	}
	if err := f.loader.write(ctx, m.differences(func(e *table.Entity) bool { return f.entities[e.ID].direct })); err != nil {
		return Outcome{}, err
	}
	for id, d := range m.differences(func(e *table.Entity) bool { return !f.entities[e.ID].direct }) {
		if rows := slices.Concat(d.inserts, d.updates, d.deletes); len(rows) > 0 {
			if err := f.makeStage(ctx, table.All[id]); err != nil {
				return Outcome{}, err
			}
			if err := f.loader.copyRows(ctx, toStage[id], table.All[id], rows); err != nil {
				return Outcome{}, err
			}
		}
	}
	return m.outcome, f.loader.notePrices(ctx, file, m.priced)
}

func (f *Fill) makeStage(ctx context.Context, t *table.Table) error {
	if f.staged[t.ID] {
		return nil
	}
	f.staged[t.ID] = true
	return f.session.run(ctx, createStage(t))
}

// read gives each family of e the rows that the fill has given it so far, which
// for nearly all is none, and the stored rows to compare those with.
func (f *Fill) read(ctx context.Context, m *merge, e *table.Entity) error {
	state, err := f.enter(ctx, e)
	if err != nil {
		return err
	}
	families := m.families[e.ID]
	var suspects []*family // may have come in an earlier batch
	for _, family := range families {
		if f.met.add(e.ID, family.key) {
			suspects = append(suspects, family)
		}
	}
	var q queries
	if state.direct {
		m.readReached(&q, e, suspects)
		err := f.session.ask(ctx, &q, true)
		f.memo.spoilt = f.memo.spoilt || slices.ContainsFunc(suspects, func(family *family) bool { return len(family.rows) > 0 })
		return err
	}

	keys := familyLookup(e, families)
	for _, t := range e.Tables {
		if f.occupied[t.ID] {
			m.readStored(&q, t, keys)
		}
	}
	repeated := map[*family]bool{}
	if len(suspects) > 0 {
		if err := f.index(ctx, e); err != nil {
			return err
		}
		m.takeBack(&q, e, familyLookup(e, suspects), repeated)
	}
	if err := f.session.ask(ctx, &q, len(suspects) > 0); err != nil {
		return err
	}

	f.memo.spoilt = f.memo.spoilt || len(repeated) > 0
	fresh := slices.DeleteFunc(slices.Clone(families), func(family *family) bool { return repeated[family] })
	for _, family := range fresh {
		for i := range family.rows {
			h := &family.rows[i]
			f.compared[h.table.ID]++
			h.want, h.origin = nil, origin{file: m.file}
		}
	}
	return f.see(ctx, e, fresh)
}

// see notes that families have come.
func (f *Fill) see(ctx context.Context, e *table.Entity, families []*family) error {
	return f.session.copy(ctx, toSeen[e.ID], len(families), func(b []byte, i int) ([]byte, error) {
		return append(b, families[i].key...), nil
	})
}

// takeBack queues the search for families that came before, and moves what was
// staged for them back into memory.
func (m *merge) takeBack(q *queries, e *table.Entity, suspects lookup, repeated map[*family]bool) {
	q.add("select t.* from "+suspects.in(seenOf(e), "*"), suspects, func(fields [][]byte) {
		family, _ := m.receive(e.Head(), fields)
		repeated[family] = true
	})
	for _, t := range e.Tables {
		q.add(suspects.deleteFrom(stageOf(t))+" returning "+table.Compared(t.WithOrigin())+", stage_action", suspects, func(fields [][]byte) {
			family, row := m.receive(t, fields[:len(t.Columns)])
			key, rest := table.Leading(row, t.Keys), fields[len(t.Columns):]
			h := family.find(t, key)
			if h == nil {
				h = family.hold(t, key)
			}
			h.origin = origin{int32(be.Uint32(rest[0])), int32(be.Uint32(rest[1])), int32(be.Uint32(rest[2]))}
			if h.want = row; string(rest[3]) == deleting {
				h.want = nil
			}
		})
	}
}

// index makes an entity's temporary tables searchable. Most fills never need it.
func (f *Fill) index(ctx context.Context, e *table.Entity) error {
	if f.entities[e.ID].indexed {
		return nil
	}
	f.entities[e.ID].indexed = true
	key := table.Names(e.Head().Columns[:e.Width])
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
	return f.session.ask(ctx, &q, true)
}

// Finish makes the live tables equal to the fill. The caller then commits.
func (f *Fill) Finish(ctx context.Context) error {
	if err := f.session.flush(ctx); err != nil {
		return err
	}
	for _, e := range f.replaces() {
		if err := f.sweep(ctx, e); err != nil {
			return err
		}
	}
	if f.seekingRefusal {
		return f.seekRefusal(ctx)
	}
	if err := f.session.run(ctx, slices.Concat(f.stagedDeletes(), f.stagedWrites("true"))...); err != nil {
		return err
	}
	if err := f.settleTies(ctx); err != nil {
		return err
	}
	if err := checkDeferred(ctx, f.session.tx); err != nil {
		return err
	}
	if err := f.dropTemporaryTables(ctx); err != nil {
		return err
	}
	if err := f.leaveMemo(ctx); err != nil {
		return err
	}
	if err := createSearchIndexes(ctx, f.session.tx, func(t *table.Table) bool { return t.Entity.Type == f.typ }); err != nil || f.typ != dto.PricingType {
		return err
	}
	return withdrawOpeningPrices(ctx, f.session.tx, f.file)
}

func (f *Fill) dropTemporaryTables(ctx context.Context) error {
	var statements []string
	for _, t := range table.All {
		if f.staged[t.ID] {
			statements = append(statements, "drop table "+stageOf(t))
		}
	}
	for _, e := range table.Entities {
		if !f.isStaging(e) {
			continue
		}
		statements = append(statements, "drop table "+seenOf(e))
		if e.Head().BreaksTies {
			statements = append(statements, "drop table "+placesOf(e.Head()))
		}
	}
	return f.session.run(ctx, statements...)
}

// isStaging reports whether the fill has reached an entity, and stages its rows.
func (f *Fill) isStaging(e *table.Entity) bool {
	state := f.entities[e.ID]
	return state != nil && !state.direct
}

// IsWhole reports whether the fill replaces all of its type, and not only the pricing groups.
func (f *Fill) IsWhole() bool { return f.loneEntity() == nil }

// loneEntity returns the only entity that the fill has reached, if that is one
// that may be filled alone. Otherwise it returns nil.
func (f *Fill) loneEntity() *table.Entity {
	reached := slices.DeleteFunc(slices.Clone(table.Entities), func(e *table.Entity) bool { return f.entities[e.ID] == nil })
	if len(reached) == 1 && reached[0].FilledAlone && reached[0].Type == f.typ {
		return reached[0]
	}
	return nil
}

// replaces returns the entities in which the fill deletes what it did not list.
func (f *Fill) replaces() []*table.Entity {
	if lone := f.loneEntity(); lone != nil {
		return []*table.Entity{lone}
	}
	return slices.DeleteFunc(slices.Clone(table.Entities), func(e *table.Entity) bool { return e.Type != f.typ })
}

// sweep stages the deletion of the rows whose family never came.
func (f *Fill) sweep(ctx context.Context, e *table.Entity) error {
	state, err := f.enter(ctx, e)
	if err != nil || state.direct {
		return err
	}
	for _, t := range e.Tables {
		live, counted := f.memo.live[t]
		if !counted || f.memo.known == nil {
			if err := f.session.tx.QueryRow(ctx, "select count(*) from "+t.Live()).Scan(&live); err != nil {
				return err
			}
		}
		if live == 0 || live == f.compared[t.ID] && !state.miscounted {
			continue
		}
		if err := f.makeStage(ctx, t); err != nil {
			return err
		}
		key := t.Columns[:t.Keys]
		if err := f.session.run(ctx, "analyze "+seenOf(e), fmt.Sprintf(
			"insert into %s (%s, %s, stage_action) select %[2]s, %[4]d, 0, 0, '%s' from %s t where not exists (select from %s s where %s)",
			stageOf(t), table.Names(key), table.Names(table.OriginColumns), f.file, deleting, t.Live(), seenOf(e), table.Each(key[:e.Width], "s.%[1]s = t.%[1]s", " and "),
		)); err != nil {
			return err
		}
	}
	return nil
}
