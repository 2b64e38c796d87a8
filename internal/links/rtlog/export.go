package rtlog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/files"
)

// A file is written whole under a hidden name. One commit then records it and
// marks its transactions, and only after that does it get its name. So whenever
// a crash comes, the next export either drops the draft or finishes the renaming.

// Exported says what an export wrote. Its faults are the transactions kept back.
type Exported struct {
	Files        []string `json:"files"`
	Transactions int      `json:"transactions"`
	Faults
}

type storeDay struct {
	Store string
	Date  time.Time
}

const draftPrefix = ".rtlog-"

// exporter is one export, under the lock.
type exporter struct {
	*Link
	dir string
	Exported
}

func (l *Link) exporting(ctx context.Context, work func(context.Context, *exporter) error) (Exported, error) {
	x := &exporter{Link: l, Exported: Exported{Files: []string{}, Faults: Faults{Errors: []Fault{}}}}
	err := l.Alone(ctx, "rtlog export", func(ctx context.Context) (err error) {
		if x.dir, err = filepath.Abs(l.Dir); err != nil {
			return err
		}
		if err := errors.Join(files.MakeDir(x.dir), x.finishDrafts(ctx)); err != nil {
			return err
		}
		left, _ := filepath.Glob(filepath.Join(x.dir, ".*")) // the pattern is sound
		for _, path := range left {
			if name := filepath.Base(path); strings.HasPrefix(name, draftPrefix) || strings.HasPrefix(name, files.DraftPrefix) {
				err = errors.Join(err, os.Remove(path))
			}
		}
		if err != nil {
			return err
		}
		return work(ctx, x)
	})
	return x.Exported, err
}

// Export writes every transaction that has not gone out and can be mapped.
func (l *Link) Export(ctx context.Context) (Exported, error) {
	e, err := l.exporting(ctx, func(ctx context.Context, x *exporter) error {
		days, err := x.days(ctx, "select distinct store_id, business_date from rtlog.transaction where file_id is null order by 2, 1")
		for i := 0; i < len(days) && err == nil; i++ {
			err = x.exportDay(ctx, days[i])
		}
		return err
	})
	if e.ErrorCount > 0 {
		l.Bell.Raise(ctx, alarm.Alarm{Kind: "rtlog_kept_back", Lasting: true, Message: fmt.Sprintf("%s cannot go to Sales Audit, such as %s", english.Plural(e.ErrorCount, "transaction", ""), e.Errors[0].Message)})
	}
	return e, err
}

func (x *exporter) days(ctx context.Context, sql string, args ...any) ([]storeDay, error) {
	rows, _ := x.Pool.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[storeDay])
}

// each calls visit with a day's transactions in the order of their arrival, until that returns false.
func (l *Link) each(ctx context.Context, day storeDay, where string, after *int64, visit func(id int64, t *transaction, problem string) (bool, error)) error {
	type row struct {
		ID      int64
		Content *transaction
		Problem string
	}
	for {
		rows, _ := l.Pool.Query(ctx, `select id, content, coalesce(problem, '') from rtlog.transaction
			where store_id = $1 and business_date = $2 and id > $3 and `+where+` order by id limit $4`, day.Store, day.Date, *after, batchSize)
		some, err := pgx.CollectRows(rows, pgx.RowToStructByPos[row])
		for _, r := range some {
			*after = r.ID
			if more, err := visit(r.ID, r.Content, r.Problem); !more || err != nil {
				return err
			}
		}
		if err != nil || len(some) < batchSize {
			return err
		}
	}
}

func (x *exporter) exportDay(ctx context.Context, day storeDay) error {
	for after := int64(0); ; {
		count, closed, err := x.filesOf(ctx, day)
		if err != nil {
			return err
		}
		var ids []int64
		err = x.writeFile(ctx, day, false, &ids, func(w *fileWriter) error {
			if closed { // a till has sent more since
				w.control(x.mapping, "REOPEN", count+1, "")
			}
			return x.each(ctx, day, "file_id is null", &after, func(id int64, t *transaction, was string) (bool, error) {
				out, problem := x.mapping.apply(t)
				if problem == nil {
					ids = append(ids, id)
					return len(ids) < x.MaxTransactions, w.write(out.records)
				}
				if x.add("", 0, "%s: %v", t, problem); problem.Error() == was {
					return true, nil
				}
				x.Log.Warn("transaction kept back", "transaction", t.String(), "cause", problem)
				_, err := x.Pool.Exec(ctx, "update rtlog.transaction set problem = $2 where id = $1", id, problem.Error())
				return true, err
			})
		})
		if closed && len(ids) > 0 && err == nil {
			x.Bell.Raise(ctx, alarm.Alarm{Kind: "rtlog_reopened", Subject: fmt.Sprint(day, count), Message: fmt.Sprintf(
				"store %s has sent more for %s, which was closed; close it again: dimp rtlog close-day %[2]s", day.Store, day.Date.Format(time.DateOnly))})
		}
		if err != nil || len(ids) < x.MaxTransactions {
			return err
		}
	}
}

func (x *exporter) filesOf(ctx context.Context, day storeDay) (count int, closed bool, err error) {
	err = x.Pool.QueryRow(ctx, `select count(*), coalesce((array_agg(closes_day order by id desc))[1], false) from rtlog.file
		where store_id = $1 and business_date = $2`, day.Store, day.Date).Scan(&count, &closed)
	return count, closed, err
}

// CloseDay exports what is left of a day, and then its DCLOSE. A zero date is
// every day that is open, and the store may be "" for all. A day with
// transactions that are kept back stays open, unless forced.
func (l *Link) CloseDay(ctx context.Context, store string, date time.Time, force bool) (Exported, error) {
	return l.exporting(ctx, func(ctx context.Context, x *exporter) error {
		days, err := x.days(ctx, "select store_id, business_date from rtlog.day where $1 in ('', store_id) and ($2 or business_date = $3) order by 2, 1", store, date.IsZero(), date)
		if err == nil && len(days) == 0 && !date.IsZero() {
			if store == "" {
				return fmt.Errorf("there is no transaction of %s; to close a day without any, name the store with --store-id", date.Format(time.DateOnly))
			}
			days = []storeDay{{store, date}}
		}
		for _, day := range days {
			kept := x.ErrorCount
			if err := x.exportDay(ctx, day); err != nil {
				return err
			}
			count, closed, err := x.filesOf(ctx, day)
			if err == nil && !closed && x.ErrorCount > kept && !force {
				x.add("", 0, "store %s, day %s stays open; mend those transactions, or close it without them with --force", day.Store, day.Date.Format(time.DateOnly))
			} else if err == nil && !closed {
				err = x.writeFile(ctx, day, true, new([]int64), func(w *fileWriter) error {
					w.control(x.mapping, "DCLOSE", count+1, strconv.Itoa(count+1))
					return nil
				})
			}
			if err != nil {
				return err
			}
		}
		return err
	})
}

var (
	errNothing   = errors.New("nothing to write")
	unsafeInName = regexp.MustCompile(`[^A-Za-z0-9-]`)
)

// writeFile writes and records a file with what fill gives it, which lists the
// transactions in ids.
func (x *exporter) writeFile(ctx context.Context, day storeDay, closes bool, ids *[]int64, fill func(*fileWriter) error) error {
	location, now := x.mapping.location(day.Store), time.Now().In(x.Zone)
	var name string
	for taken := true; taken; now = now.Add(time.Millisecond) { // the clock may have been put back
		if name = fmt.Sprintf("RTLOG_%s_%s%03d.DAT", unsafeInName.ReplaceAllString(location, "-"), now.Format(stampLayout), now.Nanosecond()/1e6); x.Recipient != "" {
			name += ".age"
		}
		if err := x.Pool.QueryRow(ctx, "select exists (select from rtlog.file where name = $1)", name).Scan(&taken); err != nil {
			return err
		}
	}
	err := files.Write(filepath.Join(x.dir, draftPrefix+name), func(to io.Writer) error {
		return x.sealed(to, func(to io.Writer) error {
			w := &fileWriter{to: to, now: now}
			ends := lines{layout: x.mapping.layout}
			ends.add("FHEAD").set("file_type", "RTLG").set("created", now.Format(stampLayout)).set("business_date", day.Date.Format("20060102")).
				set("location", location).set("origin_system", x.mapping.codes.of("file", "origin"))
			if err := errors.Join(w.write(ends.records), fill(w)); err != nil {
				return err
			} else if len(*ids) == 0 && !closes {
				return errNothing
			}
			ends.add("FTAIL").set("record_count", strconv.Itoa(w.count-1))
			return errors.Join(ends.fault, w.write(ends.records[1:]))
		})
	})
	if errors.Is(err, errNothing) {
		return nil
	} else if err != nil {
		return err
	}
	if err := pgx.BeginFunc(ctx, x.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			with day as (insert into rtlog.day values ($3, $4) on conflict do nothing),
			file as (insert into rtlog.file (name, dir, store_id, business_date, transactions, closes_day) values ($1, $2, $3, $4, $5, $6) returning id)
			update rtlog.transaction t set file_id = file.id, problem = null from file where t.id = any($7)`,
			name, x.dir, day.Store, day.Date, len(*ids), closes, *ids)
		return err
	}); err != nil {
		return err
	}
	x.Transactions += len(*ids)
	return x.finishDrafts(ctx)
}

// finishDrafts gives recorded files their names. A draft that is gone has had its own.
func (x *exporter) finishDrafts(ctx context.Context) error {
	return pgx.BeginFunc(ctx, x.Pool, func(tx pgx.Tx) error {
		var dir, name string
		rows, _ := tx.Query(ctx, "update rtlog.file set named = true where not named returning dir, name")
		_, err := pgx.ForEachRow(rows, []any{&dir, &name}, func() error {
			err := files.Rename(filepath.Join(dir, draftPrefix+name), filepath.Join(dir, name))
			if err == nil {
				x.Files = append(x.Files, filepath.Join(dir, name))
			} else if _, there := os.Stat(dir); errors.Is(err, os.ErrNotExist) && there == nil {
				return nil
			}
			return err
		})
		return err
	})
}

func (l *Link) sealed(to io.Writer, write func(io.Writer) error) error {
	if l.Recipient == "" {
		return write(to)
	}
	recipients, err := ParseRecipients(l.Recipient)
	if err != nil {
		return err
	}
	encrypted, err := age.Encrypt(to, recipients...)
	if err == nil {
		err = write(encrypted)
	}
	if err != nil {
		return err
	}
	return encrypted.Close()
}

// ParseRecipients reads age public keys, with commas or spaces between them.
func ParseRecipients(text string) ([]age.Recipient, error) {
	recipients, err := age.ParseRecipients(strings.NewReader(strings.NewReplacer(",", "\n", " ", "\n").Replace(text)))
	if err != nil { // its message might show a private key that was given by mistake
		return nil, errors.New("rtlog_recipient must be an age public key, which starts with age1")
	}
	return recipients, nil
}

// fileWriter numbers lines as it writes them. It keeps its first error.
type fileWriter struct {
	to    io.Writer
	now   time.Time
	count int
	err   error
}

func (w *fileWriter) write(records []record) error {
	for i := 0; i < len(records) && w.err == nil; i++ {
		w.count++
		copy(records[i].line[typeWidth:], fmt.Sprintf("%010d", w.count))
		_, w.err = w.to.Write(append(records[i].line, '\n'))
	}
	return w.err
}

// control writes a transaction of the server's own.
func (w *fileWriter) control(m mapping, kind string, number int, reference string) {
	out, head := m.head("0", strconv.Itoa(number), kind, w.now)
	head.set("ref_no1", reference)
	out.trail()
	w.err = errors.Join(w.write(out.records), out.fault)
}
