package dao

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// session is the engine's use of one transaction.
//
// Rows for COPY wait in it until there are many, or until a statement needs
// them: each COPY has a setup cost of about a thousand rows. They are then sent
// in the background, so that the server is kept busy while the next are made.
type session struct {
	tx      pgx.Tx
	waiting copyBuffers
	size    int         // of the waiting rows, in bytes
	busy    chan error  // gives the result of the work in the background; nil if there is none
	spare   copyBuffers // those that were sent last

	// later has rows that no statement needs, such as the journal's. They are sent
	// only once there are many, or by finish.
	later     copyBuffers
	laterSize int
}

// copyBuffers has the input of a COPY for each destination.
type copyBuffers map[*destination][]byte

// destination is a table to COPY into.
type destination struct {
	order int // lower goes first, so that parents go before children
	sql   string
	width uint16
}

func newDestination(order int, name string, columns []table.Column) *destination {
	return &destination{
		order: order,
		sql:   fmt.Sprintf("copy %s (%s) from stdin (format binary)", name, table.Names(columns)),
		width: uint16(len(columns)),
	}
}

const (
	// sendAt is the size at which the waiting rows are sent.
	sendAt = 3 << 20
	// sendLaterAt is the same for the rows of copyLater.
	sendLaterAt   = 1 << 20
	copySignature = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" // no flags, no extension
)

// begin starts on a transaction, and keeps the memory of the one before.
func (s *session) begin(tx pgx.Tx) *session {
	if s.waiting == nil {
		s.waiting = copyBuffers{}
		s.spare = copyBuffers{}
	}
	s.waiting.reset()
	s.size = 0
	s.later = copyBuffers{}
	s.laterSize = 0
	s.tx = tx
	return s
}

// reset empties the buffers. It keeps the memory of those that were used, unless it is very much.
func (buffers copyBuffers) reset() {
	for d, rows := range buffers {
		if len(rows) == 0 || cap(rows) > 2*sendAt {
			delete(buffers, d)
		} else {
			buffers[d] = rows[:0]
		}
	}
}

func (buffers copyBuffers) copyTo(ctx context.Context, tx pgx.Tx) error {
	byOrder := func(a, b *destination) int { return cmp.Compare(a.order, b.order) }
	for _, d := range slices.SortedFunc(maps.Keys(buffers), byOrder) {
		if len(buffers[d]) == 0 {
			continue
		}
		if _, err := tx.Conn().PgConn().CopyFrom(ctx, bytes.NewReader(buffers[d]), d.sql); err != nil {
			return err
		}
	}
	return nil
}

// copy adds count rows for a destination. appendRow appends the fields of the row with a number.
func (s *session) copy(ctx context.Context, d *destination, count int, appendRow func([]byte, int) ([]byte, error)) error {
	for next := 0; next < count; {
		rows := s.waiting[d]
		others := s.size - len(rows)
		if len(rows) == 0 {
			rows = append(rows, copySignature...)
		}
		for full := false; next < count && !full; next++ {
			var err error
			rows, err = appendRow(be.AppendUint16(rows, d.width), next)
			if err != nil {
				return err
			}
			full = others+len(rows) >= sendAt
		}
		s.waiting[d] = rows
		s.size = others + len(rows)
		if s.size < sendAt {
			break
		}
		if err := s.send(ctx); err != nil {
			return err
		}
	}
	return nil
}

// copyLater is copy for rows that no statement needs. Call finish after the last.
func (s *session) copyLater(ctx context.Context, d *destination, count int, appendRow func([]byte, int) []byte) error {
	rows := s.later[d]
	others := s.laterSize - len(rows)
	if len(rows) == 0 {
		rows = append(rows, copySignature...)
	}
	for i := range count {
		rows = appendRow(be.AppendUint16(rows, d.width), i)
	}
	s.later[d] = rows
	s.laterSize = others + len(rows)
	if s.laterSize < sendLaterAt {
		return nil
	}
	return s.sendLater(ctx)
}

func (s *session) sendLater(ctx context.Context) error {
	if err := s.wait(); err != nil || s.laterSize == 0 {
		return err
	}
	buffers := s.later
	s.later = copyBuffers{}
	s.laterSize = 0
	s.inBackground(func() error { return buffers.copyTo(ctx, s.tx) })
	return nil
}

// finish is flush, for the rows of copyLater too.
func (s *session) finish(ctx context.Context) error {
	if err := s.sendLater(ctx); err != nil {
		return err
	}
	return s.flush(ctx)
}

// send waits for the connection, and starts to send the waiting rows in the background.
func (s *session) send(ctx context.Context) error {
	if err := s.wait(); err != nil || s.size == 0 {
		return err
	}
	buffers := s.waiting
	s.spare.reset()
	s.waiting, s.spare = s.spare, s.waiting
	s.size = 0
	s.inBackground(func() error { return buffers.copyTo(ctx, s.tx) })
	return nil
}

// inBackground starts work on the connection, which must be free.
func (s *session) inBackground(work func() error) {
	done := make(chan error, 1)
	s.busy = done
	go func() { done <- work() }()
}

// wait returns once the connection is free, with the error of the work in the background.
// Until then nothing else may use the transaction, not even to roll it back.
func (s *session) wait() error {
	if s.busy == nil {
		return nil
	}
	err := <-s.busy
	s.busy = nil
	return err
}

// abandon is wait for a caller that has an error of its own, or has flushed.
func (s *session) abandon() { _ = s.wait() }

// flush returns once the server has every row from copy.
func (s *session) flush(ctx context.Context) error {
	if err := s.send(ctx); err != nil {
		return err
	}
	return s.wait()
}

// run runs statements that take no parameters, after the waiting rows.
func (s *session) run(ctx context.Context, statements ...string) error {
	if err := s.flush(ctx); err != nil {
		return err
	}
	return pgtx.Run(ctx, s.tx, statements...)
}

// execAsync starts statements that give no rows, after the waiting rows. It returns at
// once, so that the next ones can be made while the server works.
func (s *session) execAsync(ctx context.Context, q *queries) error {
	if q.isEmpty() {
		return nil
	}
	if err := s.flush(ctx); err != nil {
		return err
	}
	s.inBackground(func() error { return q.run(ctx, s.tx) })
	return nil
}

// query runs statements, and returns once their rows are read. If they must see the
// rows that wait for COPY, set afterRows.
func (s *session) query(ctx context.Context, q *queries, afterRows bool) error {
	if q.isEmpty() {
		return nil
	}
	if afterRows {
		if err := s.send(ctx); err != nil {
			return err
		}
	}
	if err := s.wait(); err != nil {
		return err
	}
	return q.run(ctx, s.tx)
}
