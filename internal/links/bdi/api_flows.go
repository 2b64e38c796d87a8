package bdi

import (
	"context"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/links"
)

// FlowExecution is the part of a request that names an execution of a flow. It is
// exported for huma, which fills it.
type FlowExecution struct {
	web.JobName
	ExecutionID
}

// Other requests about flows.
type (
	// startRequest is an alias, so that its body's schema is named after the operation.
	startRequest = struct {
		web.JobName
		Body *struct {
			Variables map[string]string `json:"variables"`
		}
	}
	choiceRequest struct {
		web.JobName
		Activity string `path:"activity"`
		Choice   string `path:"choice" enum:"skip,hold,release"`
		Reason   string `query:"reason" maxLength:"500" doc:"Why, for the record"`
	}
	statusRequest struct {
		Status string `path:"status"`
		web.Paging
	}
	periodRequest struct {
		From time.Time `path:"from"`
		To   time.Time `path:"to"`
		web.Paging
	}
	eventRequest struct {
		FlowExecution
		Activity int64 `path:"activity"`
	}
)

// addFlowRoutes adds the routes of BDI's Process Flow API.
func (h handlers) addFlowRoutes(site *web.Site) {
	web.Route(site, "GET /batch/processes", "Flows",
		func(ctx context.Context, in *web.JobSearch) ([]jobs.State, error) {
			return h.searchJobs(ctx, in, h.link.IsFlow)
		})
	web.Route(site, "GET /batch/processes/{name}", "A flow's definition",
		func(ctx context.Context, in *web.JobName) (*Flow, error) { return h.link.Flow(ctx, in.Name) })
	web.Route(site, "POST /batch/processes/enable-disable", "Enable or disable flows", h.switchJobs)
	web.Route(site, "GET /batch/processes/currently-running-processes", "Running flows",
		func(ctx context.Context, _ *web.Nothing) ([]jobs.State, error) {
			return h.runningJobs(ctx, h.link.IsFlow)
		})

	web.Route(site, "POST /batch/processes/operator/{name}", "Start a flow",
		func(ctx context.Context, in *startRequest) (*Execution, error) {
			if in.Body == nil {
				return h.startFlow(ctx, in.Name, nil)
			}
			return h.startFlow(ctx, in.Name, in.Body.Variables)
		})
	web.Route(site, "POST /batch/processes/operator/{name}/{id}", "Restart an execution",
		func(ctx context.Context, in *FlowExecution) (*Execution, error) {
			return h.restartFlow(ctx, in.Name, in.ID)
		})
	web.Route(site, "DELETE /batch/processes/operator/{name}", "Stop a flow",
		func(ctx context.Context, in *web.JobName) (web.Nothing, error) {
			return web.Nothing{}, h.link.Stop(ctx, in.Name)
		})
	web.Route(site, "POST /batch/processes/operator/{name}/activities/{activity}/{choice}", "Skip, hold or release an activity", h.choose)

	h.addFlowExecutionRoutes(site)
}

func (h handlers) addFlowExecutionRoutes(site *web.Site) {
	web.Route(site, "GET /batch/processes/executions", "All flows' executions",
		func(ctx context.Context, in *web.Paging) ([]Execution, error) {
			return h.executions(ctx, Filter{}, *in)
		})
	web.Route(site, "GET /batch/processes/executions/{name}", "A flow's executions",
		func(ctx context.Context, in *web.JobPage) ([]Execution, error) {
			if _, err := h.link.Flow(ctx, in.Name); err != nil {
				return nil, err
			}
			return h.executions(ctx, Filter{Flow: in.Name}, in.Paging)
		})
	web.Route(site, "GET /batch/processes/executions/status/{status}", "Executions with a status, such as PROCESS_FAILED",
		func(ctx context.Context, in *statusRequest) ([]Execution, error) {
			return h.executions(ctx, Filter{Status: strings.ToUpper(in.Status)}, in.Paging)
		})
	web.Route(site, "GET /batch/processes/executions/time/{from}/{to}", "Executions that started between two times",
		func(ctx context.Context, in *periodRequest) ([]Execution, error) {
			return h.executions(ctx, Filter{From: in.From, To: in.To}, in.Paging)
		})
	web.Route(site, "GET /batch/processes/executions/{name}/{id}", "One execution, with its activities",
		func(ctx context.Context, in *FlowExecution) (*Execution, error) {
			return h.link.Execution(ctx, in.Name, in.ID)
		})
	web.Route(site, "GET /batch/processes/executions/{name}/{id}/activities/{activity}", "One state of an activity", h.event)
}

// startFlow begins an execution, and does not wait for it.
func (h handlers) startFlow(ctx context.Context, flow string, variables map[string]string) (*Execution, error) {
	execution, err := h.link.Begin(ctx, flow, variables)
	if err != nil {
		return nil, err
	}
	return execution, jobs.Request(ctx, h.link.Pool, flow)
}

// restartFlow goes on with an execution, or the latest if id is 0, and does not wait for it.
func (h handlers) restartFlow(ctx context.Context, flow string, id int64) (*Execution, error) {
	execution, err := h.link.Resume(ctx, flow, id)
	if err != nil {
		return nil, err
	}
	return execution, jobs.Request(ctx, h.link.Pool, flow)
}

func (h handlers) choose(ctx context.Context, in *choiceRequest) (*Flow, error) {
	if err := h.link.Choose(audit.Because(ctx, in.Reason), in.Name, in.Activity, in.Choice); err != nil {
		return nil, err
	}
	return h.link.Flow(ctx, in.Name)
}

func (h handlers) executions(ctx context.Context, filter Filter, page web.Paging) ([]Execution, error) {
	filter.Limit, filter.Offset = page.Limit, page.Offset
	return h.link.Executions(ctx, filter)
}

func (h handlers) event(ctx context.Context, in *eventRequest) (*Event, error) {
	execution, err := h.link.Execution(ctx, in.Name, in.ID)
	if err != nil {
		return nil, err
	}
	for _, event := range execution.Events {
		if event.ID == in.Activity {
			return &event, nil
		}
	}
	return nil, links.Refuse(links.ErrNotFound, "execution %d has no activity %d", in.ID, in.Activity)
}
