package console_test

import (
	"bytes"
	"net/http"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/rib"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// useLinks gives each link's page something that went well, and something that did not.
func (s *site) useLinks() {
	ctx, till := s.t.Context(), tillsFile(s.t)
	s.call("POST /api/v1/rtlog/transactions", till, http.StatusOK)
	_, err := s.server.RTLog.CloseDay(ctx, "", time.Time{}, false)
	must(s.t, err)
	s.call("POST /api/v1/rtlog/transactions", bytes.Replace(bytes.ReplaceAll(till, []byte("03-02"), []byte("03-03")), []byte("Cash"), []byte("Beads"), 1), http.StatusOK)

	storetest.WriteFolder(s.server.FBDI.Source, storetest.Files{
		"march.zip": string(storetest.Zip(storetest.Files{"a.csv": example(s.t, "fbdi/journal.csv")})), "march.trg": "", "april.zip": "", "april.trg": "",
	})
	_, err = s.server.FBDI.Generate(ctx)
	must(s.t, err)

	_, err = s.server.RFID.ImportFiles(ctx, bdi.Files{Paths: []string{storetest.Write(s.t, "monday.csv", []byte(example(s.t, "rfid/monday.csv")+"REPLACE,<b>,3101,4241,3\n"))}}, false)
	must(s.t, err)
	s.call("GET /links/rfid/1", nil, http.StatusOK, "line 4: tag &lt;b&gt;")
	shipment := example(s.t, "rib/shipinfo.xml")
	_, err = s.server.RIB.LoadLocations(ctx, "../../examples/rib/locations.csv")
	must(s.t, err)
	for _, text := range []string{shipment, strings.NewReplacer("4242", "&lt;b>", "|1", "|2").Replace(shipment)} {
		must(s.t, s.server.RIB.Consume(ctx, "shipinfo.xml", strings.NewReader(text), func(rib.Consumed) {}))
	}
	s.useFleet()
	s.call("POST /links/bdi/Suppliers/hold?activity=import", nil, http.StatusSeeOther)
	s.call("POST /links/bdi/Suppliers/start", nil, http.StatusSeeOther)
	s.Await("select status from bdi.execution", bdi.ProcessHeld)
}
