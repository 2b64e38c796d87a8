package sheetfeed

import (
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
)

// valueKind says how a column's cells are read.
type valueKind uint8

const (
	text     valueKind = iota
	longText           // may have line breaks
	code               // an identifier, which a spreadsheet may have taken for a number
	barcode
	whole
	amount
	quantity
	flag
	moment
	choice
)

// level is the part of an item that a column is about.
type level uint8

const (
	ofRow level = iota // of no part: it says what to do
	ofItem
	ofStore
	ofBarcode
)

// The elements of the feeds that columns go to.
const (
	itemElement    = "Item"
	captionElement = "LocalizedNameDescription"
	groupElement   = "MerchandiseHierarchy"
	storeElement   = "RetailStoreItem"
	storeIDElement = "RetailStoreID"
	priceElement   = "RegularPrice"
	barcodeElement = "POSIdentity"
)

// Column is a column that a sheet may have.
type Column struct {
	Name string
	// Stored is the table and the column that have its value, such as item.cost.
	Stored string
	// Usual is what is stored there if nothing is sent, where that is not null.
	Usual string

	kind    valueKind
	level   level
	choices []string
	// element and attribute are its place in the XML. With no attribute it is the element's text.
	element, attribute string
	spellings          []string
	id                 int // its position in allColumns
}

// IsText reports whether a spreadsheet must keep the column's cells as they are typed.
func (c *Column) IsText() bool { return !c.isNumber() && c.kind != moment }

func (c *Column) isNumber() bool { return c.kind == whole || c.kind == amount || c.kind == quantity }

// describe returns a function that makes the columns of one table and element.
func describe(table, element string, l level) func(stored, attribute string, kind valueKind) *Column {
	return func(stored, attribute string, kind valueKind) *Column {
		c := &Column{Name: stored, Stored: table + "." + stored, kind: kind, level: l, element: element, attribute: attribute}
		if kind == flag {
			c.Usual = "false"
		}
		return c
	}
}

// called gives a column another name than the stored one, and other spellings.
func (c *Column) called(name string, spellings ...string) *Column {
	c.Name = name
	c.spellings = spellings
	return c
}

func (c *Column) usually(value string) *Column {
	c.Usual = value
	return c
}

func (c *Column) oneOf(choices ...string) *Column {
	c.choices = choices
	return c
}

var (
	inItem    = describe("item", itemElement, ofItem)
	inCaption = describe("item_text", captionElement, ofItem)
	inGroup   = describe("item", groupElement, ofItem)
	inStore   = describe("store_item", storeElement, ofStore)
	inPrice   = describe("store_item", priceElement, ofStore)
	inBarcode = describe("barcode", barcodeElement, ofBarcode)
)

// The values of the column action.
const (
	deleteRecord  = "delete"
	deleteBarcode = "delete barcode"
	deleteInStore = "delete in store"
)

// The columns that the code names.
var (
	itemID = inItem("item_id", "ID", code).called("item_id",
		"sku", "item", "item no", "item number", "item code", "article", "article no", "article number", "product id", "product code")
	name = inCaption("name", "Name", text).called("name",
		"item name", "product name", "short name", "promotion name")
	barcodeColumn = inBarcode("barcode", "POSItemID", barcode).called("barcode", "ean", "ean13", "upc", "upca", "gtin", "ean/upc",
		"upc/ean")
	price = inPrice("opening_price", "", amount).called("price",
		"opening_price", "retail price", "selling price", "unit price", "regular price", "new price")
	store    = describe("store_item", storeIDElement, ofStore)("store_id", "", code).called("store", "store_id", "store no", "store number")
	currency = inPrice("opening_price_currency", "CurrencyCode", text).called("opening_price_currency", "currency")
	group    = inGroup("merchandise_group_id", "", code)

	action = &Column{Name: "action", kind: choice, choices: []string{deleteRecord, deleteBarcode, deleteInStore}}
	starts = &Column{Name: "starts", kind: moment,
		spellings: []string{"start", "start date", "starts_at", "valid from", "effective from", "effective date"}}
	ends = &Column{Name: "ends", kind: moment,
		spellings: []string{"end", "end date", "ends_at", "until", "valid to", "valid until", "effective to"}}
	event = &Column{Name: "event"}

	// fill lets a sheet state its feed method. reason and origin are in the rejects.
	fill   = &Column{Name: "fill", kind: choice, choices: Fills}
	reason = &Column{Name: "reason"}
	origin = &Column{Name: "origin"}
)

// mainItemColumns are those of a template. An export has them all.
var mainItemColumns = []*Column{
	itemID, name,
	inCaption("description", "Description", longText).called("description", "long description", "item description"),
	barcodeColumn, price,
	inItem("cost", "ItemCost", amount).called("cost", "cost price", "unit cost"),
	inItem("tax_group_id", "TaxGroup", whole).called("tax_group", "tax_group_id"),
	inItem("department_id", "POSDepartmentID", code).called("department", "department_id", "dept"),
	inItem("unit_code", "UOMCode", code).called("unit", "unit_code", "uom"),
	inItem("authorized_for_sale", "AuthorizedForSale", flag).called("for_sale", "authorized_for_sale"),
	store, action,
}

var otherItemColumns = []*Column{
	inItem("item_type", "Type", choice).oneOf("Stock", "Service", "Coupon"),
	inItem("kit_set_code", "KitSetCode", code).usually("0"),
	inItem("pack_weight_count", "PackItemWeightCount", quantity),
	inItem("size_code", "Size", code).called("size_code", "size"),
	inItem("color_code", "Color", code).called("color_code", "color", "colour"),
	inItem("style_code", "Style", code).called("style_code", "style"),
	inItem("taxable", "Taxable", flag).usually("true"),
	inItem("discountable", "Discountable", flag).usually("true"),
	inItem("damage_discountable", "DamageDiscountable", flag).usually("true"),
	inItem("registry_eligible", "RegistryEligible", flag),
	inItem("restocking_fee", "RestockingFee", flag),
	inItem("will_call", "WillCall", flag),
	inItem("serialized", "SerializedItem", flag),
	inItem("serial_type", "UINType", text),
	inItem("serial_capture_time", "UINCaptureTime", choice).oneOf("Sale", "StoreReceiving"),
	inItem("external_serials", "ExternalSystemCreateUIN", flag).usually("true"),
	inItem("size_required", "SizeRequired", flag),
	inItem("activation_required", "ActivationRequired", flag),
	inItem("image_location", "ImageLocation", text),
	group,
	inGroup("merchandise_structure_id", "StructureID", code).usually("-1"),
	inGroup("merchandise_level", "Level", text).usually("UNDF"),

	inStore("tax_group_id", "TaxGroup", whole).called("store_tax_group_id"), // tax_group_id is the item's
	inStore("vat_code", "VatCode", code),
	inStore("age_restriction", "AgeRestrictionId", whole),
	inStore("label_template", "TemplateId", code).usually("*DEFAULT"),
	currency,
	inPrice("compare_at_price", "CompareAtPrice", amount),
	inPrice("price_includes_tax", "IncludesTax", flag),

	inBarcode("upc", "UPC", barcode).called("barcode_upc"), // to most people, UPC is the barcode
	inBarcode("supplier_id", "SupplierID", code),
	inBarcode("manufacturer_id", "ManufacturerID", whole),
	inBarcode("quantity_entry", "QuantityModifiable", choice).oneOf("Required", "Prohibited", "Optional").usually("Optional"),
	inBarcode("returnable", "Returnable", flag),
	inBarcode("price_entry_required", "PriceEntryRequired", flag),
	inBarcode("price_modifiable", "PriceModifiable", flag),
	inBarcode("coupon_multiply", "AllowCouponMultiply", flag),
	inBarcode("electronic_coupon", "ElectronicCoupon", flag),
	inBarcode("coupon_restricted", "CouponRestricted", flag),
	inBarcode("special_order_eligible", "SpecialOrderEligible", flag),
	inBarcode("employee_discount_allowed", "EmployeeDiscountAllowed", flag).usually("true"),
	inBarcode("minimum_quantity", "MinimumSaleUnitCount", quantity).usually("1"),
	inBarcode("maximum_quantity", "MaximumSaleUnitCount", quantity).usually("-1"),
}

var (
	mainPriceColumns = []*Column{itemID, price, starts, ends, name, store}

	itemColumns  = slices.Concat(mainItemColumns, otherItemColumns, []*Column{fill, reason, origin})
	priceColumns = slices.Concat(mainPriceColumns, []*Column{action, event, fill, reason, origin})
	allColumns   = numbered(slices.Concat(itemColumns, []*Column{starts, ends, event}))
)

func numbered(columns []*Column) []*Column {
	for i, c := range columns {
		c.id = i
	}
	return columns
}

// columnsOf returns all the columns of an item sheet or, for the type Pricing, a price sheet.
func columnsOf(typ dto.Type) []*Column {
	if typ == dto.PricingType {
		return priceColumns
	}
	return itemColumns
}

// MainColumns returns the usual columns of an item sheet or, for the type Pricing, a price sheet.
func MainColumns(typ dto.Type) []*Column {
	if typ == dto.PricingType {
		return slices.Clone(mainPriceColumns)
	}
	return slices.Clone(mainItemColumns)
}

// OtherItemColumns returns the rest of an item's columns.
func OtherItemColumns() []*Column { return slices.Clone(otherItemColumns) }

// formatOf returns a format that knows some columns by all their spellings.
func formatOf(columns []*Column) sheet.Format {
	format := sheet.Format{Columns: map[string][]string{}, Lenient: true, Example: "item_id,name,price"}
	for _, c := range columns {
		format.Columns[c.Name] = slices.Clone(c.spellings)
	}
	return format
}

// indexOf returns the position in allColumns of the column that a heading names, or -1.
func indexOf(heading string) int {
	found := formatOf(allColumns).Column(heading)
	return slices.IndexFunc(allColumns, func(c *Column) bool { return c.Name == found })
}
