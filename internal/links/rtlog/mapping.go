package rtlog

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// mapping turns transactions into records.
type mapping struct {
	codes  Codes
	layout layout
	zone   *time.Location
}

// mapped is one transaction's records, from THEAD to TTAIL.
type mapped struct {
	recordList
	codes Codes
	sale  *sale // nil unless it is a sale or a return
	// drift is by how much the items' records so far exceed the till's amounts. It comes
	// from prices that are right only to the cent, and is kept from adding up to one.
	drift amount
}

// apply maps a transaction, or says why it must be kept back.
func (m mapping) apply(t *transaction) (*mapped, error) {
	kind := t.Kind
	var settled *sale
	if kind == kindRetail && len(t.Items)+len(t.Tenders)+len(t.Deposits) > 0 {
		var err error
		settled, err = t.settle()
		if err != nil {
			return nil, err
		}
		kind = settled.kind()
	}
	if err := m.checkStore(t.Store); err != nil {
		return nil, err
	}

	at, _ := wallClock(t.Time, m.zone) // it was checked before it was stored
	typeCode := m.codes.lookup("type", kind, kindOther)
	out, head := m.startTransaction(m.codes.translate("register", t.Register), t.Number, typeCode, at)
	out.sale = settled
	head.set("cashier", t.Operator)
	switch {
	case settled != nil:
		head.set("sub_tran_type", typeCode)
		out.addSale(head, t)
	case typeCode == m.codes.lookup("type", kindOther):
		head.set("sub_tran_type", typeCode)
	case kind == kindPostVoid:
		head.set("orig_tran_no", t.VoidsNumber)
		head.set("orig_register", m.codes.translate("register", t.VoidsRegister))
	case t.Tenders != nil:
		out.addTenderMovement(head, t)
	}
	out.addTransactionTail()
	if out.err != nil {
		return nil, out.err
	}
	if err := checkBalance(out.records); err != nil {
		return nil, err
	}
	return out, nil
}

// checkStore checks that a file can be written for a store.
func (m mapping) checkStore(store string) error {
	location := m.codes.location(store)
	if len(location) > m.layout["FHEAD"].byName["location"].width {
		return fmt.Errorf("its store's ID is too long for an RTLog; give it a number in rtlog_codes: store.%s=1234", store)
	}
	if strings.ContainsFunc(location, unicode.IsControl) {
		return fmt.Errorf("location of FHEAD would be %q, which has a control character", location)
	}
	return nil
}

// startTransaction returns a list with only a THEAD in it, and that THEAD.
func (m mapping) startTransaction(register, number, typeCode string, at time.Time) (*mapped, record) {
	out := &mapped{recordList: recordList{layout: m.layout}, codes: m.codes}
	head := out.add("THEAD")
	head.set("register", register)
	head.set("tran_no", number)
	head.set("tran_datetime", at.Format(stampLayout))
	head.set("tran_type", typeCode)
	head.set("processing_system", m.codes.lookup("file", "origin"))
	return out, head
}

// serverTransaction makes a transaction that comes from no till: DCLOSE or REOPEN.
func (m mapping) serverTransaction(typeCode string, number int, reference string, at time.Time) *recordList {
	const serverRegister = "0"
	out, head := m.startTransaction(serverRegister, strconv.Itoa(number), typeCode, at)
	head.set("ref_no1", reference)
	out.addTransactionTail()
	return &out.recordList
}

// addTenderMovement maps money that moves with no sale, such as a pay-out or a pick-up.
// The codes give its sign, since tills do not agree on one.
func (out *mapped) addTenderMovement(head record, t *transaction) {
	head.set("reason_code", out.codes.reason(cmp.Or(t.Reason, "other")))
	leavesTheTill := out.codes.lookup("sign", t.Kind) == "N"
	for _, payment := range t.Tenders {
		payment.Amount = payment.Amount.Abs()
		if leavesTheTill {
			payment.Amount = payment.Amount.Neg()
		}
		out.addTender(payment)
	}
}

func (out *mapped) addSale(head record, t *transaction) {
	s := out.sale
	head.setSigned("value", s.paid.Sub(s.rounding))
	if !s.rounding.IsZero() {
		head.setSigned("rounded_amt", s.paid)
		head.setSigned("rounded_off_amt", s.rounding)
	}
	if t.Customer != nil {
		out.addCustomer(t.Customer)
	}
	for _, line := range s.lines {
		out.addLine(line)
	}
	if !s.taxIncluded && !s.tax.IsZero() {
		r := out.add("TTAX")
		r.set("tax_code", out.codes.lookup("tax", "code"))
		r.setSigned("amount", s.tax)
	}
	for _, deposit := range t.Deposits {
		out.add("TPYMT").setSigned("amount", deposit)
	}
	for _, payment := range t.Tenders {
		out.addTender(payment)
	}
}

func (out *mapped) addCustomer(c *customer) {
	var address [2]string
	copy(address[:], c.Address)
	r := out.add("TCUST")
	r.set("customer_id", c.ID)
	r.set("customer_id_type", out.codes.lookup("customer", "id_type"))
	r.setText("name", c.Name)
	r.setText("address1", address[0])
	r.setText("address2", address[1])
	r.setText("city", c.City)
	r.setText("state", c.State)
	r.setText("zip", c.PostalCode)
	r.setText("country", c.Country)
	r.setText("email", c.Email)
	if c.Gender == "Female" || c.Gender == "Male" {
		attribute := out.add("CATT")
		attribute.set("attribute_type", out.codes.lookup("customer", "gender"))
		attribute.set("attribute_value", c.Gender[:1])
	}
}

func (out *mapped) addTender(t tender) {
	group, id := out.codes.tender(t)
	if group == "" {
		out.fail("the tender type %s has no code; add one to rtlog_codes, such as tender.%[1]s=VOUCH:4000", t.Type)
	}
	r := out.add("TTEND")
	r.set("tender_group", group)
	r.set("tender_type_id", id)
	r.setSigned("amount", t.Amount)
	r.setText("cc_no", t.Card)
	r.set("cc_auth_no", t.Authorization)
}
