package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/internal/testkit/transfertest"
)

// member is a store with a database, that head office has enrolled.
func (a *appliance) member(id string, env ...string) (*appliance, *storetest.Store) {
	db, credentials := storetest.New(a.t), filepath.Join(a.t.TempDir(), "store.creds")
	a.run("fleet", "enrol", id, credentials)
	env = append([]string{"DIMP_STORE_ID=" + id, "DIMP_FLEET_CREDENTIALS=" + credentials, "DIMP_FLEET_HEARTBEAT=1s"}, env...)
	return newAppliance(a.t, a.t.TempDir(), db.URL, env...), db
}

func (a *appliance) awaitOutcomes(bundle, outcomes string) (status fleet.Status) {
	a.t.Helper()
	storetest.Await(a.t, bundle+" being "+outcomes, func() bool {
		out, err := a.command("fleet", "status", bundle, "--json").Output()
		status = fleet.Status{}
		return err == nil && json.Unmarshal(out, &status) == nil && fmt.Sprint(status.Outcomes) == "map["+outcomes+"]"
	})
	return status
}

func (a *appliance) refuses(text string, args ...string) {
	a.t.Helper()
	out, err := a.command(args...).CombinedOutput()
	if linktest.Has(a.t, string(out), text); err == nil {
		a.t.Errorf("dimp %v has succeeded", args)
	}
}

func itemBundle(t *testing.T, name, method, records string) string {
	return storetest.Write(t, name, storetest.Zip(storetest.Files{"Item.xml": storetest.XML("ItemImport", method, records)}))
}

func TestHeadOfficeActsOnAStore(t *testing.T) {
	t.Parallel()
	certificate, key := transfertest.Certificate(t)
	office := newAppliance(t, t.TempDir(), "", "DIMP_TLS_CERT="+certificate, "DIMP_TLS_KEY="+key, "DIMP_FLEET_CA="+certificate)
	hub := office.start("fleet", "hub", "--listen", "127.0.0.1:0", "--require-credentials")
	store, db := office.member("4241", "DIMP_FLEET_URL="+strings.Replace(hub.address, "http", "tls", 1), "DIMP_FLEET_CA="+certificate,
		"DIMP_IMPORT_SCHEDULE=off", "DIMP_INBOX_SETTLE=1h", "DIMP_TOKEN="+testToken)
	s := store.serve()
	const price = "select count(*), max(opening_price)::int from store.store_item"
	publish := func(n int, method, records string, flags ...string) string {
		name := fmt.Sprintf("MOM-04241-%d.zip", n)
		office.run(append([]string{"fleet", "publish", itemBundle(t, name, method, records)}, flags...)...)
		return name
	}
	first := publish(1, "KillAndFill", storetest.Items(1, 30, "10"), "--now")
	if status := office.awaitOutcomes(first, "processed:1"); status.Stores[0].Applied != 30 {
		t.Errorf("%+v", status.Stores)
	}

	recalled := publish(2, "DeltaIncremental", storetest.Items(1, 1, "99"))
	office.awaitOutcomes(recalled, "received:1")
	office.run("fleet", "recall", recalled)
	office.awaitOutcomes(recalled, "recalled:1")

	empty := publish(3, "KillAndFill", "", "--now")
	office.awaitOutcomes(empty, "held:1")
	linktest.Has(t, office.run("fleet", "status"), "Stores: 1 held.", "Item.xml: it would empty Item, removing 30 of 30 records; "+
		"it would stop 30 of 30 barcodes from ringing up in store 04241, such as B1, and the limit is 25%\n")
	office.run("fleet", "discard", empty)
	office.awaitOutcomes(empty, "discarded:1")
	db.Expect(price, "30|10")

	// The approval is given before the store has found cause to hold it.
	small := publish(4, "KillAndFill", storetest.Items(1, 2, "11"))
	office.run("fleet", "approve", small, "--stores", "4241")
	office.awaitOutcomes(small, "received:1")
	store.refuses("1 held", "jobs", "run", "import")
	office.awaitOutcomes(small, "processed:1")
	db.Expect(price, "2|11")

	office.run("fleet", "undo", first, "--reason", "wrong prices")
	storetest.Await(t, "the refusal", func() bool {
		return strings.Contains(office.run("fleet", "status", first), "undo was refused: import 3")
	})
	linktest.Has(t, office.run("fleet", "status", first), "Stores: 1 processed. 1 store has refused the order to undo.", "wrong prices")
	office.run("fleet", "undo", small)
	office.awaitOutcomes(small, "undone:1")
	// The tills have the first bundle again, which head office wanted undone.
	db.Await("select count(*) from dimp.problem where kind = 'fleet_refused' and closed_at is null", "1")
	db.Expect(price, "30|10")
	linktest.Has(t, s.get(t, "/links/fleet"), "Published for this store", small, "recalled")

	good := itemBundle(t, "items.zip", "DeltaIncremental", "")
	for text, args := range map[string][]string{
		"Nothing was published":       {"publish", itemBundle(t, "MOM-CORP-5.zip", "KillAndFill", `<Item ID="1" ItemCost="x"/>`)},
		"names no store; say":         {"publish", good},
		"--stores names no store":     {"undo", first, "--stores", ""},
		"cannot name a store":         {"publish", good, "--stores", "1;2"},
		"must be one of the stores":   {"publish", good, "--stores", "1,2", "--canary", "3"},
		"any other would refuse it":   {"publish", itemBundle(t, "MOM-04241-6.zip", "DeltaIncremental", ""), "--stores", "CORP"},
		"dimp pack":                   {"publish", "../../examples/first-night"},
		"half of the hub's retention": {"publish", good, "--stores", "corp", "--at", "2999-01-01"},
		"not published to store":      {"recall", first, "--stores", "7"},
		"no bundle with the name":     {"status", "other.zip"},
	} {
		office.refuses(text, append([]string{"fleet"}, args...)...)
	}
	store.refuses("are those of store 04241", "serve", "--store-id", "4242")

	// With the hub down, the store's own inbox goes on.
	must(t, hub.stop(syscall.SIGTERM))
	must(t, s.stop(syscall.SIGTERM))
	store.env = append(store.env, "DIMP_INBOX_SETTLE=0s", "DIMP_IMPORT_SCHEDULE=@every 1s")
	store.drop("local.zip", "DeltaIncremental", storetest.Items(1, 1, "12"))
	store.serve()
	db.Await("select status from dimp.import where bundle = 'local.zip'", "processed")
}

func TestOnLoopbackAHubNeedsNoCredentials(t *testing.T) {
	t.Parallel()
	hub := newAppliance(t, t.TempDir(), "").start("fleet", "hub", "--listen", "127.0.0.1:0")
	url := "DIMP_FLEET_URL=" + strings.TrimPrefix(hub.address, "http://")
	office := newAppliance(t, t.TempDir(), "", url)
	office.run("fleet", "publish", itemBundle(t, "MOM-CORP-1.zip", "KillAndFill", storetest.Items(1, 3, "10")))
	newAppliance(t, t.TempDir(), storetest.New(t).URL, url, "DIMP_STORE_ID=7").serve()
	office.awaitOutcomes("MOM-CORP-1.zip", "processed:1")

	night := filepath.Dir(itemBundle(t, "MOM-00007-2.zip", "DeltaIncremental", storetest.Items(1, 1, "11")))
	office.refuses("must be one of the stores", "fleet", "publish", night, "--canary", "8")
	linktest.Has(t, office.run("fleet", "publish", night, "--canary", "7", "--now"), "Published a bundle each for store 00007")
	office.awaitOutcomes("MOM-00007-2.zip", "processed:1")
	storetest.Await(t, "being in step", func() bool { return strings.Contains(office.run("fleet", "status"), "In step: 1 of 1 store.") })
	linktest.Has(t, office.run("fleet", "repair", "7"), "nothing to repair")

	office.refuses("needs tls_cert, tls_key and credentials", "fleet", "hub", "--listen", ":0")
	if _, err := os.Stat(filepath.Join(office.data, "postgres")); err == nil {
		t.Error("head office has been given a database")
	}
}

func TestAStoreReadsAPublishedSheetWithNoSettings(t *testing.T) {
	t.Parallel()
	office := newAppliance(t, t.TempDir(), "", "DIMP_DECIMAL_MARK=,")
	hub := office.start("fleet", "hub", "--listen", "127.0.0.1:0")
	store, db := office.member("4241", "DIMP_FLEET_URL="+strings.Replace(hub.address, "http", "nats", 1))
	store.serve()
	mapping := storetest.Write(t, "mapping.yaml", []byte("columns: {item_id: Nr, price: VK}"))
	sheet := storetest.Write(t, "range-17-2.csv", []byte("Nr;VK\n007;1.200\n"))
	office.run("fleet", "publish", sheet, "--mapping", mapping, "--stores", "CORP", "--now")
	office.awaitOutcomes("range_17_2.zip", "processed:1")
	db.Expect("select item_id, store_id, opening_price from store.store_item", "007|04241|1200.00")
}
