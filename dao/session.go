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
	waiting map[*destination][]byte
	size    int
	sending chan error // nil unless rows are on their way
	spare   map[*destination][]byte
}

// destination is a table to COPY into.
type destination struct {
	turn  int // lower goes first, so that parents go before children
	sql   string
	width uint16
}

func newDestination(turn int, name string, columns []table.Column) *destination {
	return &destination{turn, fmt.Sprintf("copy %s (%s) from stdin (format binary)", name, table.Names(columns)), uint16(len(columns))}
}

const (
	sendAt        = 3 << 20
	copySignature = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" // no flags, no extension
)

// begin starts on a transaction, and keeps the memory of the one before.
func (s *session) begin(tx pgx.Tx) *session {
	if s.waiting == nil {
		s.waiting, s.spare = map[*destination][]byte{}, map[*destination][]byte{}
	}
	empty(s.waiting)
	s.tx, s.size = tx, 0
	return s
}

func empty(buffers map[*destination][]byte) {
	for d, rows := range buffers {
		if buffers[d] = rows[:0]; len(rows) == 0 || cap(rows) > 2*sendAt {
			delete(buffers, d)
		}
	}
}

// copy adds count rows for a table, asking for each in turn.
func (s *session) copy(ctx context.Context, d *destination, count int, appendRow func([]byte, int) ([]byte, error)) (err error) {
	for i := 0; i < count; {
		rows := s.waiting[d]
		others := s.size - len(rows)
		if len(rows) == 0 {
			rows = append(rows, copySignature...)
		}
		for ; i < count && (others+len(rows) < sendAt || len(rows) == len(copySignature)); i++ {
			if rows, err = appendRow(be.AppendUint16(rows, d.width), i); err != nil {
				return err
			}
		}
		if s.waiting[d], s.size = rows, others+len(rows); s.size >= sendAt {
			if err := s.send(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) send(ctx context.Context) error {
	if err := s.wait(); err != nil || s.size == 0 {
		return err
	}
	buffers, done := s.waiting, make(chan error, 1)
	empty(s.spare)
	s.waiting, s.spare, s.size, s.sending = s.spare, buffers, 0, done
	go func() {
		var err error
		for _, d := range slices.SortedFunc(maps.Keys(buffers), func(a, b *destination) int { return cmp.Compare(a.turn, b.turn) }) {
			if err == nil && len(buffers[d]) > 0 {
				_, err = s.tx.Conn().PgConn().CopyFrom(ctx, bytes.NewReader(buffers[d]), d.sql)
			}
		}
		done <- err
	}()
	return nil
}

// wait returns once the connection is free. Nothing else may use the
// transaction, not even to roll it back, until then.
func (s *session) wait() (err error) {
	if s.sending != nil {
		err, s.sending = <-s.sending, nil
	}
	return err
}

// abandon is wait for a caller that has an error of its own, or has flushed.
func (s *session) abandon() { _ = s.wait() }

// flush returns once the server has every row.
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

// tell starts statements that give no rows, after the waiting rows. The next ones
// can be made while the server works.
func (s *session) tell(ctx context.Context, q *queries) error {
	if err := s.flush(ctx); err != nil {
		return err
	}
	done := make(chan error, 1)
	s.sending = done
	go func() { done <- q.run(ctx, s.tx) }()
	return nil
}

// ask runs queries. Unless they read only what the waiting rows are not for,
// it sends those first.
func (s *session) ask(ctx context.Context, q *queries, afterRows bool) error {
	if len(q.readers) == 0 {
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
