package dimp

import (
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"strings"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/translators"
)

// parsedBatch is one batch of a file, with what was found while reading it.
type parsedBatch struct {
	batch *dao.Batch
	// found counts the records read and rejected, and has the messages.
	found    File
	rejects  []importlog.Reject
	position int   // of its last record in the file
	offset   int64 // about how much of the file has been read

	// firstPlaces has, for each record of a mended file, its position in the original.
	firstPlaces []int

	last bool
	// flawed is set by a fault outside any record, which fails the file.
	flawed bool
	// fault is what ended the file early. It is on the last batch.
	fault error
}

func (p *parsedBatch) broken() bool { return p.flawed || p.fault != nil }

// parsedBatches reads a file, a few batches ahead, in a goroutine of its own. Each batch
// is good until the next is taken. The last is always delivered, even if it is
// empty. If complete is not nil it sees each batch first, in that goroutine.
func (b *bundle) parsedBatches(ctx context.Context, s *source, complete func(context.Context, *dao.Batch)) iter.Seq[*parsedBatch] {
	return func(yield func(*parsedBatch) bool) {
		const ahead = 3
		ctx, stop := context.WithCancel(ctx)
		ready, free := make(chan *parsedBatch, ahead+1), make(chan *dao.Batch, ahead+1)
		for range ahead + 1 {
			free <- dao.NewBatch(s.method())
		}
		go func() {
			defer close(ready)
			b.readAhead(ctx, s, free, func(p *parsedBatch) {
				if complete != nil {
					complete(ctx, p.batch)
				}
				ready <- p
			})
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

func (b *bundle) readAhead(ctx context.Context, s *source, free <-chan *dao.Batch, deliver func(*parsedBatch)) {
	var reader *fileReader
	err := s.fault
	if err == nil {
		reader, err = b.read(ctx, s)
	}
	if err == nil {
		defer reader.close()
	}
	size := b.options.batchSize(s.feed.Type)
	if s.mended != nil && len(s.mended.marks) > 0 {
		size = math.MaxInt // its batches end where the original's did
	}
	var position, markedBatch int
	var offset int64
	var limits rmsLimits
	var record *translators.Record // read, and not yet in a batch
	for batch := range free {
		batch.Reset()
		p := &parsedBatch{batch: batch}
		for err == nil && p.found.Read < size && !batch.Full() {
			if record == nil {
				if record, err = reader.Next(); err != nil {
					break
				}
			}
			if record.Source != nil && s.mended != nil {
				mark := s.mended.markAbove(record.Source.Element.Line)
				startsBatch := mark.batch > markedBatch && len(p.firstPlaces) > 0
				markedBatch = max(markedBatch, mark.batch)
				if startsBatch {
					break
				}
				p.firstPlaces = append(p.firstPlaces, mark.position)
			}
			if record.Source != nil {
				position++
				offset += int64(record.Source.Size)
			}
			if b.options.RMSLimits {
				limits.check(record)
			}
			b.take(p, record, position)
			record = nil
		}
		p.position, p.offset, p.last = position, offset, err != nil
		if !errors.Is(err, io.EOF) {
			p.fault = err
		}
		deliver(p)
		if p.last {
			return
		}
	}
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
