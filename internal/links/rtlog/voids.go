package rtlog

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// A post-void and its sale may come in either order. The table rtlog.void says which belong together. Searching for
// a sale is slow, so that is done only for the voids that a change of transactions bears on.

// voidsToLinkSQL takes the changed transactions. It returns those that void or once did, the voids that name one of them,
// and the voids whose guess of an earlier day is in doubt, since their own day has now had as low a number.
const voidsToLinkSQL = `
	with changed as (
		select * from unnest($1::text[], $2::text[]::date[], $3::text[], $4::text[], $5::boolean[])
			c(store_id, business_date, register, number, may_void)
	)
	select own.id from changed c, lateral (
		select id from rtlog.transaction t
		where (t.store_id, t.business_date, t.register, t.number) = (c.store_id, c.business_date, c.register, c.number)
		offset 0 -- makes PostgreSQL look each one up by its key
	) own
	where may_void
	union
	select naming.id from changed c, lateral (
		select id from rtlog.void where (voided_store, voided_register, voided_number) = (c.store_id, c.register, c.number)
		offset 0
	) naming
	union
	select id from rtlog.void v
	where business_date = any($2::text[]::date[]) and is_guess and exists (
		select from changed c
		where (c.store_id, c.business_date, c.register) = (v.voided_store, v.business_date, v.voided_register)
			and (length(c.number), c.number collate "C") <= (length(voided_number), voided_number))`

// linkVoids brings rtlog.void up to date with some transactions that have been stored or changed.
// It returns the IDs of the sales that may have been taken back by that, or may no longer be.
func linkVoids(ctx context.Context, tx pgx.Tx, changed []incoming) (saleIDs []int64, _ error) {
	var mayVoid []bool
	for _, t := range changed {
		mayVoid = append(mayVoid, t.VoidsNumber != "" || t.id != 0)
	}
	k := keysOf(changed)
	rows, _ := tx.Query(ctx, voidsToLinkSQL, k.stores, k.dates, k.registers, k.numbers, mayVoid)
	voidIDs, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil || len(voidIDs) == 0 {
		return nil, err
	}
	const unlink = "delete from rtlog.void where id = any($1)"
	const link = "insert into rtlog.void select * from rtlog.void_link where id = any($1)"
	for _, change := range []string{unlink, link} {
		rows, _ := tx.Query(ctx, `
			with void as (`+change+` returning *), revised as (
				update rtlog.day set revision = revision + 1
				where (store_id, business_date) in (select voided_store, voided_date from void where voided_id is not null)
			)
			select voided_id from void where voided_id is not null`, voidIDs)
		saleIDs, err = pgx.AppendRows(saleIDs, rows, pgx.RowTo[int64])
		if err != nil {
			return nil, err
		}
	}
	return saleIDs, nil
}

// followUp does what must follow once some transactions have been stored or changed.
func (l *Link) followUp(ctx context.Context, tx pgx.Tx, changed []incoming) error {
	saleIDs, err := linkVoids(ctx, tx, changed)
	if err != nil {
		return err
	}
	return l.tellOfTags(ctx, tx, changed, saleIDs)
}
