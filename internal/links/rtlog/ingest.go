package rtlog

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/store/erasure"
	"github.com/dimp/dimp/xsd"
)

// Ingested counts transactions. Read is always Stored + Duplicates + Rejected.
type Ingested struct {
	Read       int `json:"read"`
	Stored     int `json:"stored"`
	Duplicates int `json:"duplicates"`
	Rejected   int `json:"rejected"`
	// Unmapped counts the stored transactions that an export would keep back, with the present codes.
	Unmapped int `json:"unmapped"`
	// Broken counts the files that could not be read to their end.
	Broken int `json:"broken"`
	Faults
}

const (
	maxTransactionBytes = 8 << 20 // of XML
	// Transactions go to the database, and come from it, this many at a time.
	batchSize = 500
	// A batch of large transactions is stored sooner, once it has this much JSON.
	batchBytes = 4 << 20
)

// incoming is a transaction on its way into the database.
type incoming struct {
	*transaction
	line    int
	content []byte            // as JSON
	digest  [sha256.Size]byte // of the JSON of all that the till said
	problem *string           // why it cannot be mapped, or nil
}

// ingester is one call of Ingest.
type ingester struct {
	link   *Link
	file   string
	counts *Ingested
	erased *erasure.Index

	batch        []incoming
	contentBytes int
	inBatch      map[string]bool // by transaction.String
	rejects      []reject        // not yet stored

	// last is the latest transaction that was read without a fault.
	last *transaction
	// breakFault is set if the POSLog could not be read to its end.
	breakFault *Fault
	// breaksReached are the breaks in rtlog.reject that came after one of this POSLog's transactions.
	breaksReached []int64
}

func (l *Link) newIngester(name string, counts *Ingested) *ingester {
	return &ingester{link: l, file: database.Text(name), counts: counts, inBatch: map[string]bool{}}
}

// Ingest stores the transactions of a POSLog that are new, and adds to counts. What is
// wrong with the file goes into counts too: an error is never the file's fault.
func (l *Link) Ingest(ctx context.Context, name string, source io.Reader, counts *Ingested) error {
	in := l.newIngester(name, counts)
	if err := in.read(ctx, source); err != nil || in.breakFault == nil {
		return err
	}
	return in.recordBreak(ctx)
}

func (in *ingester) read(ctx context.Context, source io.Reader) error {
	erasures, err := erasure.Load(ctx, in.link.Pool, in.link.DataDir)
	if err != nil {
		return err
	}
	in.erased = erasures.Index()

	var storeErr error
	readErr := xsd.EachChild(source, "POSLog", maxTransactionBytes, func(e *xsd.Element) bool {
		storeErr = in.take(ctx, e)
		return storeErr == nil
	})
	if storeErr == nil { // the transactions before a break in the file are good
		storeErr = in.flush(ctx)
	}
	if fault, ok := errors.AsType[*xsd.Error](readErr); ok {
		in.breakFault = &Fault{Line: fault.Line, Message: maskCards(fault.Message)}
		in.counts.Broken++
		in.counts.add(in.file, fault.Line, "%s", in.breakFault.Message)
		return storeErr
	}
	if err := errors.Join(storeErr, readErr); err != nil {
		return err
	}
	return in.forgetBreaks(ctx)
}

// reject counts a transaction as rejected, and keeps it for the next flush.
func (in *ingester) reject(r reject) {
	in.counts.Rejected++
	in.counts.add(in.file, r.Line, "%s", r.Cause)
	in.rejects = append(in.rejects, r)
}

// take adds a child of the POSLog to the batch, if it is a sound transaction.
func (in *ingester) take(ctx context.Context, e *xsd.Element) error {
	if !strings.EqualFold(e.Name, "Transaction") {
		return nil
	}
	if len(in.rejects) >= batchSize {
		if err := in.flush(ctx); err != nil {
			return err
		}
	}
	in.counts.Read++
	t, fault := readTransaction(e)
	if e.Name != "Transaction" || !isARTS(e) {
		in.reject(newReject(t, e.Line, e.Name+" must be spelled Transaction, and be in an ARTS POSLog namespace"))
		return nil
	}
	if fault != nil {
		in.reject(newReject(t, fault.Line, fmt.Sprintf("%.300s: %s", t, fault.Message)))
		return nil
	}
	in.last = t
	content, err := json.Marshal(t)
	if err != nil {
		return err
	}
	next := incoming{transaction: t, line: e.Line, content: content, digest: sha256.Sum256(content)}
	if in.dropErased(t) {
		next.content, err = json.Marshal(t)
		if err != nil {
			return err
		}
	}
	if _, err := in.link.mapping.apply(t); err != nil {
		next.problem = new(err.Error())
	}

	// One statement cannot store a transaction twice, so a repeat starts a new batch.
	identity := t.String()
	if in.inBatch[identity] || len(in.batch) >= batchSize || in.contentBytes >= batchBytes {
		if err := in.flush(ctx); err != nil {
			return err
		}
	}
	in.batch = append(in.batch, next)
	in.contentBytes += len(content)
	in.inBatch[identity] = true
	return nil
}

// flush stores the batch, and the rejects that have come with it.
func (in *ingester) flush(ctx context.Context) error {
	if len(in.batch) == 0 && len(in.rejects) == 0 {
		return nil
	}
	storedBefore := in.counts.Stored
	err := pgx.BeginFunc(ctx, in.link.Pool, func(tx pgx.Tx) error {
		outcomes, err := in.storeBatch(ctx, tx)
		if err != nil {
			return err
		}
		stored := in.countOutcomes(outcomes)
		if err := keptBackCheck.Run(ctx, tx); err != nil {
			return err
		}
		return in.settleRejects(ctx, tx, stored)
	})
	if err != nil {
		in.counts.Stored = storedBefore
		return err
	}
	in.batch = in.batch[:0]
	in.rejects = nil
	in.contentBytes = 0
	clear(in.inBatch)
	return nil
}

// countOutcomes counts what became of each transaction of the batch. It returns the JSON of those that the database has.
func (in *ingester) countOutcomes(outcomes []string) (stored []string) {
	for i, t := range in.batch {
		switch outcomes[i] {
		case "conflict":
			cause := t.String() + " is stored already, and differs from this one; if both are real, give this one a number of its own"
			r := newReject(t.transaction, t.line, cause)
			r.Content = t.content
			in.reject(r)
			continue
		case "duplicate":
			in.counts.Duplicates++
		default:
			in.counts.Stored++
			if t.problem != nil {
				in.counts.Unmapped++
				in.link.Log.Warn("transaction kept back", "transaction", t.String(), "cause", *t.problem)
			}
		}
		stored = append(stored, string(t.content))
	}
	return stored
}

// storeBatchSQL stores transactions, and returns an outcome for each, in order. A transaction
// may replace only one that is kept back, since it may be the till's correction of that.
const storeBatchSQL = `
	with sent as (
		select s.*,
			case
				when old.digest is null then 'stored'
				when old.digest = s.digest then 'duplicate'
				when old.problem is not null then 'stored'
				else 'conflict'
			end as outcome
		from unnest($1::text[], $2::text[]::date[], $3::text[], $4::text[], $5::text[], $6::bytea[], $7::text[])
			with ordinality s(store_id, business_date, register, number, content, digest, problem, n)
		left join lateral (
			select digest, problem
			from rtlog.transaction t
			where (t.store_id, t.business_date, t.register, t.number) = (s.store_id, s.business_date, s.register, s.number)
			offset 0 -- makes PostgreSQL look each one up by its key, and never scan the table
		) old on true
	), days as (
		insert into rtlog.day
		select distinct store_id, business_date from sent
		on conflict do nothing
	), stored as (
		insert into rtlog.transaction as t (store_id, business_date, register, number, source, content, digest, problem)
		select store_id, business_date, register, number, $8, content::json, digest, problem
		from sent
		where outcome = 'stored'
		order by n
		on conflict (store_id, business_date, register, number) do update
		set source = excluded.source, content = excluded.content, digest = excluded.digest, problem = excluded.problem
		where t.file_id is null
	)
	select outcome from sent order by n`

func (in *ingester) storeBatch(ctx context.Context, tx pgx.Tx) (outcomes []string, _ error) {
	var stores, dates, registers, numbers, contents []string
	var digests [][]byte
	var problems []*string
	for _, t := range in.batch {
		stores = append(stores, t.Store)
		dates = append(dates, t.Date)
		registers = append(registers, t.Register)
		numbers = append(numbers, t.Number)
		contents = append(contents, string(t.content))
		digests = append(digests, t.digest[:16])
		problems = append(problems, t.problem)
	}
	// One batch at a time, so that each sees what the others have stored.
	if _, err := tx.Exec(ctx, "lock rtlog.day in exclusive mode"); err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, storeBatchSQL, stores, dates, registers, numbers, contents, digests, problems, in.file)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
