package console

import (
	"context"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/paging"
)

// The API's requests about imports.
type (
	importRequest struct {
		ID int32 `path:"id"`
	}
	importListRequest struct {
		ID int32 `path:"id"`
		web.Paging
	}
	actionRequest struct {
		ID      int32    `path:"id"`
		Force   bool     `query:"force" doc:"For approve and reprocess: even though newer data has come since"`
		Without []string `query:"without,explode" doc:"For approve: a file to discard. May be repeated"`
		Reason  string   `query:"reason" maxLength:"500" doc:"Why, for the record"`
		Files   []string `query:"file,explode" doc:"For undo: take back only this file. May be repeated"`
		Item    string   `query:"item" doc:"For undo: take back only the rows and listings of the item with this ID"`
	}
	undoPlanRequest struct {
		ID    int32    `path:"id"`
		Files []string `query:"file,explode" doc:"Take back only this file. May be repeated"`
		Item  string   `query:"item" doc:"Take back only the rows and listings of the item with this ID"`
	}
)

func (c *Console) declareImportRoutes() {
	web.Route(c.site, "GET /imports", "Imports, the newest first",
		func(ctx context.Context, in *web.Search) ([]*dimp.Result, error) {
			return c.Imports(ctx, in.Text, in.Page())
		})
	web.Route(c.site, "GET /imports/{id}", "One import, with the decisions about it", c.getImport)
	web.Route(c.site, "GET /imports/{id}/plan", "What approving a held import would do", c.getHeldPlan)
	web.Route(c.site, "GET /imports/{id}/undo-plan", "What undoing an import would do", c.getUndoPlan)
	web.Route(c.site, "GET /imports/{id}/errors", "An import's errors, with their XML", c.getErrors)
	web.Route(c.site, "GET /imports/{id}/price-changes", "The prices that an import changed", c.getPriceChanges)
	for action, summary := range map[string]string{
		"approve":   "Apply a held import",
		"discard":   "Drop a held import",
		"undo":      "Take back an import, some of its files, or one item",
		"reprocess": "Run an archived bundle's failed files again",
	} {
		web.Route(c.site, "POST /imports/{id}/"+action, summary,
			func(ctx context.Context, in *actionRequest) (service.DecidedImport, error) {
				return c.postAction(ctx, action, in)
			})
	}
}

func (c *Console) getImport(ctx context.Context, in *importRequest) (service.DecidedImport, error) {
	result, err := c.Import(ctx, in.ID)
	if err != nil {
		return service.DecidedImport{}, err
	}
	return service.WithDecisions(ctx, c.Pool, result)
}

func (c *Console) getHeldPlan(ctx context.Context, in *importRequest) (*dimp.Preview, error) {
	task, err := c.HeldPlan(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	outcome, err := outcomeOf(ctx, task)
	return outcome.Preview, err
}

func (c *Console) getUndoPlan(ctx context.Context, in *undoPlanRequest) (*dimp.Preview, error) {
	task, err := c.UndoPlan(ctx, in.ID, service.Choices{UndoFiles: in.Files, UndoItem: in.Item})
	if err != nil {
		return nil, err
	}
	outcome, err := outcomeOf(ctx, task)
	return outcome.Preview, err
}

func (c *Console) getErrors(ctx context.Context, in *importListRequest) ([]service.Fault, error) {
	result, err := c.Import(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	task, err := c.Excerpts(ctx, result, in.Page())
	if err != nil {
		return nil, err
	}
	outcome, err := outcomeOf(ctx, task)
	if err != nil {
		return nil, err
	}
	return withXML(paging.Cut(service.Faults(result), in.Page()), outcome), nil
}

// withXML gives each fault its excerpt from the bundle, and returns the same faults.
func withXML(faults []service.Fault, outcome service.Outcome) []service.Fault {
	for i := range faults {
		faults[i].XML = outcome.Excerpts[faults[i].Spot()]
	}
	return faults
}

func (c *Console) getPriceChanges(ctx context.Context, in *importListRequest) (*service.PriceChanges, error) {
	result, err := c.Import(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	task, err := c.PriceChanges(ctx, result, in.Page())
	if err != nil {
		return nil, err
	}
	outcome, err := outcomeOf(ctx, task)
	return outcome.Prices, err
}

func (c *Console) postAction(ctx context.Context, action string, in *actionRequest) (service.DecidedImport, error) {
	choices := service.Choices{Force: in.Force, Without: in.Without, UndoFiles: in.Files, UndoItem: in.Item}
	task, err := c.Act(audit.Because(ctx, in.Reason), action, in.ID, choices)
	if err != nil {
		return service.DecidedImport{}, err
	}
	outcome, err := outcomeOf(ctx, task)
	if err != nil {
		return service.DecidedImport{}, err
	}
	return service.WithDecisions(ctx, c.Pool, outcome.Result)
}
