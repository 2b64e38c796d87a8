package console

import (
	"context"
	"net/http"
	"net/url"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/paging"
)

func (c *Console) declareJobs() {
	c.site.Page("GET /jobs", c.showJobs)
	c.site.Page("GET /jobs/{name}", c.showJob)
	c.site.Page("POST /jobs/{name}/{action}", c.actOnJob)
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

func (c *Console) showJobs(w http.ResponseWriter, r *http.Request) error {
	return showSearch(c, w, r, "jobs", "Jobs", func(ctx context.Context, text string, page paging.Page) ([]jobs.State, error) {
		return c.Jobs(ctx, text, r.FormValue("all") == "true", page)
	})
}

type jobPage struct {
	jobs.State
	Runs web.List[jobs.Run]
}

func (c *Console) showJob(w http.ResponseWriter, r *http.Request) error {
	state, err := jobs.Get(r.Context(), c.Pool, r.PathValue("name"))
	if err != nil {
		return err
	}
	pager := web.NewPager(r, "history", web.PageSize)
	runs, err := web.Fetch(r.Context(), pager, func(ctx context.Context, limit, offset int) ([]jobs.Run, error) {
		return jobs.History(ctx, c.Pool, state.Name, limit, offset)
	})
	if err != nil {
		return err
	}
	return c.views.Render(w, r, "job", web.Frame{Title: "Job " + state.Name, Refresh: state.Underway(), Data: jobPage{state, runs}})
}

func (c *Console) actOnJob(w http.ResponseWriter, r *http.Request) error {
	state, err := c.TellJob(r.Context(), r.PathValue("name"), r.PathValue("action"))
	if err != nil {
		return err
	}
	return web.SeeOtherSoon(w, r, "/jobs/"+url.PathEscape(state.Name))
}
