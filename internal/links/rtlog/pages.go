package rtlog

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/links"
)

//go:embed pages
var pageFiles embed.FS

// handlers answer for the link in the console and the API.
type handlers struct {
	link  *Link
	site  *web.Site
	views *web.Views
}

type rereadRequest struct {
	Day string `query:"day" doc:"Such as 2026-06-30. By default every day"`
}

// Mount adds the link's page and routes.
func (l *Link) Mount(site *web.Site) {
	h := handlers{link: l, site: site, views: site.ParseViews(pageFiles, nil)}
	site.Page("GET /links/rtlog", h.showDays)
	site.Page("POST /links/rtlog/close-day", h.closeDay)

	web.Route(site, "GET /rtlog/days", "Store days, the newest first",
		func(ctx context.Context, in *web.Paging) ([]Day, error) { return l.Days(ctx, in.Limit, in.Offset) })
	web.Route(site, "GET /rtlog/problems", "Transactions that are kept back",
		func(ctx context.Context, in *web.Paging) ([]Problem, error) {
			return l.Problems(ctx, in.Limit, in.Offset)
		})
	web.Route(site, "GET /rtlog/rejects", "Transactions that were rejected, and have not come since",
		func(ctx context.Context, in *web.Paging) ([]Fault, error) { return l.Rejects(ctx, in.Limit, in.Offset) })

	web.Route(site, "POST /rtlog/reread", "Read the transactions' kept XML again",
		func(ctx context.Context, in *rereadRequest) (Reread, error) {
			date, err := parseDay(in.Day)
			if err != nil {
				return Reread{}, links.Refuse(links.ErrInvalid, "%v", err)
			}
			return l.Reread(ctx, date)
		})

	post := site.Operation("POST /rtlog/transactions", "Take a POSLog in")
	post.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/xml": {}}}
	counts := web.JSONContent[Ingested](site)
	post.Responses = map[string]*huma.Response{
		"200": {Description: "All are stored", Content: counts},
		"422": {Description: "Some are not", Content: counts},
	}
	site.PlainRoute(post, h.takeTransactions)
}

func (h handlers) takeTransactions(w http.ResponseWriter, r *http.Request) error {
	if !h.link.Enabled {
		return fmt.Errorf("%w: the RTLog link is off; set rtlog_enabled", links.ErrNotFound)
	}
	name := cmp.Or(r.URL.Query().Get("name"), "the API")
	body := http.MaxBytesReader(w, r.Body, h.site.MaxUpload)
	counts := Ingested{Faults: Faults{Errors: []Fault{}}}
	if err := h.link.Ingest(r.Context(), name, body, &counts); err != nil {
		return err
	}
	if counts.ErrorCount > 0 {
		return h.site.SendJSON(w, http.StatusUnprocessableEntity, counts)
	}
	return h.site.SendJSON(w, http.StatusOK, counts)
}

type daysPage struct {
	Enabled  bool
	Days     web.List[Day]
	Problems web.List[Problem]
	Rejects  web.List[Fault]
}

func (h handlers) showDays(w http.ResponseWriter, r *http.Request) error {
	days, err := web.Fetch(r.Context(), web.NewPager(r, "days", web.PageSize), h.link.Days)
	if err != nil {
		return err
	}
	problems, err := web.Fetch(r.Context(), web.NewPager(r, "problems", 10), h.link.Problems)
	if err != nil {
		return err
	}
	rejects, err := web.Fetch(r.Context(), web.NewPager(r, "rejects", 10), h.link.Rejects)
	if err != nil {
		return err
	}
	page := daysPage{Enabled: h.link.Enabled, Days: days, Problems: problems, Rejects: rejects}
	return h.views.Render(w, r, "rtlog", web.Frame{Title: h.link.About().Title, Data: page})
}

// closeDay closes a day that was reopened.
func (h handlers) closeDay(w http.ResponseWriter, r *http.Request) error {
	store := r.FormValue("store")
	date, err := time.Parse(time.DateOnly, r.FormValue("day"))
	if err != nil || store == "" {
		return links.Refuse(links.ErrInvalid, "name a store, and a day such as 2026-06-30")
	}
	result, err := h.link.CloseDay(r.Context(), store, date, false)
	if err != nil {
		return err
	}
	if result.ErrorCount > 0 {
		return links.Refuse(links.ErrConflict, "the day stays open while some of its transactions are kept back")
	}
	return web.SeeOther(w, r, pagePath)
}
