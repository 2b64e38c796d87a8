package console

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/store/price"
)

func (c *Console) declarePages() {
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET " + access.SignInPath: c.signIn, "POST " + access.SignInPath: c.signIn, "POST /sign-out": c.signOut,
		"GET /{$}": c.home, "GET /imports": c.imports, "GET /imports/{id}": c.oneImport, "POST /imports/{id}/{action}": c.act, "GET /tasks/{id}": c.task,
		"GET /links": c.links, "GET /items": c.items, "GET /item": c.item,
		"GET /uploads": c.uploads, "POST /uploads": c.receive, "GET /uploads/{id}": c.upload, "POST /uploads/{id}/import": c.importUpload, "POST /uploads/{id}/remove": c.removeUpload,
		"GET /jobs": c.jobs, "GET /jobs/{name}": c.job, "POST /jobs/{name}/{action}": c.tellJob,
		"GET /": func(http.ResponseWriter, *http.Request) error {
			return fmt.Errorf("this page was %w", service.ErrNotFound)
		},
	} {
		c.page(pattern, handle)
	}
}

// page adds a page, whose error is shown as a page too.
func (c *Console) page(pattern string, handle func(http.ResponseWriter, *http.Request) error) {
	c.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			status := c.statusOf(err)
			if render(c, w, r, status, "problem", frame[string]{Title: "That did not work", Data: err.Error()}) != nil {
				http.Error(w, err.Error(), status)
			}
		}
	})
}

func (c *Console) links(w http.ResponseWriter, r *http.Request) error {
	return render(c, w, r, http.StatusOK, "links", frame[struct{}]{Title: "Links"})
}

func seeOther(w http.ResponseWriter, r *http.Request, path string) error {
	http.Redirect(w, r, path, http.StatusSeeOther)
	return nil
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	form, status := struct{ Next, Problem string }{Next: r.FormValue("next")}, http.StatusOK
	if u, err := url.Parse(form.Next); err != nil || u.Host != "" || !strings.HasPrefix(form.Next, "/") || strings.HasPrefix(form.Next, "//") || strings.Contains(form.Next, `\`) {
		form.Next = "/"
	}
	if r.Method == http.MethodPost {
		err := c.gate.SignIn(w, r, r.PostFormValue("token"))
		if err == nil {
			return seeOther(w, r, form.Next)
		}
		form.Problem, status = err.Error(), c.statusOf(err)
	}
	return render(c, w, r, status, "sign_in", frame[struct{ Next, Problem string }]{Title: "Sign in", Data: form})
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) error {
	access.SignOut(w, r)
	return seeOther(w, r, access.SignInPath)
}

type home struct {
	*service.Overview
	Reasons list[service.Reason]
	Queue   list[inbox.Arrival]
	Recent  []*dimp.Result
	Bars    []bar
}

func (c *Console) home(w http.ResponseWriter, r *http.Request) error {
	v, err := c.Overview(r.Context())
	if err != nil {
		return err
	}
	recent, err := c.Imports(r.Context(), "", service.Page{Limit: 6})
	if err != nil {
		return err
	}
	title := map[string]string{service.AllIn: "All in", service.NeedsAttention: "Needs attention", service.NothingArrived: "Nothing arrived", service.NotInYet: "Not in yet"}[v.Verdict]
	return render(c, w, r, http.StatusOK, "home", frame[home]{Title: title, Data: home{
		v, pageOf(newPager(r, "verdict", 6), v.Reasons), pageOf(newPager(r, "queue", 10), v.Queue), recent, barsOf(v.Nights),
	}})
}

// found is a page of what a search has found.
type found[T any] struct {
	list[T]
	Text string
	All  bool
}

func search[T any](c *Console, w http.ResponseWriter, r *http.Request, view, title string, find func(context.Context, string, service.Page) ([]T, error)) error {
	p, text := newPager(r, "page", pageSize), r.FormValue("q")
	entries, err := find(r.Context(), text, p.andOne())
	if err != nil {
		return err
	}
	return render(c, w, r, http.StatusOK, view, frame[found[T]]{Title: title, Data: found[T]{listOf(p, entries), text, r.FormValue("all") == "true"}})
}

func (c *Console) imports(w http.ResponseWriter, r *http.Request) error {
	return search(c, w, r, "imports", "Imports", c.Imports)
}

func (c *Console) items(w http.ResponseWriter, r *http.Request) error {
	return search(c, w, r, "items", "Items", c.Items)
}

func (c *Console) jobs(w http.ResponseWriter, r *http.Request) error {
	return search(c, w, r, "jobs", "Jobs", func(ctx context.Context, text string, p service.Page) ([]jobs.State, error) {
		return c.Jobs(ctx, text, r.FormValue("all") == "true", p)
	})
}

type item struct {
	*service.Item
	Chart   *steps
	Periods list[price.Period]
	Events  list[price.Event]
}

// An item's ID is in the query, since a browser would resolve ".." in a path.
func (c *Console) item(w http.ResponseWriter, r *http.Request) error {
	i, err := c.Item(r.Context(), r.FormValue("id"), r.FormValue("store"))
	if err != nil {
		return err
	}
	chart, periods := stepsOf(i.Timeline, i.At), slices.Clone(i.Timeline)
	slices.Reverse(periods)
	return render(c, w, r, http.StatusOK, "item", frame[item]{Title: "Item " + i.ItemID, Data: item{
		i, chart, pageOf(newPager(r, "timeline", 10), periods), pageOf(newPager(r, "history", pageSize), i.History),
	}})
}

type job struct {
	jobs.State
	Runs list[jobs.Run]
}

func (c *Console) job(w http.ResponseWriter, r *http.Request) error {
	state, err := jobs.Get(r.Context(), c.Pool, r.PathValue("name"))
	if err != nil {
		return err
	}
	p := newPager(r, "history", pageSize)
	runs, err := jobs.History(r.Context(), c.Pool, state.Name, p.Limit+1, p.Offset)
	if err != nil {
		return err
	}
	return render(c, w, r, http.StatusOK, "job", frame[job]{Title: "Job " + state.Name, Data: job{state, listOf(p, runs)}})
}

// settle is the time by which a page can show that a run has begun or ended.
const settle = 300 * time.Millisecond

func (c *Console) tellJob(w http.ResponseWriter, r *http.Request) error {
	state, err := c.TellJob(r.Context(), r.PathValue("name"), r.PathValue("action"))
	if err != nil {
		return err
	}
	time.Sleep(settle)
	return seeOther(w, r, "/jobs/"+url.PathEscape(state.Name))
}
