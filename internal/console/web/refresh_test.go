package web

import (
	"html"
	"html/template"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func TestARefreshNeverClosesAForm(t *testing.T) {
	layout := template.Must(template.New("layout").Parse(`refresh={{.Refresh}} resume={{.Resume}} {{template "main" .}}`))
	views := NewSite(http.NewServeMux(), Config{Layout: layout}).ParseViews(fstest.MapFS{"pages/a.html": {Data: []byte(`{{define "main"}}
		<details id="drop"><summary>Drop {{.Data}}…</summary><form method="post">first</form></details>
		<details><summary>Undo…</summary><form method="post">second</form></details>{{end}}`)}}, nil)
	load := func(address string) string {
		w := httptest.NewRecorder()
		r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		if err := views.Render(w, r, "a", Frame{Refresh: true, Data: `<a> & "b"`}); err != nil {
			t.Fatal(err)
		}
		return w.Body.String()
	}
	page := load("/a?page=2")
	if !strings.Contains(page, "refresh=true") || strings.Contains(page, "<form") {
		t.Fatalf("the page does not refresh, or has a form to lose:\n%s", page)
	}
	link := regexp.MustCompile(`href="(.*?)"`).FindStringSubmatch(page)[1]
	page = load("/a" + html.UnescapeString(link))
	for _, want := range []string{"refresh=false resume=/a?page=2 ", `<details open id="drop">`, "<details><summary>Undo"} {
		if !strings.Contains(page, want) {
			t.Errorf("with a form open, the page lacks %s:\n%s", want, page)
		}
	}
}
