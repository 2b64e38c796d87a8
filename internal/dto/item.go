package dto

// Code is an entry of a list that has only a key and captions.
type Code struct {
	Change
	Code     Text
	Captions []Caption
}

// The lists of an Item file that are plain codes.
type (
	Color          Code
	Style          Code
	Manufacturer   Code
	Classification Code
)

// Size is an entry of the size list.
type Size struct {
	Change
	Code, ActualCode, TableCode Text
	Texts                       []SizeText
}

// SizeText describes a size in one locale.
type SizeText struct {
	Locale, TableName, TableDescription, TypeDescription, ProportionDescription Text
}

// UnitOfMeasure is an entry of the unit list.
type UnitOfMeasure struct {
	Change
	Code, TypeCode, System           Text
	SortIndex                        Int
	IsDefault, DefaultEntry, Enabled Flag
	Captions                         []Caption
}

// Supplier is an entry of the supplier list.
type Supplier struct {
	Change
	ID, DUNSNumber Text
	IsManufacturer Flag
	Captions       []Caption
}

// Message is a text that a till shows with an item.
type Message struct {
	Change
	ID       Int
	Captions []Caption
}

// Item is one item, with what it owns.
type Item struct {
	Change
	ID, Type, DepartmentID, KitSetCode        Text
	UnitCode, SizeCode, ColorCode, StyleCode  Text
	Cost, PackWeightCount                     Decimal
	TaxGroupID                                Int
	Taxable, Discountable, DamageDiscountable Flag
	RegistryEligible, AuthorizedForSale       Flag
	RestockingFee, WillCall                   Flag
	SizeRequired, ActivationRequired          Flag
	Serialized, ExternalSerials               Flag
	SerialType, SerialCaptureTime             Text
	ImageLocation                             Text
	GroupID, GroupStructureID, GroupLevel     Text
	// ForSaleByDefault is what AuthorizedForSale is where it is omitted, and no stored value is kept.
	ForSaleByDefault bool

	Captions        []Caption
	Image           []Image // at most one
	Stores          []StoreItem
	Messages        []ItemMessage
	SerialLabels    []SerialLabel
	Classifications []ItemClassification
	Related         []RelatedItem
}

// StoreItem is an item in one store.
type StoreItem struct {
	Change
	StoreID, VATCode, LabelTemplate  Text
	TaxGroupID, AgeRestriction       Int
	OpeningPrice                     Money
	CompareAtPrice                   Decimal
	PriceIncludesTax, PriceWithdrawn Flag
	Barcodes                         []Barcode
}

// Barcode is one way to ring an item up in a store.
type Barcode struct {
	Change
	Code, UPC, SupplierID, QuantityEntry               Text
	ManufacturerID                                     Int
	Returnable, PriceEntryRequired, PriceModifiable    Flag
	CouponMultiply, ElectronicCoupon, CouponRestricted Flag
	SpecialOrderEligible, EmployeeDiscountAllowed      Flag
	MinimumQuantity, MaximumQuantity                   Decimal
}

// ItemMessage links a Message to an item.
type ItemMessage struct {
	MessageID                    Int
	MessageType, TransactionType Text
}

// SerialLabel is one label of an item's serial number, in one locale.
type SerialLabel struct {
	Number Int
	Caption
}

// ItemClassification puts an item in a Classification.
type ItemClassification struct {
	Change
	Code Text
}

// RelatedItem is an item offered with another.
type RelatedItem struct {
	Change
	ItemID, Type                 Text
	ReturnAllowed, RemoveAllowed Flag
}

// Reclassification changes the listed classifications of an item, and nothing else. Each
// classification has its own change. The record's Change decides only when it runs within its batch.
type Reclassification struct {
	Change
	ItemID          Text
	Classifications []ItemClassification
}
