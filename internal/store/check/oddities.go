package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/table"
)

// An oddity is data that is valid, and is stored as sent, but makes no sense.
// Each kind is one query, in oddities_list.go. Check runs it over all the data.
// An import runs it only over its suspects (oddities_suspects.go), and leaves
// out what the same query finds in the tables as they were before.
type oddity struct {
	kind, what, advice string

	// query gives the columns of an oddRow.
	query func(v view) string
	// confirm is set where the query only proposes pairs of prices, since it takes
	// the price rule to say whether a till ever has one in place of the other.
	// It is given the facts of one item.
	confirm func(all price.Facts) pairFinder
	// onlyIf, if set, is a quick condition without which the query finds nothing.
	onlyIf func(v view) string

	// by is the column by which suspects are listed. With none, any suspicion
	// has the query run over all the data.
	by string
	// watches are the writes that can bring the oddity about.
	watches []watch
	// removals are the tables in which a deletion can.
	removals []string
	// startsWithTax is set if a store's first tax data can.
	startsWithTax bool
	// narrow, if set, is asked for fewer suspects before an import runs the query over all the data.
	narrow func(ctx context.Context, tx pgx.Tx, w history.Work, notes *Notes) (oddSuspects, error)
}

// oddRow is one case of an oddity.
type oddRow struct {
	Example
	// files and lines are the origins of the rows involved, the most telling first.
	files, lines []*int32
	pair         pricePair
}

// Oddity is a kind of senseless data that some work has brought or caused.
type Oddity struct {
	Finding
	Advice string
	// FileID and Line are where the first example came from. They are 0 if the
	// work wrote none of its rows, but caused it in another way, as by a deletion.
	FileID int32
	Line   int
}

// view is the rows that an oddity's query reads.
type view struct {
	// work is the files being judged. Check has none.
	work history.FileSet
	// before has the tables read as they were before the work.
	before bool
	// by, if set, narrows each table that has this column to the rows with one of the keys.
	by   string
	keys []string
}

// table is a FROM item.
func (v view) table(name string) string {
	t := table.Named(name)
	rows := t.Live()
	if v.before {
		rows = v.work.Without(t, table.Names(t.WithOrigin()))
	}
	if t.Position(v.by) < 0 {
		return rows
	}
	return fmt.Sprintf("(select * from %s t where %s = any(@keys))", rows, v.by)
}

// probe ends a subquery that is to search an index for each row. The journal has
// no such index, so the tables as they were before are joined instead.
func (v view) probe() string {
	if v.before {
		return ""
	}
	return "offset 0"
}

// NewOddities returns the oddities that were not there before the work, each with one example. The
// notes, if they cover all of it, say which rows need a look.
func NewOddities(ctx context.Context, db pgtx.Beginner, w history.Work, notes *Notes) ([]Oddity, error) {
	if len(w.Files) == 0 {
		return nil, nil
	}
	var found []Oddity
	err := pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		for i, o := range oddities {
			noted := oddSuspects{all: true}
			if notes != nil {
				noted = notes.noted.of(i)
			}
			rows, err := newOddRows(ctx, tx, w, o, notes, noted)
			if err != nil {
				return fmt.Errorf("look for %s: %w", o.what, err)
			}
			if len(rows) == 0 {
				continue
			}
			finding := o.summarize(rows, 1)
			file, line := rows[0].originAmong(w.Files)
			found = append(found, Oddity{Finding: finding, Advice: o.advice, FileID: file, Line: line})
		}
		return nil
	})
	return found, err
}

func newOddRows(ctx context.Context, tx pgx.Tx, w history.Work, o oddity, notes *Notes, noted oddSuspects) ([]oddRow, error) {
	if !canCause(w, o, noted) {
		return nil, nil
	}
	v := view{work: w.Files}
	possible, err := o.isPossible(ctx, tx, v)
	if err != nil || !possible {
		return nil, err
	}
	suspected, err := addUnnoted(ctx, tx, w, o, noted)
	if err != nil || suspected.none() {
		return nil, err
	}
	if suspected.all && o.narrow != nil && notes != nil {
		suspected, err = o.narrow(ctx, tx, w, notes)
		if err != nil || suspected.none() {
			return nil, err
		}
	}
	if !suspected.all {
		v.by, v.keys = o.by, suspected.keys
	}
	rows, err := o.read(ctx, tx, v)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	if o.confirm != nil {
		return confirmed(ctx, tx, w, o, rows)
	}

	v.before = true
	oldRows, err := o.read(ctx, tx, v)
	if err != nil {
		return nil, err
	}
	old := map[Example]bool{}
	for _, row := range oldRows {
		old[row.Example] = true
	}
	return slices.DeleteFunc(rows, func(row oddRow) bool { return old[row.Example] }), nil
}

// allOddities returns the oddities in all the data.
func allOddities(ctx context.Context, tx pgx.Tx, examples int) ([]Finding, error) {
	var findings []Finding
	for _, o := range oddities {
		rows, err := o.allRows(ctx, tx)
		if err != nil {
			return nil, fmt.Errorf("look for %s: %w", o.what, err)
		}
		if len(rows) > 0 {
			findings = append(findings, o.summarize(rows, examples))
		}
	}
	return findings, nil
}

func (o oddity) allRows(ctx context.Context, tx pgx.Tx) ([]oddRow, error) {
	possible, err := o.isPossible(ctx, tx, view{})
	if err != nil || !possible {
		return nil, err
	}
	rows, err := o.read(ctx, tx, view{})
	if err != nil || o.confirm == nil {
		return rows, err
	}
	return confirmed(ctx, tx, history.Work{}, o, rows)
}

func (o oddity) isPossible(ctx context.Context, tx pgx.Tx, v view) (bool, error) {
	if o.onlyIf == nil {
		return true, nil
	}
	return isTrue(ctx, tx, o.onlyIf(v))
}

func isTrue(ctx context.Context, tx pgx.Tx, condition string) (bool, error) {
	var answer bool
	err := tx.QueryRow(ctx, "select "+condition, pgtx.Once).Scan(&answer)
	return answer, err
}

func (o oddity) read(ctx context.Context, tx pgx.Tx, v view) ([]oddRow, error) {
	rows, _ := tx.Query(ctx, o.query(v), pgtx.Once, pgx.NamedArgs{"keys": v.keys})
	return pgx.CollectRows(rows, func(from pgx.CollectableRow) (oddRow, error) {
		var row oddRow
		targets := []any{&row.Key, &row.Value, &row.files, &row.lines}
		if o.confirm != nil {
			targets = append(targets, row.pair.targets()...)
		}
		err := from.Scan(targets...)
		return row, err
	})
}

// summarize sorts the rows, and counts each key once.
func (o oddity) summarize(rows []oddRow, examples int) Finding {
	slices.SortFunc(rows, func(a, b oddRow) int {
		if a.Key != b.Key {
			return cmp.Compare(a.Key, b.Key)
		}
		return cmp.Compare(a.Value, b.Value)
	})
	finding := Finding{Kind: o.kind, What: o.what}
	for i, row := range rows {
		if i > 0 && row.Key == rows[i-1].Key {
			continue
		}
		finding.Count++
		if len(finding.Examples) < max(examples, 1) {
			finding.Examples = append(finding.Examples, row.Example)
		}
	}
	return finding
}

// originAmong returns the first of the row's origins that is in one of the files, or zeros.
func (row oddRow) originAmong(files history.FileSet) (file int32, line int) {
	for i, id := range row.files {
		if id != nil && row.lines[i] != nil && slices.Contains(files, *id) {
			return *id, int(*row.lines[i])
		}
	}
	return 0, 0
}
