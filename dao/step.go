package dao

import (
	"github.com/dimp/dimp/internal/dto"
)

type verb uint8

const (
	upsert verb = iota
	add
	update
	remove
	discard // remove, and say nothing if there is none
	require // change nothing, but go on to the children only if the row is there
	prune   // remove the rows under a key that this record has not listed
)

var verbs = [...]verb{dto.Upsert: upsert, dto.Add: add, dto.Update: update, dto.Delete: remove}

// step is one thing that a record does to one table.
type step struct {
	table  *table
	family *family
	verb   verb
	// Its row is batch.data[start:end]. The key ends at keyEnd, and the part of
	// the key that is the parent's at inheritedEnd.
	start, inheritedEnd, keyEnd, end int32
	// below counts the steps after it that are its children's.
	below int32
	// Bits, by column. keep marks those that a stored row keeps. anyKey marks
	// key columns that were omitted, and so match any stored value.
	keep, anyKey uint64
}

// open starts a step for a row of t, under parent unless that is nil.
func (b *Batch) open(t *table, parent *row, v verb, method dto.Method) *row {
	if parent != nil {
		parent.end()
	}
	s := step{table: t, verb: v, start: int32(len(b.data))}
	if b.method == dto.KillAndFill && (v == add || v == update) {
		s.verb = upsert
	}
	depth, inherited := 0, 0
	if parent != nil {
		above := &b.steps[parent.step]
		b.data = append(b.data, b.data[above.start:above.keyEnd]...)
		s.family, depth, inherited = above.family, parent.depth+1, parent.table.keys
	}
	s.inheritedEnd = int32(len(b.data))
	b.steps = append(b.steps, s)
	b.cursors[depth] = row{table: t, batch: b, depth: depth, step: len(b.steps) - 1, column: inherited, method: method}
	return &b.cursors[depth]
}

// end completes the row's own columns.
func (r *row) end() {
	if r.ended {
		return
	}
	r.ended = true
	b := r.batch
	s := &b.steps[r.step]
	s.end = int32(len(b.data))
	key := leading(b.data[s.start:], min(r.column, r.table.keys))
	s.keyEnd = s.start + int32(len(key))
	if e := r.table.entity; s.family == nil || s.family.entity != e {
		s.family = b.familyOf(e, leading(key, e.width), s.family)
	}
	if r.method != dto.DeltaIncremental && s.verb == upsert {
		s.anyKey = 0 // the omitted column takes its default
	}
	b.reach(r.table, s.verb == remove || s.verb == prune)
}

// close completes the row and its children.
func (r *row) close() {
	r.end()
	r.batch.steps[r.step].below = int32(len(r.batch.steps) - r.step - 1)
}

// removing reports whether the row goes, and its children with it.
func (r *row) removing() bool { return r.batch.steps[r.step].verb == remove }

func (r *row) child(name string, v verb, method dto.Method) *row {
	return r.batch.open(named(r.table.children, name), r, v, method)
}

func putChild[T any](r *row, name string, change dto.Change, method dto.Method, value *T, describe func(*row, *T)) {
	if r.removing() || r.batch.overgrown() {
		return
	}
	child := r.child(name, verbs[change], method)
	describe(child, value)
	child.close()
}

func (r *row) prune(name string) {
	if !r.removing() {
		r.child(name, prune, r.method).close()
	}
}

// mustExist ends a row after its key, so that only its children change.
func (r *row) mustExist() { r.batch.steps[r.step].verb = require }

// pruneFamily has an incremental record replace the family of a head row.
func (r *row) pruneFamily() {
	if r.learning() || r.method == dto.KillAndFill {
		return
	}
	r.end()
	s := r.batch.steps[r.step]
	s.verb, s.anyKey, s.inheritedEnd = prune, 0, s.start
	s.keyEnd = s.start + int32(len(s.family.key))
	r.batch.steps = append(r.batch.steps, s)
}
