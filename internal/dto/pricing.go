package dto

// The kinds of PriceEvent.
const (
	PriceChange    = "price_change"
	Promotion      = "promotion"
	Clearance      = "clearance"
	ClearanceReset = "clearance_reset"
)

// EventKey identifies a price event of one kind, or a discount rule. With its
// store omitted it stands for every store that holds the event.
type EventKey struct {
	ID, ComponentID, DetailID Int
	StoreID                   Text
}

// Discount is a percentage, an amount off, or a new price.
type Discount struct {
	Percent, Amount, NewPrice Decimal
	Currency                  Text
}

// PriceEvent is a price change, promotion, clearance or reset in one store.
// If it has Cancellations, they are all that it asks for: its other fields are not stored.
type PriceEvent struct {
	Change
	Kind Text
	EventKey
	StartsAt, EndsAt, ResetsAt                  Time
	PromotionType, PriceCategory, LabelTemplate Text
	Priority, PricingGroupID                    Int
	Discount                                    Discount

	Captions      []Caption
	Items         []PricedItem
	Cancellations []Cancellation
}

// PricedItem is an item's price in an event.
type PricedItem struct {
	ItemID, LabelTemplate Text
	StartsAt              Time
	Price                 Money
}

// Cancellation takes an item out of an event or rule, in one store if it names one.
type Cancellation struct {
	ItemID, StoreID Text
	EffectiveAt     Time
}

// DiscountRule is a deal on several items in one store. If it has Cancellations, they are all that it
// asks for, as with a PriceEvent.
type DiscountRule struct {
	Change
	EventKey
	StartsAt, EndsAt                            Time
	Type, AccountingMethod, Distribution, Scope Text
	SourceCategory, TargetCategory              Text
	TimesPerSale, PricingGroupID                Int
	SourceRepeats                               Flag
	SourceThreshold, SourceLimit                Money
	TargetThreshold, TargetLimit                Money
	SourceList, TargetList                      RuleList
	Discount                                    Discount

	Captions      []Caption
	Sources       []RuleSource
	Thresholds    []RuleThreshold
	Targets       []RuleTarget
	Cancellations []Cancellation
}

// RuleList says how a rule's sources or targets are read.
type RuleList struct {
	Type, Qualifier Text
	Quantity        Int
}

// RuleSource is something that a rule asks a customer to buy.
type RuleSource struct {
	ID       Text
	Quantity Int
	Amount   Money
}

// RuleThreshold is one step of a rule whose discount grows.
type RuleThreshold struct {
	ID       Text
	Quantity Int
	Discount Discount
}

// RuleTarget is something that a rule discounts.
type RuleTarget struct {
	ID       Text
	Quantity Int
}
