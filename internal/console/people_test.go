package console_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

func TestAPersonsOwnToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	expect := func(a answer, status int) answer {
		t.Helper()
		if a.StatusCode != status {
			t.Fatalf("%s %s: %s: %.500s", a.Request.Method, a.Request.URL.Path, a.Status, a.body)
		}
		return a
	}
	add := func(body string) answer {
		return s.ask("POST /api/v1/people", []byte(body), "Authorization", "Bearer "+token, "Content-Type", "application/json")
	}
	var added struct{ Token string }
	must(t, json.Unmarshal([]byte(expect(add(`{"name": "Night/desk", "role": "operator"}`), http.StatusOK).body), &added))
	expect(add(`{"name": "night/desk", "role": "reader"}`), http.StatusConflict)
	expect(add(`{"name": " ", "role": "reader"}`), http.StatusBadRequest)
	listed := s.call("GET /api/v1/people", nil, http.StatusOK, `"name":"Night/desk"`, `"added_by":"the shared operator token"`)
	signIn := func() string {
		form := s.ask("POST /sign-in", []byte("token="+added.Token), "Content-Type", "application/x-www-form-urlencoded")
		cookie := expect(form, http.StatusSeeOther).Cookies()[0]
		return cookie.Name + "=" + cookie.Value
	}
	const action = "POST /api/v1/jobs/import/disable"

	cookie := signIn()
	expect(s.ask(action, nil, "Cookie", cookie), http.StatusOK)
	expect(s.ask("POST /sign-out", nil, "Cookie", cookie), http.StatusSeeOther)
	expect(s.ask(action, nil, "Cookie", cookie), http.StatusUnauthorized)

	cookie = signIn()
	s.call("DELETE /api/v1/people/Night%2Fdesk", nil, http.StatusOK)
	s.call("DELETE /api/v1/people/Night%2Fdesk", nil, http.StatusNotFound)
	expect(s.ask(action, nil, "Cookie", cookie), http.StatusUnauthorized)
	expect(s.ask(action, nil, "Authorization", "Bearer "+added.Token), http.StatusUnauthorized)

	log := s.log.String()
	if !strings.Contains(log, "msg=action person=Night/desk role=operator") || strings.Contains(log+listed.body, added.Token) {
		t.Error(log, listed.body)
	}
}

func TestMonitoringWorksWithoutTheDatabase(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.server.Pool.Close()
	s.call("GET /healthz", nil, http.StatusServiceUnavailable, "the database does not answer")
	s.call("GET /metrics", nil, http.StatusOK)
}

func TestPeopleInTheBrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(newSite(t))
	b.signIn()
	b.open("/people")
	b.see("Nobody has a token")
	b.evaluate("document.getElementById('name').focus()")
	b.write("Front <desk>")
	b.see("The token for Front <desk>")
	own := "Bearer " + b.evaluate("document.getElementById('new-token').innerText")
	if a := b.ask("GET /people", nil, "Authorization", own); a.StatusCode != http.StatusForbidden {
		t.Errorf("a reader asks for the people: %s", a.Status)
	}
	b.tour("people", func(string) { b.see("Front <desk>") }, "/people")
	b.press("Revoke…")
	b.press("Revoke it")
	b.see("Nobody has a token")
	if a := b.ask("GET /", nil, "Authorization", own); a.StatusCode != http.StatusUnauthorized {
		t.Errorf("after the revocation: %s", a.Status)
	}
}
