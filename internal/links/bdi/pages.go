package bdi

import (
	"context"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/web"
)

//go:embed pages
var pageFiles embed.FS

// handlers answer for the link in the console and the API.
type handlers struct {
	link  *Link
	views *web.Views
}

// Mount adds the link's pages, the receiver's routes, and the routes for jobs and flows below /batch.
func (l *Link) Mount(site *web.Site) {
	h := handlers{link: l, views: site.ParseViews(pageFiles, template.FuncMap{"word": Word})}
	site.Page("GET /links/bdi", h.showOverview)
	site.Page("GET /links/bdi/{flow}", h.showFlow)
	site.Page("POST /links/bdi/{flow}/{action}", h.actOnFlow)

	web.Route(site, "GET /bdi/sets", "Data sets, the newest first",
		func(ctx context.Context, in *web.Paging) ([]Set, error) { return h.allSets(ctx, in.Limit, in.Offset) })
	for pattern, handle := range l.Routes() {
		method, route, _ := strings.Cut(pattern, " ")
		site.PlainRoute(huma.Operation{Method: method, Path: route, Hidden: true}, handle)
	}

	batch := site.WithoutAPIPrefix() // where BDI's clients look for them
	h.addJobRoutes(batch)
	h.addFlowRoutes(batch)
}

func (h handlers) allSets(ctx context.Context, limit, offset int) ([]Set, error) {
	return h.link.Sets(ctx, "", "", limit, offset)
}

type overviewPage struct {
	Flows []jobs.State
	// All is set if the disabled flows are shown too.
	All  bool
	Sets web.List[Set]
}

func (h handlers) showOverview(w http.ResponseWriter, r *http.Request) error {
	flows, err := h.link.Flows(r.Context())
	if err != nil {
		return err
	}
	sets, err := web.Fetch(r.Context(), web.NewPager(r, "sets", web.PageSize), h.allSets)
	if err != nil {
		return err
	}
	page := overviewPage{Flows: flows, All: r.FormValue("all") == "true", Sets: sets}
	if !page.All {
		page.Flows = slices.DeleteFunc(flows, jobs.State.Hidden)
	}
	return h.views.Render(w, r, "bdi", web.Frame{Title: h.link.About().Title, Data: page})
}

type flowPage struct {
	*Flow
	State      jobs.State
	Executions web.List[Execution]
	// Latest is the latest execution's status in a word.
	Latest string
}

func (h handlers) showFlow(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	flow, err := h.link.Flow(ctx, r.PathValue("flow"))
	if err != nil {
		return err
	}
	state, err := jobs.Get(ctx, h.link.Pool, flow.Name)
	if err != nil {
		return err
	}
	pager := web.NewPager(r, "executions", 5)
	executions, err := web.Fetch(ctx, pager, func(ctx context.Context, limit, offset int) ([]Execution, error) {
		return h.link.Executions(ctx, Filter{Flow: flow.Name, Limit: limit, Offset: offset})
	})
	if err != nil {
		return err
	}
	page := flowPage{Flow: flow, State: state, Executions: executions}
	if pager.Offset == 0 && len(executions.Entries) > 0 {
		page.Latest = Word(executions.Entries[0].Status)
	}
	return h.views.Render(w, r, "flow", web.Frame{Title: flow.Name, Refresh: state.Running, Data: page})
}

func (h handlers) actOnFlow(w http.ResponseWriter, r *http.Request) (err error) {
	ctx := r.Context()
	flow := r.PathValue("flow")
	action := r.PathValue("action")
	switch action {
	case "start":
		_, err = h.startFlow(ctx, flow, nil)
	case "restart":
		_, err = h.restartFlow(ctx, flow, 0)
	case "stop":
		err = h.link.Stop(ctx, flow)
	case "enable", "disable":
		err = jobs.Enable(ctx, h.link.Pool, flow, action == "enable")
	default:
		err = h.link.Choose(ctx, flow, r.FormValue("activity"), action)
	}
	if err != nil {
		return err
	}
	return web.SeeOtherSoon(w, r, "/links/bdi/"+url.PathEscape(flow))
}
