package dimp_test

import (
	"maps"
	"slices"
	"strings"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/storetest"
)

// canMend reports whether an import has rejects, and the rules say what importing them gives.
func (l *life) canMend(i *lifeImport) bool {
	partial := i.filesThatAre(dimp.Partial)
	for _, f := range partial {
		index := commitOf(l.commits, f)
		for _, later := range l.commits[index+1:] {
			// Rejects name their file by its content, so they mend the latest import of that.
			mendedOrRepeated := later.file.xml() == f.xml()
			pricesWithdrawn := f.typ == "Item" && later.file.isPricingFill() && later.importID != i.id
			if mendedOrRepeated || pricesWithdrawn {
				return false
			}
		}
		if l.updatesTooEarly(f) {
			return false
		}
	}
	return len(partial) > 0
}

// updatesTooEarly reports a known limit of mending: a record among the rejects
// updates something that did not exist at its turn, and that the file has created since.
func (l *life) updatesTooEarly(f *lifeFile) bool {
	if f.method != delta {
		return false
	}
	index := commitOf(l.commits, f)
	rows := replayLife(l.commits[:index]).rows
	afterFile := replayLife(l.commits[:index+1]).rows
	for _, position := range slices.Concat(f.withoutFaults().batches()...) {
		r := f.records[position]
		isReject := slices.Contains(slices.Concat(f.rejectsOf(r.key())...), position)
		for _, path := range r.updatedPaths() {
			if isReject && rows[path] == nil && afterFile[path] != nil {
				return true
			}
		}
		rows.record(f.method, r)
	}
	return false
}

// updatedPaths returns the rows that a record changes only if they exist.
func (r record) updatedPaths() (paths []string) {
	if r.cancel != "" {
		for _, store := range stores {
			paths = append(paths, r.key()+store+"/")
		}
	}
	var collect func(owner string, nodes []node)
	collect = func(owner string, nodes []node) {
		for _, n := range nodes {
			path := owner + n.kind + "/" + n.key + "/"
			if n.change == "UPD" {
				paths = append(paths, path)
			}
			collect(path, n.children)
		}
	}
	collect("", r.nodes)
	return paths
}

// overtakenKeys returns the keys that a file lost, each with whether a later import has changed its record.
func (l *life) overtakenKeys(f *lifeFile) map[string]bool {
	index := commitOf(l.commits, f)
	refilled := slices.ContainsFunc(l.commits[index+1:], func(c lifeCommit) bool {
		return c.file.typ == f.typ && c.file.method == fill
	})
	changedBy := replayLife(l.commits).changedBy
	keys := map[string]bool{}
	for _, key := range f.lostKeys() {
		keys[key] = refilled || changedBy[key] > index
	}
	return keys
}

// mend takes the faults out of an import's rejects, and imports them in batches of any size.
func (l *life) mend(original *lifeImport) {
	mended := files{}
	for name, content := range original.rejects {
		mended[name] = strings.ReplaceAll(content, lifeFault, "")
	}
	path := storetest.Bundle(l.t, mended)
	i := &lifeImport{path: path, files: original.filesThatAre(dimp.Partial), status: map[string]dimp.Status{}, isMending: true}
	options := l.options(i)
	options.Approve, options.Force, options.BatchSize = true, chance(l.t, 25), pick(l.t, 1000, 1, 2)
	l.t.Logf("mend the rejects of %d in batches of %d, with force %t:\n%s", original.id, options.BatchSize, options.Force, mended)

	l.watch(func() {
		result, err := i.importCall(l.t.Context(), l.store.URL, options)
		l.must(err)
		l.t.Logf("import %d is %s: %s\n%s", result.ID, result.Status, summary(result), storetest.Messages(result))
		l.enter(i, result.ID)
		for _, f := range i.files {
			i.status[f.typ] = dimp.Processed
		}
		l.expectStatuses(i, result)
		for _, f := range i.files {
			l.settleMended(i, f, options.Force, result.File(f.name()))
		}
	})
	l.happened["mending"]++
}

func (l *life) settleMended(i *lifeImport, f *lifeFile, forced bool, reported *dimp.File) {
	keys := l.overtakenKeys(f)
	anyOvertaken := slices.Contains(slices.Collect(maps.Values(keys)), true)
	switch {
	case anyOvertaken && forced:
		l.happened["mending forced"]++
	case anyOvertaken:
		maps.DeleteFunc(keys, func(_ string, overtaken bool) bool { return overtaken })
		if reported.Skipped == 0 || len(reported.Warnings) == 0 {
			l.t.Fatalf("%s has records that a later import changed, but none was skipped with a warning", f.name())
		}
		l.happened["mending that skips a record"]++
	}
	l.commits = append(l.commits, lifeCommit{importID: i.id, file: f, mended: keys})
}
