package dao

import (
	"context"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/table"
)

// A price change of a thousand items in a thousand stores is a few kilobytes of XML, and
// gigabytes once it is encoded and merged. So a large record stays unencoded in its batch,
// as a piece for each store. When its turn comes it is applied in parts of a few pieces,
// each of which goes through a scratch batch.

// partRows is the size of a part. A record with more rows than this is large.
const partRows = 10_000

func (r record) isLarge() bool { return r.pieces != nil }

// addLarge adds a large record. It encodes every piece once, since a fault in any of them
// must reject the record now. It keeps the steps of only the first two, which are enough
// to show the record's key and what kind of thing it does.
func (b *Batch) addLarge(place Place, pieces []dto.Record) error {
	const kept = 2
	var data []byte
	unencoded := 0
	for i := kept; i < len(pieces); i++ {
		var steps []table.Step
		var err error
		data, steps, err = b.encoder.Encode(data[:0], b.method, pieces[i:i+1])
		if err != nil {
			return err
		}
		unencoded += len(steps)
	}
	if err := b.addEncoded(place, pieces[:kept]); err != nil {
		return err
	}
	added := &b.records[len(b.records)-1]
	added.pieces = pieces
	b.unencodedSteps += unencoded
	b.hasParts = true
	b.reach(b.steps[added.first].Table, true)
	return nil
}

// applier applies some of a batch's records, none of which is large.
type applier func(b *Batch, records []record) (Outcome, error)

// inParts applies records in their order: each run of ordinary ones at once, and each
// large one part by part.
func (b *Batch) inParts(records []record, apply applier) (Outcome, error) {
	var outcome Outcome
	for len(records) > 0 {
		count := slices.IndexFunc(records, record.isLarge)
		if count < 0 {
			count = len(records)
		}
		var more Outcome
		var err error
		if count > 0 {
			more, err = apply(b, records[:count])
		} else {
			count = 1
			more, err = b.applyLarge(records[0], apply)
		}
		if err != nil {
			return Outcome{}, err
		}
		outcome.add(more)
		records = records[count:]
	}
	return outcome, nil
}

// applyLarge applies a large record. It counts once: as applied, if any of its parts was.
func (b *Batch) applyLarge(r record, apply applier) (Outcome, error) {
	var outcome Outcome
	scratch := NewBatch(b.method)
	for done := 0; done < len(r.pieces); {
		part := firstPart(r.pieces[done:])
		scratch.Reset()
		scratch.hasParts = true
		if err := scratch.addEncoded(r.Place, part); err != nil {
			return Outcome{}, err
		}
		more, err := apply(scratch, scratch.records)
		if err != nil {
			return Outcome{}, err
		}
		outcome.add(more)
		// Only the first part can tell whether another record has had the key.
		if done == 0 && scratch.steps[0].family.cameBefore {
			b.steps[r.first].family.cameBefore = true
		}
		done += len(part)
	}
	outcome.Applied = min(outcome.Applied, 1)
	outcome.Skipped = min(outcome.Skipped, 1-outcome.Applied)
	return outcome, nil
}

// firstPart returns the first pieces that come to partRows, or all.
func firstPart(pieces []dto.Record) []dto.Record {
	rows := 0
	for i, piece := range pieces {
		rows += table.Rows(piece)
		if rows >= partRows {
			return pieces[:i+1]
		}
	}
	return pieces
}

// compareInParts is compare for a whole batch, which may have large records.
func (f *Fill) compareInParts(ctx context.Context, file int32, b *Batch) (Outcome, error) {
	failed := false
	return b.inParts(b.inTurn(), func(b *Batch, records []record) (Outcome, error) {
		if failed { // the rows of the failed part were not kept, so further warnings could be false
			return Outcome{}, nil
		}
		outcome, err := f.compare(ctx, file, b, records)
		failed = f.loader.Strict && len(outcome.Warnings) > 0
		return outcome, err
	})
}
