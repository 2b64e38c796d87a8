package dimp_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

const (
	// Each step costs about a tenth of a second, so most lives are short.
	shortLifeSteps, longLifeSteps = 5, 10
	// A restore takes as long as several whole lives, so only one life in so many has one.
	livesPerRestore = 100
	// tillPause leaves most of the processor to the import.
	tillPause = 15 * time.Millisecond
)

// lifeEvents must each happen in a run, or it has proved too little.
var lifeEvents = []string{
	"file processed", "file partial", "file failed", "file blocked", "file held",
	"approval", "approval refused", "approval forced", "approval without a file", "discard",
	"undo", "undo refused", "mending", "import again", "reprocessing", "failed file applied",
	"undo past a later file of its type", "undo of a file", "undo of an item",
	"hand edit", "kill", "restore", "problem closed by other data",
	"change that a till must hear of", "till reads everything again",
}

// TestWholeLifeMatchesTheModel puts a store through all that can happen to it.
// After each step the tables and the prices must be the model's, and a till that
// reads throughout must have seen only the state before the step or the one after.
// Whatever the store lacks must be an open problem.
//
// For a long run: go test ./dimp -run WholeLife -timeout 0 -v -rapid.checks 2000
func TestWholeLifeMatchesTheModel(t *testing.T) {
	changeChecks(t, func(usual int) int { return max(usual, 30) }) // fewer lives would miss some events
	shared := storetest.New(t)
	till := shared.Connect()
	happened := map[string]int{}
	lives, failed := 0, false
	rapid.Check(t, func(t *rapid.T) {
		// The count stands still after a failure, so that rapid can repeat that life and shrink it.
		withRestore := lives%livesPerRestore == 1
		failedBefore := failed
		failed = true
		newLife(t, shared, till, happened).live(withRestore)
		failed = failedBefore
		if !failed {
			lives++
		}
	})
	for _, event := range slices.Sorted(maps.Keys(happened)) {
		t.Logf("%6d  %s", happened[event], event)
	}
	for _, event := range lifeEvents {
		if happened[event] == 0 && !t.Failed() {
			t.Errorf("%d lives had no %q", lives, event)
		}
	}
}

// life is one store, from empty, beside its model.
type life struct {
	t        *rapid.T
	store    *storetest.Store
	till     *pgx.Conn
	dataDir  string
	happened map[string]int

	// onlyType, if set, is the type of all new files. They are then small
	// corrections, often faulty, so that rejects and ties meet each other.
	onlyType string

	commits []lifeCommit
	imports []*lifeImport
	// state is what lifeQuery gave after the last step.
	state string
	// cache is what a till that caches has after the last step.
	cache tillCache
}

// forgetAll deletes the data, the journal and the log, which is far quicker than a new database.
const forgetAll = `select 'set local session_replication_role = replica;' || string_agg('delete from ' || oid::regclass, ';')
	from pg_class where relkind = 'r' and relnamespace in ('store'::regnamespace, 'dimp'::regnamespace)
	and relname <> 'schema_version' and pg_relation_size(oid) > 0 having count(*) > 0`

func newLife(t *rapid.T, shared *storetest.Store, till *pgx.Conn, happened map[string]int) *life {
	l := &life{t: t, store: shared.With(t), till: till, happened: happened, state: replayLife(nil).String()}
	l.store.Exec(l.store.Query(forgetAll))
	l.dataDir = l.tempDir()
	l.cache = l.readCache()
	return l
}

func (l *life) live(withRestore bool) {
	if chance(l.t, 30) {
		l.onlyType = pick(l.t, "Pricing", "Pricing", "Item")
	}
	if l.onlyType != "" || chance(l.t, 70) {
		l.stock()
	}
	var restore func()
	steps := shortLifeSteps
	if chance(l.t, 8) {
		steps = longLifeSteps
	}
	for step := range steps {
		if withRestore && step == 1 {
			restore = l.backUp()
		}
		if withRestore && step == 3 {
			restore()
		}
		l.drawStep()()
	}
}

// drawStep draws one of the steps that the store's imports allow.
func (l *life) drawStep() func() {
	var steps []func()
	offer := func(weight int, step func()) {
		steps = append(steps, slices.Repeat([]func(){step}, weight)...)
	}
	// offerFor offers a step for one of the imports that it suits, if any does.
	offerFor := func(weight int, suits func(*lifeImport) bool, step func(*lifeImport)) {
		suited := slices.DeleteFunc(slices.Clone(l.imports), func(i *lifeImport) bool { return !suits(i) })
		slices.Reverse(suited) // pick favours the first, and the latest import allows the most
		if len(suited) > 0 {
			offer(weight, func() { step(pick(l.t, suited...)) })
		}
	}
	offer(10, l.importNew)
	if len(l.commits) > 0 {
		offer(1, l.editByHand)
	}
	offerFor(4, (*lifeImport).isHeld, l.approve)
	offerFor(15, l.isHeldAndOvertaken, l.approve)
	offerFor(8, (*lifeImport).holdsSeveralFiles, l.approveWithoutOne)
	offerFor(3, (*lifeImport).isHeld, l.discard)
	offerFor(2, l.canTryUndo, l.undo)
	offerFor(2, l.hasTheLastCommit, l.undoPastACorrection)
	offerFor(1, (*lifeImport).canUndoAPart, l.undoAPart)
	offerFor(6, l.canMend, l.mend)
	offerFor(4, (*lifeImport).canReprocess, l.reprocess)
	if chance(l.t, 40) {
		offerFor(1, l.isLatestOfItsBundle, l.importAgain)
	}
	offerFor(2, func(i *lifeImport) bool { return l.isLatestOfItsBundle(i) && len(i.unfinished()) > 0 }, l.importAgain)
	return steps[scattered(l.t, len(steps))]
}

// watch runs an action, which changes the store and the model, while a till reads. Then it compares the two.
func (l *life) watch(action func()) {
	seen := l.readDuring(action)
	before, after := l.state, replayLife(l.commits).String()
	l.state = l.read()
	if l.state != after {
		l.t.Fatalf("the store (-model +got):\n%s", cmp.Diff(after, l.state))
	}
	for _, state := range seen {
		if state != before && state != after {
			l.t.Fatalf("a till saw a state between two (-before +seen):\n%s\n(-after +seen):\n%s",
				cmp.Diff(before, state), cmp.Diff(after, state))
		}
	}
	l.happened["reading by a till"] += len(seen)
	l.expectChangesAnnounced()
	l.expectNoFalseComfort()
}

func (l *life) read() (state string) {
	l.must(l.till.QueryRow(l.t.Context(), lifeQuery).Scan(&state))
	return state
}

// readDuring returns each state that a till reads while an action runs.
func (l *life) readDuring(action func()) (seen []string) {
	var failure error
	acting, finish := context.WithCancel(l.t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for acting.Err() == nil && failure == nil {
			var state string
			failure = l.till.QueryRow(context.WithoutCancel(acting), lifeQuery).Scan(&state)
			seen = append(seen, state)
			select {
			case <-acting.Done():
			case <-time.After(tillPause):
			}
		}
	}()
	stop := func() {
		finish()
		<-stopped
	}
	defer stop() // if the action fails, the next life needs the connection
	action()
	stop()
	l.must(failure)
	return seen
}

func (l *life) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatalf("%v", err)
	}
}
