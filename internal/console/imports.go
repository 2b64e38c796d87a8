package console

import (
	"context"
	"net/http"

	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
)

func (c *Console) declareImports() {
	c.site.Page("GET /imports", c.showImports)
	c.site.Page("GET /imports/{id}", c.oneImport)
	c.site.Page("GET /imports/{id}/undo-plan", c.undoPlan)
	c.site.Page("POST /imports/{id}/{action}", c.act)
	c.site.Page("GET /tasks/{id}", c.task)
	c.site.Page("GET /uploads", c.uploads)
	c.site.Page("POST /uploads", c.receive)
	c.site.Page("GET /uploads/{id}", c.whileUploadWaits(c.upload))
	c.site.Page("POST /uploads/{id}/import", c.whileUploadWaits(c.importUpload))
	c.site.Page("POST /uploads/{id}/remove", c.removeUpload)
	web.Route(c.site, "GET /activities", "The progress of plans and imports that were asked for here",
		func(context.Context, *web.Nothing) ([]service.Activity, error) { return c.Activities(), nil })
	c.declareImportRoutes()
	c.declareUploadRoutes()
}

func (c *Console) showImports(w http.ResponseWriter, r *http.Request) error {
	return showSearch(c, w, r, "imports", "Imports", c.Imports)
}

// outcomeOf waits for a task. The API answers only once that has ended, where a page shows its progress.
func outcomeOf(ctx context.Context, task *service.Task) (service.Outcome, error) {
	if err := task.Wait(ctx); err != nil {
		return service.Outcome{}, err
	}
	return task.Outcome, nil
}
