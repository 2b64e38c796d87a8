package dao

import (
	"context"
	"iter"
	"slices"

	"github.com/dimp/dimp/internal/span"
	"github.com/dimp/dimp/internal/store/table"
)

// skippedRecord is a record that was not parsed.
type skippedRecord struct {
	span.Skipped
	position int32
}

// SetDigest gives the record that was added last the digest of its bytes.
func (b *Batch) SetDigest(digest span.Digest) { b.records[len(b.records)-1].digest = digest }

// AddSkipped adds records that were not parsed. The first of them has a position.
func (b *Batch) AddSkipped(position int, records []span.Skipped) {
	for i, r := range records {
		b.skipped = append(b.skipped, skippedRecord{r, int32(position + i)})
	}
}

// entry is one record in a memo. Its bytes are the digest, the ID of the entity,
// the length of the key, and the key.
type entry []byte

const entryHeadSize = span.DigestSize + 1 + 2

func appendEntry(entries []byte, digest span.Digest, f *family) []byte {
	entries = append(entries, digest[:]...)
	entries = append(entries, byte(f.entity.ID))
	entries = be.AppendUint16(entries, uint16(len(f.key)))
	return append(entries, f.key...)
}

func (e entry) digest() span.Digest   { return span.Digest(e) }
func (e entry) entity() *table.Entity { return table.Entities[e[span.DigestSize]] }
func (e entry) key() []byte           { return e[entryHeadSize:] }

func entriesIn(block []byte) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for len(block) > 0 {
			size := entryHeadSize + int(be.Uint16(block[span.DigestSize+1:]))
			if !yield(entry(block[:size])) {
				return
			}
			block = block[size:]
		}
	}
}

// entryWriter gathers a new memo's entries into blocks, each a row of dimp.fill_digest.
type entryWriter struct {
	withDigest, without []byte
	remembered          int // all that have had a digest
}

const entryBlockSize = 512 << 10

var toDigests = newDestination(0, "dimp.fill_digest", []table.Column{{Name: "file_id"}, {Name: "remembered"}, {Name: "digests"}})

// writeEntries sends the blocks that have at least a size.
func (f *Fill) writeEntries(ctx context.Context, size int) error {
	w := &f.memo.entries
	for _, block := range []*[]byte{&w.withDigest, &w.without} {
		if len(*block) < size {
			continue
		}
		err := f.session.copy(ctx, toDigests, 1, func(row []byte, _ int) ([]byte, error) {
			row = table.AppendInt(row, f.file)
			row = table.AppendFlag(row, block == &w.withDigest)
			return table.AppendBytes(row, *block), nil
		})
		if err != nil {
			return err
		}
		*block = (*block)[:0]
	}
	return nil
}

func (f *Fill) flushEntries(ctx context.Context) error {
	if err := f.writeEntries(ctx, 1); err != nil {
		return err
	}
	return f.session.flush(ctx)
}

// noteSkipped counts a batch's skipped records, and keeps their places.
func (m *memo) noteSkipped(file int32, b *Batch) {
	m.skipped += len(b.skipped)
	if m.skippedAt == nil {
		return
	}
	for _, r := range b.skipped {
		m.skippedAt[r.Slot] = origin{file, r.Line, r.position}
	}
}

// noteAmendments looks at a batch's records in the order of the file. An amendment
// waits for the end of its batch, in case its record comes after it. Skipping moves
// the ends of the batches, so it could then change the result.
func (m *memo) noteAmendments(b *Batch) {
	for _, r := range b.records {
		f := b.steps[r.first].family
		switch {
		case r.turn == table.Updates && m.amended == nil:
			m.amended = newKeyFilter()
			fallthrough
		case r.turn == table.Updates:
			m.amended.add(f.entity.ID, f.key)
		case m.amended != nil && m.amended.has(f.entity.ID, f.key):
			m.batchesMatter = true
		}
	}
}

// noteRecords enters a batch's parsed records in the memo. One that cannot be
// remembered is entered with no digest, which also spoils any other with its key.
func (f *Fill) noteRecords(ctx context.Context, b *Batch) error {
	w := &f.memo.entries
	for _, r := range b.records {
		head := b.steps[r.first].family
		switch {
		case head.entity.Type != f.typ: // a pricing group in a Pricing file, which no fill deletes
		case head.cameBefore || r.digest == span.Digest{} || !r.Counted || !onlySetsRows(b.steps[r.first:r.end]):
			w.without = appendEntry(w.without, span.Digest{}, head)
		default:
			w.withDigest = appendEntry(w.withDigest, r.digest, head)
			w.remembered++
		}
		head.cameBefore = true
	}
	return f.writeEntries(ctx, entryBlockSize)
}

// onlySetsRows reports whether a record's rows follow from its bytes alone. They
// do not if it deletes or amends, or names an image, which is another file.
func onlySetsRows(steps []step) bool {
	return !slices.ContainsFunc(steps, func(s step) bool {
		return s.Verb != table.Upsert && s.Verb != table.Discard || s.Table.HasImage()
	})
}
