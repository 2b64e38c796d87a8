package console_test

import (
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/links/all"
	"github.com/dimp/dimp/internal/testkit/fleettest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// useFleet makes the site head office, with a store that is done, one that failed and one that is off.
func (s *site) useFleet() {
	hub := fleettest.StartHub(s.t, s.server.Settings.Fleet)
	fleettest.Enrol(s.t, hub.Office, "04241").Start(s.t)
	fleettest.Enrol(s.t, hub.Office, "04242").Fail("Item.xml: <b>4,20</b> is not a number").Start(s.t)
	fleettest.Enrol(s.t, hub.Office, "04243")
	hub.Send("MOM-CORP-130.jar", 1, fleet.Release{Now: true, Canaries: []string{"04241"}})
	hub.Await("", "failed:1 pending:1 processed:1")
}

func TestTheFleet(t *testing.T) {
	s := newSite(t)
	s.call("GET /links/fleet", nil, http.StatusOK, "not in a fleet")
	s.useFleet()
	s.call("GET /links/fleet", nil, http.StatusOK, "1 processed", "silent", "&lt;b&gt;4,20")
	s.call("GET /links/fleet?bundle=other.zip", nil, http.StatusNotFound)
	s.call("GET /api/v1/fleet?bundle=MOM-CORP-130.jar", nil, http.StatusOK,
		`"outcomes":{"failed":1,"pending":1,"processed":1}`, `"stores":["04242"]`)
	s.awaitFleet("/links/fleet", "In step: 1 of 3 stores; 2 out of step.", "MOM-CORP-130.jar (Item) is failed", "Repair it")
	s.call("POST /api/v1/fleet/repairs", []byte(`{"store":"4242"}`), http.StatusOK, `"sent":true`, `"bundles":1`)
}

// fleetStore is a real store, with a database and a clock that the test moves.
type fleetStore struct {
	*storetest.Store
	server *serve.Server
	clock  fleettest.Clock
}

// startFleetStore starts a store at noon, which imports at 02:00.
func startFleetStore(t *testing.T, hub *fleettest.Hub) *fleetStore {
	s := &fleetStore{Store: storetest.New(t)}
	s.clock.Advance(time.Until(time.Now().Truncate(24 * time.Hour).Add(36 * time.Hour)))
	enrolled := fleettest.Enrol(t, hub.Office, "04242")
	config := settings.New(all.Links()...)
	must(t, config.Flags().Parse([]string{
		"--data-dir", t.TempDir(), "--config", "/dev/null", "--time-zone", "UTC", "--store-id", "04242", "--listen", "off",
		"--import-schedule", "0 2 * * *", "--fleet-url", enrolled.Bus.URL, "--fleet-credentials", enrolled.Bus.Credentials,
		"--fleet-heartbeat", "1s",
	}))
	must(t, config.Load())
	var err error
	s.server, err = serve.New(t.Context(), config, s.URL, fleettest.Quiet)
	must(t, err)
	s.server.Now = s.clock.Now
	var running sync.WaitGroup
	running.Go(func() {
		if err := s.server.Run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		running.Wait()
		s.server.Close()
	})
	return s
}

// pass moves the clock, and has the store look at once for what is due.
func (s *fleetStore) pass(t *testing.T, d time.Duration) {
	s.clock.Advance(d)
	must(t, jobs.Enable(t.Context(), s.server.Pool, inbox.JobName, true))
}

func publishItems(t *testing.T, hub *fleettest.Hub, name, method, records string, release fleet.Release) {
	path := storetest.Write(t, name, storetest.Zip(items(method, records)))
	validated, err := dimp.Validate(t.Context(), path, dimp.Options{})
	must(t, err)
	_, err = hub.Publish(t.Context(), path, validated, release)
	must(t, err)
}

// awaitFleet waits until an answer about the fleet has some texts.
func (s *site) awaitFleet(path string, texts ...string) {
	s.t.Helper()
	storetest.Await(s.t, fmt.Sprint(path, " saying ", texts), func() bool {
		body := html.UnescapeString(s.call("GET "+path, nil, http.StatusOK).body)
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(body, text) })
	})
}

func TestHeadOfficeSeesWhyAStoreHasNotAppliedABundle(t *testing.T) {
	t.Parallel()
	const page, api = "/links/fleet", "/api/v1/fleet"
	office := newSite(t)
	hub := fleettest.StartHub(t, office.server.Settings.Fleet)
	store := startFleetStore(t, hub)
	ctx, pool := t.Context(), store.server.Pool

	publishItems(t, hub, "MOM-CORP-1.zip", fill, storetest.Items(1, 30, "10"), fleet.Release{})
	office.awaitFleet(page, "It waits for the store's next import, at 02:00 UTC")
	must(t, jobs.Enable(ctx, pool, inbox.JobName, false))
	office.awaitFleet(page, "The store's import job is disabled.", "1 store needs help to import.")

	// The night comes, and the store's disk is full.
	_, err := pool.Exec(ctx, `
		create function public.disk_full() returns trigger language plpgsql as
			$$ begin raise 'no space left on device' using errcode = 'disk_full'; end $$;
		create trigger disk_full before insert on dimp.import execute function public.disk_full()`)
	must(t, err)
	store.pass(t, 14*time.Hour)
	for failures := 1; failures < 5; failures++ {
		store.Await("select failures from dimp.job where name = 'import'", fmt.Sprint(failures))
		store.pass(t, 5*time.Minute)
	}
	office.awaitFleet(page, "The store's import has failed 5 times, and is tried again at 02:2", "no space left on device")
	office.awaitFleet(api, `"outcomes":{"received":1}`, `"cause":"import_failing"`, `"stuck":1`)
	_, err = pool.Exec(ctx, "drop trigger disk_full on dimp.import")
	must(t, err)
	store.pass(t, 5*time.Minute)
	office.awaitFleet(api, `"outcomes":{"processed":1}`, `"unsettled":[]`, `"stuck":0`)

	// A link's problem shows for as long as it is open.
	must(t, problems.Open(ctx, pool, problems.Problem{Kind: "sales", Message: "3 sales are <kept> back", Advice: "mend them"}))
	office.awaitFleet(page, "1 store has open problems.", "Mend them.")
	office.call("GET "+page, nil, http.StatusOK, "3 sales are &lt;kept&gt; back")
	must(t, problems.Close(ctx, pool, "sales", ""))
	office.awaitFleet(api, `"problems_known":true`, `"with_problems":0`)

	publishItems(t, hub, "MOM-CORP-2.zip", fill, "", fleet.Release{Now: true})
	publishItems(t, hub, "MOM-CORP-3.zip", delta, storetest.Items(1, 1, "11"), fleet.Release{Now: true})
	office.awaitFleet(api+"?bundle=MOM-CORP-2.zip", `"cause":"held","note":"Item.xml: it would empty Item`)
	office.awaitFleet(api+"?bundle=MOM-CORP-3.zip", `"cause":"behind_hold"`, "(MOM-CORP-2.zip)")

	office.call("POST /api/v1/fleet/orders", []byte(`{"order":"discard","bundle":"MOM-CORP-2.zip","reason":"an empty extract"}`),
		http.StatusOK, `"reason":"an empty extract"`)
	office.awaitFleet(api+"?bundle=MOM-CORP-3.zip", `"outcomes":{"processed":1}`)
	store.Expect("select action, person like '_% at head office', reason from dimp.decision", "discard|t|an empty extract")

	office.call("POST /links/fleet/orders?order=undo&bundle=MOM-CORP-1.zip&reason=wrong+prices", nil, http.StatusSeeOther)
	office.awaitFleet(page+"?bundle=MOM-CORP-1.zip", "1 store has refused the order to undo.", "<q>wrong prices</q>",
		"<summary>Undo…", "has not changed the tills")
	if body := office.call("GET "+page, nil, http.StatusOK, "Undo was refused").body; strings.Contains(body, "dimp undo") {
		t.Errorf("the page gives advice that needs a shell:\n%s", body)
	}
}

func TestTheFleetsOrdersAreChecked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.useFleet()
	const form = "POST /links/fleet/orders?bundle=MOM-CORP-130.jar&order="
	s.call(form+"deliver", nil, http.StatusBadRequest)
	s.call(form+"undo&stores=,", nil, http.StatusBadRequest)
	s.call(form+"undo&reason="+strings.Repeat("x", 501), nil, http.StatusBadRequest)
	s.call("POST /api/v1/fleet/orders", []byte(`{"order":"undo","bundle":"MOM-CORP-130.jar","stores":[]}`), http.StatusUnprocessableEntity)
	if a := s.ask(form+"undo", nil, "Authorization", "Bearer "+readToken); a.StatusCode != http.StatusForbidden {
		t.Errorf("a reader's order gets %s", a.Status)
	}
	asReader := s.ask("GET /links/fleet?bundle=MOM-CORP-130.jar", nil, "Authorization", "Bearer "+readToken)
	if strings.Contains(asReader.body, "Undo…") {
		t.Error("a reader is offered orders")
	}
	if body := s.call("GET /links/fleet?bundle=other.zip", nil, http.StatusNotFound).body; strings.Contains(body, "dimp fleet") {
		t.Error("the page gives advice that needs a shell")
	}
}

func TestAnOrderFromTheFleetsPageAsksFirst(t *testing.T) {
	t.Parallel()
	b := newBrowser(newSite(t))
	b.useFleet()
	b.signIn()
	b.tour("fleet", func(string) {}, "/links/fleet", "/links/fleet?bundle=MOM-CORP-130.jar")
	if b.evaluate("document.querySelector('#undo button').checkVisibility()") != "false" {
		t.Error("one click would undo the bundle")
	}
	b.press("Undo…")
	b.evaluate("document.querySelector('#undo [name=stores]').value = '4241, 4242'")
	b.evaluate("document.querySelector('#undo [name=reason]').value = 'wrong prices'")
	b.press("Undo it")
	b.awaitFleet("/links/fleet?bundle=MOM-CORP-130.jar", "1 store has refused the order to undo.",
		"in stores 04241, 04242", "<q>wrong prices</q>")
	b.tour("refused", func(string) {}, "/links/fleet?bundle=MOM-CORP-130.jar")
}

func TestTheFleetsPageSaysThatTheHubHangs(t *testing.T) {
	t.Parallel()
	hub := fleettest.StartHub(t, fleet.Config{Dir: t.TempDir(), Retention: time.Hour})
	s := newSite(t, "--fleet-url", hub.HungHub(t, "DIRECT.GET"), "--fleet-credentials", hub.Bus.Credentials)
	s.call("GET /links/fleet", nil, http.StatusOK, "The hub does not answer")
}
