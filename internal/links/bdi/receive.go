package bdi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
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

// A sender calls begin, then put for each block, and then finish. The blocks wait in the table bdi.block.
// Only finish copies them into the inbound tables, in one transaction, so no reader ever sees part of a set.

const (
	largestBlock = 16 << 20
	mostBlocks   = 1 << 16
)

// header begins a set, and says what it is.
type header struct {
	Module string `json:"module"`
	Source string `json:"source"`
	Type   string `json:"type"`
	Name   string `json:"name"`
	// Columns has, for each interface, the names of the columns that are sent.
	Columns map[string][]string `json:"columns"`
}

// block is some whole rows of one interface.
type block struct {
	Number    int
	Interface string
	// SHA256 is the checksum of the CSV, before it is compressed.
	SHA256 string
	// Content is gzipped CSV.
	Content []byte
}

// trailer ends a set, and says what the receiver should have.
type trailer struct {
	Blocks int `json:"blocks"`
	Rows   int `json:"rows"`
	// SHA256 is the checksum of the blocks' checksums, in hex, one after the other.
	SHA256 string `json:"sha256"`
}

// Receipt says what a receiver has: the whole set, or the checksums of its first blocks.
type Receipt struct {
	Set    *Set     `json:"set,omitempty"`
	Blocks []string `json:"blocks,omitempty"`
	// Repeat is set if it had the whole set before.
	Repeat bool `json:"repeat"`
}

var (
	keyForm     = regexp.MustCompile(`^[A-Za-z0-9_.-]{8,200}$`)
	errNotBegun = links.Refuse(links.ErrNotFound, "no such set is being received; begin it again")
)

func invalid(format string, args ...any) error {
	return links.Refuse(links.ErrInvalid, format, args...)
}

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func (h header) check(m *Module) error {
	if !isSetType(h.Type) || !wordForm.MatchString(h.Source) || len(h.Name) > 1000 {
		return invalid("a set needs the type FULL or PARTIAL, and its source's name")
	}
	if m.importSQL == "" {
		return invalid("%s has no importer here", m.Name)
	}
	for name, columns := range h.Columns {
		at := slices.IndexFunc(m.Interfaces, func(i Interface) bool { return i.Name == name })
		for _, column := range columns {
			if at < 0 || !slices.Contains(m.Interfaces[at].sentColumns(), column) {
				return invalid("the receiver's %s has no column %s.%s; give both sides the same module.yaml", m.Name, name, column)
			}
		}
	}
	return nil
}

// begin starts to receive a set, or goes on with one that was cut off, and says how much of it is here.
func (l *Link) begin(ctx context.Context, key string, h header) (Receipt, error) {
	m, err := l.Module(h.Module)
	if err != nil {
		return Receipt{}, err
	}
	if err := h.check(m); err != nil {
		return Receipt{}, err
	}
	if !keyForm.MatchString(key) {
		return Receipt{}, invalid("a set's key must have 8 to 200 letters, digits, dots or hyphens")
	}
	whole, err := FindSet(ctx, l.Pool, In, key)
	if err != nil {
		return Receipt{}, err
	}
	if whole != nil {
		return Receipt{Set: whole, Repeat: true}, nil
	}
	// The receipt lists the blocks as far as the first that is missing.
	var receipt Receipt
	err = pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			with abandoned as (
				delete from bdi.transmission where touched_at < now() - interval '7 days' and key <> $1
			), begun as (
				insert into bdi.transmission values ($1, $2)
				on conflict (key) do update set header = $2, touched_at = now()
			), received as (
				select number, sha256, row_number() over (order by number) - 1 as place from bdi.block where key = $1
			)
			select array(select sha256 from received where number = place order by place)`,
			key, h).Scan(&receipt.Blocks)
	})
	return receipt, err
}

// csv returns the block's rows, cut off at the size of the largest block.
func (b block) csv() ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(b.Content))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, largestBlock))
}

// put keeps a block of a set that has been begun.
func (l *Link) put(ctx context.Context, key string, b block) error {
	rows, err := b.csv()
	if err != nil || checksum(rows) != b.SHA256 || b.Number < 0 || b.Number >= mostBlocks {
		return invalid("block %d does not match its checksum, or is past the limits of %d blocks and %d bytes in each",
			b.Number, mostBlocks, largestBlock)
	}
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			with begun as (update bdi.transmission set touched_at = now() where key = $1 returning key)
			insert into bdi.block select key, $2, $3, $4, $5 from begun
			on conflict (key, number) do update set interface = $3, sha256 = $4, content = $5`,
			key, b.Number, b.Interface, b.SHA256, b.Content)
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return errNotBegun
		}
		return nil
	})
}

// finish makes an inbound set of the blocks that have come.
func (l *Link) finish(ctx context.Context, key string, t trailer) (Receipt, error) {
	var h header
	err := l.Pool.QueryRow(ctx, "select header from bdi.transmission where key = $1", key).Scan(&h)
	if errors.Is(err, pgx.ErrNoRows) {
		return l.finishedBefore(ctx, key)
	}
	if err != nil {
		return Receipt{}, err
	}
	m, err := l.Module(h.Module)
	if err != nil {
		return Receipt{}, err
	}
	if err := l.Prepare(ctx, m, In); err != nil {
		return Receipt{}, err
	}
	var receipt Receipt
	err = pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := links.Lock(ctx, tx, LockName(m.Name, In)); err != nil {
			return err
		}
		s, err := FindSet(ctx, tx, In, key) // another request may have finished it meanwhile
		if err != nil {
			return err
		}
		if s == nil {
			s = &Set{Side: In, Key: key, Source: h.Source, Type: h.Type, Name: h.Name}
			if err := s.Create(ctx, tx, m, func() error { return s.copyBlocks(ctx, tx, h, t) }); err != nil {
				return err
			}
		}
		receipt.Set = s
		_, err = tx.Exec(ctx, "delete from bdi.transmission where key = $1", key)
		return err
	})
	return receipt, err
}

// finishedBefore answers a sender that finishes a set again, because it did not get the first answer.
func (l *Link) finishedBefore(ctx context.Context, key string) (Receipt, error) {
	s, err := FindSet(ctx, l.Pool, In, key)
	if err != nil {
		return Receipt{}, err
	}
	if s == nil {
		return Receipt{}, errNotBegun
	}
	return Receipt{Set: s, Repeat: true}, nil
}

// copyBlocks copies the set's blocks into the inbound tables, and checks them against the trailer.
func (s *Set) copyBlocks(ctx context.Context, tx pgx.Tx, h header, t trailer) error {
	checksums := sha256.New()
	for number := range t.Blocks {
		var b block
		err := tx.QueryRow(ctx, "select interface, sha256, content from bdi.block where key = $1 and number = $2",
			s.Key, number).Scan(&b.Interface, &b.SHA256, &b.Content)
		missing := errors.Is(err, pgx.ErrNoRows)
		if err != nil && !missing {
			return err
		}
		columns := h.Columns[b.Interface]
		if missing || len(columns) == 0 {
			return invalid("block %d is missing, or is for an interface that the set does not have", number)
		}
		if err := s.copyBlock(ctx, tx, b, columns); err != nil {
			return err
		}
		checksums.Write([]byte(b.SHA256))
	}
	if s.Rows != t.Rows || s.Rows == 0 || hex.EncodeToString(checksums.Sum(nil)) != t.SHA256 {
		return invalid("the set is empty, or its blocks are not those that were sent: they have %d rows, and should have %d",
			s.Rows, t.Rows)
	}
	return nil
}

func (s *Set) copyBlock(ctx context.Context, tx pgx.Tx, b block, columns []string) error {
	rows, err := b.csv()
	if err != nil {
		return err
	}
	sql := fmt.Sprintf("copy %s (%s) from stdin csv", Interface{Name: b.Interface}.table(In), columnList(columns))
	tag, err := tx.Conn().PgConn().CopyFrom(ctx, bytes.NewReader(rows), sql)

	const dataException = "22" // the SQLSTATE class of a value that does not fit its column
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if refused && strings.HasPrefix(refusal.Code, dataException) {
		where, _, _ := strings.Cut(refusal.Where, ":") // the data itself follows, and may be long
		return invalid("%s (%s, counted from row %d of the set)", refusal.Message, where, s.Rows+1)
	}
	if err != nil {
		return err
	}
	s.Rows += int(tag.RowsAffected())
	return nil
}

func (l *Link) runImporter(ctx context.Context, module string) (string, error) {
	m, err := l.Module(module)
	if err != nil {
		return "", err
	}
	return l.Runner.RunWithin(ctx, m.importerJob())
}
