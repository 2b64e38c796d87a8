package console_test

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/dimp/dimp/internal/testkit/linktest"
)

func example(t *testing.T, name string) string { return linktest.Read(t, "../../examples/"+name) }

func tillsFile(t *testing.T) []byte { return []byte(example(t, "rtlog/till.xml")) }

func TestTillsPostTheirSales(t *testing.T) {
	const post = "POST /api/v1/rtlog/transactions"
	till := bytes.Replace(tillsFile(t), []byte("CreditDebit\">"), []byte("&lt;Beads\">"), 1)
	newSite(t).call(post, till, http.StatusNotFound, "rtlog_enabled")
	s := newSite(t, "--rtlog-enabled")
	s.call(post, bytes.Replace(till, []byte("Visa"), nil, 1), http.StatusOK, `"stored":3`, `"unmapped":1`)
	s.call("GET /links/rtlog", nil, http.StatusOK, "tender type &lt;Beads has no code")
	s.call(post, tillsFile(t), http.StatusOK, `"stored":1,"duplicates":2`)
	s.call(post, till[:900], http.StatusUnprocessableEntity, `"broken":1`)
	s.call("GET /api/v1/rtlog/days", nil, http.StatusOK,
		`"date":"2026-03-02","store_id":"04241","transactions":3,"exported":0,"kept_back":0`)
}

func TestAReopenedDayIsClosedOnItsPage(t *testing.T) {
	s := newSite(t, "--rtlog-enabled")
	const closeDay = "POST /links/rtlog/close-day?store=04241&day=2026-03-02"
	s.call(closeDay, nil, http.StatusSeeOther)
	s.call("POST /api/v1/rtlog/transactions", tillsFile(t), http.StatusOK)
	s.call("POST /api/v1/jobs/rtlog-export/run", nil, http.StatusOK)
	s.Await("select kind from dimp.problem", "rtlog_reopened")
	s.call("GET /links/rtlog", nil, http.StatusOK, "Close it again")
	s.call(closeDay, nil, http.StatusSeeOther)
	linktest.ExpectProblems(s.Store)
}
