package price

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/store/pgtx"

	"github.com/dimp/dimp/internal/dto"
)

// Question asks about an item, by its ID or a barcode. Times are shown in the zone of At.
type Question struct {
	Item string
	// StoreID may be "" for the first store that has the item.
	StoreID      string
	At           time.Time
	PricingGroup *int64
}

// Answer is a price, what gives it, and what has happened to the item.
type Answer struct {
	ItemID  string    `json:"item_id"`
	Name    string    `json:"name"`
	StoreID string    `json:"store_id"`
	At      time.Time `json:"at"`
	// Price is nil, and Basis deleted, if the item is no longer there.
	Price    *Cents     `json:"price"`
	Basis    string     `json:"basis"`
	EventID  *int64     `json:"event_id,omitempty"`
	StartsAt *time.Time `json:"starts_at,omitempty"`
	Source   *Source    `json:"source,omitempty"`
	// SharedWith lists the other items that the barcode rings up.
	SharedWith  []string `json:"shared_with,omitempty"`
	OtherStores []string `json:"other_stores,omitempty"`
	History     []Event  `json:"history"`
}

// Explain answers a question. An item that was never there is ErrNoItem.
func Explain(ctx context.Context, db pgtx.Beginner, q Question) (*Answer, error) {
	items, err := ItemsCalled(ctx, db, q.Item)
	if errors.Is(err, ErrNoItem) {
		return nil, fmt.Errorf("%w, and no such barcode: %q; leading zeros count", err, q.Item)
	} else if err != nil {
		return nil, err
	}
	a := &Answer{ItemID: items[0], SharedWith: items[1:], StoreID: dto.StoreID(q.StoreID), At: q.At, Basis: "deleted"}
	if a.StoreID == "" {
		stores, err := StoresOf(ctx, db, a.ItemID)
		if err != nil {
			return nil, err
		}
		if a.StoreID = dto.AllStores; len(stores) > 0 {
			a.StoreID, a.OtherStores = stores[0], stores[1:]
		}
	}
	if p, err := Of(ctx, db, a.StoreID, a.ItemID, q.At, q.PricingGroup); err == nil {
		a.Name, a.Price, a.Basis, a.EventID, a.StartsAt, a.Source = p.Name, &p.Amount, p.Basis, p.EventID, p.StartsAt, p.Source
	} else if !errors.Is(err, ErrNoItem) {
		return nil, err
	}
	a.History, err = History(ctx, db, a.ItemID, q.At.Location())
	return a, err
}

// Sentences say what the price is, and why.
func (a *Answer) Sentences() []string {
	item := "Item " + a.ItemID
	if a.Name != "" {
		item += " (" + a.Name + ")"
	}
	var lines []string
	switch a.Basis {
	case "deleted":
		lines = []string{item + " has been deleted, so no till sells it."}
	case "none":
		lines = []string{fmt.Sprintf("%s has no price in store %s, so a till charges 0.00.", item, a.StoreID)}
	default:
		rule := "That is its opening price"
		if a.EventID != nil {
			rule = fmt.Sprintf("That is by %s %d, in force since %s", words(a.Basis), *a.EventID, a.StartsAt.In(a.At.Location()).Format(time.DateTime))
		}
		if s := a.Source; s != nil {
			rule += fmt.Sprintf(", from line %d of %s in import %d (%s)", s.Line, s.File, s.ImportID, s.Bundle)
		}
		lines = []string{fmt.Sprintf("%s costs %s in store %s.", item, a.Price, a.StoreID), rule + "."}
	}
	if len(a.SharedWith) > 0 {
		lines = append(lines, "The barcode also rings up "+strings.Join(a.SharedWith, ", ")+".")
	}
	if len(a.OtherStores) > 0 {
		lines = append(lines, fmt.Sprintf("It is also in %d more, such as store %s; store_id chooses.", len(a.OtherStores), a.OtherStores[0]))
	}
	return lines
}

// notable are the columns worth naming when a whole row comes or goes.
var notable = []string{"cost", "name", "opening_price", "price", "starts_at", "ends_at", "resets_at", "effective_at"}

// Describe puts an event in a line.
func Describe(e Event) string {
	shown := func(value *string) string {
		if value == nil {
			return "none"
		}
		return *value
	}
	var parts []string
	for _, v := range e.Values {
		switch {
		case e.Action == "changed":
			parts = append(parts, fmt.Sprintf("%s %s → %s", words(v.Column), shown(v.Old), shown(v.New)))
		case !slices.Contains(notable, v.Column):
		case v.New != nil:
			parts = append(parts, words(v.Column)+" "+*v.New)
		default:
			parts = append(parts, words(v.Column)+" was "+*v.Old)
		}
	}
	if parts == nil {
		return e.What + " " + e.Action
	}
	return e.What + " " + e.Action + ": " + strings.Join(parts, ", ")
}

func words(name string) string { return strings.ReplaceAll(name, "_", " ") }
