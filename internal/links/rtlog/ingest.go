package rtlog

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/xsd"
)

// Ingested counts transactions. Read is always Stored + Duplicates + Rejected.
type Ingested struct {
	Read       int `json:"read"`
	Stored     int `json:"stored"`
	Duplicates int `json:"duplicates"`
	Rejected   int `json:"rejected"`
	// Unmapped counts those of the stored that an export would keep back as things stand.
	Unmapped int `json:"unmapped"`
	// Broken counts the files that could not be read to their end.
	Broken int `json:"broken"`
	Faults
}

const (
	largestTransaction = 8 << 20
	batchSize          = 500
	batchBytes         = 4 << 20
)

// arrival is a transaction on its way into the database.
type arrival struct {
	*transaction
	line    int
	content []byte
	problem *string
}

// Ingest stores the transactions of a POSLog that are new, and adds to n. An
// error is never the file's fault.
func (l *Link) Ingest(ctx context.Context, name string, source io.Reader, n *Ingested) error {
	name = strings.ToValidUTF8(name, "?")
	var batch []arrival
	size, waiting := 0, map[string]bool{}
	flush := func() error {
		defer func() { batch, size = batch[:0], 0; clear(waiting) }()
		return l.store(ctx, name, batch, n)
	}
	var failure error
	broken := xsd.EachChild(source, "POSLog", largestTransaction, func(e *xsd.Element) bool {
		if !isARTS(e) && e.Name == "Transaction" || e.Name != "Transaction" && strings.EqualFold(e.Name, "Transaction") {
			n.Read, n.Rejected = n.Read+1, n.Rejected+1
			n.add(name, e.Line, "%s must be spelled Transaction, and be in an ARTS POSLog namespace", e.Name)
			return true
		} else if e.Name != "Transaction" {
			return true
		}
		t, fault := readTransaction(e)
		if n.Read++; fault != nil {
			n.Rejected++
			n.add(name, fault.Line, "%.300s: %s", t, fault.Message)
			return true
		}
		if waiting[t.String()] || len(batch) >= batchSize || size >= batchBytes {
			failure = flush()
		}
		a := arrival{transaction: t, line: e.Line}
		a.content, _ = json.Marshal(t) // it has nothing that could fail
		if _, err := l.mapping.apply(t); err != nil {
			a.problem = new(err.Error())
		}
		batch, size, waiting[t.String()] = append(batch, a), size+len(a.content), true
		return failure == nil
	})
	if failure == nil {
		failure = flush()
	}
	if fault, ok := errors.AsType[*xsd.Error](broken); ok {
		n.Broken++
		n.add(name, fault.Line, "%s", withoutCards(fault.Message))
		return failure
	}
	return errors.Join(failure, broken)
}

// store lets a transaction replace only one that is kept back, since that may be
// the till's correction of it.
func (l *Link) store(ctx context.Context, source string, batch []arrival, n *Ingested) error {
	if len(batch) == 0 {
		return nil
	}
	var stores, dates, registers, numbers, contents []string
	var digests [][]byte
	var problems []*string
	for _, a := range batch {
		digest := sha256.Sum256(a.content)
		stores, dates, registers, numbers = append(stores, a.Store), append(dates, a.Date), append(registers, a.Register), append(numbers, a.Number)
		contents, digests, problems = append(contents, string(a.content)), append(digests, digest[:16]), append(problems, a.problem)
	}
	var outcomes []string
	if err := pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) (err error) {
		// One batch at a time, so that each sees what the others have stored.
		if _, err := tx.Exec(ctx, "lock rtlog.day in exclusive mode"); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `
			with sent as (
				select s.*, case when t.digest is null or t.digest <> s.digest and t.problem is not null then 'stored' when t.digest = s.digest then 'same' else 'other' end as outcome
				from unnest($1::text[], $2::text[]::date[], $3::text[], $4::text[], $5::text[], $6::bytea[], $7::text[])
					with ordinality s(store_id, business_date, register, number, content, digest, problem, n)
				left join lateral (select digest, problem from rtlog.transaction t
					where (t.store_id, t.business_date, t.register, t.number) = (s.store_id, s.business_date, s.register, s.number) offset 0) t on true
			), days as (insert into rtlog.day select distinct store_id, business_date from sent on conflict do nothing), stored as (
				insert into rtlog.transaction as t (store_id, business_date, register, number, source, content, digest, problem)
				select store_id, business_date, register, number, $8, content::json, digest, problem from sent where outcome = 'stored' order by n
				on conflict (store_id, business_date, register, number) do update
				set source = excluded.source, content = excluded.content, digest = excluded.digest, problem = excluded.problem where t.file_id is null
			)
			select outcome from sent order by n`, stores, dates, registers, numbers, contents, digests, problems, source)
		outcomes, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	}); err != nil {
		return err
	}
	for i, a := range batch {
		switch outcomes[i] {
		case "same":
			n.Duplicates++
		case "other":
			n.Rejected++
			n.add(source, a.line, "%s is stored already, and differs from this one; if both are real, give this one a number of its own", a)
		default:
			if n.Stored++; a.problem != nil {
				n.Unmapped++
				l.Log.Warn("transaction kept back", "transaction", a.String(), "cause", *a.problem)
			}
		}
	}
	return nil
}

// ingestInbox takes the watched folder's files. One that is all in is removed
// and not archived, since it may hold cards' numbers.
func (l *Link) ingestInbox(ctx context.Context) (string, error) {
	stored := 0
	err := l.TakeFiles(ctx, l.Inbox, func(f *links.Taken) error {
		var n Ingested
		err := l.Ingest(ctx, f.Name, f, &n)
		if stored += n.Stored; err != nil || n.Broken > 0 && f.MayBeArriving() {
			return err
		} else if n.ErrorCount == 0 {
			return f.Remove()
		}
		l.Bell.Raise(ctx, alarm.Alarm{Kind: "rtlog_rejected", Subject: fmt.Sprint(f.Entry), Message: fmt.Sprintf(
			"%s has %s, and is in failed/ now; the first, at line %d: %s", f.Name, english.Plural(n.ErrorCount, "error", ""), n.Errors[0].Line, n.Errors[0].Message)})
		return f.MoveTo("failed")
	})
	return fmt.Sprint(stored, " new transactions"), err
}
