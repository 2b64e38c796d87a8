package price

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/pgtx"
)

// Question asks about an item, by its ID or a barcode. Times are shown in the zone of At.
type Question struct {
	Item string
	// StoreID may be "" for the first store that has the item.
	StoreID      string
	At           time.Time
	PricingGroup *int64
	// WithoutHistory leaves the History out, which takes longer to read than all the rest.
	WithoutHistory bool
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
	// EventName and PricingGroupID are those of the event that gives the price.
	EventName      string `json:"event_name,omitempty"`
	PricingGroupID *int64 `json:"pricing_group_id,omitempty"`
	// ForSale is what a till is told in authorized_for_sale.
	ForSale bool `json:"for_sale"`
	// Promotions and DiscountRules are those that are not over at At.
	Promotions    []ItemPromotion    `json:"promotions,omitempty"`
	DiscountRules []ItemDiscountRule `json:"discount_rules,omitempty"`
	// SharedWith lists the other items that the barcode rings up.
	SharedWith  []string `json:"shared_with,omitempty"`
	OtherStores []string `json:"other_stores,omitempty"`
	History     []Event  `json:"history"`
	// BarcodeOf lists the other items that have this one's ID as a barcode.
	BarcodeOf []OtherItem `json:"barcode_of,omitempty"`
	// Recalled is set if the answer is from the journal. It then lists no Promotions or DiscountRules.
	Recalled bool `json:"recalled,omitempty"`
	// Estimated is set if At is before the first import, so that the answer is from today's data.
	Estimated bool `json:"estimated,omitempty"`
}

// OtherItem is an item that was not asked about, and its price.
type OtherItem struct {
	ItemID string `json:"item_id"`
	Price  Cents  `json:"price"`
}

// Explain answers a question. An item that was never there is ErrNoItem.
func Explain(ctx context.Context, db pgtx.Beginner, q Question) (*Answer, error) {
	items, err := ItemsCalled(ctx, db, dto.StoreID(q.StoreID), q.Item)
	if errors.Is(err, ErrNoItem) {
		return nil, unknownItem(q.Item)
	}
	if err != nil {
		return nil, err
	}
	answer := &Answer{ItemID: items[0], SharedWith: items[1:], StoreID: dto.StoreID(q.StoreID), At: q.At}
	if answer.StoreID == "" {
		if err := answer.chooseStore(ctx, db); err != nil {
			return nil, err
		}
	}
	if err := answer.readPrice(ctx, db, q.PricingGroup); err != nil {
		return nil, err
	}
	if answer.ItemID == q.Item {
		if err := answer.readBarcodeOf(ctx, db, q.PricingGroup); err != nil {
			return nil, err
		}
	}
	return answer, answer.readHistory(ctx, db, q)
}

func (a *Answer) readHistory(ctx context.Context, db pgtx.Beginner, q Question) (err error) {
	if !q.WithoutHistory {
		a.History, err = History(ctx, db, a.ItemID, q.At.Location())
	}
	return err
}

func unknownItem(name string) error {
	return fmt.Errorf("%w, and no such barcode: %q; leading zeros count", ErrNoItem, name)
}

// Conditions on a barcode's row.
const (
	asTyped         = "barcode = @name"
	inOtherSpelling = "barcode = any(store.spellings(@name))"
	inTheStore      = "(@store = '' or store_id in (@store, 'CORP'))"
)

// itemsWithBarcode is a query for the items of the barcodes that meet some conditions.
func itemsWithBarcode(barcodes string, conditions ...string) string {
	return "select distinct item_id from " + barcodes + " b where " + strings.Join(conditions, " and ") + " order by 1"
}

// scanQueries find what a barcode rings up at a store's tills.
var scanQueries = []string{
	itemsWithBarcode("store.barcode", asTyped, inTheStore),
	itemsWithBarcode("store.barcode", inOtherSpelling, inTheStore),
}

// ItemsCalled returns the item with an ID or else those with it as a barcode,
// even if they have been deleted since. A barcode that the store's tills know
// comes before the same one in another store. The store may be "" for any.
func ItemsCalled(ctx context.Context, db pgtx.Beginner, store, name string) ([]string, error) {
	queries := []string{"select item_id from store.item where item_id = @name"}
	queries = append(queries, scanQueries...)
	queries = append(queries,
		itemsWithBarcode("store.barcode", asTyped),
		itemsWithBarcode("store.barcode", inOtherSpelling),
		"select distinct item_id from dimp.journal_item where item_id = @name",
		itemsWithBarcode("dimp.journal_barcode", asTyped),
		itemsWithBarcode("dimp.journal_barcode", inOtherSpelling),
	)
	items, err := firstFound(ctx, db, queries, store, name)
	if err == nil && len(items) == 0 {
		return nil, ErrNoItem
	}
	return items, err
}

// firstFound returns the items of the first query that finds any.
func firstFound(ctx context.Context, db pgtx.Beginner, queries []string, store, name string) (items []string, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		for _, query := range queries {
			rows, _ := tx.Query(ctx, query, pgtx.Once, pgx.NamedArgs{"name": name, "store": store})
			items, err = pgx.CollectRows(rows, pgx.RowTo[string])
			if err != nil || len(items) > 0 {
				return err
			}
		}
		return nil
	})
	return items, err
}

// readBarcodeOf finds the other items that a till rings up if the item's ID is scanned.
func (a *Answer) readBarcodeOf(ctx context.Context, db pgtx.Beginner, pricingGroup *int64) error {
	items, err := firstFound(ctx, db, scanQueries, a.StoreID, a.ItemID)
	if err != nil {
		return err
	}
	for _, item := range items {
		if item == a.ItemID {
			continue
		}
		price, err := Of(ctx, db, a.StoreID, item, a.At, pricingGroup)
		if err != nil {
			return err
		}
		a.BarcodeOf = append(a.BarcodeOf, OtherItem{ItemID: item, Price: price.Amount})
	}
	return nil
}

// BarcodeSentences say which other items have the item's ID as a barcode.
func (a *Answer) BarcodeSentences() (lines []string) {
	for _, other := range a.BarcodeOf {
		lines = append(lines, fmt.Sprintf("%s is also the barcode of item %s, which rings up %s.", a.ItemID, other.ItemID, other.Price))
	}
	return lines
}

// chooseStore takes the first store that has the item, or else CORP.
func (a *Answer) chooseStore(ctx context.Context, db pgtx.Beginner) error {
	stores, err := StoresOf(ctx, db, a.ItemID)
	if err != nil {
		return err
	}
	if len(stores) == 0 {
		a.StoreID = dto.AllStores
		return nil
	}
	a.StoreID = stores[0]
	a.OtherStores = stores[1:]
	return nil
}

// readPrice fills in the price, and what gives it.
func (a *Answer) readPrice(ctx context.Context, db pgtx.Beginner, pricingGroup *int64) error {
	price, err := Of(ctx, db, a.StoreID, a.ItemID, a.At, pricingGroup)
	if errors.Is(err, ErrNoItem) {
		a.Basis = "deleted"
		return nil
	}
	if err != nil {
		return err
	}
	a.Name = price.Name
	a.Price = &price.Amount
	a.Basis = price.Basis
	a.EventID = price.EventID
	a.StartsAt = price.StartsAt
	a.Source = price.Source
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return a.readTerms(ctx, tx, pricingGroup) })
}

// readTerms fills in what else decides what a customer pays.
func (a *Answer) readTerms(ctx context.Context, tx pgx.Tx, pricingGroup *int64) error {
	// Several events can share an ID. The listing's origin and price tell which of them it is.
	query := `
		select i.authorized_for_sale is true, coalesce(event.name, ''), event.pricing_group_id
		from store.item i left join lateral (
			select ` + eventNameOf("e") + ` as name, e.pricing_group_id
			from store.price_basis($1, $2, $3, $4) b
			join store.price_event_item l on (l.kind, l.event_id, l.store_id, l.price) = (b.basis, b.event_id, b.event_store_id, b.price)
			join store.price_event e on ` + sameEvent() + `
			where l.item_id = $2 and (e.pricing_group_id is null or e.pricing_group_id = $4)
			order by (l.source_file, l.source_line) is distinct from (b.source_file, b.source_line) limit 1
		) event on true
		where i.item_id = $2`
	err := tx.QueryRow(ctx, query, a.StoreID, a.ItemID, a.At, pricingGroup).Scan(&a.ForSale, &a.EventName, &a.PricingGroupID)
	if err != nil {
		return err
	}
	a.Promotions, err = promotionsOf(ctx, tx, a.StoreID, a.ItemID, a.At)
	if err != nil {
		return err
	}
	a.DiscountRules, err = discountRulesOf(ctx, tx, a.StoreID, a.ItemID, a.At)
	return err
}

// Sentences say what the price is, and why.
func (a *Answer) Sentences() []string {
	item := "Item " + a.ItemID
	if a.Name != "" {
		item += " (" + a.Name + ")"
	}
	var lines []string
	switch {
	case a.Recalled:
		lines = a.recalledSentences(item)
	case a.Basis == "deleted":
		lines = []string{item + " has been deleted, so no till sells it."}
	case a.Basis == "none":
		lines = []string{fmt.Sprintf("%s has no price in store %s, so a till charges 0.00.", item, a.StoreID)}
	default:
		lines = []string{fmt.Sprintf("%s costs %s in store %s.", item, a.Price, a.StoreID), a.reason()}
	}
	if a.Price != nil && !a.ForSale {
		lines = append(lines, "It is not for sale: its feed has not authorised it, and the tills are told so.")
	}
	if a.Estimated {
		lines = append(lines, a.Caveat()+".")
	}
	if len(a.SharedWith) > 0 {
		lines = append(lines, "The barcode also rings up "+strings.Join(a.SharedWith, ", ")+".")
	}
	lines = append(lines, a.BarcodeSentences()...)
	if len(a.OtherStores) > 0 {
		const format = "It is also in %d more, such as store %s; store_id chooses."
		lines = append(lines, fmt.Sprintf(format, len(a.OtherStores), a.OtherStores[0]))
	}
	return lines
}

// OfferSentences say which promotions and discount rules name the item.
func (a *Answer) OfferSentences() []string {
	var lines []string
	for _, promotion := range a.Promotions {
		lines = append(lines, promotion.sentence(a.At.Location()))
	}
	for _, rule := range a.DiscountRules {
		lines = append(lines, rule.sentence(a.At.Location()))
	}
	if len(a.Promotions) == mostOffers || len(a.DiscountRules) == mostOffers {
		lines = append(lines, fmt.Sprintf("There may be more: only the first %d of each kind are listed.", mostOffers))
	}
	return lines
}

// reason is the sentence that says what gives the price.
func (a *Answer) reason() string {
	reason := "That is its opening price"
	if a.EventID != nil {
		since := a.StartsAt.In(a.At.Location()).Format(time.DateTime)
		reason = fmt.Sprintf("That is by %s %s, in force since %s", asWords(a.Basis), withName(*a.EventID, a.EventName), since)
	}
	if a.PricingGroupID != nil {
		reason += fmt.Sprintf(", only for pricing group %d", *a.PricingGroupID)
	}
	if source := a.Source; source != nil {
		reason += fmt.Sprintf(", from %s %d of %s in import %d (%s)",
			sheet.LineWord(source.File), source.Line, source.File, source.ImportID, source.Bundle)
	}
	return reason + "."
}

// asWords turns a name such as price_change into words.
func asWords(name string) string { return strings.ReplaceAll(name, "_", " ") }
