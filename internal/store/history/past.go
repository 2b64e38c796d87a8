package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Past is the tables as they were at some time, and after each commit since. Unlike
// Work, it shows an import that has been undone for as long as that import stood.
//
// The states of the tables are numbered. State 0 is before Commits[0], state n is
// after the first n commits, and the last state is the present. An edit by hand leaves
// nothing in the journal, so it seems to have been there as long as its row.
//
// Run its queries in the repeatable-read transaction that made it.
type Past struct {
	Commits []Commit
	// BeforeFirstImport is set if state 0 is from before anything was imported.
	BeforeFirstImport bool
}

// Database is a pool or a connection.
type Database interface {
	pgtx.Beginner
	BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error)
}

// InSnapshot calls read in a transaction that suits a Past, in which the journal and the tables agree.
func InSnapshot(ctx context.Context, db Database, read func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, db, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, read)
}

// BeyondJournalError reports a question about a time that the journal no longer covers.
type BeyondJournalError struct {
	// KnownSince is the time after which the tables are known.
	KnownSince time.Time
}

func (e *BeyondJournalError) Error() string {
	return fmt.Sprintf("dimp cannot know what the tills had until %s, since that is older than journal_retention; ask about a later time",
		e.KnownSince.Format(time.DateTime))
}

// PastAt returns the Past whose state 0 is the tables at a time. The error may be a BeyondJournalError.
func PastAt(ctx context.Context, tx pgx.Tx, at time.Time) (Past, error) {
	return pastFrom(ctx, tx, at.Location(), func(c Commit) bool { return c.At.After(at) })
}

// PastBefore returns the Past that begins with an import's first commit that is still
// in the journal. The error may be a BeyondJournalError, whose time is in the zone.
func PastBefore(ctx context.Context, tx pgx.Tx, importID int32, zone *time.Location) (Past, error) {
	return pastFrom(ctx, tx, zone, func(c Commit) bool { return c.ImportID == importID && !c.Pruned })
}

// PastOf is PastBefore for all of an import's commits. It fails if any is no longer in the journal.
func PastOf(ctx context.Context, tx pgx.Tx, importID int32, zone *time.Location) (Past, error) {
	return pastFrom(ctx, tx, zone, func(c Commit) bool { return c.ImportID == importID })
}

func pastFrom(ctx context.Context, tx pgx.Tx, zone *time.Location, isFirst func(Commit) bool) (Past, error) {
	commits, err := readCommits(ctx, tx)
	if err != nil {
		return Past{}, err
	}
	first := slices.IndexFunc(commits, isFirst)
	if first < 0 {
		return Past{}, nil
	}
	commits = commits[first:]
	for _, c := range slices.Backward(commits) {
		if c.Pruned {
			return Past{}, &BeyondJournalError{KnownSince: c.At.In(zone)}
		}
	}
	return Past{Commits: commits, BeforeFirstImport: first == 0}, nil
}

// StateAt returns the state in which the tables were at a time.
func (p Past) StateAt(at time.Time) int {
	next := slices.IndexFunc(p.Commits, func(c Commit) bool { return c.At.After(at) })
	if next < 0 {
		return len(p.Commits)
	}
	return next
}

// Table is a FROM item: some columns of t as it was in a state.
func (p Past) Table(t *table.Table, columns string, state int) string {
	return fmt.Sprintf("(select %s from %s v where %d between first_state and last_state)", columns, p.Versions(t, "true"), state)
}

// Versions is a FROM item: each version that a row of t has had, of those that meet
// a condition. It has t's columns, the origin, and first_state and last_state, between
// which the version was in the table.
func (p Past) Versions(t *table.Table, where string) string {
	files, undone := filesOf(p.Commits)
	columns := table.Names(t.WithOrigin())
	stateAfter := p.statesByFile(func(c Commit) FileSet { return c.Files })
	versions := fmt.Sprintf(`
		select %[1]s, %[2]d as last_state from %[3]s where %[7]s
		union all
		select %[1]s, coalesce(%[4]s[coalesce(ended_file, changed_file)], 0) - 1 from %[5]s where %[6]s and %[7]s`,
		columns, len(p.Commits), t.Live(), stateAfter, t.Journal(), files.Has("changed_file"), where)
	firstState := fmt.Sprintf("coalesce(%s[source_file], 0)", stateAfter)
	if len(undone) == 0 {
		return fmt.Sprintf("(select *, %s as first_state from (%s) v)", firstState, versions)
	}

	// A row that an undo brought back has its old origin again. That it was away shows
	// in the journal of the undone file, which has the row's key.
	key := table.Names(t.Columns[:t.Keys])
	stateAfterUndo := p.statesByFile(func(c Commit) FileSet { return c.Undid })
	undos := fmt.Sprintf("select %[1]s, array_agg(%[2]s[changed_file]) as undos from %[3]s where %[4]s and %[5]s group by %[1]s",
		key, stateAfterUndo, t.Journal(), undone.Has("changed_file"), where)
	const lastUndo = "case when undos is not null then (select max(undo) from unnest(undos) undo where undo <= last_state) end"
	return fmt.Sprintf("(select v.*, greatest(%s, %s) as first_state from (%s) v left join (%s) u on %s)",
		firstState, lastUndo, versions, undos, t.SameKey("v", "u"))
}

// statesByFile is an SQL array whose subscripts are the IDs of files. For a file that a commit
// lists, it has the state that the commit made. For any other it has 0, or null.
func (p Past) statesByFile(listed func(Commit) FileSet) string {
	states := map[int32]int{}
	for i, c := range p.Commits {
		for _, id := range listed(c) {
			states[id] = i + 1
		}
	}
	if len(states) == 0 {
		return "('{}'::integer[])"
	}
	ids := slices.Sorted(maps.Keys(states))
	lowest, highest := ids[0], ids[len(ids)-1]
	var elements []string
	for id := lowest; id <= highest; id++ {
		elements = append(elements, strconv.Itoa(states[id]))
	}
	return fmt.Sprintf("('[%d:%d]={%s}'::integer[])", lowest, highest, strings.Join(elements, ","))
}
