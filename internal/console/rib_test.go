package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/links/rib"
	"github.com/dimp/dimp/internal/testkit/linktest"
)

func TestSchedulesAndTheHospital(t *testing.T) {
	s, schedules := newSite(t), example(t, "rib/schedules.json")
	s.call("POST /api/v1/rib/schedules", []byte(schedules), http.StatusOK, `"schedule_nbr":"4712","type":"asnoutcre","asn_nbr":"1"`)
	s.call("POST /api/v1/rib/schedules", []byte(strings.Replace(schedules, ": 12", ": 13", 1)), http.StatusConflict)
	s.call("POST /api/v1/rib/schedules", []byte("{"), http.StatusBadRequest)

	shipment := example(t, "rib/shipinfo.xml")
	must(t, linkOf[*rib.Link](s).Consume(t.Context(), "a.xml", strings.NewReader(shipment), func(rib.Consumed) {}))
	s.call("GET /links/rib", nil, http.StatusOK, "not in the table of locations")
	s.call("GET /links/rib/1", nil, http.StatusOK, "&lt;bol_nbr&gt;")
	if strings.Contains(s.ask("GET /api/v1/rib/hospital/1", nil, "Authorization", "Bearer "+readToken).body, "bol_nbr") {
		t.Error("a reader sees the payload")
	}
	s.call("PUT /api/v1/rib/hospital/1", []byte("<a/>"), http.StatusBadRequest, "ShipInfoDesc")
	s.call("POST /links/rib/1/edit?payload="+url.QueryEscape(strings.Replace(shipment, "ST", "WH", 1)), nil, http.StatusSeeOther)
	s.call("POST /api/v1/rib/hospital/1/retry", nil, http.StatusOK, `"type":"return_to_warehouse"`)
	s.call("POST /api/v1/rib/documents/1/answer", []byte(`{"status":"authorized","key":"35"}`), http.StatusOK)
	s.call("POST /api/v1/rib/documents/1/answer", []byte(`{"status":"rejected"}`), http.StatusConflict)
	s.call("GET /api/v1/rib/documents", nil, http.StatusOK, `"provider_key":"35"`, `"quantity":"2"`)
}

func TestTryingAMessageAgainUsesThePayloadAsTyped(t *testing.T) {
	s := newSite(t)
	shipment := example(t, "rib/shipinfo.xml")
	for _, text := range []string{shipment, strings.NewReplacer("<id>B-81", "<id>B-82", "|1", "|2").Replace(shipment)} {
		must(t, linkOf[*rib.Link](s).Consume(t.Context(), "a.xml", strings.NewReader(text), func(rib.Consumed) {}))
	}
	retry := func(payload string) string { return "POST /links/rib/1/retry?payload=" + url.QueryEscape(payload) }

	s.call(retry("<half-typed"), nil, http.StatusBadRequest, "Nothing was saved or tried", "&lt;half-typed")
	s.call(retry(shipment), nil, http.StatusSeeOther)
	s.call("GET /links/rib/1?done=retry", nil, http.StatusOK, "still rejected", "or correct the message.</p>")
	for range 2 {
		s.call(retry(strings.Replace(shipment, "ST", "WH", 1)), nil, http.StatusSeeOther)
	}
	s.call("GET /links/rib/1?done=retry", nil, http.StatusOK, "fiscal document 1")

	s.call("DELETE /api/v1/rib/hospital/2", []byte(`{"reason":"a test shipment"}`), http.StatusOK)
	s.call("GET /links/rib/2", nil, http.StatusOK, "It was dropped", "a test shipment")
	s.call("GET /links/rib", nil, http.StatusOK, "a test shipment")
	s.call("GET /links/rib/3", nil, http.StatusNotFound)
	linktest.ExpectProblems(s.Store)
}
