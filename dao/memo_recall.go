package dao

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/span"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// recall loads the digests of the last memo, but for those of records that have
// been touched since, or that it could not remember.
//
// Every stored record is in the memo or has been touched. So the records that
// the fill may have to delete are the touched ones, and those of the memo that
// are not skipped. Their keys are gathered in a table, doubtful, for each entity.
func (f *Fill) recall(ctx context.Context) (err error) {
	m := f.memo
	spoilt := newKeyFilter()
	if err := f.findTouched(ctx, spoilt); err != nil {
		return err
	}
	err = f.eachLastBlock(ctx, false, func(block []byte) error {
		for e := range entriesIn(block) {
			spoilt.add(e.entity().ID, string(e.key()))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if m.known, err = span.NewSet(m.last.Records); err != nil {
		return err
	}
	if slices.ContainsFunc(tablesOf(f.typ), func(t *table.Table) bool { return t.BreaksTies }) {
		m.skippedAt = make([]origin, m.known.Slots())
	}
	return f.eachLastBlock(ctx, true, func(block []byte) error {
		for e := range entriesIn(block) {
			if !spoilt.hasBytes(e.entity().ID, e.key()) {
				m.known.Add(e.digest())
			}
		}
		return nil
	})
}

// eachLastBlock reads the last memo's entries, a block at a time. visit may use
// the session, and must not keep the block.
func (f *Fill) eachLastBlock(ctx context.Context, remembered bool, visit func(block []byte) error) error {
	if err := f.session.wait(); err != nil {
		return err
	}
	tx := f.session.tx
	rows, _ := tx.Query(ctx, "select ctid::text from dimp.fill_digest where file_id = $1 and remembered = $2",
		f.memo.last.FirstFile, remembered)
	addresses, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	var block []byte
	for _, address := range addresses {
		if err := f.session.wait(); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, "select digests from dimp.fill_digest where ctid = $1::text::tid", address)
		block = block[:0]
		for rows.Next() {
			block = append(block, rows.RawValues()[0]...)
		}
		if err := rows.Err(); err != nil {
			return err
		}
		if err := visit(block); err != nil {
			return err
		}
	}
	return nil
}

// findTouched adds the keys of the records whose rows imports and undos have
// changed since the last memo to the doubtful ones, and to a filter.
func (f *Fill) findTouched(ctx context.Context, touched *keyFilter) error {
	tx, m := f.session.tx, f.memo
	rows, _ := tx.Query(ctx, `
		select distinct type from dimp.import_file
		where id > $1 and id < $2 and status in ('running', 'processed', 'partial', 'undone')`, m.last.LastFile, f.file)
	laterTypes, err := pgx.CollectRows(rows, pgx.RowTo[dto.Type])
	if err != nil {
		return err
	}
	for _, head := range headsOf(f.typ) {
		if err := f.session.run(ctx, createKeys(doubtfulOf(head), head)); err != nil {
			return err
		}
		key := table.Names(familyKey(head))
		for _, t := range head.Head().WithDescendants() {
			if !slices.ContainsFunc(laterTypes, t.IsWrittenBy) {
				continue
			}
			rows, _ := tx.Query(ctx, fmt.Sprintf(`
				with found as materialized (
					select true as is_live, %[1]s from %[2]s where %[3]s
					union all select false, %[1]s from %[4]s where changed_file > %[5]d
				), kept as (insert into %[6]s select %[1]s from found)
				table found`, key, t.Live(), m.last.isNew(), t.Journal(), m.last.LastFile, doubtfulOf(head)),
				pgtx.Once, pgx.QueryResultFormats{pgx.BinaryFormatCode})
			var found []byte
			for rows.Next() {
				fields := rows.RawValues()
				m.newRows[t] += int(fields[0][0])
				found = table.AppendFields(found[:0], fields[1:])
				touched.add(head.ID, string(found))
			}
			if err := rows.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}
