package dao

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/dimp/dimp/internal/store/table"
)

// What a staged row does to its table.
const (
	inserting = "i"
	updating  = "u"
	deleting  = "d"
)

var stageAction = table.Column{Name: "stage_action", Type: table.TextType}

// action returns what must be done to the stored row, or "" if nothing.
func (r *workingRow) action() string {
	switch {
	case bytes.Equal(r.stored, r.want):
		return ""
	case r.stored == nil:
		return inserting
	case r.want == nil:
		return deleting
	}
	return updating
}

// difference is the rows of one table that are not as the records want them.
type difference struct{ inserts, updates, deletes []*workingRow }

// insert adds a row to be inserted. It sorts the last few rows of a family, such as an
// item's barcodes. If the feed's items are in order too, each row then goes at the end
// of its index, which needs no search.
func (d *difference) insert(row *workingRow, familyKeySize int) {
	const nearby = 4
	at := len(d.inserts)
	earliest := max(0, at-nearby)
	for at > earliest && sortsBefore(row.key, d.inserts[at-1].key, familyKeySize) {
		at--
	}
	d.inserts = slices.Insert(d.inserts, at, row)
}

// sortsBefore reports whether two keys are of one family, and a's next column is lower than b's.
func sortsBefore(a, b []byte, familyKeySize int) bool {
	if len(a) == familyKeySize || !bytes.HasPrefix(b, a[:familyKeySize]) {
		return false
	}
	value := familyKeySize + table.LengthSize
	return bytes.Compare(a[value:], b[value:]) < 0
}

// differences returns the difference in each table, by its ID, for the entities that match.
func (m *merge) differences(match func(*table.Entity) bool) []difference {
	all := make([]difference, len(table.All))
	for _, e := range table.Entities {
		if len(m.families[e.ID]) == 0 || !match(e) {
			continue
		}
		for _, f := range m.families[e.ID] {
			for i := range f.rows {
				row := &f.rows[i]
				d := &all[row.table.ID]
				switch row.action() {
				case inserting:
					d.insert(row, len(f.key))
				case updating:
					d.updates = append(d.updates, row)
				case deleting:
					d.deletes = append(d.deletes, row)
				}
			}
		}
	}
	return all
}

// write makes the live tables as the records want them. For a retailer's own foreign
// keys, it deletes children before their parents, and inserts them after.
func (l *Loader) write(ctx context.Context, differences []difference) error {
	if err := l.deleteRows(ctx, differences); err != nil {
		return err
	}
	// Updates are sent together, until some rows must be inserted after them.
	updates := &queries{}
	for _, t := range table.All {
		d := differences[t.ID]
		if len(d.updates) > 0 && !t.HasImage() {
			if err := l.queueUpdate(ctx, updates, t, d.updates); err != nil {
				return err
			}
			d.updates = nil
		}
		if len(d.updates) == 0 && len(d.inserts) == 0 {
			continue
		}
		if err := l.session.execAsync(ctx, updates); err != nil {
			return err
		}
		updates = &queries{}
		if err := l.updateImages(ctx, t, d.updates); err != nil {
			return err
		}
		if err := l.copyRows(ctx, toLive[t.ID], t, d.inserts); err != nil {
			return err
		}
	}
	return l.session.execAsync(ctx, updates)
}

// updateImages updates rows one at a time, since each may be large.
func (l *Loader) updateImages(ctx context.Context, t *table.Table, rows []*workingRow) error {
	for one := range slices.Chunk(rows, 1) {
		var q queries
		if err := l.queueUpdate(ctx, &q, t, one); err != nil {
			return err
		}
		if err := l.session.execAsync(ctx, &q); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loader) deleteRows(ctx context.Context, differences []difference) error {
	var q queries
	for _, t := range slices.Backward(table.All) {
		gone := differences[t.ID].deletes
		if len(gone) == 0 {
			continue
		}
		keys := make([][]byte, len(gone))
		for i, row := range gone {
			keys[i] = appendOrigin(slices.Clone(row.key), row.origin)
		}
		queueRemoval(&q, t, newLookup(t.KeyWithOrigin(), t.Keys, keys))
	}
	return l.session.query(ctx, &q, true)
}

// queueUpdate queues a statement that changes rows, and sees that they are journalled.
func (l *Loader) queueUpdate(ctx context.Context, q *queries, t *table.Table, rows []*workingRow) error {
	changes, err := l.changesTo(t, rows)
	if err != nil {
		return err
	}
	same := t.SameKey("t", "s")
	if l.byAddress {
		q.addressed += int64(len(rows))
		same = "t.ctid = s.at and (" + same + ") is true" // IS TRUE keeps the planner from using the key's index
	}
	assignments := table.Each(changes.columns[t.Keys:len(changes.columns)-1], "%[1]s = s.%[1]s", ", ")

	// A row that is still at its address is as it was read, so the journal can be written
	// from memory. If any is not, errMoved has all this rolled back. Of an image,
	// only the digest is in memory.
	if l.byAddress && !t.HasImage() {
		update := fmt.Sprintf("update %s t set %s from (select * from %s) s where %s", t.Live(), assignments, changes.keys(), same)
		q.add(update, changes, nil)
		return l.journalUpdated(ctx, t, rows)
	}
	q.add(fmt.Sprintf(`
		with s as materialized (select * from %[1]s),
		old as (%[2]s from s, lateral (select * from %[3]s t where %[4]s offset 0) t)
		update %[3]s t set %[5]s from s where %[4]s`,
		changes.keys(), intoJournal(t, false), t.Live(), same, assignments), changes, nil)
	return nil
}

// toJournal has the journal of each table, by the table's ID.
var toJournal = func() (journals []*destination) {
	ending := []table.Column{{Name: "changed_file"}, {Name: "changed_line"}, {Name: "deleted"}}
	for _, t := range table.All {
		journals = append(journals, newDestination(t.ID, t.Journal(), slices.Concat(t.WithOrigin(), ending)))
	}
	return journals
}()

// journalUpdated journals rows as they were read.
func (l *Loader) journalUpdated(ctx context.Context, t *table.Table, rows []*workingRow) error {
	return l.session.copyLater(ctx, toJournal[t.ID], len(rows), func(b []byte, i int) []byte {
		row := rows[i]
		b = append(b, row.stored...)
		b = append(b, row.storedOrigin()...)
		b = table.AppendInt(b, row.origin.file)
		b = table.AppendInt(b, row.origin.line)
		return table.AppendFlag(b, false)
	})
}

var addressColumn = table.Column{Name: "at", Type: table.AddressType}

// changesTo returns each row's key, new values, new origin and address. It leaves out
// the columns that change in no row, since a night's changes are mostly to one or two.
func (l *Loader) changesTo(t *table.Table, rows []*workingRow) (lookup, error) {
	sent := uint64(1)<<t.Keys - 1
	for _, row := range rows {
		sent |= table.Differing(row.stored, row.want)
	}
	var columns []table.Column
	for i, c := range t.Columns {
		if sent&(1<<i) != 0 {
			columns = append(columns, c)
		}
	}
	columns = append(columns, table.OriginColumns...)
	columns = append(columns, addressColumn)

	values := make([][]byte, len(rows))
	var whole, all []byte
	for i, row := range rows {
		var err error
		whole, err = l.appendWanted(whole[:0], t, row)
		if err != nil {
			return lookup{}, err
		}
		start := len(all)
		all = table.AppendMarked(all, whole, sent)
		all = appendOrigin(all, row.origin)
		all = append(all, row.address()...)
		values[i] = all[start:]
	}
	return newLookup(columns, t.Keys, values), nil
}

// intoJournal returns the start of a statement that journals rows, t, as changed by the
// record that s names.
func intoJournal(t *table.Table, deleted bool) string {
	return fmt.Sprintf("insert into %s (%s, changed_file, changed_line, deleted) select %s, s.source_file, s.source_line, %t",
		t.Journal(), table.Names(t.WithOrigin()), table.Each(t.WithOrigin(), "t.%s", ", "), deleted)
}

// queueRemoval queues a statement that deletes and journals the rows whose keys start
// with those of l. Each key of l has the origin of its removal after it.
func queueRemoval(q *queries, t *table.Table, l lookup) { q.add(removal(t, l), l, nil) }

// removal is the statement of queueRemoval.
func removal(t *table.Table, l lookup) string {
	return fmt.Sprintf(`
		with gone as (%[1]s returning *)
		%[2]s from gone t join (select distinct on (%[3]s) * from %[4]s) s using (%[3]s)`,
		l.deleteFrom(t.Live()), intoJournal(t, true), table.Names(l.columns[:l.width]), l.keys())
}

// purge queues the removal of the rows in e whose owners are removed. There may be too
// many to read, so it is done in the database.
func purge(q *queries, e *table.Entity, owners lookup) {
	for _, t := range slices.Backward(e.Tables) {
		queueRemoval(q, t, owners)
	}
}

// copyRows copies rows of t into that table, or into its stage.
func (l *Loader) copyRows(ctx context.Context, into *destination, t *table.Table, rows []*workingRow) error {
	return l.session.copy(ctx, into, len(rows), func(b []byte, i int) ([]byte, error) {
		b, err := l.appendWanted(b, t, rows[i])
		if err != nil {
			return nil, err
		}
		b = appendOrigin(b, rows[i].origin)
		if into == toStage[t.ID] {
			b = table.AppendBytes(b, rows[i].action())
		}
		return b, nil
	})
}

// appendWanted appends a row as it is to be stored: with its image, not the digest.
// A row that is to be deleted is appended as it was read.
func (l *Loader) appendWanted(b []byte, t *table.Table, row *workingRow) ([]byte, error) {
	if row.want == nil {
		return append(b, row.stored...), nil
	}
	if !t.HasImage() {
		return append(b, row.want...), nil
	}
	others := table.Leading(row.want, len(t.Columns)-1)
	content, err := l.Image([32]byte(row.want[len(others)+table.LengthSize:]))
	if err != nil {
		return nil, err
	}
	return table.AppendBytes(append(b, others...), content), nil
}

func appendOrigin(b []byte, o origin) []byte {
	b = table.AppendInt(b, o.file)
	b = table.AppendInt(b, o.line)
	return table.AppendInt(b, o.record)
}
