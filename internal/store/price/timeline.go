package price

import (
	"cmp"
	"math"
	"slices"

	"github.com/dimp/dimp/internal/dto"
)

// A till asks store.price_basis about one item at one moment. Guards ask about
// many items at all moments, in tables that no longer exist, so the rule is
// here too. A property test holds the two together.

// Never is later than any moment. Moments are microseconds since 1970.
const Never = math.MaxInt64

// The kinds of fact besides those of price events.
const (
	ItemFact         = "item"
	openingFact      = "opening_price"
	withdrawalFact   = "withdrawal"
	cancellationFact = "cancellation"
)

// Fact is a row that bears on an item's price.
type Fact struct {
	Kind, Store  string
	Event        [3]int64
	Price        Cents
	Priced       bool // of an item: whether it is for sale
	began, ended int64
	category     string
	priority     int32
	imported     int64
}

func (f *Fact) holdsIn(store string) bool { return f.Store == store || f.Store == dto.AllStores }

// Facts are those of one item.
type Facts []Fact

// Find returns the first fact of a kind in a store, or nil.
func (all Facts) Find(kind, store string) *Fact {
	for i := range all {
		if all[i].Kind == kind && all[i].Store == store {
			return &all[i]
		}
	}
	return nil
}

// sort puts first the latest start, then a store's own, then the last imported.
func (all Facts) sort() {
	chainWide := func(f Fact) int {
		if f.Store == dto.AllStores {
			return 1
		}
		return 0
	}
	slices.SortFunc(all, func(a, b Fact) int {
		return cmp.Or(cmp.Compare(b.began, a.began), chainWide(a)-chainWide(b), cmp.Compare(b.imported, a.imported))
	})
}

// PriceAt returns the fact that gives a store's price at a moment, or nil. The
// facts must be sorted.
func (all Facts) PriceAt(store string, at int64) *Fact {
	var regular, clearance, promotion *Fact
	reset := int64(math.MinInt64)
	for i := range all {
		switch f := &all[i]; {
		case f.began > at || !f.holdsIn(store):
		case f.Kind == dto.PriceChange || f.Kind == dto.ClearanceReset:
			if regular = cmp.Or(regular, f); f.Kind == dto.ClearanceReset {
				reset = max(reset, f.began)
			}
		case f.Kind == dto.Clearance && at < f.ended && f.began >= reset:
			clearance = cmp.Or(clearance, f)
		}
	}
	category := "Regular"
	if clearance != nil {
		category = "Clearance"
	}
	for i := range all {
		f := &all[i]
		if f.Kind != dto.Promotion || f.began > at || at >= f.ended || !f.holdsIn(store) || f.category != category && f.category != "Both" || all.overruled(i, at) {
			continue
		}
		if promotion == nil || cmp.Or(cmp.Compare(promotion.priority, f.priority), cmp.Compare(f.Price, promotion.Price)) < 0 {
			promotion = f
		}
	}
	if f := cmp.Or(promotion, clearance, regular); f != nil {
		return f
	}
	opening := cmp.Or(all.Find(openingFact, store), all.Find(openingFact, dto.AllStores))
	if opening == nil || !opening.Priced || all.Find(withdrawalFact, opening.Store) != nil {
		return nil
	}
	return opening
}

// overruled reports whether a promotion's listing is cancelled, or followed by another.
func (all Facts) overruled(listing int, at int64) bool {
	for i := range all {
		if f := &all[i]; f.Event == all[listing].Event && f.Store == all[listing].Store && f.began <= at &&
			(f.Kind == cancellationFact || f.Kind == dto.Promotion && i < listing) {
			return true
		}
	}
	return false
}

// AppendTurns appends the moments after from at which a store's price may change.
func (all Facts) AppendTurns(turns []int64, store string, from int64) []int64 {
	for i := range all {
		for _, moment := range [...]int64{all[i].began, all[i].ended} {
			if moment > from && moment != Never && all[i].holdsIn(store) {
				turns = append(turns, moment)
			}
		}
	}
	return turns
}

// AppendStores appends the stores that sell the item, or have a price of their
// own for it.
func (all Facts) AppendStores(stores []string) []string {
	for i := range all {
		if f := &all[i]; f.Kind == openingFact || f.Store != dto.AllStores && f.Kind != ItemFact && f.Kind != withdrawalFact {
			stores = append(stores, f.Store)
		}
	}
	return stores
}

// DistinctStores sorts stores and drops repeats. For none it returns CORP.
func DistinctStores(stores []string) []string {
	if len(stores) == 0 {
		return append(stores, dto.AllStores)
	}
	slices.Sort(stores)
	return slices.Compact(stores)
}

// IsOnSaleIn reports whether a store's tills sell the item.
func (all Facts) IsOnSaleIn(store string) bool {
	item := all.Find(ItemFact, "")
	return item != nil && item.Priced && all.isStockedIn(store)
}

// isStockedIn reports whether the item has a store row that a store's tills see.
func (all Facts) isStockedIn(store string) bool {
	return all.Find(openingFact, store) != nil || all.Find(openingFact, dto.AllStores) != nil
}

// HasPriceFor reports whether the item's price matters to a store. That of an
// item with no store row at all matters to each.
func (all Facts) HasPriceFor(store string) bool {
	hasRows := slices.ContainsFunc(all, func(f Fact) bool { return f.Kind == openingFact })
	return !hasRows || all.isStockedIn(store)
}

// Lacking returns a copy of the facts without those of some kinds.
func (all Facts) Lacking(kinds ...string) Facts {
	return slices.DeleteFunc(slices.Clone(all), func(f Fact) bool { return slices.Contains(kinds, f.Kind) })
}
