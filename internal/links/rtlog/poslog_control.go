package rtlog

import (
	"cmp"
	"slices"
	"strings"
)

// readControl reads a transaction that sells nothing. Its kind is the name of its first
// child that is an action, such as PaidOut or NoSale. An action with an amount comes first.
func (t *transaction) readControl(e element) {
	t.Kind = kindOther
	t.Reason = e.child("ReasonCode").text()
	actions := slices.DeleteFunc(e.children(anyName), func(child element) bool { return !isAction(child) })
	if len(actions) == 0 {
		return
	}
	first := actions[max(0, slices.IndexFunc(actions, element.hasAmount))]
	t.Kind = first.Name
	t.Reason = cmp.Or(first.child("Reason", "ReasonCode").text(), t.Reason)
	for _, action := range actions {
		if action.Name != t.Kind {
			t.noteUnread(action)
			continue
		}
		t.Tenders = append(t.Tenders, t.readMovement(action)...)
		t.readDeclared(action, "", "")
	}
	if t.Tenders != nil && len(t.Declared) == len(t.Tenders) {
		t.Declared = nil // they say the same
	}
}

func isAction(e element) bool {
	return e.Name != "ReasonCode" && e.Name != "TillID" && !strings.HasSuffix(e.Name, "DateTime")
}

// readMovement reads the money that an action moves. A till gives it by tender, in total, or both.
func (t *transaction) readMovement(action element) (moved []tender) {
	for _, payment := range action.children("Tender") {
		moved = append(moved, readTender(payment))
	}
	if moved != nil {
		return moved
	}
	for _, name := range []string{"TenderAmount", "Totals", "TenderTotal", "Total", "DepositDetail"} {
		for _, part := range action.children(name) {
			moved = append(moved, t.readMovedAmount(part, cmp.Or(tenderTypeOf(part), tenderTypeOf(action)))...)
		}
		if moved != nil {
			return moved
		}
	}
	return t.readMovedAmount(action, tenderTypeOf(action))
}

func (t *transaction) readMovedAmount(e element, tenderType string) []tender {
	stated := e.child("Amount", "TotalAmount")
	if !stated.exists() && len(e.Children) == 0 {
		stated = e
	}
	value := stated.number()
	if value == nil {
		return nil
	}
	t.noteCurrency(stated)
	return []tender{{Type: cmp.Or(tenderType, cashTender), Amount: *value}}
}

func tenderTypeOf(e element) string {
	return cmp.Or(e.attribute("TenderType"), e.child("TenderType").text())
}

// readDeclared notes every amount in an element, under the name of what holds it: Ending, Short or OverAmount.
func (t *transaction) readDeclared(e element, holder, tenderType string) {
	tenderType = cmp.Or(tenderTypeOf(e), tenderType)
	if e.isAmount() {
		name := strings.TrimSuffix(e.Name, "Amount")
		t.Declared = append(t.Declared, declared{Name: cmp.Or(name, holder), Tender: tenderType, Amount: e.numberOrZero()})
		t.noteCurrency(e)
		return
	}
	for _, child := range e.children(anyName) {
		if !strings.HasPrefix(child.Name, "Denomination") { // the notes and coins that a total is made of
			t.readDeclared(child, e.Name, tenderType)
		}
	}
}

// noteUnread notes an element that dimp does not understand, if it has an amount.
func (t *transaction) noteUnread(e element) {
	if e.hasAmount() && !slices.Contains(t.Unread, e.Name) {
		t.Unread = append(t.Unread, e.Name)
	}
}

// isAmount reports whether the element's own text is a sum of money.
func (e element) isAmount() bool {
	if len(e.Children) > 0 || e.unmaskedText() == "" {
		return false
	}
	// Vendors have many amounts that only inform, such as of points. Of theirs, only the plain names count.
	if !isARTS(e.Element) {
		return e.Name == "Amount" || e.Name == "ExtendedAmount"
	}
	return strings.HasSuffix(e.Name, "Amount") || slices.Contains(amountNames, e.Name)
}

var amountNames = []string{"Total", "Over", "Short", "OverShort", "Tip", "Donation", "Fee", "RegularSalesUnitPrice", "ActualSalesUnitPrice"}

// hasAmount reports whether there is an amount other than zero in an element, at any depth.
func (e element) hasAmount() bool {
	if e.isAmount() {
		return strings.ContainsAny(e.Text, "123456789")
	}
	for _, child := range e.Children {
		if (element{child, e.faults}).hasAmount() {
			return true
		}
	}
	return false
}
