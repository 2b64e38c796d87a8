package dimp

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/guard"
	"github.com/dimp/dimp/internal/store/importlog"
)

// Guards say when a bundle is held for approval instead of being applied. Each
// share is a percentage that must be exceeded, by at least the count beside it.
// Barcodes, items and prices are counted in each store that had data.
type Guards struct {
	// Empty holds a Kill And Fill that leaves none of a type's records.
	Empty bool
	// Of a type's records, those removed. The same limit holds for barcodes that
	// stop ringing up, items taken off sale, and items left without a tax rate.
	RemovedPercent float64
	RemovedMin     int
	// Of the priced items, those left on sale at zero or without a price. More
	// than UnpricedMax are too many whatever their share.
	UnpricedPercent          float64
	UnpricedMin, UnpricedMax int
	// Of the priced items, those whose price moves by MovedFactor or more. One tax
	// rate that moves by that factor is too many.
	MovedPercent, MovedFactor float64
	MovedMin                  int
	// ExtremeMin prices that move by ExtremeFactor or more are too many whatever
	// their share. A factor of zero turns this off.
	ExtremeFactor float64
	ExtremeMin    int
}

// DefaultGuards are the guards of an import whose Options name none.
func DefaultGuards() Guards {
	return Guards{
		Empty: true, RemovedPercent: 25, RemovedMin: 20,
		UnpricedPercent: 1, UnpricedMin: 5, UnpricedMax: 100,
		MovedPercent: 10, MovedFactor: 5, MovedMin: 20,
		ExtremeFactor: 50, ExtremeMin: 20,
	}
}

func (g Guards) removedLimit() guard.Limit {
	return guard.Limit{Percent: g.RemovedPercent, Min: g.RemovedMin}
}

// alarm is a reason to hold a bundle.
type alarm struct {
	// code is stored with a held file, and an approval accepts it. It must never change.
	code string
	typ  dto.Type // that of the file most likely at fault
	text string
}

// judgement collects the alarms about the applied files.
type judgement struct {
	Guards
	inspection *guard.Inspection
	applied    []*File
	alarms     []alarm
}

// judge returns what is alarming in the work of the files that a transaction has
// applied, with at most one alarm for each code. pricingFailed is set if the
// bundle has a Pricing file that failed, or is blocked by a failure.
func (g Guards) judge(dbCtx context.Context, tx pgx.Tx, applied []*File, pricingFailed bool) ([]alarm, error) {
	j := &judgement{Guards: g, applied: applied}
	checks := []func(context.Context) error{j.checkRemovals, j.checkPrices, j.checkLosses, j.checkTaxRates}
	if pricingFailed {
		checks = append(checks, j.checkNewItems)
	}
	steepFactor := g.MovedFactor
	if g.ExtremeFactor > 0 {
		steepFactor = min(steepFactor, g.ExtremeFactor)
	}
	err := guard.Inspect(dbCtx, tx, importlog.WorkOf(applied...), steepFactor, func(inspection *guard.Inspection) error {
		j.inspection = inspection
		for _, check := range checks {
			if err := check(dbCtx); err != nil {
				return err
			}
		}
		return nil
	})

	return j.alarms, err
}

// raise adds an alarm. It has a text for each store that is past the limit, and
// gives the first.
func (j *judgement) raise(code string, cause dto.Type, texts ...string) {
	text := texts[0]
	if len(texts) > 1 {
		text += fmt.Sprintf(" (%d stores are past it)", len(texts))
	}
	j.alarms = append(j.alarms, alarm{code: code, typ: j.blame(cause), text: text})
}

// blame returns cause if a file of that type was applied, or else the likeliest
// of the types that were.
func (j *judgement) blame(cause dto.Type) dto.Type {
	for _, typ := range []dto.Type{cause, dto.ItemType, dto.PricingType, dto.TaxType, dto.StoreType} {
		if slices.ContainsFunc(j.applied, func(f *File) bool { return f.Type == string(typ) }) {
			return typ
		}
	}
	return dto.Type(j.applied[0].Type)
}

func share(count, of int) string {
	return fmt.Sprintf("%s of %s", humanize.Comma(int64(count)), humanize.Comma(int64(of)))
}

func (j *judgement) checkRemovals(dbCtx context.Context) error {
	removals, err := j.inspection.Removals(dbCtx, j.removedLimit())
	if err != nil {
		return err
	}
	for _, c := range removals {
		filled := slices.ContainsFunc(j.applied, func(f *File) bool { return f.Type == c.Type && f.FillType == string(dto.KillAndFill) })
		code, removed := "removed:"+c.Type, share(c.Removed, c.Before)
		switch {
		case j.Empty && filled && c.Emptied:
			j.raise(code, dto.Type(c.Type), fmt.Sprintf("it would empty %s, removing %s records", c.Type, removed))
		case j.removedLimit().IsExceeded(c.Removed, c.Before):
			text := fmt.Sprintf("it would remove %s %s records, and the limit is %g%%", removed, c.Type, j.RemovedPercent)
			j.raise(code, dto.Type(c.Type), text)
		}
	}
	return nil
}

// checkLosses looks for tills that could no longer scan, sell or tax what they did.
func (j *judgement) checkLosses(dbCtx context.Context) error {
	guards := []struct {
		code   string
		find   func(context.Context, guard.Limit) ([]guard.Loss, error)
		format string // takes the share, and the store
	}{
		{"barcodes", j.inspection.StoppedBarcodes, "stop %s barcodes from ringing up in store %s"},
		{"off_sale", j.inspection.TakenOffSale, "take %s items off sale in store %s"},
		{"untaxed", j.inspection.LeftUntaxed, "leave %s taxed items without a tax rule in store %s"},
	}
	for _, guard := range guards {
		losses, err := guard.find(dbCtx, j.removedLimit())
		if err != nil {
			return err
		}
		var texts []string
		for _, loss := range losses {
			harm := fmt.Sprintf(guard.format, share(loss.Lost, loss.Had), loss.StoreID)
			texts = append(texts, fmt.Sprintf("it would %s, such as %s, and the limit is %g%%", harm, loss.Example, j.RemovedPercent))
		}
		if len(losses) > 0 {
			j.raise(guard.code, losses[0].Cause, texts...)
		}
	}
	return nil
}

func (j *judgement) checkTaxRates(dbCtx context.Context) error {
	moves, err := j.inspection.SteepRates(dbCtx, j.MovedFactor)
	if err != nil || len(moves) == 0 {
		return err
	}
	rules := "a tax rule"
	if len(moves) > 1 {
		rules = humanize.Comma(int64(len(moves))) + " tax rules"
	}
	first := moves[0]
	j.raise("tax_rate", dto.TaxType, fmt.Sprintf(
		"it would move the rate of %s steeply, such as that of authority %d for group %s from %s to %s in store %s, "+
			"and the limit is a factor of %g",
		rules, first.AuthorityID, first.TaxGroupID, first.Old, first.New, first.StoreID, j.MovedFactor))
	return nil
}

func (j *judgement) checkNewItems(dbCtx context.Context) error {
	count, example, err := describeNewlyUnpriced(dbCtx, j.inspection)
	if err != nil || count == 0 {
		return err
	}
	items := "an item"
	if count > 1 {
		items = humanize.Comma(int64(count)) + " items"
	}
	j.raise("new_unpriced", dto.ItemType, fmt.Sprintf(
		"it would put %s on sale at zero or without a price, such as %s, while the bundle's Pricing file has failed",
		items, example))
	return nil
}

// newlyUnpriced counts the items that the applied files have put on sale at zero
// or without a price. The example reads like "7 in store 04241".
func newlyUnpriced(dbCtx context.Context, tx pgx.Tx, applied []*File) (count int, example string, err error) {
	err = guard.Inspect(dbCtx, tx, importlog.WorkOf(applied...), 0, func(inspection *guard.Inspection) error {
		count, example, err = describeNewlyUnpriced(dbCtx, inspection)
		return err
	})

	return count, example, err
}

func describeNewlyUnpriced(dbCtx context.Context, inspection *guard.Inspection) (count int, example string, err error) {
	count, item, store, err := inspection.NewlyUnpriced(dbCtx)
	if err != nil || count == 0 {
		return 0, "", err
	}
	return count, item + " in store " + store, nil
}
