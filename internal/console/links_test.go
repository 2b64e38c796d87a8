package console_test

import (
	"bytes"
	"net/http"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/fbdi"
	"github.com/dimp/dimp/internal/links/rfid"
	"github.com/dimp/dimp/internal/links/rib"
	"github.com/dimp/dimp/internal/links/rtlog"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// linkOf returns the site's link of a type.
func linkOf[L links.Link](s *site) (found L) {
	for _, link := range s.server.Settings.Links {
		if wanted, is := link.(L); is {
			return wanted
		}
	}
	s.t.Fatalf("the site has no %T", found)
	return found
}

// useLinks gives each link's page something that went well, and something that did not.
func (s *site) useLinks() {
	s.useRTLog()
	s.useFBDI()
	s.useRFID()
	s.useRIB()
	s.useFleet()
	s.call("POST /links/bdi/Suppliers/hold?activity=import", nil, http.StatusSeeOther)
	s.call("POST /links/bdi/Suppliers/start", nil, http.StatusSeeOther)
	s.Await("select status from bdi.execution", bdi.ProcessHeld)
}

func (s *site) useRTLog() {
	till := tillsFile(s.t)
	s.call("POST /api/v1/rtlog/transactions", till, http.StatusOK)
	_, err := linkOf[*rtlog.Link](s).CloseDay(s.t.Context(), "", time.Time{}, false)
	must(s.t, err)
	nextDay := bytes.ReplaceAll(till, []byte("03-02"), []byte("03-03"))
	s.call("POST /api/v1/rtlog/transactions", bytes.Replace(nextDay, []byte("Cash"), []byte("Beads"), 1), http.StatusOK)
}

func (s *site) useFBDI() {
	link := linkOf[*fbdi.Link](s)
	storetest.WriteFolder(link.Source, storetest.Files{
		"march.zip": string(storetest.Zip(storetest.Files{"a.csv": example(s.t, "fbdi/journal.csv")})),
		"march.trg": "",
		"april.zip": "",
		"april.trg": "",
	})
	_, err := link.Generate(s.t.Context())
	must(s.t, err)
}

func (s *site) useRFID() {
	file := storetest.Write(s.t, "monday.csv", []byte(example(s.t, "rfid/monday.csv")+"REPLACE,<b>,3101,4241,3\n"))
	_, err := linkOf[*rfid.Link](s).ImportFiles(s.t.Context(), bdi.Files{Paths: []string{file}}, false)
	must(s.t, err)
	s.call("GET /links/rfid/1", nil, http.StatusOK, "line 4: tag &lt;b&gt;")
}

func (s *site) useRIB() {
	link := linkOf[*rib.Link](s)
	_, err := link.LoadLocations(s.t.Context(), "../../examples/rib/locations.csv")
	must(s.t, err)
	shipment := example(s.t, "rib/shipinfo.xml")
	for _, text := range []string{shipment, strings.NewReplacer("4242", "&lt;b>", "|1", "|2").Replace(shipment)} {
		must(s.t, link.Consume(s.t.Context(), "shipinfo.xml", strings.NewReader(text), func(rib.Consumed) {}))
	}
}
