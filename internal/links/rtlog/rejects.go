package rtlog

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
)

// The table rtlog.reject has the transactions that were rejected at intake. A row
// stays until its transaction is stored, from whatever source.

// reject is a row of rtlog.reject. A part of the identity that could not be read is empty.
type reject struct {
	Line     int    `json:"line"`
	Cause    string `json:"cause"`
	Store    string `json:"store_id,omitempty"`
	Date     string `json:"business_date,omitempty"`
	Register string `json:"register,omitempty"`
	Number   string `json:"number,omitempty"`
	Time     string `json:"ended_at,omitempty"`
	IsBreak  bool   `json:"is_break"`
	// Content is set for a sound transaction whose number was taken.
	Content json.RawMessage `json:"content,omitempty"`

	Currency  string   `json:"currency"`
	Takings   amount   `json:"takings"`
	XML       string   `json:"xml,omitempty"`
	Customers []string `json:"customers"`
	Staff     []string `json:"staff"`
}

func newReject(t *transaction, kept original, line int, cause string) reject {
	ifSound := func(text string) string {
		if len(text) > maxIdentityBytes {
			return ""
		}
		return text
	}
	r := reject{Line: line, Cause: cause, Store: ifSound(t.Store), Register: ifSound(t.Register), Number: ifSound(t.Number)}
	r.Currency, r.Takings = ifSound(t.Currency), t.takings()
	r.XML, r.Customers, r.Staff = string(kept.xml), kept.customers, kept.staff
	if date, err := time.Parse(time.DateOnly, t.Date); err == nil && date.Year() >= 1 {
		r.Date = t.Date
	}
	if _, err := wallClock(t.Time, time.UTC); err == nil {
		r.Time = ifSound(t.Time)
	}
	return r
}

// addRejectsSQL leaves out the rejects that are spoilt copies of stored transactions.
const addRejectsSQL = `
	with r as (
		select * from jsonb_to_recordset($2) r(line integer, cause text, store_id text, business_date date, register text, number text,
			ended_at text, is_break boolean, content jsonb, currency text, takings numeric, xml text, customers text[], staff text[])
	), of_same_time as materialized ( -- reads each register's day once, however many rejects it has
		select t.content::jsonb - 'number' as content
		from (select store_id, business_date, register, array_agg(ended_at) as times from r where content is not null group by 1, 2, 3) d
		join rtlog.transaction t using (store_id, business_date, register)
		where t.content ->> 'time' = any(times)
	)
	insert into rtlog.reject (source, line, cause, store_id, business_date, register, number, ended_at, likeness, is_break,
		currency, takings, xml, customers, staff)
	select $1, line, cause, store_id, business_date, register, number, ended_at, md5((content - 'number')::text), is_break,
		currency, takings, xml, customers, staff
	from r
	where case
		when is_break then true
		when content is null then not exists (
			select from rtlog.transaction t
			where (t.store_id, t.business_date, t.register, t.number) = (r.store_id, r.business_date, r.register, r.number)
				and (r.ended_at is null or r.ended_at = t.content ->> 'time'))
		else content - 'number' not in (select content from of_same_time)
	end
	on conflict do nothing`

// sameTransaction is the condition that the reject r and the JSON of a transaction, c, are one transaction.
// If the reject lacks one of the four parts of an identity, its time must make up for that.
// The first line follows from the rest, and lets PostgreSQL use its indexes.
const sameTransaction = `
	(r.number = c ->> 'number' or r.ended_at = c ->> 'time')
	and case
		when r.likeness is not null then r.ended_at = c ->> 'time' and r.likeness = md5((c - 'number')::text)
		when num_nulls(r.store_id, r.business_date, r.register, r.number) = 0 then true
		else num_nulls(r.store_id, r.business_date, r.register, r.number) = 1 and r.ended_at = c ->> 'time'
	end
	and (r.store_id is null or r.store_id = c ->> 'store')
	and (r.business_date is null or r.business_date = (c ->> 'date')::date)
	and (r.register is null or r.register = c ->> 'register')
	and (r.number is null or r.number = c ->> 'number' or r.likeness is not null)`

// settleRejects adds the rejects of a batch, and removes those that its stored transactions make good.
// It returns the breaks that came after one of those transactions.
func (in *ingester) settleRejects(ctx context.Context, tx pgx.Tx, rejects []reject, stored [][]byte) (breaksReached []int64, _ error) {
	if len(rejects) > 0 && in.retriesReject == 0 {
		if _, err := tx.Exec(ctx, addRejectsSQL, in.file, rejects); err != nil {
			return nil, err
		}
	}
	var anyReject bool
	if err := tx.QueryRow(ctx, "select exists (select from rtlog.reject)").Scan(&anyReject); err != nil || !anyReject {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `
		with found as (
			select r.id, r.is_break from rtlog.reject r, unnest($1::text[]::jsonb[]) c where `+sameTransaction+`
			union
			select id, false from rtlog.reject where id = $2 and cardinality($1::text[]) > 0
		), mended as (
			delete from rtlog.reject where id in (select id from found where not is_break)
		)
		select id, is_break from found`, stored, in.retriesReject)
	var id int64
	var isBreak bool
	found, err := pgx.ForEachRow(rows, []any{&id, &isBreak}, func() error {
		if isBreak {
			breaksReached = append(breaksReached, id)
		}
		return nil
	})
	if err != nil || found.RowsAffected() == 0 && len(rejects) == 0 {
		return nil, err
	}
	return breaksReached, rejectedCheck.Run(ctx, tx)
}

// recordBreak notes that the POSLog broke off, so that whatever came after its last transaction is missing.
func (in *ingester) recordBreak(ctx context.Context) error {
	r := newReject(cmp.Or(in.last, &transaction{}), original{}, in.breakFault.Line, in.breakFault.Message)
	r.IsBreak = true
	r.Takings = amount{} // those of the last transaction are not missing
	return in.changeRejects(ctx, addRejectsSQL, in.file, []reject{r})
}

// forgetBreaks is for a POSLog that was read to its end. It has all that was missing from
// the earlier ones which broke off after one of its transactions.
func (in *ingester) forgetBreaks(ctx context.Context) error {
	if len(in.breaksReached) == 0 {
		return nil
	}
	return in.changeRejects(ctx, "delete from rtlog.reject where id = any($1)", in.breaksReached)
}

func (in *ingester) changeRejects(ctx context.Context, sql string, args ...any) error {
	return pgx.BeginFunc(ctx, in.link.Pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, sql, args...); err != nil {
			return err
		}
		return rejectedCheck.Run(ctx, tx)
	})
}

// Rejects returns the transactions that were rejected and have not come since, the newest first.
func (l *Link) Rejects(ctx context.Context, limit, offset int) ([]Fault, error) {
	rows, _ := l.Pool.Query(ctx, "select source, line, cause from rtlog.reject order by id desc limit $1 offset $2", limit, offset)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Fault])
}
