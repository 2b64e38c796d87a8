package table

import (
	"github.com/dimp/dimp/internal/dto"
)

// Verb is what a Step does to its row.
type Verb uint8

// The verbs. Those from Update on need a stored row.
const (
	Upsert Verb = iota
	Add
	Update
	Remove
	Discard // remove, and say nothing if there is none
	Require // change nothing, but go on to the children only if the row is there
	Resume  // Require, and say nothing if there is none: an earlier piece of the record has said it
	Prune   // remove the rows under a key that this record has not listed
)

var verbs = [...]Verb{dto.Upsert: Upsert, dto.Add: Add, dto.Update: Update, dto.Delete: Remove}

// Step is one thing that a record does to one table.
type Step struct {
	Table *Table
	Verb  Verb
	// Its row is data[Start:End]. The key ends at KeyEnd, and the part of
	// the key that is the parent's at InheritedEnd.
	Start, InheritedEnd, KeyEnd, End int32
	// Below counts the steps after it that are its children's.
	Below int32
	// Bits, by column. Keep marks those that a stored row keeps. AnyKey marks
	// key columns that were omitted, and so match any stored value.
	Keep, AnyKey uint64
}

// open starts a step for a row of t, under parent unless that is nil.
func (e *Encoder) open(t *Table, parent *row, v Verb, method dto.Method) *row {
	if parent != nil {
		parent.end()
	}
	s := Step{Table: t, Verb: v, Start: int32(len(e.data))}
	if e.method == dto.KillAndFill && (v == Add || v == Update) {
		s.Verb = Upsert
	}
	depth, inherited := 0, 0
	if parent != nil {
		above := &e.steps[parent.step]
		e.data = append(e.data, e.data[above.Start:above.KeyEnd]...)
		depth = parent.depth + 1
		inherited = parent.table.Keys
	}
	s.InheritedEnd = int32(len(e.data))
	e.steps = append(e.steps, s)
	if v != Prune && v != Discard { // these only tidy up after what the record lists
		e.rows++
	}
	e.cursors[depth] = row{table: t, encoder: e, depth: depth, step: len(e.steps) - 1, column: inherited, method: method}
	return &e.cursors[depth]
}

// end completes the row's own columns.
func (r *row) end() {
	if r.ended {
		return
	}
	r.ended = true
	e := r.encoder
	s := &e.steps[r.step]
	s.End = int32(len(e.data))
	key := Leading(e.data[s.Start:], min(r.column, r.table.Keys))
	s.KeyEnd = s.Start + int32(len(key))
	if r.method != dto.DeltaIncremental && s.Verb == Upsert {
		s.AnyKey = 0 // the omitted column takes its default
	}
}

// close completes the row and its children.
func (r *row) close() {
	r.end()
	r.encoder.steps[r.step].Below = int32(len(r.encoder.steps) - r.step - 1)
}

// removing reports whether the row goes, and its children with it.
func (r *row) removing() bool { return r.encoder.steps[r.step].Verb == Remove }

// child starts a step for a row of the child table with a name.
func (r *row) child(name string, v Verb, method dto.Method) *row {
	return r.encoder.open(named(r.table.Children, name), r, v, method)
}

// putChild encodes one child of r.
func putChild[T any](r *row, name string, change dto.Change, method dto.Method, value *T, describe func(*row, *T)) {
	if r.removing() || r.encoder.overgrown() {
		return
	}
	child := r.child(name, verbs[change], method)
	describe(child, value)
	child.close()
}

// prune removes those of r's stored children in a table that the record has not listed.
func (r *row) prune(name string) {
	if !r.removing() {
		r.child(name, Prune, r.method).close()
	}
}

// mustExist ends a row after its key, so that only its children change.
func (r *row) mustExist() { r.encoder.steps[r.step].Verb = Require }

// resume is mustExist for a piece of a record that follows the row's own piece.
func (r *row) resume() { r.encoder.steps[r.step].Verb = Resume }

// pruneFamily removes the other stored rows of a head row's family, unless the record lists them too.
func (r *row) pruneFamily() {
	if r.learning() || r.method == dto.KillAndFill {
		return
	}
	r.end()
	s := r.encoder.steps[r.step]
	s.Verb = Prune
	s.AnyKey = 0
	s.InheritedEnd = s.Start
	s.KeyEnd = s.Start + int32(len(Leading(r.encoder.data[s.Start:], r.table.Entity.Width)))
	r.encoder.steps = append(r.encoder.steps, s)
}
