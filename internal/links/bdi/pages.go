package bdi

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/links"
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
	site.Page("GET /links/bdi/sets/{id}", h.showSet)
	site.Page("POST /links/bdi/sets/{id}/discard", h.discardSet)

	web.Route(site, "GET /bdi/sets", "Data sets, the newest first",
		func(ctx context.Context, in *web.Paging) ([]Set, error) { return h.allSets(ctx, in.Limit, in.Offset) })
	web.Route(site, "POST /bdi/sets/{id}/discard", "Drop what is left of a data set",
		func(ctx context.Context, in *links.DecisionRequest) (*Set, error) {
			return l.Discard(in.WithReason(ctx), in.ID)
		})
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

func flowPath(flow string) string { return "/links/bdi/" + url.PathEscape(flow) }
func setPath(id int64) string     { return fmt.Sprint("/links/bdi/sets/", id) }

// flowState is a flow's job, with what a job cannot say of a flow.
type flowState struct {
	jobs.State
	// Latest is the latest execution's status in a word.
	Latest string
	// Obstacle is why the flow cannot start, apart from being disabled.
	Obstacle string
}

// IsBusy reports whether the flow runs, or is about to.
func (s flowState) IsBusy() bool { return s.Running || s.Enabled && s.Latest == Word(ProcessStarted) }

func (h handlers) stateOf(ctx context.Context, job jobs.State) (flowState, error) {
	state := flowState{State: job}
	latest, err := h.link.Executions(ctx, Filter{Flow: job.Name, Limit: 1})
	if err != nil {
		return state, err
	}
	if len(latest) > 0 {
		state.Latest = Word(latest[0].Status)
	}
	_, _, refusal := h.link.plan(ctx, job.Name)
	isOnlyDisabled := !job.Enabled && errors.Is(refusal, jobs.ErrDisabled)
	if refusal != nil && !isOnlyDisabled {
		state.Obstacle, _ = fault.Split(refusal)
	}
	return state, nil
}

type overviewPage struct {
	Flows []flowState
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
	page := overviewPage{All: r.FormValue("all") == "true", Sets: sets}
	for _, job := range flows {
		if job.Hidden() && !page.All {
			continue
		}
		state, err := h.stateOf(r.Context(), job)
		if err != nil {
			return err
		}
		page.Flows = append(page.Flows, state)
	}
	anyBusy := slices.ContainsFunc(page.Flows, flowState.IsBusy)
	return h.views.Render(w, r, "bdi", web.Frame{Title: h.link.About().Title, Refresh: anyBusy, Data: page})
}

type flowPage struct {
	*Flow
	State      flowState
	Executions web.List[Execution]
	Decisions  []audit.Decision
}

func (h handlers) showFlow(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	flow, err := h.link.Flow(ctx, r.PathValue("flow"))
	if err != nil {
		return err
	}
	job, err := jobs.Get(ctx, h.link.Pool, flow.Name)
	if err != nil {
		return err
	}
	state, err := h.stateOf(ctx, job)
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
	decisions, err := h.link.latestDecisions(ctx, flow.Name)
	if err != nil {
		return err
	}
	page := flowPage{Flow: flow, State: state, Executions: executions, Decisions: decisions}
	return h.views.Render(w, r, "flow", web.Frame{Title: flow.Name, Refresh: state.IsBusy(), Data: page})
}

func (h handlers) actOnFlow(w http.ResponseWriter, r *http.Request) (err error) {
	ctx := links.WithFormReason(r)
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
	if err != nil && !h.isDoneAlready(ctx, flow, action, err) {
		return err
	}
	return web.SeeOtherSoon(w, r, flowPath(flow))
}

// isDoneAlready reports whether an action was refused only because an earlier request has done the same.
func (h handlers) isDoneAlready(ctx context.Context, flow, action string, refusal error) bool {
	if action == "stop" {
		return errors.Is(refusal, jobs.ErrNotRunning)
	}
	latest, err := h.link.Execution(ctx, flow, 0)
	if err != nil || !errors.Is(refusal, links.ErrConflict) {
		return false
	}
	isUnfinished := latest.Status == ProcessStarted || latest.Status == ProcessHeld
	return isUnfinished || action == "restart" && latest.Status == ProcessCompleted
}

type setPage struct {
	*Set
	// Importer is the job that imports the set, if it has come in.
	Importer string
}

func (h handlers) showSet(w http.ResponseWriter, r *http.Request) error {
	set, err := GetSet(r.Context(), h.link.Pool, web.PathID(r))
	if err != nil {
		return err
	}
	page := setPage{Set: set}
	if m := h.link.modules[set.Module]; m != nil && set.Side == In {
		page.Importer = m.importerJob()
	}
	return h.views.Render(w, r, "set", web.Frame{Title: fmt.Sprint("Data set ", set.ID), Data: page})
}

func (h handlers) discardSet(w http.ResponseWriter, r *http.Request) error {
	set, err := h.link.Discard(links.WithFormReason(r), web.PathID(r))
	if err != nil {
		return err
	}
	return web.SeeOther(w, r, setPath(set.ID))
}
