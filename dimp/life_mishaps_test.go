package dimp_test

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/backup"
)

// kill makes a call and stops it at a random moment: after a batch, or just
// before or after a commit. It reports whether the call's work was committed all the same.
func (l *life) kill(i *lifeImport, toRun []*lifeFile, options dimp.Options, call lifeCall) (committed bool) {
	ctx, cancel := context.WithCancel(l.t.Context())
	defer cancel()
	// A run has about four commits, each two steps of the wire. The last one has the data.
	way, commitStep, batchesLeft := pick(l.t, "cut at a commit", "cut", "cancel"), 0, 0
	if way == "cut at a commit" {
		commitStep = pick(l.t, 8, 7, 6, 5, 4, 3, 2, 1, 9, 10)
	} else {
		batchesLeft = pick(l.t, 1, 2, 3, 5)
	}
	l.t.Logf("kill: %s, at step %d or batch %d", way, commitStep, batchesLeft)
	wire := l.store.Wire(commitStep)
	options.Progress = func(p dimp.Progress) {
		if !p.Waiting {
			batchesLeft--
		}
		switch {
		case batchesLeft == 0 && way == "cut":
			wire.Cut()
		case batchesLeft == 0 && way == "cancel":
			cancel()
		}
	}

	l.watch(func() {
		result, err := call(ctx, wire.URL, options)
		committed = err == nil
		if committed { // the moment never came
			l.settle(i, toRun, options, result)
			return
		}
		l.happened["kill"]++
		committed = l.settleKilled(i, toRun, options)
	})
	return committed
}

// settleKilled learns from the log whether a killed run had committed. If not, it must have changed nothing.
func (l *life) settleKilled(i *lifeImport, toRun []*lifeFile, options dimp.Options) (committed bool) {
	l.store.Await(`select count(*) from pg_locks join pg_database d on d.oid = database
		where locktype = 'advisory' and datname = current_database()`, "0")
	found := l.store.Query("select coalesce(max(id), 0) from dimp.import where bundle = $1", filepath.Base(i.path))
	id, err := strconv.ParseInt(found, 10, 32)
	l.must(err)
	if id == 0 {
		return false
	}
	result := l.logged(int32(id))
	l.enter(i, result.ID)
	for _, f := range toRun {
		reported := result.File(f.name())
		committed = committed || reported != nil && reported.Status.Done()
	}
	if committed {
		l.settle(i, toRun, options, result)
		l.happened["kill after the commit"]++
	} else if i.isHeld() && !result.Has(dimp.Held) {
		l.t.Fatalf("a stopped approval left import %d %s: %s", i.id, result.Status, summary(result))
	}
	return committed
}

// handEdits are changes that someone might make with SQL, by the type that they spoil.
var handEdits = map[string][]string{
	"Tax":      {"update store.tax_rate set percent = 99", "delete from store.tax_rate"},
	"Customer": {"update store.customer set last_name = 'Edited'", "insert into store.customer (customer_id) values ('stray')"},
	"Item": {
		"update store.store_item set opening_price = 99",
		"delete from store.barcode",
		"insert into store.item (item_id) values ('stray')",
		"update store.barcode set barcode = barcode || '0'",
	},
	"Pricing": {
		"update store.price_event_item set price = 99",
		"delete from store.price_event_item where item_id = '1'",
		"update store.price_event set starts_at = starts_at + interval '1 day'",
	},
}

// editByHand changes the tables behind dimp's back. The Kill And Fill that follows must repair them.
func (l *life) editByHand() {
	typ := l.commits[scattered(l.t, len(l.commits))].file.typ
	edit := pick(l.t, handEdits[typ]...)
	l.t.Logf("by hand: %s", edit)
	l.store.Exec(edit)
	edited := l.read()
	if edited != l.state {
		l.happened["hand edit"]++
	}
	l.state = edited
	l.cache = l.readCache() // nothing announces an edit

	i := l.newImport([]*lifeFile{l.drawFile(typ, fill)})
	i.isRepair = true
	options := l.options(i)
	options.Approve = true
	l.run(i, i.files, options, i.importCall)
}

// backUp saves the database, the data directory and the model. It returns the step that restores them.
func (l *life) backUp() (restore func()) {
	l.t.Logf("back up")
	dump, err := os.Create(filepath.Join(l.tempDir(), "dump"))
	l.must(err)
	l.t.Cleanup(func() { l.must(dump.Close()) })
	l.withDatabase(func(database *backup.Database) error { return database.Dump(l.t.Context(), dump) })
	dataDir := l.tempDir()
	l.must(os.CopyFS(dataDir, os.DirFS(l.dataDir)))

	commits := slices.Clone(l.commits)
	var imports []*lifeImport
	for _, i := range l.imports {
		saved := *i
		saved.status = maps.Clone(i.status)
		imports = append(imports, &saved)
	}
	return func() {
		l.t.Logf("restore")
		_, err := dump.Seek(0, io.SeekStart)
		l.must(err)
		l.must(os.RemoveAll(l.dataDir))
		l.must(os.CopyFS(l.dataDir, os.DirFS(dataDir)))
		l.commits, l.imports = commits, imports
		l.watch(func() {
			l.withDatabase(func(database *backup.Database) error { return database.Restore(l.t.Context(), dump, true, func() {}) })
		})
		l.happened["restore"]++
	}
}

func (l *life) withDatabase(use func(*backup.Database) error) {
	database, err := backup.Open(l.t.Context(), l.store.URL, l.store.URL)
	l.must(err)
	defer database.Close()
	l.must(use(database))
}

// tempDir returns a folder that lasts as long as the life.
func (l *life) tempDir() string {
	dir, err := os.MkdirTemp("", "dimp-life-")
	l.must(err)
	l.t.Cleanup(func() { l.must(os.RemoveAll(dir)) })
	return dir
}
