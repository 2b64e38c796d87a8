package dimp

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/dimp/dimp/internal/store/guard"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/price"
)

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
			lost = true
			p.Lost++
			if len(p.Losses) < examples {
				p.Losses = append(p.Losses, m)
			}
		}
	}
	if largest == nil {
		return
	}
	if price.IsSteep(*largest.Old, *largest.New, steepFactor) {
		p.Steep++
	}
	at := sort.Search(len(p.Largest), func(i int) bool { return size(p.Largest[i]) < size(*largest) })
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

// surveyPrices counts all the moves of some work, for a Preview.
func surveyPrices(dbCtx context.Context, in pgtx.Beginner, work history.Work, steepFactor float64, examples int) (Prices, error) {
	p := Prices{Largest: []Move{}, Losses: []Move{}}
	err := price.Moves(dbCtx, in, work, time.Now().Truncate(time.Second), func(moves []Move) error {
		p.count(moves, steepFactor, examples)
		return nil
	})

	return p, err
}

// storePrices counts one store's moves twice, by each of the two factors.
type storePrices struct{ moved, extreme Prices }

func (j *judgement) checkPrices(dbCtx context.Context) error {
	leastLost := max(1, min(j.UnpricedMin, j.UnpricedMax+1))
	least := min(leastLost, j.MovedMin)
	if j.ExtremeFactor > 0 {
		least = min(least, j.ExtremeMin)
	}
	byStore := map[string]*storePrices{}
	err := j.inspection.RiskyMoves(dbCtx, least, func(moves []Move) {
		store := moves[0].StoreID
		if byStore[store] == nil {
			byStore[store] = &storePrices{}
		}
		byStore[store].moved.count(moves, j.MovedFactor, 1)
		byStore[store].extreme.count(moves, j.ExtremeFactor, 1)
	})
	if err != nil {
		return err
	}

	// Counting a store's priced items reads whole tables, so first drop the stores that no share could alarm.
	maps.DeleteFunc(byStore, func(_ string, p *storePrices) bool {
		return p.moved.Lost < leastLost && p.moved.Steep < max(1, j.MovedMin) && !j.isExtreme(p)
	})
	if len(byStore) == 0 {
		return nil
	}
	stores := slices.Sorted(maps.Keys(byStore))
	priced, err := j.inspection.PricedItems(dbCtx, stores)
	if err != nil {
		return err
	}

	var unpriced, moved []string
	var firstLoss, firstMove Move
	for _, store := range slices.Backward(stores) {
		prices := byStore[store]
		text := j.unpricedText(prices, priced[store])
		if text != "" {
			unpriced, firstLoss = slices.Insert(unpriced, 0, text), prices.moved.Losses[0]
		}
		text = j.movedText(prices, priced[store])
		if text != "" {
			moved, firstMove = slices.Insert(moved, 0, text), prices.moved.Largest[0]
		}
	}
	if len(unpriced) > 0 {
		j.raise("unpriced", j.inspection.CauseOf(firstLoss), unpriced...)
	}
	if len(moved) > 0 {
		j.raise("moved", j.inspection.CauseOf(firstMove), moved...)
	}
	return nil
}

func (g Guards) isExtreme(p *storePrices) bool {
	return g.ExtremeFactor > 0 && p.extreme.Steep >= max(1, g.ExtremeMin)
}

// unpricedText says that too many of a store's prices are lost, or is empty.
func (g Guards) unpricedText(p *storePrices, priced int) string {
	lost := p.moved.Lost
	priced = max(priced, lost)
	limit := guard.Limit{Percent: g.UnpricedPercent, Min: g.UnpricedMin}
	if lost <= g.UnpricedMax && !limit.IsExceeded(lost, priced) {
		return ""
	}
	first := p.moved.Losses[0]
	return fmt.Sprintf(
		"it would leave %s priced items on sale at zero or without a price, such as %s in store %s, and the limit is %g%% or %d",
		share(lost, priced), first.ItemID, first.StoreID, g.UnpricedPercent, g.UnpricedMax)
}

// movedText says that too many of a store's prices move steeply, or is empty.
func (g Guards) movedText(p *storePrices, priced int) string {
	describe := func(count int, factor float64) string {
		worst := p.moved.Largest[0]
		return fmt.Sprintf("it would move %s prices by a factor of %g or more, such as item %s from %s to %s in store %s",
			share(count, max(priced, count)), factor, worst.ItemID, worst.Old, worst.New, worst.StoreID)
	}
	limit := guard.Limit{Percent: g.MovedPercent, Min: g.MovedMin}
	switch {
	case limit.IsExceeded(p.moved.Steep, max(priced, p.moved.Steep)):
		return fmt.Sprintf("%s, and the limit is %g%%", describe(p.moved.Steep, g.MovedFactor), g.MovedPercent)
	case g.isExtreme(p):
		return fmt.Sprintf("%s, and the limit is fewer than %d", describe(p.extreme.Steep, g.ExtremeFactor), max(1, g.ExtremeMin))
	}
	return ""
}
