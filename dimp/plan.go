package dimp

import (
	"context"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/check"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/price"
)

// The parts of a Preview.
type (
	Changes = history.Changes
	Move    = price.Move
	Finding = check.Finding
)

// Preview is what importing a bundle would do. The Result is the one that the
// import would have. The rest includes files that would be held or wait behind
// one, so it is also what approving them would do.
type Preview struct {
	*Result
	// Store is the one that the bundle is for. Stores are those for which its
	// records would write items or prices.
	Store   string    `json:"store"`
	Stores  []string  `json:"stores"`
	Held    bool      `json:"held"`
	Changes []Changes `json:"changes"`
	Prices  Prices    `json:"prices"`
	Orphans []Finding `json:"new_orphans"`
}

const previewExamples = 10

// Plan runs Import inside one transaction and rolls that back. It takes its turn
// like an import. The Preview is never nil.
func Plan(ctx context.Context, url, path string, options Options) (*Preview, error) {
	return plan(ctx, url, NewResult(path), options, func(ctx, dbCtx context.Context, r *run) error {
		return r.importBundle(ctx, dbCtx, path)
	})
}

// PlanHeld is Plan for the rest of a held import.
func PlanHeld(ctx context.Context, url string, id int32, options Options) (*Preview, error) {
	options.Force = true
	return plan(ctx, url, NewResult(""), options, func(ctx, dbCtx context.Context, r *run) error {
		return r.approve(ctx, dbCtx, id)
	})
}

func plan(ctx context.Context, url string, result *Result, options Options, do work) (*Preview, error) {
	preview := &Preview{Stores: []string{}, Changes: []Changes{}, Prices: Prices{Largest: []Move{}, Losses: []Move{}}, Orphans: []Finding{}}
	var err error
	preview.Result, err = start(ctx, url, result, options, func(ctx, dbCtx context.Context, r *run) error {
		tx, err := r.conn.Begin(dbCtx)
		if err != nil {
			return err
		}
		defer tx.Rollback(dbCtx)
		r.db, r.preview = tx, preview
		return do(ctx, dbCtx, r)
	})
	preview.ID, preview.Held = 0, preview.Has(Held)
	return preview, err
}

// foresee fills in the Preview, once all files have run.
func (a *attempt) foresee(dbCtx context.Context) error {
	p, work := a.preview, history.WorkOf(a.appliedFiles()...)
	stores, err := work.Stores(dbCtx, a.tx)
	if err != nil {
		return err
	}
	p.Store, p.Stores = a.bundle.setting.StoreID, append(p.Stores, stores...)
	orphans, err := check.NewOrphans(dbCtx, a.tx, work, a.loader.Notes(), previewExamples)
	if err != nil {
		return err
	}
	p.Orphans = append(p.Orphans, orphans...)
	changes, err := work.Changes(dbCtx, a.tx, true)
	if err != nil {
		return err
	}
	p.Changes = append(p.Changes, changes...)
	if slices.ContainsFunc(changes, func(c Changes) bool { return c.Type == string(dto.ItemType) && c.Before == 0 }) {
		return nil // every item is new
	}
	p.Prices, err = surveyPrices(dbCtx, a.tx, work, a.options.Guards.MovedFactor, previewExamples)
	return err
}
