package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/links/rtlog"
)

func (c *Console) declareRTLog() {
	c.page("GET /links/rtlog", c.rtlogPage)
	route(c, http.MethodGet, "/rtlog/days", "Store days, the newest first", func(ctx context.Context, in *Paging) ([]rtlog.Day, error) {
		return c.RTLog.Days(ctx, in.Limit, in.Offset)
	})
	route(c, http.MethodGet, "/rtlog/problems", "Transactions that are kept back", func(ctx context.Context, in *Paging) ([]rtlog.Problem, error) {
		return c.RTLog.Problems(ctx, in.Limit, in.Offset)
	})
	o := operation(http.MethodPost, "/rtlog/transactions", "Take a POSLog in")
	o.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/xml": {}}}
	counts := c.jsonOf(reflect.TypeFor[rtlog.Ingested]())
	o.Responses = map[string]*huma.Response{"200": {Description: "All are stored", Content: counts}, "422": {Description: "Some are not", Content: counts}}
	c.plainRoute(o, func(w http.ResponseWriter, r *http.Request) error {
		if !c.RTLog.Enabled {
			return fmt.Errorf("%w: the RTLog link is off; set rtlog_enabled", service.ErrNotFound)
		}
		n, status := rtlog.Ingested{Faults: rtlog.Faults{Errors: []rtlog.Fault{}}}, http.StatusOK
		if err := c.RTLog.Ingest(r.Context(), cmp.Or(r.URL.Query().Get("name"), "the API"), http.MaxBytesReader(w, r.Body, c.MaxUpload), &n); err != nil {
			return err
		} else if n.ErrorCount > 0 {
			status = http.StatusUnprocessableEntity
		}
		return sendJSON(c, w, status, n)
	})
}

type rtlogPage struct {
	*rtlog.Link
	Days     list[rtlog.Day]
	Problems list[rtlog.Problem]
}

func (c *Console) rtlogPage(w http.ResponseWriter, r *http.Request) error {
	p, q := newPager(r, "days", pageSize), newPager(r, "problems", 10)
	days, err := c.RTLog.Days(r.Context(), p.Limit+1, p.Offset)
	if err != nil {
		return err
	}
	problems, err := c.RTLog.Problems(r.Context(), q.Limit+1, q.Offset)
	if err != nil {
		return err
	}
	return render(c, w, r, http.StatusOK, "rtlog", frame[rtlogPage]{Title: "Sales to Sales Audit", Data: rtlogPage{c.RTLog, listOf(p, days), listOf(q, problems)}})
}
