package console

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
)

// FlowExecution is a part of requests.
type FlowExecution struct {
	JobName
	ExecutionID
}

func (c *Console) declareBatchFlows() {
	const at = "/batch/processes"
	route(c, http.MethodGet, at, "Flows", func(ctx context.Context, in *JobSearch) ([]jobs.State, error) { return c.batchList(ctx, true, in) })
	route(c, http.MethodGet, at+"/{name}", "A flow's definition", func(ctx context.Context, in *JobName) (*bdi.Flow, error) { return c.BDI.Flow(ctx, in.Name) })
	route(c, http.MethodPost, at+"/enable-disable", "Enable or disable flows", c.switchAll)
	route(c, http.MethodGet, at+"/currently-running-processes", "Running flows", func(ctx context.Context, _ *struct{}) ([]jobs.State, error) { return c.running(ctx, true) })
	route(c, http.MethodPost, at+"/operator/{name}", "Start a flow", func(ctx context.Context, in *struct {
		JobName
		Body *struct {
			Variables map[string]string `json:"variables"`
		}
	}) (*bdi.Execution, error) {
		if in.Body == nil {
			return c.StartFlow(ctx, in.Name, nil)
		}
		return c.StartFlow(ctx, in.Name, in.Body.Variables)
	})
	route(c, http.MethodPost, at+"/operator/{name}/{id}", "Restart an execution", func(ctx context.Context, in *FlowExecution) (*bdi.Execution, error) {
		return c.RestartFlow(ctx, in.Name, in.ID)
	})
	route(c, http.MethodDelete, at+"/operator/{name}", "Stop a flow", func(ctx context.Context, in *JobName) (struct{}, error) { return struct{}{}, c.BDI.Stop(ctx, in.Name) })
	route(c, http.MethodPost, at+"/operator/{name}/activities/{activity}/{choice}", "Skip, hold or release an activity", func(ctx context.Context, in *struct {
		JobName
		Activity string `path:"activity"`
		Choice   string `path:"choice" enum:"skip,hold,release"`
	}) (*bdi.Flow, error) {
		if err := c.BDI.Choose(ctx, in.Name, in.Activity, in.Choice); err != nil {
			return nil, err
		}
		return c.BDI.Flow(ctx, in.Name)
	})
	c.declareFlowExecutions(at + "/executions")
}

func (c *Console) declareFlowExecutions(at string) {
	list := func(ctx context.Context, p Paging, f bdi.Filter) ([]bdi.Execution, error) {
		f.Limit, f.Offset = p.Limit, p.Offset
		return c.BDI.Executions(ctx, f)
	}
	route(c, http.MethodGet, at, "All flows' executions", func(ctx context.Context, in *Paging) ([]bdi.Execution, error) { return list(ctx, *in, bdi.Filter{}) })
	route(c, http.MethodGet, at+"/{name}", "A flow's executions", func(ctx context.Context, in *struct {
		JobName
		Paging
	}) ([]bdi.Execution, error) {
		if _, err := c.BDI.Flow(ctx, in.Name); err != nil {
			return nil, err
		}
		return list(ctx, in.Paging, bdi.Filter{Flow: in.Name})
	})
	route(c, http.MethodGet, at+"/status/{status}", "Executions with a status, such as PROCESS_FAILED", func(ctx context.Context, in *struct {
		Status string `path:"status"`
		Paging
	}) ([]bdi.Execution, error) {
		return list(ctx, in.Paging, bdi.Filter{Status: strings.ToUpper(in.Status)})
	})
	route(c, http.MethodGet, at+"/time/{from}/{to}", "Executions that started between two times", func(ctx context.Context, in *struct {
		From time.Time `path:"from"`
		To   time.Time `path:"to"`
		Paging
	}) ([]bdi.Execution, error) {
		return list(ctx, in.Paging, bdi.Filter{From: in.From, To: in.To})
	})
	route(c, http.MethodGet, at+"/{name}/{id}", "One execution, with its activities", func(ctx context.Context, in *FlowExecution) (*bdi.Execution, error) {
		return c.BDI.Execution(ctx, in.Name, in.ID)
	})
	route(c, http.MethodGet, at+"/{name}/{id}/activities/{activity}", "One state of an activity", func(ctx context.Context, in *struct {
		FlowExecution
		Activity int64 `path:"activity"`
	}) (*bdi.Event, error) {
		e, err := c.BDI.Execution(ctx, in.Name, in.ID)
		if err != nil {
			return nil, err
		} else if at := slices.IndexFunc(e.Events, func(v bdi.Event) bool { return v.ID == in.Activity }); at >= 0 {
			return &e.Events[at], nil
		}
		return nil, links.Refuse(links.ErrNotFound, "execution %d has no activity %d", in.ID, in.Activity)
	})
}
