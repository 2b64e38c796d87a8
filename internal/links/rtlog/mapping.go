package rtlog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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

// understand checks that all of a transaction's money is known, and settles it if it is a sale or a return.
func (m mapping) understand(t *transaction) (*sale, error) {
	for _, name := range t.Unread {
		switch {
		case name == "TransactionLink":
			return nil, errors.New("its TransactionLink has no SequenceNumber, so it does not say which transaction it takes back")
		case m.codes.lookup("ignore", name) == "":
			return nil, fmt.Errorf("it has the element %s, whose amount dimp does not understand; "+
				"if that moves no money, add ignore.%[1]s=Y to rtlog_codes", name)
		}
	}
	if t.Kind == kindRetail && (len(t.Items)+len(t.Tenders)+len(t.Deposits)+len(t.Taxes) > 0 || !orZero(t.GrandTotal).IsZero()) {
		return t.settle()
	}
	hasMoney := slices.ContainsFunc(t.totals(), func(d declared) bool { return !d.Amount.IsZero() })
	switch code := m.codes.lookup("type", t.Kind); {
	case !hasMoney || code == totalType || m.codes.lookup("ignore", t.Kind) != "":
		return nil, nil
	case code == "":
		return nil, fmt.Errorf("it has the element %s, whose amount dimp does not understand; "+
			"add a type to rtlog_codes, such as type.%[1]s=TOTAL, or ignore.%[1]s=Y if it moves no money", t.Kind)
	case t.Tenders == nil:
		return nil, fmt.Errorf("its %s has an amount in %s, where dimp does not look for one", t.Kind, t.Declared[0].Name)
	}
	return nil, nil
}

// totalType is Sales Audit's type for a declared amount.
const totalType = "TOTAL"

// apply maps a transaction, or says why it must be kept back. voidsElsewhere is set if it takes back a sale of another day.
func (m mapping) apply(t *transaction, voidsElsewhere bool) (*mapped, error) {
	settled, err := m.understand(t)
	if err != nil {
		return nil, err
	}
	if err := m.checkStore(t.Store); err != nil {
		return nil, err
	}
	typeCode := m.typeOf(t, settled, voidsElsewhere)
	at, _ := wallClock(t.Time, m.zone) // it was checked before it was stored
	out, head := m.startTransaction(m.codes.translate("register", t.Register), t.Number, typeCode, at)
	out.sale = settled
	out.setPerson(head, "cashier", t.Operator)
	out.setPerson(head, "salesperson", t.Salesperson)
	switch {
	case settled != nil:
		head.set("sub_tran_type", typeCode)
		out.addSale(head, t)
	case typeCode == totalType:
		out.addTotals(head, t)
	case t.Kind == kindPostVoid && !voidsElsewhere:
		out.setVoided(head, t)
	case typeCode == m.codes.lookup("type", kindOther):
		head.set("sub_tran_type", typeCode)
		describeOther(head, t)
	case t.Tenders != nil:
		out.addTenderMovement(head, t)
	}
	out.addTransactionTail()
	if t.VoidsNumber != "" {
		out.err = cmp.Or(out.err, m.serverVoid(storedTransaction{Content: t}).err)
	}
	if out.err != nil {
		return nil, out.err
	}
	if err := checkBalance(out.records, m.codes); err != nil {
		return nil, err
	}
	return out, nil
}

func (m mapping) typeOf(t *transaction, settled *sale, voidsElsewhere bool) string {
	code := m.codes.lookup("type", t.Kind, kindOther)
	switch {
	case settled != nil:
		return m.codes.lookup("type", settled.kind())
	case code == totalType && t.totals() == nil, t.Kind == kindPostVoid && voidsElsewhere:
		return m.codes.lookup("type", kindOther)
	}
	return code
}

// describeOther says what a transaction was that Sales Audit does not audit, if it had an amount.
func describeOther(head record, t *transaction) {
	value := orZero(t.GrandTotal).Add(sum(t.totals(), func(d declared) amount { return d.Amount }))
	if t.Kind == kindPostVoid || !value.IsZero() {
		head.setText("ref_no1", t.Kind)
		head.setSigned("value", value)
	}
}

// setPerson writes a cashier or a salesperson.
func (out *mapped) setPerson(r record, field, id string) {
	code := out.codes.translate("cashier", id)
	if width := r.field(field).width; len(code) > width {
		out.fail("the %s %q is longer than %d bytes; give that ID a shorter one in rtlog_codes: cashier.%[2]s=1234", field, id, width)
	}
	r.set(field, code)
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
	head := out.addHead()
	head.set("register", register)
	head.set("tran_no", number)
	head.set("tran_datetime", at.Format(stampLayout))
	head.set("tran_type", typeCode)
	head.set("processing_system", m.codes.lookup("file", "origin"))
	return out, head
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
	for _, line := range s.unpaid {
		line.taxes = nil // none is due yet
		out.addLine(line)
	}
	if !s.taxIncluded {
		out.addTaxes(s.taxes)
	}
	for _, deposit := range t.Deposits {
		out.add("TPYMT").setSigned("amount", deposit)
	}
	if t.Deposits == nil && !s.deposits.IsZero() {
		out.add("TPYMT").setSigned("amount", s.deposits)
	}
	for _, payment := range t.Tenders {
		out.addTender(payment)
	}
}

// addTaxes adds a TTAX for each authority and code.
func (out *mapped) addTaxes(taxes []tax) {
	type group struct{ authority, code string }
	var groups []group
	sums := map[group]amount{}
	hasSeveral := slices.ContainsFunc(taxes, func(t tax) bool { return t.Authority != taxes[0].Authority })
	for _, t := range taxes {
		g := group{t.Authority, out.codes.tax(t, hasSeveral)}
		if _, known := sums[g]; !known {
			groups = append(groups, g)
		}
		sums[g] = sums[g].Add(t.Amount)
	}
	for _, g := range groups {
		if sums[g].IsZero() {
			continue
		}
		r := out.add("TTAX")
		r.set("tax_code", g.code)
		r.setSigned("amount", sums[g])
		r.setText("ref_no17", g.authority)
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
	r.setOrRefer("voucher_no", "ref_no9", t.Voucher)
	r.setOrRefer("check_no", "ref_no10", t.Check)
	r.setOrRefer("coupon_no", "ref_no11", t.Coupon)
	if t.Foreign != nil {
		r.setOrRefer("orig_currency", "ref_no12", t.Currency)
		r.setUnsigned("orig_currency_amt", *t.Foreign)
	}
}
