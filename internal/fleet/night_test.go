package fleet_test

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/fleettest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func nightFor(t *testing.T, stores ...string) (night []fleet.Validated) {
	for _, store := range stores {
		name := store + ".zip"
		result := &dimp.Result{Bundle: name, StoreID: store, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(store)))}
		night = append(night, fleet.Validated{Path: storetest.Write(t, name, []byte(store)), Result: result})
	}
	return night
}

func TestANightWaitsForOneSetOfCanaries(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	canary := fleettest.Enrol(t, h.Office, "A").Fail("no room").Start(t)
	other := fleettest.Enrol(t, h.Office, "B").Start(t)
	publish := func(canary string, stores ...string) error {
		_, err := h.PublishNight(t.Context(), nightFor(t, stores...), fleet.Release{Canaries: []string{canary}, Now: true})
		return err
	}
	has(t, fmt.Sprint(publish("C", "A", "B", "C")), "the canary C is not enrolled")
	has(t, fmt.Sprint(publish("A", "B")), "must be one of the stores")
	has(t, fmt.Sprint(publish("A", "A", "A")), "both for store A")
	has(t, fmt.Sprint(publish("A", "A", "CORP")), "not for one store")
	if published := h.Await("", "").Bundles; len(published) > 0 {
		t.Fatalf("a refused night has published %v", published)
	}

	must(t, publish("A", "A", "B"))
	h.Await("", "failed:1 withheld:1")
	canary.Fail("")
	must(t, publish("A", "A", "B"))
	h.Await("", "processed:2")
	awaitImports(t, other, "B.zip")
}

func TestRetiringTakesEffectAtOnce(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A")
	fleettest.Enrol(t, h.Office, "B").Start(t)
	conn, err := bus.Client{URL: h.Server.ClientURL(), Credentials: s.Bus.Credentials}.Connect(fleettest.Quiet)
	must(t, err)
	defer conn.Close()
	h.Send("1.zip", 1, fleet.Release{Stores: []string{"A", "B"}, Now: true})

	retirement, err := h.Retire(t.Context(), "A")
	must(t, err)
	if !retirement.ShutOut {
		t.Error("the hub has not said that it refuses the store")
	}
	storetest.Await(t, "the end of the connection", func() bool { return conn.Up() != nil })
	if again, err := s.Bus.Connect(fleettest.Quiet); err == nil {
		again.Close()
		t.Error("the retired store can connect")
	}
	h.Await("1.zip", "processed:1")

	fleettest.Enrol(t, h.Office, "A").Start(t)
	h.Await("1.zip", "processed:2")
}

func TestAnOlderStoreIsNeitherCalledInStepNorSentARepair(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	conn, err := h.Bus.Connect(fleettest.Quiet)
	must(t, err)
	defer conn.Close()
	const subject = "fleet.store.A.salt"
	beat := &nats.Msg{Subject: subject, Data: []byte(`{"every":60000000000}`), Header: nats.Header{"Dimp-Subject": {subject}}}
	_, err = conn.PublishMsg(t.Context(), beat)
	must(t, err)

	store := h.Await("", "").Stores[0]
	has(t, store.Step+": "+store.StepNote(), "unknown: the store's release of dimp cannot tell")
	receipt, err := h.Repair(t.Context(), "A")
	must(t, err)
	if receipt.Sent {
		t.Error("it has been sent an order that it does not know")
	}
	has(t, receipt.Message, "send it a Kill And Fill of Item")
}

func TestARepairNamesTheFillThatTheHubCannotReplace(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	s := fleettest.Enrol(t, h.Office, "A").Fail("no room").Start(t)
	h.Send("1.zip", 1, urgent)
	h.Await("1.zip", "failed:1")
	s.Fail("")
	h.Send("2.zip", 1, urgent)
	awaitStep := func(note string) {
		t.Helper()
		storetest.Await(t, note, func() bool {
			store := h.Await("", "failed:1").Stores[0]
			return store.Fingerprint != "" && store.StepWords()+": "+store.StepNote() == note
		})
	}
	h.Await("2.zip", "processed:1")
	awaitStep("out of step: 1.zip (Item) is failed")
	receipt, err := h.Repair(t.Context(), "A")
	must(t, err)
	has(t, receipt.Message, "send the store a Kill And Fill of Item")
	h.Send("fill.zip", 1, urgent)
	awaitStep("in step: ")
	awaitImports(t, s, "1.zip 2.zip fill.zip")
}
