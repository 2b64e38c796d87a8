package dao

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Each file counts the records that it added, changed and removed. A record is a row of
// a top table with all the rows below it. Only rows that differ are looked at: an
// incremental file counts them in memory, and a fill in its stages.

type recordCounts struct{ added, changed, removed int }

// SetCounts gives a file of the last Fill or Increment its Added, Changed and Removed. Call it after Finish.
func (l *Loader) SetCounts(f *File) {
	c := l.countsOf(f.ID)
	f.Added = new(max(c.added, 0)) // one file of a fill can delete what another has added
	f.Changed = new(c.changed)
	f.Removed = new(c.removed)
}

func (l *Loader) countsOf(file int32) *recordCounts {
	if l.counts == nil {
		l.counts = map[int32]*recordCounts{}
	}
	if l.counts[file] == nil {
		l.counts[file] = &recordCounts{}
	}
	return l.counts[file]
}

// topOf returns the table whose rows are the records that an entity's rows belong to.
func topOf(e *table.Entity) *table.Table {
	for e.Owner != nil {
		e = e.Owner
	}
	return e.Head()
}

// effect is what some writes did to one record. Effects add up, so a record that comes
// twice counts once, and one that is changed and changed back does not count.
type effect struct {
	// content is the hashes of the rows that were written, less those of the rows that they replaced.
	content uint32
	// presence is 1 if the record was added, and -1 if it was removed.
	presence int8
	// wasAbsent is set once it is known that the record was not there before the file.
	wasAbsent bool
}

// recordEffect is an effect, with the hash of its record's key.
type recordEffect struct {
	record uint64
	effect
}

var countingSeed = maphash.MakeSeed()

// hashIn hashes a key or a row of a table. It is 0 if there is no row.
func hashIn(t *table.Table, fields []byte) uint64 {
	if fields == nil {
		return 0
	}
	return maphash.Bytes(countingSeed, fields) * uint64(2*t.ID+1)
}

// noteEffects notes what writing the difference in each table does to the records.
func (o *Outcome) noteEffects(differences []difference) {
	for _, t := range table.All {
		d := differences[t.ID]
		for _, rows := range [][]*workingRow{d.inserts, d.updates, d.deletes} {
			for _, row := range rows {
				o.noteEffect(t, row.key, row.stored, row.want)
			}
		}
	}
}

// noteEffect notes that one row is replaced by another. Either may be nil.
func (o *Outcome) noteEffect(t *table.Table, key, before, after []byte) {
	top := topOf(t.Entity)
	if !top.HoldsRecords() {
		return
	}
	e := recordEffect{record: hashIn(top, table.Leading(key, top.Keys))}
	e.content = uint32(hashIn(t, after) - hashIn(t, before))
	last := len(o.effects) - 1
	switch {
	case t == top && before == nil:
		e.presence = 1
	case t == top && after == nil:
		e.presence = -1
	case last >= 0 && o.effects[last].record == e.record: // so that a long list takes one entry
		o.effects[last].content += e.content
		return
	}
	o.effects = append(o.effects, e)
}

// purgeAndCount is purge for an incremental file. It notes each row that goes, since the
// same file may send its record again, with or without that row.
func (m *merge) purgeAndCount(q *queries, e *table.Entity, owners lookup) {
	var row []byte
	for _, t := range slices.Backward(e.Tables) {
		q.add(removal(t, owners)+" returning "+table.Compared(t.Columns), owners, func(fields [][]byte) {
			row = table.AppendFields(row[:0], fields)
			m.outcome.noteEffect(t, row, row, nil)
		})
	}
}

// netEffects has all that a file did to each record, by the hash of its key.
type netEffects map[uint64]effect

func (all netEffects) add(effects []recordEffect) {
	for _, e := range effects {
		sum := all[e.record]
		sum.content += e.content
		sum.presence += e.presence
		sum.wasAbsent = sum.wasAbsent || sum.presence > 0
		all[e.record] = sum
	}
}

func (all netEffects) count() recordCounts {
	var c recordCounts
	for _, e := range all {
		switch {
		case e.presence > 0:
			c.added++
		case e.presence < 0:
			c.removed++
		case e.content != 0 && !e.wasAbsent:
			c.changed++
		}
	}
	return c
}

// countDirect counts what a fill writes into tables that were empty, where every record is new.
func (f *Fill) countDirect(file int32, differences []difference) {
	for _, t := range table.All {
		if t.HoldsRecords() {
			f.loader.countsOf(file).added += len(differences[t.ID].inserts) - len(differences[t.ID].deletes)
		}
	}
}

// countStaged counts the records that have staged rows. Each counts in the last file that staged one.
func (f *Fill) countStaged(ctx context.Context) error {
	for _, top := range table.All {
		if !top.HoldsRecords() || !f.isStaging(top.Entity) {
			continue
		}
		query := f.stagedRecordsQuery(top)
		if query == "" {
			continue
		}
		var file int32
		var action string
		var count int
		rows, _ := f.session.tx.Query(ctx, query, pgtx.Once)
		_, err := pgx.ForEachRow(rows, []any{&file, &action, &count}, func() error {
			c := f.loader.countsOf(file)
			switch action {
			case inserting:
				c.added += count
			case deleting:
				c.removed += count
			default:
				c.changed += count
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// stagedRecordsQuery counts a top table's records by file, and by the action on their own row.
// It is "" if none of their tables has a stage.
func (f *Fill) stagedRecordsQuery(top *table.Table) string {
	key := table.Names(top.Columns[:top.Keys])
	var stages []string
	for _, t := range top.WithDescendants() {
		if !f.staged[t.ID] {
			continue
		}
		action := "''"
		if t == top {
			action = "stage_action"
		}
		stages = append(stages, fmt.Sprintf("select %s, source_file, %s::text as action from %s", key, action, stageOf(t)))
	}
	if stages == nil {
		return ""
	}
	return fmt.Sprintf(`
		select file, action, count(*)
		from (select max(source_file) as file, max(action) as action from (%s) s group by %s) r
		group by file, action`, strings.Join(stages, " union all "), key)
}
