package console_test

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/dimp/dimp/internal/sample"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// browser is headless Chromium on a site. It uses the keyboard only.
type browser struct {
	*site
	ctx context.Context
}

func newBrowser(s *site) *browser {
	found, err := exec.CommandContext(s.t.Context(), "../../scripts/find-browser").Output()
	must(s.t, err)
	if len(found) == 0 {
		s.t.Skip("there is no browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(strings.TrimSpace(string(found))),
		chromedp.NoSandbox, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true))
	ctx, stop := context.WithTimeout(context.Background(), 4*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	s.t.Cleanup(func() { closeTab(); quit(); stop() })
	return &browser{s, ctx}
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, actions...))
}

func (b *browser) evaluate(script string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")")) // between two pages it is ""
	return text
}

func (b *browser) open(path string) { b.do(chromedp.Navigate(b.url + path)) }

// see waits until the page has a text.
func (b *browser) see(text string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(30 * time.Millisecond) {
		page := b.evaluate("document.readyState == 'complete' && !document.querySelector('meta[http-equiv]') && document.body.innerText")
		if strings.Contains(page, text) {
			return
		} else if time.Now().After(deadline) {
			b.t.Fatalf("the page lacks %q:\n%s", text, page)
		}
	}
}

// press tabs to the control with a text, and presses Enter.
func (b *browser) press(text string) {
	b.t.Helper()
	for range 80 {
		b.do(chromedp.KeyEvent(kb.Tab))
		focused := b.evaluate("document.activeElement != document.body && document.activeElement.innerText")
		if strings.HasPrefix(focused, text) {
			b.do(chromedp.KeyEvent(kb.Enter))
			return
		}
	}
	b.t.Fatalf("the keyboard does not reach %q", text)
}

func (b *browser) write(text string) {
	storetest.Await(b.t, "the focus on a field", func() bool { return b.evaluate("document.activeElement.tagName") == "INPUT" })
	b.do(chromedp.KeyEvent(text + kb.Enter))
}

func (b *browser) signIn() {
	b.open("/")
	b.see("Sign in")
	b.write(token)
	b.see("Recent imports")
}

func (b *browser) choose(path string) {
	b.press("Upload")
	b.see("Upload a bundle")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#bundle"), []string{path}))
	b.press("Upload and show")
}

func TestAMorningInTheBrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(newSite(t))
	b.open("/items")
	b.write("wrong")
	b.see("That is not the token")
	b.write(token)
	b.see("There are no items yet")

	b.choose(storetest.Write(t, "first.zip", storetest.Zip(items(fill, storetest.Items(1, 40, "10")))))
	b.see("It can be imported")
	b.press("Import it")
	b.see("All of it is at the tills")
	b.choose(storetest.Write(t, "cents.zip", storetest.Zip(items(delta, storetest.Items(1, 30, "1000")))))
	b.see("would be held")
	b.press("Import it")
	b.see("What approving it would do")
	b.press("Today")
	b.see("Needs attention")
	b.press("cents.zip looks wrong")
	b.see("Items whose price changes: 30")
	b.press("Approve…")
	b.press("Approve it")
	b.see("30 in all")
	b.press("Next")
	b.see("Previous")

	b.press("Items")
	b.see("ID, barcode or name")
	b.write("B7")
	b.see("Item 7")
	b.press("7")
	b.see("costs 1000.00 in store 04241")
	b.press("cents.zip")
	b.see("Files, in the order")
	b.press("Undo…")
	b.press("Undo it")
	b.see("The tables are back")
	b.Expect("select store.price('04241', '7')", "10.00")

	b.press("Jobs")
	b.see("Name or description")
	b.press("import")
	b.see("It has not run yet")
	b.press("Disable")
	b.see("Enable its schedule")
	b.press("Run it now")
	b.Await("select status from dimp.job_run", "succeeded")
	b.press("Sign out")
	b.see("whoever looks after")
}

// tour opens each page at desktop and phone width. With SCREENSHOTS set to a
// folder, it saves a picture of each.
func (b *browser) tour(name string, check func(path string), paths ...string) {
	for i, path := range paths {
		for _, width := range []int64{1100, 800, 375} {
			b.do(chromedp.EmulateViewport(width, 640))
			b.open(path)
			b.see("dimp")
			check(path)
			if b.evaluate("document.documentElement.scrollWidth <= innerWidth && getComputedStyle(document.body).margin") != "0px" {
				b.t.Errorf("%s has no style, or is wider than %d", path, width)
			}
			if dir := os.Getenv("SCREENSHOTS"); dir != "" {
				picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
				must(b.t, err)
				must(b.t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%02d-%d.png", name, i, width)), picture, 0o600))
			}
		}
	}
}

func TestFeedTextStaysText(t *testing.T) {
	t.Parallel()
	const markup = `"><i id=x>`
	b, xml := newBrowser(newSite(t, "--on-error", "record")), html.EscapeString(markup)
	marked := func(method, records string) string {
		files := storetest.Files{"Item" + markup + ".xml": storetest.XML("ItemImport", method, records)}
		return storetest.Write(t, markup+".zip", storetest.Zip(files))
	}
	item := func(price string) string {
		return fmt.Sprintf(`<Item ChangeType="UPS" ID="%s" POSDepartmentID="%[1]s"><ShortName>%[1]s</ShortName>`+
			`<RetailStoreItem><RegularPrice>%s</RegularPrice><POSIdentity POSItemID="%[1]s"/></RetailStoreItem></Item>`+"\n", xml, price)
	}
	b.Try(marked(delta, item("1")+storetest.Items(1, 30, "1")+`<Item ID="`+xml+`2" ItemCost="`+xml+`"/>`))
	b.Try(marked(fill, item("2")))
	must(t, os.WriteFile(filepath.Join(b.server.Inbox.Dir, markup), nil, 0o600))
	b.Exec(`insert into dimp.job_run (job, cause, status, started_at, message)
		values ('import', 'schedule', 'failed', now(), '` + markup + `')`)
	b.signIn()
	b.choose(marked(delta, item("3")+`<Item ID="`+xml+`2" ItemCost="`+xml+`"/>`))
	b.see("would be left out")
	b.tour("markup", func(path string) {
		shown := b.evaluate("document.body.innerText + document.querySelector('#q')?.value")
		if b.evaluate("document.querySelector('i, #x')") != "null" || !strings.Contains(shown, "<i id=x>") {
			t.Errorf("%s does not show the text as text:\n%s", path, b.evaluate("document.body.innerHTML"))
		}
	}, b.evaluate("location.pathname"), "/", "/imports", "/imports/1", "/imports/2", "/items", "/item?id="+markup,
		"/uploads", "/jobs?q="+markup, "/jobs/import", "/jobs/"+markup)
}

func TestEveryPageFitsEmptyAndFull(t *testing.T) {
	t.Parallel()
	b := newBrowser(newSite(t, "--rtlog-enabled", "--bdi-dir", "../../examples/bdi",
		"--fbdi-source", t.TempDir(), "--fbdi-out", t.TempDir()))
	works := func(path string) {
		if strings.Contains(b.evaluate("document.title"), "did not work") {
			t.Errorf("%s: %s", path, b.evaluate("document.body.innerText"))
		}
	}
	lists := []string{
		"/", "/problems", "/labels", "/people", "/audit", "/audit/fingerprint", "/audit/erase",
		"/imports", "/items", "/uploads", "/jobs", "/jobs/import", "/links",
		"/links/rtlog", "/links/fbdi", "/links/bdi", "/links/bdi/Suppliers", "/links/rfid", "/links/rib", "/links/fleet",
	}
	b.tour("out", works, "/sign-in")
	b.signIn()
	b.tour("empty", works, lists...)

	first, err := os.Create(filepath.Join(t.TempDir(), "MOM-04241-100.jar"))
	must(t, err)
	must(t, errors.Join(sample.Store{ID: "04241", Items: 400, Seed: 1}.Write(t.Context(), first), first.Close()))
	b.Import(first.Name())
	night := func(n int, files storetest.Files) string {
		return storetest.Write(t, fmt.Sprintf("MOM-04241-%d.jar", 100+n), storetest.Zip(files))
	}
	for n := 1; n <= 27; n++ {
		records := storetest.Items(1, 3+n*37%60, fmt.Sprint(10+n%3))
		if n%12 == 0 {
			records += `<Item ID="100007" ItemCost="4,20"><ShortName>Loose limes</ShortName></Item>`
		}
		b.Try(night(n, items(delta, records)))
	}
	b.Exec(`update dimp.import
		set started_at = started_at - (29 - id + (id < 9)::int) * interval '1 day',
			finished_at = finished_at - (29 - id + (id < 9)::int) * interval '1 day'`)
	b.Try(night(28, storetest.Files{"Pricing.xml": storetest.XML("PricingImport", fill,
		`<PriceChange ID="1" StartDate="2026-01-01"><Item ID="100001"><Price>199.00</Price></Item></PriceChange>`)}))
	must(t, os.Rename(night(29, items(delta, "")), filepath.Join(b.server.Inbox.Dir, "MOM-04241-129.jar")))
	b.choose(night(30, items(delta, storetest.Items(1, 3, "14.50"))))
	b.see("It can be imported")
	b.useLinks()
	promoted := b.Query("select min(item_id) from store.price_event_item where kind = 'promotion'")
	b.tour("full", works, append(lists, b.evaluate("location.pathname"), "/imports/25", "/imports/28", "/imports/29",
		"/item?id="+promoted, "/audit?import=25", "/links/bdi/sets/3", "/links/rfid/1", "/links/rib/1")...)
}
