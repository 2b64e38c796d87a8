package price

import (
	"container/heap"
	"slices"

	"github.com/dimp/dimp/internal/dto"
)

// A till asks store.price_basis about one item at one moment. Guards ask about
// many items at all moments, in tables that no longer exist, so the rule is
// here too. A property test holds the two together.

// Step is what gives a store's price from a moment until the next step.
type Step struct {
	From int64
	// Charged gives the price, and Unpromoted would if there were no promotions. Each is nil if nothing does.
	Charged, Unpromoted *Fact
}

// Sweep applies the price rule to one item in one store, going forward in time.
// It takes up each listing once and drops it once, so that n listings cost
// n log n however they overlap. The zero value is ready for use, and using it
// again spares allocations.
type Sweep struct {
	// pending are the listings that have not begun, the next at the end.
	pending []listing
	// regular is the latest price change or reset, or else the opening price.
	regular   *Fact
	lastReset int64
	// clearances have the latest at the end. Here and among the promotions, one
	// that has ended is dropped only once it would give the price.
	clearances []listing
	// The promotions for an item that is not on clearance, and for one that is.
	onRegular, onClearance promotionHeap

	steps []Step
}

// listing is a Fact of a price event.
type listing struct {
	*Fact
	// until is when it ends, is cancelled, or gives way to the next listing in its promotion.
	until int64
	// age is its place in the order of latestFirst.
	age int
}

// PriceAt returns the fact that gives a store's price at a moment, or nil.
func (all Facts) PriceAt(store string, at int64) *Fact {
	if len(all.inGroup(eventGroup, store))+len(all.inGroup(eventGroup, dto.AllStores)) == 0 {
		return all.openingPrice(store)
	}
	var s Sweep
	s.start(all, store)
	return s.advanceTo(at).Charged
}

// Steps returns a store's price at a moment, and each change after it. They are good until the next call.
func (s *Sweep) Steps(all Facts, store string, from int64) []Step {
	s.start(all, store)
	last := s.advanceTo(from)
	s.steps = append(s.steps[:0], last)
	for at := s.nextTurn(); at != Never; at = s.nextTurn() {
		step := s.advanceTo(at)
		if step.Charged != last.Charged || step.Unpromoted != last.Unpromoted {
			s.steps = append(s.steps, step)
		}
		last = step
	}
	return s.steps
}

// start goes back to before the first listing.
func (s *Sweep) start(all Facts, store string) {
	s.regular = all.openingPrice(store)
	s.lastReset = always
	s.clearances = s.clearances[:0]
	s.onRegular = s.onRegular[:0]
	s.onClearance = s.onClearance[:0]

	s.pending = appendListings(s.pending[:0], all.inGroup(eventGroup, dto.AllStores))
	if store != dto.AllStores {
		s.pending = appendListings(s.pending, all.inGroup(eventGroup, store))
	}
	slices.SortStableFunc(s.pending, func(a, b listing) int { return latestFirst(a.Fact, b.Fact) })
	for i := range s.pending {
		s.pending[i].age = i
	}
}

// appendListings appends the listings among one store's facts of price events, which have the latest first.
func appendListings(listings []listing, facts Facts) []listing {
	// By promotion, the earliest start of a cancellation, or of a listing that has been appended.
	overruled := map[[3]int64]int64{}
	overrule := func(f *Fact) {
		earliest, known := overruled[f.Event]
		if !known || f.began < earliest {
			overruled[f.Event] = f.began
		}
	}
	for i := range facts {
		if facts[i].Kind == cancellationFact {
			overrule(&facts[i])
		}
	}
	for i := range facts {
		f := &facts[i]
		if f.Kind == cancellationFact {
			continue
		}
		l := listing{Fact: f, until: f.ended}
		if f.Kind == dto.Promotion {
			if at, known := overruled[f.Event]; known {
				l.until = min(l.until, at)
			}
			overrule(f)
		}
		listings = append(listings, l)
	}
	return listings
}

// advanceTo returns the price at a moment, which must not be before the last one.
func (s *Sweep) advanceTo(at int64) Step {
	for len(s.pending) > 0 && lastOf(s.pending).began <= at {
		s.begin(lastOf(s.pending))
		s.pending = s.pending[:len(s.pending)-1]
	}
	s.dropEnded(at)

	step := Step{From: at, Unpromoted: s.regular}
	promotions := s.onRegular
	if len(s.clearances) > 0 {
		step.Unpromoted = lastOf(s.clearances).Fact
		promotions = s.onClearance
	}
	step.Charged = step.Unpromoted
	if len(promotions) > 0 {
		step.Charged = promotions[0].Fact
	}
	return step
}

func (s *Sweep) begin(l listing) {
	switch l.Kind {
	case dto.PriceChange:
		s.regular = l.Fact
	case dto.ClearanceReset:
		s.regular = l.Fact
		s.lastReset = l.began
	case dto.Clearance:
		s.clearances = append(s.clearances, l)
	case dto.Promotion:
		if l.category == "Regular" || l.category == "Both" {
			heap.Push(&s.onRegular, l)
		}
		if l.category == "Clearance" || l.category == "Both" {
			heap.Push(&s.onClearance, l)
		}
	}
}

// dropEnded drops listings until the latest clearance and the best promotions are in force.
func (s *Sweep) dropEnded(at int64) {
	for len(s.clearances) > 0 {
		latest := lastOf(s.clearances)
		if at < latest.until && latest.began >= s.lastReset {
			break
		}
		s.clearances = s.clearances[:len(s.clearances)-1]
	}
	s.onRegular.dropEnded(at)
	s.onClearance.dropEnded(at)
}

// nextTurn returns the next moment at which the price may change, or Never.
func (s *Sweep) nextTurn() int64 {
	next := int64(Never)
	if len(s.pending) > 0 {
		next = lastOf(s.pending).began
	}
	if len(s.clearances) > 0 {
		next = min(next, lastOf(s.clearances).until)
	}
	if len(s.onRegular) > 0 {
		next = min(next, s.onRegular[0].until)
	}
	if len(s.onClearance) > 0 {
		next = min(next, s.onClearance[0].until)
	}
	return next
}

func lastOf(listings []listing) listing { return listings[len(listings)-1] }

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

// promotionHeap has the best promotion first: by the highest priority, then the lowest price, then the latest.
type promotionHeap []listing

func (h *promotionHeap) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	switch {
	case a.priority != b.priority:
		return a.priority > b.priority
	case a.Price != b.Price:
		return a.Price < b.Price
	}
	return a.age < b.age
}

func (h *promotionHeap) Len() int      { return len(*h) }
func (h *promotionHeap) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *promotionHeap) Push(l any)    { *h = append(*h, l.(listing)) }

func (h *promotionHeap) Pop() any {
	last := lastOf(*h)
	*h = (*h)[:len(*h)-1]
	return last
}

func (h *promotionHeap) dropEnded(at int64) {
	for len(*h) > 0 && (*h)[0].until <= at {
		heap.Pop(h)
	}
}
