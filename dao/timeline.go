package dao

import (
	"cmp"
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/dto"
)

// A till asks store.price_basis about one item at one moment. Guards ask about
// many items at all moments, in tables that no longer exist, so the rule is
// here too. A property test holds the two together.

// Cents is an amount in hundredths.
type Cents int64

func (c Cents) String() string { return decimal.New(int64(c), -2).StringFixed(2) }

// MarshalText makes an amount a JSON string, which no reader will round.
func (c Cents) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (c *Cents) UnmarshalText(text []byte) error {
	d, err := decimal.NewFromString(string(text))
	*c = Cents(d.Shift(2).IntPart())
	return err
}

// Moments are microseconds since 1970.
const (
	never = math.MaxInt64
)

// The kinds of fact besides those of price events.
const (
	itemFact         = "item"
	openingFact      = "opening_price"
	withdrawalFact   = "withdrawal"
	cancellationFact = "cancellation"
)

// fact is a row that bears on an item's price.
type fact struct {
	kind, store  string
	event        [3]int64
	price        Cents
	priced       bool // of an item: whether it is for sale
	began, ended int64
	category     string
	priority     int32
	imported     int64
}

func (f *fact) holdsIn(store string) bool { return f.store == store || f.store == dto.AllStores }

// facts are those of one item.
type facts []fact

func (all facts) find(kind, store string) *fact {
	for i := range all {
		if all[i].kind == kind && all[i].store == store {
			return &all[i]
		}
	}
	return nil
}

// sort puts first the latest start, then a store's own, then the last imported.
func (all facts) sort() {
	chainWide := func(f fact) int {
		if f.store == dto.AllStores {
			return 1
		}
		return 0
	}
	slices.SortFunc(all, func(a, b fact) int {
		return cmp.Or(cmp.Compare(b.began, a.began), chainWide(a)-chainWide(b), cmp.Compare(b.imported, a.imported))
	})
}

// price returns the fact that gives a store's price at a moment, or nil. The
// facts must be sorted.
func (all facts) price(store string, at int64) *fact {
	var regular, clearance, promotion *fact
	reset := int64(math.MinInt64)
	for i := range all {
		switch f := &all[i]; {
		case f.began > at || !f.holdsIn(store):
		case f.kind == dto.PriceChange || f.kind == dto.ClearanceReset:
			if regular = cmp.Or(regular, f); f.kind == dto.ClearanceReset {
				reset = max(reset, f.began)
			}
		case f.kind == dto.Clearance && at < f.ended && f.began >= reset:
			clearance = cmp.Or(clearance, f)
		}
	}
	category := "Regular"
	if clearance != nil {
		category = "Clearance"
	}
	for i := range all {
		f := &all[i]
		if f.kind != dto.Promotion || f.began > at || at >= f.ended || !f.holdsIn(store) || f.category != category && f.category != "Both" || all.overruled(i, at) {
			continue
		}
		if promotion == nil || cmp.Or(cmp.Compare(promotion.priority, f.priority), cmp.Compare(f.price, promotion.price)) < 0 {
			promotion = f
		}
	}
	if f := cmp.Or(promotion, clearance, regular); f != nil {
		return f
	}
	opening := cmp.Or(all.find(openingFact, store), all.find(openingFact, dto.AllStores))
	if opening == nil || !opening.priced || all.find(withdrawalFact, opening.store) != nil {
		return nil
	}
	return opening
}

// overruled reports whether a promotion's listing is cancelled, or followed by another.
func (all facts) overruled(listing int, at int64) bool {
	for i := range all {
		if f := &all[i]; f.event == all[listing].event && f.store == all[listing].store && f.began <= at &&
			(f.kind == cancellationFact || f.kind == dto.Promotion && i < listing) {
			return true
		}
	}
	return false
}

// appendTurns appends the moments after from at which a store's price may change.
func (all facts) appendTurns(turns []int64, store string, from int64) []int64 {
	for i := range all {
		for _, moment := range [...]int64{all[i].began, all[i].ended} {
			if moment > from && moment != never && all[i].holdsIn(store) {
				turns = append(turns, moment)
			}
		}
	}
	return turns
}

// appendStores appends the stores that sell the item, or have a price of their
// own for it.
func (all facts) appendStores(stores []string) []string {
	for i := range all {
		if f := &all[i]; f.kind == openingFact || f.store != dto.AllStores && f.kind != itemFact && f.kind != withdrawalFact {
			stores = append(stores, f.store)
		}
	}
	return stores
}

func distinctStores(stores []string) []string {
	if len(stores) == 0 {
		return append(stores, dto.AllStores)
	}
	slices.Sort(stores)
	return slices.Compact(stores)
}
