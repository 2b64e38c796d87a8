package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/links"
)

// batchMux keeps the routes that start with a job's name apart. Some paths fit both
// one of them and a literal route, which one ServeMux would refuse.
type batchMux struct {
	*http.ServeMux
	byName *http.ServeMux
}

func newBatchMux(all *http.ServeMux) batchMux {
	m := batchMux{all, http.NewServeMux()}
	all.Handle("GET /batch/jobs/", m.byName)
	all.Handle("POST /batch/jobs/", m.byName)
	return m
}

func (m batchMux) HandleFunc(pattern string, handle func(http.ResponseWriter, *http.Request)) {
	if strings.Contains(pattern, " /batch/jobs/{") {
		m.byName.HandleFunc(pattern, handle)
	} else {
		m.ServeMux.HandleFunc(pattern, handle)
	}
}

// The parts of requests, as in api.go.
type (
	ExecutionID struct {
		ID int64 `path:"id" minimum:"1"`
	}
	Switches struct {
		Body []Switch
	}
	Switch struct {
		Name    string `json:"name"`
		Enabled bool   `json:"enabled"`
	}
)

// jobExecution is a run, with its status as Java Batch names it.
type jobExecution struct {
	jobs.Run
	BatchStatus string `json:"batch_status"`
}

func executionOf(run jobs.Run, err error) (jobExecution, error) {
	return jobExecution{run, map[string]string{jobs.Running: "STARTED", jobs.Succeeded: "COMPLETED", jobs.Failed: "FAILED", jobs.Stopped: "STOPPED", jobs.Interrupted: "STOPPED"}[run.Status]}, err
}

func (c *Console) jobExecutions(ctx context.Context, job string, p Paging) ([]jobExecution, error) {
	runs, err := jobs.History(ctx, c.Pool, job, p.Limit, p.Offset)
	all := make([]jobExecution, len(runs))
	for i := range runs {
		all[i], _ = executionOf(runs[i], nil)
	}
	return all, err
}

// batchList returns the jobs or the flows.
func (c *Console) batchList(ctx context.Context, flows bool, in *JobSearch) ([]jobs.State, error) {
	all, err := c.Jobs(ctx, in.Text, in.All, service.Page{Limit: 1 << 20})
	return service.Cut(slices.DeleteFunc(all, func(job jobs.State) bool { return c.BDI.IsFlow(job.Name) != flows }), in.page()), err
}

func (c *Console) running(ctx context.Context, flows bool) ([]jobs.State, error) {
	all, err := jobs.List(ctx, c.Pool)
	return slices.DeleteFunc(all, func(job jobs.State) bool { return !job.Running || c.BDI.IsFlow(job.Name) != flows }), err
}

func (c *Console) switchAll(ctx context.Context, in *Switches) ([]jobs.State, error) {
	states := make([]jobs.State, len(in.Body))
	for _, s := range in.Body {
		if _, err := jobs.Get(ctx, c.Pool, s.Name); err != nil {
			return nil, err
		}
	}
	for i, s := range in.Body {
		var err error
		if states[i], err = c.TellJob(ctx, s.Name, map[bool]string{true: "enable", false: "disable"}[s.Enabled]); err != nil {
			return nil, err
		}
	}
	return states, nil
}

// startJob returns once the run has an ID.
func (c *Console) startJob(ctx context.Context, name string) (jobExecution, error) {
	before, err := jobs.Get(ctx, c.Pool, name)
	if err == nil && before.Running {
		err = fmt.Errorf("%s %w", name, jobs.ErrRunning)
	} else if err == nil {
		err = jobs.Request(ctx, c.Pool, name)
	}
	for now := before; err == nil; now, err = jobs.Get(ctx, c.Pool, name) {
		if now.LastRun != nil && (before.LastRun == nil || now.LastRun.ID > before.LastRun.ID) {
			return executionOf(*now.LastRun, nil)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return jobExecution{}, err
}

func (c *Console) declareBatchJobs() {
	const at = "/batch/jobs"
	route(c, http.MethodGet, at, "Jobs", func(ctx context.Context, in *JobSearch) ([]jobs.State, error) { return c.batchList(ctx, false, in) })
	route(c, http.MethodPost, at+"/enable-disable", "Enable or disable jobs", c.switchAll)
	route(c, http.MethodGet, at+"/currently-running-jobs", "Running jobs", func(ctx context.Context, _ *struct{}) ([]jobs.State, error) { return c.running(ctx, false) })
	route(c, http.MethodGet, at+"/is-job-ready-to-start/{name}", "Whether a job can start", func(ctx context.Context, in *JobName) (bool, error) {
		s, err := jobs.Get(ctx, c.Pool, in.Name)
		return !s.Running && !s.Hidden(), err
	})
	route(c, http.MethodPost, at+"/{name}", "Start a job", func(ctx context.Context, in *JobName) (jobExecution, error) { return c.startJob(ctx, in.Name) })
	for path, summary := range map[string]string{"/{name}": "A job's instances, which have one execution each", "/{name}/executions": "A job's executions"} {
		route(c, http.MethodGet, at+path, summary, func(ctx context.Context, in *struct {
			JobName
			Paging
		}) ([]jobExecution, error) {
			return c.jobExecutions(ctx, in.Name, in.Paging)
		})
	}
	route(c, http.MethodGet, at+"/{name}/{id}", "One of a job's executions", func(ctx context.Context, in *struct {
		JobName
		ExecutionID
	}) (jobExecution, error) {
		run, err := jobs.GetRun(ctx, c.Pool, in.ID)
		if err == nil && run.Job != in.Name {
			err = jobs.ErrNoRun
		}
		return executionOf(run, err)
	})
	c.declareJobExecutions(at + "/executions")
}

func (c *Console) declareJobExecutions(at string) {
	route(c, http.MethodGet, at, "All jobs' executions", func(ctx context.Context, in *Paging) ([]jobExecution, error) { return c.jobExecutions(ctx, "", *in) })
	route(c, http.MethodDelete, at, "Stop all running jobs", func(ctx context.Context, _ *struct{}) ([]jobs.State, error) {
		all, err := c.running(ctx, false)
		for _, job := range all {
			if failure := jobs.Stop(ctx, c.Pool, job.Name); !errors.Is(failure, jobs.ErrNotRunning) {
				err = errors.Join(err, failure)
			}
		}
		return all, err
	})
	route(c, http.MethodGet, at+"/{id}", "One execution", func(ctx context.Context, in *ExecutionID) (jobExecution, error) {
		return executionOf(jobs.GetRun(ctx, c.Pool, in.ID))
	})
	route(c, http.MethodPost, at+"/{id}", "Restart an execution that has stopped or failed", func(ctx context.Context, in *ExecutionID) (jobExecution, error) {
		run, err := jobs.GetRun(ctx, c.Pool, in.ID)
		if err != nil {
			return jobExecution{}, err
		} else if run.Status == jobs.Succeeded {
			return jobExecution{}, links.Refuse(links.ErrConflict, "execution %d has completed", in.ID)
		}
		return c.startJob(ctx, run.Job)
	})
	route(c, http.MethodDelete, at+"/{id}", "Stop an execution", func(ctx context.Context, in *ExecutionID) (jobExecution, error) {
		run, err := jobs.GetRun(ctx, c.Pool, in.ID)
		if err == nil && run.Status != jobs.Running {
			err = fmt.Errorf("execution %d %w", in.ID, jobs.ErrNotRunning)
		} else if err == nil {
			err = jobs.Stop(ctx, c.Pool, run.Job)
		}
		return jobExecution{run, "STOPPING"}, err
	})
}
