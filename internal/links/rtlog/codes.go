package rtlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Codes turn the tills' values into Sales Audit's. A key is a kind and a name, in
// lower case, such as tender.cash.
type Codes map[string]string

// defaultCodes are customary values. Each retailer's lists may differ.
var defaultCodes = parseDefaultCodes(`
	tender.Cash=CASH:1000, tender.Check=CHECK:2000, tender.Cheque=CHECK:2000,
	tender.CreditDebit=CCARD:3000, tender.CreditCard=CCARD:3000, tender.Credit=CCARD:3000,
	tender.DebitCard=DCARD:8000, tender.Debit=DCARD:8000, tender.FoodStamps=DCARD:8000, tender.EBT=DCARD:8000,
	tender.Coupon=COUPON:5000, tender.ManufacturerCoupon=COUPON:5000,
	tender.Voucher=VOUCH:4000, tender.GiftCertificate=VOUCH:4030,
	tender.GiftCard=VOUCH:4040, tender.StoredValue=VOUCH:4040,
	card.Debit=DCARD:8000, card.Visa=CCARD:3000, card.Mastercard=CCARD:3010, card.Amex=CCARD:3020,
	type.sale=SALE, type.return=RETURN, type.cancelled=VOID, type.PostVoid=PVOID, type.NoSale=NOSALE,
	type.PaidIn=PAIDIN, type.PaidOut=PAIDOU, type.TenderLoan=LOAN, type.TenderPickup=PULL, type.other=OTHER,
	type.SafeDrop=PULL, type.Deposit=TOTAL, type.TillSettle=TOTAL, type.SafeSettle=TOTAL, type.SessionSettle=TOTAL,
	type.OperatorSignOff=TOTAL, type.TillSOD=TOTAL, type.TillEOD=TOTAL, type.POSEOD=TOTAL, type.BusinessEOD=TOTAL,
	ignore.PriceInquiry=Y,
	sign.PaidOut=N, sign.TenderPickup=N, sign.SafeDrop=N, reason.other=OTHER,
	line.sale=S, line.return=R, line.void=V, line.order=ORI, line.layaway=LIN, line.order_sales_type=I,
	line.item=ITEM, line.voucher=GCN, line.number_type=ITEM, line.sales_type=R, line.unit=EA,
	discount.promotion=9999, discount.other=1004, tax.code=TOTTAX, tax.authority=1,
	customer.id_type=CUSTID, customer.gender=GENDER, file.origin=POS`)

// openKinds take any name, because their names are the tills' own values. The other
// kinds have only the names in defaultCodes.
var openKinds = []string{
	"tender", "card", "type", "sign", "reason", "unit", "store", "register", "cashier", "tax", "authority", "total", "ignore",
}

// maxReasonBytes is the width of the RTLog's fields for a reason.
const maxReasonBytes = 6

// codeEntry is one key=value, as it was typed.
type codeEntry struct{ key, value string }

func parseDefaultCodes(text string) Codes {
	codes := Codes{}
	for _, entry := range splitCodeEntries(text) {
		codes[strings.ToLower(entry.key)] = entry.value
	}
	return codes
}

func splitCodeEntries(text string) []codeEntry {
	var entries []codeEntry
	isSeparator := func(r rune) bool { return r == ',' || r == ';' || r == '\n' }
	for part := range strings.FieldsFuncSeq(text, isSeparator) {
		if strings.TrimSpace(part) == "" {
			continue
		}
		key, value, _ := strings.Cut(part, "=")
		entries = append(entries, codeEntry{strings.TrimSpace(key), strings.TrimSpace(value)})
	}
	return entries
}

func (e codeEntry) validate() error {
	key := strings.ToLower(e.key)
	kind, name, _ := strings.Cut(key, ".")
	group, id, _ := strings.Cut(e.value, ":")
	switch {
	case e.value == "" || name == "":
		return fmt.Errorf("%s must look like tender.Cash=CASH:1000", e.key)
	case defaultCodes[key] == "" && !slices.Contains(openKinds, kind):
		return fmt.Errorf("%s is no code; dimp rtlog codes lists them", e.key)
	case (kind == "tender" || kind == "card") && (group == "" || !isDigits(id)):
		return fmt.Errorf("%s must be a tender group and a number, such as CASH:1000", e.key)
	case kind == "sign" && e.value != "P" && e.value != "N":
		return fmt.Errorf("%s must be P or N", e.key)
	}
	return nil
}

// Set takes entries such as tender.Cash=CASH:1000, with commas between them.
func (c *Codes) Set(text string) error {
	if *c == nil {
		*c = Codes{}
	}
	for _, entry := range splitCodeEntries(text) {
		if err := entry.validate(); err != nil {
			return err
		}
		(*c)[strings.ToLower(entry.key)] = entry.value
	}
	return nil
}

// Type names the kind of setting.
func (*Codes) Type() string { return "codes" }

func (c *Codes) String() string {
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(*c)) {
		entries = append(entries, key+"="+(*c)[key])
	}
	return strings.Join(entries, ",")
}

// InForce returns these codes, and the default for each key that they lack.
func (c Codes) InForce() Codes {
	all := maps.Clone(defaultCodes)
	maps.Copy(all, c)
	return all
}

// lookup returns the code for the first of some names that has one, or "".
func (c Codes) lookup(kind string, names ...string) string {
	for _, name := range names {
		if name == "" {
			continue
		}
		if code := c[kind+"."+strings.ToLower(name)]; code != "" {
			return code
		}
	}
	return ""
}

// translate returns the code for a till's value or, if there is none, the value itself.
func (c Codes) translate(kind, value string) string {
	if code := c.lookup(kind, value); code != "" {
		return code
	}
	return value
}

// location returns Sales Audit's ID for a store. A key may leave out the store's leading zeros.
func (c Codes) location(store string) string {
	if code := c.lookup("store", store, strings.TrimLeft(store, "0")); code != "" {
		return code
	}
	return store
}

// reason returns the code for a till's reason. One with no code is passed on if it fits the field.
func (c Codes) reason(text string) string {
	if len(text) > maxReasonBytes {
		return c.lookup("reason", text, "other")
	}
	return c.translate("reason", text)
}

// tax returns a tax's code: that for its authority and rate (tax.GST.5%), its rate (tax.5%) or its authority (tax.GST).
// With none of those, a tax that stands beside another authority's goes by its authority's name, if that fits.
func (c Codes) tax(t tax, isOneOfSeveral bool) string {
	rate := t.Percent.String() + "%"
	if code := c.lookup("tax", t.Authority+"."+rate, rate, t.Authority); code != "" {
		return code
	}
	usual := c.lookup("tax", "code")
	fits := t.Authority != "" && len(t.Authority) <= maxReasonBytes && !isDigits(t.Authority)
	if isOneOfSeveral && fits && usual == defaultCodes.lookup("tax", "code") {
		return t.Authority
	}
	return usual
}

// unit returns the code for a unit of measure, which the till may have left out.
func (c Codes) unit(name string) string {
	if code := c.translate("unit", name); code != "" {
		return code
	}
	return c.lookup("line", "unit")
}

// tender returns a tender's group and number, or "" for both. The card decides before
// the tender's type does. A key may leave out a vendor's prefix, such as DKT: in DKT:CreditCard.
func (c Codes) tender(t tender) (group, id string) {
	code := c.lookup("card", t.Cards...)
	if code == "" {
		withoutPrefix := t.Type[strings.LastIndex(t.Type, ":")+1:]
		code = c.lookup("tender", t.Type, withoutPrefix)
	}
	group, id, _ = strings.Cut(code, ":")
	return group, id
}
