package dimp_test

import (
	"slices"

	"github.com/dimp/dimp/dimp"
)

// An undo that goes through must leave the replay of what still stands. One that is
// refused must have a reason in the model.

func (l *life) canTryUndo(i *lifeImport) bool {
	if i.isRepair { // it must be refused
		return l.anyLater(i, i.files, func(own int, later lifeCommit) bool { return isReplacedBy(l.commits[own].file, later.file) })
	}
	// Of such an import only the last run may be undone, which the model does not follow. TestALatePricingFill does.
	if l.ranAroundAnother(i) && l.mayConflict(i, i.files, "") {
		return false
	}
	return len(i.filesThatAre(dimp.Processed, dimp.Partial)) > 0
}

// ranAroundAnother reports whether another import has a commit between two of this one's.
func (l *life) ranAroundAnother(i *lifeImport) bool {
	var order []int32
	for _, c := range l.commits {
		order = append(order, c.importID)
	}
	order = slices.Compact(order)
	first := slices.Index(order, i.id)
	return first >= 0 && slices.Contains(order[first+1:], i.id)
}

func (i *lifeImport) canUndoAPart() bool {
	return !i.isRepair && !i.isMending && len(i.filesThatAre(dimp.Processed)) == len(i.files)
}

func isReplacedBy(own, later *lifeFile) bool {
	return later.typ == own.typ && later.method == fill || own.typ == "Item" && later.isPricingFill()
}

// anyLater reports whether a condition holds for the commit of one of an import's files, and a later one of another file.
func (l *life) anyLater(i *lifeImport, files []*lifeFile, holds func(own int, later lifeCommit) bool) bool {
	isOwn := func(c lifeCommit) bool { return c.importID == i.id && slices.Contains(files, c.file) }
	for index, own := range l.commits {
		for _, later := range l.commits[index+1:] {
			if isOwn(own) && !isOwn(later) && holds(index, later) {
				return true
			}
		}
	}
	return false
}

// mayConflict reports whether a later file has sent a record that some files changed. If onlyKey is set, only that record counts.
func (l *life) mayConflict(i *lifeImport, files []*lifeFile, onlyKey string) bool {
	changedBy := replayLife(l.commits).changedBy
	return l.anyLater(i, files, func(index int, later lifeCommit) bool {
		own := l.commits[index]
		if isReplacedBy(own.file, later.file) {
			return true
		}
		// The model does not know which rows these leave untouched.
		isInexact := own.file.method == fill || own.mends != nil || later.mends != nil
		return later.file.typ == own.file.typ && slices.ContainsFunc(later.file.records, func(r record) bool {
			return isInexact || slices.Contains(changedBy[r.key()], index) && (onlyKey == "" || onlyKey == r.key())
		})
	})
}

// tryUndo calls takeBack, which changes the model, unless the undo is refused.
func (l *life) tryUndo(i *lifeImport, files []*lifeFile, onlyKey string, options dimp.Options, takeBack func()) {
	l.t.Logf("undo %d, files %v, item %q", i.id, options.UndoFiles, options.UndoItem)
	l.watch(func() {
		_, err := dimp.Undo(l.t.Context(), l.store.URL, i.id, options)
		if err != nil && l.mayConflict(i, files, onlyKey) {
			l.expectRefused("undo", err)
			return
		}
		l.must(err)
		if l.anyLater(i, files, func(own int, later lifeCommit) bool { return later.file.typ == l.commits[own].file.typ }) {
			l.happened["undo past a later file of its type"]++
		}
		takeBack()
	})
	l.expectStatuses(i, l.logged(i.id))
}

func (l *life) undo(i *lifeImport) {
	l.tryUndo(i, i.files, "", l.options(i), func() {
		l.commits = slices.DeleteFunc(l.commits, func(c lifeCommit) bool { return c.importID == i.id })
		for _, f := range i.filesThatAre(dimp.Processed, dimp.Partial) {
			i.status[f.typ] = dimp.Undone
		}
		i.drop()
		i.undone = true
		l.happened["undo"]++
	})
}

// undoAPart undoes one file or, if that is an incremental Item file, perhaps one item of it.
func (l *life) undoAPart(i *lifeImport) {
	f := pick(l.t, i.files...)
	index := commitOf(l.commits, f)
	options := l.options(i)
	options.UndoFiles = []string{f.name()}
	changedBy := replayLife(l.commits).changedBy
	changed := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !slices.Contains(changedBy["item/"+id+"/"], index) })
	if f.typ != "Item" || f.method == fill || len(changed) == 0 || chance(l.t, 20) {
		l.tryUndo(i, []*lifeFile{f}, "", options, func() {
			l.commits = slices.Delete(l.commits, index, index+1)
			i.status[f.typ] = dimp.Undone
			i.undoneInPart = true
			l.happened["undo of a file"]++
		})
		return
	}
	options.UndoItem = pick(l.t, changed...)
	key := "item/" + options.UndoItem + "/"
	l.tryUndo(i, []*lifeFile{f}, key, options, func() {
		l.commits[index].undoneKeys = append(slices.Clone(l.commits[index].undoneKeys), key)
		i.undoneInPart = true
		l.happened["undo of an item"]++
	})
}

func (l *life) hasTheLastCommit(i *lifeImport) bool {
	return !i.isRepair && len(l.commits) > 0 && l.commits[len(l.commits)-1].importID == i.id
}

// undoPastACorrection imports one record, which is mostly not among those of the last commit, and then undoes that commit's import.
// Left to chance, files with so few keys would nearly always conflict.
func (l *life) undoPastACorrection(i *lifeImport) {
	last := l.commits[len(l.commits)-1].file
	draw := lifeFeeds[last.typ].draw
	correction := draw(l.t)
	for range 4 {
		if slices.ContainsFunc(last.records, func(r record) bool { return r.key() == correction.key() }) {
			correction = draw(l.t)
		}
	}
	later := l.newImport([]*lifeFile{{typ: last.typ, method: pick(l.t, delta, full), batchSize: 1000, records: []record{correction}}})
	options := l.options(later)
	options.Approve = true
	l.run(later, later.files, options, later.importCall)
	l.undo(i)
}
