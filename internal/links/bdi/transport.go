package bdi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/gzip"

	"github.com/dimp/dimp/internal/links"
)

// receiver is the other end: this link itself, or a client of another's.
type receiver interface {
	begin(ctx context.Context, key string, h header) (Receipt, error)
	put(ctx context.Context, key string, b block) error
	finish(ctx context.Context, key string, t trailer) (Receipt, error)
	// runImporter has the sets that wait imported, and says what that did.
	runImporter(ctx context.Context, module string) (string, error)
}

func (l *Link) receiverOf(app string) (receiver, error) {
	switch url := l.Receivers[app]; {
	case !slices.Contains(l.AppsInScope, app):
		return nil, fmt.Errorf("%s is not in apps_in_scope", app)
	case url == "" && app == Self:
		return l, nil
	default:
		return newClient(url, "")
	}
}

const blockSize = 1 << 20

// sender cuts rows into blocks. The same rows give the same blocks, so it resumes
// by leaving out those that the receiver has.
type sender struct {
	to      receiver
	key     string
	has     []string
	pending bytes.Buffer
	digests hash.Hash
	trailer
}

// send sends a set, unless the receiver has it whole. Rows must give one row of
// CSV to each call of Write.
func send(ctx context.Context, to receiver, m *Module, s *Set, rows func(Interface, io.Writer) error) (Receipt, error) {
	h := header{Module: m.Name, Source: s.Source, Type: s.Type, Name: s.Name, Columns: map[string][]string{}}
	for _, i := range m.Interfaces {
		h.Columns[i.Name] = i.carried()
	}
	receipt, err := to.begin(ctx, s.Key, h)
	if err != nil || receipt.Set != nil {
		return receipt, err
	}
	w := &sender{to: to, key: s.Key, has: receipt.Blocks, digests: sha256.New()}
	for _, i := range m.Interfaces {
		if err := rows(i, writerFunc(func(row []byte) error {
			w.pending.Write(row)
			if w.Rows++; w.pending.Len() < blockSize {
				return nil
			}
			return w.flush(ctx, i)
		})); err != nil {
			return receipt, err
		} else if err := w.flush(ctx, i); err != nil {
			return receipt, err
		}
	}
	w.SHA256 = fmt.Sprintf("%x", w.digests.Sum(nil))
	return to.finish(ctx, s.Key, w.trailer)
}

type writerFunc func([]byte) error

func (f writerFunc) Write(b []byte) (int, error) { return len(b), f(b) }

func (w *sender) flush(ctx context.Context, i Interface) error {
	if w.pending.Len() == 0 {
		return nil
	}
	defer w.pending.Reset()
	b := block{Number: w.Blocks, Interface: i.Name, SHA256: fmt.Sprintf("%x", sha256.Sum256(w.pending.Bytes()))}
	w.digests.Write([]byte(b.SHA256))
	if w.Blocks++; b.Number < len(w.has) && w.has[b.Number] == b.SHA256 {
		return nil
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(w.pending.Bytes())
	if err = cmp.Or(err, packer.Close()); err != nil {
		return err
	}
	b.Content = packed.Bytes()
	return w.to.put(ctx, w.key, b)
}

// transport sends the sets that an application lacks, the oldest first.
func (l *Link) transport(ctx context.Context, m *Module, app string) (string, error) {
	to, err := l.receiverOf(app)
	if err != nil {
		return "", err
	}
	waiting, err := sets(ctx, l.Pool, `side = 'out' and status = 'ready' and module = $1
		and exists (select from bdi.delivery where set_id = s.id and destination = $2 and sent_at is null) order by id`, m.Name, app)
	for n := 0; n < len(waiting) && err == nil; n++ {
		if err = l.deliver(ctx, to, m, &waiting[n], app); err != nil {
			err = fmt.Errorf("data set %d has not reached %s: %w", waiting[n].ID, app, err)
		}
	}
	return english.Plural(len(waiting), "set", "") + " sent to " + app, err
}

func (l *Link) deliver(ctx context.Context, to receiver, m *Module, s *Set, app string) error {
	if err := l.Prepare(ctx, m, Out); err != nil {
		return err
	}
	copied := 0
	if _, err := send(ctx, to, m, s, func(i Interface, w io.Writer) error {
		return l.Pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
			// PostgreSQL sends each row as a message, and pgx writes each message at once.
			tag, err := conn.Conn().PgConn().CopyTo(ctx, w, fmt.Sprintf("copy (select %s %s order by bdi_seq_id) to stdout csv", quoted(i.carried()), s.From(i)))
			if copied += int(tag.RowsAffected()); err == nil && i.Name == m.Interfaces[len(m.Interfaces)-1].Name && copied != s.Rows {
				return fmt.Errorf("it had %d rows, and the outbound tables have %d now; drop it with dimp bdi discard %d", s.Rows, copied, s.ID)
			}
			return err
		})
	}); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		var last bool
		if err := links.Lock(ctx, tx, LockName(m.Name, Out)); err != nil {
			return err
		} else if err := tx.QueryRow(ctx, `with sent as (update bdi.delivery set sent_at = now() where set_id = $1 and destination = $2)
			select not exists (select from bdi.delivery where set_id = $1 and destination <> $2 and sent_at is null)`, s.ID, app).Scan(&last); err != nil || !last {
			return err
		}
		s.Status = Sent
		return errors.Join(s.Clear(ctx, tx, m), s.Save(ctx, tx))
	})
}
