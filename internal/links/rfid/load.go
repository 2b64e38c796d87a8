package rfid

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/dimp/dimp/internal/links/bdi"
)

// createSeen sets up a transaction for a count. The table's columns are in the order in which encoder writes them.
const createSeen = `
	set local work_mem = '64MB';
	set local jit = off;
	create temporary table seen (
		id            bigint,
		epc           text collate "C",
		gtin          text collate "C",
		item_id       text collate "C",
		location_id   bigint,
		location_type smallint,
		zone_id       bigint,
		read_at       timestamptz,
		present       boolean,
		failure       json
	) on commit drop`

const (
	// flushSize is how many bytes of lines a file's encoder gathers before it passes them on.
	flushSize = 60 << 10
	// inboundBatch is how many rows of the inbound table are in memory at once.
	inboundBatch = 10_000
)

func copyToSeen(ctx context.Context, tx pgx.Tx, lines io.Reader) (rows int, _ error) {
	tag, err := tx.Conn().PgConn().CopyFrom(ctx, lines, "copy seen from stdin")
	return int(tag.RowsAffected()), err
}

// loadFiles decodes files, side by side, into the table seen.
func (l *Link) loadFiles(ctx context.Context, tx pgx.Tx, paths []string) (rows int, _ error) {
	if _, err := tx.Exec(ctx, createSeen); err != nil {
		return 0, err
	}
	// A pipe lets one Write through at a time, so the files' lines do not get mixed up.
	reader, writer := io.Pipe()
	encoded := make(chan error, 1)
	go func() {
		err := l.encodeFiles(ctx, paths, writer)
		writer.CloseWithError(err)
		encoded <- err
	}()
	rows, copyErr := copyToSeen(ctx, tx, reader)
	reader.CloseWithError(copyErr)
	// A fault in a file fails the COPY too, but its own error says more.
	if err := <-encoded; err != nil {
		return 0, err
	}
	return rows, copyErr
}

func (l *Link) encodeFiles(ctx context.Context, paths []string, to io.Writer) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for n, path := range paths {
		// These rows have no IDs in the inbound table. They get negative ones, which only
		// keep them in order: each file has a range of its own, above the earlier files'.
		const idsPerFile = 1 << 40
		baseID := math.MinInt64 + int64(n)*idsPerFile
		group.Go(func() error { return l.encodeFile(ctx, path, baseID, to) })
	}
	return group.Wait()
}

func (l *Link) encodeFile(ctx context.Context, path string, baseID int64, to io.Writer) error {
	e := &encoder{Link: l}
	flush := func() error {
		if _, err := to.Write(e.lines); err != nil {
			return err
		}
		e.lines = e.lines[:0]
		return ctx.Err()
	}
	id := baseID
	addRow := func(cells []string) error {
		id++
		e.add(id, cells)
		if len(e.lines) < flushSize {
			return nil
		}
		return flush()
	}
	err := bdi.OpenEach(path, func(name string, text io.Reader) error { return readFile(name, text, addRow) })
	if err != nil {
		return err
	}
	return flush()
}

// loadInbound decodes a set's rows of the inbound table into the table seen. A connection cannot
// read and write at once, so it fetches a batch from a cursor, copies that, and fetches the next.
func (l *Link) loadInbound(ctx context.Context, tx pgx.Tx, s *bdi.Set) error {
	if _, err := tx.Exec(ctx, createSeen); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		declare inbound no scroll cursor for
		select bdi_seq_id, bdi_dataset_action, epc, item_id, location_id, location_type, zone_id, event_date, source_file, source_line
		`+s.From(l.Module.Interfaces[0]))
	if err != nil {
		return err
	}
	e := &encoder{Link: l}
	for {
		e.lines = e.lines[:0]
		if err := encodeInboundBatch(ctx, tx, e); err != nil {
			return err
		}
		if len(e.lines) == 0 {
			break
		}
		if _, err := copyToSeen(ctx, tx, bytes.NewReader(e.lines)); err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, "close inbound")
	return err
}

func encodeInboundBatch(ctx context.Context, tx pgx.Tx, e *encoder) error {
	rows, _ := tx.Query(ctx, fmt.Sprintf("fetch %d from inbound", inboundBatch))
	defer rows.Close()
	// Only the ID is scanned. The cells are text, and are taken raw, so that a null is empty.
	var id int64
	targets := make([]any, 1+cellCount)
	targets[0] = &id
	cells := make([]string, cellCount)
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, text := range rows.RawValues()[1:] {
			cells[i] = strings.TrimSpace(string(text))
		}
		e.add(id, cells)
	}
	return rows.Err()
}
