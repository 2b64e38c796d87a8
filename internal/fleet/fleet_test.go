package fleet_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/fleettest"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/seeded"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) {
	seeded.Fix()
	_ = flag.Set("rapid.checks", "10") // each restarts stores; the flag can ask for more
	os.Exit(m.Run())
}

var must, has = linktest.Must, linktest.Has

func newHub(t testing.TB, retention time.Duration) *fleettest.Hub {
	return fleettest.StartHub(t, fleet.Config{Dir: t.TempDir(), Retention: retention, Heartbeat: 300 * time.Millisecond})
}

func sendOrder(t *testing.T, h *fleettest.Hub, kind, bundle string, stores ...string) {
	t.Helper()
	_, err := h.SendOrder(t.Context(), kind, bundle, stores, false)
	must(t, err)
}

func awaitImports(t storetest.T, s *fleettest.Store, names string) {
	t.Helper()
	storetest.Await(t, s.ID+" importing "+names, func() bool { return len(s.Imported()) >= len(names) })
	if got := s.Imported(); got != names {
		t.Fatalf("%s has imported %s, want %s", s.ID, got, names)
	}
}

var urgent = fleet.Release{Now: true}

func TestEachStoreGetsItsBundlesOnceAndInOrder(t *testing.T) {
	h, ids := newHub(t, time.Hour), []string{"A", "B", "C"}
	var stores []*fleettest.Store
	for _, id := range ids {
		stores = append(stores, fleettest.Enrol(t, h.Office, id).Start(t))
	}
	want, count := map[string][]string{}, 0
	rapid.Check(t, func(r *rapid.T) {
		for range rapid.IntRange(1, 6).Draw(r, "bundles") {
			to := rapid.SliceOfN(rapid.SampledFrom([]string{"A", "B", "C", "corp"}), 1, 2).Draw(r, "to")
			resting := rapid.SampledFrom(stores).Draw(r, "resting")
			count++
			name, size := fmt.Sprint(1000-count, ".zip"), rapid.SampledFrom([]int{1, 128 << 10, 128<<10 + 1, 400_000}).Draw(r, "size")
			resting.Stop()
			for range rapid.IntRange(1, 2).Draw(r, "times") {
				h.Send(name, size, fleet.Release{Stores: to, Now: true})
			}
			resting.Start(t)
			for _, id := range ids {
				if slices.Contains(to, id) || slices.Contains(to, "corp") {
					want[id] = append(want[id], name)
				}
			}
		}
		for _, s := range stores {
			awaitImports(r, s, strings.Join(want[s.ID], " "))
		}
	})
}

func TestCanaries(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	canary, other := fleettest.Enrol(t, h.Office, "A").Fail("no room"), fleettest.Enrol(t, h.Office, "B").Start(t)
	trial := fleet.Release{Canaries: []string{"A"}, Now: true}
	h.Send("1.zip", 1, trial)
	h.Send("2.zip", 1, fleet.Release{Stores: []string{"B"}, Now: true})
	storetest.Await(t, "the wait", func() bool {
		stragglers := h.Await("1.zip", "pending:2").Stragglers
		return stragglers[0].Link == "silent" && stragglers[1].Link == "slow" &&
			stragglers[1].Activity == "waiting for the canary A to process 1.zip"
	})
	awaitWhy(t, h, "2.zip", "behind_bundle: it waits behind 1.zip, which is not in the inbox yet")
	awaitWhy(t, h, "1.zip", "unknown: the cause is unknown, since the store has never been heard from",
		"canary: waiting for the canary A to process 1.zip")
	awaitImports(t, other, "")

	canary.Start(t)
	has(t, fmt.Sprint(h.Await("1.zip", "failed:1 withheld:1").Errors), "{no room [A]}", "{at the canary A it is failed [B]}")
	awaitImports(t, other, "2.zip")

	canary.Fail("")
	h.Send("1.zip", 1, trial)
	if applied := h.Await("1.zip", "processed:2").Bundles[0].Applied; applied != 10 {
		t.Errorf("%d records are applied", applied)
	}
}

func TestADelayedBundleTakesItsTurnAtItsTime(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A").Start(t)
	h.Send("sale.zip", 1, fleet.Release{At: time.Now().Add(20 * time.Minute), Now: true})
	h.Send("1.zip", 1, urgent)
	h.Await("1.zip", "processed:1")
	if status := h.Await("sale.zip", "scheduled:1"); len(status.Stragglers) > 0 {
		t.Errorf("stragglers: %v", status.Stragglers)
	}
	at := time.Now().Add(time.Second)
	h.Send("sale.zip", 1, fleet.Release{At: at, Now: true})
	if awaitImports(t, s, "1.zip sale.zip"); time.Now().Before(at) {
		t.Error("it came early")
	}
}

func TestRecall(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	done := fleettest.Enrol(t, h.Office, "A").Start(t)
	waiting := fleettest.Enrol(t, h.Office, "B").Start(t)
	off := fleettest.Enrol(t, h.Office, "C")
	id := h.Send("1.zip", 1, fleet.Release{}).ID
	h.Await(id, "pending:1 received:2")
	must(t, done.ImportNow(t.Context()))
	sendOrder(t, h, fleet.Recall, "1.zip")
	off.Start(t)
	h.Await(id, "processed:1 recalled:2")
	if left := storetest.Names(waiting.Inbox) + storetest.Names(off.Inbox); left != "" {
		t.Errorf("the inboxes have %s", left)
	}
	h.Send("1.zip", 1, urgent)
	h.Await(id, "processed:3")
	awaitImports(t, done, "1.zip")
}

func TestBundlesOfOneNameDoNotOverwriteEachOther(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A").Start(t)
	first := h.Send("night.zip", 1, fleet.Release{}).ID
	h.Send("night.zip", 2, fleet.Release{})
	h.Await(first, "received:1")
	storetest.Await(t, "the wait", func() bool {
		return strings.Contains(h.Await("night.zip", "pending:1").Stores[0].Activity, "another night.zip")
	})
	if size := len(linktest.Read(t, filepath.Join(s.Inbox, "night.zip"))); size != 1 {
		t.Errorf("the inbox has the bundle of size %d", size)
	}
	must(t, s.ImportNow(t.Context()))
	awaitImports(t, s, "night.zip night.zip")
}

func TestAStorePastTheRetentionIsTold(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Second)
	s := fleettest.Enrol(t, h.Office, "A")
	h.Send("1.zip", 1, urgent)
	storetest.Await(t, "the retention's end", func() bool {
		info, err := h.Server.Jsz(nil)
		return err == nil && info.Messages == 3 // the order, its record and the enrolment
	})
	s.Start(t)
	has(t, h.Await("1.zip", "missed:1").Errors[0].Message, "retention", "publish it again")
	has(t, s.AwaitProblems(t, "fleet_missed"), "this store has missed 1.zip")
	storetest.Await(t, "head office seeing the problem", func() bool { return h.Await("1.zip", "missed:1").WithProblems == 1 })
}

func TestAStoreReportsOnceTheHubIsBack(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A").Start(t)
	h.Send("1.zip", 1, fleet.Release{})
	h.Await("1.zip", "received:1")
	address := h.Server.Addr().String()
	h.Server.Stop()
	must(t, s.ImportNow(t.Context()))
	s.Stop()
	s.Start(t)
	var err error
	h.Server, err = h.StartHub(t.Context(), bus.Options{Listen: address, Log: fleettest.Quiet}, true)
	must(t, err)
	h.Await("1.zip", "processed:1")
}

func TestADamagedDownloadIsFetchedAgain(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A").Start(t)
	h.Send("1.zip", 1000, fleet.Release{At: time.Now().Add(20 * time.Minute)})
	storetest.Await(t, "the download", func() bool {
		parts := linktest.Glob(s.Dir, "*.part")
		return len(parts) == 1 && len(linktest.Read(t, parts[0])) == 1000 && os.WriteFile(parts[0], make([]byte, 1000), 0o600) == nil
	})
	h.Send("1.zip", 1000, fleet.Release{})
	h.Await("1.zip", "received:1")
	storetest.Await(t, "the file", func() bool { return storetest.Names(s.Inbox) == "1.zip" })
	if linktest.Read(t, filepath.Join(s.Inbox, "1.zip")) == string(make([]byte, 1000)) {
		t.Error("the damaged download is in the inbox")
	}
}

// A run publishes 1 MB, and ends when every store has reported it.
func BenchmarkThousandStores(b *testing.B) {
	const stores = 1000
	h := fleettest.StartHub(b, fleet.Config{Dir: b.TempDir(), Retention: time.Hour, Heartbeat: 30 * time.Second})
	for n := range stores {
		fleettest.Enrol(b, h.Office, fmt.Sprintf("%05d", n)).Start(b)
	}
	storetest.Await(b, "all heartbeats", func() bool { return len(h.Await("", "").Stragglers) == 0 })
	for n := 0; b.Loop(); n++ {
		id := h.Send(fmt.Sprint(n, ".zip"), 1_000_000, urgent).ID
		for outcomes := map[string]int{}; outcomes["processed"] < stores; time.Sleep(250 * time.Millisecond) {
			status, err := h.Status(b.Context(), id)
			must(b, err)
			outcomes = status.Outcomes
		}
	}
	began := time.Now()
	o, err := h.Dial(b.Context(), fleettest.Quiet)
	must(b, err)
	defer o.Close()
	if status, err := o.Status(b.Context(), ""); err != nil || status.Outcomes["processed"] != stores {
		b.Fatal(status.Outcomes, err)
	}
	b.ReportMetric(float64(time.Since(began).Milliseconds()), "status-ms")
	linktest.ReportPeak(b)
}
