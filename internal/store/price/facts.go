package price

import (
	"cmp"
	"math"
	"slices"

	"github.com/dimp/dimp/internal/dto"
)

// Never is later than any moment. Moments are microseconds since 1970.
const Never = math.MaxInt64

// always is earlier than any moment.
const always = math.MinInt64

// The kinds of fact besides a listing, whose kind is that of its price event.
const (
	ItemFact         = "item"
	openingFact      = "opening_price" // a store row, with or without a price
	withdrawalFact   = "withdrawal"    // of an opening price
	cancellationFact = "cancellation"  // of a listing in a promotion
)

// Fact is a row that bears on an item's price. Most are listings: the item's
// price in one price event.
type Fact struct {
	Kind, Store string
	// Event is the price event's ID, component and detail.
	Event [3]int64
	Price Cents
	// Priced says whether there is a Price. Of an ItemFact it says whether the item is for sale.
	Priced bool
	// The fact is in force from began until just before ended.
	began, ended int64
	// category says whether a promotion is for a Regular price, a Clearance price or Both.
	category string
	priority int32
	// imported is greater for a listing that came later. It settles ties.
	imported int64
}

func (f *Fact) holdsIn(store string) bool { return f.Store == store || f.Store == dto.AllStores }

func (f *Fact) isInForce(at int64) bool { return f.began <= at && at < f.ended }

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
	slices.SortFunc(all, func(a, b Fact) int {
		switch {
		case a.began != b.began:
			return cmp.Compare(b.began, a.began)
		case a.Store != dto.AllStores && b.Store == dto.AllStores:
			return -1
		case a.Store == dto.AllStores && b.Store != dto.AllStores:
			return 1
		}
		return cmp.Compare(b.imported, a.imported)
	})
}

// AppendTurns appends the turns after from: the moments at which a store's price may change.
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
		f := &all[i]
		isOwnPrice := f.Store != dto.AllStores && f.Kind != ItemFact && f.Kind != withdrawalFact
		if f.Kind == openingFact || isOwnPrice {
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
