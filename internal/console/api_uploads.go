package console

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
)

// The API's requests about uploads.
type (
	uploadRequest struct {
		ID string `path:"id"`
	}
	importUploadRequest struct {
		ID      string `path:"id"`
		Approve bool   `query:"approve" doc:"Skip the guards"`
		Force   bool   `query:"force" doc:"Run it even if it has run before, or newer data has come since"`
		Reason  string `query:"reason" maxLength:"500" doc:"Why the guards are skipped, for the record"`
	}
)

func (c *Console) declareUploadRoutes() {
	post := c.site.Operation("POST /uploads", "Upload a bundle, as the body or as a form's file")
	post.Parameters = []*huma.Param{{
		Name:        "name",
		In:          "query",
		Description: "The bundle's name, unless it is a form's file",
		Schema:      &huma.Schema{Type: huma.TypeString},
	}}
	post.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  map[string]*huma.MediaType{"application/octet-stream": {}, "multipart/form-data": {}},
	}
	post.Responses = map[string]*huma.Response{"201": {Description: "The upload", Content: web.JSONContent[service.Upload](c.site)}}
	c.site.PlainRoute(post, c.postUpload)

	web.Route(c.site, "GET /uploads", "Uploads that wait",
		func(context.Context, *web.Nothing) ([]service.Upload, error) { return c.Uploads(), nil })
	web.Route(c.site, "DELETE /uploads/{id}", "Remove an upload",
		func(_ context.Context, in *uploadRequest) (web.Nothing, error) {
			return web.Nothing{}, c.RemoveUpload(in.ID)
		})
	web.Route(c.site, "GET /uploads/{id}/plan", "What importing an upload would do", c.getUploadPlan)
	web.Route(c.site, "POST /uploads/{id}/import", "Import an upload", c.postUploadImport)
}

func (c *Console) postUpload(w http.ResponseWriter, r *http.Request) error {
	upload, err := c.Receive(w, r)
	if err != nil {
		return err
	}
	return c.site.SendJSON(w, http.StatusCreated, upload)
}

func (c *Console) getUploadPlan(ctx context.Context, in *uploadRequest) (*dimp.Preview, error) {
	upload, err := c.Upload(in.ID)
	if err != nil {
		return nil, err
	}
	task, err := c.UploadPlan(ctx, upload)
	if err != nil {
		return nil, err
	}
	outcome, err := outcomeOf(ctx, task)
	return outcome.Preview, err
}

func (c *Console) postUploadImport(ctx context.Context, in *importUploadRequest) (*dimp.Result, error) {
	upload, err := c.Upload(in.ID)
	if err != nil {
		return nil, err
	}
	task, err := c.ImportUpload(audit.Because(ctx, in.Reason), upload, service.Overrides{Approve: in.Approve, Force: in.Force})
	if err != nil {
		return nil, err
	}
	outcome, err := outcomeOf(ctx, task)
	return outcome.Result, err
}
