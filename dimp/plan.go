package dimp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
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

// count adds the moves of one item, and keeps some as examples.
func (p *Prices) count(moves []Move, steepFactor float64, examples int) {
	if moves[0].Added {
		return
	}
	p.Changed++
	var largest *Move
	lost := false
	for i, m := range moves {
		switch old, now := m.Amounts(); {
		case old == 0:
		case now != 0:
			if largest == nil || size(m) > size(*largest) {
				largest = &moves[i]
			}
		case m.ForSale && !lost:
			if lost, p.Lost = true, p.Lost+1; len(p.Losses) < examples {
				p.Losses = append(p.Losses, m)
			}
		}
	}
	if largest == nil {
		return
	}
	if dao.IsSteep(*largest.Old, *largest.New, steepFactor) {
		p.Steep++
	}
	at, _ := slices.BinarySearchFunc(p.Largest, size(*largest), func(m Move, than float64) int { return cmp.Or(cmp.Compare(than, size(m)), -1) })
	p.Largest = slices.Insert(p.Largest, at, *largest)
	p.Largest = p.Largest[:min(len(p.Largest), examples)]
}

// size makes a halving as large as a doubling.
func size(m Move) float64 {
	if ratio := float64(*m.New) / float64(*m.Old); ratio > 0 {
		return max(ratio, 1/ratio)
	}
	return math.Inf(1)
}

const previewExamples = 10

// Plan runs Import inside one transaction and rolls that back. It takes its turn
// like an import. The Preview is never nil.
func Plan(ctx context.Context, url, path string, options Options) (*Preview, error) {
	return plan(ctx, url, NewResult(path), options, func(ctx, db context.Context, r *run) error { return r.importBundle(ctx, db, path) })
}

// PlanHeld is Plan for the rest of a held import.
func PlanHeld(ctx context.Context, url string, id int32, options Options) (*Preview, error) {
	options.Force = true
	return plan(ctx, url, NewResult(""), options, func(ctx, db context.Context, r *run) error { return r.takeUpHeld(ctx, db, id) })
}

func plan(ctx context.Context, url string, result *Result, options Options, work func(ctx, db context.Context, r *run) error) (*Preview, error) {
	preview := &Preview{Changes: []Changes{}, Prices: Prices{Largest: []Move{}, Losses: []Move{}}, Orphans: []Finding{}}
	var err error
	preview.Result, err = start(ctx, url, result, options, func(ctx, db context.Context, r *run) error {
		tx, err := r.conn.Begin(db)
		if err != nil {
			return err
		}
		defer tx.Rollback(db)
		r.db, r.preview = tx, preview
		defer func() { r.logged = false }()
		return work(ctx, db, r)
	})
	preview.ID, preview.Held = 0, preview.Has(Held)
	return preview, err
}

// foresee fills in the Preview, once all files have run.
func (r *run) foresee(db context.Context, work dao.Work) error {
	changes, err := work.Changes(db, r.db, true)
	if err != nil {
		return err
	}
	p := r.preview
	p.Changes = append(p.Changes, changes...)
	if slices.ContainsFunc(changes, func(c Changes) bool { return c.Type == string(dto.ItemType) && c.Before == 0 }) {
		return nil // every item is new
	}
	p.Prices, err = surveyPrices(db, r.db, work, r.options.Guards.MovedFactor, previewExamples)
	return err
}
