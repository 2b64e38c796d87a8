package dao

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
)

// A fill leaves a memo: a digest of each of its records, and the count of rows
// that they gave each table. If the next fill has a record with the same digest,
// and nothing has touched its rows since, they need not be read.
//
// What later imports touched, the origins and the journal tell. Any other change
// shows as a row from a newer transaction or as a wrong count, and voids the whole
// memo. So a row edited by hand is still put right.

// mostDigests bounds the memory of a memo. A larger fill reads all rows.
const mostDigests = 4_000_000

// appendDigest digests what a record asks of the tables. It uses b's spare room.
func appendDigest(b []byte, batch *Batch, r record) []byte {
	steps := batch.steps[r.first:r.end]
	text := b
	text = append(text, batch.data[steps[0].start:steps[len(steps)-1].end]...)
	for i := range steps {
		text = be.AppendUint16(text, uint16(steps[i].table.id<<3)|uint16(steps[i].verb))
	}
	sum := sha256.Sum256(text[len(b):])
	return append(text[:len(b)], sum[:digestSize]...)
}

// memo is that of the last fill, and the makings of this one's.
type memo struct {
	known   *digestSet // nil unless the last memo holds
	touched *keyFilter
	live    map[*table]int // the counts of rows that were taken to check it

	horizon string // no transaction before this one was running at the fill's start
	rows    []int  // by table
	records int
	// spoilt is set if a record does more than give rows to families of its own.
	spoilt bool
}

var toDigests = newDestination(0, "dimp.fill_digest", []column{{name: "file_id"}, {name: "digests"}})

func tablesOf(typ dto.Type) []*table {
	return slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return t.entity.typ != typ })
}

// shapeOf changes whenever a release would encode a type's records otherwise.
func shapeOf(typ dto.Type) (shape string) {
	for _, t := range tablesOf(typ) {
		shape += fmt.Sprintf("%d %s(%s);", t.id, t.name, names(t.columns))
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(shape)))
}

// recall takes up the last fill's memo, if that still holds.
func (m *memo) recall(ctx context.Context, tx pgx.Tx, typ dto.Type) error {
	m.rows, m.live = make([]int, len(tables)), map[*table]int{}
	if err := tx.QueryRow(ctx, "select pg_snapshot_xmin(pg_current_snapshot())::text").Scan(&m.horizon); err != nil {
		return err
	}
	var first, last int32
	var records int
	var counts []int
	var writer, horizon string
	// After a restore the memo's own row is no longer from its transaction.
	err := tx.QueryRow(ctx, `
		select first_file, last_file, records, counts, writer::xid::text, horizon::xid::text from dimp.fill_memo
		where type = $1 and shape = $2 and xmin = writer::xid and $3::text::numeric - horizon::text::numeric < 1e9`,
		typ, shapeOf(typ), m.horizon).Scan(&first, &last, &records, &counts, &writer, &horizon)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	for i, t := range tablesOf(typ) {
		if holds, err := m.accountFor(ctx, tx, t, counts[i], last, writer, horizon); !holds || err != nil {
			return err
		}
	}

	if m.known, err = newDigestSet(records); err != nil {
		return err
	}
	var digests []byte
	rows, _ := tx.Query(ctx, "select digests from dimp.fill_digest where file_id = $1", first)
	_, err = pgx.ForEachRow(rows, []any{&digests}, func() error {
		for one := range slices.Chunk(digests, digestSize) {
			m.known.add(digest(one))
		}
		return nil
	})
	return err
}

// accountFor reports whether only imports have changed a table since the file
// last, and notes the families that they touched.
func (m *memo) accountFor(ctx context.Context, tx pgx.Tx, t *table, count int, last int32, writer, horizon string) (bool, error) {
	var later, spared, edited, replaced, journalled int
	if err := tx.QueryRow(ctx, fmt.Sprintf(`
		select * from (
			select count(*) filter (where source_file > $1), count(*) filter (where source_file <= $1),
				count(*) filter (where source_file is null or xmin <> $2::text::xid and source_file <= $1 and age(xmin) <= age($3::text::xid))
			from %s
		) live, (select count(*) filter (where source_file <= $1), count(*) from %s where changed_file > $1) journal`, t.live(), t.journal()),
		once, last, writer, horizon).Scan(&later, &spared, &edited, &replaced, &journalled); err != nil {
		return false, err
	}
	m.live[t] = later + spared
	if holds := edited == 0 && spared+replaced == count; !holds || later+journalled == 0 {
		return holds, nil
	}
	if m.touched == nil {
		m.touched = newKeyFilter()
	}
	rows, _ := tx.Query(ctx, fmt.Sprintf("select %s from %s where source_file > $1 union all select %[1]s from %[3]s where changed_file > $1",
		names(t.columns[:t.entity.width]), t.live(), t.journal()), once, pgx.QueryResultFormats{pgx.BinaryFormatCode}, last)
	defer rows.Close()
	for key := []byte{}; rows.Next(); key = key[:0] {
		key = appendFields(key, rows.RawValues())
		m.touched.add(t.entity.id, string(key))
	}
	return rows.Err() == nil, rows.Err()
}

// skipKnown accounts for the records of a batch that the memo vouches for, as if
// their rows had been read and found equal. It returns the others.
func (f *Fill) skipKnown(ctx context.Context, file int32, b *Batch) (rest []record, skipped int, err error) {
	m, digests, seen := &f.memo, f.loader.space.bytes[:0], map[*entity][]*family{}
	var own []*family
	var priced [][]byte
	for _, r := range b.inTurn() {
		digests, own = appendDigest(digests, b, r), own[:0]
		known := m.known.has(digest(digests[len(digests)-digestSize:]))
		steps := b.steps[r.first:r.end]
		for i := range steps {
			s, e := &steps[i], steps[i].table.entity
			if s.family.firstBy == 0 {
				s.family.firstBy, own = r.Position, append(own, s.family)
				known = known && e.typ == f.typ && !f.met.has(e.id, s.family.key) && (m.touched == nil || !m.touched.has(e.id, s.family.key))
			}
			if s.family.firstBy != r.Position || s.verb != upsert && s.verb != discard {
				m.spoilt, known = true, false
			} else if s.verb == upsert {
				m.rows[s.table.id]++
			}
		}
		if !known {
			rest = append(rest, r)
			continue
		}
		if r.Counted {
			skipped++
		}
		for i := range steps {
			s := &steps[i]
			if s.verb == upsert {
				f.compared[s.table.id]++
			}
			if s.table.foreign && f.loader.NotePrices {
				priced = append(priced, b.data[s.start:s.keyEnd])
			}
		}
		for _, family := range own {
			f.met.add(family.entity.id, family.key)
			seen[family.entity] = append(seen[family.entity], family)
		}
	}

	f.loader.space.bytes = digests
	if m.records += len(digests) / digestSize; !m.spoilt && m.records <= mostDigests && len(digests) > 0 {
		err = f.session.copy(ctx, toDigests, 1, func(row []byte, _ int) ([]byte, error) { return appendBytes(appendInt(row, f.file), digests), nil })
	}
	for e, families := range seen {
		if err == nil {
			_, err = f.enter(ctx, e)
		}
		if err == nil {
			err = f.see(ctx, e, families)
		}
	}
	if err == nil {
		err = f.loader.notePrices(ctx, file, priced)
	}
	return rest, skipped, err
}

// leaveMemo replaces the last fill's memo. A retailer's trigger may store
// something other than what was sent, so with one there is none.
func (f *Fill) leaveMemo(ctx context.Context) error {
	var live []string
	var counts []int
	for _, t := range tablesOf(f.typ) {
		live, counts = append(live, t.live()), append(counts, f.memo.rows[t.id])
	}
	m := &f.memo
	var batch pgx.Batch
	batch.Queue("delete from dimp.fill_memo where type = $1", f.typ)
	if !m.spoilt && m.records > 0 && m.records <= mostDigests && f.IsWhole() {
		batch.Queue(`
			insert into dimp.fill_memo (type, shape, first_file, last_file, records, counts, writer, horizon)
			select $1, $2, $3, $4, $5, $6, pg_current_xact_id(), $7::text::xid8
			where not exists (select from pg_trigger where tgrelid = any($8::text[]::regclass[]) and not tgisinternal)`,
			f.typ, shapeOf(f.typ), f.file, f.lastFile, m.records, counts, m.horizon, live)
	}
	batch.Queue("delete from dimp.fill_digest where file_id not in (select first_file from dimp.fill_memo)")
	return f.session.tx.SendBatch(ctx, &batch).Close()
}
