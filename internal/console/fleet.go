package console

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/fleet"
)

func (c *Console) declareFleet() {
	c.site.Page("GET /links/fleet", c.fleetPage)
	web.Route(c.site, "GET /fleet", "Stores by outcome, why any has not applied a bundle, and their open problems",
		func(ctx context.Context, in *fleetRequest) (*fleet.Status, error) {
			return c.FleetStatus(ctx, in.Bundle)
		})
	c.site.Page("POST /links/fleet/orders", c.sendFleetOrder)
	web.Route(c.site, "POST /fleet/orders", "Have stores recall, approve, discard or undo a bundle",
		func(ctx context.Context, in *fleetOrderRequest) (*fleet.Receipt, error) {
			return c.SendFleetOrder(ctx, in.Body)
		})
	c.site.Page("POST /links/fleet/repairs", c.repairStore)
	web.Route(c.site, "POST /fleet/repairs", "Bring a store back in step, or say which Kill And Fill to send",
		func(ctx context.Context, in *fleetRepairRequest) (*fleet.RepairReceipt, error) {
			return c.RepairStore(ctx, in.Body)
		})
}

type fleetRepairRequest struct{ Body service.FleetRepair }

func (c *Console) repairStore(w http.ResponseWriter, r *http.Request) error {
	_, err := c.RepairStore(r.Context(), service.FleetRepair{Store: r.FormValue("store"), Reason: r.FormValue("reason")})
	if err != nil {
		return err
	}
	return web.SeeOther(w, r, "/links/fleet#steps")
}

type fleetOrderRequest struct{ Body service.FleetOrder }

func (c *Console) sendFleetOrder(w http.ResponseWriter, r *http.Request) error {
	order := service.FleetOrder{
		Order:  r.FormValue("order"),
		Bundle: r.FormValue("bundle"),
		Force:  r.FormValue("force") != "",
		Reason: r.FormValue("reason"),
	}
	if stores := strings.TrimSpace(r.FormValue("stores")); stores != "" {
		order.Stores = strings.Split(stores, ",")
	}
	receipt, err := c.SendFleetOrder(r.Context(), order)
	if err != nil {
		return err
	}
	return web.SeeOther(w, r, "/links/fleet?bundle="+receipt.ID)
}

type fleetRequest struct {
	Bundle string `query:"bundle" doc:"A name or an ID; without it, the latest bundles"`
}

type fleetPage struct {
	// Chain is the whole fleet's status. It is nil in a store, and if the hub cannot be reached.
	Chain *fleet.Status
	// Bundle is the name or ID that was asked for, if any.
	Bundle string
	// Problem is the error of asking the hub.
	Problem string
	// Off is set if no hub is set up.
	Off                       bool
	Bundles                   web.List[fleet.Progress]
	Steps, Stragglers, Stores web.List[fleet.Standing]
	Errors                    web.List[fleet.Error]
	Unsettled                 web.List[fleet.Unsettled]
	Problems                  web.List[fleet.StoreProblem]
	// Own is the bundles that head office has sent to this store.
	Own web.List[*fleet.Delivery]
}

func (c *Console) fleetPage(w http.ResponseWriter, r *http.Request) error {
	own, err := c.Fleet.Deliveries()
	if err != nil {
		return err
	}
	const size = 20
	page := fleetPage{Bundle: r.FormValue("bundle"), Own: web.Cut(web.NewPager(r, "own", size), own)}
	status, err := c.FleetStatus(r.Context(), page.Bundle)
	switch {
	case err == nil:
		page.Chain = status
		page.Bundles = web.Cut(web.NewPager(r, "bundles", size), status.Bundles)
		page.Steps = web.Cut(web.NewPager(r, "steps", size), status.ByStep())
		page.Unsettled = web.Cut(web.NewPager(r, "unsettled", size), status.Unsettled)
		page.Problems = web.Cut(web.NewPager(r, "problems", size), status.AllProblems())
		page.Errors = web.Cut(web.NewPager(r, "errors", size), status.Errors)
		page.Stragglers = web.Cut(web.NewPager(r, "stragglers", size), status.Stragglers)
		page.Stores = web.Cut(web.NewPager(r, "stores", size), status.Stores)
	case errors.Is(err, service.ErrNotFound):
		return err
	case errors.Is(err, service.ErrInvalid):
		page.Off = true
	case errors.Is(err, service.ErrForbidden):
		// This is a store, which sees only its own bundles.
	default:
		page.Problem = errorText(err)
	}
	return c.views.Render(w, r, "fleet", web.Frame{Title: "The fleet", Data: page})
}
