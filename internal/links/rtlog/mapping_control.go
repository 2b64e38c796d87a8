package rtlog

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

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

// totals returns the amounts that a count or a deposit declares.
func (t *transaction) totals() []declared {
	if t.Declared != nil {
		return t.Declared
	}
	var totals []declared
	for _, payment := range t.Tenders {
		totals = append(totals, declared{Name: t.Kind, Tender: payment.Type, Amount: payment.Amount})
	}
	return totals
}

// addTotals maps declared amounts. A TOTAL holds one, so each after the first gets a THEAD of its own, with no number.
func (out *mapped) addTotals(head record, t *transaction) {
	for i, total := range t.totals() {
		if i > 0 {
			out.addTransactionTail()
			next := out.addHead()
			copy(next.line, head.line)
			next.clear("tran_no")
			next.clear("ref_no1")
			head = next
		}
		name := strings.TrimSuffix(total.Name+"."+total.Tender, ".")
		head.setText("ref_no1", cmp.Or(out.codes.lookup("total", name, total.Name), strings.ToUpper(name)))
		head.setSigned("value", total.Amount)
	}
}

// serverRegister is the register of the transactions that come from no till.
const serverRegister = "0"

// serverTransaction makes a DCLOSE or a REOPEN.
func (m mapping) serverTransaction(typeCode string, number int, reference string, at time.Time) *recordList {
	out, head := m.startTransaction(serverRegister, strconv.Itoa(number), typeCode, at)
	head.set("ref_no1", reference)
	out.addTransactionTail()
	return &out.recordList
}

// serverVoid makes a PVOID for a stored transaction that takes another back, and cannot go out as that PVOID itself.
// Its number is above those of the server's other transactions, and ref_no1 names the till's transaction.
func (m mapping) serverVoid(stored storedTransaction) *recordList {
	const firstNumber = 1_000_000_000
	t := stored.Content
	at, _ := wallClock(t.Time, m.zone) // it was checked before it was stored
	number := strconv.FormatInt(firstNumber+stored.ID%firstNumber, 10)
	out, head := m.startTransaction(serverRegister, number, m.codes.lookup("type", kindPostVoid), at)
	out.setVoided(head, t)
	head.setText("ref_no1", t.Date+" "+t.Register+" "+t.Number)
	out.addTransactionTail()
	return &out.recordList
}

func (out *mapped) setVoided(head record, t *transaction) {
	head.set("orig_tran_no", t.VoidsNumber)
	head.set("orig_register", out.codes.translate("register", cmp.Or(t.VoidsRegister, t.Register)))
}
