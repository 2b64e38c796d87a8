package dimp_test

import (
	"slices"
	"strings"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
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
			if mendedOrRepeated || pricesWithdrawn || l.isTangledWith(f, later) {
				return false
			}
		}
		if l.updatesTooEarly(f) || l.misplacesEvent(f) {
			return false
		}
	}
	return len(partial) > 0
}

// isTangledWith reports whether a later commit has mended a record that a file
// lost too, in a way that leaves it open which of the two is the older data.
func (l *life) isTangledWith(f *lifeFile, later lifeCommit) bool {
	if !later.isUnforcedMending() {
		return false
	}
	own, other := commitOf(l.commits, f), commitOf(l.commits, later.file)
	committedOutOfTurn := (other < own) != (l.commits[other].importID < l.commits[own].importID)
	ran := slices.Concat(f.batches()...)
	for _, key := range f.lostKeys() {
		ranInPart := slices.ContainsFunc(ran, func(position int) bool { return f.records[position].key() == key })
		if slices.Contains(later.mends.keys, key) && (committedOutOfTurn || other < own && ranInPart) {
			return true
		}
	}
	return false
}

// misplacesEvent reports a known limit of mending. The rejects run over what the
// partial file left. Where an event comes twice, they may so end in the right
// rows, and yet differ from the faultless file in which record last changed those.
func (l *life) misplacesEvent(f *lifeFile) bool {
	if f.typ != "Pricing" {
		return false
	}
	keys := l.keysUnchangedSince(f)
	wanted := replayLife(append(slices.Clone(l.commits), lifeCommit{file: f, mends: &lifeMending{keys: keys}}))
	rerun := replayLife(l.commits)
	rerun.play(commitOf(l.commits, f), lifeCommit{file: f.withoutFaults()}, f.rejectsOf(keys...))
	misplaced := func(path string) bool { return rerun.changedAt[path] != wanted.changedAt[path] }
	return len(rerun.rows.differences(wanted.rows)) == 0 && slices.ContainsFunc(wanted.rows.under("event/"), misplaced)
}

// updatesTooEarly reports a known limit of mending: a record among the rejects
// updates something that did not exist at its turn, and that the file has created since.
func (l *life) updatesTooEarly(f *lifeFile) bool {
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

// keysUnchangedSince returns the keys that a file lost, less those whose record a later import has changed.
func (l *life) keysUnchangedSince(f *lifeFile) []string {
	index := commitOf(l.commits, f)
	refilled := slices.ContainsFunc(l.commits[index+1:], func(c lifeCommit) bool {
		return c.file.typ == f.typ && c.file.method == fill
	})
	if refilled {
		return nil
	}
	isLaterData := func(commit int) bool {
		if l.commits[commit].isUnforcedMending() { // it is as old as the file that it mends
			return commitOf(l.commits, l.commits[commit].file) > index
		}
		return commit > index
	}
	changedBy := replayLife(l.commits).changedBy
	return slices.DeleteFunc(f.lostKeys(), func(key string) bool { return slices.ContainsFunc(changedBy[key], isLaterData) })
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
	options.Approve, options.Force, options.BatchSize = true, chance(l.t, 15), pick(l.t, 1000, 1, 2)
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
	keys := l.keysUnchangedSince(f)
	if forced {
		keys = f.lostKeys()
		l.happened["mending forced"]++
	}
	if len(keys) < len(f.lostKeys()) {
		if reported.Skipped == 0 || len(reported.Warnings) == 0 {
			l.t.Fatalf("%s has records that a later import changed, but none was skipped with a warning", f.name())
		}
		l.happened["mending that skips a record"]++
	}
	l.commits = append(l.commits, lifeCommit{importID: i.id, file: f, mends: &lifeMending{keys, forced}})
}
