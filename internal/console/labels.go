package console

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/store/labels"
	"github.com/dimp/dimp/internal/store/price"
)

type labelsRequest struct {
	web.Paging
	Day   string `query:"day" doc:"today (the default), tomorrow, yesterday or a date"`
	Since string `query:"since" doc:"In place of day: the first moment"`
	Until string `query:"until" doc:"The moment after the last; by default the end of since's day"`
}

func (c *Console) declareLabels() {
	c.site.Page("GET /labels", c.showLabels)
	web.Route(c.site, "GET /labels", "The prices that change at the tills on a day, or between two times", c.getLabels)

	download := c.csvOperation("GET /labels.csv", "get-labels-csv", "All those changes, for shelf labels", "day", "since", "until")
	c.site.PlainRoute(download, c.sendLabels)
}

func (c *Console) getLabels(ctx context.Context, in *labelsRequest) (*service.PriceChanges, error) {
	span, err := c.LabelSpan(labels.When{Day: in.Day, Since: in.Since, Until: in.Until})
	if err != nil {
		return nil, err
	}
	return c.Labels(ctx, span, in.Page())
}

func (c *Console) labelSpanIn(r *http.Request) (price.Span, error) {
	return c.LabelSpan(labels.When{Day: r.FormValue("day"), Since: r.FormValue("since"), Until: r.FormValue("until")})
}

type labelsPage struct {
	price.Span
	*service.PriceChanges
	Pager *web.Pager
	// IsOneDay is set if the span is a whole day, and IsForecast if some of it is still to come.
	IsOneDay, IsForecast bool
	DayBefore, DayAfter  time.Time
	// Download is the address of the CSV.
	Download string
}

func (c *Console) showLabels(w http.ResponseWriter, r *http.Request) error {
	span, err := c.labelSpanIn(r)
	if err != nil {
		return err
	}
	const pageSize = 100
	pager := web.NewPager(r, "page", pageSize)
	changes, err := c.Labels(r.Context(), span, pager.Page)
	if err != nil {
		return err
	}
	pager.SetTotal(changes.Total)
	query := url.Values{"since": {span.From.Format(time.RFC3339)}, "until": {span.Until.Format(time.RFC3339)}}
	dayAfter := labels.StartOfDay(span.From, 1)
	page := labelsPage{
		Span:         span,
		PriceChanges: changes,
		Pager:        pager,
		IsOneDay:     span.From.Equal(labels.StartOfDay(span.From, 0)) && span.Until.Equal(dayAfter),
		IsForecast:   span.Until.After(c.Now()),
		DayBefore:    labels.StartOfDay(span.From, -1),
		DayAfter:     dayAfter,
		Download:     "/api/v1/labels.csv?" + query.Encode(),
	}
	return c.views.Render(w, r, "labels", web.Frame{Title: "Labels", Data: page})
}

func (c *Console) sendLabels(w http.ResponseWriter, r *http.Request) error {
	span, err := c.labelSpanIn(r)
	if err != nil {
		return err
	}
	spool, err := c.AllLabels(r.Context(), span)
	if err != nil {
		return err
	}
	defer spool.Close()
	setAttachment(w, "text/csv; charset=utf-8", "labels-"+span.From.Format(time.DateOnly)+".csv")
	if err := spool.WriteCSV(r.Context(), w, r.FormValue("plain") == "true"); err != nil {
		c.statusOf(err)             // only to log it, since the status has been sent
		panic(http.ErrAbortHandler) // so that half a list does not pass for a whole one
	}
	return nil
}
