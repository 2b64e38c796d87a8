package console

import (
	"context"
	"net/http"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/console/web"
)

// problemList is the API's answer, as dimp problems prints it.
type problemList struct {
	Problems []problems.Problem `json:"problems"`
}

type acknowledgement struct {
	web.ID
	Reason string `query:"reason" maxLength:"500" doc:"Why the problem may stay. It is required, here or in the body"`
	Body   *struct {
		Reason string `json:"reason,omitempty" maxLength:"500"`
	}
}

func (c *Console) declareProblems() {
	c.site.Page("GET /problems", c.showProblems)
	c.site.Page("POST /problems/{id}/ack", c.acknowledgeProblem)
	web.Route(c.site, "GET /problems", "What the tills or another system lack, the oldest first",
		func(ctx context.Context, _ *web.Nothing) (problemList, error) { return c.listProblems(ctx) })
	web.Route(c.site, "GET /problems/acknowledged", "Acknowledged problems, the latest first",
		func(ctx context.Context, in *web.Paging) ([]problems.Acknowledged, error) {
			return problems.ListAcknowledged(ctx, c.Pool, in.Limit, in.Offset)
		})
	web.Route(c.site, "POST /problems/{id}/ack", "Take a problem off the list, and list those that are left",
		func(ctx context.Context, in *acknowledgement) (problemList, error) {
			reason := in.Reason
			if in.Body != nil && reason == "" {
				reason = in.Body.Reason
			}
			if err := problems.Acknowledge(audit.Because(ctx, reason), c.Pool, in.ID.ID); err != nil {
				return problemList{}, err
			}
			return c.listProblems(ctx)
		})
}

func (c *Console) listProblems(ctx context.Context) (problemList, error) {
	open, _, err := c.Problems(ctx)
	return problemList{open}, err
}

type problemsPage struct {
	Open         web.List[problems.Problem]
	Acknowledged web.List[problems.Acknowledged]
}

func (c *Console) showProblems(w http.ResponseWriter, r *http.Request) error {
	open, _, err := c.Problems(r.Context())
	if err != nil {
		return err
	}
	acknowledged, err := web.Fetch(r.Context(), web.NewPager(r, "acknowledged", 10),
		func(ctx context.Context, limit, offset int) ([]problems.Acknowledged, error) {
			return problems.ListAcknowledged(ctx, c.Pool, limit, offset)
		})
	if err != nil {
		return err
	}
	page := problemsPage{Open: web.Cut(web.NewPager(r, "open", web.PageSize), open), Acknowledged: acknowledged}
	return c.views.Render(w, r, "problems", web.Frame{Title: "Problems", Data: page})
}

func (c *Console) acknowledgeProblem(w http.ResponseWriter, r *http.Request) error {
	ctx := audit.Because(r.Context(), r.FormValue("reason"))
	if err := problems.Acknowledge(ctx, c.Pool, web.PathID(r)); err != nil {
		return err
	}
	return web.SeeOther(w, r, "/problems")
}
