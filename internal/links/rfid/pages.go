package rfid

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"net/http"

	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
)

//go:embed pages
var pageFiles embed.FS

// handlers answer for the link in the console and the API.
type handlers struct {
	link  *Link
	views *web.Views
}

// The API's requests.
type (
	failuresRequest struct {
		ID int64 `path:"id"`
		web.Paging
	}
	readsRequest struct {
		Body struct {
			Tags []Read `json:"tags" minItems:"1" maxItems:"1000"`
		}
	}
	adjustmentsRequest struct {
		After int64 `query:"after" doc:"The last adjustment that the caller has"`
		web.Paging
	}
)

// Mount adds the link's pages and routes.
func (l *Link) Mount(site *web.Site) {
	h := handlers{link: l, views: site.ParseViews(pageFiles, nil)}
	site.Page("GET /links/rfid", h.showCounts)
	site.Page("GET /links/rfid/{id}", h.showCount)
	site.Page("POST /links/rfid/{id}/{action}", h.actOnCount)

	web.Route(site, "GET /rfid/counts", "Counts, the newest first",
		func(ctx context.Context, in *web.Paging) ([]bdi.Set, error) {
			return h.counts(ctx, in.Limit, in.Offset)
		})
	web.Route(site, "GET /rfid/counts/{id}", "One count",
		func(ctx context.Context, in *web.ID) (*Run, error) { return l.Run(ctx, in.ID) })
	web.Route(site, "GET /rfid/counts/{id}/failures", "A count's failed rows",
		func(ctx context.Context, in *failuresRequest) ([]Failure, error) {
			return l.Failures(ctx, in.ID, in.Limit, in.Offset)
		})
	for action, summary := range map[string]string{
		"approve": "Apply a held count",
		"retry":   "Import a count's failed rows again",
		"discard": "Drop a count's held and failed rows",
	} {
		web.Route(site, "POST /rfid/counts/{id}/"+action, summary,
			func(ctx context.Context, in *links.DecisionRequest) (*Run, error) {
				return l.act(in.WithReason(ctx), in.ID, action)
			})
	}
	web.Route(site, "POST /rfid/tags", "Apply a handful of reads at once, and get the adjustments",
		func(ctx context.Context, in *readsRequest) ([]Adjustment, error) {
			return l.TakeReads(ctx, in.Body.Tags)
		})
	web.Route(site, "GET /rfid/adjustments", "Inventory adjustments, the oldest first",
		func(ctx context.Context, in *adjustmentsRequest) ([]Adjustment, error) {
			return l.Adjustments(ctx, 0, in.After, in.Limit, in.Offset)
		})
}

// act approves, retries or discards a count.
func (l *Link) act(ctx context.Context, id int64, action string) (*Run, error) {
	switch action {
	case "approve":
		return l.Retry(ctx, id, true)
	case "retry":
		return l.Retry(ctx, id, false)
	case "discard":
		return l.Discard(ctx, id)
	}
	return nil, links.Refuse(links.ErrNotFound, "a count cannot be told to %s", action)
}

func (h handlers) counts(ctx context.Context, limit, offset int) ([]bdi.Set, error) {
	return h.link.BDI.Sets(ctx, ModuleName, bdi.In, limit, offset)
}

func (h handlers) showCounts(w http.ResponseWriter, r *http.Request) error {
	counts, err := web.Fetch(r.Context(), web.NewPager(r, "counts", web.PageSize), h.counts)
	if err != nil {
		return err
	}
	return h.views.Render(w, r, "rfid", web.Frame{Title: h.link.About().Title, Data: counts})
}

type countPage struct {
	*Run
	Locations web.List[Count]
	Losses    web.List[WriteOff]
	Failures  web.List[Failure]
	Changes   web.List[Adjustment]
}

func (h handlers) showCount(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	run, err := h.link.Run(ctx, web.PathID(r))
	if err != nil {
		return err
	}
	page := countPage{Run: run, Locations: web.Cut(web.NewPager(r, "locations", web.PageSize), run.Counts)}
	page.Losses = web.Cut(web.NewPager(r, "write-offs", web.PageSize), run.WriteOffs)
	page.Failures, err = web.Fetch(ctx, web.NewPager(r, "failures", web.PageSize),
		func(ctx context.Context, limit, offset int) ([]Failure, error) {
			return h.link.Failures(ctx, run.ID, limit, offset)
		})
	if err != nil {
		return err
	}
	page.Changes, err = web.Fetch(ctx, web.NewPager(r, "adjustments", web.PageSize),
		func(ctx context.Context, limit, offset int) ([]Adjustment, error) {
			return h.link.Adjustments(ctx, run.ID, 0, limit, offset)
		})
	if err != nil {
		return err
	}
	return h.views.Render(w, r, "count", web.Frame{Title: fmt.Sprint("Count ", run.ID), Data: page})
}

func countPath(id int64) string { return fmt.Sprint("/links/rfid/", id) }

// actOnCount leads to the count's page also if an earlier request has settled the count, since that page says how.
func (h handlers) actOnCount(w http.ResponseWriter, r *http.Request) error {
	ctx := links.WithFormReason(r)
	action := r.PathValue("action")
	set, err := getCountSet(ctx, h.link.Pool, web.PathID(r))
	if err != nil {
		return err
	}
	if action == "approve" && set.Status == bdi.Incomplete {
		return web.SeeOther(w, r, countPath(set.ID))
	}
	if _, err := h.link.act(ctx, set.ID, action); err != nil && !errors.Is(err, links.ErrConflict) {
		return err
	}
	return web.SeeOther(w, r, countPath(set.ID))
}
