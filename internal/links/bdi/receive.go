package bdi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/klauspost/compress/gzip"

	"github.com/dimp/dimp/internal/links"
)

// Blocks are kept apart from the inbound tables. Only the transaction that writes
// the control rows unpacks them, so no reader ever sees part of a set.

const largestBlock, mostBlocks = 16 << 20, 1 << 16

// header says what a set is. Columns is by interface.
type header struct {
	Module  string              `json:"module"`
	Source  string              `json:"source"`
	Type    string              `json:"type"`
	Name    string              `json:"name"`
	Columns map[string][]string `json:"columns"`
}

// block is whole rows of CSV. Content is gzipped, and SHA256 is of the CSV.
type block struct {
	Number            int
	Interface, SHA256 string
	Content           []byte
}

// trailer's SHA256 is of the blocks' own, in hex, one after the other.
type trailer struct {
	Blocks int    `json:"blocks"`
	Rows   int    `json:"rows"`
	SHA256 string `json:"sha256"`
}

// Receipt says what a receiver has: the whole set, or the checksums of its first blocks.
type Receipt struct {
	Set    *Set     `json:"set,omitempty"`
	Blocks []string `json:"blocks,omitempty"`
	// Repeat is set if it had the whole set before.
	Repeat bool `json:"repeat"`
}

func invalid(format string, args ...any) error {
	return links.Refuse(links.ErrInvalid, format, args...)
}

var keyForm = regexp.MustCompile(`^[A-Za-z0-9_.-]{8,200}$`)

func (h header) check(m *Module) error {
	if h.Type != Full && h.Type != Partial || !wordForm.MatchString(h.Source) || len(h.Name) > 1000 {
		return invalid("a set needs the type FULL or PARTIAL, and its source's name")
	} else if m.importSQL == "" {
		return invalid("%s has no importer here", m.Name)
	}
	for name, columns := range h.Columns {
		at := slices.IndexFunc(m.Interfaces, func(i Interface) bool { return i.Name == name })
		for _, column := range columns {
			if at < 0 || !slices.Contains(m.Interfaces[at].carried(), column) {
				return invalid("the receiver's %s has no column %s.%s; give both sides the same module.yaml", m.Name, name, column)
			}
		}
	}
	return nil
}

func (l *Link) begin(ctx context.Context, key string, h header) (r Receipt, _ error) {
	m, err := l.Module(h.Module)
	if err != nil {
		return r, err
	} else if err := h.check(m); err != nil {
		return r, err
	} else if !keyForm.MatchString(key) {
		return r, invalid("a set's key must have 8 to 200 letters, digits, dots or hyphens")
	}
	if r.Set, err = FindSet(ctx, l.Pool, In, key); r.Set != nil || err != nil {
		r.Repeat = true
		return r, err
	}
	err = pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			with abandoned as (delete from bdi.transmission where touched_at < now() - interval '7 days' and key <> $1),
			begun as (insert into bdi.transmission values ($1, $2) on conflict (key) do update set header = $2, touched_at = now())
			select array(select sha256 from (select *, row_number() over (order by number) - 1 as n from bdi.block where key = $1) b where number = n order by n)`,
			key, h).Scan(&r.Blocks)
	})
	return r, err
}

func unpack(content []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, largestBlock))
}

var errNotBegun = links.Refuse(links.ErrNotFound, "no such set is being received; begin it again")

func (l *Link) put(ctx context.Context, key string, b block) error {
	if rows, err := unpack(b.Content); err != nil || fmt.Sprintf("%x", sha256.Sum256(rows)) != b.SHA256 || b.Number < 0 || b.Number >= mostBlocks {
		return invalid("block %d does not match its checksum, or is past the limits of %d blocks and %d bytes in each", b.Number, mostBlocks, largestBlock)
	}
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			with t as (update bdi.transmission set touched_at = now() where key = $1 returning key)
			insert into bdi.block select key, $2, $3, $4, $5 from t on conflict (key, number) do update set interface = $3, sha256 = $4, content = $5`,
			key, b.Number, b.Interface, b.SHA256, b.Content)
		if err == nil && tag.RowsAffected() == 0 {
			return errNotBegun
		}
		return err
	})
}

func (l *Link) finish(ctx context.Context, key string, t trailer) (r Receipt, _ error) {
	var h header
	err := l.Pool.QueryRow(ctx, "select header from bdi.transmission where key = $1", key).Scan(&h)
	if errors.Is(err, pgx.ErrNoRows) {
		if r.Set, err = FindSet(ctx, l.Pool, In, key); r.Set == nil && err == nil {
			err = errNotBegun
		}
		return Receipt{Set: r.Set, Repeat: true}, err
	} else if err != nil {
		return r, err
	}
	m, err := l.Module(h.Module)
	if err != nil {
		return r, err
	} else if err := l.Prepare(ctx, m, In); err != nil {
		return r, err
	}
	err = pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := links.Lock(ctx, tx, LockName(m.Name, In)); err != nil {
			return err
		}
		if r.Set, err = FindSet(ctx, tx, In, key); r.Set == nil && err == nil {
			r.Set = &Set{Side: In, Key: key, Source: h.Source, Type: h.Type, Name: h.Name}
			err = r.Set.Create(ctx, tx, m, func() error { return r.Set.unpackBlocks(ctx, tx, h, t) })
		}
		if err == nil {
			_, err = tx.Exec(ctx, "delete from bdi.transmission where key = $1", key)
		}
		return err
	})
	return r, err
}

func (s *Set) unpackBlocks(ctx context.Context, tx pgx.Tx, h header, t trailer) error {
	digests := sha256.New()
	for n := range t.Blocks {
		var b block
		err := tx.QueryRow(ctx, "select interface, sha256, content from bdi.block where key = $1 and number = $2", s.Key, n).Scan(&b.Interface, &b.SHA256, &b.Content)
		if errors.Is(err, pgx.ErrNoRows) || err == nil && len(h.Columns[b.Interface]) == 0 {
			return invalid("block %d is missing, or is for an interface that the set does not have", n)
		} else if err != nil {
			return err
		}
		rows, err := unpack(b.Content)
		if digests.Write([]byte(b.SHA256)); err != nil {
			return err
		}
		tag, err := tx.Conn().PgConn().CopyFrom(ctx, bytes.NewReader(rows), fmt.Sprintf("copy %s (%s) from stdin csv", Interface{Name: b.Interface}.table(In), quoted(h.Columns[b.Interface])))
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(refusal.Code, "22") {
			where, _, _ := strings.Cut(refusal.Where, ":")
			return invalid("%s (%s, counted from row %d of the set)", refusal.Message, where, s.Rows+1)
		} else if err != nil {
			return err
		}
		s.Rows += int(tag.RowsAffected())
	}
	if s.Rows != t.Rows || s.Rows == 0 || fmt.Sprintf("%x", digests.Sum(nil)) != t.SHA256 {
		return invalid("the set is empty, or its blocks are not those that were sent: they have %d rows, and should have %d", s.Rows, t.Rows)
	}
	return nil
}

func (l *Link) runImporter(ctx context.Context, module string) (string, error) {
	m, err := l.Module(module)
	if err != nil {
		return "", err
	}
	return l.Runner.RunWithin(ctx, m.importerJob())
}
