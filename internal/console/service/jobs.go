package service

import (
	"context"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// Jobs returns those with a text in their name or description, and the hidden ones only if asked.
func (s *Service) Jobs(ctx context.Context, text string, withHidden bool, page Page) ([]jobs.State, error) {
	found, err := jobs.Search(ctx, s.Pool, text, withHidden)
	if err != nil {
		return nil, err
	}
	return Cut(found, page), nil
}

// TellJob runs, stops, enables or disables a job, and returns its new state.
func (s *Service) TellJob(ctx context.Context, name, action string) (_ jobs.State, err error) {
	switch action {
	case "run":
		err = jobs.Start(ctx, s.Pool, name)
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
