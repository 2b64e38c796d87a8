package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// NewOrphans returns the orphans that were none before the work. The notes, if
// they cover all of it, say which rows need a look.
func NewOrphans(ctx context.Context, db pgtx.Beginner, w history.Work, notes *Notes, examples int) ([]Finding, error) {
	var findings []Finding
	err := pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		search := orphanSearch{
			tx: tx, work: w, notes: notes, examples: examples,
			found: make([]Finding, len(references)), lostRows: map[string]bool{}, uncounted: map[string][]int{},
		}
		for place := range references {
			if err := search.look(ctx, place); err != nil {
				return err
			}
		}
		for tableName, places := range search.uncounted {
			if err := search.countTogether(ctx, table.Named(tableName), places); err != nil {
				return err
			}
		}
		for place, f := range search.found {
			if references[place].key == "employee_id" { // these examples go into warnings and plans, which readers see
				for i := range f.Examples {
					f.Examples[i].Key = dto.Mask
				}
			}
			findings = appendIfAny(findings, f)
		}
		return nil
	})
	return findings, err
}

// orphanSearch looks for new orphans. Either such a row has come to name its
// value, or the row with that value has gone. A reference goes by its place in the list.
type orphanSearch struct {
	tx       pgx.Tx
	work     history.Work
	notes    *Notes
	examples int

	found []Finding // by place
	// lostRows says, of the tables asked about so far, whether the work deleted from them.
	lostRows map[string]bool
	// uncounted has, by table, the references with so many new orphans that the table must be read to count them.
	uncounted map[string][]int
}

// look finds the examples of a reference, and counts its new orphans or adds it to the uncounted.
func (s *orphanSearch) look(ctx context.Context, place int) error {
	r := references[place]
	from := table.Named(r.from)
	s.found[place] = Finding{Kind: r.kind, What: r.what}
	anyGone, err := s.hasLostRows(ctx, table.Named(r.to))
	if err != nil {
		return err
	}
	if anyGone {
		namingGone := fmt.Sprintf("(select * from %s where %s in (select %[2]s from %s))", from.Live(), r.column, s.gone(table.Named(r.to)))
		query := r.orphansAmong(s.newlyNaming(r, "true")) + " union " + r.orphansAmong(namingGone)
		s.found[place], err = find(ctx, s.tx, r.kind, r.what, query, s.examples)
		return err
	}
	if !s.work.Reaches(from) {
		return nil
	}

	suspected := oddSuspects{all: true}
	if s.notes != nil {
		suspected, err = s.notes.suspectedOrphans(ctx, s.tx, place)
		if err != nil || suspected.none() {
			return err
		}
	}
	among := "true"
	if !suspected.all {
		among = r.searchColumn() + " = any(@keys)"
	}
	query := r.orphansAmong(s.newlyNaming(r, among))
	hasMore, err := s.found[place].readFirst(ctx, s.tx, query, s.examples, pgx.NamedArgs{"keys": suspected.keys})
	if hasMore {
		s.uncounted[r.from] = append(s.uncounted[r.from], place)
	}
	return err
}

// gone is what follows FROM in a query for the rows of a table that the work deleted.
func (s *orphanSearch) gone(t *table.Table) string {
	return t.Journal() + " where deleted and " + s.work.Files.Has("changed_file")
}

func (s *orphanSearch) hasLostRows(ctx context.Context, t *table.Table) (bool, error) {
	lost, known := s.lostRows[t.Name]
	if known || !s.work.Reaches(t) {
		return lost, nil
	}
	lost, err := isTrue(ctx, s.tx, "exists (select from "+s.gone(t)+")")
	s.lostRows[t.Name] = lost
	return lost, err
}

// newlyNaming is a FROM item: the rows, among those that meet a condition on
// their key, to which the work has given a new value of a reference.
func (s *orphanSearch) newlyNaming(r reference, among string) string {
	from, files := table.Named(r.from), s.work.Files
	return fmt.Sprintf(`(
		select * from %[1]s t
		where %[2]s and %[7]s and not exists (select from %[3]s o where %[4]s and %[7]s and %[5]s and o.%[6]s = t.%[6]s))`,
		from.Live(), files.Has("source_file"), from.Journal(), files.Replaced(), from.SameKey("o", "t"), r.column, among)
}

// countTogether counts the rows that have come to name an unknown value, for several references in one reading of their table.
func (s *orphanSearch) countTogether(ctx context.Context, from *table.Table, places []int) error {
	var counts, joins []string
	var targets []any
	for _, place := range places {
		r := references[place]
		known := fmt.Sprint("known", place)
		joins = append(joins, fmt.Sprintf("left join (%s) %s on %[2]s.%s = t.%[3]s", r.knownValues(), known, r.column))
		counts = append(counts, fmt.Sprintf(
			"count(t.%[1]s) filter (where %[2]s.%[1]s is null and o.%[1]s is distinct from t.%[1]s)", r.column, known))
		targets = append(targets, &s.found[place].Count)
	}
	files := s.work.Files
	query := fmt.Sprintf(`
		select %s
		from (select * from %s where %s) t
		left join (select * from %s where %s) o on %s
		%s`,
		strings.Join(counts, ", "), from.Live(), files.Has("source_file"),
		from.Journal(), files.Replaced(), from.SameKey("o", "t"), strings.Join(joins, "\n"))
	return s.tx.QueryRow(ctx, query, pgtx.Once).Scan(targets...)
}
