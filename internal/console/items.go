package console

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/search"
)

type itemRequest struct {
	ID    string `path:"id" doc:"An item's ID, or a barcode"`
	Store string `query:"store"`
	At    string `query:"at" doc:"By default now. For a past time, the answer is what the tills charged then"`
}

func (c *Console) declareItems() {
	c.site.Page("GET /items", c.showItems)
	c.site.Page("GET /item", c.showItem)
	c.declareSheets()
	web.Route(c.site, "GET /items", "Find items by ID, barcode or name",
		func(ctx context.Context, in *web.Search) ([]search.Label, error) {
			return c.Items(ctx, in.Text, in.Page())
		})
	web.Route(c.site, "GET /items/{id}", "An item's price, why, and its timeline",
		func(ctx context.Context, in *itemRequest) (*service.Item, error) {
			return c.Item(ctx, in.ID, in.Store, in.At)
		})
}

func (c *Console) showItems(w http.ResponseWriter, r *http.Request) error {
	return showSearch(c, w, r, "items", "Items", c.Items)
}

type itemPage struct {
	*service.Item
	Chart   *steps
	Periods web.List[price.Period]
	Events  web.List[price.Event]
	// Current is the period that holds now.
	Current price.Period
}

// showItem takes the item's ID from the query, since a browser would resolve ".." in a path.
func (c *Console) showItem(w http.ResponseWriter, r *http.Request) error {
	item, err := c.Item(r.Context(), r.FormValue("id"), r.FormValue("store"), r.FormValue("at"))
	if err != nil {
		return err
	}
	newestFirst := slices.Clone(item.Timeline)
	slices.Reverse(newestFirst)
	current := slices.IndexFunc(newestFirst, func(p price.Period) bool { return !p.From.After(item.At) })
	page := itemPage{
		Item:    item,
		Chart:   stepsOf(item.Timeline, item.At),
		Periods: web.Cut(timelinePager(r, current), newestFirst),
		Events:  web.Cut(web.NewPager(r, "history", web.PageSize), item.History),
	}
	if current >= 0 {
		page.Current = newestFirst[current]
	}
	return c.views.Render(w, r, "item", web.Frame{Title: "Item " + item.ItemID, Data: page})
}

// timelinePager opens at the page that has the current period, unless the request names another.
func timelinePager(r *http.Request, current int) *web.Pager {
	const name, size = "timeline", 10
	query := r.URL.Query()
	if !query.Has(name) {
		query.Set(name, strconv.Itoa(current/size+1))
		r = r.Clone(r.Context())
		r.URL.RawQuery = query.Encode()
	}
	return web.NewPager(r, name, size)
}
