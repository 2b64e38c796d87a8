package dimp_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/store/lack"
)

// expectNoFalseComfort checks that each import of which the model's store lacks
// anything has an open problem, and that one which is all in has none.
func (l *life) expectNoFalseComfort() {
	l.must(lack.LookForDead(l.t.Context(), l.store.Conn))
	open := strings.Fields(l.store.Query("select import_id from dimp.problem where closed_at is null and import_id is not null"))
	for _, i := range l.imports {
		hasProblem := slices.Contains(open, fmt.Sprint(i.id))
		isLacking := slices.ContainsFunc(i.files, func(f *lifeFile) bool { return l.lacks(i, f) })
		isAllIn := len(i.filesThatAre(dimp.Processed)) == len(i.files) && !i.undoneInPart
		if isLacking && !hasProblem || isAllIn && hasProblem {
			l.t.Fatalf("import %d has the files %v, and the problems are:\n%s", i.id, i.status, l.store.Query(openMessages))
		}
		if !isAllIn && !hasProblem {
			l.happened["problem closed by other data"]++
		}
	}
}

// lacks reports whether a file has data that was not applied, and that no other import has sent since.
func (l *life) lacks(i *lifeImport, f *lifeFile) bool {
	var missing []string
	switch status := i.status[f.typ]; {
	case status == dimp.Held:
		return true
	case status == dimp.Processed, i.isMending: // undone rejects are lacking under their first import
		return false
	case status == dimp.Partial:
		missing = f.lostKeys()
	default:
		for _, r := range f.records {
			missing = append(missing, r.key())
		}
	}
	for index, c := range l.commits {
		cameSince := c.importID > i.id || i.status[f.typ] == dimp.Partial && index > commitOf(l.commits, f)
		if !cameSince || c.file.typ != f.typ {
			continue
		}
		if c.file.method == fill {
			return false
		}
		missing = slices.DeleteFunc(missing, func(key string) bool {
			return slices.ContainsFunc(c.file.records, func(r record) bool { return r.key() == key })
		})
	}
	return f.method == fill || len(missing) > 0
}
