package dimp

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
)

// Guards say when a file is held for approval instead of being applied. Each
// share is a percentage that must be exceeded, by at least the count beside it.
type Guards struct {
	// Empty holds a Kill And Fill that leaves none of a type's records.
	Empty bool
	// Of a type's records, those removed.
	RemovedPercent float64
	RemovedMin     int
	// Of the priced items, those left on sale at zero or without a price. More
	// than UnpricedMax are too many whatever their share.
	UnpricedPercent          float64
	UnpricedMin, UnpricedMax int
	// Of the priced items, those whose price moves by MovedFactor or more.
	MovedPercent, MovedFactor float64
	MovedMin                  int
}

// DefaultGuards are the guards of an import whose Options name none.
func DefaultGuards() Guards {
	return Guards{
		Empty: true, RemovedPercent: 25, RemovedMin: 20,
		UnpricedPercent: 1, UnpricedMin: 5, UnpricedMax: 100,
		MovedPercent: 10, MovedFactor: 5, MovedMin: 20,
	}
}

func exceeds(count, least int, percent float64, of int) bool {
	return count >= least && float64(count)*100 > percent*float64(of)
}

func share(count, of int) string {
	return fmt.Sprintf("%s of %s", humanize.Comma(int64(count)), humanize.Comma(int64(of)))
}

// alarm is a reason to hold a bundle.
type alarm struct {
	// code is stored with a held file, and an approval accepts it. It must never change.
	code string
	typ  dto.Type // that of the file most likely at fault
	text string
}

// judge returns what is alarming in the work of the applied files.
func (g Guards) judge(dbCtx context.Context, tx pgx.Tx, applied []*File, pricingFailed bool) (alarms []alarm, _ error) {
	work := dao.WorkOf(applied...)
	changes, err := work.Changes(dbCtx, tx, false)
	if err != nil {
		return nil, err
	}
	var priced dto.Type
	for _, c := range changes {
		typ := dto.Type(c.Type)
		first := slices.IndexFunc(applied, func(f *File) bool { return f.Type == c.Type })
		if typ == dto.ItemType && first >= 0 && priced == "" || typ == dto.PricingType {
			priced = typ
		}
		switch {
		case first < 0:
		case g.Empty && applied[first].FillType == string(dto.KillAndFill) && c.Emptied:
			alarms = append(alarms, alarm{"removed:" + c.Type, typ, fmt.Sprintf("it would empty %s, removing %s records", c.Type, share(c.Removed, c.Before))})
		case exceeds(c.Removed, g.RemovedMin, g.RemovedPercent, c.Before):
			alarms = append(alarms, alarm{"removed:" + c.Type, typ, fmt.Sprintf("it would remove %s %s records, and the limit is %g%%", share(c.Removed, c.Before), c.Type, g.RemovedPercent)})
		}
	}
	if priced == "" {
		return alarms, nil
	}

	prices, err := surveyPrices(dbCtx, tx, work, g.MovedFactor, 1)
	if err != nil || prices.Lost < max(1, min(g.UnpricedMin, g.UnpricedMax)) && prices.Steep < max(1, g.MovedMin) {
		return alarms, err
	}
	items, err := work.PricedItems(dbCtx, tx)
	if err != nil {
		return nil, err
	}
	if prices.Lost > g.UnpricedMax || exceeds(prices.Lost, g.UnpricedMin, g.UnpricedPercent, max(items, prices.Lost)) {
		alarms = append(alarms, alarm{"unpriced", priced, fmt.Sprintf("it would leave %s priced items on sale at zero or without a price, such as %s, and the limit is %g%% or %d",
			share(prices.Lost, max(items, prices.Lost)), prices.Losses[0].ItemID, g.UnpricedPercent, g.UnpricedMax)})
	}
	if exceeds(prices.Steep, g.MovedMin, g.MovedPercent, max(items, prices.Steep)) {
		worst := prices.Largest[0]
		alarms = append(alarms, alarm{"moved", priced, fmt.Sprintf("it would move %s prices by a factor of %g or more, such as item %s from %s to %s, and the limit is %g%%",
			share(prices.Steep, max(items, prices.Steep)), g.MovedFactor, worst.ItemID, worst.Old, worst.New, g.MovedPercent)})
	}
	return alarms, nil
}

func surveyPrices(dbCtx context.Context, in dao.Beginner, work dao.Work, steepFactor float64, examples int) (Prices, error) {
	p := Prices{Largest: []Move{}, Losses: []Move{}}
	err := work.Moves(dbCtx, in, time.Now().Truncate(time.Second), func(moves []Move) error {
		p.count(moves, steepFactor, examples)
		return nil
	})
	return p, err
}
