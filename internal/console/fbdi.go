package console

import (
	"context"
	"net/http"

	"github.com/dimp/dimp/internal/links/fbdi"
	"github.com/dimp/dimp/internal/transfer"
)

// FBDILink is how the link to the ledger is set up.
type FBDILink struct {
	On     bool   `json:"on"`
	Source string `json:"source,omitempty"`
	Out    string `json:"out,omitempty"`
}

// FBDIRun has a name of its own in the API's schemas.
type FBDIRun fbdi.Run

type fbdiState struct {
	FBDILink
	Runs []*FBDIRun `json:"runs"`
}

type fbdiPage struct {
	FBDILink
	Runs list[*fbdi.Run]
}

func (c *Console) fbdiLink() FBDILink {
	return FBDILink{c.FBDI.On(), transfer.Redact(c.FBDI.Source), transfer.Redact(c.FBDI.Out)}
}

func (c *Console) declareFBDI() {
	route(c, http.MethodGet, "/fbdi", "The link to the ledger and its runs, the newest first", func(ctx context.Context, in *Paging) (fbdiState, error) {
		runs, err := fbdi.Runs(ctx, c.Pool, in.Limit, in.Offset)
		state := fbdiState{c.fbdiLink(), []*FBDIRun{}}
		for _, r := range runs {
			state.Runs = append(state.Runs, (*FBDIRun)(r))
		}
		return state, err
	})
	c.page("GET /links/fbdi", func(w http.ResponseWriter, r *http.Request) error {
		p := newPager(r, "runs", pageSize)
		runs, err := fbdi.Runs(r.Context(), c.Pool, p.Limit+1, p.Offset)
		if err != nil {
			return err
		}
		return render(c, w, r, http.StatusOK, "fbdi", frame[fbdiPage]{Title: "Journals to the ledger", Data: fbdiPage{c.fbdiLink(), listOf(p, runs)}})
	})
}
