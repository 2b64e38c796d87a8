package console

import (
	"context"
	"fmt"
	"net/http"

	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/paging"
)

func pageNotFound(http.ResponseWriter, *http.Request) error {
	return fmt.Errorf("this page was %w", service.ErrNotFound)
}

// showProblem shows an error as a page. It leaves out the advice for the command
// line, since the pages have buttons.
func (c *Console) showProblem(w http.ResponseWriter, r *http.Request, problem error) {
	status := c.statusOf(problem)
	text := errorText(problem)
	err := c.views.Render(w, r, "problem", web.Frame{Title: "That did not work", Status: status, Data: text})
	if err != nil {
		http.Error(w, text, status)
	}
}

func (c *Console) showLinks(w http.ResponseWriter, r *http.Request) error {
	var entries []links.About
	for _, link := range c.links {
		entries = append(entries, link.About())
	}
	return c.views.Render(w, r, "links", web.Frame{Title: "Links", Data: entries})
}

// searchPage is a search form, and a part of what it has found.
type searchPage[T any] struct {
	web.List[T]
	Text string
	// All is set if hidden entries are shown too.
	All bool
}

// finder returns a part of the entries that match a text.
type finder[T any] func(ctx context.Context, text string, page paging.Page) ([]T, error)

func showSearch[T any](c *Console, w http.ResponseWriter, r *http.Request, view, title string, find finder[T]) error {
	text := r.FormValue("q")
	pager := web.NewPager(r, "page", web.PageSize)
	found, err := web.Fetch(r.Context(), pager, func(ctx context.Context, limit, offset int) ([]T, error) {
		return find(ctx, text, paging.Page{Limit: limit, Offset: offset})
	})
	if err != nil {
		return err
	}
	page := searchPage[T]{List: found, Text: text, All: r.FormValue("all") == "true"}
	return c.views.Render(w, r, view, web.Frame{Title: title, Data: page})
}
