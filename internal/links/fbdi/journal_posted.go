package fbdi

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links/rtlog"
)

// The record of what a ledger has had of each store's day. A ledger is known by the folder that leads to it.

// ledgerDay is what a ledger has of one store's day.
type ledgerDay struct {
	postings []posting
	journals int
	// otherFolder is another ledger's that has had the day, if there is one.
	otherFolder string
	// inDoubt is set if it may have had journals that a restore has lost the record of.
	inDoubt bool
}

func (d *dayDelivery) ledgerHas(ctx context.Context, storeID string) (has ledgerDay, err error) {
	_, seconds := time.Now().In(d.Zone).Zone()
	offset := time.Duration(seconds) * time.Second
	err = d.Pool.QueryRow(ctx, `
		with sent as (
			select p.*, target from fbdi.posted p join fbdi.run r on r.id = p.run_id
			where (store_id, business_date) = ($1, $2) and state not in ('started', 'failed')
		), summed as (
			select currency, role, max(description) as description, sum(debit) as debit
			from sent where target = $3 group by 1, 2 order by 1, 2
		)
		select (select json_agg(summed) from summed),
			(select count(distinct run_id) from sent where target = $3),
			(select coalesce(max(target), '') from sent where target <> $3),
			exists (
				select from dimp.installation
				where $2::date + $4::interval < restored_at at time zone $5::interval and not exists (
					select from fbdi.journalled where (store_id, business_date) = ($1, $2) and at > restored_at))`,
		storeID, d.day, canonical(d.Out), d.DayEndsAfter, offset).Scan(&has.postings, &has.journals, &has.otherFolder, &has.inDoubt)
	return has, err
}

// savePostings records what a run changes, by store.
func (d *dayDelivery) savePostings(ctx context.Context, runID int64, changes map[string][]posting) error {
	batch := &pgx.Batch{} // which is one transaction
	batch.Queue("delete from fbdi.posted where run_id = $1", runID)
	batch.Queue("update fbdi.run set settings = $2 where id = $1", runID, d.settings)
	for storeID, postings := range changes {
		for _, p := range postings {
			batch.Queue("insert into fbdi.posted values ($1, $2, $3, $4, $5, $6, $7)",
				runID, storeID, d.day, p.Currency, p.Role, p.Description, p.Debit)
		}
	}
	return d.Pool.SendBatch(ctx, batch).Close()
}

func (d *dayDelivery) markJournalled(ctx context.Context) error {
	for _, totals := range d.ready {
		_, err := d.Pool.Exec(ctx, `
			insert into fbdi.journalled (store_id, business_date, target, revision, transactions) values ($1, $2, $3, $4, $5)
			on conflict (business_date, store_id, target) do update set revision = $4, transactions = $5, at = now()`,
			totals.StoreID, d.day, canonical(d.Out), totals.Revision, totals.Transactions)
		if err != nil {
			return err
		}
	}
	return nil
}

// adoptOldRun deals with a day that was delivered by a release that recorded no postings.
// It takes the last such run to each folder to have sent the whole day, as that stood when it started.
func (d *dayDelivery) adoptOldRun(ctx context.Context, stores []rtlog.StoreTotals) error {
	runs, err := queryRuns(ctx, d.Pool, `
		select distinct on (target) * from fbdi.run
		where (kind, name) = ($1, $2) and state not in ('started', 'failed')
		order by target, id desc`, kindJournal, d.name())
	if err != nil {
		return err
	}
	for _, r := range runs {
		if r.Settings != "" {
			continue
		}
		sent := map[string][]posting{}
		for _, store := range stores {
			then, err := d.Sales.TotalsAt(ctx, store.StoreID, d.day, r.StartedAt)
			if err := cmp.Or(err, then.Fault); err != nil {
				return fmt.Errorf("what run %d delivered cannot be worked out: %w", r.ID, err)
			}
			sent[store.StoreID] = postingsOf(then)
		}
		if err := d.savePostings(ctx, r.ID, sent); err != nil {
			return err
		}
	}
	return nil
}
