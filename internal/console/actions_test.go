package console_test

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

var stampInPage = regexp.MustCompile(`name="_stamp" value="(\w+)"`)

// loadForm loads a page, and returns what each of its forms sends by itself.
func (s *site) loadForm(path string) string {
	s.t.Helper()
	return "_stamp=" + stampInPage.FindStringSubmatch(s.call("GET "+path, nil, http.StatusOK).body)[1]
}

// submit sends a form, and returns the address to which it leads.
func (s *site) submit(path, form string) string {
	a := s.ask("POST "+path, []byte(form), "Authorization", "Bearer "+token, "Content-Type", "application/x-www-form-urlencoded")
	if a.StatusCode != http.StatusSeeOther {
		s.t.Errorf("POST %s: %s", path, a.Status)
	}
	return a.Header.Get("Location")
}

// resultOf waits for the task at an address, and returns the address to which it leads.
func (s *site) resultOf(task string) string {
	s.t.Helper()
	var a answer
	storetest.Await(s.t, "the task's end", func() bool {
		a = s.ask("GET "+task, nil, "Authorization", "Bearer "+token)
		return a.StatusCode != http.StatusOK
	})
	return a.Header.Get("Location")
}

// stallImports keeps imports from ending until release is called.
func (s *site) stallImports() (release func()) {
	tx, err := s.Pool().Begin(s.t.Context())
	must(s.t, err)
	release = func() { _ = tx.Rollback(context.Background()) }
	s.t.Cleanup(release)
	_, err = tx.Exec(s.t.Context(), "lock store.item in exclusive mode")
	must(s.t, err)
	return release
}

func TestAFormIsActedOnOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Feed("ItemImport", fill, storetest.Items(1, 30, "10"))
	s.call("POST "+s.upload("empty.zip", items(fill, ""))+"/import", nil, http.StatusOK, `"status":"held"`)

	form := s.loadForm("/imports/2") + "&reason=%3Cb%3Eclosing+down"
	var tasks [3]string
	var clicks sync.WaitGroup
	for i := range tasks {
		clicks.Go(func() { tasks[i] = s.submit("/imports/2/approve", form) })
	}
	clicks.Wait()
	if got := s.resultOf(tasks[0]); got != "/imports/2" {
		t.Fatalf("the approval leads to %q", got)
	}
	if late := s.submit("/imports/2/approve", form); tasks != [3]string{late, late, late} {
		t.Errorf("the clicks lead to %v, and a late one to %s", tasks, late)
	}
	s.call("GET /imports/2", nil, http.StatusOK, "was held: it would empty Item",
		"by the shared operator token", "<q>&lt;b&gt;closing down</q>")
	s.call("POST /api/v1/imports/2/undo?reason="+strings.Repeat("x", 501), nil, http.StatusUnprocessableEntity)
	s.call("POST /api/v1/imports/2/undo?reason=reopened", nil, http.StatusOK, `"decisions":[{"action":"undo"`, `"reason":"reopened"`)
	s.call("GET /api/v1/imports/2", nil, http.StatusOK, `"hold_reason":"it would empty`, `"decisions":[{"action":"approve"`, "reopened")
	s.Expect("select action from dimp.decision order by id", "approve", "undo")

	const runs = "select count(*) from dimp.job_run where job = 'import' and status = 'succeeded'"
	form = s.loadForm("/jobs/import")
	s.submit("/jobs/import/run", form)
	s.Await(runs, "1")
	s.submit("/jobs/import/run", form)
	s.Expect("select requested, (select count(*) from dimp.job_run where job = name) from dimp.job where name = 'import'", "f|1")
	s.submit("/jobs/import/run", s.loadForm("/jobs/import"))
	s.Await(runs, "2")

	s.Exec("update dimp.job_run set trouble = 'night.zip is held'")
	s.call("GET /jobs", nil, http.StatusOK, "status troubled")
	s.call("GET /jobs/import", nil, http.StatusOK, "status troubled", "night.zip is held")
}

func TestAnUploadIsImportedOnceUnlessForced(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	bundle := items(fill, storetest.Items(1, 30, "10"))
	upload := s.upload("night.zip", bundle)
	page := strings.TrimPrefix(upload, "/api/v1")
	s.call("GET "+upload+"/plan", nil, http.StatusOK)
	release := s.stallImports()
	task := s.submit(page+"/import", "")
	s.call("DELETE "+upload, nil, http.StatusConflict, "being imported")
	if got := s.call("GET "+page, nil, http.StatusSeeOther).Header.Get("Location"); got != task {
		t.Errorf("during its import, the upload leads to %s", got)
	}
	release()
	if result, late := s.resultOf(task), s.submit(page+"/import", ""); result != "/imports/1" || late != result {
		t.Errorf("the import leads to %q, and a late request to %q", result, late)
	}

	upload = s.upload("night.zip", bundle)
	page = strings.TrimPrefix(upload, "/api/v1")
	s.call("POST "+upload+"/import", nil, http.StatusOK, `"id":1`, `"repeat":true`, "force=true")
	s.call("GET "+upload+"/plan", nil, http.StatusOK)
	if a := s.call("GET "+page, nil, http.StatusOK, ">import 1<", "nothing ran", "Force it"); strings.Contains(a.body, "--force") {
		t.Error("the page names a flag")
	}
	s.call("POST "+upload+"/import?force=true", nil, http.StatusOK, `"id":2`)
	for range 6 { // those that are kept give way
		s.call("POST "+s.upload("night.zip", bundle)+"/import", nil, http.StatusOK, `"repeat":true`)
	}
}

func TestPagesSayWhatIsSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Feed("ItemImport", fill, storetest.Items(1, 30, "10"))
	s.Feed("ItemImport", delta, storetest.Items(1, 1, "11"))
	s.Try(storetest.Feed(t, "ItemImport", fill, `<Item ID="x" ItemCost="1,5"/>`))
	s.call("GET /imports/3?errors=9", nil, http.StatusOK, "no rejects to download: a Kill And Fill is applied whole", "fewer pages")
	s.call("GET /imports?page=9", nil, http.StatusOK, `href="/imports/1"`, "fewer pages")
	s.call("GET /api/v1/imports/1/price-changes?limit=25", nil, http.StatusOK)
	s.call("GET /imports/1?prices=9", nil, http.StatusOK, "Item 1<", "fewer pages")

	task := s.submit("/imports/1/undo", "")
	s.resultOf(task)
	if a := s.call("GET "+task, nil, http.StatusConflict, "undo that import first"); strings.Contains(a.body, "dimp undo") {
		t.Error("the page names a command")
	}
}

// doubleClick sends a button's form, and again while the first request is under way.
func (b *browser) doubleClick(selector string) {
	b.evaluate(`(button => { button.click(); setTimeout(() => button.click(), 5) })(document.querySelector('` + selector + `'))`)
}

func TestDoubleClicksAndBackInTheBrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(newSite(t))
	b.signIn()
	night := storetest.Write(t, "night.zip", storetest.Zip(items(fill, storetest.Items(1, 3, "10"))))
	b.choose(night)
	b.see("It can be imported")
	upload := b.evaluate("location.pathname")
	b.choose(night)
	b.see("It can be imported")
	if again := b.evaluate("location.pathname"); again != upload {
		t.Errorf("one file waits as %s and as %s", upload, again)
	}
	b.doubleClick("#import")
	b.see("All of it is at the tills")
	b.evaluate("(window.left = true, history.back())")
	storetest.Await(t, "the page before", func() bool { return b.evaluate("window.left") == "undefined" })
	b.see("All of it is at the tills")

	b.choose(night)
	b.see("nothing ran")
	repeated := b.evaluate("location.pathname")
	b.tour("repeat", func(string) {}, repeated+"?open=Import+it+again+by+force…")
	b.doubleClick("#force button")
	b.see("Import 2, started")
	b.press("Undo…")
	b.do(chromedp.SendKeys(chromedp.CSS("#undo [name=reason]"), "sent by mistake"))
	b.doubleClick("#undo button")
	b.see("The tables are back")
	b.see("sent by mistake")
	b.evaluate("history.back()")
	b.see("It was undone")
	b.tour("undone", func(string) {}, "/imports/2")
	b.Expect("select count(*) from dimp.import", "3")

	b.open("/jobs/import")
	b.see("It has not run yet")
	b.doubleClick("#run")
	b.see("succeeded")
	b.Expect("select requested, (select count(*) from dimp.job_run where job = name) from dimp.job where name = 'import'", "f|1")
}
