package console_test

import (
	"net/http"
	"testing"

	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/fleettest"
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
}
