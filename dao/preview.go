package dao

import (
	"time"

	"github.com/dimp/dimp/internal/store/price"
)

// These are the parts of a dimp.Preview. The packages of internal/store work with
// types of their own, and dimp.Plan converts those to these.

// Changes counts what became of one import type's records. A price event is a
// record in each of its stores.
type Changes struct {
	Type    string `json:"type"`
	Before  int    `json:"before"`
	Added   int    `json:"added"`
	Changed int    `json:"changed"`
	Removed int    `json:"removed"`
	// Emptied is set if there were records and none is left. For the type Item it
	// is enough that no item is left.
	Emptied bool `json:"-"`
}

// Cents is an amount in hundredths.
type Cents int64

// String returns the amount with two decimals.
func (c Cents) String() string { return price.Cents(c).String() }

// MarshalText makes an amount a JSON string, which no reader will round.
func (c Cents) MarshalText() ([]byte, error) { return price.Cents(c).MarshalText() }

// UnmarshalText reads what MarshalText wrote.
func (c *Cents) UnmarshalText(text []byte) error { return (*price.Cents)(c).UnmarshalText(text) }

// Move is a change in what a store's tills charge for an item, from a moment on.
// Old or New is nil where there is no price.
type Move struct {
	ItemID  string    `json:"item_id"`
	StoreID string    `json:"store_id"`
	From    time.Time `json:"from"`
	Old     *Cents    `json:"old"`
	New     *Cents    `json:"new"`
	// Added marks a new item, and ForSale one that tills will sell.
	Added   bool `json:"-"`
	ForSale bool `json:"-"`
}

// Amounts returns the prices as a till charges them, with 0 for none.
func (m Move) Amounts() (old, now Cents) {
	if m.Old != nil {
		old = *m.Old
	}
	if m.New != nil {
		now = *m.New
	}
	return old, now
}

// Finding is one kind of fault in the master data.
type Finding struct {
	Kind     string    `json:"kind"`
	What     string    `json:"what"`
	Count    int       `json:"count"`
	Examples []Example `json:"examples"`
}

// Example is a record at fault, and the value that is the matter.
type Example struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}
