package console

import (
	"context"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/store/search"
)

type itemRequest struct {
	ID    string `path:"id" doc:"An item's ID, or a barcode"`
	Store string `query:"store"`
}

func (c *Console) declareAPI() {
	web.Route(c.site, "GET /overview", "Whether last night worked",
		func(ctx context.Context, _ *web.Nothing) (*service.Overview, error) { return c.Overview(ctx) })
	web.Route(c.site, "GET /activities", "The progress of plans and imports that were asked for here",
		func(context.Context, *web.Nothing) ([]service.Activity, error) { return c.Activities(), nil })
	web.Route(c.site, "GET /items", "Find items by ID, barcode or name",
		func(ctx context.Context, in *web.Search) ([]search.Label, error) {
			return c.Items(ctx, in.Text, in.Page())
		})
	web.Route(c.site, "GET /items/{id}", "An item's price, why, and its timeline",
		func(ctx context.Context, in *itemRequest) (*service.Item, error) { return c.Item(ctx, in.ID, in.Store) })
	c.declareImportRoutes()
	c.declareDownloads()
	c.declareUploadRoutes()
	c.declareJobRoutes()
}

func (c *Console) declareJobRoutes() {
	web.Route(c.site, "GET /jobs", "Jobs",
		func(ctx context.Context, in *web.JobSearch) ([]jobs.State, error) {
			return c.Jobs(ctx, in.Text, in.All, in.Page())
		})
	web.Route(c.site, "GET /jobs/{name}", "One job",
		func(ctx context.Context, in *web.JobName) (jobs.State, error) { return jobs.Get(ctx, c.Pool, in.Name) })
	web.Route(c.site, "GET /jobs/{name}/history", "A job's runs, the newest first",
		func(ctx context.Context, in *web.JobPage) ([]jobs.Run, error) {
			return jobs.History(ctx, c.Pool, in.Name, in.Limit, in.Offset)
		})
	for action, summary := range map[string]string{
		"run":     "Start a job now",
		"stop":    "Stop a job's run",
		"enable":  "Let a job run on schedule",
		"disable": "Keep a job from running on schedule",
	} {
		web.Route(c.site, "POST /jobs/{name}/"+action, summary,
			func(ctx context.Context, in *web.JobName) (jobs.State, error) { return c.TellJob(ctx, in.Name, action) })
	}
}

// outcomeOf waits for a task. The API answers only once that has ended, where a page shows its progress.
func outcomeOf(ctx context.Context, task *service.Task) (service.Outcome, error) {
	if err := task.Wait(ctx); err != nil {
		return service.Outcome{}, err
	}
	return task.Outcome, nil
}
