package rtlog

import (
	"strings"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/localtime"
	"github.com/dimp/dimp/xsd"
)

// maxIdentityBytes limits each of the values that identify a transaction.
const maxIdentityBytes = 100

// readTransaction reads a POSLog's Transaction, in any vendor's dialect. Even with a
// fault it returns as much of the transaction's identity as there is, for the message.
func readTransaction(source *xsd.Element) (*transaction, *xsd.Error) {
	e := element{source, &firstFault{}}
	t := &transaction{}
	t.readIdentity(e)
	t.Operator = e.child("OperatorID").text()
	t.Currency = e.child("CurrencyCode").text()
	t.readBody(e)
	return t, e.faults.first
}

// readBody finds the transaction's kind, and reads what a transaction of that kind has.
func (t *transaction) readBody(e element) {
	body := e.child("RetailTransaction", "CustomerOrderTransaction", "ForecourtTransaction", "FoodserviceTransaction")
	if !body.exists() && e.child("LineItem", "Total").exists() { // POSLog 1 has no element around its lines
		body = e
	}
	control := e.child("TenderControlTransaction", "ControlTransaction")
	if !t.readStatus(e, body) {
		t.readTotals(body)
		return
	}
	switch {
	case body.exists():
		t.readRetail(body)
	case control.exists():
		t.readControl(control)
	case e.child(controlActions...).exists(): // nor around an action
		t.readControl(e)
		return
	default:
		t.Kind = kindOther
	}
	for _, child := range e.Children {
		if body != e && child != body.Element && (child != control.Element || body.exists()) {
			t.noteUnread(element{child, e.faults})
		}
	}
}

var controlActions = []string{kindPaidIn, kindPaidOut, "TenderLoan", "TenderPickup", "SafeDrop", "TillSettle", "SafeSettle", "Deposit"}

// readIdentity reads where and when the transaction took place, and its number.
func (t *transaction) readIdentity(e element) {
	t.Store = readStore(e)
	t.Register = e.child("WorkstationID").unmaskedText()
	t.Number = withoutLeadingZeros(e.child("SequenceNumber").unmaskedText())
	t.readTimeAndDate(e)

	require := func(name, value string) {
		if value == "" || len(value) > maxIdentityBytes {
			e.fail("the transaction must have a %s, of up to %d characters", name, maxIdentityBytes)
		}
	}
	require("RetailStoreID or BusinessUnit", t.Store)
	require("WorkstationID", t.Register)
	require("SequenceNumber", t.Number)
	require("EndDateTime or POSLogDateTime", t.Time)
}

// readStore reads RetailStoreID, or the BusinessUnit that takes its place in POSLog 6.
func readStore(e element) string {
	store := e.child("RetailStoreID").unmaskedText()
	for _, unit := range e.children("BusinessUnit") {
		id := unit.child("UnitID")
		kind := id.attribute("TypeCode")
		if kind == "" {
			kind = unit.attribute("TypeCode")
		}
		if kind == "RetailStore" || (kind == "" && store == "") {
			store = id.unmaskedText()
		}
	}
	return dto.StoreID(store)
}

// withoutLeadingZeros makes 0009 and 9 the same number. It leaves anything else as it is.
func withoutLeadingZeros(number string) string {
	if !isDigits(number) {
		return number
	}
	if trimmed := strings.TrimLeft(number, "0"); trimmed != "" {
		return trimmed
	}
	return "0"
}

// readTimeAndDate takes the business day from the time, if the till names no day.
func (t *transaction) readTimeAndDate(e element) {
	when := timeElement(e)
	t.Time = strings.Replace(when.text(), " ", "T", 1)
	refuseTime := func() {
		if when.exists() { // readIdentity reports one that is missing
			when.fail("%s is %s; it must be like 2026-06-30T18:00:00", when.Name, xsd.Quote(t.Time))
		}
	}
	if _, err := wallClock(t.Time, time.UTC); err != nil {
		refuseTime()
	}

	day := e.child("BusinessDayDate")
	t.Date = day.text()
	if t.Date == "" {
		t.Date = t.Time
	}
	t.Date = t.Date[:min(len(t.Date), len(time.DateOnly))]
	date, err := time.Parse(time.DateOnly, t.Date)
	if err == nil && date.Year() >= 1 { // PostgreSQL has no year 0
		return
	}
	if day.exists() {
		day.fail("BusinessDayDate is %s; it must be like 2026-06-30", xsd.Quote(day.text()))
	} else {
		refuseTime()
	}
}

// timeElement returns the element that best says when the transaction ended.
func timeElement(e element) element {
	stated := e.childWith("POSLogDateTime", "TypeCode", "Transaction")
	if stated.unmaskedText() != "" {
		return stated
	}
	if ends := e.children("EndDateTime"); len(ends) > 0 {
		return ends[len(ends)-1]
	}
	return e.child("ReceiptDateTime", "BeginDateTime")
}

// wallClock returns what the store's clock showed. A time with no offset is that already.
func wallClock(text string, zone *time.Location) (time.Time, error) {
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment.In(zone), nil
	}
	return time.Parse("2006-01-02T15:04:05", text)
}

// moment returns when the transaction ended.
func (t *transaction) moment(zone *time.Location) time.Time {
	if at, err := time.Parse(time.RFC3339, t.Time); err == nil {
		return at
	}
	shown, _ := wallClock(t.Time, zone) // it was checked when it was read
	return localtime.Moment(shown, zone, false)
}

// day returns the business day.
func (t *transaction) day() time.Time {
	date, _ := time.Parse(time.DateOnly, t.Date) // it was checked when it was read
	return date
}
