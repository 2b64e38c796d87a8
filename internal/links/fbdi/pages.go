package fbdi

import (
	"context"
	"embed"
	"net/http"

	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/transfer"
)

//go:embed pages
var pageFiles embed.FS

// Locations are the link's folders, without passwords.
type Locations struct {
	On     bool   `json:"on"`
	Source string `json:"source,omitempty"`
	Out    string `json:"out,omitempty"`
}

// linkState is the answer to GET /fbdi.
type linkState struct {
	Locations
	Runs []*Run `json:"runs"`
}

type runsPage struct {
	Locations
	Runs web.List[*Run]
}

// Mount adds the link's page and route.
func (l *Link) Mount(site *web.Site) {
	locations := Locations{On: l.On(), Source: transfer.Redact(l.Source), Out: transfer.Redact(l.Out)}
	listRuns := func(ctx context.Context, limit, offset int) ([]*Run, error) { return Runs(ctx, l.Pool, limit, offset) }

	views := site.ParseViews(pageFiles, nil)
	site.Page("GET /links/fbdi", func(w http.ResponseWriter, r *http.Request) error {
		runs, err := web.Fetch(r.Context(), web.NewPager(r, "runs", web.PageSize), listRuns)
		if err != nil {
			return err
		}
		return views.Render(w, r, "fbdi", web.Frame{Title: l.About().Title, Data: runsPage{locations, runs}})
	})

	web.NameSchema[linkState](site, "FbdiState")
	web.Route(site, "GET /fbdi", "The link to the ledger and its runs, the newest first",
		func(ctx context.Context, in *web.Paging) (linkState, error) {
			runs, err := listRuns(ctx, in.Limit, in.Offset)
			return linkState{locations, runs}, err
		})
}
