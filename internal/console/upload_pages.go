package console

import (
	"context"
	"fmt"
	"net/http"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/store/importlog"
)

type uploadsPage struct {
	Uploads []service.Upload
	// Gone is set if the page stands in for an upload that is not there.
	Gone bool
}

func (c *Console) uploads(w http.ResponseWriter, r *http.Request) error {
	return c.views.Render(w, r, "uploads", web.Frame{Title: "Upload a bundle", Data: uploadsPage{Uploads: c.Uploads()}})
}

func (c *Console) receive(w http.ResponseWriter, r *http.Request) error {
	u, err := c.Receive(w, r)
	if err != nil {
		return err
	}
	u = c.DropIfDuplicate(u) // a double click sends the file twice
	return web.SeeOther(w, r, "/uploads/"+u.ID)
}

// uploadHandler answers a request about an upload that waits.
type uploadHandler func(http.ResponseWriter, *http.Request, service.Upload) error

// whileUploadWaits calls a handler with the upload that the path names. Once that
// has been acted on, as when a person comes back to it, it leads to the result instead.
func (c *Console) whileUploadWaits(handle uploadHandler) web.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		id := r.PathValue("id")
		if task := c.Importing(id); task != nil {
			return web.SeeOther(w, r, "/tasks/"+task.ID)
		}
		if u, err := c.Upload(id); err == nil {
			return handle(w, r, u)
		}
		importID, err := c.ImportOfUpload(r.Context(), id)
		if err != nil {
			return err
		}
		if importID != 0 {
			return web.SeeOther(w, r, fmt.Sprint("/imports/", importID))
		}
		page := uploadsPage{Uploads: c.Uploads(), Gone: true}
		return c.views.Render(w, r, "uploads", web.Frame{Title: "Upload a bundle", Status: http.StatusNotFound, Data: page})
	}
}

type uploadPage struct {
	service.Upload
	Plan   *taskSection
	Faults web.List[service.Fault]
}

func (c *Console) upload(w http.ResponseWriter, r *http.Request, u service.Upload) error {
	waitCtx, cancel := context.WithTimeout(r.Context(), taskWait)
	defer cancel()
	t, err := c.UploadPlan(r.Context(), u)
	page := uploadPage{Upload: u, Plan: awaitSection(waitCtx, t, err)}
	preview := page.Plan.Preview
	if preview != nil && preview.Repeat {
		return c.showRepeat(w, r, u, preview)
	}
	if preview != nil {
		page.Faults = web.Cut(web.NewPager(r, "errors", errorsPerPage), service.Faults(preview.Result))
	}
	return c.views.Render(w, r, "upload", web.Frame{Title: u.Name, Refresh: page.Plan.Pending != nil, Data: page})
}

// repeatPage shows an upload whose bundle ran before.
type repeatPage struct {
	service.Upload
	Plan      *dimp.Preview
	EarlierID int32
}

func (c *Console) showRepeat(w http.ResponseWriter, r *http.Request, u service.Upload, plan *dimp.Preview) error {
	earlier, err := importlog.LastImportOf(r.Context(), c.Pool, plan.Bundle, plan.SHA256)
	if err != nil {
		return err
	}
	return c.views.Render(w, r, "upload_repeat", web.Frame{Title: u.Name, Data: repeatPage{u, plan, earlier.ID}})
}

func (c *Console) importUpload(w http.ResponseWriter, r *http.Request, u service.Upload) error {
	t, err := c.ImportUpload(r.Context(), u, service.Overrides{Force: r.FormValue("force") != ""})
	if err != nil {
		return err
	}
	return web.SeeOther(w, r, "/tasks/"+t.ID)
}

func (c *Console) removeUpload(w http.ResponseWriter, r *http.Request) error {
	if err := c.RemoveUpload(r.PathValue("id")); err != nil {
		return err
	}
	return web.SeeOther(w, r, "/uploads")
}
