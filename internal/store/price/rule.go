package price

import (
	"github.com/dimp/dimp/internal/dto"
)

// A till asks store.price_basis about one item at one moment. Guards ask about
// many items at all moments, in tables that no longer exist, so the rule is
// here too. A property test holds the two together.

// PriceAt returns the fact that gives a store's price at a moment, or nil. The
// facts must be sorted, as those of ReadFacts are.
func (all Facts) PriceAt(store string, at int64) *Fact {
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
	return all.openingPrice(store)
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
	var best *Fact
	for i := range all {
		f := &all[i]
		if f.Kind != dto.Promotion || !f.isInForce(at) || !f.holdsIn(store) || !f.isFor(onClearance) {
			continue
		}
		if (best == nil || f.outranks(best)) && !all.isOverruled(i, at) {
			best = f
		}
	}
	return best
}

// isFor reports whether a promotion applies to an item that is on clearance, or to one that is not.
func (f *Fact) isFor(onClearance bool) bool {
	if onClearance {
		return f.category == "Clearance" || f.category == "Both"
	}
	return f.category == "Regular" || f.category == "Both"
}

// outranks reports whether a promotion has a higher priority than another, or the same and a lower price.
func (f *Fact) outranks(other *Fact) bool {
	if f.priority != other.priority {
		return f.priority > other.priority
	}
	return f.Price < other.Price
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

// openingPrice returns the store row that a store's tills see, if it has a price that is not withdrawn.
func (all Facts) openingPrice(store string) *Fact {
	row := all.Find(openingFact, store)
	if row == nil {
		row = all.Find(openingFact, dto.AllStores)
	}
	if row == nil || !row.Priced || all.Find(withdrawalFact, row.Store) != nil {
		return nil
	}
	return row
}
