package rtlog

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// readerVersion goes up when the same XML may give other JSON than before, and so another digest.
const readerVersion = 1

// digestBytes is how much of a digest is stored.
const digestBytes = 16

// What becomes of a transaction that is sent.
const (
	outcomeStored    = "stored"
	outcomeDuplicate = "duplicate"
	outcomeRenewed   = "renewed" // a duplicate of one that an earlier release read, and that has not gone out
	outcomeConflict  = "conflict"
)

// judgeBatchSQL returns an outcome for each transaction, in order, and the ID of the row that has its identity, or 0.
// A transaction may replace only one that is kept back, since it may be the till's correction of that.
// An earlier release's digests are of other JSON, so there the time and the total must do.
const judgeBatchSQL = `
	select
		case
			when old.digest is null then 'stored'
			when old.digest = s.digest then 'duplicate'
			when old.problem is not null then 'stored'
			when old.reader = $8 or old.content ->> 'time' <> s.time then 'conflict'
			when old.file_id is null and coalesce(old.content ->> 'grand', s.grand) = s.grand then 'renewed'
			when coalesce(old.content ->> 'grand', '') = s.grand then 'duplicate'
			else 'conflict'
		end, coalesce(old.id, 0)
	from unnest($1::text[], $2::text[]::date[], $3::text[], $4::text[], $5::bytea[], $6::text[], $7::text[])
		with ordinality s(store_id, business_date, register, number, digest, time, grand, n)
	left join lateral (
		select id, digest, problem, reader, file_id, content
		from rtlog.transaction t
		where (t.store_id, t.business_date, t.register, t.number) = (s.store_id, s.business_date, s.register, s.number)
		offset 0 -- makes PostgreSQL look each one up by its key, and never scan the table
	) old on true
	order by n`

type judged struct {
	Outcome string
	ID      int64
}

// keys has what identifies each of some transactions, as arrays for SQL.
type keys struct{ stores, dates, registers, numbers []string }

func keysOf(batch []incoming) (k keys) {
	for _, t := range batch {
		k.stores = append(k.stores, t.Store)
		k.dates = append(k.dates, t.Date)
		k.registers = append(k.registers, t.Register)
		k.numbers = append(k.numbers, t.Number)
	}
	return k
}

func judgeBatch(ctx context.Context, tx pgx.Tx, batch []incoming) ([]judged, error) {
	var times, totals []string
	var digests [][]byte
	for _, t := range batch {
		digests = append(digests, t.digest[:digestBytes])
		times = append(times, t.Time)
		total := ""
		if t.GrandTotal != nil && t.Kind == kindRetail { // an earlier release kept no other's
			total = t.GrandTotal.String()
		}
		totals = append(totals, total)
	}
	k := keysOf(batch)
	rows, _ := tx.Query(ctx, judgeBatchSQL, k.stores, k.dates, k.registers, k.numbers, digests, times, totals, readerVersion)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[judged])
}

// storeBatch stores the transactions that are new, and returns an outcome for each of the batch.
func (in *ingester) storeBatch(ctx context.Context, tx pgx.Tx, batch []incoming) ([]judged, error) {
	outcomes, err := judgeBatch(ctx, tx, batch)
	if err != nil {
		return nil, err
	}
	var added, stored []incoming
	for i, t := range batch {
		if outcomes[i].Outcome != outcomeStored && outcomes[i].Outcome != outcomeRenewed {
			continue
		}
		t.id = outcomes[i].ID
		stored = append(stored, t)
		if t.id == 0 {
			added = append(added, t)
		} else if err := in.replace(ctx, tx, t); err != nil {
			return nil, err
		}
	}
	if err := in.add(ctx, tx, added); err != nil {
		return nil, err
	}
	if err := keepOriginals(ctx, tx, stored); err != nil {
		return nil, err
	}
	return outcomes, in.link.followUp(ctx, tx, stored)
}

// replace overwrites a transaction that has not gone out. No export is recorded meanwhile, since rtlog.day is locked.
func (in *ingester) replace(ctx context.Context, tx pgx.Tx, t incoming) error {
	_, err := tx.Exec(ctx, `
		with outdated as (
			delete from rtlog.original where (store_id, business_date, register, number) = ($1, $2, $3, $4)
		)
		update rtlog.transaction
		set source = $5, content = $6, digest = $7, problem = $8, currency = $9, takings = $10, reader = $11
		where (store_id, business_date, register, number) = ($1, $2, $3, $4)`,
		t.Store, t.day(), t.Register, t.Number,
		in.file, string(t.content), t.digest[:digestBytes], t.problem, t.Currency, t.takings().String(), readerVersion)
	return err
}

func (in *ingester) add(ctx context.Context, tx pgx.Tx, batch []incoming) error {
	columns := []string{
		"store_id", "business_date", "register", "number", "source", "content", "digest", "problem", "currency", "takings", "reader",
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"rtlog", "transaction"}, columns, pgx.CopyFromSlice(len(batch), func(i int) ([]any, error) {
		t := &batch[i]
		takings := t.takings()
		return []any{
			t.Store, t.day(), t.Register, t.Number, in.file, t.content, t.digest[:digestBytes], t.problem, t.Currency,
			pgtype.Numeric{Int: takings.Coefficient(), Exp: takings.Exponent(), Valid: true}, readerVersion,
		}, nil
	}))
	return err
}

func keepOriginals(ctx context.Context, tx pgx.Tx, batch []incoming) error {
	batch = slices.DeleteFunc(slices.Clone(batch), func(t incoming) bool { return t.original.xml == nil })
	columns := []string{"store_id", "business_date", "register", "number", "xml", "customers", "staff"}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"rtlog", "original"}, columns, pgx.CopyFromSlice(len(batch), func(i int) ([]any, error) {
		t := &batch[i]
		return []any{t.Store, t.day(), t.Register, t.Number, t.original.xml, t.original.customers, t.original.staff}, nil
	}))
	return err
}

// changeTransactions runs work that stores or changes some transactions, and notes that their days' totals may change.
func (l *Link) changeTransactions(ctx context.Context, batch []incoming, work func(pgx.Tx) error) error {
	k := keysOf(batch)
	const reviseDays = `
		insert into rtlog.day as d (store_id, business_date, revision)
		select distinct *, 1 from unnest($1::text[], $2::text[]::date[])
		on conflict (business_date, store_id) do update set revision = d.revision + 1`
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		// One batch at a time, so that each sees what the others have stored.
		if _, err := tx.Exec(ctx, "lock rtlog.day in exclusive mode"); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, reviseDays, k.stores, k.dates); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		return keptBackCheck.Run(ctx, tx)
	})
}
