package dao

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/table"
)

// be is the byte order of PostgreSQL's binary format.
var be = binary.BigEndian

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
	m := &merge{batch: b, records: records, file: file, families: make([][]*family, len(table.Entities)), space: s}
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
			m.families[f.entity.ID] = append(m.families[f.entity.ID], f)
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
func (m *merge) owned() map[*table.Entity]lookup {
	keys := map[*table.Table][][]byte{}
	for _, r := range m.records {
		for i := r.first; i < r.end; i++ {
			if s := &m.batch.steps[i]; s.Verb == table.Remove {
				keys[s.Table] = append(keys[s.Table], appendOrigin(slices.Clone(m.batch.data[s.Start:s.KeyEnd]), m.originOf(r.Place)))
			}
		}
	}
	owned := map[*table.Entity]lookup{}
	for owner, keys := range keys {
		for _, child := range owner.Children {
			if e := child.Entity; e != owner.Entity {
				owned[e] = newLookup(owner.KeyWithOrigin(), owner.Keys, keys)
				for _, f := range m.families[e.ID] { // so that what this batch gave them goes too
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
		s, below := &steps[0], steps[1:1+steps[0].Below]
		steps = steps[1+s.Below:]
		row, keySize := m.batch.data[s.Start:s.End], int(s.KeyEnd-s.Start)
		if parentKey != nil {
			row, keySize = m.join(parentKey, m.batch.data[s.InheritedEnd:s.End]), len(parentKey)+int(s.KeyEnd-s.InheritedEnd)
		}
		var matches [][]byte
		if s.AnyKey != 0 {
			matches = s.family.matching(s.Table, row[:keySize], s.AnyKey)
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
	if s.Verb == table.Prune {
		f.dropUnder(s.Table, key, m.origin, m.origin.record)
		return true
	}
	if s.Table.Foreign {
		m.priced = append(m.priced, key)
	}
	h := f.find(s.Table, key)
	if s.Table.Numbered && m.batch.method == dto.KillAndFill {
		// Where a record comes again its lists add up, but no entry doubles.
		for h != nil && h.want != nil && !bytes.Equal(h.want, row) {
			row = m.join(row, nil)
			key = row[:keySize]
			be.PutUint32(key[keySize-4:], be.Uint32(key[keySize-4:])+1)
			h = f.find(s.Table, key)
		}
	}
	exists := h != nil && h.want != nil
	switch {
	case !exists && s.Verb >= table.Update:
		m.warnMissing(s)
		return false
	case s.Verb == table.Require:
		return true
	case s.Verb == table.Remove || s.Verb == table.Discard:
		f.drop(h, m.origin)
		return true
	case exists && s.Verb == table.Add:
		m.warn("ADD of a stored " + s.Table.Noun() + " was applied as an update")
	}
	if h == nil {
		h = f.hold(s.Table, key)
	}
	if exists && s.Keep != 0 {
		row = m.blend(h.want, row, s.Keep)
	}
	if h.listedBy = m.origin.record; !bytes.Equal(h.want, row) {
		h.want, h.origin = row, m.origin
	}
	return true
}

func (m *merge) warnMissing(s *step) {
	if what := [...]string{table.Update: "UPD of", table.Remove: "DEL of", table.Require: "a change to", table.Prune: ""}[s.Verb]; what != "" {
		m.warn(what + " an unknown " + s.Table.Noun() + " was skipped")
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
		kept, old = table.CutField(old)
		if field, sent = table.CutField(sent); keep&1 != 0 {
			field = kept
		}
		row = append(row, field...)
	}
	start := len(m.space.bytes)
	m.space.bytes = row
	return row[start:]
}
