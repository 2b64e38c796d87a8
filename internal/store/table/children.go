package table

import (
	"github.com/dimp/dimp/internal/dto"
)

// The functions here describe a row's children. They differ in what an
// incremental record does to the stored children that it does not list. A
// description calls them after its own columns.

// learn declares a child table, in its parent's entity unless it heads its own.
func learn[T any](r *row, name string, ownEntity bool, describe func(*row, *T)) *Table {
	e := r.table.Entity
	if ownEntity {
		e = newEntity(e.Type)
		e.Owner = r.table.Entity
	}
	t := newTable(name, r.table, e)
	describe(&row{table: t}, new(T))
	return t
}

// listed children have a change type each. Those not listed are not touched.
func listed[T dto.Record](r *row, name string, values *[]T, describe func(*row, *T)) {
	if r.decoding() {
		decodeChildren(r, name, values, describe)
		return
	}
	if r.learning() {
		learn(r, name, false, describe)
		return
	}
	for _, turn := range turns(r.encoder.method, len(*values)) {
		for i := range *values {
			if change := (*values)[i].Asks(); turn.takes(change) {
				putChild(r, name, change, r.method, &(*values)[i], describe)
			}
		}
	}
}

// listedApart is listed for children that head an entity of their own.
func listedApart[T dto.Record](r *row, name string, values *[]T, describe func(*row, *T)) {
	if r.learning() {
		learn(r, name, true, describe)
		return
	}
	listed(r, name, values, describe)
}

// added children have no change type. Those not listed are not touched.
func added[T any](r *row, name string, values *[]T, describe func(*row, *T)) {
	if r.decoding() {
		decodeChildren(r, name, values, describe)
		return
	}
	if r.learning() {
		learn(r, name, false, describe)
	}
	for i := range *values {
		putChild(r, name, dto.Upsert, r.method, &(*values)[i], describe)
	}
}

// addedApart is added for children that head an entity of their own.
func addedApart[T any](r *row, name string, values *[]T, describe func(*row, *T)) {
	if r.learning() {
		learn(r, name, true, describe)
		return
	}
	added(r, name, values, describe)
}

// perLocale children are replaced as a set by Full Incremental, and one at a
// time by Delta Incremental.
func perLocale[T any](r *row, name string, values *[]T, describe func(*row, *T)) {
	added(r, name, values, describe)
	if r.method == dto.FullIncremental {
		r.prune(name)
	}
}

// replaced children are replaced as a set by Full Incremental, and by Delta
// Incremental if the list is sent.
func replaced[T any](r *row, name string, values *[]T, describe func(*row, *T)) {
	if r.decoding() {
		decodeChildren(r, name, values, describe)
		return
	}
	if r.learning() {
		learn(r, name, false, describe)
		return
	}
	method := dto.FullIncremental
	if r.method == dto.KillAndFill {
		method = r.method
	}
	for i := range *values {
		putChild(r, name, dto.Upsert, method, &(*values)[i], describe)
	}
	if r.method == dto.FullIncremental || r.method == dto.DeltaIncremental && *values != nil {
		r.prune(name)
	}
}

// numbered is replaced for children whose only key is their place in the list.
func numbered[T any](r *row, name string, values *[]T, describe func(*row, *T)) {
	number := dto.Of[int64](0)
	replaced(r, name, values, func(r *row, v *T) {
		if r.learning() {
			r.table.Numbered = true
		}
		number.Value++
		r.int("position", &number)
		r.keyed()
		describe(r, v)
	})
}

// captions are in a table named after their owner's.
func captions(r *row, values *[]dto.Caption) { perLocale(r, r.table.texts, values, caption) }

func caption(r *row, v *dto.Caption) {
	r.text("locale", &v.Locale)
	r.keyed()
	r.text("name", &v.Name)
	r.text("description", &v.Description)
}

// keyOnly describes a child that is no more than a key.
func keyOnly(name string) func(*row, *dto.Text) {
	return func(r *row, v *dto.Text) {
		r.text(name, v)
		r.keyed()
	}
}

// foreign declares a child that another import type writes, with no key or
// columns of its own. If sent is true its row is removed, or is added if set is true too.
func foreign(r *row, name string, sent bool, set *dto.Flag) {
	switch {
	case r.learning():
		newTable(name, r.table, r.table.Entity).Foreign = true
	case r.decoding():
		var rows []struct{}
		decodeChildren(r, name, &rows, func(*row, *struct{}) {})
		if rows != nil {
			*set = dto.Of(true)
		}
	case !sent || r.removing(): // the row stays as it is, or goes with its parent
	case set.Value:
		r.child(name, Upsert, r.method).close()
	default:
		r.child(name, Discard, r.method).close()
	}
}
