package dao

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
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
	family     *family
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

var watchesByTable = sync.OnceValue(func() [][]placedWatch {
	placed := make([][]placedWatch, len(tables))
	for i, o := range oddities {
		for _, w := range o.watches {
			t := tableNamed(w.table)
			placed[t.id] = append(placed[t.id], placedWatch{oddity: i, column: t.position(w.column), key: t.position(o.by), test: w.test})
		}
	}
	return placed
})

// notedSuspects has the suspects of each oddity, by its place in the list.
type notedSuspects []oddSuspects

func (n notedSuspects) of(oddity int) oddSuspects {
	if n == nil {
		return oddSuspects{}
	}
	return n[oddity]
}

// noteSuspects shows the watches each row that a merge adds or changes.
func (l *Loader) noteSuspects(m *merge) {
	if l.noted == nil {
		l.noted = make(notedSuspects, len(oddities))
	}
	l.barcodes.note(m)
	watches := watchesByTable()
	for _, families := range m.families {
		for _, f := range families {
			for i := range f.rows {
				h := &f.rows[i]
				if len(watches[h.table.id]) > 0 && h.want != nil && !bytes.Equal(h.stored, h.want) {
					l.noted.noteRow(watches[h.table.id], f, h)
				}
			}
		}
	}
}

func (n notedSuspects) noteRow(watches []placedWatch, f *family, h *held) {
	for _, w := range watches {
		suspected := &n[w.oddity]
		if suspected.all {
			continue
		}
		c := fieldChange{inserted: h.stored == nil, value: fieldOf(h.want, w.column), family: f}
		if !c.inserted {
			c.old = fieldOf(h.stored, w.column)
		}
		changed := c.inserted || !bytes.Equal(c.old, c.value)
		if !changed || !w.test(c) {
			continue
		}
		if w.key < 0 {
			suspected.all = true
		} else {
			suspected.add(string(fieldOf(h.want, w.key)))
		}
	}
}

// canCause is false if it takes no query to see that the work has not brought an oddity about.
func (w Work) canCause(o oddity, noted oddSuspects) bool {
	reaches := func(name string) bool { return w.reaches(tableNamed(name)) }
	if slices.ContainsFunc(o.removals, reaches) || o.startsWithTax && reaches("tax_group") {
		return true
	}
	return !noted.none() && slices.ContainsFunc(o.watches, func(watched watch) bool { return reaches(watched.table) })
}

// addUnnoted adds the suspects that a Loader cannot note. It does not see all
// deletions, since the database itself makes those of a Kill And Fill.
func (w Work) addUnnoted(ctx context.Context, tx pgx.Tx, o oddity, noted oddSuspects) (oddSuspects, error) {
	suspected := oddSuspects{all: noted.all, keys: slices.Clone(noted.keys)}
	if o.startsWithTax && w.reaches(tableNamed("tax_group")) {
		before := view{work: w.files, before: true}
		condition := fmt.Sprintf("not %s and exists (select from %s i)", hasTaxData(before), before.table("item"))
		itemsCameFirst, err := isTrue(ctx, tx, condition)
		if err != nil || itemsCameFirst {
			return oddSuspects{all: true}, err
		}
	}
	for _, name := range o.removals {
		t := tableNamed(name)
		if suspected.all || !w.reaches(t) {
			continue
		}
		deleted := fmt.Sprintf("from %s where deleted and %s", t.journal(), w.files.has("changed_file"))
		if t.position(o.by) < 0 {
			anyDeleted, err := isTrue(ctx, tx, "exists (select "+deleted+")")
			if err != nil {
				return oddSuspects{}, err
			}
			suspected.all = anyDeleted
			continue
		}
		rows, _ := tx.Query(ctx, fmt.Sprintf("select %s %s limit %d", o.by, deleted, mostSuspects+1), once)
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
