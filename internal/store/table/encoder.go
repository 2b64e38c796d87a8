package table

import (
	"fmt"
	"reflect"

	"github.com/dimp/dimp/internal/dto"
)

// MaxRecordRows is the most rows that one record may touch. A short record can
// ask for very many, since each of its stores gets each of its children.
const MaxRecordRows = 1_000_000

// ErrTooManyRows refuses a record that is past MaxRecordRows.
var ErrTooManyRows = fmt.Errorf(
	"the record comes to more than the limit of %d rows; send it in parts, with fewer stores or items in each", MaxRecordRows)

// Encoder turns records into steps. Its zero value is ready for use.
type Encoder struct {
	method  dto.Method
	data    []byte
	steps   []Step
	rows    int    // that the steps ask for
	cursors [4]row // one for each depth of table
	refusal error
}

// mostKeptSteps bounds the memory that an Encoder keeps from one record to the next.
const mostKeptSteps = 30_000

// Encode appends a record's rows to data, and returns that and the record's steps,
// which are good until the next call. A price event has a value for each of its
// stores. An error is the record's fault, and data is then returned as it was.
func (e *Encoder) Encode(data []byte, method dto.Method, values []dto.Record) ([]byte, []Step, error) {
	e.method = method
	e.data = data
	e.rows = 0
	e.refusal = nil
	for _, value := range values {
		d := descriptions[reflect.TypeOf(value)]
		r := e.open(d.head, nil, verbs[value.Asks()], method)
		d.describe(r, value)
		r.close()
	}
	steps := e.steps
	e.steps = steps[:0]
	if cap(steps) > mostKeptSteps {
		e.steps = nil
	}
	if e.refusal != nil {
		return data, nil, e.refusal
	}
	return e.data, steps, nil
}

func (e *Encoder) overgrown() bool {
	const mostBytes = 1 << 30 // offsets are 32 bits wide
	if e.refusal == nil && (e.rows > MaxRecordRows || len(e.data) > mostBytes) {
		e.refusal = ErrTooManyRows
	}
	return e.refusal != nil
}
