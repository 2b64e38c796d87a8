package dao

import (
	"cmp"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/span"
	"github.com/dimp/dimp/internal/store/table"
)

// A batch past either of these is full, whatever its count of records.
const (
	fullBatchSteps = 200_000
	fullBatchBytes = 32 << 20
)

// Place says where a record is in its file.
type Place struct {
	Position int // counts the file's records from 1
	Line     int
	Key      string
	// Counted is false for what is stored like a record but not counted as one.
	Counted bool
}

// Batch is the records of one file that are applied together. Add encodes them
// without the database, so one batch can be filled while another is applied.
type Batch struct {
	method   dto.Method
	records  []record
	steps    []step
	data     []byte               // the steps' rows
	families []map[string]*family // by entity
	reached  []bool               // by table: whether its stored rows matter

	// unencodedSteps counts those that the large records have besides the ones in steps.
	unencodedSteps int
	// hasParts is set if the batch has a large record, or is a part of one.
	hasParts bool

	skipped []skippedRecord
	scouted scouted

	encoder table.Encoder
}

// step is a Step with the family of its row.
type step struct {
	table.Step
	family *family
}

// record is one record of a batch.
type record struct {
	Place
	turn       table.Turn
	first, end int          // its steps are Batch.steps[first:end]
	digest     span.Digest  // of its bytes, if it has one
	pieces     []dto.Record // nil unless it is large
}

// NewBatch returns an empty batch.
func NewBatch(method dto.Method) *Batch {
	return &Batch{
		method:   method,
		families: make([]map[string]*family, len(table.Entities)),
		reached:  make([]bool, len(table.All)),
	}
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	clear(b.records) // to let go of their pieces
	b.records = b.records[:0]
	b.unencodedSteps = 0
	b.hasParts = false
	b.steps = b.steps[:0]
	b.data = b.data[:0]
	for _, families := range b.families {
		clear(families)
	}
	clear(b.reached)
	b.skipped = b.skipped[:0]
	b.scouted = scouted{data: b.scouted.data[:0], rows: b.scouted.rows[:0]}
}

// Full reports whether the batch holds as much as one should.
func (b *Batch) Full() bool {
	return len(b.steps)+b.unencodedSteps >= fullBatchSteps || len(b.data) >= fullBatchBytes
}

// Add adds one record, which has a value for each of its stores if it is a
// price event. An error is the record's fault, and leaves the batch as it was.
func (b *Batch) Add(place Place, values []dto.Record) error {
	rows := table.Rows(values...)
	if rows > table.MaxRecordRows {
		return table.ErrTooManyRows
	}
	if rows > partRows {
		if pieces := table.Pieces(b.method, values); pieces != nil {
			return b.addLarge(place, pieces)
		}
	}
	return b.addEncoded(place, values)
}

func (b *Batch) addEncoded(place Place, values []dto.Record) error {
	data, steps, err := b.encoder.Encode(b.data, b.method, values)
	if err != nil {
		return err
	}
	b.data = data
	first := len(b.steps)
	b.addSteps(steps, nil)
	turn := b.turnOf(values[0].Asks(), steps[0].Verb)
	b.records = append(b.records, record{Place: place, turn: turn, first: first, end: len(b.steps)})
	return nil
}

// turnOf returns the turn of a record that asks for a change, and whose first step has a verb.
func (b *Batch) turnOf(change dto.Change, verb table.Verb) table.Turn {
	if b.method != dto.KillAndFill {
		return table.TurnOf(change)
	}
	// A fill is applied in file order, since later fields win. Only a record that
	// amends another waits, in case that other comes after it.
	if verb == table.Require && change != dto.Delete {
		return table.Updates
	}
	return table.Adds
}

// addSteps adds sibling steps and those below them, each with its family. above
// is the family of their parent, if they have one.
func (b *Batch) addSteps(steps []table.Step, above *family) {
	for len(steps) > 0 {
		s := &steps[0]
		f := above
		if e := s.Table.Entity; f == nil || f.entity != e {
			f = b.familyOf(e, table.Leading(b.data[s.Start:s.KeyEnd], e.Width), above)
		}
		b.steps = append(b.steps, step{Step: *s, family: f})
		b.reach(s.Table, s.Verb == table.Remove || s.Verb == table.Prune)
		if s.Below > 0 {
			b.addSteps(steps[1:1+s.Below], f)
		}
		steps = steps[1+s.Below:]
	}
}

// familyOf returns the family with a key, and creates it if the batch has none yet.
func (b *Batch) familyOf(e *table.Entity, key []byte, owner *family) *family {
	f := b.families[e.ID][string(key)]
	if f == nil {
		if b.families[e.ID] == nil {
			b.families[e.ID] = map[string]*family{}
		}
		f = &family{entity: e, key: string(key), owner: owner}
		b.families[e.ID][f.key] = f
	}
	return f
}

// reach notes that the stored rows of a table must be read.
func (b *Batch) reach(t *table.Table, withChildren bool) {
	b.reached[t.ID] = true
	if withChildren {
		for _, child := range t.Children {
			b.reach(child, true)
		}
	}
}

// inTurn returns the records in the order in which they are applied.
func (b *Batch) inTurn() []record {
	slices.SortStableFunc(b.records, func(x, y record) int { return cmp.Compare(x.turn, y.turn) })
	return b.records
}
