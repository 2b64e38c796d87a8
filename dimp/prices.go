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

// add counts the moves of one item, and keeps at most so many examples of each kind.
func (c *moveCount) add(moves []price.Move, steepFactor float64, examples int) {
	if moves[0].Added {
		return
	}
	c.changed++
	loss := slices.IndexFunc(moves, losesPrice)
	if loss >= 0 {
		c.lost++
		if len(c.losses) < examples {
			c.losses = append(c.losses, moves[loss])
		}
	}
	largest := largestMove(moves)
	if largest == nil {
		return
	}
	if price.IsSteep(*largest.Old, *largest.New, steepFactor) {
		c.steep++
	}
	at := sort.Search(len(c.largest), func(i int) bool { return moveFactor(c.largest[i]) < moveFactor(*largest) })
	c.largest = slices.Insert(c.largest, at, *largest)
	c.largest = c.largest[:min(len(c.largest), examples)]
}

// losesPrice reports whether a move leaves an item that had a price on sale at zero, or without one.
func losesPrice(m price.Move) bool {
	old, now := m.Amounts()
	return old != 0 && now == 0 && m.ForSale
}

// largestMove returns the largest of the moves from one price to another, or nil if there is none.
func largestMove(moves []price.Move) *price.Move {
	var largest *price.Move
	for i, m := range moves {
		old, now := m.Amounts()
		if old == 0 || now == 0 {
			continue
		}
		if largest == nil || moveFactor(m) > moveFactor(*largest) {
			largest = &moves[i]
		}
	}
	return largest
}

// moveFactor returns the factor by which a price moves, up or down: 2 for a doubling
// and for a halving. A change of sign is larger than any other move.
func moveFactor(m price.Move) float64 {
	ratio := float64(*m.New) / float64(*m.Old)
	if ratio > 0 {
		return max(ratio, 1/ratio)
	}
	return math.Inf(1)
}

// surveyPrices counts all the moves of some work, for a Preview.
func surveyPrices(dbCtx context.Context, in pgtx.Beginner, work history.Work, steepFactor float64, examples int) (moveCount, error) {
	var count moveCount
	err := price.Moves(dbCtx, in, work, time.Now().Truncate(time.Second), func(moves []price.Move) error {
		count.add(moves, steepFactor, examples)
		return nil
	})
	return count, err
}

// storePrices counts one store's moves twice: by the guards' MovedFactor, and by their ExtremeFactor.
type storePrices struct{ moved, extreme moveCount }

// storesAtRisk counts the moves in each store, and returns the stores that have enough
// of them for an alarm. Whether there is one also depends on how many prices the store has.
func (j *judgement) storesAtRisk(dbCtx context.Context) (map[string]*storePrices, error) {
	// These are the fewest lost prices, and the fewest moves of any kind, that can raise an alarm.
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
		byStore[store].moved.add(moves, j.MovedFactor, 1)
		byStore[store].extreme.add(moves, j.ExtremeFactor, 1)
	})
	maps.DeleteFunc(byStore, func(_ string, p *storePrices) bool {
		return p.moved.lost < leastLost && p.moved.steep < max(1, j.MovedMin) && !j.isExtreme(p)
	})
	return byStore, err
}

// checkPrices raises an alarm if too many of any store's prices are lost, or move steeply.
func (j *judgement) checkPrices(dbCtx context.Context) error {
	// Counting a store's priced items reads whole tables, so it is done only for the stores at risk.
	byStore, err := j.storesAtRisk(dbCtx)
	if err != nil {
		return err
	}
	if len(byStore) == 0 {
		return nil
	}
	stores := slices.Sorted(maps.Keys(byStore))
	priced, err := j.inspection.PricedItems(dbCtx, stores)
	if err != nil {
		return err
	}

	var unpriced, moved []string
	var losses, moves []price.Move // an example for each text
	for _, store := range stores {
		prices := byStore[store]
		text := j.unpricedText(prices, priced[store])
		if text != "" {
			unpriced = append(unpriced, text)
			losses = append(losses, prices.moved.losses[0])
		}
		text = j.movedText(prices, priced[store])
		if text != "" {
			moved = append(moved, text)
			moves = append(moves, prices.moved.largest[0])
		}
	}
	if len(unpriced) > 0 {
		j.raise("unpriced", j.inspection.CauseOf(losses[0]), unpriced...)
	}
	if len(moved) > 0 {
		j.raise("moved", j.inspection.CauseOf(moves[0]), moved...)
	}
	return nil
}

// isExtreme reports whether too many of a store's prices move by the ExtremeFactor.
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
