package dao

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unique"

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

// Outcome is what became of a batch's records. A record that was neither applied
// nor skipped was rejected or rolled back.
type Outcome struct {
	Applied, Skipped   int
	Warnings, Rejected []Problem

	// effects travel with the outcome, so that they are dropped with one that is rolled back.
	effects []recordEffect
}

func (o *Outcome) add(more Outcome) {
	o.Applied += more.Applied
	o.Skipped += more.Skipped
	o.Warnings = append(o.Warnings, more.Warnings...)
	o.Rejected = append(o.Rejected, more.Rejected...)
	o.effects = append(o.effects, more.effects...)
}

// merge works out what some of a batch's records do to the stored rows, in memory.
// It is given those rows, and then plays each record's steps over them.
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
	rows  []workingRow
}

// newMerge takes the families that the records reach, with no rows yet. Call done after it.
func newMerge(b *Batch, records []record, file int32, s *space) *merge {
	m := &merge{batch: b, records: records, file: file, families: make([][]*family, len(table.Entities)), space: s}
	s.bytes = s.bytes[:0]
	s.rows = s.rows[:0]
	const usualRows = 3
	for _, r := range records {
		for i := r.first; i < r.end; i++ {
			f := b.steps[i].family
			if f.inMerge {
				continue
			}
			s.rows = slices.Grow(s.rows, usualRows)
			first := len(s.rows)
			s.rows = s.rows[:first+usualRows]
			f.rows = s.rows[first : first : first+usualRows]
			f.inMerge = true
			f.owned = nil
			f.index = nil
			m.families[f.entity.ID] = append(m.families[f.entity.ID], f)
		}
	}
	return m
}

// done frees the families for another merge.
func (m *merge) done() {
	for _, families := range m.families {
		for _, f := range families {
			f.inMerge = false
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
				key := slices.Clone(m.batch.data[s.Start:s.KeyEnd])
				keys[s.Table] = append(keys[s.Table], appendOrigin(key, m.originOf(r.Place)))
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

// play plays the records in their order, and counts them.
func (m *merge) play() {
	for _, r := range m.records {
		m.place = r.Place
		m.origin = m.originOf(r.Place)
		applied := m.playSteps(m.batch.steps[r.first:r.end], nil)
		if !r.Counted {
			continue
		}
		if applied {
			m.outcome.Applied++
		} else {
			m.outcome.Skipped++
		}
	}
}

// playSteps plays sibling steps and those below them, and reports whether any of the
// siblings found its row. If their parent omitted a part of its key, parentKey is the
// stored key that it matched.
func (m *merge) playSteps(steps []step, parentKey []byte) (applied bool) {
	for len(steps) > 0 {
		s := &steps[0]
		below := steps[1 : 1+s.Below]
		steps = steps[1+s.Below:]

		sent := m.batch.data[s.Start:s.End]
		keySize := int(s.KeyEnd - s.Start)
		if parentKey != nil {
			sent = m.join(parentKey, m.batch.data[s.InheritedEnd:s.End])
			keySize = len(parentKey) + int(s.KeyEnd-s.InheritedEnd)
		}
		var matches [][]byte
		if s.AnyKey != 0 {
			matches = s.family.matching(s.Table, sent[:keySize], s.AnyKey)
		}
		for _, key := range matches {
			m.playStep(s, m.join(key, sent[keySize:]), len(key))
			m.playSteps(below, key)
			applied = true
		}
		if len(matches) > 0 {
			continue
		}
		if found := m.playStep(s, sent, keySize); found {
			m.playSteps(below, nil)
			applied = true
		}
	}
	return applied
}

// playStep plays one step, whose row is sent. It reports whether the steps below it are to follow.
func (m *merge) playStep(s *step, sent []byte, keySize int) bool {
	f := s.family
	if s.Verb == table.Prune {
		f.dropUnder(s.Table, sent[:keySize], m.origin, m.origin.record)
		return true
	}
	if s.Table.Foreign {
		m.priced = append(m.priced, sent[:keySize])
	}
	if s.Table.Numbered && m.batch.method == dto.KillAndFill {
		sent = m.renumber(s, sent, keySize)
	}
	row := f.find(s.Table, sent[:keySize])
	exists := row != nil && row.want != nil
	switch {
	case !exists && s.Verb >= table.Update:
		m.warnMissing(s)
		return false
	case s.Verb == table.Require || s.Verb == table.Resume:
		return true
	case s.Verb == table.Remove || s.Verb == table.Discard:
		f.drop(row, m.origin)
		return true
	case exists && s.Verb == table.Add:
		m.warn("ADD of a stored " + s.Table.Noun() + " was applied as an update")
	}
	if row == nil {
		row = f.addRow(s.Table, sent[:keySize])
	}
	if exists && s.Keep != 0 {
		sent = m.blend(row.want, sent, s.Keep)
	}
	row.listedBy = m.origin.record
	row.set(sent, m.origin)
	return true
}

// renumber gives an entry of a numbered list the next number that is free, or that an
// equal entry has. So when a record comes twice in a fill its lists add up, but no entry doubles.
func (m *merge) renumber(s *step, sent []byte, keySize int) []byte {
	const numberSize = 4
	for {
		row := s.family.find(s.Table, sent[:keySize])
		if row == nil || row.want == nil || bytes.Equal(row.want, sent) {
			return sent
		}
		sent = m.join(sent, nil)
		number := sent[keySize-numberSize : keySize]
		be.PutUint32(number, be.Uint32(number)+1)
	}
}

// warnMissing warns that a step has found no row, unless it may well find none.
func (m *merge) warnMissing(s *step) {
	var what string
	switch s.Verb {
	case table.Update:
		what = "UPD of"
	case table.Remove:
		what = "DEL of"
	case table.Require:
		what = "a change to"
	default:
		return
	}
	m.warn(what + " an unknown " + s.Table.Noun() + " was skipped")
}

func (m *merge) warn(message string) {
	message = unique.Make(message).Value() // a large record can get one warning a million times
	m.outcome.Warnings = append(m.outcome.Warnings, Problem{m.place, message})
}

// join returns a and then b, in the merge's memory.
func (m *merge) join(a, b []byte) []byte {
	start := len(m.space.bytes)
	m.space.bytes = append(m.space.bytes, a...)
	m.space.bytes = append(m.space.bytes, b...)
	return m.space.bytes[start:]
}

// blend returns a row that has the columns that keep marks from old, and the others from sent.
func (m *merge) blend(old, sent []byte, keep uint64) []byte {
	row := m.space.bytes
	for ; len(sent) > 0; keep >>= 1 {
		var kept, field []byte
		kept, old = table.CutField(old)
		field, sent = table.CutField(sent)
		if keep&1 != 0 {
			field = kept
		}
		row = append(row, field...)
	}
	start := len(m.space.bytes)
	m.space.bytes = row
	return row[start:]
}
