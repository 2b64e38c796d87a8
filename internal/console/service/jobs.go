package service

import (
	"context"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links/bdi"
)

// Jobs returns those with a text in their name or description, and the hidden ones only if asked.
func (s *Service) Jobs(ctx context.Context, text string, hidden bool, p Page) ([]jobs.State, error) {
	all, err := jobs.List(ctx, s.Pool)
	return Cut(slices.DeleteFunc(all, func(job jobs.State) bool {
		return job.Hidden() && !hidden || !strings.Contains(strings.ToLower(job.Name+" "+job.Description), strings.ToLower(strings.TrimSpace(text)))
	}), p), err
}

// TellJob has a job run, stop, enable or disable.
func (s *Service) TellJob(ctx context.Context, name, action string) (_ jobs.State, err error) {
	switch action {
	case "run":
		err = jobs.Request(ctx, s.Pool, name)
	case "stop":
		err = jobs.Stop(ctx, s.Pool, name)
	case "enable", "disable":
		err = jobs.Enable(ctx, s.Pool, name, action == "enable")
	default:
		err = fail(ErrNotFound, "a job cannot be told to %s", action)
	}
	if err != nil {
		return jobs.State{}, err
	}
	return jobs.Get(ctx, s.Pool, name)
}

// StartFlow begins an execution, and does not wait for it.
func (s *Service) StartFlow(ctx context.Context, flow string, variables map[string]string) (*bdi.Execution, error) {
	e, err := s.BDI.Begin(ctx, flow, variables)
	if err != nil {
		return nil, err
	}
	return e, jobs.Request(ctx, s.Pool, flow)
}

// RestartFlow goes on with an execution, or the latest if id is 0, and does not wait for it.
func (s *Service) RestartFlow(ctx context.Context, flow string, id int64) (*bdi.Execution, error) {
	e, err := s.BDI.Resume(ctx, flow, id)
	if err != nil {
		return nil, err
	}
	return e, jobs.Request(ctx, s.Pool, flow)
}
