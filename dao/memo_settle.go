package dao

import (
	"context"
	"slices"

	"github.com/dimp/dimp/internal/store/table"
)

// settleSkipped follows the last batch of a fill that has skipped records. It
// returns ErrCannotSkip unless that was safe. It carries the skipped records over
// into the new memo, and adds the last memo's other records to the doubtful ones.
func (f *Fill) settleSkipped(ctx context.Context) error {
	if f.memo.batchesMatter {
		return ErrCannotSkip
	}
	for _, remembered := range []bool{false, true} {
		if err := f.eachLastBlock(ctx, remembered, func(block []byte) error { return f.settleBlock(ctx, block) }); err != nil {
			return err
		}
	}
	if err := f.session.flush(ctx); err != nil {
		return err
	}
	if !f.memo.isUnedited(tablesOf(f.typ)) {
		return ErrCannotSkip
	}
	return nil
}

func (f *Fill) settleBlock(ctx context.Context, block []byte) error {
	m := f.memo
	// Each of these has some keys for each entity.
	doubtful := make([][][]byte, len(table.Entities))
	mayRepeat := make([][][]byte, len(table.Entities))
	skipped := make([]bool, len(table.Entities))
	places := map[*table.Table][][]byte{}
	for e := range entriesIn(block) {
		entity := e.entity()
		slot, taken := m.known.Taken(e.digest())
		if !taken {
			doubtful[entity.ID] = append(doubtful[entity.ID], e.key())
			continue
		}
		skipped[entity.ID] = true
		m.entries.withDigest = append(m.entries.withDigest, e...)
		m.entries.remembered++
		if f.met.hasBytes(entity.ID, e.key()) {
			mayRepeat[entity.ID] = append(mayRepeat[entity.ID], e.key())
		}
		if head := entity.Head(); head.BreaksTies {
			places[head] = append(places[head], placeInAllStores(e.key(), m.skippedAt[slot]))
		}
	}
	for _, entity := range headsOf(f.typ) {
		if skipped[entity.ID] {
			if _, err := f.enter(ctx, entity); err != nil {
				return err
			}
		}
		if err := f.refuseRepeats(ctx, entity, mayRepeat[entity.ID]); err != nil {
			return err
		}
		if err := f.copyEach(ctx, toDoubtful[entity.ID], doubtful[entity.ID]); err != nil {
			return err
		}
	}
	if err := f.notePlaces(ctx, places); err != nil {
		return err
	}
	return f.writeEntries(ctx, entryBlockSize)
}

// placeInAllStores is a row of an event's places that has no store.
func placeInAllStores(familyKey []byte, place origin) []byte {
	return appendOrigin(table.AppendNull(slices.Clone(familyKey)), place)
}

// refuseRepeats returns ErrCannotSkip if a parsed record had one of some keys.
// It would have had to be merged with the skipped record that has that key.
func (f *Fill) refuseRepeats(ctx context.Context, e *table.Entity, keys [][]byte) error {
	if len(keys) == 0 {
		return nil
	}
	if !f.isStaging(e) {
		return ErrCannotSkip // its tables were empty, so the memo was wrong
	}
	if err := f.index(ctx, e); err != nil {
		return err
	}
	repeated := false
	var q queries
	wanted := newLookup(familyKey(e), e.Width, keys)
	q.add("select t.* from "+wanted.in(seenOf(e), "*"), wanted, func([][]byte) { repeated = true })
	if err := f.session.query(ctx, &q, true); err != nil {
		return err
	}
	if repeated {
		return ErrCannotSkip
	}
	return nil
}
