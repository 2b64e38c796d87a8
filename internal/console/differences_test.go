package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestTheAuditPagesAndRoutes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Feed("ItemImport", fill, storetest.Items(1, 2, "10"))
	before := url.QueryEscape(time.Now().Format(time.RFC3339Nano))
	s.Feed("ItemImport", delta, storetest.Items(2, 2, "7"))

	s.call("GET /audit", nil, http.StatusOK, "/audit/fingerprint", "/audit/erase")
	s.call("GET /audit?import=2", nil, http.StatusOK, "opening_price", ">10.00<", ">7.00<")
	s.call("GET /api/v1/diff?since="+before, nil, http.StatusOK, `"old":"10.00","new":"7.00"`, `"changed":1`)
	s.call("GET /api/v1/diff.csv?import=2&plain=true", nil, http.StatusOK, "opening_price,10.00,7.00\r\n")
	s.call("GET /api/v1/diff?import=9", nil, http.StatusNotFound)
	s.call("GET /api/v1/diff?import=2&type=fruit", nil, http.StatusBadRequest, "Pricing")
	s.call("GET /item?id=2&at="+before, nil, http.StatusOK, "cost 10.00")
	s.call("GET /api/v1/items/2?at="+before, nil, http.StatusOK, `"price":"10.00"`, `"recalled":true`)

	s.call("GET /api/v1/imports/2", nil, http.StatusOK, `"added":0,"changed":1,"removed":0`)
	s.Exec("update dimp.import_file set added = null, changed = null, removed = null") // as an earlier release left it
	s.call("GET /api/v1/imports/2", nil, http.StatusOK, `"added":null,"changed":null,"removed":null`)

	upload := s.upload("night.zip", items(fill, storetest.Items(1, 2, "10")))
	s.call("GET "+upload+"/verify", nil, http.StatusOK, `"old":"7.00","new":"10.00"`)
	s.call("GET "+upload+"/verify.csv", nil, http.StatusOK, "store,bundle\r\n", "opening_price")
	s.call("GET "+strings.TrimPrefix(upload, "/api/v1")+"/verify", nil, http.StatusOK, "The store differs")
}

func TestAReaderSeesNoPersonInADifference(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Import(storetest.Bundle(t, storetest.EveryField()))
	s.Exec("update store.customer set last_name = 'Quimby'")
	upload := s.upload("night.zip", storetest.EveryField())
	name := s.Query("select email from store.customer_email limit 1")
	for path, value := range map[string]string{
		"/audit?import=1&type=customer":           name,
		"/api/v1/diff?import=1&type=customer":     name,
		"/api/v1/diff.csv?import=1&type=customer": name,
		upload + "/verify":                        "Quimby",
	} {
		s.call("GET "+path, nil, http.StatusOK, value)
		read := s.ask("GET "+path, nil, "Authorization", "Bearer "+readToken).body
		if strings.Contains(read, value) || !strings.Contains(read, "•••") {
			t.Errorf("%s shows a reader: %.500s", path, read)
		}
	}
}
