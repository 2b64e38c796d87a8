package dao

import (
	"bytes"
	"context"
	"fmt"
	"slices"
)

// What a staged row does to its table.
const (
	inserting = "i"
	updating  = "u"
	deleting  = "d"
)

var stageAction = column{"stage_action", textType}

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
		if !bytes.HasPrefix(before, h.key[:familyKey]) || bytes.Compare(before[familyKey+lengthSize:], h.key[familyKey+lengthSize:]) <= 0 {
			break
		}
	}
	d.inserts = slices.Insert(d.inserts, at, h)
}

// differences returns the difference in each table, by its id, for the entities
// that match.
func (m *merge) differences(match func(*entity) bool) []difference {
	all := make([]difference, len(tables))
	for _, e := range entities {
		if len(m.families[e.id]) == 0 || !match(e) {
			continue
		}
		for _, f := range m.families[e.id] {
			for i := range f.rows {
				h := &f.rows[i]
				switch d := &all[h.table.id]; h.action() {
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
	for _, t := range slices.Backward(tables) {
		d := differences[t.id]
		if len(d.updates)+len(d.deletes) == 0 {
			continue
		}
		if err := l.session.run(ctx, t.emptyStage()); err != nil {
			return err
		}
		if err := l.copyRows(ctx, t.toStage, t, slices.Concat(d.updates, d.deletes)); err != nil {
			return err
		}
		if len(d.deletes) > 0 {
			if err := l.session.run(ctx, t.applyDeletes()); err != nil {
				return err
			}
		}
	}
	for _, t := range tables {
		d := differences[t.id]
		if len(d.updates) > 0 {
			if err := l.session.run(ctx, t.applyUpdates()); err != nil {
				return err
			}
		}
		if err := l.copyRows(ctx, t.toLive, t, d.inserts); err != nil {
			return err
		}
	}
	return nil
}

// emptyStage is SQL that gives the session an empty staging table for t.
func (t *table) emptyStage() string {
	return fmt.Sprintf(`create temporary table if not exists %[1]s as select %[2]s, ''::text as stage_action from %[3]s with no data;
		truncate %[1]s`, t.stage(), names(t.withOrigin()), t.live())
}

// staged is a condition that joins t, the live table, to s, the rows staged
// with an action.
func (t *table) staged(action string) string {
	return fmt.Sprintf("s.stage_action = '%s' and %s", action, each(t.columns[:t.keys], "t.%[1]s = s.%[1]s", " and "))
}

// intoJournal starts a statement that journals rows, t, as changed by the
// record that s names.
func (t *table) intoJournal(deleted bool) string {
	return fmt.Sprintf("insert into %s (%s, changed_file, changed_line, deleted) select %s, s.source_file, s.source_line, %t",
		t.journal(), names(t.withOrigin()), each(t.withOrigin(), "t.%s", ", "), deleted)
}

func (t *table) applyDeletes() string {
	return fmt.Sprintf(`%[1]s from %[2]s s join %[3]s t on %[4]s;
		delete from %[3]s t using %[2]s s where %[4]s`, t.intoJournal(true), t.stage(), t.live(), t.staged(deleting))
}

func (t *table) applyUpdates() string {
	return fmt.Sprintf(`%[1]s from %[2]s s join %[3]s t on %[4]s;
		update %[3]s t set %[5]s from %[2]s s where %[4]s`, t.intoJournal(false), t.stage(), t.live(), t.staged(updating),
		each(t.withOrigin()[t.keys:], "%[1]s = s.%[1]s", ", "))
}

func (t *table) applyInserts() string {
	return fmt.Sprintf("insert into %s (%[2]s) select %[2]s from %s where stage_action = '%s'",
		t.live(), names(t.withOrigin()), t.stage(), inserting)
}

// purge queues the deletion of the rows that removed owners have in e.
// There may be too many to read, so it is done in the database. Each key of l
// has the origin of its removal after it.
func purge(q *queries, e *entity, l lookup) {
	for _, t := range slices.Backward(e.tables) {
		q.add(fmt.Sprintf("with gone as (%s returning *) %s from gone t join (select distinct on (%s) * from %s) s using (%[3]s)",
			l.deleteFrom(t.live()), t.intoJournal(true), names(l.columns[:l.width]), l.keys()), l, nil)
	}
}

func (l *Loader) copyRows(ctx context.Context, into *destination, t *table, rows []*held) error {
	hasImage := t.columns[len(t.columns)-1].typ == imageType
	return l.session.copy(ctx, into, len(rows), func(b []byte, i int) ([]byte, error) {
		switch h := rows[i]; {
		case h.want == nil:
			b = append(b, h.stored...)
		case hasImage:
			rest := leading(h.want, len(t.columns)-1)
			content, err := l.Image([32]byte(h.want[len(rest)+lengthSize:]))
			if err != nil {
				return nil, err
			}
			b = appendBytes(append(b, rest...), content)
		default:
			b = append(b, h.want...)
		}
		if b = appendOrigin(b, rows[i].origin); into == t.toStage {
			b = appendBytes(b, rows[i].action())
		}
		return b, nil
	})
}

func appendOrigin(b []byte, o origin) []byte {
	return appendInt(appendInt(appendInt(b, o.file), o.line), o.record)
}
