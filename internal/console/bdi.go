package console

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links/bdi"
)

func (c *Console) declareBDI() {
	c.page("GET /links/bdi", c.bdiPage)
	c.page("GET /links/bdi/{flow}", c.flowPage)
	c.page("POST /links/bdi/{flow}/{action}", c.tellFlow)
	route(c, http.MethodGet, "/bdi/sets", "Data sets, the newest first", func(ctx context.Context, in *Paging) ([]bdi.Set, error) {
		return c.BDI.Sets(ctx, "", "", in.Limit, in.Offset)
	})
	for pattern, handle := range c.BDI.Routes() {
		method, path, _ := strings.Cut(pattern, " ")
		c.plainRoute(huma.Operation{Method: method, Path: path, Hidden: true}, handle)
	}
	c.declareBatchJobs()
	c.declareBatchFlows()
}

type bdiPage struct {
	Flows []jobs.State
	All   bool
	Sets  list[bdi.Set]
}

func (c *Console) bdiPage(w http.ResponseWriter, r *http.Request) error {
	p, all := newPager(r, "sets", pageSize), r.FormValue("all") == "true"
	flows, err := c.BDI.Flows(r.Context())
	if err != nil {
		return err
	}
	sets, err := c.BDI.Sets(r.Context(), "", "", p.Limit+1, p.Offset)
	if err != nil {
		return err
	}
	flows = slices.DeleteFunc(flows, func(f jobs.State) bool { return f.Hidden() && !all })
	return render(c, w, r, http.StatusOK, "bdi", frame[bdiPage]{Title: "Bulk data", Data: bdiPage{flows, all, listOf(p, sets)}})
}

type flowPage struct {
	*bdi.Flow
	State      jobs.State
	Executions list[bdi.Execution]
	// Latest is the latest execution's status in a word.
	Latest string
}

func (c *Console) flowPage(w http.ResponseWriter, r *http.Request) (err error) {
	ctx, p, page := r.Context(), newPager(r, "executions", 5), flowPage{}
	if page.Flow, err = c.BDI.Flow(ctx, r.PathValue("flow")); err != nil {
		return err
	} else if page.State, err = jobs.Get(ctx, c.Pool, page.Name); err != nil {
		return err
	}
	executions, err := c.BDI.Executions(ctx, bdi.Filter{Flow: page.Name, Limit: p.Limit + 1, Offset: p.Offset})
	if err != nil {
		return err
	}
	if page.Executions = listOf(p, executions); p.Offset == 0 && len(executions) > 0 {
		page.Latest = bdi.Word(executions[0].Status)
	}
	return render(c, w, r, http.StatusOK, "flow", frame[flowPage]{Title: page.Name, Refresh: page.State.Running, Data: page})
}

func (c *Console) tellFlow(w http.ResponseWriter, r *http.Request) (err error) {
	ctx, flow := r.Context(), r.PathValue("flow")
	switch action := r.PathValue("action"); action {
	case "start":
		_, err = c.StartFlow(ctx, flow, nil)
	case "restart":
		_, err = c.RestartFlow(ctx, flow, 0)
	case "stop":
		err = c.BDI.Stop(ctx, flow)
	case "enable", "disable":
		_, err = c.TellJob(ctx, flow, action)
	default:
		err = c.BDI.Choose(ctx, flow, r.FormValue("activity"), action)
	}
	if err != nil {
		return err
	}
	time.Sleep(settle)
	return seeOther(w, r, "/links/bdi/"+url.PathEscape(flow))
}
