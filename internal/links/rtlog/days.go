package rtlog

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Day is one store's business day.
type Day struct {
	Date         string `json:"date"`
	StoreID      string `json:"store_id"`
	Transactions int    `json:"transactions"`
	Exported     int    `json:"exported"`
	KeptBack     int    `json:"kept_back"`
	Files        int    `json:"files"`
	Consumed     int    `json:"consumed"`
	Closed       bool   `json:"closed"`
	// Reopened is set if it was closed, and more has gone out since.
	Reopened bool `json:"reopened"`
	// Rejected counts the transactions that were not stored, and so are not among Transactions.
	Rejected int `json:"rejected"`
	// PostVoided counts those that another has taken back. Journalled counts the others, as far as the ledger has them.
	PostVoided int `json:"post_voided"`
	Journalled int `json:"journalled"`
	// UnmatchedVoids counts the post-voids whose sale has not come.
	UnmatchedVoids int        `json:"unmatched_voids"`
	Money          []DayMoney `json:"money"`
}

// DayMoney is the money of a day's transactions in one currency: the tenders of sales and returns, and what
// was paid in and out. Once all has gone out, TakenIn equals Exported, and also PostVoided plus Journalled.
type DayMoney struct {
	Currency   string `json:"currency"`
	TakenIn    string `json:"taken_in"`
	Exported   string `json:"exported"`
	KeptBack   string `json:"kept_back"`
	Rejected   string `json:"rejected"`
	PostVoided string `json:"post_voided"`
	Journalled string `json:"journalled"`
}

// moneySQL is a list of DayMoney for the day d. Where a day has gone to several ledgers' folders, the latest counts.
// The journal's tenders include what the tills' counts were over or short, which is taken off again here.
const moneySQL = `
	with part as (
		select currency, takings as taken_in, case when file_id is not null then takings end as exported,
			case when problem is not null then takings end as kept_back, null::numeric as rejected,
			case when exists (select from rtlog.void where voided_id = t.id) then takings end as post_voided, null::numeric as journalled
		from rtlog.transaction t where (store_id, business_date) = (d.store_id, d.business_date) and takings <> 0
		union all
		select currency, null, null, null, takings, null, null
		from rtlog.reject where (store_id, business_date) = (d.store_id, d.business_date) and takings <> 0
		union all
		select currency, null, null, null, null, null, debit
		from fbdi.posted p join fbdi.run r on r.id = p.run_id
		where (store_id, business_date) = (d.store_id, d.business_date) and r.target = journal.target
			and state not in ('started', 'failed') and (starts_with(role, 'tender.') or role = 'over_short')
	), summed as (
		select coalesce(nullif(currency, ''), (select max(currency) from part)) as currency,
			rtlog.money(sum(taken_in)) as taken_in, rtlog.money(sum(exported)) as exported, rtlog.money(sum(kept_back)) as kept_back,
			rtlog.money(sum(rejected)) as rejected, rtlog.money(sum(post_voided)) as post_voided, rtlog.money(sum(journalled)) as journalled
		from part group by 1 order by 1
	)
	select coalesce(json_agg(summed), '[]') from summed`

// Days returns the store days, the newest first. A day is closed if its latest file closes it.
func (l *Link) Days(ctx context.Context, limit, offset int) ([]Day, error) {
	rows, _ := l.Pool.Query(ctx, `
		select business_date::text, store_id, transactions.*, files.*,
			(select count(*) from rtlog.reject where (store_id, business_date) = (d.store_id, d.business_date) and not is_break),
			(select count(distinct voided_id) from rtlog.void where (voided_store, voided_date) = (d.store_id, d.business_date)),
			coalesce(journal.transactions, 0),
			(select count(*) from rtlog.void where (store_id, business_date) = (d.store_id, d.business_date) and voided_id is null),
			(`+moneySQL+`)
		from (select * from rtlog.day order by business_date desc, store_id limit $1 offset $2) d
			left join lateral (
				select target, transactions from fbdi.journalled
				where (store_id, business_date) = (d.store_id, d.business_date)
				order by at desc limit 1
			) journal on true,
			lateral (
				select count(*), count(file_id), count(problem)
				from rtlog.transaction
				where (store_id, business_date) = (d.store_id, d.business_date)
			) transactions,
			lateral (
				select count(*),
					count(*) filter (where state = 'consumed'),
					coalesce((array_agg(closes_day order by id desc))[1], false),
					coalesce(max(id) filter (where closes_day) < max(id), false)
				from rtlog.file left join rtlog.delivery using (name)
				where (store_id, business_date) = (d.store_id, d.business_date)
			) files
		order by 1 desc, 2`, limit, offset)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Day])
}

// Problem is a transaction that is kept back.
type Problem struct {
	StoreID  string `json:"store_id"`
	Date     string `json:"date"`
	Register string `json:"register"`
	Number   string `json:"number"`
	Source   string `json:"source"`
	Cause    string `json:"cause"`
}

// Problems returns the transactions that are kept back, the oldest first.
func (l *Link) Problems(ctx context.Context, limit, offset int) ([]Problem, error) {
	rows, _ := l.Pool.Query(ctx, `
		select store_id, business_date::text, register, number, source, problem
		from rtlog.transaction
		where file_id is null and problem is not null
		order by id
		limit $1 offset $2`, limit, offset)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Problem])
}
