package chaintest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/store/edits"
	"github.com/dimp/dimp/internal/store/fingerprint"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// expectData waits until each store is in step, and has what a store would that had only imported some bundles.
func (c *chain) expectData(bundles ...string) {
	c.t.Helper()
	model := storetest.New(c.t)
	for _, path := range bundles {
		model.Import(path)
	}
	want, err := fingerprint.Of(c.t.Context(), model.Conn)
	must(c.t, err)
	for _, s := range c.stores {
		c.await(s, "being in step with the right data", func(standing fleet.Standing) bool {
			return standing.Step == fleet.InStep && !standing.Repairing && maps.Equal(standing.Fingerprints, want)
		})
		storetest.Same(c.t, "store "+s.id, model.Data(), s.Data())
	}
}

func TestAFailureAtTheCanaryThenADeltaThenASecondPublication(t *testing.T) {
	t.Parallel()
	c := newChain(t, "A", "B")
	canary, other := c.stores[0], c.stores[1]
	night := itemBundle(t, "MOM-CORP-1.zip", fill, storetest.Items(1, 30, "10"))
	later := itemBundle(t, "MOM-CORP-4.zip", delta, storetest.Items(1, 2, "11"))
	canary.Exec("alter table store.item add constraint broken check (false) not valid")
	c.publish(night, "A")
	c.awaitNote(other, "out of step: MOM-CORP-1.zip (Item) is withheld")
	has(t, c.repair(other).Message, "MOM-CORP-1.zip is held or withheld")
	canary.Exec("alter table store.item drop constraint broken")
	c.publish(later)
	c.Await("MOM-CORP-4.zip", "processed:2")
	c.publish(night)
	c.awaitNote(other, "out of step: MOM-CORP-4.zip (Item) was applied out of order")
	c.awaitNote(canary, "out of step: MOM-CORP-1.zip (Item) is failed")
	c.await(canary, "the gap", func(s fleet.Standing) bool {
		return slices.ContainsFunc(s.Problems, func(p fleet.Problem) bool { return p.Kind == problems.BatchGap })
	})
	for _, s := range c.stores {
		has(t, c.repair(s).Message, "will fetch and apply 2 bundles")
	}
	c.expectData(night, later)

	other.Exec("update store.store_item set opening_price = 1 where item_id = '7'")
	_, err := edits.Look(t.Context(), other.Pool())
	must(t, err)
	c.awaitNote(other, "out of step: its data has been edited by hand")
	c.repair(other)
	c.expectData(night, later)
}

func TestAStoreWithNoArchiveReplaysFromTheHub(t *testing.T) {
	t.Parallel()
	c := newChain(t, "A")
	s := c.stores[0]
	night := itemBundle(t, "MOM-CORP-1.zip", fill, storetest.Items(1, 30, "10"))
	small := itemBundle(t, "MOM-CORP-2.zip", fill, storetest.Items(1, 3, "11"))
	wrong := itemBundle(t, "MOM-CORP-3.zip", delta, storetest.Items(1, 1, "12"))
	c.publish(night)
	c.Await("MOM-CORP-1.zip", "processed:1")
	restore := s.backUp()
	c.publish(small)
	c.order(fleet.Approve, small)
	c.Await("MOM-CORP-2.zip", "processed:1")
	c.publish(wrong)
	c.Await("MOM-CORP-3.zip", "processed:1")
	c.order(fleet.Undo, wrong)
	c.Await("MOM-CORP-3.zip", "undone:1")

	s.loseArchive()
	restore()
	s.Await("select bundle, status from dimp.import order by id", "MOM-CORP-1.zip|processed", "MOM-CORP-2.zip|processed")
	c.expectData(night, small)
	s.Expect("select kind from dimp.problem where closed_at is null")
}

// RAPID_SEED chooses another history, and RAPID_CHECKS how many are tried.
func TestAfterARepairAllFingerprintsAgree(t *testing.T) {
	t.Parallel()
	first, _ := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	checks, _ := strconv.ParseUint(os.Getenv("RAPID_CHECKS"), 10, 64)
	for n := range max(checks, 1) {
		t.Run(fmt.Sprint("seed ", first+n), func(t *testing.T) { liveThroughMishaps(t, rand.New(rand.NewPCG(first+n, 0))) })
	}
}

func liveThroughMishaps(t *testing.T, random *rand.Rand) {
	c := newChain(t, "A", "B", "C")
	bundles := []string{itemBundle(t, "MOM-CORP-1.zip", fill, storetest.Items(1, 40, "10"))}
	c.publish(bundles[0])
	c.Await("MOM-CORP-1.zip", "processed:3")
	restores := map[*store]func(){}
	for _, s := range c.stores {
		restores[s] = s.backUp()
	}
	mishaps := []func(s *store){
		func(s *store) { t.Log(s.id, "is switched off"); s.switchOff() },
		func(s *store) { t.Log(s.id, "is restored"); restores[s]() },
		func(s *store) { t.Log(s.id, "is restored with no archive"); s.loseArchive(); restores[s]() },
		func(s *store) { t.Log(s.id, "takes its last import back"); s.takeBackLast() },
	}
	heldAt := random.IntN(3)
	for n, mishap := range random.Perm(len(mishaps)) {
		name, price := fmt.Sprintf("MOM-CORP-%d.zip", n+2), fmt.Sprint(11+n)
		from := 1 + random.IntN(8)
		path := itemBundle(t, name, delta, storetest.Items(from, from+2, price))
		if n == heldAt {
			path = itemBundle(t, name, fill, storetest.Items(1, 12, price))
		}
		bundles = append(bundles, path)
		c.publish(path)
		c.awaitImports(path)
		mishaps[mishap](c.stores[random.IntN(len(c.stores))])
	}
	c.order(fleet.Approve, bundles[heldAt+1])
	for _, s := range c.stores {
		s.switchOn()
		c.repair(s)
	}
	c.expectData(bundles...)
}

// awaitImports waits until the stores that are on have run a bundle.
func (c *chain) awaitImports(path string) {
	for _, s := range c.stores {
		if s.stop != nil {
			s.Await(fmt.Sprintf("select least(count(*), 1) from dimp.import where concluded and bundle = '%s'", filepath.Base(path)), "1")
		}
	}
}

// takeBackLast discards or undoes the store's latest import, if it can.
func (s *store) takeBackLast() {
	id, err := strconv.Atoi(s.Query("select max(id) from dimp.import where undoes is null"))
	must(s.t, err)
	_, err = dimp.Discard(s.t.Context(), s.URL, int32(id), s.settings.Import)
	if err != nil {
		_, err = dimp.Undo(s.t.Context(), s.URL, int32(id), s.settings.Import)
	}
	s.t.Log("import", id, "refused:", err)
}
