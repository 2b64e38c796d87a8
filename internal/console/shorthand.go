package console

import (
	"context"
	"net/http"

	"github.com/dimp/dimp/internal/console/web"
)

// Short names for what package web offers.

type list[T any] = web.List[T]

type frame[T any] struct {
	Title   string
	Refresh bool
	Data    T
}

type pager struct{ *web.Pager }

const pageSize = web.PageSize

func newPager(r *http.Request, name string, size int) *pager {
	return &pager{web.NewPager(r, name, size)}
}

func (p *pager) of(total int) { p.SetTotal(total) }

func pageOf[T any](p *pager, entries []T) list[T] { return web.Cut(p.Pager, entries) }

func (c *Console) page(pattern string, handle web.Handler) { c.site.Page(pattern, handle) }

func route[In, Out any](c *Console, method, path, summary string, handle func(context.Context, *In) (Out, error)) {
	web.Route(c.site, method+" "+path, summary, handle)
}

func render[T any](c *Console, w http.ResponseWriter, r *http.Request, status int, view string, f frame[T]) error {
	return c.views.Render(w, r, view, web.Frame{Title: f.Title, Refresh: f.Refresh, Status: status, Data: f.Data})
}

var seeOther = web.SeeOther
