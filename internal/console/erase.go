package console

import (
	"context"
	"net/http"
	"unicode/utf8"

	"github.com/dimp/dimp/internal/appliance/erase"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/links"
)

// erasureOrder travels only in the body of a request, since addresses are logged.
type erasureOrder struct {
	Kind   string `json:"kind" enum:"customer,employee"`
	ID     string `json:"id"`
	Reason string `json:"reason,omitempty" doc:"Why, for the record. Leave the person's name out of it"`
}

// erasePage is the form. With an Order it asks whether to go ahead, and with a Report it says what was done.
type erasePage struct {
	Order  *erasureOrder
	Report *erase.ErasureReport
}

func (c *Console) declareErase() {
	c.site.Page("GET /audit/erase", func(w http.ResponseWriter, r *http.Request) error { return c.showErase(w, r, erasePage{}) })
	c.site.Page("POST /audit/erase", c.submitErasure)
	web.Route(c.site, "POST /audit/erase", "Erase a person for good, and list the files that still hold them",
		func(ctx context.Context, in *struct{ Body erasureOrder }) (*erase.ErasureReport, error) {
			return c.erase(ctx, in.Body)
		})
}

func (c *Console) showErase(w http.ResponseWriter, r *http.Request, page erasePage) error {
	if access.RoleIn(r.Context()) != access.Operator {
		return links.Refuse(service.ErrForbidden, "only an operator may erase a person")
	}
	return c.views.Render(w, r, "erase", web.Frame{Title: "Erase a person", Data: page})
}

func (c *Console) submitErasure(w http.ResponseWriter, r *http.Request) error {
	order := erasureOrder{Kind: r.PostFormValue("kind"), ID: r.PostFormValue("id"), Reason: r.PostFormValue("reason")}
	if _, err := erase.ParsePerson(order.Kind, order.ID); err != nil {
		return err
	}
	if r.PostFormValue("confirmed") != "true" {
		return c.showErase(w, r, erasePage{Order: &order})
	}
	report, err := c.erase(r.Context(), order)
	if err != nil {
		return err
	}
	return c.showErase(w, r, erasePage{Report: report})
}

func (c *Console) erase(ctx context.Context, order erasureOrder) (*erase.ErasureReport, error) {
	const longestReason = 500
	person, err := erase.ParsePerson(order.Kind, order.ID)
	if err != nil {
		return nil, err
	}
	if utf8.RuneCountInString(order.Reason) > longestReason {
		return nil, links.Refuse(service.ErrInvalid, "a reason can have at most %d characters", longestReason)
	}
	// The work ends with the server, and not with the request: a closed browser must not leave it half done.
	work := audit.Because(audit.By(c.Life, audit.Person(ctx)), order.Reason)
	store := erase.Store{Config: c.Inbox.Config, Links: c.links, Backups: c.Backups}
	return store.Erase(work, person)
}
