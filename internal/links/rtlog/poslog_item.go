package rtlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dimp/dimp/xsd"
)

// itemLine is what the name of a line's element says of its item.
type itemLine struct{ returned, voucher, order bool }

var itemLines = map[string]itemLine{
	"Sale": {}, "FuelSale": {}, "Rental": {}, "Return": {returned: true},
	"GiftCertificate": {voucher: true}, "Voucher": {voucher: true}, "StoredValueFundSale": {voucher: true},
	"SaleForDelivery": {order: true}, "SaleForPickup": {order: true},
	"CustomerOrderForDelivery": {order: true}, "CustomerOrderForPickup": {order: true}, "PreviousCustomerOrder": {order: true},
	"BackOrderForDelivery": {order: true}, "BackOrderForPickup": {order: true},
	"Layaway": {order: true}, "PreviousLayaway": {order: true},
	"ReturnForDelivery": {order: true, returned: true}, "ReturnForPickup": {order: true, returned: true},
}

// readItemLine reads an element that sells or returns something. line is the LineItem around it.
func (t *transaction) readItemLine(line, e element, voided bool) {
	kind := itemLines[e.Name]
	if kind.order && t.readGroupedItems(line, e, e.Name, voided) {
		return
	}
	if kind.order && readItemID(e) == "" { // it only heads other lines. If it stood for more, the sale will not balance
		return
	}
	it := readItem(e, kind, voided, line.attribute("EntryMethod"))
	if kind.order {
		it.Order = e.Name
	}
	t.Items = append(t.Items, it)
	t.noteCurrency(e.child("ExtendedAmount"))
}

// readGroupedItems reads the Sale and Return lines inside an order's line, and reports whether it has any.
func (t *transaction) readGroupedItems(line, group element, order string, voided bool) (found bool) {
	for _, child := range group.children(anyName) {
		switch child.Name {
		case "LineItem":
			found = t.readGroupedItems(child, child, order, voided || isVoided(child)) || found
		case "Sale", "Return":
			t.readItemLine(line, child, voided)
			t.Items[len(t.Items)-1].Order = order
			found = true
		}
	}
	return found
}

func readItem(e element, kind itemLine, voided bool, entryMethod string) item {
	actualPrice := e.child("ActualSalesUnitPrice").number()
	quantity := e.child("Quantity")
	taxIncluded := e.child("TaxIncludedInPriceFlag").unmaskedText()
	it := item{
		ID:          readItemID(e),
		Voucher:     kind.voucher,
		Returned:    kind.returned,
		Voided:      voided,
		Keyed:       entryMethod == "Keyed",
		TaxIncluded: taxIncluded == "true" || taxIncluded == "1",
		Taxable:     readTaxable(e),
		Unit:        quantity.attribute("UnitOfMeasureCode"),
		Reason:      e.child("Reason").text(),
		Quantity:    one,
		Salesperson: readSalesperson(e),
		OrderNumber: e.child("InventoryReservationID", "SpecialOrderNumber", "CustomerOrderID").text(),
	}
	if stated := quantity.number(); stated != nil {
		it.Quantity = *stated
	}
	it.Regular = e.child("RegularSalesUnitPrice").number()
	it.readExtended(e, actualPrice)
	it.readDiscounts(e, actualPrice)
	it.readVoucher(e)
	for _, itemTax := range e.children("Tax") {
		if !isVoided(itemTax) {
			it.Taxes = append(it.Taxes, readTax(itemTax, it.Extended))
		}
	}
	if !it.Voucher {
		it.Tags = appendTags(nil, e)
	}
	return it
}

func readItemID(e element) string {
	if id := e.child("ItemID").unmaskedText(); id != "" {
		return id
	}
	if id := e.child("POSIdentity").child("POSItemID").unmaskedText(); id != "" {
		return id
	}
	return e.child("SerialNumber").text()
}

func readSalesperson(e element) string { return e.child("Associate").child("AssociateID").text() }

// readVoucher finds a voucher that is sold as an ordinary item, and its number.
func (it *item) readVoucher(e element) {
	detail := e.child("GiftCertificate", "GiftCard", "Voucher", "StoredValueInstrument")
	stated := e.attribute("ItemType")
	isVoucherType := stated != "" && stated != "Stock" && startsWithAny(word(stated), "giftc", "voucher", "storedvalue")
	if !it.Voucher && !detail.exists() && !isVoucherType {
		return
	}
	it.Voucher = true
	it.ID = cmp.Or(readVoucherNumber(detail), readVoucherNumber(e), it.ID)
}

func readVoucherNumber(e element) string {
	return e.child("SerialNumber", "CardNumber", "GiftCertificateID", "StoredValueID", "InstrumentID").text()
}

// readTaxable returns "true", "false", or "" if the line does not say. An NCR till says
// it by the attributes Tax1 to Tax8 of its own element Itemizers.
func readTaxable(e element) string {
	switch strings.ToLower(e.attribute("TaxableFlag")) {
	case "true", "1":
		return "true"
	case "false", "0":
		return "false"
	}
	for _, child := range e.Children {
		if child.Name != "Itemizers" {
			continue
		}
		isTaxed := func(a xsd.Attribute) bool { return a.Value == "true" && isDigits(strings.TrimPrefix(a.Name, "Tax")) }
		if slices.ContainsFunc(child.Attributes, isTaxed) {
			return "true"
		}
		return "false"
	}
	return ""
}

// appendTags appends what may be the codes of RFID tags. The RFID link knows which of them are.
func appendTags(tags []string, e element) []string {
	const shortestTag, longestTag = 16, 256
	for _, child := range e.Children {
		if len(child.Children) > 0 && child.Name != "TransactionLink" {
			tags = appendTags(tags, element{child, e.faults})
		}
		text := strings.TrimSpace(child.Text)
		if len(text) < shortestTag || len(text) > longestTag {
			continue
		}
		name := strings.ToLower(child.Name)
		namesTag := strings.Contains(name, "epc") || strings.Contains(name, "rfid") || strings.Contains(name, "serial")
		if (namesTag || child.Name == "POSItemID" || child.Name == "ItemID") && !slices.Contains(tags, text) {
			tags = append(tags, text)
		}
	}
	return tags
}

// readExtended reads the line's amount, or else works it out from a price.
func (it *item) readExtended(e element, actualPrice *amount) {
	stated := e.child("ExtendedAmount", "FaceValueAmount", "FaceValue", "Amount").number()
	switch {
	case stated != nil:
		it.Extended = *stated
	case actualPrice != nil:
		it.Extended = actualPrice.Mul(it.Quantity).Round(centPlaces)
	case it.Regular != nil:
		it.Extended = it.Regular.Mul(it.Quantity).Round(centPlaces)
	default:
		e.fail("%s has no ExtendedAmount, and no price", e.Name)
	}
}

// readDiscounts uses the first of these that gives a discount: the price modifiers,
// ExtendedDiscountAmount, and the difference between the regular and the actual price.
func (it *item) readDiscounts(e element, actualPrice *amount) {
	for _, modifier := range e.children("RetailPriceModifier") {
		reduction := readReduction(modifier)
		if isVoided(modifier) {
			continue
		}
		isOverride := strings.Contains(word(modifier.attribute("MethodCode")), "override")
		if isOverride {
			it.Override = cmp.Or(modifier.child("ReasonCode", "Description").text(), "other")
		}
		if reduction.IsPositive() {
			promotion := modifier.child("PromotionID").unmaskedText()
			it.Discounts = append(it.Discounts, discount{Amount: reduction, Promotion: promotion, IsOverride: isOverride})
		}
	}
	reduction := e.child("ExtendedDiscountAmount").numberOrZero().Abs()
	if reduction.IsZero() && actualPrice != nil && it.Regular != nil {
		perUnit := it.Regular.Abs().Sub(actualPrice.Abs())
		reduction = perUnit.Mul(it.Quantity.Abs()).Round(centPlaces)
	}
	if it.Discounts == nil && reduction.IsPositive() {
		it.Discounts = []discount{{Amount: reduction, IsOverride: it.Override != ""}}
	}
}

// readReduction returns how much a RetailPriceModifier takes off the price.
func readReduction(modifier element) amount {
	stated := modifier.child("Amount")
	reduction := stated.numberOrZero().Abs()
	action := stated.attribute("Action")
	before := modifier.child("PreviousPrice").number()
	after := modifier.child("NewPrice").number()
	switch {
	case before != nil && after != nil && (reduction.IsZero() || action == "Replace"):
		return before.Sub(*after)
	case action == "Add" || action == "Replace":
		return amount{} // no discount, and the line's amount already allows for it
	default:
		return reduction
	}
}
