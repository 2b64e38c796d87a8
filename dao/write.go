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

func (h *held) action() string {
	switch {
	case bytes.Equal(h.stored, h.want):
		return ""
	case h.stored == nil:
		return inserting
	case h.want == nil:
		return deleting
	}
	return updating
}

// difference is the rows of one table that are not as the records want them.
type difference struct{ inserts, updates, deletes []*held }

// insert keeps an item's few barcodes, and the like, in the order of their next
// key column. If the feed's items are in order too, each row then goes at the
// end of its index, which needs no search.
func (d *difference) insert(h *held, familyKey int) {
	const nearby = 4
	at := len(d.inserts)
	for ; at > max(0, len(d.inserts)-nearby) && len(h.key) > familyKey; at-- {
		before := d.inserts[at-1].key
		if !bytes.HasPrefix(before, h.key[:familyKey]) || bytes.Compare(before[familyKey+table.LengthSize:], h.key[familyKey+table.LengthSize:]) <= 0 {
			break
		}
	}
	d.inserts = slices.Insert(d.inserts, at, h)
}

// differences returns the difference in each table, by its id, for the entities
// that match.
func (m *merge) differences(match func(*table.Entity) bool) []difference {
	all := make([]difference, len(table.All))
	for _, e := range table.Entities {
		if len(m.families[e.ID]) == 0 || !match(e) {
			continue
		}
		for _, f := range m.families[e.ID] {
			for i := range f.rows {
				h := &f.rows[i]
				switch d := &all[h.table.ID]; h.action() {
				case inserting:
					d.insert(h, len(f.key))
				case updating:
					d.updates = append(d.updates, h)
				case deleting:
					d.deletes = append(d.deletes, h)
				}
			}
		}
	}
	return all
}

// write makes the live tables as the records want them. Children go before
// their parents and come after them, for a retailer's own foreign keys.
func (l *Loader) write(ctx context.Context, differences []difference) error {
	var q queries
	for _, t := range slices.Backward(table.All) {
		if gone := differences[t.ID].deletes; len(gone) > 0 {
			keys := make([][]byte, len(gone))
			for i, h := range gone {
				keys[i] = appendOrigin(slices.Clone(h.key), h.origin)
			}
			queueRemoval(&q, t, newLookup(t.KeyWithOrigin(), t.Keys, keys))
		}
	}
	if err := l.session.ask(ctx, &q, true); err != nil {
		return err
	}
	for _, t := range table.All {
		d := differences[t.ID]
		atOnce := max(1, len(d.updates))
		if t.HasImage() {
			atOnce = 1
		}
		for rows := range slices.Chunk(d.updates, atOnce) {
			if err := l.update(ctx, t, rows); err != nil {
				return err
			}
		}
		if err := l.copyRows(ctx, toLive[t.ID], t, d.inserts); err != nil {
			return err
		}
	}
	return nil
}

// update journals rows, and sets those of their columns that differ in any of
// them. A night's changes are mostly to one or two.
func (l *Loader) update(ctx context.Context, t *table.Table, rows []*held) error {
	sent := uint64(1)<<t.Keys - 1
	for _, h := range rows {
		sent |= varying([][]byte{h.stored, h.want}, len(t.Columns))
	}
	var columns []table.Column
	for i, c := range t.Columns {
		if sent&(1<<i) != 0 {
			columns = append(columns, c)
		}
	}
	values := make([][]byte, len(rows))
	var whole, all []byte
	for i, h := range rows {
		var err error
		if whole, err = l.appendWanted(whole[:0], t, h); err != nil {
			return err
		}
		start := len(all)
		for column, rest := 0, whole; len(rest) > 0; column++ {
			var field []byte
			if field, rest = table.CutField(rest); sent&(1<<column) != 0 {
				all = append(all, field...)
			}
		}
		all = append(appendOrigin(all, h.origin), h.address[:]...)
		values[i] = all[start:]
	}
	columns = append(columns, table.OriginColumns...)
	k := newLookup(append(columns, table.Column{Name: "at", Type: table.AddressType}), t.Keys, values)
	var q queries
	same := t.SameKey("t", "s")
	if l.byAddress { // written so that no index can serve it
		q.addressed = int64(len(rows))
		same = "t.ctid = s.at and (" + same + ") is true"
	}
	q.add(fmt.Sprintf("with s as materialized (select * from %s), old as (%s from s, lateral (select * from %s t where %s offset 0) t) update %[3]s t set %[5]s from s where %[4]s",
		k.keys(), intoJournal(t, false), t.Live(), same, table.Each(columns[t.Keys:], "%[1]s = s.%[1]s", ", ")), k, nil)
	return l.session.tell(ctx, &q)
}

// intoJournal starts a statement that journals rows, t, as changed by the
// record that s names.
func intoJournal(t *table.Table, deleted bool) string {
	return fmt.Sprintf("insert into %s (%s, changed_file, changed_line, deleted) select %s, s.source_file, s.source_line, %t",
		t.Journal(), table.Names(t.WithOrigin()), table.Each(t.WithOrigin(), "t.%s", ", "), deleted)
}

// queueRemoval queues the deletion of the rows with some keys, or whose keys start so.
// Each key of l has the origin of its removal after it.
func queueRemoval(q *queries, t *table.Table, l lookup) {
	q.add(fmt.Sprintf("with gone as (%s returning *) %s from gone t join (select distinct on (%s) * from %s) s using (%[3]s)",
		l.deleteFrom(t.Live()), intoJournal(t, true), table.Names(l.columns[:l.width]), l.keys()), l, nil)
}

// purge removes the rows that removed owners have in e. There may be too many to
// read, so it is done in the database.
func purge(q *queries, e *table.Entity, owners lookup) {
	for _, t := range slices.Backward(e.Tables) {
		queueRemoval(q, t, owners)
	}
}

func (l *Loader) copyRows(ctx context.Context, into *destination, t *table.Table, rows []*held) error {
	return l.session.copy(ctx, into, len(rows), func(b []byte, i int) (_ []byte, err error) {
		if h := rows[i]; h.want == nil {
			b = append(b, h.stored...)
		} else if b, err = l.appendWanted(b, t, h); err != nil {
			return nil, err
		}
		if b = appendOrigin(b, rows[i].origin); into == toStage[t.ID] {
			b = table.AppendBytes(b, rows[i].action())
		}
		return b, nil
	})
}

// appendWanted appends a row as it is to be stored: with its image, not the digest.
func (l *Loader) appendWanted(b []byte, t *table.Table, h *held) ([]byte, error) {
	if !t.HasImage() {
		return append(b, h.want...), nil
	}
	rest := table.Leading(h.want, len(t.Columns)-1)
	content, err := l.Image([32]byte(h.want[len(rest)+table.LengthSize:]))
	return table.AppendBytes(append(b, rest...), content), err
}

func appendOrigin(b []byte, o origin) []byte {
	return table.AppendInt(table.AppendInt(table.AppendInt(b, o.file), o.line), o.record)
}
