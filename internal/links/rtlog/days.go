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
}

// Days returns the store days, the newest first. A day is closed if its latest file closes it.
func (l *Link) Days(ctx context.Context, limit, offset int) ([]Day, error) {
	rows, _ := l.Pool.Query(ctx, `
		select business_date::text, store_id, transactions.*, files.*
		from (select * from rtlog.day order by business_date desc, store_id limit $1 offset $2) d,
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
