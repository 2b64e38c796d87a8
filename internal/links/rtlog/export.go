package rtlog

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/files"
)

// Exported says what an export wrote. Its faults are the transactions kept back.
type Exported struct {
	Files        []string `json:"files"`
	Transactions int      `json:"transactions"`
	Faults
}

// exporter is one call of Export or CloseDay, under the lock.
type exporter struct {
	link   *Link
	dir    string // absolute
	result Exported
}

// withExporter takes the lock, clears up after any crash, and calls work.
func (l *Link) withExporter(ctx context.Context, work func(context.Context, *exporter) error) (Exported, error) {
	x := &exporter{link: l, result: Exported{Files: []string{}, Faults: noFaults()}}
	err := l.Alone(ctx, "rtlog export", func(ctx context.Context) error {
		dir, err := filepath.Abs(l.Dir)
		if err != nil {
			return err
		}
		x.dir = dir
		if err := files.MakeDir(dir); err != nil {
			return err
		}
		if err := x.revealRecorded(ctx); err != nil {
			return err
		}
		if err := x.removeUnrecorded(); err != nil {
			return err
		}
		return work(ctx, x)
	})
	return x.result, err
}

// Export writes every transaction that has not gone out and can be mapped.
func (l *Link) Export(ctx context.Context) (Exported, error) {
	return l.withExporter(ctx, func(ctx context.Context, x *exporter) error {
		days, err := l.queryDays(ctx, `
			select distinct store_id, business_date
			from rtlog.transaction
			where file_id is null
			order by business_date, store_id`)
		if err != nil {
			return err
		}
		for _, day := range days {
			if err := x.exportDay(ctx, day); err != nil {
				return err
			}
		}
		if err := x.exportOwedVoids(ctx, nil); err != nil {
			return err
		}
		return l.pruneOriginals(ctx)
	})
}

// exportDay writes a day's waiting transactions, in as many files as MaxTransactions calls for.
func (x *exporter) exportDay(ctx context.Context, day storeDay) error {
	var afterID int64
	for {
		ids, err := x.exportNextFile(ctx, day, afterID)
		if err != nil || len(ids) < x.link.MaxTransactions || len(ids) == 0 {
			return err
		}
		afterID = ids[len(ids)-1]
	}
}

// exportNextFile writes at most one file, and returns the IDs of its transactions.
func (x *exporter) exportNextFile(ctx context.Context, day storeDay, afterID int64) ([]int64, error) {
	progress, err := x.progressOf(ctx, day)
	if err != nil {
		return nil, err
	}
	file := exportedFile{day: day}
	file.name, err = x.stageFile(ctx, day, func(w *fileWriter) error {
		return x.writeWaiting(ctx, w, progress, afterID, &file)
	})
	if errors.Is(err, errEmptyFile) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return file.transactionIDs, x.publish(ctx, file)
}

// writeWaiting writes transactions until the file is full, and notes them in file.
// If the day was closed before they came, a REOPEN goes first.
func (x *exporter) writeWaiting(ctx context.Context, w *fileWriter, progress dayProgress, afterID int64, file *exportedFile) error {
	for next, err := range x.mapWaiting(ctx, w.day, afterID) {
		if err != nil {
			return err
		}
		if next.problem != nil {
			x.result.add("", 0, "%s: %v", next.Content, next.problem)
			continue
		}
		if len(file.transactionIDs) == 0 {
			if err := w.reopenIfClosed(progress); err != nil {
				return err
			}
		}
		if err := w.writeTransaction(&next.out.recordList); err != nil {
			return err
		}
		file.transactionIDs = append(file.transactionIDs, next.ID)
		file.digests = append(file.digests, next.Digest)
		if len(file.transactionIDs) >= x.link.MaxTransactions {
			break
		}
	}
	return nil
}

// mappedTransaction has a transaction's records, or why it must be kept back.
type mappedTransaction struct {
	storedTransaction
	out     *mapped
	problem error
}

// mapWaiting yields a day's transactions that have not gone out, in order.
func (x *exporter) mapWaiting(ctx context.Context, day storeDay, afterID int64) iter.Seq2[mappedTransaction, error] {
	return func(yield func(mappedTransaction, error) bool) {
		for batch, err := range oneAhead(x.link.batchesOf(ctx, day, "file_id is null", afterID)) {
			if err != nil {
				yield(mappedTransaction{}, err)
				return
			}
			results := make([]mappedTransaction, len(batch))
			onAllCores(len(batch), func(i int) {
				out, problem := x.link.mapping.apply(batch[i].Content, batch[i].VoidsElsewhere)
				results[i] = mappedTransaction{batch[i], out, problem}
			})
			if err := x.saveNewCauses(ctx, results); err != nil {
				yield(mappedTransaction{}, err)
				return
			}
			for _, result := range results {
				if !yield(result, nil) {
					return
				}
			}
		}
	}
}

// saveNewCauses saves and logs why transactions are kept back, where that is not known yet.
func (x *exporter) saveNewCauses(ctx context.Context, batch []mappedTransaction) error {
	updates := &pgx.Batch{}
	for _, t := range batch {
		if t.problem == nil || t.problem.Error() == t.Problem {
			continue
		}
		x.link.Log.Warn("transaction kept back", "transaction", t.Content.String(), "cause", t.problem)
		updates.Queue("update rtlog.transaction set problem = $3 where id = $1 and digest = $2", t.ID, t.Digest, t.problem.Error())
	}
	if updates.Len() == 0 {
		return nil
	}
	return pgx.BeginFunc(ctx, x.link.Pool, func(tx pgx.Tx) error {
		if err := tx.SendBatch(ctx, updates).Close(); err != nil {
			return err
		}
		return keptBackCheck.Run(ctx, tx)
	})
}

// dayProgress is what has been written of a store's day so far.
type dayProgress struct {
	files  int
	closed bool // the latest file is a DCLOSE
}

func (x *exporter) progressOf(ctx context.Context, day storeDay) (dayProgress, error) {
	var progress dayProgress
	row := x.link.Pool.QueryRow(ctx, `
		select count(*), coalesce((array_agg(closes_day order by id desc))[1], false)
		from rtlog.file
		where store_id = $1 and business_date = $2`, day.Store, day.Date)
	err := row.Scan(&progress.files, &progress.closed)
	return progress, err
}

// CloseDay exports what is left of a day, and then its DCLOSE. A zero date is
// every day that is open, and the store may be "" for all. A day with
// transactions that are kept back stays open, unless forced.
func (l *Link) CloseDay(ctx context.Context, store string, date time.Time, force bool) (Exported, error) {
	return l.withExporter(ctx, func(ctx context.Context, x *exporter) error {
		days, err := l.daysToClose(ctx, store, date)
		if err != nil {
			return err
		}
		for _, day := range days {
			if err := x.closeDay(ctx, day, force); err != nil {
				return err
			}
		}
		return x.exportOwedVoids(ctx, nil)
	})
}

// daysToClose includes a day with no transactions, if both its store and its date are given.
func (l *Link) daysToClose(ctx context.Context, store string, date time.Time) ([]storeDay, error) {
	everyDate := date.IsZero()
	days, err := l.queryDays(ctx, `
		select store_id, business_date
		from rtlog.day
		where $1 in ('', store_id) and ($2 or business_date = $3)
		order by business_date, store_id`, store, everyDate, date)
	if err != nil || len(days) > 0 || everyDate {
		return days, err
	}
	if store == "" {
		return nil, fmt.Errorf("there is no transaction of %s; to close a day without any, name the store with --store-id",
			date.Format(time.DateOnly))
	}
	return []storeDay{{Store: store, Date: date}}, nil
}

func (x *exporter) closeDay(ctx context.Context, day storeDay, force bool) error {
	faultsBefore := x.result.ErrorCount
	if err := x.exportDay(ctx, day); err != nil {
		return err
	}
	if err := x.exportOwedVoids(ctx, &day); err != nil {
		return err
	}
	progress, err := x.progressOf(ctx, day)
	if err != nil || progress.closed {
		return err
	}
	if x.result.ErrorCount > faultsBefore && !force {
		x.result.add("", 0, "store %s, day %s stays open; mend those transactions, or close it without them with --force",
			day.Store, day.dateText())
		return nil
	}
	// A DCLOSE tells Sales Audit how many files the day has, its own included.
	fileCount := progress.files + 1
	name, err := x.stageFile(ctx, day, func(w *fileWriter) error {
		return w.writeTransaction(w.mapping.serverTransaction("DCLOSE", fileCount, strconv.Itoa(fileCount), w.created))
	})
	if err != nil {
		return err
	}
	return x.publish(ctx, exportedFile{name: name, day: day, closesDay: true})
}

// CloseDaysUpTo is CloseDay for each open day up to a date.
func (l *Link) CloseDaysUpTo(ctx context.Context, last time.Time) (Exported, error) {
	return l.withExporter(ctx, func(ctx context.Context, x *exporter) error {
		if err := x.exportOwedVoids(ctx, nil); err != nil { // which may open a day again
			return err
		}
		days, err := l.queryDays(ctx, `
			select store_id, business_date
			from rtlog.day d
			where business_date <= $1 and (
				exists (select from rtlog.transaction where (store_id, business_date) = (d.store_id, d.business_date) and file_id is null)
				or not (select closes_day from rtlog.file where (store_id, business_date) = (d.store_id, d.business_date)
					order by id desc limit 1))
			order by business_date, store_id`, last)
		if err != nil {
			return err
		}
		for _, day := range days {
			if err := x.closeDay(ctx, day, false); err != nil {
				return err
			}
		}
		return l.pruneOriginals(ctx)
	})
}
