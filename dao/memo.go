package dao

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// A fill leaves a memo: a digest of each of its records, and the count of rows
// that they gave each table. If the next fill has a record with the same digest,
// and nothing has touched its rows since, they need not be read.
//
// What later imports touched, the origins and the journal tell. Any other change
// voids the whole memo, so that a row edited by hand is still put right:
//   - a row that was written shows by its newer transaction;
//   - a row that was deleted, or moved and then overwritten by an import, shows
//     in the count of the keys or the sum of their hashes;
//   - a column that was dropped, added or renamed shows in the shape.

// mostDigests bounds the memory of a memo. A larger fill reads all rows.
const mostDigests = 4_000_000

// appendDigest digests what a record asks of the tables. It uses b's spare room.
func appendDigest(b []byte, batch *Batch, r record) []byte {
	steps := batch.steps[r.first:r.end]
	text := b
	text = append(text, batch.data[steps[0].Start:steps[len(steps)-1].End]...)
	for i := range steps {
		text = be.AppendUint16(text, uint16(steps[i].Table.ID<<3)|uint16(steps[i].Verb))
	}
	sum := sha256.Sum256(text[len(b):])
	return append(text[:len(b)], sum[:digestSize]...)
}

// memo is that of the last fill, and the makings of this one's.
type memo struct {
	known   *digestSet // nil unless the last memo holds
	touched *keyFilter
	changed []*table.Table       // those that imports have changed since
	live    map[*table.Table]int // the counts of rows that were taken to check it

	shape   string
	keySums []int64 // of the last memo, in the order of tablesOf
	horizon string  // no transaction before this one was running at the fill's start
	rows    []int   // by table
	records int
	// spoilt is set if a record does more than give rows to families of its own.
	spoilt bool
}

var toDigests = newDestination(0, "dimp.fill_digest", []table.Column{{Name: "file_id"}, {Name: "digests"}})

func tablesOf(typ dto.Type) []*table.Table {
	return slices.DeleteFunc(slices.Clone(table.All), func(t *table.Table) bool { return t.Entity.Type != typ })
}

// shapeOf changes whenever a release would encode a type's records otherwise,
// and whenever someone alters the columns of its tables.
func shapeOf(ctx context.Context, tx pgx.Tx, typ dto.Type) (string, error) {
	var shape string
	err := tx.QueryRow(ctx, `
		select string_agg(concat_ws(' ', attrelid, attnum, attname, atttypid), ';' order by attrelid, attnum)
		from pg_attribute where attrelid = any($1::text[]::regclass[]) and attnum > 0`, liveNames(typ)).Scan(&shape)
	for _, t := range tablesOf(typ) {
		shape += fmt.Sprintf("%d %s(%s);", t.ID, t.Name, table.Names(t.Columns))
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(shape))), err
}

func liveNames(typ dto.Type) (live []string) {
	for _, t := range tablesOf(typ) {
		live = append(live, t.Live())
	}
	return live
}

// keyHash is SQL for a hash of a row's key, small enough to be summed as a bigint.
func keyHash(t *table.Table) string {
	hashers := map[*table.Type]string{
		table.TextType: "hashtextextended(%s, %s)", table.IntType: "hashint4extended(%s, %s)", table.LongType: "hashint8extended(%s, %s)",
	}
	hash := "0"
	for _, c := range t.Columns[:t.Keys] {
		hasher, known := hashers[c.Type]
		if !known {
			hasher = "hash_record_extended(row(%s), %s)"
		}
		hash = fmt.Sprintf(hasher, table.Names([]table.Column{c}), hash)
	}
	return "(" + hash + " >> 33)::integer"
}

// recall takes up the last fill's memo, if that still holds and is to be trusted.
func (m *memo) recall(ctx context.Context, tx pgx.Tx, typ dto.Type, distrust bool) (err error) {
	m.rows, m.live = make([]int, len(table.All)), map[*table.Table]int{}
	if err := tx.QueryRow(ctx, "select pg_snapshot_xmin(pg_current_snapshot())::text").Scan(&m.horizon); err != nil {
		return err
	}
	m.shape, err = shapeOf(ctx, tx, typ)
	if err != nil || distrust {
		return err
	}
	var first, last int32
	var records int
	var counts []int
	var writer, horizon string
	// After a restore the memo's own row is no longer from its transaction.
	err = tx.QueryRow(ctx, `
		select first_file, last_file, records, counts, key_sums, writer::xid::text, horizon::xid::text from dimp.fill_memo
		where type = $1 and shape = $2 and xmin = writer::xid and $3::text::numeric - horizon::text::numeric < 1e9`,
		typ, m.shape, m.horizon).Scan(&first, &last, &records, &counts, &m.keySums, &writer, &horizon)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	for i, t := range tablesOf(typ) {
		if holds, err := m.accountFor(ctx, tx, t, counts[i], m.keySums[i], last, writer, horizon); !holds || err != nil {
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
func (m *memo) accountFor(ctx context.Context, tx pgx.Tx, t *table.Table, count int, keySum int64, last int32, writer, horizon string) (bool, error) {
	var later, spared, edited, replaced, journalled int
	var sparedSum, replacedSum int64
	if err := tx.QueryRow(ctx, fmt.Sprintf(`
		select * from (
			select count(*) filter (where source_file > $1), count(*) filter (where source_file <= $1),
				count(*) filter (where source_file is null or xmin <> $2::text::xid and source_file <= $1 and age(xmin) <= age($3::text::xid)),
				coalesce(sum(%[3]s) filter (where source_file <= $1), 0)
			from %[1]s
		) live, (
			select count(*) filter (where source_file <= $1), count(*), coalesce(sum(%[3]s) filter (where source_file <= $1), 0)
			from %[2]s where changed_file > $1
		) journal`, t.Live(), t.Journal(), keyHash(t)),
		pgtx.Once, last, writer, horizon).Scan(&later, &spared, &edited, &sparedSum, &replaced, &journalled, &replacedSum); err != nil {
		return false, err
	}
	m.live[t] = later + spared
	holds := edited == 0 && spared+replaced == count && sparedSum+replacedSum == keySum
	if !holds || later+journalled == 0 {
		return holds, nil
	}
	m.changed = append(m.changed, t)
	if m.touched == nil {
		m.touched = newKeyFilter()
	}
	rows, _ := tx.Query(ctx, fmt.Sprintf("select %s from %s where source_file > $1 union all select %[1]s from %[3]s where changed_file > $1",
		table.Names(t.Columns[:t.Entity.Width]), t.Live(), t.Journal()), pgtx.Once, pgx.QueryResultFormats{pgx.BinaryFormatCode}, last)
	defer rows.Close()
	for key := []byte{}; rows.Next(); key = key[:0] {
		key = table.AppendFields(key, rows.RawValues())
		m.touched.add(t.Entity.ID, string(key))
	}
	return rows.Err() == nil, rows.Err()
}

// skipKnown accounts for the records of a batch that the memo vouches for, as if
// their rows had been read and found equal. It returns the others.
func (f *Fill) skipKnown(ctx context.Context, file int32, b *Batch) (rest []record, skipped int, err error) {
	m, digests, seen := &f.memo, f.loader.space.bytes[:0], map[*table.Entity][]*family{}
	var own []*family
	var priced [][]byte
	places := map[*table.Table][][]byte{}
	for _, r := range b.inTurn() {
		digests, own = appendDigest(digests, b, r), own[:0]
		known := m.known.has(digest(digests[len(digests)-digestSize:]))
		steps := b.steps[r.first:r.end]
		for i := range steps {
			s, e := &steps[i], steps[i].Table.Entity
			if s.family.firstBy == 0 {
				s.family.firstBy, own = r.Position, append(own, s.family)
				known = known && e.Type == f.typ && !f.met.has(e.ID, s.family.key) && (m.touched == nil || !m.touched.has(e.ID, s.family.key))
			}
			if s.family.firstBy != r.Position || s.Verb != table.Upsert && s.Verb != table.Discard {
				m.spoilt, known = true, false
			} else if s.Verb == table.Upsert {
				m.rows[s.Table.ID]++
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
			if s.Verb == table.Upsert {
				f.compared[s.Table.ID]++
			}
			if s.Verb == table.Upsert && s.Table.BreaksTies {
				place := origin{file, int32(r.Line), int32(r.Position)}
				places[s.Table] = append(places[s.Table], appendOrigin(slices.Clone(b.data[s.Start:s.KeyEnd]), place))
			}
			if s.Table.Foreign && f.loader.NotePrices {
				priced = append(priced, b.data[s.Start:s.KeyEnd])
			}
		}
		for _, family := range own {
			f.met.add(family.entity.ID, family.key)
			seen[family.entity] = append(seen[family.entity], family)
		}
	}

	f.loader.space.bytes = digests
	if m.records += len(digests) / digestSize; !m.spoilt && m.records <= mostDigests && len(digests) > 0 {
		err = f.session.copy(ctx, toDigests, 1, func(row []byte, _ int) ([]byte, error) {
			return table.AppendBytes(table.AppendInt(row, f.file), digests), nil
		})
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
		err = f.notePlaces(ctx, places)
	}
	if err == nil {
		err = f.loader.notePrices(ctx, file, priced)
	}
	return rest, skipped, err
}

// leaveMemo replaces the last fill's memo. A retailer's trigger may store
// something other than what was sent, so with one there is none.
func (f *Fill) leaveMemo(ctx context.Context) error {
	m := &f.memo
	var batch pgx.Batch
	batch.Queue("delete from dimp.fill_memo where type = $1", f.typ)
	if !m.spoilt && m.records > 0 && m.records <= mostDigests && f.IsWhole() {
		counts, keySums, err := f.census(ctx)
		if err != nil {
			return err
		}
		batch.Queue(`
			insert into dimp.fill_memo (type, shape, first_file, last_file, records, counts, key_sums, writer, horizon)
			select $1, $2, $3, $4, $5, $6, $7, '0', $8::text::xid8
			where not exists (select from pg_trigger where tgrelid = any($9::text[]::regclass[]) and not tgisinternal)`,
			f.typ, m.shape, f.file, f.lastFile, m.records, counts, keySums, m.horizon, liveNames(f.typ))
		// Under a savepoint, rows carry an ID that only a row can tell.
		batch.Queue("update dimp.fill_memo set writer = xmin::text::xid8 where type = $1", f.typ)
	}
	batch.Queue("delete from dimp.fill_digest where file_id not in (select first_file from dimp.fill_memo)")
	return f.session.tx.SendBatch(ctx, &batch).Close()
}

// census returns, for each table of the fill, its count of rows and the sum of
// the hashes of their keys. It reads only the tables that may have changed.
func (f *Fill) census(ctx context.Context) (counts []int, keySums []int64, _ error) {
	m := &f.memo
	for i, t := range tablesOf(f.typ) {
		var sum int64
		switch {
		case m.rows[t.ID] == 0:
		case m.known != nil && f.isStaging(t.Entity) && !f.staged[t.ID] && !slices.Contains(m.changed, t):
			sum = m.keySums[i]
		default:
			query := fmt.Sprintf("select coalesce(sum(%s), 0) from %s", keyHash(t), t.Live())
			if err := f.session.tx.QueryRow(ctx, query).Scan(&sum); err != nil {
				return nil, nil, err
			}
		}
		counts = append(counts, m.rows[t.ID])
		keySums = append(keySums, sum)
	}
	return counts, keySums, nil
}
