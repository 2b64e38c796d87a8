package console_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestErasingAsksFirstAndLogsNoID(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	_, err := s.server.Pool.Exec(t.Context(), "insert into store.customer (customer_id) values ('C-7001'), ('C-7002')")
	must(t, err)
	send := func(line, bearer, contentType, body string, status int, text string) {
		t.Helper()
		a := s.ask(line, []byte(body), "Authorization", "Bearer "+bearer, "Content-Type", contentType)
		if a.StatusCode != status || !strings.Contains(a.body, text) {
			t.Fatalf("%s: %s, want %d and %q:\n%s", line, a.Status, status, text, a.body)
		}
	}
	expectCustomers := func(want int) {
		t.Helper()
		var count int
		must(t, s.server.Pool.QueryRow(t.Context(), "select count(*) from store.customer").Scan(&count))
		if count != want {
			t.Fatalf("the store has %d customers, want %d", count, want)
		}
	}
	const form, json = "application/x-www-form-urlencoded", "application/json"
	const order = `{"kind": "customer", "id": "C-7002"}`

	send("GET /audit/erase", readToken, form, "", http.StatusForbidden, "")
	send("POST /api/v1/audit/erase", readToken, json, order, http.StatusForbidden, "")
	send("GET /audit/erase", token, form, "", http.StatusOK, "Erase a person")
	send("POST /audit/erase", token, form, "kind=item&id=C-7001", http.StatusBadRequest, "")
	send("POST /audit/erase", token, form, "kind=customer&id=C-7001", http.StatusOK, "Erase customer C-7001?")
	expectCustomers(2)
	send("POST /audit/erase", token, form, "kind=customer&id=C-7001&confirmed=true", http.StatusOK, "The customer is erased")
	expectCustomers(1)
	send("POST /api/v1/audit/erase", token, json, order, http.StatusOK, `{"from":"tables","rows":1}`)
	expectCustomers(0)
	if strings.Contains(s.log.String(), "C-700") {
		t.Error(s.log.String())
	}
}
