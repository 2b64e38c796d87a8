package dao

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/dimp/dimp/internal/dto"
)

// MaxRecordRows is the most rows that one record may touch. A short record can
// ask for very many, since each of its stores gets each of its children.
const MaxRecordRows = 1_000_000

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

// Batch is the records of one file that are applied together. Add encodes
// them, so that can be done while the database works on the batch before.
type Batch struct {
	method   dto.Method
	records  []record
	steps    []step
	data     []byte
	families []map[string]*family // by entity
	reached  []bool               // by table: whether its stored rows matter

	scouted scouted

	cursors [4]row // one for each depth of table
	first   int    // the first step of the record being added
	refusal error
}

type record struct {
	Place
	turn       turn
	first, end int // its steps
}

// NewBatch returns an empty batch.
func NewBatch(method dto.Method) *Batch {
	return &Batch{method: method, families: make([]map[string]*family, len(entities)), reached: make([]bool, len(tables))}
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.records, b.steps, b.data = b.records[:0], b.steps[:0], b.data[:0]
	for _, families := range b.families {
		clear(families)
	}
	clear(b.reached)
	b.scouted = scouted{data: b.scouted.data[:0], rows: b.scouted.rows[:0]}
}

// Full reports whether the batch holds as much as one should.
func (b *Batch) Full() bool { return len(b.steps) >= fullBatchSteps || len(b.data) >= fullBatchBytes }

// Add adds one record, which has a value for each of its stores if it is a
// price event. An error is the record's fault, and leaves the batch as it was.
func (b *Batch) Add(place Place, values []dto.Record) error {
	b.first, b.refusal = len(b.steps), nil
	size := len(b.data)
	for _, value := range values {
		d := descriptions[reflect.TypeOf(value)]
		r := b.open(d.head, nil, verbs[value.Asks()], b.method)
		d.describe(r, value)
		r.close()
	}
	if b.refusal != nil {
		b.steps, b.data = b.steps[:b.first], b.data[:size]
		return b.refusal
	}
	added := record{Place: place, turn: turnOf(values[0].Asks()), first: b.first, end: len(b.steps)}
	if b.method == dto.KillAndFill {
		// A fill is read in file order, since later fields win. Only what amends
		// a record waits, in case the record comes after it.
		if added.turn = adds; b.steps[b.first].verb == require && values[0].Asks() != dto.Delete {
			added.turn = updates
		}
	}
	b.records = append(b.records, added)
	return nil
}

func (b *Batch) overgrown() bool {
	const mostBytes = 1 << 30 // offsets are 32 bits wide
	if b.refusal == nil && (len(b.steps)-b.first > MaxRecordRows || len(b.data) > mostBytes) {
		b.refusal = fmt.Errorf("the record comes to more than the limit of %d rows; send it in parts, with fewer stores or items in each", MaxRecordRows)
	}
	return b.refusal != nil
}

// familyOf returns the batch's one family with a key.
func (b *Batch) familyOf(e *entity, key []byte, owner *family) *family {
	f := b.families[e.id][string(key)]
	if f == nil {
		if b.families[e.id] == nil {
			b.families[e.id] = map[string]*family{}
		}
		f = &family{entity: e, key: string(key), owner: owner}
		b.families[e.id][f.key] = f
	}
	return f
}

func (b *Batch) reach(t *table, withChildren bool) {
	b.reached[t.id] = true
	if withChildren {
		for _, child := range t.children {
			b.reach(child, true)
		}
	}
}

// inTurn returns the records in the order in which they are applied.
func (b *Batch) inTurn() []record {
	slices.SortStableFunc(b.records, func(x, y record) int { return cmp.Compare(x.turn, y.turn) })
	return b.records
}

// turn is a group of changes. Within a batch, or among the children of one
// row, the groups run one after another, each in file order.
type turn uint8

const (
	deletes turn = iota
	adds
	updates
	everything
)

func turnOf(c dto.Change) turn {
	return [...]turn{dto.Delete: deletes, dto.Add: adds, dto.Update: updates, dto.Upsert: updates}[c]
}

func (t turn) takes(c dto.Change) bool { return t == everything || t == turnOf(c) }

var oneTurn, threeTurns = []turn{everything}, []turn{deletes, adds, updates}

func turns(method dto.Method, children int) []turn {
	if method == dto.KillAndFill || children < 2 {
		return oneTurn
	}
	return threeTurns
}
