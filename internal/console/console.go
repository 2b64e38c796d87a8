// Package console is dimp's pages and its REST API. The pages have no script, and
// load nothing but themselves.
package console

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/store/pgtx"
)

// Console serves one office.
type Console struct {
	*service.Service
	gate  *access.Gate
	mux   *http.ServeMux
	api   huma.API
	views views
}

// Mount adds the pages and the API to a mux, which the gate must guard.
func Mount(mux *http.ServeMux, o *service.Service, gate *access.Gate, version string) {
	c := &Console{Service: o, gate: gate, mux: mux, views: parseViews(o.Zone)}
	c.declareAPI(version)
	c.declarePages()
	c.declareRTLog()
	c.declareFBDI()
	c.declareBDI()
	c.declareRFID()
	c.declareRIB()
	c.declareFleet()
}

// statusOf gives an error's HTTP status, and logs it if it is the server's.
func (c *Console) statusOf(err error) int {
	_, refused := errors.AsType[dimp.Refusal](err)
	_, large := errors.AsType[*http.MaxBytesError](err)
	const badText = "22021" // a NUL or a broken character in what was asked for
	switch {
	case errors.Is(err, service.ErrNotFound), errors.Is(err, jobs.ErrNoJob), errors.Is(err, jobs.ErrNoRun):
		return http.StatusNotFound
	case refused, errors.Is(err, links.ErrConflict), errors.Is(err, jobs.ErrNotRunning), errors.Is(err, jobs.ErrRunning), errors.Is(err, jobs.ErrDisabled):
		return http.StatusConflict
	case errors.Is(err, service.ErrInvalid), pgtx.HasCode(err, badText):
		return http.StatusBadRequest
	case large, errors.Is(err, service.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, service.ErrBusy), errors.Is(err, access.ErrTooMany):
		return http.StatusTooManyRequests
	case errors.Is(err, service.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, access.ErrWrongToken):
		return http.StatusUnauthorized
	case !errors.Is(err, context.Canceled):
		c.Log.Error("a request failed", "error", err)
	}
	return http.StatusInternalServerError
}

// importIn returns the import that a request's path names.
func (c *Console) importIn(r *http.Request) (*dimp.Result, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 32)
	if err != nil {
		return nil, fmt.Errorf("import %q: %w", r.PathValue("id"), service.ErrNotFound)
	}
	return c.Import(r.Context(), int32(id))
}

func attach(w http.ResponseWriter, mediaType, name string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// mayHaveRejects keeps passwords and customers' details from a reader.
func mayHaveRejects(ctx context.Context, i *dimp.Result) bool {
	return access.RoleIn(ctx) == access.Operator || !slices.ContainsFunc(i.Files, func(f *dimp.File) bool { return service.IsPersonal(f) && f.Rejected+f.RolledBack > 0 })
}

func (c *Console) sendRejects(w http.ResponseWriter, r *http.Request) error {
	i, err := c.importIn(r)
	if err != nil {
		return err
	} else if !mayHaveRejects(r.Context(), i) {
		return fmt.Errorf("%w: the rejects hold personal data, and this token can only read", service.ErrForbidden)
	}
	file, err := os.Open(i.Rejects)
	if err != nil {
		return fmt.Errorf("%w: import %d has no rejects, or they are past archive_retention", service.ErrNotFound, i.ID)
	}
	defer file.Close()
	attach(w, "application/zip", filepath.Base(i.Rejects))
	http.ServeContent(w, r, "", i.FinishedAt, file)
	return nil
}

func (c *Console) sendPriceChanges(w http.ResponseWriter, r *http.Request) error {
	i, err := c.importIn(r)
	if err != nil {
		return err
	}
	attach(w, "text/csv; charset=utf-8", fmt.Sprintf("price-changes-%d.csv", i.ID))
	if err := c.WritePriceChanges(r.Context(), w, i, r.FormValue("plain") == "true"); err != nil {
		c.statusOf(err)
		panic(http.ErrAbortHandler) // so that half a list does not pass for a whole one
	}
	return nil
}
