package rtlog

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/xsd"
)

// DefaultKeepXML is how long a transaction's XML is kept.
const DefaultKeepXML = 90 * 24 * time.Hour

// Reread says what reading the kept XML again has changed.
type Reread struct {
	Read    int `json:"read"`
	Changed int `json:"changed"`
	// Exported counts those of the changed that had gone out already. Each has a fault.
	Exported int `json:"exported"`
	// Recovered counts the rejected transactions that are stored now.
	Recovered int `json:"recovered"`
	Faults
}

// keptRow is a stored transaction with its XML.
type keptRow struct {
	ID       int64
	XML      string
	Content  *transaction
	Digest   []byte
	Exported bool
}

// Reread reads the kept XML of a day again, or of all days if the date is zero. That is for after dimp has been mended.
func (l *Link) Reread(ctx context.Context, date time.Time) (Reread, error) {
	result := Reread{Faults: noFaults()}
	err := l.Alone(ctx, "rtlog export", func(ctx context.Context) error {
		for afterID := int64(0); ; {
			rows, _ := l.Pool.Query(ctx, `
				select id, xml, content, digest, file_id is not null
				from rtlog.transaction t join rtlog.original using (store_id, business_date, register, number)
				where id > $1 and ($2 or business_date = $3)
				order by id
				limit $4`, afterID, date.IsZero(), date, batchSize)
			batch, err := pgx.CollectRows(rows, pgx.RowToStructByPos[keptRow])
			if err != nil || len(batch) == 0 {
				return err
			}
			if err := l.rereadBatch(ctx, batch, &result); err != nil {
				return err
			}
			afterID = batch[len(batch)-1].ID
		}
	})
	if err == nil {
		err = l.rereadRejects(ctx, date, &result)
	}
	return result, err
}

func asPOSLog(transactionXML string) io.Reader {
	return io.MultiReader(strings.NewReader("<POSLog>"), strings.NewReader(transactionXML), strings.NewReader("</POSLog>"))
}

func (l *Link) rereadBatch(ctx context.Context, batch []keptRow, result *Reread) error {
	in := l.newIngester("", &Ingested{})
	for _, kept := range batch {
		result.Read++
		next, err := in.readAgain(kept)
		if err != nil {
			result.add("", 0, "%s stays as it was: %v", kept.Content, err)
			continue
		}
		if bytes.Equal(next.digest[:digestBytes], kept.Digest) {
			continue
		}
		result.Changed++
		if kept.Exported {
			result.Exported++
			result.add("", 0, "%s had gone out as it was first read; the next journal has the difference, but correct it in Sales Audit",
				kept.Content)
		}
		next.id = kept.ID
		in.batch = append(in.batch, next)
	}
	return in.replaceBatch(ctx)
}

func (in *ingester) readAgain(kept keptRow) (next incoming, _ error) {
	var failure error
	// Escaping, and naming each namespace again, may have made it longer.
	err := xsd.EachChild(asPOSLog(kept.XML), "POSLog", len(kept.XML)+maxTransactionBytes, func(e *xsd.Element) bool {
		t, fault := readTransaction(e)
		switch {
		case fault != nil:
			failure = errors.New(fault.Message)
		case t.String() != kept.Content.String():
			failure = errors.New("it now reads as " + t.String())
		default:
			next, failure = in.prepare(t, original{})
		}
		return false
	})
	return next, errors.Join(err, failure)
}

// replaceBatch gives stored transactions their new content.
func (in *ingester) replaceBatch(ctx context.Context) error {
	if len(in.batch) == 0 {
		return nil
	}
	in.link.findProblems(in.batch)
	return in.link.changeTransactions(ctx, in.batch, func(tx pgx.Tx) error {
		for _, t := range in.batch {
			_, err := tx.Exec(ctx, `
				update rtlog.transaction
				set content = $2, digest = $3, problem = case when file_id is null then $4 end, currency = $5, takings = $6, reader = $7
				where id = $1`, t.id, string(t.content), t.digest[:digestBytes], t.problem, t.Currency, t.takings().String(), readerVersion)
			if err != nil {
				return err
			}
		}
		return in.link.followUp(ctx, tx, in.batch)
	})
}

// rereadRejects takes the rejected transactions in again. One that is rejected again stays as it is.
func (l *Link) rereadRejects(ctx context.Context, date time.Time, result *Reread) error {
	rows, _ := l.Pool.Query(ctx, "select id from rtlog.reject where xml is not null and ($1 or business_date = $2) order by id",
		date.IsZero(), date)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return err
	}
	for _, id := range ids {
		var source, xml string
		err := l.Pool.QueryRow(ctx, "select source, xml from rtlog.reject where id = $1 and xml is not null", id).Scan(&source, &xml)
		if errors.Is(err, pgx.ErrNoRows) { // an earlier one has made it good
			continue
		}
		if err != nil {
			return err
		}
		in := l.newIngester(source, &Ingested{})
		in.retriesReject = id
		if err := in.read(ctx, asPOSLog(xml)); err != nil {
			return err
		}
		result.Read++
		result.Recovered += in.counts.Stored
	}
	return nil
}

// pruneOriginals deletes the XML that is past its retention, except that of a transaction which has not gone out.
func (l *Link) pruneOriginals(ctx context.Context) error {
	if l.KeepXML == 0 {
		return nil
	}
	_, err := l.Pool.Exec(ctx, `
		with rejects as (update rtlog.reject set xml = null where xml is not null and rejected_at < now() - $1::interval)
		delete from rtlog.original o
		where kept_at < now() - $1::interval and not exists (
			select from rtlog.transaction t
			where (t.store_id, t.business_date, t.register, t.number) = (o.store_id, o.business_date, o.register, o.number)
				and problem is not null)`, l.KeepXML)
	return err
}
