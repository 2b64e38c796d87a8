package bdi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/paging"
)

// ExecutionID is the part of a request that names an execution. It is exported for
// huma, which fills it.
type ExecutionID struct {
	ID int64 `path:"id" minimum:"1"`
}

// Other requests about jobs.
type (
	jobExecutionRequest struct {
		web.JobName
		ExecutionID
	}
	switchRequest struct {
		Body []jobSwitch
	}
	jobSwitch struct {
		Name    string `json:"name"`
		Enabled bool   `json:"enabled"`
	}
)

// jobExecution is a run of a job, with its status as Java Batch names it.
type jobExecution struct {
	jobs.Run
	BatchStatus string `json:"batch_status"`
}

var batchStatuses = map[string]string{
	jobs.Running:     "STARTED",
	jobs.Succeeded:   "COMPLETED",
	jobs.Failed:      "FAILED",
	jobs.Stopped:     "STOPPED",
	jobs.Interrupted: "STOPPED",
}

func asJobExecution(run jobs.Run) jobExecution { return jobExecution{run, batchStatuses[run.Status]} }

// addJobRoutes adds the routes of BDI's Job Admin API. They serve all of dimp's jobs but the flows.
func (h handlers) addJobRoutes(site *web.Site) {
	site.PreferLiterals("/batch/jobs/")
	web.NameSchema[jobExecution](site, "JobExecution")
	web.NameSchema[jobSwitch](site, "Switch")

	web.Route(site, "GET /batch/jobs", "Jobs",
		func(ctx context.Context, in *web.JobSearch) ([]jobs.State, error) {
			return h.searchJobs(ctx, in, h.isPlainJob)
		})
	web.Route(site, "POST /batch/jobs/enable-disable", "Enable or disable jobs", h.switchJobs)
	web.Route(site, "GET /batch/jobs/currently-running-jobs", "Running jobs",
		func(ctx context.Context, _ *web.Nothing) ([]jobs.State, error) {
			return h.runningJobs(ctx, h.isPlainJob)
		})
	web.Route(site, "GET /batch/jobs/is-job-ready-to-start/{name}", "Whether a job can start", h.isJobReady)

	web.Route(site, "POST /batch/jobs/{name}", "Start a job",
		func(ctx context.Context, in *web.JobName) (jobExecution, error) { return h.startJob(ctx, in.Name) })
	web.Route(site, "GET /batch/jobs/{name}", "A job's instances, which have one execution each", h.jobExecutions)
	web.Route(site, "GET /batch/jobs/{name}/executions", "A job's executions", h.jobExecutions)
	web.Route(site, "GET /batch/jobs/{name}/{id}", "One of a job's executions", h.executionOfJob)

	web.Route(site, "GET /batch/jobs/executions", "All jobs' executions",
		func(ctx context.Context, in *web.Paging) ([]jobExecution, error) {
			return h.jobExecutions(ctx, &web.JobPage{Paging: *in})
		})
	web.Route(site, "DELETE /batch/jobs/executions", "Stop all running jobs", h.stopAllJobs)
	web.Route(site, "GET /batch/jobs/executions/{id}", "One execution",
		func(ctx context.Context, in *ExecutionID) (jobExecution, error) {
			run, err := jobs.GetRun(ctx, h.link.Pool, in.ID)
			return asJobExecution(run), err
		})
	web.Route(site, "POST /batch/jobs/executions/{id}", "Restart an execution that has stopped or failed", h.restartJobExecution)
	web.Route(site, "DELETE /batch/jobs/executions/{id}", "Stop an execution", h.stopJobExecution)
}

func (h handlers) isPlainJob(job string) bool { return !h.link.IsFlow(job) }

// searchJobs searches among the jobs whose names are wanted.
func (h handlers) searchJobs(ctx context.Context, in *web.JobSearch, wanted func(job string) bool) ([]jobs.State, error) {
	found, err := jobs.Search(ctx, h.link.Pool, in.Text, in.All)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(job jobs.State) bool { return !wanted(job.Name) })
	return paging.Cut(found, in.Page()), nil
}

// runningJobs returns the running ones among the jobs whose names are wanted.
func (h handlers) runningJobs(ctx context.Context, wanted func(job string) bool) ([]jobs.State, error) {
	states, err := jobs.List(ctx, h.link.Pool)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(states, func(job jobs.State) bool { return !job.Running || !wanted(job.Name) }), nil
}

// switchJobs enables and disables jobs. It changes none if one of the names is unknown.
func (h handlers) switchJobs(ctx context.Context, in *switchRequest) ([]jobs.State, error) {
	for _, job := range in.Body {
		if _, err := jobs.Get(ctx, h.link.Pool, job.Name); err != nil {
			return nil, err
		}
	}
	states := make([]jobs.State, len(in.Body))
	for i, job := range in.Body {
		if err := jobs.Enable(ctx, h.link.Pool, job.Name, job.Enabled); err != nil {
			return nil, err
		}
		state, err := jobs.Get(ctx, h.link.Pool, job.Name)
		if err != nil {
			return nil, err
		}
		states[i] = state
	}
	return states, nil
}

func (h handlers) isJobReady(ctx context.Context, in *web.JobName) (bool, error) {
	state, err := jobs.Get(ctx, h.link.Pool, in.Name)
	return !state.Running && !state.Hidden(), err
}

// startJob asks for a run, and waits until that has begun and so has an ID.
func (h handlers) startJob(ctx context.Context, name string) (jobExecution, error) {
	before, err := jobs.Get(ctx, h.link.Pool, name)
	if err != nil {
		return jobExecution{}, err
	}
	if before.Running {
		return jobExecution{}, fmt.Errorf("%s %w", name, jobs.ErrRunning)
	}
	if err := jobs.Request(ctx, h.link.Pool, name); err != nil {
		return jobExecution{}, err
	}
	for {
		time.Sleep(20 * time.Millisecond)
		now, err := jobs.Get(ctx, h.link.Pool, name)
		if err != nil {
			return jobExecution{}, err
		}
		if now.LastRun != nil && (before.LastRun == nil || now.LastRun.ID > before.LastRun.ID) {
			return asJobExecution(*now.LastRun), nil
		}
	}
}

// jobExecutions lists one job's executions, or all jobs' if the name is "".
func (h handlers) jobExecutions(ctx context.Context, in *web.JobPage) ([]jobExecution, error) {
	runs, err := jobs.History(ctx, h.link.Pool, in.Name, in.Limit, in.Offset)
	if err != nil {
		return nil, err
	}
	executions := make([]jobExecution, len(runs))
	for i, run := range runs {
		executions[i] = asJobExecution(run)
	}
	return executions, nil
}

func (h handlers) executionOfJob(ctx context.Context, in *jobExecutionRequest) (jobExecution, error) {
	run, err := jobs.GetRun(ctx, h.link.Pool, in.ID)
	if err != nil {
		return jobExecution{}, err
	}
	if run.Job != in.Name {
		return jobExecution{}, jobs.ErrNoRun
	}
	return asJobExecution(run), nil
}

// stopAllJobs goes on to the other jobs if one cannot be stopped.
func (h handlers) stopAllJobs(ctx context.Context, _ *web.Nothing) ([]jobs.State, error) {
	running, err := h.runningJobs(ctx, h.isPlainJob)
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, job := range running {
		err := jobs.Stop(ctx, h.link.Pool, job.Name)
		if !errors.Is(err, jobs.ErrNotRunning) { // it may have ended by itself
			failures = append(failures, err)
		}
	}
	return running, errors.Join(failures...)
}

func (h handlers) restartJobExecution(ctx context.Context, in *ExecutionID) (jobExecution, error) {
	run, err := jobs.GetRun(ctx, h.link.Pool, in.ID)
	if err != nil {
		return jobExecution{}, err
	}
	if run.Status == jobs.Succeeded {
		return jobExecution{}, links.Refuse(links.ErrConflict, "execution %d has completed", in.ID)
	}
	return h.startJob(ctx, run.Job)
}

func (h handlers) stopJobExecution(ctx context.Context, in *ExecutionID) (jobExecution, error) {
	run, err := jobs.GetRun(ctx, h.link.Pool, in.ID)
	if err != nil {
		return jobExecution{}, err
	}
	if run.Status != jobs.Running {
		return jobExecution{}, fmt.Errorf("execution %d %w", in.ID, jobs.ErrNotRunning)
	}
	return jobExecution{run, "STOPPING"}, jobs.Stop(ctx, h.link.Pool, run.Job)
}
