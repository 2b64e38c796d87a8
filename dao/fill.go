package dao

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Fill is one Kill And Fill, of one or more files, inside one transaction.
//
// Each batch is compared with the live rows while the next is parsed. The rows
// that differ are staged in temporary tables, and the keys that came are noted as
// seen. Finish stages the deletion of what never came, and applies it all. Nothing
// is renamed, truncated or locked, so tills read the old rows until the commit.
//
// An entity whose tables are empty has nothing to compare with, and is written
// directly.
type Fill struct {
	loader   *Loader
	session  *session
	typ      dto.Type
	file     int32 // the first file, to which deletions are put down
	lastFile int32
	memo     *memo // nil unless the fill is to leave one

	entities []*entityState // by entity; nil until it is reached
	staged   []bool         // by table: whether it has a stage
	occupied []bool         // by table: whether it had rows
	// compared counts, by table, the live rows of families that came. If that is
	// all of them, none is left to delete.
	compared []int
	// met has the keys of the families that may have come.
	met *keyFilter

	// seekingRefusal is set if the fill only runs to find the row that the database refused.
	seekingRefusal bool
}

// entityState is how a fill treats one entity.
type entityState struct {
	direct     bool
	indexed    bool // whether its temporary tables can be searched
	miscounted bool // whether compared includes families that were taken out again
}

// NewFill starts a fill in tx. Close the Fill before using tx for anything else,
// and after any error roll tx back.
func (l *Loader) NewFill(ctx context.Context, tx pgx.Tx, typ dto.Type, firstFile int32) (*Fill, error) {
	l.counts = nil
	f := &Fill{
		loader:   l,
		session:  l.session.begin(tx),
		typ:      typ,
		file:     firstFile,
		lastFile: firstFile,
		met:      newKeyFilter(),
		entities: make([]*entityState, len(table.Entities)),
		staged:   make([]bool, len(table.All)),
		occupied: make([]bool, len(table.All)),
		compared: make([]int, len(table.All)),
	}
	return f, pgtx.Run(ctx, tx, planning)
}

// Close frees the transaction for its commit or rollback.
func (f *Fill) Close() {
	f.session.abandon()
	f.memo.close()
}

// enter returns an entity's state, and looks at its tables the first time.
func (f *Fill) enter(ctx context.Context, e *table.Entity) (*entityState, error) {
	if state := f.entities[e.ID]; state != nil {
		return state, nil
	}
	state := &entityState{direct: !f.seekingRefusal}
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
	statements := []string{createKeys(seenOf(e), e)}
	if t := e.Head(); t.BreaksTies {
		statements = append(statements, createPlaces(t))
	}
	return state, f.session.run(ctx, statements...)
}

// isStaging reports whether the fill has reached an entity, and stages its rows.
func (f *Fill) isStaging(e *table.Entity) bool {
	state := f.entities[e.ID]
	return state != nil && !state.direct
}

// Add takes a batch of one of the fill's files.
func (f *Fill) Add(ctx context.Context, file int32, b *Batch) (Outcome, error) {
	f.lastFile = file
	if f.memo != nil {
		f.memo.noteSkipped(file, b)
		f.memo.noteAmendments(b)
	}
	outcome, err := f.compareInParts(ctx, file, b)
	if err != nil {
		return Outcome{}, err
	}
	slices.SortStableFunc(outcome.Warnings, func(x, y Problem) int { return cmp.Compare(x.Position, y.Position) })
	if f.loader.Strict && len(outcome.Warnings) > 0 {
		return Outcome{Rejected: outcome.Warnings}, nil
	}
	outcome.Applied += len(b.skipped)
	if f.memo != nil {
		err = f.noteRecords(ctx, b)
	}
	return outcome, err
}

// compare plays some records, and stages or writes the rows that then differ.
func (f *Fill) compare(ctx context.Context, file int32, b *Batch, records []record) (Outcome, error) {
	m := newMerge(b, records, file, &f.loader.space)
	defer m.done()
	if err := f.forgetOwned(ctx, m); err != nil {
		return Outcome{}, err
	}
	for _, e := range table.Entities {
		if err := f.read(ctx, m, e); err != nil {
			return Outcome{}, err
		}
	}
	m.play()
	if f.loader.Strict && len(m.outcome.Warnings) > 0 {
		return m.outcome, nil
	}
	if err := f.loader.overlay(ctx, m); err != nil {
		return Outcome{}, err
	}
	f.loader.noteRows(m)
	if err := f.notePlaces(ctx, m.places()); err != nil {
		return Outcome{}, err
	}
	isDirect := func(e *table.Entity) bool { return !f.isStaging(e) }
	direct := m.differences(isDirect)
	f.countDirect(file, direct)
	if err := f.loader.write(ctx, direct); err != nil {
		return Outcome{}, err
	}
	return m.outcome, f.stage(ctx, m.differences(f.isStaging))
}

// copyEach copies rows that are encoded already.
func (f *Fill) copyEach(ctx context.Context, to *destination, rows [][]byte) error {
	return f.session.copy(ctx, to, len(rows), func(b []byte, i int) ([]byte, error) { return append(b, rows[i]...), nil })
}

// Finish makes the live tables equal to the fill. The caller then commits.
func (f *Fill) Finish(ctx context.Context) error {
	if err := f.session.flush(ctx); err != nil {
		return err
	}
	if f.hasSkipped() {
		if err := f.settleSkipped(ctx); err != nil {
			return err
		}
	}
	for _, e := range f.replaces() {
		if err := f.sweep(ctx, e); err != nil {
			return err
		}
	}
	if f.seekingRefusal {
		return f.seekRefusal(ctx)
	}
	if err := f.applyStaged(ctx); err != nil {
		return err
	}
	if err := f.countStaged(ctx); err != nil {
		return err
	}
	if err := f.settleTies(ctx); err != nil {
		return err
	}
	if err := checkDeferred(ctx, f.session.tx); err != nil {
		return err
	}
	if err := f.leaveMemo(ctx); err != nil {
		return err
	}
	if err := f.dropTemporaryTables(ctx); err != nil {
		return err
	}
	if err := createSearchIndexes(ctx, f.session.tx, func(t *table.Table) bool { return t.Entity.Type == f.typ }); err != nil {
		return err
	}
	return f.settleOpeningPrices(ctx)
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
