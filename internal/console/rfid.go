package console

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/rfid"
)

// NumberID is a part of requests.
type NumberID struct {
	ID int64 `path:"id"`
}

func idIn(r *http.Request) int64 {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64) // nothing has the ID 0
	return id
}

func (c *Console) tellCount(ctx context.Context, id int64, action string) (*rfid.Run, error) {
	switch action {
	case "approve", "retry":
		return c.RFID.Retry(ctx, id, action == "approve")
	case "discard":
		return c.RFID.Discard(ctx, id)
	}
	return nil, links.Refuse(links.ErrNotFound, "a count cannot be told to %s", action)
}

func (c *Console) declareRFID() {
	c.page("GET /links/rfid", c.rfidPage)
	c.page("GET /links/rfid/{id}", c.countPage)
	c.page("POST /links/rfid/{id}/{action}", func(w http.ResponseWriter, r *http.Request) error {
		if _, err := c.tellCount(r.Context(), idIn(r), r.PathValue("action")); err != nil {
			return err
		}
		return seeOther(w, r, fmt.Sprint("/links/rfid/", idIn(r)))
	})
	route(c, http.MethodGet, "/rfid/counts", "Counts, the newest first", func(ctx context.Context, in *Paging) ([]bdi.Set, error) {
		return c.BDI.Sets(ctx, rfid.ModuleName, bdi.In, in.Limit, in.Offset)
	})
	route(c, http.MethodGet, "/rfid/counts/{id}", "One count", func(ctx context.Context, in *NumberID) (*rfid.Run, error) { return c.RFID.Run(ctx, in.ID) })
	route(c, http.MethodGet, "/rfid/counts/{id}/failures", "A count's failed rows", func(ctx context.Context, in *struct {
		NumberID
		Paging
	}) ([]rfid.Failure, error) {
		return c.RFID.Failures(ctx, in.ID, in.Limit, in.Offset)
	})
	for action, summary := range map[string]string{"approve": "Apply a held count", "retry": "Import a count's failed rows again", "discard": "Drop a count's held and failed rows"} {
		route(c, http.MethodPost, "/rfid/counts/{id}/"+action, summary, func(ctx context.Context, in *NumberID) (*rfid.Run, error) { return c.tellCount(ctx, in.ID, action) })
	}
	route(c, http.MethodGet, "/rfid/adjustments", "Inventory adjustments, the oldest first", func(ctx context.Context, in *struct {
		After int64 `query:"after" doc:"The last adjustment that the caller has"`
		Paging
	}) ([]rfid.Adjustment, error) {
		return c.RFID.Adjustments(ctx, 0, in.After, in.Limit, in.Offset)
	})
}

func (c *Console) rfidPage(w http.ResponseWriter, r *http.Request) error {
	p := newPager(r, "counts", pageSize)
	sets, err := c.BDI.Sets(r.Context(), rfid.ModuleName, bdi.In, p.Limit+1, p.Offset)
	if err != nil {
		return err
	}
	return render(c, w, r, http.StatusOK, "rfid", frame[list[bdi.Set]]{Title: "RFID counts", Data: listOf(p, sets)})
}

type countPage struct {
	*rfid.Run
	Locations list[rfid.Count]
	Failures  list[rfid.Failure]
	Changes   list[rfid.Adjustment]
}

func (c *Console) countPage(w http.ResponseWriter, r *http.Request) error {
	ctx, p, q := r.Context(), newPager(r, "failures", pageSize), newPager(r, "adjustments", pageSize)
	run, err := c.RFID.Run(ctx, idIn(r))
	if err != nil {
		return err
	}
	failures, err := c.RFID.Failures(ctx, run.ID, p.Limit+1, p.Offset)
	if err != nil {
		return err
	}
	changes, err := c.RFID.Adjustments(ctx, run.ID, 0, q.Limit+1, q.Offset)
	if err != nil {
		return err
	}
	return render(c, w, r, http.StatusOK, "count", frame[countPage]{Title: fmt.Sprint("Count ", run.ID), Data: countPage{
		run, pageOf(newPager(r, "locations", pageSize), run.Counts), listOf(p, failures), listOf(q, changes),
	}})
}
