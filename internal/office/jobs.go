package office

import (
	"context"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/jobs"
)

// Jobs returns those with a text in their name or description.
func (o *Office) Jobs(ctx context.Context, text string, p Page) ([]jobs.State, error) {
	all, err := jobs.List(ctx, o.Pool)
	return Cut(slices.DeleteFunc(all, func(job jobs.State) bool {
		return !strings.Contains(strings.ToLower(job.Name+" "+job.Description), strings.ToLower(strings.TrimSpace(text)))
	}), p), err
}

// TellJob has a job run, stop, enable or disable.
func (o *Office) TellJob(ctx context.Context, name, action string) (_ jobs.State, err error) {
	switch action {
	case "run":
		err = jobs.Request(ctx, o.Pool, name)
	case "stop":
		err = jobs.Stop(ctx, o.Pool, name)
	case "enable", "disable":
		err = jobs.Enable(ctx, o.Pool, name, action == "enable")
	default:
		err = fail(ErrNotFound, "a job cannot be told to %s", action)
	}
	if err != nil {
		return jobs.State{}, err
	}
	return jobs.Get(ctx, o.Pool, name)
}
