package check

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// No index finds the rows that a file wrote, so asking the database for them
// means reading whole tables. Instead the Loader notes, as it merges rows, which
// of them could be odd. A note too many costs only time: the query decides.

// mostSuspects is as many keys as are looked up one by one.
const mostSuspects = 10_000

// oddSuspects are the rows in which to look for one oddity.
type oddSuspects struct {
	all  bool
	keys []string // values of the oddity's column "by"
}

func (s *oddSuspects) none() bool { return !s.all && len(s.keys) == 0 }

func (s *oddSuspects) add(key string) {
	if len(s.keys) == mostSuspects {
		s.all, s.keys = true, nil
	}
	if !s.all {
		s.keys = append(s.keys, key)
	}
}

// watch makes a row a suspect if a column gets a new value that passes a test.
type watch struct {
	table, column string
	test          func(c fieldChange) bool
}

// fieldChange is a column of a row being written. Null is nil.
type fieldChange struct {
	inserted   bool
	old, value []byte
	owned      Owned
}

func anyChange(fieldChange) bool   { return true }
func isUpdate(c fieldChange) bool  { return !c.inserted }
func isSet(c fieldChange) bool     { return c.value != nil }
func isCleared(c fieldChange) bool { return c.value == nil }

// placedWatch is a watch with its names looked up.
type placedWatch struct {
	oddity      int
	column, key int // key is -1 if the table lacks the oddity's column "by"
	test        func(c fieldChange) bool
}

// notedSuspects has the suspects of each oddity, by its place in the list.
type notedSuspects []oddSuspects

func (n notedSuspects) of(oddity int) oddSuspects {
	if n == nil {
		return oddSuspects{}
	}
	return n[oddity]
}

func (n notedSuspects) noteRow(watches []placedWatch, stored, wanted []byte, owned Owned) {
	for _, w := range watches {
		suspected := &n[w.oddity]
		if suspected.all {
			continue
		}
		c := fieldChange{inserted: stored == nil, value: table.FieldOf(wanted, w.column), owned: owned}
		if !c.inserted {
			c.old = table.FieldOf(stored, w.column)
		}
		changed := c.inserted || !bytes.Equal(c.old, c.value)
		if !changed || !w.test(c) {
			continue
		}
		if w.key < 0 {
			suspected.all = true
		} else {
			suspected.add(string(table.FieldOf(wanted, w.key)))
		}
	}
}

// canCause is false if it takes no query to see that the work has not brought an oddity about.
func canCause(w history.Work, o oddity, noted oddSuspects) bool {
	reaches := func(name string) bool { return w.Reaches(table.Named(name)) }
	if slices.ContainsFunc(o.removals, reaches) || o.startsWithTax && reaches("tax_group") {
		return true
	}
	return !noted.none() && slices.ContainsFunc(o.watches, func(watched watch) bool { return reaches(watched.table) })
}

// addUnnoted adds the suspects that a Loader cannot note. It does not see all
// deletions, since the database itself makes those of a Kill And Fill.
func addUnnoted(ctx context.Context, tx pgx.Tx, w history.Work, o oddity, noted oddSuspects) (oddSuspects, error) {
	suspected := oddSuspects{all: noted.all, keys: slices.Clone(noted.keys)}
	if o.startsWithTax && w.Reaches(table.Named("tax_group")) {
		before := view{work: w.Files, before: true}
		condition := fmt.Sprintf("not %s and exists (select from %s i)", hasTaxData(before), before.table("item"))
		itemsCameFirst, err := isTrue(ctx, tx, condition)
		if err != nil || itemsCameFirst {
			return oddSuspects{all: true}, err
		}
	}
	for _, name := range o.removals {
		t := table.Named(name)
		if suspected.all || !w.Reaches(t) {
			continue
		}
		deleted := fmt.Sprintf("from %s where deleted and %s", t.Journal(), w.Files.Has("changed_file"))
		if t.Position(o.by) < 0 {
			anyDeleted, err := isTrue(ctx, tx, "exists (select "+deleted+")")
			if err != nil {
				return oddSuspects{}, err
			}
			suspected.all = anyDeleted
			continue
		}
		rows, _ := tx.Query(ctx, fmt.Sprintf("select %s %s limit %d", o.by, deleted, mostSuspects+1), pgtx.Once)
		keys, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return oddSuspects{}, err
		}
		for _, key := range keys {
			suspected.add(key)
		}
	}
	return suspected, nil
}
