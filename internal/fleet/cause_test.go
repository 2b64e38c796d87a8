package fleet_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/fleettest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func awaitStatus(t *testing.T, h *fleettest.Hub, bundle, what string, holds func(*fleet.Status) bool) (status *fleet.Status) {
	t.Helper()
	storetest.Await(t, what, func() bool {
		var err error
		status, err = h.Status(t.Context(), bundle)
		must(t, err)
		return holds(status)
	})
	return status
}

// awaitWhy waits until the stores in which a bundle is unsettled give explanations that begin as wanted.
func awaitWhy(t *testing.T, h *fleettest.Hub, bundle string, want ...string) {
	t.Helper()
	awaitStatus(t, h, bundle, fmt.Sprint(want), func(s *fleet.Status) bool {
		return slices.EqualFunc(s.Unsettled, want, func(u fleet.Unsettled, text string) bool {
			return strings.HasPrefix(u.Cause+": "+u.Explanation(), text)
		})
	})
}

// writeRaw stores a message on the hub, as another release of dimp might.
func writeRaw(t *testing.T, h *fleettest.Hub, subject, text string) {
	t.Helper()
	conn, err := h.Bus.Connect(fleettest.Quiet)
	must(t, err)
	defer conn.Close()
	if strings.HasPrefix(subject, "fleet.order.") {
		orders, err := conn.Stream(t.Context(), "FLEET_ORDERS")
		must(t, err)
		subject = strings.TrimSuffix(orders.CachedInfo().Config.Subjects[0], ">") + strings.TrimPrefix(subject, "fleet.")
	}
	_, err = conn.PublishMsg(t.Context(), &nats.Msg{Subject: subject, Data: []byte(text), Header: nats.Header{"Dimp-Subject": {subject}}})
	must(t, err)
}

func TestEachBundleHasItsOwnCause(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A").Fail("2 of 30 are bad").Start(t)
	h.Send("1.zip", 1, urgent)
	h.Await("1.zip", "failed:1")
	s.Fail("9 of 30 are bad")
	h.Send("2.zip", 1, urgent)
	h.Await("2.zip", "failed:1")
	h.Send("3.zip", 1, fleet.Release{})
	fleettest.Enrol(t, h.Office, "B")
	h.Send("4.zip", 1, fleet.Release{Canaries: []string{"B"}})
	awaitWhy(t, h, "4.zip", "canary: ", "unknown: ")
	_, err := h.Retire(t.Context(), "B")
	must(t, err)
	awaitWhy(t, h, "", "no_schedule: ", "failed: 9 of 30", "failed: 2 of 30", "withheld: at the canary B it is retired")
	standing := h.Await("", "failed:1").Stores[0]
	if standing.Bundle != "2.zip" || standing.Explanation() != "9 of 30 are bad" || standing.Doing() != "" {
		t.Errorf("%+v", standing)
	}

	s.Stop()
	awaitWhy(t, h, "3.zip", "no_schedule: the store is silent, and last said: ")
	has(t, fmt.Sprint(h.Await("", "failed:1").Warnings()), "1 store needs help to import.", "The problems of 1 store are unknown.")
}

func TestAStoreWhoseDatabaseIsDownSaysSo(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A").Start(t)
	h.Send("1.zip", 1, fleet.Release{})
	h.Await("1.zip", "received:1")
	s.Down.Store(true)
	h.Send("2.zip", 1, fleet.Release{})
	awaitWhy(t, h, "", "store_error: the store's work is held up: connection refused", "store_error: the store's database cannot be used")
	awaitStatus(t, h, "", "a store that is heard, with unknown problems", func(s *fleet.Status) bool {
		return s.ProblemsUnknown == 1 && s.Stores[0].Link == "slow"
	})
	s.Down.Store(false)
	awaitWhy(t, h, "", "no_schedule", "no_schedule")
}

func TestARefusedOrderIsInTheHeadlineWithWhoGaveIt(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A").Start(t)
	h.Send("1.zip", 1, urgent)
	h.Send("2.zip", 1, urgent)
	h.Await("", "processed:1")
	ctx := audit.Because(audit.By(t.Context(), "pricing desk"), "wrong prices")
	for range 2 {
		_, err := h.SendOrder(ctx, fleet.Undo, "1.zip", nil, false)
		must(t, err)
	}
	status := awaitStatus(t, h, "", "the refusal", func(s *fleet.Status) bool { return s.Refused["undo"] == 1 && s.WithProblems == 1 })
	has(t, fmt.Sprint(status.Warnings()), "1 store has refused the order to undo. 1 store has open problems.")
	has(t, status.Stores[0].Refusal, "undo was refused", "pricing desk at head office, who says wrong prices")
	has(t, status.Stores[0].Error, "undo was refused") // all that an older head office reads
	orders := status.Bundles[1].Orders
	if len(orders) != 1 || orders[0].Person != "pricing desk" || orders[0].Reason != "wrong prices" || orders[0].To != "all stores" {
		t.Errorf("the record is %+v", orders)
	}
	has(t, s.AwaitProblems(t, "fleet_refused"), "1.zip")

	h.Send("1.zip", 1, urgent)
	s.AwaitProblems(t, "")
	awaitStatus(t, h, "", "a clear headline", func(s *fleet.Status) bool { return len(s.Warnings()) == 0 })
}

func TestAMissedBundleIsAProblemUntilItsDataComes(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A")
	for n := 1; n <= 2; n++ {
		// The hub has no content for these, and they have expired.
		writeRaw(t, h, fmt.Sprint("fleet.order.A.", n), fmt.Sprintf(`{"kind":"deliver","number":%d,"previous":"2020-01-01T00:00:00Z",`+
			`"bundle":{"id":"gone%[1]d","name":"gone%[1]d.zip","size":1,"expires":"2020-01-01T00:00:00Z","types":["%s"]},`+
			`"content":{"subject":"fleet.content.A.gone"}}`, n, []string{"Item", "Tax"}[n-1]))
	}
	s.Start(t).AwaitProblems(t, "fleet_missed fleet_missed")
	h.Send("delta.zip", 1, urgent)
	h.Await("delta.zip", "processed:1")
	s.AwaitProblems(t, "fleet_missed fleet_missed")
	h.Send("fill.zip", 1, urgent)
	has(t, s.AwaitProblems(t, "fleet_missed"), "gone2.zip")
}

func TestAnOrderThatCannotBeReadIsAProblemAndDoesNoHarm(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A")
	id := h.Send("1.zip", 1, fleet.Release{}).ID
	writeRaw(t, h, "fleet.order.CORP.2", `{"kind":"polish","number":2,"bundle":{"id":"`+id+`"}}`)
	writeRaw(t, h, "fleet.order.CORP.3", `{"kind":`)
	h.Send("2.zip", 1, urgent)
	s.Start(t)
	awaitImports(t, s, "1.zip 2.zip")
	has(t, s.AwaitProblems(t, "fleet_unreadable fleet_unreadable"), `does not know the order "polish"`, "it is damaged")
}

func TestABundleThatCannotReachTheInboxIsAProblem(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A")
	must(t, os.Remove(s.Inbox))
	must(t, os.WriteFile(s.Inbox, nil, 0o600))
	s.Start(t)
	h.Send("1.zip", 1, urgent)
	awaitWhy(t, h, "1.zip", "fetch_failing: put 1.zip into the inbox")
	s.AwaitProblems(t, "")
	s.Clock.Advance(11 * time.Minute)
	has(t, s.AwaitProblems(t, "fleet_fetch"), "the tills lack 1.zip")
	must(t, os.Remove(s.Inbox))
	must(t, os.MkdirAll(s.Inbox, 0o700))
	h.Await("1.zip", "processed:1")
	s.AwaitProblems(t, "")
}

func TestAnHourWithoutTheHubIsAProblemEvenAcrossARestart(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A")
	address := h.Server.Addr().String()
	h.Server.Stop()
	s.Start(t)
	storetest.Await(t, "the outage", func() bool {
		ledger, _ := os.ReadFile(filepath.Join(s.Dir, "store.json"))
		return strings.Contains(string(ledger), `"outage"`)
	})
	s.Stop()
	s.AwaitProblems(t, "")
	s.Clock.Advance(61 * time.Minute)
	has(t, s.Start(t).AwaitProblems(t, "fleet_interrupted"), "for over an hour")
	var err error
	h.Server, err = h.StartHub(t.Context(), bus.Options{Listen: address, Log: fleettest.Quiet}, true)
	must(t, err)
	s.AwaitProblems(t, "")
}

func TestLongTextsAndManyProblemsFitTheHub(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	long := strings.Repeat("<é", 2000)
	s := fleettest.Enrol(t, h.Office, "A").Fail(long)
	must(t, s.ReplaceProblems(t.Context(), "a_rejects", slices.Repeat([]problems.Problem{{Kind: "a_rejects", Message: long}}, 300)))
	must(t, s.ReplaceProblems(t.Context(), "rtlog", []problems.Problem{{Kind: "rtlog", Message: "sales are kept back"}}))
	s.Start(t)
	h.Send("1.zip", 1, urgent)
	h.Await("1.zip", "failed:1")
	status := awaitStatus(t, h, "", "the problems", func(s *fleet.Status) bool { return s.Stores[0].OpenProblems == 301 })
	has(t, fmt.Sprint(status.AllProblems()), "sales are kept back", "more, which the store's own console lists")
	has(t, status.Stores[0].Note, "<é<é", "…")
}

// The messages are those that a store of the first release sends.
func TestWhatAnOlderStoreDoesNotSayIsUnknown(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	writeRaw(t, h, "fleet.store.A.salt", `{"every":3600000000000,"version":"old"}`)
	for name, report := range map[string]string{
		"1.zip": `{"outcome":"processed","import_id":1,"error":"undo was refused: import 2 has brought Item data since"}`,
		"2.zip": `{"outcome":"held","import_id":2,"error":"Item.xml: it would empty Item"}`,
		"3.zip": `{"outcome":"received"}`,
	} {
		writeRaw(t, h, "fleet.report."+h.Send(name, 1, fleet.Release{}).ID+".A.salt", report)
	}
	awaitWhy(t, h, "", ": undo was refused", "held: Item.xml: it would empty Item",
		"unknown: the cause is unknown, since the store's release of dimp does not report it")
	has(t, fmt.Sprint(h.Await("", "held:1").Warnings()), "1 store has refused an order. The problems of 1 store are unknown.")
}

func TestAHungHubIsToldOf(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	results := make(chan error)
	stages := []string{"", "CONNECT", "STREAM.INFO", "DIRECT.GET"}
	for _, stage := range stages {
		config := h.Config
		config.Bus.URL = h.HungHub(t, stage)
		go func() {
			office, err := config.DialBriefly(t.Context(), fleettest.Quiet)
			if err == nil {
				_, err = office.Status(t.Context(), "")
				office.Close()
			}
			results <- fmt.Errorf("hung at %q: %w", stage, err)
		}()
	}
	for range stages {
		if err := <-results; !errors.Is(err, fleet.ErrNoAnswer) {
			t.Error(err)
		}
	}
}
