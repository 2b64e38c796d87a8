package rtlog

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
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
	// A batch of large transactions is stored sooner, once it has this much JSON and XML.
	batchBytes = 4 << 20
)

// incoming is a transaction on its way into the database.
type incoming struct {
	*transaction
	line     int
	content  []byte            // as JSON
	digest   [sha256.Size]byte // of the JSON of all that the till said
	problem  *string           // why it cannot be mapped, or nil
	original original
	id       int64 // set if it takes the place of a stored one
}

// ingester is one call of Ingest.
type ingester struct {
	link   *Link
	file   string
	counts *Ingested
	erased *erasure.Index
	masker masker
	// retriesReject is the ID of the reject that is being read again, or 0.
	retriesReject int64

	batch        []incoming
	contentBytes int
	inBatch      map[string]bool // by transaction.String
	rejects      []reject        // not yet stored
	// storing gives the outcome of the batch that is on its way to the database. It is nil if none is.
	storing chan storedBatch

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
	storeErr = errors.Join(storeErr, in.awaitBatch())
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

func (in *ingester) countReject(r reject) {
	in.counts.Rejected++
	in.counts.add(in.file, r.Line, "%s", r.Cause)
}

// take adds a child of the POSLog to the batch, if it is a sound transaction.
func (in *ingester) take(ctx context.Context, e *xsd.Element) error {
	isTransaction := strings.EqualFold(e.Name, "Transaction")
	if !isTransaction && !(element{Element: e}).hasAmount() {
		return nil
	}
	if len(in.rejects) >= batchSize {
		if err := in.flush(ctx); err != nil {
			return err
		}
	}
	in.counts.Read++
	kept := in.masker.keep(e)
	t, fault := readTransaction(e)
	if in.erased != nil && in.namesErased(kept, t.moment(in.link.Zone)) {
		kept = original{}
	}
	switch {
	case !isTransaction:
		fault = &xsd.Error{Line: e.Line, Message: e.Name + " has an amount, and is no Transaction; a POSLog must hold those directly"}
	case e.Name != "Transaction" || !isARTS(e):
		fault = &xsd.Error{Line: e.Line, Message: e.Name + " must be spelled Transaction, and be in an ARTS POSLog namespace"}
	case fault != nil:
		fault.Message = fmt.Sprintf("%.300s: %s", t, fault.Message)
	}
	if fault != nil {
		r := newReject(t, kept, fault.Line, fault.Message)
		in.countReject(r)
		in.rejects = append(in.rejects, r)
		return nil
	}
	in.last = t
	next, err := in.prepare(t, kept)
	if err != nil {
		return err
	}
	next.line = e.Line

	// One statement cannot store a transaction twice, so a repeat starts a new batch.
	identity := t.String()
	if in.inBatch[identity] || len(in.batch) >= batchSize || in.contentBytes >= batchBytes {
		if err := in.flush(ctx); err != nil {
			return err
		}
	}
	in.batch = append(in.batch, next)
	in.contentBytes += len(next.content) + len(kept.xml)
	in.inBatch[identity] = true
	return nil
}

// prepare makes a transaction ready to be stored.
func (in *ingester) prepare(t *transaction, kept original) (incoming, error) {
	content, err := json.Marshal(t)
	if err != nil {
		return incoming{}, err
	}
	next := incoming{transaction: t, content: content, digest: sha256.Sum256(content), original: kept}
	if in.dropErased(t) {
		next.content, err = json.Marshal(t)
	}
	return next, err
}

// findProblems notes why an export would keep any of some transactions back.
func (l *Link) findProblems(batch []incoming) {
	onAllCores(len(batch), func(i int) {
		if _, problem := l.mapping.apply(batch[i].transaction, false); problem != nil {
			batch[i].problem = new(problem.Error())
		}
	})
}

// storedBatch is what became of a batch.
type storedBatch struct {
	batch     []incoming
	outcomes  []judged
	conflicts []reject
	// breaksReached is as in ingester.
	breaksReached []int64
	err           error
}

// flush starts to store the batch, and the rejects that have come with it. Meanwhile the next batch is read.
func (in *ingester) flush(ctx context.Context) error {
	if err := in.awaitBatch(); err != nil || len(in.batch)+len(in.rejects) == 0 {
		return err
	}
	batch, rejects := in.batch, in.rejects
	storing := make(chan storedBatch, 1)
	go func() { storing <- in.store(ctx, batch, rejects) }()
	in.storing = storing
	in.batch, in.rejects, in.contentBytes = nil, nil, 0
	clear(in.inBatch)
	return nil
}

// store runs beside the reading, so it changes nothing in the ingester.
func (in *ingester) store(ctx context.Context, batch []incoming, rejects []reject) storedBatch {
	in.link.findProblems(batch)
	result := storedBatch{batch: batch}
	result.err = in.link.changeTransactions(ctx, batch, func(tx pgx.Tx) (err error) {
		result.outcomes, err = in.storeBatch(ctx, tx, batch)
		if err != nil {
			return err
		}
		var present [][]byte
		for i, t := range batch {
			if result.outcomes[i].Outcome != outcomeConflict {
				present = append(present, t.content)
				continue
			}
			cause := t.String() + " is stored already, and differs from this one; if both are real, give this one a number of its own"
			r := newReject(t.transaction, t.original, t.line, cause)
			r.Content = t.content
			result.conflicts = append(result.conflicts, r)
		}
		result.breaksReached, err = in.settleRejects(ctx, tx, slices.Concat(rejects, result.conflicts), present)
		return err
	})
	return result
}

// awaitBatch waits for the batch that is being stored, if one is, and counts what became of it.
func (in *ingester) awaitBatch() error {
	if in.storing == nil {
		return nil
	}
	result := <-in.storing
	in.storing = nil
	if result.err != nil {
		return result.err
	}
	in.breaksReached = append(in.breaksReached, result.breaksReached...)
	for _, r := range result.conflicts {
		in.countReject(r)
	}
	for i, t := range result.batch {
		switch result.outcomes[i].Outcome {
		case outcomeDuplicate, outcomeRenewed:
			in.counts.Duplicates++
		case outcomeStored:
			in.counts.Stored++
			if t.problem != nil {
				in.counts.Unmapped++
				in.link.Log.Warn("transaction kept back", "transaction", t.String(), "cause", *t.problem)
			}
		}
	}
	return nil
}
