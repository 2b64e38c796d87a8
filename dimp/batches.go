package dimp

import (
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"strings"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/span"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/translators"
)

// parsedBatch is one batch of a file, with what was found while reading it.
type parsedBatch struct {
	batch *dao.Batch
	// found counts the records read and rejected, and has the messages.
	found    File
	skipped  int // of those read, how many were not parsed
	rejects  []importlog.Reject
	position int   // of its last record in the file
	offset   int64 // about how much of the file has been read

	// erased counts the records that were left out because their person is erased.
	erased int
	// erasedLine is that of the last record that names such a person. It gets no digest, since it must be judged each time.
	erasedLine int

	// firstPlaces has, for each record of a mended file, its position in the original.
	firstPlaces []int

	last bool
	// flawed is set by a fault outside any record, which fails the file.
	flawed bool
	// fault is what ended the file early. It is on the last batch.
	fault error
}

func (p *parsedBatch) broken() bool { return p.flawed || p.fault != nil }

// reading says how to read a file. Its zero value will do.
type reading struct {
	// memory, if set, gives records digests, and skips the known ones.
	memory *span.Memory
	// preview, if set, sees each batch first, in the goroutine that reads.
	preview func(context.Context, *dao.Batch)
}

// parsedBatches reads a file, a few batches ahead, in a goroutine of its own. Each
// batch is good until the next is taken. The last is always delivered, even if it is empty.
func (b *bundle) parsedBatches(ctx context.Context, s *source, how reading) iter.Seq[*parsedBatch] {
	return func(yield func(*parsedBatch) bool) {
		const ahead = 3
		ctx, stop := context.WithCancel(ctx)
		ready, free := make(chan *parsedBatch, ahead+1), make(chan *dao.Batch, ahead+1)
		for range ahead + 1 {
			free <- dao.NewBatch(s.method())
		}
		go func() {
			defer close(ready)
			batcher := b.newBatcher(ctx, s, how.memory)
			defer batcher.close()
			for batch := range free {
				p := batcher.next(batch)
				if how.preview != nil {
					how.preview(ctx, batch)
				}
				ready <- p
				if p.last {
					return
				}
			}
		}()
		defer func() {
			stop()
			close(free)
			for range ready { // until the reader has let go of the bundle
			}
		}()
		for p := range ready {
			if !yield(p) {
				return
			}
			free <- p.batch
		}
	}
}

// batcher cuts a file's records into batches.
type batcher struct {
	*bundle
	source *source
	reader *fileReader
	size   int   // of a batch
	err    error // what has ended the file

	position    int // of the last record taken
	offset      int64
	markedBatch int // in a mended file, the original's batch of that record
	limits      rmsLimits
	pending     *translators.Record // read, and not yet in a batch
}

// mostSkipped ends a batch, so that progress shows while nothing needs parsing.
const mostSkipped = 20_000

func (b *bundle) newBatcher(ctx context.Context, s *source, memory *span.Memory) *batcher {
	c := &batcher{bundle: b, source: s, size: b.options.batchSize(s.feed.Type), err: s.fault}
	if c.err == nil {
		c.reader, c.err = b.read(ctx, s, memory, true)
	}
	if s.mended != nil && len(s.mended.marks) > 0 {
		c.size = math.MaxInt // its batches end where the original's did
	}
	return c
}

func (c *batcher) close() {
	if c.reader != nil {
		c.reader.close()
	}
}

// next fills a batch with the next records.
func (c *batcher) next(batch *dao.Batch) *parsedBatch {
	batch.Reset()
	p := &parsedBatch{batch: batch}
	for c.err == nil && p.found.Read-p.skipped < c.size && p.skipped < mostSkipped && !batch.Full() {
		if c.pending == nil {
			c.pending, c.err = c.reader.Next()
			continue
		}
		if !c.add(p, c.pending) {
			break
		}
		c.pending = nil
	}
	p.position, p.offset, p.last = c.position, c.offset, c.err != nil
	if !errors.Is(c.err, io.EOF) {
		p.fault = c.err
	}
	return p
}

// add puts a record into a batch, unless it belongs to the next one.
func (c *batcher) add(p *parsedBatch, record *translators.Record) bool {
	if run := record.Skipped; run != nil {
		p.batch.AddSkipped(c.position+1, run.Skipped)
		p.skipped += len(run.Skipped)
		p.found.Read += len(run.Skipped)
		c.position += len(run.Skipped)
		c.offset += int64(run.Size)
		return true
	}
	if record.Source != nil && c.source.mended != nil {
		mark := c.source.mended.markAbove(record.Source.Element.Line)
		startsBatch := mark.batch > c.markedBatch && len(p.firstPlaces) > 0
		c.markedBatch = max(c.markedBatch, mark.batch)
		if startsBatch {
			return false
		}
		p.firstPlaces = append(p.firstPlaces, mark.position)
	}
	if record.Source != nil {
		c.position++
		c.offset += int64(record.Source.Size)
	}
	if c.options.RMSLimits {
		c.limits.check(record)
	}
	if c.source.erased.screen(p, record) {
		c.take(p, record, c.position)
	}
	return true
}

// mostReasons is how many of its faults a record has beside it among the rejects.
const mostReasons = 10

// take puts a record into a batch, or rejects it.
func (b *bundle) take(p *parsedBatch, record *translators.Record, position int) {
	var faults []string
	fail := func(m Message) {
		b.options.addError(&p.found, m)
		if len(faults) < mostReasons {
			faults = append(faults, m.Message)
		}
	}
	for _, problem := range record.Problems {
		message := Message{Line: problem.Line, Key: shortKey(record.Key), Message: problem.Message}
		if problem.Warning && !b.options.Strict {
			p.found.Warn(message)
		} else {
			fail(message)
		}
	}
	if record.Source == nil {
		p.flawed = p.flawed || faults != nil
		return
	}
	place := dao.Place{Position: position, Line: record.Source.Element.Line, Key: record.Key, Counted: record.Counted}
	if faults == nil {
		if err := p.batch.Add(place, record.Values); err != nil {
			fail(messageAt(place, err.Error()))
		} else if len(record.Problems) == 0 && place.Line != p.erasedLine {
			p.batch.SetDigest(record.Source.Digest)
		}
	}
	if faults != nil {
		p.rejects = append(p.rejects, importlog.Reject{First: position, Last: position, Reason: strings.Join(faults, ". ")})
		p.found.Read++
		p.found.Rejected++
	} else if record.Counted {
		p.found.Read++
	}
}
