package dimp

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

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

// guard returns what is alarming in the work of a task so far.
func (r *run) guard(db context.Context, in dao.Beginner, t *task, files []*File) (alarms []string, _ error) {
	if r.result.Approved || !r.loader.Risky {
		return nil, nil
	}
	g, work := r.options.Guards, dao.WorkOf(files...)
	changes, err := work.Changes(db, in, false)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		switch {
		case c.Type != string(t.typ):
		case g.Empty && t.fill && c.Emptied:
			alarms = append(alarms, fmt.Sprintf("it would empty %s, removing %s records", c.Type, share(c.Removed, c.Before)))
		case exceeds(c.Removed, g.RemovedMin, g.RemovedPercent, c.Before):
			alarms = append(alarms, fmt.Sprintf("it would remove %s %s records, and the limit is %g%%", share(c.Removed, c.Before), c.Type, g.RemovedPercent))
		}
	}
	if t.typ != dto.ItemType && t.typ != dto.PricingType {
		return alarms, nil
	}

	prices, err := surveyPrices(db, in, work, g.MovedFactor, 1)
	if err != nil || prices.Lost < max(1, min(g.UnpricedMin, g.UnpricedMax)) && prices.Steep < max(1, g.MovedMin) {
		return alarms, err
	}
	priced, err := work.PricedItems(db, in)
	if err != nil {
		return nil, err
	}
	if prices.Lost > g.UnpricedMax || exceeds(prices.Lost, g.UnpricedMin, g.UnpricedPercent, max(priced, prices.Lost)) {
		alarms = append(alarms, fmt.Sprintf("it would leave %s priced items on sale at zero or without a price, such as %s, and the limit is %g%% or %d",
			share(prices.Lost, max(priced, prices.Lost)), prices.Losses[0].ItemID, g.UnpricedPercent, g.UnpricedMax))
	}
	if exceeds(prices.Steep, g.MovedMin, g.MovedPercent, max(priced, prices.Steep)) {
		worst := prices.Largest[0]
		alarms = append(alarms, fmt.Sprintf("it would move %s prices by a factor of %g or more, such as item %s from %s to %s, and the limit is %g%%",
			share(prices.Steep, max(priced, prices.Steep)), g.MovedFactor, worst.ItemID, worst.Old, worst.New, g.MovedPercent))
	}
	return alarms, nil
}

func surveyPrices(db context.Context, in dao.Beginner, work dao.Work, steepFactor float64, examples int) (Prices, error) {
	p := Prices{Largest: []Move{}, Losses: []Move{}}
	err := work.Moves(db, in, time.Now().Truncate(time.Second), func(moves []Move) error {
		p.count(moves, steepFactor, examples)
		return nil
	})
	return p, err
}
