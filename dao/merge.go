package dao

import (
	"bytes"
	"slices"

	"github.com/dimp/dimp/internal/dto"
)

// Problem is something to say about one record.
type Problem struct {
	Place
	Message string
}

// Outcome is what became of a batch's records. Those in neither count were
// rejected or rolled back.
type Outcome struct {
	Applied, Skipped   int
	Warnings, Rejected []Problem
}

func (o *Outcome) add(more Outcome) {
	o.Applied += more.Applied
	o.Skipped += more.Skipped
	o.Warnings = append(o.Warnings, more.Warnings...)
	o.Rejected = append(o.Rejected, more.Rejected...)
}

// merge plays some of a batch's records over the rows that they reach.
type merge struct {
	batch    *Batch
	records  []record
	file     int32
	families [][]*family // by entity
	space    *space

	outcome Outcome
	// priced holds the key of each store row whose opening price was sent.
	priced [][]byte

	place  Place // of the record being played
	origin origin
}

// space is memory for the rows of one merge, reused by the next.
type space struct {
	bytes []byte
	rows  []held
}

// newMerge puts the families that the records reach in play, with no rows yet.
func newMerge(b *Batch, records []record, file int32, s *space) *merge {
	m := &merge{batch: b, records: records, file: file, families: make([][]*family, len(entities)), space: s}
	s.bytes, s.rows = s.bytes[:0], s.rows[:0]
	const usualRows = 3
	for _, r := range records {
		for i := r.first; i < r.end; i++ {
			f := b.steps[i].family
			if f.inPlay {
				continue
			}
			s.rows = slices.Grow(s.rows, usualRows)
			first := len(s.rows)
			s.rows = s.rows[:first+usualRows]
			f.inPlay, f.owned, f.index, f.rows = true, nil, nil, s.rows[first:first:first+usualRows]
			m.families[f.entity.id] = append(m.families[f.entity.id], f)
		}
	}
	return m
}

// done takes the families out of play.
func (m *merge) done() {
	for _, families := range m.families {
		for _, f := range families {
			f.inPlay = false
		}
	}
}

// owned returns the entities whose owners the records remove, each with the
// keys of those owners. After each key comes the origin of its removal.
func (m *merge) owned() map[*entity]lookup {
	keys := map[*table][][]byte{}
	for _, r := range m.records {
		for i := r.first; i < r.end; i++ {
			if s := &m.batch.steps[i]; s.verb == remove {
				keys[s.table] = append(keys[s.table], appendOrigin(slices.Clone(m.batch.data[s.start:s.keyEnd]), m.originOf(r.Place)))
			}
		}
	}
	owned := map[*entity]lookup{}
	for owner, keys := range keys {
		for _, child := range owner.children {
			if e := child.entity; e != owner.entity {
				owned[e] = newLookup(owner.keyWithOrigin(), owner.keys, keys)
				for _, f := range m.families[e.id] { // so that what this batch gave them goes too
					f.owner.owned = append(f.owner.owned, f)
				}
			}
		}
	}
	return owned
}

func (m *merge) originOf(p Place) origin { return origin{m.file, int32(p.Line), int32(p.Position)} }

func (m *merge) play() {
	for _, r := range m.records {
		m.place, m.origin = r.Place, m.originOf(r.Place)
		switch applied := m.steps(m.batch.steps[r.first:r.end], nil); {
		case !r.Counted:
		case applied:
			m.outcome.Applied++
		default:
			m.outcome.Skipped++
		}
	}
}

// steps plays sibling steps, and reports whether any found its row. If their
// parent's key had a gap, parentKey is the one that it matched.
func (m *merge) steps(steps []step, parentKey []byte) (applied bool) {
	for len(steps) > 0 {
		s, below := &steps[0], steps[1:1+steps[0].below]
		steps = steps[1+s.below:]
		row, keySize := m.batch.data[s.start:s.end], int(s.keyEnd-s.start)
		if parentKey != nil {
			row, keySize = m.join(parentKey, m.batch.data[s.inheritedEnd:s.end]), len(parentKey)+int(s.keyEnd-s.inheritedEnd)
		}
		var matches [][]byte
		if s.anyKey != 0 {
			matches = s.family.matching(s.table, row[:keySize], s.anyKey)
		}
		if len(matches) == 0 && m.step(s, row, keySize) {
			m.steps(below, nil)
			applied = true
		}
		for _, key := range matches {
			m.step(s, m.join(key, row[keySize:]), len(key))
			m.steps(below, key)
			applied = true
		}
	}
	return applied
}

// step plays one step, and reports whether its children's are to follow.
func (m *merge) step(s *step, row []byte, keySize int) bool {
	f, key := s.family, row[:keySize]
	if s.verb == prune {
		f.dropUnder(s.table, key, m.origin, m.origin.record)
		return true
	}
	if s.table.foreign {
		m.priced = append(m.priced, key)
	}
	h := f.find(s.table, key)
	if s.table.numbered && m.batch.method == dto.KillAndFill {
		// Where a record comes again its lists add up, but no entry doubles.
		for h != nil && h.want != nil && !bytes.Equal(h.want, row) {
			row = m.join(row, nil)
			key = row[:keySize]
			be.PutUint32(key[keySize-4:], be.Uint32(key[keySize-4:])+1)
			h = f.find(s.table, key)
		}
	}
	exists := h != nil && h.want != nil
	switch {
	case !exists && s.verb >= update:
		m.warnMissing(s)
		return false
	case s.verb == require:
		return true
	case s.verb == remove || s.verb == discard:
		f.drop(h, m.origin)
		return true
	case exists && s.verb == add:
		m.warn("ADD of a stored " + s.table.noun() + " was applied as an update")
	}
	if h == nil {
		h = f.hold(s.table, key)
	}
	if exists && s.keep != 0 {
		row = m.blend(h.want, row, s.keep)
	}
	if h.listedBy = m.origin.record; !bytes.Equal(h.want, row) {
		h.want, h.origin = row, m.origin
	}
	return true
}

func (m *merge) warnMissing(s *step) {
	if what := [...]string{update: "UPD of", remove: "DEL of", require: "a change to", prune: ""}[s.verb]; what != "" {
		m.warn(what + " an unknown " + s.table.noun() + " was skipped")
	}
}

func (m *merge) warn(message string) {
	m.outcome.Warnings = append(m.outcome.Warnings, Problem{m.place, message})
}

func (m *merge) join(a, b []byte) []byte {
	start := len(m.space.bytes)
	m.space.bytes = append(append(m.space.bytes, a...), b...)
	return m.space.bytes[start:]
}

// blend takes the columns that keep marks from old, and the others from sent.
func (m *merge) blend(old, sent []byte, keep uint64) []byte {
	row := m.space.bytes
	for ; len(sent) > 0; keep >>= 1 {
		var kept, field []byte
		kept, old = cutField(old)
		if field, sent = cutField(sent); keep&1 != 0 {
			field = kept
		}
		row = append(row, field...)
	}
	start := len(m.space.bytes)
	m.space.bytes = row
	return row[start:]
}
