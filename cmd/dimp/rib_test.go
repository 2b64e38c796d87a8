package main

import (
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestEveryMessageTakesEffectOnceAndInOrder(t *testing.T) {
	t.Parallel()
	const objects, versions = 20, 6
	log, db := slog.New(slog.DiscardHandler), storetest.New(t)
	options := bus.Options{Listen: freeAddress(t), Dir: t.TempDir(), Log: log}
	nats, err := bus.Start(options)
	must(t, err)
	defer func() { nats.Stop() }()
	conn, err := bus.Client{URL: options.Listen}.Connect(log)
	must(t, err)
	defer conn.Close()
	a := newAppliance(t, t.TempDir(), db.URL, "DIMP_RIB_URL="+options.Listen, "DIMP_RIB_RETRY_DELAY=100ms", "DIMP_IMPORT_SCHEDULE=off")
	a.run("rib", "locations", "load", "../../examples/rib/locations.csv")
	servers := []*server{a.serve(), a.serve(), a.serve()}
	killAll := func(then func()) {
		for _, s := range servers {
			_ = s.stop(syscall.SIGKILL)
		}
		then()
		servers = []*server{a.serve(), a.serve(), a.serve()}
	}
	submit := func(version int) {
		var text strings.Builder
		for object := range objects {
			fmt.Fprintf(&text, `{"schedule_nbr": %d, "kind": "transfer", "asn_nbr": 1,
				"from": {"id": 1, "type": "W"}, "to": {"id": 2, "type": "S"},
				"lines": [{"document": 1, "carton": 1, "item_id": 1, "quantity": %d}]}`, object+1, version)
		}
		a.run("rib", "submit", storetest.Write(t, "a.json", []byte(text.String())))
	}
	example := linktest.Read(t, "../../examples/rib/shipinfo.xml")
	ship := func(version int) {
		for object := range objects {
			text := strings.NewReplacer(
				"<bol_nbr>B-81", fmt.Sprint("<asn_nbr>", version, "</asn_nbr><bol_nbr>", object),
				"B-81", fmt.Sprint(object),
				"|1", fmt.Sprint("|", object, "|", version),
				"qty>2", fmt.Sprint("qty>", version),
			).Replace(example)
			storetest.Await(t, "the bus", func() bool {
				_, err := conn.Publish(t.Context(), "rib.shipinfo.4241", []byte(text))
				return err == nil
			})
		}
	}

	// Killed between publishing and deleting, and between making a document and committing it.
	reached, resume := pause(db, "delete", "rib.queue", "true")
	killAll(func() { submit(1); submit(2) })
	reached()
	killAll(resume)
	reached, resume = pause(db, "insert", "rib.fiscal_document", "new.bol_nbr = '7'")
	ship(1)
	ship(2)
	reached()
	killAll(resume)

	submit(3)
	ship(3)
	nats.Stop()
	submit(4)
	submit(5)
	db.Await("select count(*) > 0 from rib.queue where pub_status = 'H'", "t")
	nats, err = bus.Start(options)
	must(t, err)
	submit(6)
	for version := 3; version <= versions; version++ { // the third a second time
		ship(version)
	}

	db.Await("select (select count(*) from rib.queue), count(*) from rib.fiscal_document", fmt.Sprint("0|", objects*versions))
	db.Expect(`
		select distinct string_agg(quantity::text, '' order by id)
		from rib.fiscal_document join rib.fiscal_document_line on document_id = id
		group by bol_nbr`, "123456")
	stream, err := conn.Stream(t.Context(), "RIB")
	must(t, err)
	heard, form := map[string]string{}, regexp.MustCompile(`(?s)<type>asnoutmod.*<id>(\d+).*unit_qty&gt;(\d)`)
	for sequence := range stream.CachedInfo().State.LastSeq {
		stored, err := stream.GetMsg(t.Context(), sequence+1)
		if must(t, err); form.Match(stored.Data) {
			found := form.FindStringSubmatch(string(stored.Data))
			heard[found[1]] += found[2]
		}
	}
	for object := range objects {
		if got := heard[fmt.Sprint(object+1)]; got != "123456" {
			t.Errorf("of schedule %d the bus has %s", object+1, got)
		}
	}
}

func TestServeRunsItsOwnBus(t *testing.T) {
	t.Parallel()
	db, address := storetest.New(t), freeAddress(t)
	a := newAppliance(t, t.TempDir(), db.URL, "DIMP_RIB_ENABLED=true", "DIMP_RIB_LISTEN="+address, "DIMP_RIB_TOKEN=secret")
	a.run("rib", "submit", "../../examples/rib/schedules.json")
	a.serve()
	db.Await("select count(*) from rib.queue", "0")
	log := slog.New(slog.DiscardHandler)
	if _, err := (bus.Client{URL: address}).Connect(log); err == nil {
		t.Error("the bus asks for no token")
	}
	conn, err := bus.Client{URL: "nats://secret@" + address}.Connect(log)
	must(t, err)
	defer conn.Close()
	stream, err := conn.Stream(t.Context(), "RIB")
	must(t, err)
	_, err = stream.GetLastMsgForSubject(t.Context(), "rib.*.W.10")
	must(t, err)
}
