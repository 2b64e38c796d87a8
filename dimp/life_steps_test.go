package dimp_test

import (
	"context"
	"slices"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// lifeCall is a call of dimp that runs files.
type lifeCall func(ctx context.Context, url string, options dimp.Options) (*dimp.Result, error)

func (i *lifeImport) importCall(ctx context.Context, url string, options dimp.Options) (*dimp.Result, error) {
	return dimp.Import(ctx, url, i.path, options)
}

func (i *lifeImport) approveCall(ctx context.Context, url string, options dimp.Options) (*dimp.Result, error) {
	return dimp.Approve(ctx, url, i.id, options)
}

func (i *lifeImport) reprocessCall(ctx context.Context, url string, options dimp.Options) (*dimp.Result, error) {
	return dimp.Reprocess(ctx, url, i.id, options)
}

// run makes a call that must run some of an import's files.
func (l *life) run(i *lifeImport, toRun []*lifeFile, options dimp.Options, call lifeCall) {
	l.watch(func() {
		result, err := call(l.t.Context(), l.store.URL, options)
		l.must(err)
		if result.Repeat {
			l.t.Fatalf("nothing ran:\n%s", storetest.Messages(result))
		}
		l.settle(i, toRun, options, result)
	})
}

// runOrRefuse is run for old files, which must be refused if newer data has come, unless they are forced.
// It reports whether they ran.
func (l *life) runOrRefuse(what string, i *lifeImport, toRun []*lifeFile, options dimp.Options, call lifeCall) bool {
	if l.isOvertaken(i, toRun) {
		l.watch(func() {
			_, err := call(l.t.Context(), l.store.URL, options)
			l.expectRefused(what, err)
			l.expectStatuses(i, l.logged(i.id))
		})
		options.Force = chance(l.t, 70)
		if !options.Force {
			return false
		}
		l.t.Logf("with force")
		l.happened[what+" forced"]++
	}
	l.run(i, toRun, options, call)
	l.happened[what]++
	return true
}

func (l *life) logged(id int32) *dimp.Result {
	result, err := importlog.ImportByID(l.t.Context(), l.store.Conn, id)
	l.must(err)
	return result
}

// stock imports every item, so that there are prices to compare and for the guards to protect.
func (l *life) stock() {
	f := &lifeFile{typ: "Item", method: full, batchSize: 1000}
	for _, id := range ids {
		f.records = append(f.records, itemOnSale(id, "CORP", "10.00"))
	}
	i := l.newImport([]*lifeFile{f})
	options := l.options(i)
	options.Approve = true
	l.run(i, i.files, options, i.importCall)
}

func (l *life) importNew() {
	i := l.newImport(l.drawBundle())
	options := l.options(i)
	// While something is held, more bundles get through, so that approvals come late.
	somethingHeld := slices.ContainsFunc(l.imports, (*lifeImport).isHeld)
	options.Approve = l.onlyType != "" || somethingHeld && chance(l.t, 60) || chance(l.t, 10)
	options.Limits.RecordSize = lifeRecordLimit
	l.t.Logf("import, skipping the guards %t", options.Approve)
	if chance(l.t, 15) {
		committed := l.kill(i, i.files, options, i.importCall)
		if committed {
			l.importAgain(i)
			return
		}
	}
	l.run(i, i.files, options, i.importCall)
}

func (l *life) isLatestOfItsBundle(i *lifeImport) bool {
	again := slices.ContainsFunc(l.imports, func(other *lifeImport) bool { return other.path == i.path && other.id > i.id })
	return !again && !i.isMending && !i.undoneInPart
}

// importAgain imports a bundle that dimp knows, with the limit of size lifted.
func (l *life) importAgain(i *lifeImport) {
	options := l.options(i)
	options.Approve = chance(l.t, 25)
	l.t.Logf("import the bundle of %d again, skipping the guards %t", i.id, options.Approve)
	toRun := i.unfinished()
	overtaken := l.isOvertaken(i, toRun)
	if len(toRun) > 0 && !overtaken {
		if i.undone {
			i = i.anew()
			toRun = i.files
		}
		i.dropped = false
		l.run(i, toRun, options, i.importCall)
		l.happened["import again"]++
		return
	}

	l.watch(func() {
		result, err := i.importCall(l.t.Context(), l.store.URL, options)
		l.must(err)
		if !result.Repeat || overtaken != (result.Status == dimp.Failed) {
			l.t.Fatalf("want nothing to run, and a failure %t; got %s: %s", overtaken, result.Status, summary(result))
		}
		l.happened["import again, and nothing ran"]++
	})
	if chance(l.t, 50) {
		l.t.Logf("with force")
		options.Force = true
		if i.isHeld() {
			i.drop()
		}
		again := i.anew()
		l.run(again, again.files, options, again.importCall)
		l.expectStatuses(i, l.logged(i.id))
		l.happened["import again forced"]++
	}
}

func (l *life) isHeldAndOvertaken(i *lifeImport) bool {
	return i.isHeld() && l.isOvertaken(i, i.waiting())
}

func (l *life) approve(i *lifeImport) {
	options := l.options(i)
	options.Limits.RecordSize = pick(l.t, lifeRecordLimit, 0)
	held, toRun := i.filesThatAre(dimp.Held), i.waiting()
	// Over the same store, the same files can raise only the alarms that were shown.
	mustApply := i.heldOver == l.state && len(held) == len(toRun) && !slices.ContainsFunc(held, isOversized)
	l.t.Logf("approve %d, with the limit %d", i.id, options.Limits.RecordSize)
	if !l.isOvertaken(i, toRun) && chance(l.t, 25) {
		committed := l.kill(i, toRun, options, i.approveCall)
		if committed {
			return
		}
	}
	ran := l.runOrRefuse("approval", i, toRun, options, i.approveCall)
	if ran && mustApply && i.isHeld() {
		l.t.Fatalf("import %d is held again, though nothing has changed:\n%s", i.id, storetest.Messages(l.logged(i.id)))
	}
}

func isOversized(f *lifeFile) bool { return f.oversized }

func (i *lifeImport) holdsSeveralFiles() bool { return len(i.filesThatAre(dimp.Held)) > 1 }

func (l *life) approveWithoutOne(i *lifeImport) {
	left := pick(l.t, i.filesThatAre(dimp.Held)...)
	options := l.options(i)
	options.Limits.RecordSize = pick(l.t, lifeRecordLimit, 0)
	l.t.Logf("approve %d without %s, with the limit %d", i.id, left.name(), options.Limits.RecordSize)
	options.Without = []string{left.name()}
	toRun := slices.DeleteFunc(i.waiting(), func(f *lifeFile) bool { return f == left })
	l.runOrRefuse("approval", i, toRun, options, func(ctx context.Context, url string, options dimp.Options) (*dimp.Result, error) {
		result, err := i.approveCall(ctx, url, options)
		if err == nil {
			i.status[left.typ] = dimp.Discarded
			l.happened["approval without a file"]++
		}
		return result, err
	})
}

func (l *life) discard(i *lifeImport) {
	l.t.Logf("discard %d", i.id)
	l.watch(func() {
		result, err := dimp.Discard(l.t.Context(), l.store.URL, i.id, l.options(i))
		l.must(err)
		i.drop()
		l.expectStatuses(i, result)
	})
	l.happened["discard"]++
}

func (i *lifeImport) canReprocess() bool { return !i.dropped && len(i.filesThatAre(dimp.Failed)) > 0 }

// reprocess runs an import's failed files again, with the limit of size lifted.
func (l *life) reprocess(i *lifeImport) {
	l.t.Logf("reprocess %d", i.id)
	l.must(importlog.SaveArchive(l.t.Context(), l.store.Conn, i.id, i.path))
	l.runOrRefuse("reprocessing", i, i.waiting(), l.options(i), i.reprocessCall)
}
