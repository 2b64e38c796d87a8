package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/links"
)

// The API's requests about people.
type (
	addPersonRequest struct {
		Body struct {
			Name string      `json:"name"`
			Role access.Role `json:"role" enum:"operator,reader"`
		}
	}
	personRequest struct {
		Name string `path:"name"`
	}
)

func (c *Console) declarePeople() {
	c.site.Page("GET /people", func(w http.ResponseWriter, r *http.Request) error { return c.showPeople(w, r, peoplePage{}) })
	c.site.Page("POST /people", c.submitPerson)
	c.site.Page("POST /people/revoke", c.submitRevocation)

	web.Route(c.site, "GET /people", "The people who have a token of their own",
		func(ctx context.Context, _ *web.Nothing) ([]access.Person, error) { return c.listPeople(ctx) })
	web.Route(c.site, "POST /people", "Give a person a token, which only this answer shows",
		func(ctx context.Context, in *addPersonRequest) (access.NewToken, error) {
			return c.addPerson(ctx, in.Body.Name, in.Body.Role)
		})
	web.Route(c.site, "DELETE /people/{name}", "Revoke a person's token, and end their sessions",
		func(ctx context.Context, in *personRequest) (access.Person, error) {
			return c.revokePerson(ctx, in.Name)
		})
}

func (c *Console) listPeople(ctx context.Context) ([]access.Person, error) {
	if access.RoleIn(ctx) != access.Operator {
		return nil, links.Refuse(service.ErrForbidden, "only an operator may see who has a token")
	}
	return c.gate.People.List()
}

func (c *Console) addPerson(ctx context.Context, name string, role access.Role) (access.NewToken, error) {
	added, err := c.gate.People.Add(ctx, name, role, c.Now())
	switch {
	case errors.Is(err, access.ErrBadPerson):
		return added, links.Refuse(service.ErrInvalid, "%v", err)
	case errors.Is(err, access.ErrNameTaken):
		return added, links.Refuse(links.ErrConflict, "%v", err)
	case err != nil:
		return added, err
	}
	c.Log.Info("token added", "for", added.Name, "role", added.Role, "person", audit.Person(ctx))
	return added, nil
}

func (c *Console) revokePerson(ctx context.Context, name string) (access.Person, error) {
	revoked, err := c.gate.People.Revoke(name)
	switch {
	case errors.Is(err, access.ErrNoPerson):
		return revoked, links.Refuse(service.ErrNotFound, "%v", err)
	case err != nil:
		return revoked, fmt.Errorf("the token still works: %w", err)
	}
	c.Log.Info("token revoked", "for", revoked.Name, "person", audit.Person(ctx))
	return revoked, nil
}

type peoplePage struct {
	People []access.Person
	// Added is the token that has just been made, if any.
	Added *access.NewToken
}

func (c *Console) showPeople(w http.ResponseWriter, r *http.Request, page peoplePage) error {
	var err error
	page.People, err = c.listPeople(r.Context())
	if err != nil {
		return err
	}
	return c.views.Render(w, r, "people", web.Frame{Title: "People", Data: page})
}

// submitPerson answers with the page itself, since a redirect could carry the token only in its address.
func (c *Console) submitPerson(w http.ResponseWriter, r *http.Request) error {
	added, err := c.addPerson(r.Context(), r.PostFormValue("name"), access.Role(r.PostFormValue("role")))
	if err != nil {
		return err
	}
	return c.showPeople(w, r, peoplePage{Added: &added})
}

func (c *Console) submitRevocation(w http.ResponseWriter, r *http.Request) error {
	_, err := c.revokePerson(r.Context(), r.PostFormValue("name"))
	if err != nil && !errors.Is(err, service.ErrNotFound) { // a second click finds the token gone
		return err
	}
	return web.SeeOther(w, r, "/people")
}
