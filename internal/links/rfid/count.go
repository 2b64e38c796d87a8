package rfid

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
)

// source gives rows to add. Several run side by side.
type source func(ctx context.Context, add func(id int64, cells []string) error) error

// ImportFiles counts files as one set. Their good rows never touch the inbound
// table. Files that have been a set before only have its remaining rows tried again.
func (l *Link) ImportFiles(ctx context.Context, files bdi.Files, approve bool) (*Run, error) {
	s, err := files.Set(l.Module)
	if err != nil {
		return nil, err
	} else if err := l.BDI.Prepare(ctx, l.Module, bdi.In); err != nil {
		return nil, err
	}
	var sources []source
	for n, path := range files.Paths {
		sources = append(sources, func(_ context.Context, add func(int64, []string) error) error {
			id := math.MinInt64 + int64(n)<<40
			return bdi.OpenEach(path, func(name string, text io.Reader) error {
				return readFile(name, text, func(cells []string) error { id++; return add(id, cells) })
			})
		})
	}
	var known *bdi.Set
	err = l.locked(ctx, func(tx pgx.Tx) (err error) {
		if known, err = bdi.FindSet(ctx, tx, bdi.In, s.Key); err != nil {
			return err
		} else if known != nil {
			s = known
			return l.again(ctx, tx, s, approve)
		}
		return s.Create(ctx, tx, l.Module, func() (err error) {
			if s.Rows, err = l.load(ctx, tx, sources...); err != nil {
				return err
			}
			return l.apply(ctx, tx, s, approve)
		})
	})
	if err != nil {
		return nil, err
	}
	run, err := l.Run(ctx, s.ID)
	if err == nil {
		run.Repeat = known != nil
	}
	return run, err
}

// Retry imports the rows that a set still has in the inbound table.
func (l *Link) Retry(ctx context.Context, id int64, approve bool) (*Run, error) {
	if err := l.locked(ctx, func(tx pgx.Tx) error {
		s, err := l.set(ctx, tx, id)
		if err != nil {
			return err
		} else if s.Status == bdi.Processed || s.Status == bdi.Discarded {
			return links.Refuse(links.ErrConflict, "count %d is %s, so it has no rows left", id, s.Status)
		}
		return l.again(ctx, tx, s, approve)
	}); err != nil {
		return nil, err
	}
	return l.Run(ctx, id)
}

func (l *Link) locked(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := links.Lock(ctx, tx, bdi.LockName(ModuleName, bdi.In)); err != nil {
			return err
		}
		return work(tx)
	})
}

func (l *Link) again(ctx context.Context, tx pgx.Tx, s *bdi.Set, approve bool) error {
	if s.Status == bdi.Processed || s.Status == bdi.Discarded {
		return nil
	}
	return cmp.Or(s.Expose(ctx, tx), l.countInbound(ctx, tx, s, approve), s.Save(ctx, tx))
}

func (l *Link) importInbound(ctx context.Context, tx pgx.Tx, s *bdi.Set) error {
	return l.countInbound(ctx, tx, s, false)
}

func (l *Link) countInbound(ctx context.Context, tx pgx.Tx, s *bdi.Set, approve bool) error {
	// The rows are read on another connection, since this one is busy writing them.
	if _, err := l.load(ctx, tx, func(ctx context.Context, add func(int64, []string) error) error {
		rows, _ := l.Pool.Query(ctx, "select bdi_seq_id, bdi_dataset_action, epc, item_id, location_id, location_type, zone_id, event_date, source_file, source_line "+s.From(l.Module.Interfaces[0]))
		defer rows.Close()
		for cells := make([]string, cellCount); rows.Next(); {
			var id int64
			if err := rows.Scan(&id, nil, nil, nil, nil, nil, nil, nil, nil, nil); err != nil {
				return err
			}
			for i, text := range rows.RawValues()[1:] {
				cells[i] = strings.TrimSpace(string(text))
			}
			if err := add(id, cells); err != nil {
				return err
			}
		}
		return rows.Err()
	}); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "delete from rfid.failure where set_id = $1", s.ID)
	return cmp.Or(err, s.Clear(ctx, tx, l.Module), l.apply(ctx, tx, s, approve))
}

// load decodes rows into the table seen.
func (l *Link) load(ctx context.Context, tx pgx.Tx, sources ...source) (rows int, _ error) {
	if _, err := tx.Exec(ctx, "set local work_mem = '64MB'; set local jit = off; "+seenTable); err != nil {
		return 0, err
	}
	from, to := io.Pipe() // which lets one Write through at a time
	fault := make(chan error, 1)
	go func() {
		readers, ctx := errgroup.WithContext(ctx)
		readers.SetLimit(runtime.GOMAXPROCS(0))
		for _, read := range sources {
			readers.Go(func() error { return l.encode(ctx, read, to) })
		}
		err := readers.Wait()
		to.CloseWithError(err)
		fault <- err
	}()
	tag, err := tx.Conn().PgConn().CopyFrom(ctx, from, "copy seen from stdin")
	from.CloseWithError(err)
	return int(tag.RowsAffected()), cmp.Or(<-fault, err)
}

func (l *Link) encode(ctx context.Context, read source, to io.Writer) error {
	e := &encoder{Link: l}
	flush := func() error {
		_, err := to.Write(e.lines)
		e.lines = e.lines[:0]
		return cmp.Or(err, ctx.Err())
	}
	if err := read(ctx, func(id int64, cells []string) error {
		if e.add(id, cells); len(e.lines) < 60<<10 {
			return nil
		}
		return flush()
	}); err != nil {
		return err
	}
	return flush()
}

// apply changes the tags as the table seen says, and gives the set its status.
func (l *Link) apply(ctx context.Context, tx pgx.Tx, s *bdi.Set, approve bool) error {
	if err := cmp.Or(bdi.SetVariables(ctx, tx, map[string]string{
		"approve": strconv.FormatBool(approve), "lost_percent": fmt.Sprint(l.LostPercent), "lost_min": strconv.Itoa(max(l.LostMin, 1)),
	}), l.Module.RunImporter(ctx, tx)); err != nil {
		return err
	}
	var failed int
	var held *Count
	if err := tx.QueryRow(ctx, `select (select count(*) from rfid.failure where set_id = $1),
		(select to_json(c) from rfid.count c where set_id = $1 and status = 'held' order by lost desc limit 1)`, s.ID).Scan(&failed, &held); err != nil {
		return err
	}
	switch s.Status, s.Message = bdi.Processed, ""; {
	case held != nil:
		s.Status, s.Message = bdi.Held, fmt.Sprintf("location %d would lose %d of its %d tags; to apply it: dimp rfid approve %d; to drop it: dimp rfid discard %[4]d",
			held.LocationID, held.Lost, held.PresentBefore, s.ID)
	case failed > 0:
		s.Status, s.Message = bdi.Incomplete, fmt.Sprintf("%s failed; mend bdi.ext_rfid_in, and run dimp rfid retry %d", english.Plural(failed, "row", ""), s.ID)
	default:
		return nil
	}
	l.Bell.Raise(ctx, alarm.Alarm{Kind: "rfid_" + s.Status, Subject: s.Key, Message: fmt.Sprintf("RFID count %d is %s: %s", s.ID, s.Status, s.Message)})
	return nil
}
