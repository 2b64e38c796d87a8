package price

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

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

// Facts are those of one item. ReadFacts sorts them by group, then by store, then
// with the latest first, so that a question about one store need not read the
// facts of a thousand others. The methods rely on that order.
type Facts []Fact

// The groups of facts.
const (
	itemGroup = iota
	openingGroup
	withdrawalGroup
	eventGroup // listings and cancellations
)

func groupOf(kind string) int {
	switch kind {
	case ItemFact:
		return itemGroup
	case openingFact:
		return openingGroup
	case withdrawalFact:
		return withdrawalGroup
	}
	return eventGroup
}

// comparePlace says whether a fact is sorted before those of a group and store, among them, or after.
func (f *Fact) comparePlace(group int, store string) int {
	own := groupOf(f.Kind)
	if own != group {
		return cmp.Compare(own, group)
	}
	return strings.Compare(f.Store, store)
}

// latestFirst orders by the latest start, then a store's own before CORP's, then the last imported.
func latestFirst(a, b *Fact) int {
	switch {
	case a.began != b.began:
		return cmp.Compare(b.began, a.began)
	case a.Store != dto.AllStores && b.Store == dto.AllStores:
		return -1
	case a.Store == dto.AllStores && b.Store != dto.AllStores:
		return 1
	}
	return cmp.Compare(b.imported, a.imported)
}

func (all Facts) sort() {
	slices.SortFunc(all, func(a, b Fact) int {
		order := a.comparePlace(groupOf(b.Kind), b.Store)
		if order != 0 {
			return order
		}
		return latestFirst(&a, &b)
	})
}

// startingAt returns the facts of a group and store, and all that are sorted after them.
func (all Facts) startingAt(group int, store string) Facts {
	first := sort.Search(len(all), func(i int) bool { return all[i].comparePlace(group, store) >= 0 })
	return all[first:]
}

// inGroup returns the facts of a group that name a store.
func (all Facts) inGroup(group int, store string) Facts {
	rest := all.startingAt(group, store)
	count := 0
	for count < len(rest) && rest[count].comparePlace(group, store) == 0 {
		count++
	}
	return rest[:count]
}

// Find returns the first fact of a kind in a store, or nil.
func (all Facts) Find(kind, store string) *Fact {
	group := all.inGroup(groupOf(kind), store)
	for i := range group {
		if group[i].Kind == kind {
			return &group[i]
		}
	}
	return nil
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
	rest := all.startingAt(openingGroup, "")
	hasRows := len(rest) > 0 && rest[0].Kind == openingFact
	return !hasRows || all.isStockedIn(store)
}

// Lacking returns a copy of the facts without those of some kinds.
func (all Facts) Lacking(kinds ...string) Facts {
	return slices.DeleteFunc(slices.Clone(all), func(f Fact) bool { return slices.Contains(kinds, f.Kind) })
}
