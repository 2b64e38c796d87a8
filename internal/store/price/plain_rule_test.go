package price

import "github.com/dimp/dimp/internal/dto"

// plainPriceAt is the price rule at its plainest, for facts in the order of latestFirst.
// It reads all of them for each moment, and is the reference for a Sweep.
func (all Facts) plainPriceAt(store string, at int64) *Fact {
	regular, clearance := all.unpromotedAt(store, at)
	promotion := all.promotionAt(store, at, clearance != nil)
	switch {
	case promotion != nil:
		return promotion
	case clearance != nil:
		return clearance
	case regular != nil:
		return regular
	}
	return all.plainOpeningPrice(store)
}

// unpromotedAt returns the latest price change or reset, and the latest
// clearance that has neither ended nor been reset. Either may be nil.
func (all Facts) unpromotedAt(store string, at int64) (regular, clearance *Fact) {
	lastReset := int64(always)
	for i := range all {
		f := &all[i]
		if f.began > at || !f.holdsIn(store) {
			continue
		}
		if f.Kind == dto.ClearanceReset {
			lastReset = max(lastReset, f.began)
		}
		if regular == nil && (f.Kind == dto.PriceChange || f.Kind == dto.ClearanceReset) {
			regular = f
		}
		if clearance == nil && f.Kind == dto.Clearance && at < f.ended && f.began >= lastReset {
			clearance = f
		}
	}
	return regular, clearance
}

// promotionAt returns the best promotion in force, or nil.
func (all Facts) promotionAt(store string, at int64, onClearance bool) *Fact {
	category := "Regular"
	if onClearance {
		category = "Clearance"
	}
	var best *Fact
	for i := range all {
		f := &all[i]
		if f.Kind != dto.Promotion || f.began > at || at >= f.ended || !f.holdsIn(store) {
			continue
		}
		if f.category != category && f.category != "Both" || all.isOverruled(i, at) {
			continue
		}
		if best == nil || f.priority > best.priority || f.priority == best.priority && f.Price < best.Price {
			best = f
		}
	}
	return best
}

// isOverruled reports whether a listing in a promotion is cancelled, or followed by another in the same one.
func (all Facts) isOverruled(listing int, at int64) bool {
	for i := range all {
		f := &all[i]
		if f.Event != all[listing].Event || f.Store != all[listing].Store || f.began > at {
			continue
		}
		if f.Kind == cancellationFact || f.Kind == dto.Promotion && i < listing {
			return true
		}
	}
	return false
}

// plainOpeningPrice returns the store row that a store's tills see, if it has a price that is not withdrawn.
func (all Facts) plainOpeningPrice(store string) *Fact {
	row := all.plainFind(openingFact, store)
	if row == nil {
		row = all.plainFind(openingFact, dto.AllStores)
	}
	if row == nil || !row.Priced || all.plainFind(withdrawalFact, row.Store) != nil {
		return nil
	}
	return row
}

func (all Facts) plainFind(kind, store string) *Fact {
	for i := range all {
		if all[i].Kind == kind && all[i].Store == store {
			return &all[i]
		}
	}
	return nil
}
