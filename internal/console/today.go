package console

import (
	"context"
	"net/http"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/paging"
)

func (c *Console) declareToday() {
	c.site.Page("GET /{$}", c.showHome)
	web.Route(c.site, "GET /overview", "Whether last night worked",
		func(ctx context.Context, _ *web.Nothing) (*service.Overview, error) { return c.Overview(ctx) })
}

type homePage struct {
	*service.Overview
	Reasons web.List[service.Reason]
	Queue   web.List[inbox.Arrival]
	Recent  []*dimp.Result
	Bars    []bar
}

var verdictTitles = map[string]string{
	service.AllIn:          "All in",
	service.NeedsAttention: "Needs attention",
	service.NothingArrived: "Nothing arrived",
	service.NotInYet:       "Not in yet",
}

func (c *Console) showHome(w http.ResponseWriter, r *http.Request) error {
	overview, err := c.Overview(r.Context())
	if err != nil {
		return err
	}
	recent, err := c.Imports(r.Context(), "", paging.Page{Limit: 6})
	if err != nil {
		return err
	}
	page := homePage{
		Overview: overview,
		Reasons:  web.Cut(web.NewPager(r, "verdict", 6), overview.Reasons),
		Queue:    web.Cut(web.NewPager(r, "queue", 10), overview.Queue),
		Recent:   recent,
		Bars:     barsOf(overview.Nights),
	}
	return c.views.Render(w, r, "home", web.Frame{Title: verdictTitles[overview.Verdict], Data: page})
}
