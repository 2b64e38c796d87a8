package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/store/search"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestEveryRouteNeedsTheToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var document struct {
		Paths map[string]map[string]struct{}
	}
	openAPI := s.call("GET /openapi.json", nil, http.StatusOK, "/api/v1/imports/{id}/undo", "/api/v1/imports/{id}/rejects")
	must(t, json.Unmarshal([]byte(openAPI.body), &document))
	routes := []string{
		"GET /openapi.json", "GET /metrics", "GET /", "GET /imports/1",
		"POST /imports/1/undo", "POST /uploads", "POST /jobs/import/run", "GET /missing", "GET /people", "POST /people/revoke",
	}
	for path, methods := range document.Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1"))
		}
	}
	for _, route := range routes {
		if a := s.ask(route, nil); a.StatusCode != http.StatusUnauthorized {
			t.Errorf("%s with no token: %s", route, a.Status)
		}
		a := s.ask(route, nil, "Authorization", "Bearer "+readToken)
		isForReaders := strings.HasPrefix(route, "GET") && !strings.HasSuffix(route, "/people")
		if (a.StatusCode == http.StatusForbidden) == isForReaders || a.StatusCode >= 500 {
			t.Errorf("%s for a reader: %s", route, a.Status)
		}
		a = s.ask(route, nil, "Authorization", "Bearer "+token, "Sec-Fetch-Site", "cross-site")
		if (a.StatusCode == http.StatusForbidden) == strings.HasPrefix(route, "GET") {
			t.Errorf("%s from another site: %s", route, a.Status)
		}
	}
	for _, route := range []string{"GET /healthz", "GET /sign-in"} {
		if a := s.ask(route, nil); a.StatusCode != http.StatusOK {
			t.Errorf("%s: %s", route, a.Status)
		}
	}
}

func TestSigningIn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	signIn := func(form string) answer {
		return s.ask("POST /sign-in", []byte(form), "Content-Type", "application/x-www-form-urlencoded")
	}
	for next, want := range map[string]string{
		"/items?q=1": "/items?q=1", "//example.com": "/", "https://example.com": "/", `/\example.com`: "/", "/%09/example.com": "/",
	} {
		if got := signIn("token=" + token + "&next=" + next).Header.Get("Location"); got != want {
			t.Errorf("next %s goes to %s", next, got)
		}
	}
	cookie := signIn("token=" + readToken).Cookies()[0]
	if !cookie.HttpOnly || strings.Contains(cookie.Value, readToken) {
		t.Errorf("the cookie is %v", cookie)
	}
	altered := cookie.Value + "A"
	for value, want := range map[string]int{cookie.Value: http.StatusForbidden, altered: http.StatusUnauthorized} {
		if a := s.ask("POST /api/v1/jobs/import/disable", nil, "Cookie", cookie.Name+"="+value); a.StatusCode != want {
			t.Errorf("the cookie %s gives %s", value, a.Status)
		}
	}

	for range 15 {
		signIn("token=guess")
	}
	if a := signIn("token=" + token); a.StatusCode != http.StatusTooManyRequests {
		t.Errorf("after many guesses: %s", a.Status)
	}
	s.call("POST /api/v1/jobs/import/disable", nil, http.StatusOK, `"enabled":false`)
	log := s.log.String()
	if !strings.Contains(log, "role=operator address=127.0.0.1 method=POST path=/api/v1/jobs/import/disable") ||
		strings.Contains(log, token) || strings.Contains(log, "guess") {
		t.Error(log)
	}
}

func TestANightOverTheAPI(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--on-error", "record")
	verdict := func(want string) {
		t.Helper()
		s.call("GET /api/v1/overview", nil, http.StatusOK, `"verdict":"`+want)
	}
	verdict("nothing_arrived")
	upload := s.upload("first.zip", items(fill, storetest.Items(1, 30, "10")))
	s.call("GET "+upload+"/plan", nil, http.StatusOK, `"added":30`)
	s.call("POST "+upload+"/import", nil, http.StatusOK, `"status":"processed"`, "archive/first.zip")
	s.call("GET "+upload+"/plan", nil, http.StatusNotFound)
	verdict("all_in")

	s.call("POST "+s.upload("empty.zip", items(fill, ""))+"/import", nil, http.StatusOK, `"status":"held"`)
	verdict("needs_attention")
	s.call("GET /api/v1/imports/2/plan", nil, http.StatusOK, `"removed":30`)
	s.call("POST /api/v1/imports/2/approve", nil, http.StatusOK, `"status":"processed"`)
	s.call("POST /api/v1/imports/1/undo", nil, http.StatusConflict, "import 2 (empty.zip)")
	s.call("POST /api/v1/imports/2/undo", nil, http.StatusOK, `"undoes":2`)
	s.call("POST /api/v1/imports/9/undo", nil, http.StatusNotFound)

	bad := items(delta, `<Item ID="0017"><ShortName>=1+1</ShortName>`+
		`<RetailStoreItem><RegularPrice>2</RegularPrice><POSIdentity POSItemID="2000000000015"/></RetailStoreItem></Item>`+
		"\n"+storetest.Items(1, 1, "12")+`<Item ID="x" ItemCost="1,5"/>`)
	spoil := strings.NewReplacer(fill, delta, "<EmployeeType>1", "<EmployeeType>7")
	bad["Employee.xml"] = spoil.Replace(storetest.EveryField()["Employee.xml"])
	bad["Tax.xml"] = "<TaxImport FillType='KillAndFill'>\n<GEOCode></Oops>\n</TaxImport>"
	bad["META-INF/MANIFEST.MF"] = "File1: Item.xml[]\nFile2: Tax.xml[Item.xml]\nFile3: Employee.xml[]"
	s.call("POST "+s.upload("bad.zip", bad)+"/import", nil, http.StatusOK, `"status":"failed"`)
	var faults []struct{ File, XML string }
	must(t, json.Unmarshal([]byte(s.call("GET /api/v1/imports/4/errors", nil, http.StatusOK).body), &faults))
	got := fmt.Sprint(faults)
	if !strings.Contains(got, `<Item ID="x" ItemCost="1,5"/>`) || !strings.Contains(got, "2: <GEOCode></Oops>") ||
		!strings.Contains(got, "<AccessPassword>•••<") {
		t.Error(got)
	}
	s.call("GET /api/v1/imports/4/rejects", nil, http.StatusOK, "Item.xml")
	if a := s.ask("GET /api/v1/imports/4/rejects", nil, "Authorization", "Bearer "+readToken); a.StatusCode != http.StatusForbidden {
		t.Errorf("a reader gets staff's rejects: %s", a.Status)
	}
	s.call("POST /api/v1/imports/4/reprocess", nil, http.StatusOK, `"id":4`)

	// An import's price changes are the same after later ones.
	s.Feed("ItemImport", delta, storetest.Items(1, 1, "13"))
	s.call("GET /api/v1/imports/4/price-changes?limit=1&offset=1", nil, http.StatusOK, `"total":2`, `"old":"10.00","new":"12.00"`)
	s.call("GET /api/v1/imports/4/price-changes.csv", nil, http.StatusOK,
		"\r\n'0017,'2000000000015,'=1+1,'04241,,2.00,", "\r\n1,B1,Item 1,'04241,10.00,12.00,")
	s.call("GET /api/v1/imports/4/price-changes.csv?plain=true", nil, http.StatusOK, "\r\n0017,2000000000015,")
	s.call("GET /api/v1/imports?q=EMPTY&limit=1&offset=1", nil, http.StatusOK, `[{"id":2,`)
	s.call("GET /api/v1/items/B1", nil, http.StatusOK, `"price":"13.00"`, `"timeline":[{"price":"13.00","basis":"opening_price"}]`)
}

// With a pool of one, an export that asks for a second connection waits for ever.
func TestExportingPriceChangesTakesOneConnection(t *testing.T) {
	t.Parallel()
	const count = 2500 // more than two batches
	store := storetest.New(t)
	result := store.Import(storetest.Feed(t, "ItemImport", fill, storetest.Items(1, count, "10")))
	config, err := pgxpool.ParseConfig(store.URL)
	must(t, err)
	config.MaxConns = 1
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	must(t, err)
	defer pool.Close()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	exporter := &service.Service{Pool: pool, Zone: time.UTC}
	logged, err := exporter.Import(ctx, result.ID)
	must(t, err)
	var out strings.Builder
	must(t, exporter.WritePriceChanges(ctx, &out, logged, true))
	text := out.String()
	if lines := strings.Count(text, "\r\n"); lines != 1+count {
		t.Errorf("there are %d lines, want %d", lines, 1+count)
	}
	for n := 1; n <= count; n++ {
		id := strconv.Itoa(n)
		if row := "\r\n" + id + ",B" + id + ",Item " + id + ",04241,,10.00,"; !strings.Contains(text, row) {
			t.Fatalf("there is no row %q", row)
		}
	}
}

func TestRootGivesUploadsToTheOwnerOfTheDataDirectory(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	const owner = 65534
	s := newSite(t)
	dataDir := s.server.Settings.DataDir
	must(t, os.Chown(dataDir, owner, owner))
	s.upload("night.zip", items(fill, ""))
	entries := 0
	must(t, filepath.Walk(filepath.Join(dataDir, "uploads"), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Sys().(*syscall.Stat_t).Uid != owner {
			t.Errorf("%s is still root's", path)
		}
		entries++
		return err
	}))
	if entries != 3 {
		t.Errorf("there are %d entries, want two folders and the bundle", entries)
	}
}

func TestAStalledUploadNeedsAttention(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := filepath.Join(s.server.Inbox.Dir, "cut.zip")
	must(t, os.WriteFile(path, []byte("PK"), 0o600))
	s.call("GET /api/v1/overview", nil, http.StatusOK, "not_in_yet")
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	s.call("GET /api/v1/overview", nil, http.StatusOK, "needs_attention", "cut.zip in the inbox is incomplete")
}

func TestUploadsAreLimited(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--max-upload", "1KiB")
	s.call("POST /api/v1/uploads?name=big.zip", make([]byte, 2000), http.StatusRequestEntityTooLarge)
	s.call("POST /api/v1/uploads?name=run.sh", nil, http.StatusBadRequest)
	s.call("POST /api/v1/uploads", nil, http.StatusBadRequest)
	s.call("POST /api/v1/uploads?name=../../up.zip", nil, http.StatusCreated, `"name":"up.zip"`)
	var last string
	for range 4 {
		last = s.upload("a.zip", nil)
	}
	s.call("POST /api/v1/uploads?name=a.zip", nil, http.StatusTooManyRequests)
	s.call("DELETE "+last, nil, http.StatusOK)
	s.call("DELETE /api/v1/uploads/..%2Finbox", nil, http.StatusNotFound)
	s.upload("a.zip", nil)
}

func TestFindingItems(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Feed("ItemImport", fill, storetest.Items(1, 30, "10")+`<Item ID="mug"><ShortName>Café mug, 100% clay</ShortName></Item>`)
	expect := func() {
		t.Helper()
		for query, want := range map[string]string{
			"B12": "12", "3": "3 30 13 23", "MUG+caf%C3%A9": "mug", "%25": "mug", "_": "",
			"item&limit=2&offset=2": "3 4", "&limit=2": "1 10",
		} {
			var found []search.Label
			must(t, json.Unmarshal([]byte(s.call("GET /api/v1/items?q="+query, nil, http.StatusOK).body), &found))
			var ids []string
			for _, label := range found {
				ids = append(ids, label.ItemID)
			}
			if got := strings.Join(ids, " "); got != want {
				t.Errorf("%s finds %q, want %q", query, got, want)
			}
		}
	}
	expect()
	s.call("GET /api/v1/items?q=%00", nil, http.StatusBadRequest)
	s.Exec("insert into store.item_text (item_id, locale, name) select 'z' || n, 'en', repeat('z', 400) from generate_series(1, 12000) n")
	for _, want := range []bool{true, false} {
		if made, err := search.IndexNames(t.Context(), s.Conn); made != want || err != nil {
			t.Fatal(made, err)
		}
	}
	expect()
}
