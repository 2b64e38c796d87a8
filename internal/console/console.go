// Package console is dimp's pages and its REST API. The pages have no script, and
// load nothing but themselves.
package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/till"
)

// Console serves one store's pages and API.
type Console struct {
	*service.Service
	gate  *access.Gate
	site  *web.Site
	views *web.Views
	links []links.Link
}

// Mount adds dimp's own pages and routes, and the links', to a mux. The gate must guard that mux.
func Mount(mux *http.ServeMux, store *service.Service, gate *access.Gate, version string, withLinks []links.Link) {
	c := &Console{Service: store, gate: gate, links: withLinks}
	c.site = web.NewSite(mux, web.Config{
		Life:        store.Life,
		Version:     version,
		StoreID:     store.Options.StoreID,
		MaxUpload:   store.MaxUpload,
		Layout:      parseLayout(store.Zone),
		Policy:      securityPolicy(),
		StatusOf:    c.statusOf,
		ShowProblem: c.showProblem,
	})
	c.views = c.site.ParseViews(pageFiles, nil)
	c.declareSignIn()
	c.declarePeople()
	c.declareToday()
	c.declareProblems()
	c.declareImports()
	c.declareDownloads()
	c.declareItems()
	c.declareTills()
	c.declareLabels()
	c.declareDifferences()
	c.declareFingerprint()
	c.declareErase()
	c.declareJobs()
	c.site.Page("GET /links", c.showLinks)
	c.site.Page("GET /", pageNotFound)
	for _, link := range withLinks {
		link.Mount(c.site)
	}
	c.declareFleet()
}

// statusOf gives an error's HTTP status, and logs the error if it is the server's.
func (c *Console) statusOf(err error) int {
	const badText = "22021" // the SQLSTATE of a NUL or a broken character in what was asked for
	_, isRefusal := errors.AsType[dimp.Refusal](err)
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isAny(err, service.ErrNotFound, jobs.ErrNoJob, jobs.ErrNoRun, problems.ErrNoProblem):
		return http.StatusNotFound
	case isRefusal, isAny(err, links.ErrConflict, jobs.ErrNotRunning, jobs.ErrRunning, jobs.ErrDisabled):
		return http.StatusConflict
	case isAny(err, service.ErrInvalid, problems.ErrNoReason, till.ErrWhichStore), pgtx.HasCode(err, badText):
		return http.StatusBadRequest
	case errors.Is(err, till.ErrReadAgain):
		return http.StatusGone
	case isTooLarge, errors.Is(err, service.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case isAny(err, service.ErrBusy, access.ErrTooMany):
		return http.StatusTooManyRequests
	case errors.Is(err, service.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, access.ErrWrongToken):
		return http.StatusUnauthorized
	}
	if !errors.Is(err, context.Canceled) {
		c.Log.Error("a request failed", "error", err)
	}
	return http.StatusInternalServerError
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// importIn returns the import that a request's path names.
func (c *Console) importIn(r *http.Request) (*dimp.Result, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 32)
	if err != nil {
		return nil, fmt.Errorf("import %q: %w", r.PathValue("id"), service.ErrNotFound)
	}
	return c.Import(r.Context(), int32(id))
}
