package rtlog

import "slices"

// readRetail reads a RetailTransaction: a sale, a return, or both at once.
func (t *transaction) readRetail(e element) {
	var nestedChange []tender // TenderChange inside a Tender
	for _, line := range e.children("LineItem") {
		voided := line.flag("VoidFlag", "CancelFlag", "DeleteFlag")
		for _, content := range line.children(anyName) {
			value := content.child("Amount").numberOrZero()
			switch content.Name {
			case "Sale", "Return", "GiftCertificate":
				t.Items = append(t.Items, readItem(content, voided, line.attribute("EntryMethod")))
				t.noteCurrency(content.child("ExtendedAmount"))
			case "LoyaltyReward":
				t.readReward(content)
			default:
				// A voided line that is negative takes an earlier line back, so it counts.
				// Any other voided line is itself the one that was taken back.
				if !voided || value.IsNegative() {
					nestedChange = append(nestedChange, t.readMoneyLine(content, value, voided)...)
				}
			}
		}
	}
	t.addNestedChange(nestedChange)
	t.readTotals(e)
	t.Customer = readCustomer(e.child("Customer"))
}

// readMoneyLine reads a line that has no item. It returns the change that is given inside a Tender.
func (t *transaction) readMoneyLine(e element, value amount, voided bool) (nestedChange []tender) {
	switch e.Name {
	case "Tax":
		t.Taxes = append(t.Taxes, readTax(e))
	case "Discount":
		if !voided {
			value = value.Abs()
		}
		promotion := e.child("PromotionID", "DiscountID").unmaskedText()
		t.Discounts = append(t.Discounts, discount{Amount: value, Promotion: promotion})
	case "PaymentOnAccount", "Deposit":
		t.Deposits = append(t.Deposits, e.negativeIfRefund(value))
	case "Rounding": // the amount is either the element's own text or a child
		t.Rounding = t.Rounding.Add(e.numberOrZero()).Add(value)
	case "Tender":
		t.Tenders = append(t.Tenders, readTender(e))
		nestedChange = readChange(e.children("TenderChange"))
		t.Rounding = t.Rounding.Add(e.child("Rounding").numberOrZero())
		t.noteCurrency(e.child("Amount"))
	case "TenderChange": // the amount is either here or in a second TenderChange inside
		candidates := append(e.children("TenderChange"), e)
		t.Tenders = append(t.Tenders, readChange(candidates)...)
		t.Rounding = t.Rounding.Add(e.child("Rounding").numberOrZero())
	}
	return nestedChange
}

// addNestedChange skips change that the till has also given on a line of its own.
func (t *transaction) addNestedChange(nested []tender) {
	for _, change := range nested {
		sameAmount := func(other tender) bool { return other.Amount.Equal(change.Amount) }
		if !slices.ContainsFunc(t.Tenders, sameAmount) {
			t.Tenders = append(t.Tenders, change)
		}
	}
}

func (t *transaction) readTotals(e element) {
	for _, total := range e.children("Total") {
		value := total.number()
		if value == nil {
			continue
		}
		switch total.attribute("TotalType") {
		case "TransactionGrandAmount":
			t.GrandTotal = new(total.negativeIfRefund(*value))
			if currency := total.attribute("CurrencyCode"); currency != "" {
				t.Currency = currency
			}
		case "TransactionTaxAmount":
			t.TaxTotal = new(total.negativeIfRefund(*value))
		}
	}
}

// noteCurrency takes the transaction's currency from an amount, if it has none so far.
func (t *transaction) noteCurrency(e element) {
	const noCurrency = "XXX" // in ISO 4217
	currency := e.attribute("Currency")
	if t.Currency == "" && currency != noCurrency {
		t.Currency = currency
	}
}

func readItem(e element, voided bool, entryMethod string) item {
	actualPrice := e.child("ActualSalesUnitPrice").number()
	quantity := e.child("Quantity")
	taxIncluded := e.child("TaxIncludedInPriceFlag").unmaskedText()
	it := item{
		ID:          readItemID(e),
		Voucher:     e.Name == "GiftCertificate",
		Returned:    e.Name == "Return",
		Voided:      voided,
		Keyed:       entryMethod == "Keyed",
		TaxIncluded: taxIncluded == "true" || taxIncluded == "1",
		Taxable:     e.attribute("TaxableFlag"),
		Unit:        quantity.attribute("UnitOfMeasureCode"),
		Reason:      e.child("Reason").text(),
		Quantity:    one,
	}
	if stated := quantity.number(); stated != nil {
		it.Quantity = *stated
	}
	it.Regular = e.child("RegularSalesUnitPrice").number()
	it.readExtended(e, actualPrice)
	it.readDiscounts(e, actualPrice)
	for _, itemTax := range e.children("Tax") {
		it.Taxes = append(it.Taxes, readTax(itemTax))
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

// readExtended reads the line's amount, or else works it out from a price.
func (it *item) readExtended(e element, actualPrice *amount) {
	stated := e.child("ExtendedAmount", "FaceValueAmount").number()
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
		if reduction.IsPositive() && !modifier.flag("VoidFlag") {
			promotion := modifier.child("PromotionID").unmaskedText()
			it.Discounts = append(it.Discounts, discount{Amount: reduction, Promotion: promotion})
		}
	}
	reduction := e.child("ExtendedDiscountAmount").numberOrZero().Abs()
	if reduction.IsZero() && actualPrice != nil && it.Regular != nil {
		perUnit := it.Regular.Abs().Sub(actualPrice.Abs())
		reduction = perUnit.Mul(it.Quantity.Abs()).Round(centPlaces)
	}
	if it.Discounts == nil && reduction.IsPositive() {
		it.Discounts = []discount{{Amount: reduction}}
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

func readTax(e element) tax {
	return tax{
		Amount:    e.negativeIfRefund(e.child("Amount").numberOrZero()),
		Percent:   e.child("Percent").numberOrZero(),
		Authority: e.child("TaxAuthority").text(),
	}
}

// readReward reads a loyalty line. Its ExtendedRewardAmount is the only element that
// is read from a vendor's namespace, because nothing else limits the discount.
func (t *transaction) readReward(e element) {
	if t.Reward == nil {
		t.Reward = &reward{}
	}
	for _, child := range e.Children {
		if child.Name != "ExtendedRewardAmount" {
			continue
		}
		value := element{child, e.faults}.numberOrZero()
		t.Reward.Limit = new(orZero(t.Reward.Limit).Add(value.Abs()))
		if value.IsNegative() && t.Reward.Promotion == "" {
			t.Reward.Promotion = e.child("PromotionID").unmaskedText()
		}
	}
}

func readTender(e element) tender {
	value := e.child("Amount").number()
	if value == nil {
		e.fail("%s has no Amount", e.Name)
	}
	return tender{
		Type:          readTenderType(e),
		Amount:        e.negativeIfRefund(orZero(value)),
		Cards:         readCardNames(e),
		Card:          maskCardNumber(e.child("CreditDebit").child("PrimaryAccountNumber").unmaskedText()),
		Authorization: e.child("Authorization").child("AuthorizationCode").text(),
	}
}

func readTenderType(e element) string {
	if stated := e.attribute("TenderType"); stated != "" {
		return stated
	}
	return "Cash"
}

// readCardNames looks in each place where some till names a card's issuer or its kind.
func readCardNames(payment element) []string {
	card := payment.child("CreditDebit")
	if !card.exists() {
		return nil
	}
	names := []string{
		card.attribute("TypeCode"),
		card.child("CreditCardCompanyCode").text(),
		payment.child("ReasonCode").attribute("Description"),
		card.attribute("CardType"),
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// readChange returns a negative tender for each element that has an amount.
func readChange(candidates []element) []tender {
	var change []tender
	for _, e := range candidates {
		value := e.child("Amount").numberOrZero()
		if !value.IsZero() {
			change = append(change, tender{Type: readTenderType(e), Amount: value.Abs().Neg()})
		}
	}
	return change
}

// readCustomer returns nil for a customer who has no ID.
func readCustomer(e element) *customer {
	id := e.child("CustomerID").text()
	if id == "" {
		return nil
	}
	name := e.child("Name", "CustomerName")
	address := e.child("Address")
	c := &customer{
		ID:         id,
		Name:       name.child("OfficialName", "FullName").text(),
		City:       address.child("City").text(),
		State:      address.child("Territory").text(),
		PostalCode: address.child("PostalCode").text(),
		Country:    address.child("Country").attribute("Code"),
		Email:      e.child("EMail").child("EMailAddress").text(),
		Gender:     e.attribute("Gender"),
	}
	if c.Name == "" {
		c.Name = name.text()
	}
	if c.Country == "" {
		c.Country = address.child("Country").text()
	}
	for _, line := range address.children("AddressLine") {
		c.Address = append(c.Address, line.text())
	}
	return c
}
