package rtlog

import (
	"cmp"
	"slices"

	"github.com/shopspring/decimal"
)

// readRetail reads a sale, a return, or both at once.
func (t *transaction) readRetail(e element) {
	var nestedChange []tender // TenderChange inside a Tender
	var cashback amount
	for _, child := range e.Children {
		part := element{child, e.faults}
		switch {
		case child.Name == "LineItem" && isARTS(child):
			nestedChange = append(nestedChange, t.readLine(part)...)
			cashback = cashback.Add(part.child("Tender").child("Cashback").numberOrZero().Abs())
		case !slices.Contains(informingParts, child.Name):
			t.noteUnread(part)
		}
	}
	t.addNestedChange(nestedChange)
	t.readTotals(e)
	t.addCashback(cashback)
	t.Customer = readCustomer(e.child("Customer"))
	t.Salesperson = readSalesperson(e)
}

// informingParts are the children of a sale whose amounts move no money of their own.
var informingParts = []string{"Total", "Customer", "LoyaltyAccount", "TransactionLink", "Associate"}

// isVoided reports whether a line or a part of one is marked as void, in the standard's way or a vendor's.
func isVoided(e element) bool {
	for _, a := range e.Attributes {
		switch localName(a.Name) {
		case "VoidFlag", "CancelFlag", "DeleteFlag":
			if e.flag(a.Name) {
				return true
			}
		}
	}
	return false
}

// readLine reads a LineItem. It returns the change that is given inside a Tender.
func (t *transaction) readLine(line element) (nestedChange []tender) {
	voided := isVoided(line)
	for _, child := range line.Children {
		content := element{child, line.faults}
		_, isItem := itemLines[child.Name]
		switch {
		case isItem && isARTS(child):
			t.readItemLine(line, content, voided)
		case child.Name == "LoyaltyReward":
			t.readReward(content)
		case !isARTS(child) && !voided:
			t.noteUnread(content)
		case isARTS(child):
			// A voided line that is negative takes an earlier line back, so it counts.
			// Any other voided line is itself the one that was taken back.
			value := content.child("Amount").numberOrZero()
			if !voided || value.IsNegative() {
				nestedChange = append(nestedChange, t.readMoneyLine(content, value, voided)...)
			}
		}
	}
	return nestedChange
}

// addCashback gives cash back as change, unless the till has done so on a line.
func (t *transaction) addCashback(cashback amount) {
	if !cashback.IsZero() && t.GrandTotal != nil && t.takings().Sub(cashback).Equal(*t.GrandTotal) {
		t.Tenders = append(t.Tenders, tender{Type: cashTender, Amount: cashback.Neg()})
	}
}

// readMoneyLine reads a line that has no item. It returns the change that is given inside a Tender.
func (t *transaction) readMoneyLine(e element, value amount, voided bool) (nestedChange []tender) {
	switch e.Name {
	case "Tax":
		if !isVoided(e) {
			t.Taxes = append(t.Taxes, readTax(e, amount{}))
		}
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
		if t.Tenders[len(t.Tenders)-1].Currency == "" {
			t.noteCurrency(e.child("Amount"))
		}
		for _, extra := range append(e.children("Tip"), e.children("Donation")...) {
			t.noteUnread(extra)
		}
	case "TenderChange": // the amount is either here or in a second TenderChange inside
		candidates := append(e.children("TenderChange"), e)
		t.Tenders = append(t.Tenders, readChange(candidates)...)
		t.Rounding = t.Rounding.Add(e.child("Rounding").numberOrZero())
	default:
		t.noteUnread(e)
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

// readTax reads a tax. lineAmount is that of its item, or zero.
func readTax(e element, lineAmount amount) tax {
	t := tax{
		Amount:    e.negativeIfRefund(e.child("Amount").numberOrZero()),
		Percent:   e.child("Percent").numberOrZero(),
		Authority: e.child("TaxAuthority").text(),
		Taxable:   e.child("TaxableAmount").number(),
	}
	base := lineAmount
	if t.Taxable != nil {
		base = *t.Taxable
	}
	// Some tills write 12% as 0.12. The tax is then a hundred times what Percent says, so over ten times is proof enough.
	if t.Percent.IsPositive() && t.Percent.LessThan(one) && !base.IsZero() {
		expected := base.Abs().Mul(t.Percent).Shift(-2)
		if t.Amount.Abs().GreaterThan(expected.Shift(1).Add(maxDrift)) {
			t.Percent = t.Percent.Shift(2)
		}
	}
	return t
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
	payment := tender{
		Type:          readTenderType(e),
		Amount:        e.negativeIfRefund(orZero(value)),
		Cards:         readCardNames(e),
		Card:          maskCardNumber(e.child("CreditDebit").child("PrimaryAccountNumber").unmaskedText()),
		Authorization: e.child("Authorization").child("AuthorizationCode").text(),
		Voucher:       readVoucherNumber(e.child("Voucher", "GiftCard", "GiftCertificate", "StoredValueInstrument", "StoredValue")),
		Check:         e.child("Check").child("CheckNumber").text(),
		Coupon:        e.child("Coupon", "ManufacturerCoupon").child("PrimaryLabel", "ScanCode", "CouponID").text(),
	}
	payment.readForeign(e)
	return payment
}

// readForeign reads what was handed over, if that was in another currency.
func (payment *tender) readForeign(e element) {
	foreign := e.child("ForeignCurrency")
	payment.Foreign = foreign.child("OriginalFaceAmount", "ForeignAmount", "Amount").number()
	payment.Currency = cmp.Or(foreign.child("CurrencyCode").text(), foreign.attribute("CurrencyCode"))
	if stated := e.child("Amount").attribute("ForeignAmount"); payment.Foreign == nil && decimalForm.MatchString(stated) {
		payment.Foreign = new(decimal.RequireFromString(stated))
		payment.Currency = cmp.Or(payment.Currency, e.child("Amount").attribute("Currency"))
	}
}

func readTenderType(e element) string {
	if stated := e.attribute("TenderType"); stated != "" {
		return stated
	}
	return cashTender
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
