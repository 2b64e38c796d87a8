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

// moveCount counts the items whose price moves, and keeps some moves as examples.
// Its fields mean what those of Prices do.
type moveCount struct {
	changed, steep, lost int
	largest, losses      []price.Move
}

// count adds the moves of one item, and keeps some as examples.
func (p *moveCount) count(moves []price.Move, steepFactor float64, examples int) {
	if moves[0].Added {
		return
	}
	p.changed++
	var largest *price.Move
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
			p.lost++
			if len(p.losses) < examples {
				p.losses = append(p.losses, m)
			}
		}
	}
	if largest == nil {
		return
	}
	if price.IsSteep(*largest.Old, *largest.New, steepFactor) {
		p.steep++
	}
	at := sort.Search(len(p.largest), func(i int) bool { return size(p.largest[i]) < size(*largest) })
	p.largest = slices.Insert(p.largest, at, *largest)
	p.largest = p.largest[:min(len(p.largest), examples)]
}

// size makes a halving as large as a doubling.
func size(m price.Move) float64 {
	if ratio := float64(*m.New) / float64(*m.Old); ratio > 0 {
		return max(ratio, 1/ratio)
	}
	return math.Inf(1)
}

// surveyPrices counts all the moves of some work, for a Preview.
func surveyPrices(dbCtx context.Context, in pgtx.Beginner, work history.Work, steepFactor float64, examples int) (moveCount, error) {
	p := moveCount{}
	err := price.Moves(dbCtx, in, work, time.Now().Truncate(time.Second), func(moves []price.Move) error {
		p.count(moves, steepFactor, examples)
		return nil
	})

	return p, err
}

// storePrices counts one store's moves twice, by each of the two factors.
type storePrices struct{ moved, extreme moveCount }

func (j *judgement) checkPrices(dbCtx context.Context) error {
	leastLost := max(1, min(j.UnpricedMin, j.UnpricedMax+1))
	least := min(leastLost, j.MovedMin)
	if j.ExtremeFactor > 0 {
		least = min(least, j.ExtremeMin)
	}
	byStore := map[string]*storePrices{}
	err := j.inspection.RiskyMoves(dbCtx, least, func(moves []price.Move) {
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
		return p.moved.lost < leastLost && p.moved.steep < max(1, j.MovedMin) && !j.isExtreme(p)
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
	var firstLoss, firstMove price.Move
	for _, store := range slices.Backward(stores) {
		prices := byStore[store]
		text := j.unpricedText(prices, priced[store])
		if text != "" {
			unpriced, firstLoss = slices.Insert(unpriced, 0, text), prices.moved.losses[0]
		}
		text = j.movedText(prices, priced[store])
		if text != "" {
			moved, firstMove = slices.Insert(moved, 0, text), prices.moved.largest[0]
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
	return g.ExtremeFactor > 0 && p.extreme.steep >= max(1, g.ExtremeMin)
}

// unpricedText says that too many of a store's prices are lost, or is empty.
func (g Guards) unpricedText(p *storePrices, priced int) string {
	lost := p.moved.lost
	priced = max(priced, lost)
	limit := guard.Limit{Percent: g.UnpricedPercent, Min: g.UnpricedMin}
	if lost <= g.UnpricedMax && !limit.IsExceeded(lost, priced) {
		return ""
	}
	first := p.moved.losses[0]
	return fmt.Sprintf(
		"it would leave %s priced items on sale at zero or without a price, such as %s in store %s, and the limit is %g%% or %d",
		share(lost, priced), first.ItemID, first.StoreID, g.UnpricedPercent, g.UnpricedMax)
}

// movedText says that too many of a store's prices move steeply, or is empty.
func (g Guards) movedText(p *storePrices, priced int) string {
	describe := func(count int, factor float64) string {
		worst := p.moved.largest[0]
		return fmt.Sprintf("it would move %s prices by a factor of %g or more, such as item %s from %s to %s in store %s",
			share(count, max(priced, count)), factor, worst.ItemID, worst.Old, worst.New, worst.StoreID)
	}
	limit := guard.Limit{Percent: g.MovedPercent, Min: g.MovedMin}
	switch {
	case limit.IsExceeded(p.moved.steep, max(priced, p.moved.steep)):
		return fmt.Sprintf("%s, and the limit is %g%%", describe(p.moved.steep, g.MovedFactor), g.MovedPercent)
	case g.isExtreme(p):
		return fmt.Sprintf("%s, and the limit is fewer than %d", describe(p.extreme.steep, g.ExtremeFactor), max(1, g.ExtremeMin))
	}
	return ""
}
