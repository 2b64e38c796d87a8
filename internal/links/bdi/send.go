package bdi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// receiver is where a set is sent: this link itself, or a client of another dimp.
type receiver interface {
	begin(ctx context.Context, key string, h header) (Receipt, error)
	put(ctx context.Context, key string, b block) error
	finish(ctx context.Context, key string, t trailer) (Receipt, error)
	// runImporter has the sets that wait imported, and says what that did.
	runImporter(ctx context.Context, module string) (string, error)
}

// blockSize is the size of CSV at which a block is full.
const blockSize = 1 << 20

// send sends a set, unless the receiver has it whole. writeRows gives the rows of an
// interface as CSV, and must write exactly one row with each call of Write.
func send(ctx context.Context, to receiver, m *Module, s *Set, writeRows func(Interface, io.Writer) error) (Receipt, error) {
	h := header{Module: m.Name, Source: s.Source, Type: s.Type, Name: s.Name, Columns: map[string][]string{}}
	for _, i := range m.Interfaces {
		h.Columns[i.Name] = i.sentColumns()
	}
	receipt, err := to.begin(ctx, s.Key, h)
	if lacked := slices.IndexFunc(m.Interfaces, func(i Interface) bool { return i.Optional && isLacked(i, err) }); lacked >= 0 {
		shorter := *m
		shorter.Interfaces = slices.Delete(slices.Clone(m.Interfaces), lacked, lacked+1)
		return send(ctx, to, &shorter, s, writeRows)
	}
	if err != nil || receipt.Set != nil {
		return receipt, err
	}
	blocks := &blockSender{to: to, key: s.Key, received: receipt.Blocks, checksums: sha256.New()}
	for _, i := range m.Interfaces {
		addRow := func(row []byte) error { return blocks.addRow(ctx, i, row) }
		if err := writeRows(i, writerFunc(addRow)); err != nil {
			return receipt, err
		}
		if err := blocks.flush(ctx, i); err != nil {
			return receipt, err
		}
	}
	return to.finish(ctx, s.Key, blocks.trailer())
}

// isLacked reports whether a receiver has refused a set for having an interface. The protocol says so only in words.
func isLacked(i Interface, refusal error) bool {
	return refusal != nil && strings.Contains(refusal.Error(), "has no column "+i.Name+"."+actionColumn)
}

type writerFunc func([]byte) error

func (f writerFunc) Write(b []byte) (int, error) { return len(b), f(b) }

// blockSender cuts rows into blocks, and sends them. The same rows always give the same blocks,
// so a transport that was cut off resumes by leaving out the blocks that the receiver has.
type blockSender struct {
	to  receiver
	key string
	// received has the checksums of the blocks that the receiver has from an earlier try.
	received []string
	// pending has the rows of the next block.
	pending bytes.Buffer

	blockCount, rowCount int
	checksums            hash.Hash
}

func (s *blockSender) addRow(ctx context.Context, i Interface, row []byte) error {
	s.pending.Write(row)
	s.rowCount++
	if s.pending.Len() < blockSize {
		return nil
	}
	return s.flush(ctx, i)
}

// flush sends the pending rows as a block.
func (s *blockSender) flush(ctx context.Context, i Interface) error {
	if s.pending.Len() == 0 {
		return nil
	}
	defer s.pending.Reset()
	b := block{Number: s.blockCount, Interface: i.Name, SHA256: checksum(s.pending.Bytes())}
	s.blockCount++
	s.checksums.Write([]byte(b.SHA256))
	if b.Number < len(s.received) && s.received[b.Number] == b.SHA256 {
		return nil
	}
	var content bytes.Buffer
	compressor := gzip.NewWriter(&content)
	if _, err := compressor.Write(s.pending.Bytes()); err != nil {
		return err
	}
	if err := compressor.Close(); err != nil {
		return err
	}
	b.Content = content.Bytes()
	return s.to.put(ctx, s.key, b)
}

func (s *blockSender) trailer() trailer {
	return trailer{Blocks: s.blockCount, Rows: s.rowCount, SHA256: hex.EncodeToString(s.checksums.Sum(nil))}
}
