package dao

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/span"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/table"
)

// A fill leaves a memo: the key of each of its records, and the digest of that
// record's bytes. The next fill skips a record with the same bytes, unparsed, if
// nothing has touched its rows since.
//
// Skipping is a bet that can only cost time. If it turns out wrong, Finish returns
// ErrCannotSkip, and the fill runs again and skips nothing. That happens if
//   - someone has edited the tables by hand (census.go);
//   - the key of a skipped record came in another record too (memo_settle.go);
//   - the result depends on where the batches end (memo_entries.go).

// ErrCannotSkip says to roll the fill back, and to run it again without skipping.
var ErrCannotSkip = errors.New("the records that were skipped must be compared after all")

// memo is the one that a fill is making, with what it has from the last.
type memo struct {
	shape string
	// horizon is a transaction ID. When the fill began, all below it had ended.
	horizon string
	census  *censusTaker
	entries entryWriter

	last  *lastMemo // nil if there is none to skip by
	known *span.Set
	// newRows counts, by table, the rows that were found to be newer than the last memo.
	newRows map[*table.Table]int

	skipped int
	// skippedAt has the place of each skipped record, by its slot in known. It is
	// kept only for a type that has ties.
	skippedAt []origin
	// amended has the keys of the records that amendments have come for.
	amended *keyFilter
	// batchesMatter is set if a record has followed an amendment of itself.
	batchesMatter bool
}

// lastMemo is a row of dimp.fill_memo.
type lastMemo struct {
	FirstFile, LastFile int32
	Records             int
	// For each table of the type: its rows, and the sum of the hashes of their keys.
	Counts  []int
	KeySums []int64
	// Writer is the ID under which that fill wrote its rows.
	Writer, Horizon string
}

// isNew is the condition that a row was written after that fill.
func (m *lastMemo) isNew() string {
	return fmt.Sprintf("(xmin <> '%s'::xid and age(xmin) <= (select age('%s'::xid)))", m.Writer, m.Horizon)
}

// Remember makes the fill leave a memo. If skip is set, it returns the digests of the
// records to skip, or nil. They are good until Close. Call it before the first Add.
// uncommitted is what the transaction has done before the fill.
func (f *Fill) Remember(ctx context.Context, skip bool, uncommitted history.Work) (*span.Set, error) {
	m, err := newMemo(ctx, f.session.tx, f.typ)
	if err != nil || m == nil {
		return nil, err
	}
	f.memo = m
	if skip {
		if err := m.readLast(ctx, f.session.tx, f.typ); err != nil {
			return nil, err
		}
	}
	m.census = takeCensus(ctx, f.session.tx, tablesOf(f.typ), m.last, uncommitted)
	if m.last == nil {
		return nil, nil
	}
	err = f.recall(ctx)
	return m.known, err
}

func (f *Fill) hasSkipped() bool { return f.memo != nil && f.memo.skipped > 0 }

func tablesOf(typ dto.Type) []*table.Table {
	return slices.DeleteFunc(slices.Clone(table.All), func(t *table.Table) bool { return t.Entity.Type != typ })
}

// headsOf returns the entities whose families are a type's records.
func headsOf(typ dto.Type) []*table.Entity {
	return slices.DeleteFunc(slices.Clone(table.Entities), func(e *table.Entity) bool { return e.Type != typ || e.Owner != nil })
}

// newMemo returns nil if the type's tables have a trigger or a rule, since that may
// store something other than what was sent.
//
// The memo's shape changes whenever someone alters the tables' columns, or the tax overlay.
func newMemo(ctx context.Context, tx pgx.Tx, typ dto.Type) (*memo, error) {
	var names []string
	for _, t := range tablesOf(typ) {
		names = append(names, t.Live())
	}
	if _, err := tx.Exec(ctx, "select pg_stat_clear_snapshot()"); err != nil {
		return nil, err
	}
	m := &memo{newRows: map[*table.Table]int{}}
	var triggered bool
	err := tx.QueryRow(ctx, `
		with tables as (select unnest($1::text[]::regclass[]) as oid),
		running as (
			select backend_xid as id from pg_stat_activity where datname = current_database()
			union all select transaction from pg_prepared_xacts where database = current_database())
		select
			exists (select from pg_trigger where tgrelid in (table tables) and not tgisinternal)
				or exists (select from pg_rewrite where ev_class in (table tables)),
			concat(
				(select string_agg(concat_ws(' ', attrelid, attnum, attname, atttypid), ';' order by attrelid, attnum)
					from pg_attribute where attrelid in (table tables) and attnum > 0),
				(select sum(hashtextextended(r::text, 0)) from dimp.tax_overlay r where $2)),
			(own::text::bigint - greatest(0, (select max(age(id)) from running) - age(own::xid)))::text
		from pg_current_xact_id() own`, names, typ == dto.ItemType).Scan(&triggered, &m.shape, &m.horizon)
	if err != nil || triggered {
		return nil, err
	}
	m.shape = fmt.Sprintf("%x", sha256.Sum256([]byte(m.shape)))
	return m, nil
}

// readLast reads the last fill's memo, unless that is of no use. After a restore,
// its own row is no longer from its transaction. And after a billion transactions,
// their IDs can no longer be compared.
func (m *memo) readLast(ctx context.Context, tx pgx.Tx, typ dto.Type) (err error) {
	rows, _ := tx.Query(ctx, `
		select first_file, last_file, records, counts, key_sums, writer::xid::text, horizon::xid::text from dimp.fill_memo
		where type = $1 and shape = $2 and cardinality(counts) = $3 and xmin = writer::xid
			and $4::text::numeric - horizon::text::numeric < 1e9`, typ, m.shape, len(tablesOf(typ)), m.horizon)
	m.last, err = pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[lastMemo])
	if errors.Is(err, pgx.ErrNoRows) {
		m.last, err = nil, nil
	}
	return err
}

// leaveMemo replaces the last fill's memo. Call it while the staged rows are still there.
func (f *Fill) leaveMemo(ctx context.Context) error {
	var batch pgx.Batch
	batch.Queue("delete from dimp.fill_memo where type = $1", f.typ)
	if m := f.memo; m != nil && m.entries.remembered > 0 && f.IsWhole() && m.census.wait() == nil {
		if err := f.flushEntries(ctx); err != nil {
			return err
		}
		counts, keySums, err := f.censusAfter(ctx)
		if err != nil {
			return err
		}
		batch.Queue(`
			insert into dimp.fill_memo (type, shape, first_file, last_file, records, skipped, counts, key_sums, writer, horizon)
			values ($1, $2, $3, $4, $5, $6, $7, $8, '0', $9::text::xid8)`,
			f.typ, m.shape, f.file, f.lastFile, m.entries.remembered, m.skipped, counts, keySums, m.horizon)
		// Under a savepoint, rows carry an ID that only a row can tell.
		batch.Queue("update dimp.fill_memo set writer = xmin::text::xid8 where type = $1", f.typ)
	}
	batch.Queue("delete from dimp.fill_digest where file_id not in (select first_file from dimp.fill_memo)")
	return f.session.tx.SendBatch(ctx, &batch).Close()
}

// close frees what a memo holds. A nil one holds nothing.
func (m *memo) close() {
	if m == nil {
		return
	}
	m.census.stop()
	m.known.Free()
	m.known = nil
}
