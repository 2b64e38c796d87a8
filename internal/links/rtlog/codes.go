package rtlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Codes turn the tills' values into Sales Audit's. Keys are in lower case.
type Codes map[string]string

// defaultCodes are customary values. Each retailer's lists may differ.
var defaultCodes = mustCodes(`
	tender.Cash=CASH:1000, tender.Check=CHECK:2000, tender.Cheque=CHECK:2000,
	tender.CreditDebit=CCARD:3000, tender.CreditCard=CCARD:3000, tender.Credit=CCARD:3000,
	tender.DebitCard=DCARD:8000, tender.Debit=DCARD:8000, tender.FoodStamps=DCARD:8000, tender.EBT=DCARD:8000,
	tender.Coupon=COUPON:5000, tender.ManufacturerCoupon=COUPON:5000,
	tender.Voucher=VOUCH:4000, tender.GiftCertificate=VOUCH:4030, tender.GiftCard=VOUCH:4040, tender.StoredValue=VOUCH:4040,
	card.Debit=DCARD:8000, card.Visa=CCARD:3000, card.Mastercard=CCARD:3010, card.Amex=CCARD:3020,
	type.sale=SALE, type.return=RETURN, type.cancelled=VOID, type.PostVoid=PVOID, type.NoSale=NOSALE,
	type.PaidIn=PAIDIN, type.PaidOut=PAIDOU, type.TenderLoan=LOAN, type.TenderPickup=PULL, type.other=OTHER,
	sign.PaidOut=N, sign.TenderPickup=N, reason.other=OTHER,
	line.sale=S, line.return=R, line.void=V, line.item=ITEM, line.voucher=GCN, line.number_type=ITEM, line.sales_type=R, line.unit=EA,
	discount.promotion=9999, discount.other=1004, tax.code=TOTTAX, tax.authority=1,
	customer.id_type=CUSTID, customer.gender=GENDER, file.origin=POS`)

// openKinds are those whose keys are the tills' own values.
var openKinds = []string{"tender", "card", "type", "sign", "reason", "unit", "store", "register"}

func mustCodes(text string) Codes {
	c := Codes{}
	for _, pair := range pairs(text) {
		c[strings.ToLower(pair[0])] = pair[1]
	}
	return c
}

func pairs(text string) (all [][2]string) {
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ';' || r == '\n' }) {
		if key, value, _ := strings.Cut(entry, "="); strings.TrimSpace(entry) != "" {
			all = append(all, [2]string{strings.TrimSpace(key), strings.TrimSpace(value)})
		}
	}
	return all
}

// Set takes entries such as tender.Cash=CASH:1000, with commas between them.
func (c *Codes) Set(text string) error {
	if *c == nil {
		*c = Codes{}
	}
	for _, pair := range pairs(text) {
		key, value := strings.ToLower(pair[0]), pair[1]
		kind, name, _ := strings.Cut(key, ".")
		group, id, _ := strings.Cut(value, ":")
		switch {
		case value == "" || name == "":
			return fmt.Errorf("%s must look like tender.Cash=CASH:1000", pair[0])
		case defaultCodes[key] == "" && !slices.Contains(openKinds, kind):
			return fmt.Errorf("%s is no code; dimp rtlog codes lists them", pair[0])
		case (kind == "tender" || kind == "card") && (group == "" || !isDigits(id)):
			return fmt.Errorf("%s must be a tender group and a number, such as CASH:1000", pair[0])
		case kind == "sign" && value != "P" && value != "N":
			return fmt.Errorf("%s must be P or N", pair[0])
		}
		(*c)[key] = value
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

// InForce returns the codes over their defaults.
func (c Codes) InForce() Codes {
	all := maps.Clone(defaultCodes)
	maps.Copy(all, c)
	return all
}

// of returns the code for the first of some names that has one, or "".
func (c Codes) of(kind string, names ...string) string {
	for _, name := range names {
		if code := c[kind+"."+strings.ToLower(name)]; code != "" {
			return code
		}
	}
	return ""
}
