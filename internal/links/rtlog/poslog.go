package rtlog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/xsd"
)

// readTransaction reads a Transaction of any of the vendors. Even with an error
// it has as much of its identity as there is.
func readTransaction(source *xsd.Element) (*transaction, *xsd.Error) {
	var fault *xsd.Error
	e, t := element{source, &fault}, &transaction{}
	t.readIdentity(e)
	t.Operator, t.Currency = e.child("OperatorID").text(), e.child("CurrencyCode").text()
	retail := e.child("RetailTransaction")
	status := strings.ToLower(cmp.Or(retail.attribute("TransactionStatus"), e.attribute("TransactionStatus")))
	switch link := retail.with("TransactionLink", "ReasonCode", "PostVoid"); {
	case e.flag("TrainingModeFlag"):
		t.Kind = "training"
	case e.flag("CancelFlag") || slices.Contains([]string{"canceled", "cancelled", "voided", "failed"}, status):
		t.Kind = "cancelled"
	case strings.HasPrefix(status, "suspended") && status != "suspendedretrieved" || retail.flag("SuspendFlag"):
		t.Kind = "suspended"
	case link.attribute("ReasonCode") != "":
		t.Kind, t.VoidsRegister, t.VoidsNumber = "PostVoid", link.child("WorkstationID").id(), link.child("SequenceNumber").id()
	case retail.exists():
		t.readRetail(retail)
	default:
		t.readControl(e.child("TenderControlTransaction", "ControlTransaction"))
	}
	return t, fault
}

func (t *transaction) readIdentity(e element) {
	t.Store = e.child("RetailStoreID").id()
	for _, unit := range e.all("BusinessUnit") {
		id := unit.child("UnitID")
		if kind := cmp.Or(id.attribute("TypeCode"), unit.attribute("TypeCode")); kind == "RetailStore" || kind == "" && t.Store == "" {
			t.Store = id.id()
		}
	}
	t.Store, t.Register, t.Number = dto.StoreID(t.Store), e.child("WorkstationID").id(), e.child("SequenceNumber").id()
	if isDigits(t.Number) {
		t.Number = cmp.Or(strings.TrimLeft(t.Number, "0"), "0")
	}
	when := e.with("POSLogDateTime", "TypeCode", "Transaction")
	if ends := e.all("EndDateTime"); when.id() == "" && len(ends) > 0 {
		when = ends[len(ends)-1]
	} else if when.id() == "" {
		when = e.child("ReceiptDateTime", "BeginDateTime")
	}
	t.Time = strings.Replace(when.text(), " ", "T", 1)
	if _, err := wallClock(t.Time, time.UTC); err != nil && when.exists() {
		when.fail("%s is %s; it must be like 2026-06-30T18:00:00", when.Name, xsd.Quote(t.Time))
	}
	day := e.child("BusinessDayDate")
	t.Date = cmp.Or(day.text(), t.Time)
	t.Date = t.Date[:min(len(t.Date), len(time.DateOnly))]
	if date, err := time.Parse(time.DateOnly, t.Date); (err != nil || date.Year() < 1) && day.exists() {
		day.fail("BusinessDayDate is %s; it must be like 2026-06-30", xsd.Quote(day.text()))
	}
	for _, part := range [][2]string{{"RetailStoreID or BusinessUnit", t.Store}, {"WorkstationID", t.Register}, {"SequenceNumber", t.Number}, {"EndDateTime or POSLogDateTime", t.Time}} {
		if part[1] == "" || len(part[1]) > 100 {
			e.fail("the transaction must have a %s, of up to 100 characters", part[0])
		}
	}
}

// wallClock gives what the store's clock showed.
func wallClock(text string, zone *time.Location) (time.Time, error) {
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment.In(zone), nil
	}
	return time.Parse("2006-01-02T15:04:05", text)
}

func (t *transaction) readControl(e element) {
	t.Kind, t.Reason = "other", e.child("ReasonCode").text()
	for _, what := range e.all("") {
		if what.Name == "ReasonCode" || strings.HasSuffix(what.Name, "DateTime") || what.Name == "TillID" {
			continue
		}
		t.Kind, t.Reason = what.Name, cmp.Or(what.child("Reason", "ReasonCode").text(), t.Reason)
		for _, paid := range what.all("Tender") {
			t.Tenders = append(t.Tenders, readTender(paid))
		}
		if sum := what.child("Amount").number(); sum != nil && t.Tenders == nil {
			t.Tenders = []tender{{Type: cmp.Or(what.attribute("TenderType"), "Cash"), Amount: *sum}}
		}
		return
	}
}

func (t *transaction) readRetail(e element) {
	var nested []tender // change that is given inside the tender that it is from
	for _, line := range e.all("LineItem") {
		voided := line.flag("VoidFlag", "CancelFlag", "DeleteFlag")
		for _, what := range line.all("") {
			sum := what.child("Amount").value()
			switch what.Name {
			case "Sale", "Return", "GiftCertificate":
				t.Items = append(t.Items, readItem(what, voided, line.attribute("EntryMethod")))
				t.noteCurrency(what.child("ExtendedAmount"))
				continue
			case "LoyaltyReward":
				t.readReward(what)
			}
			// A voided line that is negative takes an earlier one back. Any other is void itself.
			if voided && !sum.IsNegative() {
				continue
			}
			switch what.Name {
			case "Tax":
				t.Taxes = append(t.Taxes, readTax(what))
			case "Discount":
				if !voided {
					sum = sum.Abs()
				}
				t.Discounts = append(t.Discounts, discount{sum, what.child("PromotionID", "DiscountID").id()})
			case "PaymentOnAccount", "Deposit":
				t.Deposits = append(t.Deposits, what.directed(sum))
			case "Rounding":
				t.Rounding = t.Rounding.Add(what.value()).Add(sum)
			case "Tender":
				t.Tenders, nested = append(t.Tenders, readTender(what)), append(nested, readChange(what.all("TenderChange"))...)
				t.Rounding = t.Rounding.Add(what.child("Rounding").value())
				t.noteCurrency(what.child("Amount"))
			case "TenderChange":
				t.Tenders = append(t.Tenders, readChange(append(what.all("TenderChange"), what))...)
				t.Rounding = t.Rounding.Add(what.child("Rounding").value())
			}
		}
	}
	for _, change := range nested {
		if !slices.ContainsFunc(t.Tenders, func(other tender) bool { return other.Amount.Equal(change.Amount) }) {
			t.Tenders = append(t.Tenders, change)
		}
	}
	for _, total := range e.all("Total") {
		if sum := total.number(); sum != nil && total.attribute("TotalType") == "TransactionGrandAmount" {
			t.Grand, t.Currency = new(total.directed(*sum)), cmp.Or(total.attribute("CurrencyCode"), t.Currency)
		} else if sum != nil && total.attribute("TotalType") == "TransactionTaxAmount" {
			t.TaxTotal = new(total.directed(*sum))
		}
	}
	t.Customer = readCustomer(e.child("Customer"))
}

func (t *transaction) noteCurrency(e element) {
	if currency := e.attribute("Currency"); currency != "XXX" {
		t.Currency = cmp.Or(t.Currency, currency)
	}
}

func readItem(e element, voided bool, entry string) item {
	quantity, actual := e.child("Quantity"), e.child("ActualSalesUnitPrice").number()
	i := item{
		ID:      cmp.Or(e.child("ItemID").id(), e.child("POSIdentity").child("POSItemID").id(), e.child("SerialNumber").text()),
		Voucher: e.Name == "GiftCertificate", Returned: e.Name == "Return", Voided: voided, Keyed: entry == "Keyed",
		TaxIncluded: slices.Contains([]string{"true", "1"}, e.child("TaxIncludedInPriceFlag").id()), Taxable: e.attribute("TaxableFlag"),
		Unit: quantity.attribute("UnitOfMeasureCode"), Reason: e.child("Reason").text(),
		Quantity: *cmp.Or(quantity.number(), new(decimal.NewFromInt(1))), Regular: e.child("RegularSalesUnitPrice").number(),
	}
	if extended := e.child("ExtendedAmount", "FaceValueAmount").number(); extended != nil {
		i.Extended = *extended
	} else if price := cmp.Or(actual, i.Regular); price != nil {
		i.Extended = price.Mul(i.Quantity).Round(2)
	} else {
		e.fail("%s has no ExtendedAmount, and no price", e.Name)
	}
	for _, modifier := range e.all("RetailPriceModifier") {
		sum := modifier.child("Amount")
		off := sum.value().Abs()
		if before, after := modifier.child("PreviousPrice").number(), modifier.child("NewPrice").number(); before != nil && after != nil && (off.IsZero() || sum.attribute("Action") == "Replace") {
			off = before.Sub(*after)
		} else if action := sum.attribute("Action"); action == "Add" || action == "Replace" {
			continue // the line's amount has it
		}
		if off.IsPositive() && !modifier.flag("VoidFlag") {
			i.Discounts = append(i.Discounts, discount{off, modifier.child("PromotionID").id()})
		}
	}
	off := e.child("ExtendedDiscountAmount").value().Abs()
	if off.IsZero() && actual != nil && i.Regular != nil {
		off = i.Regular.Abs().Sub(actual.Abs()).Mul(i.Quantity.Abs()).Round(2)
	}
	if i.Discounts == nil && off.IsPositive() {
		i.Discounts = []discount{{Amount: off}}
	}
	for _, levied := range e.all("Tax") {
		i.Taxes = append(i.Taxes, readTax(levied))
	}
	return i
}

func readTax(e element) tax {
	return tax{e.directed(e.child("Amount").value()), e.child("Percent").value(), e.child("TaxAuthority").text()}
}

// readReward takes the one thing from a vendor's namespace that bounds a discount.
func (t *transaction) readReward(e element) {
	t.Reward = cmp.Or(t.Reward, &reward{})
	for _, child := range e.Children {
		if child.Name == "ExtendedRewardAmount" {
			sum := element{child, e.fault}.value()
			if t.Reward.Most = new(orZero(t.Reward.Most).Add(sum.Abs())); sum.IsNegative() {
				t.Reward.Promotion = cmp.Or(t.Reward.Promotion, e.child("PromotionID").id())
			}
		}
	}
}

func readTender(e element) tender {
	if e.child("Amount").number() == nil {
		e.fail("%s has no Amount", e.Name)
	}
	card := e.child("CreditDebit")
	return tender{
		Type: cmp.Or(e.attribute("TenderType"), "Cash"), Amount: e.directed(e.child("Amount").value()),
		Cards: slices.DeleteFunc([]string{card.attribute("TypeCode"), card.child("CreditCardCompanyCode").text(), e.child("ReasonCode").attribute("Description"), card.attribute("CardType")},
			func(name string) bool { return name == "" || !card.exists() }),
		Card: lastFour(card.child("PrimaryAccountNumber").id()), Authorization: e.child("Authorization").child("AuthorizationCode").text(),
	}
}

func readChange(candidates []element) (change []tender) {
	for _, e := range candidates {
		if sum := e.child("Amount").value(); !sum.IsZero() {
			change = append(change, tender{Type: cmp.Or(e.attribute("TenderType"), "Cash"), Amount: sum.Abs().Neg()})
		}
	}
	return change
}

func readCustomer(e element) *customer {
	if e.child("CustomerID").id() == "" {
		return nil
	}
	name, address := e.child("Name", "CustomerName"), e.child("Address")
	c := &customer{
		ID: e.child("CustomerID").text(), Name: cmp.Or(name.child("OfficialName", "FullName").text(), name.text()), Gender: e.attribute("Gender"),
		City: address.child("City").text(), State: address.child("Territory").text(), PostalCode: address.child("PostalCode").text(),
		Country: cmp.Or(address.child("Country").attribute("Code"), address.child("Country").text()), Email: e.child("EMail").child("EMailAddress").text(),
	}
	for _, line := range address.all("AddressLine") {
		c.Address = append(c.Address, line.text())
	}
	return c
}
