package console

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/paging"
	"github.com/dimp/dimp/internal/store/price"
)

func (c *Console) declarePages() {
	for pattern, handle := range map[string]web.Handler{
		"GET " + access.SignInPath:    c.signIn,
		"POST " + access.SignInPath:   c.signIn,
		"POST /sign-out":              c.signOut,
		"GET /{$}":                    c.showHome,
		"GET /imports":                c.showImports,
		"GET /imports/{id}":           c.oneImport,
		"POST /imports/{id}/{action}": c.act,
		"GET /tasks/{id}":             c.task,
		"GET /links":                  c.showLinks,
		"GET /items":                  c.showItems,
		"GET /item":                   c.showItem,
		"GET /uploads":                c.uploads,
		"POST /uploads":               c.receive,
		"GET /uploads/{id}":           c.upload,
		"POST /uploads/{id}/import":   c.importUpload,
		"POST /uploads/{id}/remove":   c.removeUpload,
		"GET /jobs":                   c.showJobs,
		"GET /jobs/{name}":            c.showJob,
		"POST /jobs/{name}/{action}":  c.actOnJob,
		"GET /":                       pageNotFound,
	} {
		c.site.Page(pattern, handle)
	}
}

func pageNotFound(http.ResponseWriter, *http.Request) error {
	return fmt.Errorf("this page was %w", service.ErrNotFound)
}

// showProblem shows an error as a page. It leaves out the advice for the command
// line, since the pages have buttons.
func (c *Console) showProblem(w http.ResponseWriter, r *http.Request, problem error) {
	status := c.statusOf(problem)
	text, _ := fault.Split(problem)
	err := c.views.Render(w, r, "problem", web.Frame{Title: "That did not work", Status: status, Data: text})
	if err != nil {
		http.Error(w, problem.Error(), status)
	}
}

func (c *Console) showLinks(w http.ResponseWriter, r *http.Request) error {
	var entries []links.About
	for _, link := range c.links {
		entries = append(entries, link.About())
	}
	return c.views.Render(w, r, "links", web.Frame{Title: "Links", Data: entries})
}

type signInForm struct {
	// Next is the page to go on to.
	Next    string
	Problem string
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	form := signInForm{Next: "/"}
	if next := r.FormValue("next"); isOwnPage(next) {
		form.Next = next
	}
	if r.Method != http.MethodPost {
		return c.views.Render(w, r, "sign_in", web.Frame{Title: "Sign in", Data: form})
	}
	if err := c.gate.SignIn(w, r, r.PostFormValue("token")); err != nil {
		form.Problem = err.Error()
		return c.views.Render(w, r, "sign_in", web.Frame{Title: "Sign in", Status: c.statusOf(err), Data: form})
	}
	return web.SeeOther(w, r, form.Next)
}

// isOwnPage reports whether a browser that is sent to an address stays on this
// server. Browsers take a backslash for a slash.
func isOwnPage(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host != "" {
		return false
	}
	return strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//") && !strings.Contains(address, `\`)
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) error {
	access.SignOut(w, r)
	return web.SeeOther(w, r, access.SignInPath)
}

type homePage struct {
	*service.Overview
	Reasons web.List[service.Reason]
	Queue   web.List[inbox.Arrival]
	Recent  []*dimp.Result
	Bars    []bar
}

var verdictTitles = map[string]string{
	service.AllIn:          "All in",
	service.NeedsAttention: "Needs attention",
	service.NothingArrived: "Nothing arrived",
	service.NotInYet:       "Not in yet",
}

func (c *Console) showHome(w http.ResponseWriter, r *http.Request) error {
	overview, err := c.Overview(r.Context())
	if err != nil {
		return err
	}
	recent, err := c.Imports(r.Context(), "", paging.Page{Limit: 6})
	if err != nil {
		return err
	}
	page := homePage{
		Overview: overview,
		Reasons:  web.Cut(web.NewPager(r, "verdict", 6), overview.Reasons),
		Queue:    web.Cut(web.NewPager(r, "queue", 10), overview.Queue),
		Recent:   recent,
		Bars:     barsOf(overview.Nights),
	}
	return c.views.Render(w, r, "home", web.Frame{Title: verdictTitles[overview.Verdict], Data: page})
}

// searchPage is a search form, and a part of what it has found.
type searchPage[T any] struct {
	web.List[T]
	Text string
	// All is set if hidden entries are shown too.
	All bool
}

// finder returns a part of the entries that match a text.
type finder[T any] func(ctx context.Context, text string, page paging.Page) ([]T, error)

func showSearch[T any](c *Console, w http.ResponseWriter, r *http.Request, view, title string, find finder[T]) error {
	text := r.FormValue("q")
	pager := web.NewPager(r, "page", web.PageSize)
	found, err := web.Fetch(r.Context(), pager, func(ctx context.Context, limit, offset int) ([]T, error) {
		return find(ctx, text, paging.Page{Limit: limit, Offset: offset})
	})
	if err != nil {
		return err
	}
	page := searchPage[T]{List: found, Text: text, All: r.FormValue("all") == "true"}
	return c.views.Render(w, r, view, web.Frame{Title: title, Data: page})
}

func (c *Console) showImports(w http.ResponseWriter, r *http.Request) error {
	return showSearch(c, w, r, "imports", "Imports", c.Imports)
}

func (c *Console) showItems(w http.ResponseWriter, r *http.Request) error {
	return showSearch(c, w, r, "items", "Items", c.Items)
}

func (c *Console) showJobs(w http.ResponseWriter, r *http.Request) error {
	return showSearch(c, w, r, "jobs", "Jobs", func(ctx context.Context, text string, page paging.Page) ([]jobs.State, error) {
		return c.Jobs(ctx, text, r.FormValue("all") == "true", page)
	})
}

type itemPage struct {
	*service.Item
	Chart   *steps
	Periods web.List[price.Period]
	Events  web.List[price.Event]
}

// showItem takes the item's ID from the query, since a browser would resolve ".." in a path.
func (c *Console) showItem(w http.ResponseWriter, r *http.Request) error {
	item, err := c.Item(r.Context(), r.FormValue("id"), r.FormValue("store"))
	if err != nil {
		return err
	}
	newestFirst := slices.Clone(item.Timeline)
	slices.Reverse(newestFirst)
	page := itemPage{
		Item:    item,
		Chart:   stepsOf(item.Timeline, item.At),
		Periods: web.Cut(web.NewPager(r, "timeline", 10), newestFirst),
		Events:  web.Cut(web.NewPager(r, "history", web.PageSize), item.History),
	}
	return c.views.Render(w, r, "item", web.Frame{Title: "Item " + item.ItemID, Data: page})
}

type jobPage struct {
	jobs.State
	Runs web.List[jobs.Run]
}

func (c *Console) showJob(w http.ResponseWriter, r *http.Request) error {
	state, err := jobs.Get(r.Context(), c.Pool, r.PathValue("name"))
	if err != nil {
		return err
	}
	pager := web.NewPager(r, "history", web.PageSize)
	runs, err := web.Fetch(r.Context(), pager, func(ctx context.Context, limit, offset int) ([]jobs.Run, error) {
		return jobs.History(ctx, c.Pool, state.Name, limit, offset)
	})
	if err != nil {
		return err
	}
	return c.views.Render(w, r, "job", web.Frame{Title: "Job " + state.Name, Data: jobPage{state, runs}})
}

func (c *Console) actOnJob(w http.ResponseWriter, r *http.Request) error {
	state, err := c.TellJob(r.Context(), r.PathValue("name"), r.PathValue("action"))
	if err != nil {
		return err
	}
	return web.SeeOtherSoon(w, r, "/jobs/"+url.PathEscape(state.Name))
}
