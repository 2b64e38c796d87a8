package dimp_test

import (
	"errors"
	"slices"
	"strings"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// lifeImport is the model's entry in the import log.
type lifeImport struct {
	id     int32
	path   string
	files  []*lifeFile
	status map[string]dimp.Status // by type

	rejects files // as dimp last wrote them
	// heldOver is the state of the store when the files were last held.
	heldOver string

	dropped      bool // it was discarded or undone
	undone       bool
	undoneInPart bool
	isMending    bool // its bundle is mended rejects
	isRepair     bool // it follows a hand edit, which an undo would bring back
}

// newImport writes a bundle.
func (l *life) newImport(bundle []*lifeFile) *lifeImport {
	content := files{}
	for _, f := range bundle {
		content[f.name()] = f.xml()
		l.t.Logf("in batches of %d, keeping good records %t:\n%s",
			f.batchSize, f.keepGood, strings.ReplaceAll(f.xml(), lifePadding, "…"))
	}
	return &lifeImport{path: storetest.Bundle(l.t, content), files: bundle, status: map[string]dimp.Status{}}
}

// anew returns another import of the same bundle.
func (i *lifeImport) anew() *lifeImport {
	again := &lifeImport{path: i.path, status: map[string]dimp.Status{}}
	for _, f := range i.files {
		again.files = append(again.files, new(*f))
	}
	return again
}

func (i *lifeImport) filesThatAre(statuses ...dimp.Status) []*lifeFile {
	return slices.DeleteFunc(slices.Clone(i.files), func(f *lifeFile) bool { return !slices.Contains(statuses, i.status[f.typ]) })
}

func (i *lifeImport) isHeld() bool { return len(i.filesThatAre(dimp.Held)) > 0 }

// waiting returns the files that an approval or a reprocessing runs.
func (i *lifeImport) waiting() []*lifeFile {
	return i.filesThatAre(dimp.Held, dimp.Failed, dimp.Blocked)
}

// unfinished returns the files that run if the bundle is imported again.
func (i *lifeImport) unfinished() []*lifeFile {
	return slices.DeleteFunc(slices.Clone(i.files), func(f *lifeFile) bool { return i.status[f.typ].Done() })
}

// drop discards what an import has waiting.
func (i *lifeImport) drop() {
	for _, f := range i.filesThatAre(dimp.Held, dimp.Blocked) {
		i.status[f.typ] = dimp.Discarded
	}
	i.dropped = true
}

// isOvertaken reports whether a later import has a standing file that conflicts with one of some files.
func (l *life) isOvertaken(i *lifeImport, toRun []*lifeFile) bool {
	return slices.ContainsFunc(l.commits, func(c lifeCommit) bool {
		return c.importID > i.id && slices.ContainsFunc(toRun, c.file.conflictsWith)
	}) || l.isOvertakenByAnOlder(i, toRun)
}

// isOvertakenByAnOlder reports whether an older import was forced in over a file of this one.
func (l *life) isOvertakenByAnOlder(i *lifeImport, toRun []*lifeFile) bool {
	applied := map[string]bool{} // the types of this import's files, so far
	for _, c := range l.commits {
		if c.importID == i.id {
			applied[c.file.typ] = true
		} else if applied[c.file.typ] && slices.ContainsFunc(toRun, c.file.conflictsWith) {
			return true
		}
	}
	return false
}

// options are the settings for a run of an import's files. The guards hold at the least excuse.
func (l *life) options(i *lifeImport) dimp.Options {
	guards := dimp.DefaultGuards()
	guards.RemovedMin, guards.UnpricedMin, guards.MovedMin = 1, 1, 1
	return dimp.Options{
		TimeZone: storetest.Chicago, DataDir: l.dataDir, Guards: &guards,
		BatchSize: i.files[0].batchSize, KeepGoodRecords: i.files[0].keepGood,
	}
}

// statusIfUnguarded is what becomes of a file unless the guards hold it.
func (i *lifeImport) statusIfUnguarded(f *lifeFile, options dimp.Options) dimp.Status {
	for _, typ := range lifeFeeds[f.typ].after {
		if i.status[typ] == dimp.Failed || i.status[typ] == dimp.Blocked {
			return dimp.Blocked
		}
	}
	switch {
	case f.cutShort, f.oversized && options.Limits.RecordSize > 0, f.method == fill && f.hasBadRecord():
		return dimp.Failed
	case f.hasBadRecord():
		return dimp.Partial
	}
	return dimp.Processed
}

// settle brings the model up to date with a run of some files. It takes from the
// result whether the guards held a file, and checks all else.
func (l *life) settle(i *lifeImport, ran []*lifeFile, options dimp.Options, result *dimp.Result) {
	l.t.Logf("import %d is %s: %s", result.ID, result.Status, summary(result))
	l.enter(i, result.ID)
	sellingHeld, sellingApplied := false, false
	for _, f := range ran {
		status := i.statusIfUnguarded(f, options)
		reported := result.File(f.name())
		if status.Done() && !options.Approve && reported != nil && reported.Status == dimp.Held {
			status = dimp.Held
		}
		if status.Done() {
			l.commits = append(l.commits, lifeCommit{importID: i.id, file: f})
		}
		if status.Done() && i.status[f.typ] == dimp.Failed {
			l.happened["failed file applied"]++
		}
		if f.typ != "Customer" {
			sellingHeld = sellingHeld || status == dimp.Held
			sellingApplied = sellingApplied || status.Done()
		}
		i.status[f.typ] = status
		l.happened["file "+string(status)]++
	}
	if sellingHeld && sellingApplied {
		l.t.Fatalf("some selling files are held, and some applied: %s", summary(result))
	}
	l.expectStatuses(i, result)
	i.heldOver = replayLife(l.commits).String()

	hasPartialFile := len(i.filesThatAre(dimp.Partial)) > 0
	if hasPartialFile != (result.Rejects != "") {
		l.t.Fatalf("the rejects are %q, and the files %s", result.Rejects, summary(result))
	}
	if hasPartialFile {
		i.rejects = storetest.Unzip(l.t, result.Rejects)
	}
}

// enter puts an import in the model's log. One that is there must have kept its ID.
func (l *life) enter(i *lifeImport, id int32) {
	if i.id != 0 && i.id != id {
		l.t.Fatalf("import %d ran again as %d", i.id, id)
	}
	if i.id != 0 {
		return
	}
	if slices.ContainsFunc(l.imports, func(other *lifeImport) bool { return other.id >= id }) {
		l.t.Fatalf("a new import has the ID %d, which is not the highest", id)
	}
	i.id = id
	l.imports = append(l.imports, i)
}

func (l *life) expectStatuses(i *lifeImport, result *dimp.Result) {
	for _, f := range i.files {
		reported := result.File(f.name())
		if reported == nil || reported.Status != i.status[f.typ] {
			l.t.Fatalf("want %s %s, got %s\n%s", f.name(), i.status[f.typ], summary(result), storetest.Messages(result))
		}
	}
	allProcessed := len(i.filesThatAre(dimp.Processed, dimp.Discarded)) == len(i.files)
	if result.Status == dimp.Processed && !allProcessed {
		l.t.Fatalf("the import is processed, but its files are %s", summary(result))
	}
}

func (l *life) expectRefused(what string, err error) {
	_, refused := errors.AsType[dimp.Refusal](err)
	if !refused {
		l.t.Fatalf("want the %s refused, got the error %v", what, err)
	}
	l.t.Logf("refused: %v", err)
	l.happened[what+" refused"]++
}
