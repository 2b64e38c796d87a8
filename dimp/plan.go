package dimp

import (
	"context"
	"slices"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/check"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/price"
)

// The parts of a Preview.
type (
	Changes = dao.Changes
	Move    = dao.Move
	Finding = dao.Finding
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

// Prices count the items whose price changes, now or on a later day. New items
// are not among them.
type Prices struct {
	Changed int `json:"changed"`
	// Steep counts those that move by the guards' factor or more.
	Steep   int    `json:"steep"`
	Largest []Move `json:"largest"`
	// Lost counts those left on sale at zero or without a price.
	Lost   int    `json:"lost"`
	Losses []Move `json:"losses"`
}

// previewExamples is how many moves, or records at fault, a Preview lists of each kind.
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

// plan does some work inside a transaction that it rolls back, and returns what the work did.
func plan(ctx context.Context, url string, result *Result, options Options, do work) (*Preview, error) {
	// The lists are empty, not nil, so that they are [] in JSON.
	preview := &Preview{
		Stores:  []string{},
		Changes: []Changes{},
		Prices:  Prices{Largest: []Move{}, Losses: []Move{}},
		Orphans: []Finding{},
	}
	var err error
	preview.Result, err = start(ctx, url, result, options, func(ctx, dbCtx context.Context, r *run) error {
		tx, err := r.conn.Begin(dbCtx)
		if err != nil {
			return err
		}
		defer tx.Rollback(dbCtx)
		r.db = tx
		r.preview = preview
		return do(ctx, dbCtx, r)
	})
	preview.ID = 0 // nothing was logged
	preview.Held = preview.Has(Held)
	return preview, err
}

// foresee fills in the Preview, once all files have run.
func (a *attempt) foresee(dbCtx context.Context) error {
	p := a.preview
	work := importlog.WorkOf(a.appliedFiles()...)

	stores, err := work.Stores(dbCtx, a.tx)
	if err != nil {
		return err
	}
	p.Store = a.bundle.setting.StoreID
	p.Stores = append(p.Stores, stores...)

	orphans, err := check.NewOrphans(dbCtx, a.tx, work, a.loader.Notes(), previewExamples)
	if err != nil {
		return err
	}
	for _, orphan := range orphans {
		p.Orphans = append(p.Orphans, previewFinding(orphan))
	}

	changes, err := work.Changes(dbCtx, a.tx, true)
	if err != nil {
		return err
	}
	for _, c := range changes {
		p.Changes = append(p.Changes, Changes(c))
	}

	isFirstItemLoad := func(c Changes) bool { return c.Type == string(dto.ItemType) && c.Before == 0 }
	if slices.ContainsFunc(p.Changes, isFirstItemLoad) {
		return nil // every item is new, so no price has moved
	}
	moves, err := surveyPrices(dbCtx, a.tx, work, a.options.Guards.MovedFactor, previewExamples)
	p.Prices = Prices{
		Changed: moves.changed,
		Steep:   moves.steep,
		Largest: previewMoves(moves.largest),
		Lost:    moves.lost,
		Losses:  previewMoves(moves.losses),
	}
	return err
}

// previewFinding converts a finding to its public type.
func previewFinding(f check.Finding) Finding {
	finding := Finding{Kind: f.Kind, What: f.What, Count: f.Count, Examples: []dao.Example{}}
	for _, example := range f.Examples {
		finding.Examples = append(finding.Examples, dao.Example(example))
	}
	return finding
}

// previewMoves converts moves to their public type. The list is never nil.
func previewMoves(moves []price.Move) []Move {
	converted := make([]Move, len(moves))
	for i, m := range moves {
		converted[i] = Move{
			ItemID: m.ItemID, StoreID: m.StoreID, From: m.From,
			Old: (*dao.Cents)(m.Old), New: (*dao.Cents)(m.New), Added: m.Added, ForSale: m.ForSale,
		}
	}
	return converted
}
