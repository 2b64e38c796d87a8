package fleet_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/fleettest"
	"github.com/dimp/dimp/internal/testkit/linktest"
)

func TestAStoresCredentialsReachOnlyItsOwn(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	a, b := fleettest.Enrol(t, h.Office, "A"), fleettest.Enrol(t, h.Office, "B").Start(t)
	fleettest.Enrol(t, h.Office, "C")
	id := h.Send("b.zip", 100, fleet.Release{Stores: []string{"B"}}).ID
	h.Send("shared.zip", 100, fleet.Release{Stores: []string{"B", "C"}})
	h.Send("all.zip", 100, fleet.Release{})
	h.Await("b.zip", "received:1")

	refusals := make(chan error, 10)
	conn, err := nats.Connect(a.Bus.URL, nats.UserCredentials(a.Bus.Credentials), nats.CustomInboxPrefix("_STORE.A"),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	must(t, err)
	defer conn.Close()
	const get = "$JS.API.DIRECT.GET."
	ask := func(subject, body string) []byte {
		answer, err := conn.Request(subject, []byte(body), time.Minute)
		must(t, err)
		return answer.Data
	}
	has(t, string(ask(get+"FLEET_ORDERS.fleet.order.CORP.*", "")), "all.zip")
	if other := ask(get+"FLEET_ORDERS.fleet.order.A.*", `{"last_by_subj":"fleet.order.B.1"}`); len(other) > 0 {
		t.Errorf("A has read %s", other)
	}
	plain := linktest.Read(t, b.Inbox+"/b.zip") // the three have the same bytes
	if sealed := ask(get+"FLEET_CONTENT.fleet.content.~.*.0", ""); len(sealed) < 100 || bytes.Contains(sealed, []byte(plain[:16])) {
		t.Errorf("the shared copy is %q", sealed)
	}

	refused := func(what string, err error) {
		t.Helper()
		must(t, err)
		select {
		case err := <-refusals:
			if !errors.Is(err, nats.ErrPermissionViolation) {
				t.Errorf("%s: %v", what, err)
			}
		case <-time.After(20 * time.Second):
			t.Errorf("%s is allowed", what)
		}
	}
	for _, subject := range []string{
		get + "FLEET_ORDERS.fleet.order.B.1", get + "FLEET_ORDERS.fleet.order.*.*",
		get + "FLEET_ORDERS.fleet.bundle.*.*", get + "FLEET_ORDERS",
		get + "FLEET_CONTENT.fleet.content.B.*.0", get + "FLEET_CONTENT.fleet.content.*.*.0", get + "FLEET_REPORTS.fleet.report.*.B.*",
		"$JS.API.STREAM.MSG.GET.FLEET_CONTENT", "$JS.API.STREAM.INFO.FLEET_ORDERS", "$JS.API.CONSUMER.CREATE.FLEET_CONTENT",
		"fleet.report." + id + ".B.x", "fleet.canary.x.B", "fleet.store.B.x", "fleet.order.CORP.2", "fleet.news.CORP",
	} {
		refused("publishing to "+subject, conn.Publish(subject, nil))
	}
	for _, subject := range []string{">", "fleet.>", "_STORE.B.>", "_INBOX.>", "fleet.news.B"} {
		_, err := conn.SubscribeSync(subject)
		refused("subscribing to "+subject, err)
	}

	// NATS sends an answer wherever the request says, so what is stored that way must not count.
	victim := "fleet.report." + id + ".B.x"
	_, err = conn.RequestMsg(&nats.Msg{
		Subject: "fleet.canary.x.A",
		Data:    []byte(`{"outcome":"processed"}`),
		Header:  nats.Header{"Dimp-Subject": {victim}},
	}, time.Minute)
	must(t, err)
	must(t, conn.PublishRequest(get+"FLEET_REPORTS.fleet.canary.x.A", victim, nil))
	must(t, conn.PublishRequest(get+"FLEET_REPORTS.fleet.canary.x.A", "fleet.order.CORP.2", nil))
	has(t, string(ask(get+"FLEET_REPORTS.fleet.canary.x.A", "")), "processed")
	ask("fleet.canary.x.A", "") // which is stored after the answer
	has(t, string(ask(get+"FLEET_ORDERS.fleet.order.CORP.*", "")), "all.zip")
	status, err := h.Status(t.Context(), id)
	if must(t, err); status.Outcomes["received"] != 1 {
		t.Errorf("A has reported for B: %v", status.Outcomes)
	}
	if _, err := a.Dial(t.Context(), fleettest.Quiet); err == nil || !strings.Contains(err.Error(), "head office's") {
		t.Errorf("a store as head office: %v", err)
	}
}

func TestAHubRefusesARetiredStoreAndOneWithNoCredentials(t *testing.T) {
	t.Parallel()
	h := newHub(t, time.Hour)
	retired, kept := fleettest.Enrol(t, h.Office, "A"), fleettest.Enrol(t, h.Office, "B")
	_, err := h.Retire(t.Context(), "A")
	if must(t, err); len(h.Await("", "").Stores) != 1 {
		t.Error("A is still listed")
	}
	h.Server.Stop()
	h.Server, err = h.StartHub(t.Context(), bus.Options{Listen: "127.0.0.1:0", Log: fleettest.Quiet}, true)
	must(t, err)
	for credentials, admitted := range map[string]bool{retired.Bus.Credentials: false, "": false, kept.Bus.Credentials: true} {
		conn, err := bus.Client{URL: h.Server.ClientURL(), Credentials: credentials}.Connect(fleettest.Quiet)
		if err == nil {
			conn.Close()
		}
		if (err == nil) != admitted {
			t.Errorf("with %q: %v", credentials, err)
		}
	}
}
