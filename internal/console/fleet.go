package console

import (
	"context"
	"errors"
	"net/http"

	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/fleet"
)

func (c *Console) declareFleet() {
	c.page("GET /links/fleet", c.fleetPage)
	route(c, http.MethodGet, "/fleet", "Stores by outcome, the stragglers and the commonest errors", func(ctx context.Context, in *struct {
		Bundle string `query:"bundle" doc:"A name or an ID; without it, the latest bundles"`
	}) (*fleet.Status, error) {
		return c.FleetStatus(ctx, in.Bundle)
	})
}

type fleetPage struct {
	// Chain is nil in a store, and where the hub is not to be had.
	Chain              *fleet.Status
	Bundle, Problem    string
	Off                bool
	Bundles            list[fleet.Progress]
	Stragglers, Stores list[fleet.Standing]
	Errors             list[fleet.Error]
	Own                list[*fleet.Delivery]
}

func (c *Console) fleetPage(w http.ResponseWriter, r *http.Request) error {
	own, err := c.Fleet.Deliveries()
	if err != nil {
		return err
	}
	const size = 20
	page := fleetPage{Bundle: r.FormValue("bundle"), Own: pageOf(newPager(r, "own", size), own)}
	switch page.Chain, err = c.FleetStatus(r.Context(), page.Bundle); {
	case err == nil:
		page.Bundles, page.Errors = pageOf(newPager(r, "bundles", size), page.Chain.Bundles), pageOf(newPager(r, "errors", size), page.Chain.Errors)
		page.Stragglers, page.Stores = pageOf(newPager(r, "stragglers", size), page.Chain.Stragglers), pageOf(newPager(r, "stores", size), page.Chain.Stores)
	case errors.Is(err, service.ErrNotFound):
		return err
	case errors.Is(err, service.ErrInvalid):
		page.Off = true
	case !errors.Is(err, service.ErrForbidden):
		page.Problem = err.Error()
	}
	return render(c, w, r, http.StatusOK, "fleet", frame[fleetPage]{Title: "The fleet", Data: page})
}
