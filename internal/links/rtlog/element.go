package rtlog

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/xsd"
)

// element is an XML element within a transaction. One that is missing reads as empty,
// so calls such as e.child("Address").child("City").text() need no checks between them.
//
// Reading a malformed value returns no error. The first fault of the whole
// transaction is kept, and readTransaction returns it.
type element struct {
	*xsd.Element
	faults *firstFault
}

// firstFault is shared by all the elements of a transaction.
type firstFault struct{ first *xsd.Error }

func (e element) fail(format string, args ...any) {
	if e.faults.first == nil {
		e.faults.first = &xsd.Error{Line: e.Line, Message: fmt.Sprintf(format, args...)}
	}
}

// isARTS tells the standard's elements from those that a vendor has added.
func isARTS(e *xsd.Element) bool {
	switch e.Attribute("xmlns") {
	case "", "http://www.nrf-arts.org/IXRetail/namespace/", "http://www.nrf-arts.org/IXRetail/v6.0.0/poslog":
		return e.Name != ""
	}
	return false
}

func (e element) exists() bool { return e.Element != nil }

// anyName makes children return all of them.
const anyName = ""

// children returns the standard's children that have a name.
func (e element) children(name string) []element {
	if !e.exists() {
		return nil
	}
	var found []element
	for _, child := range e.Children {
		if (name == anyName || child.Name == name) && isARTS(child) {
			found = append(found, element{child, e.faults})
		}
	}
	return found
}

// child returns the first child that has one of some names, trying the names in turn.
func (e element) child(names ...string) element {
	if !e.exists() {
		return e
	}
	for _, name := range names {
		for _, child := range e.Children {
			if child.Name == name && isARTS(child) {
				return element{child, e.faults}
			}
		}
	}
	return element{nil, e.faults}
}

// childWith returns the child with a name whose attribute has a value. If there is
// none, it returns the first child of that name that lacks the attribute.
func (e element) childWith(name, attribute, value string) element {
	fallback := element{nil, e.faults}
	for _, child := range e.children(name) {
		actual := child.attribute(attribute)
		if strings.EqualFold(actual, value) {
			return child
		}
		if actual == "" && !fallback.exists() {
			fallback = child
		}
	}
	return fallback
}

// text returns the element's text, with anything like a card's number masked.
func (e element) text() string { return maskCards(e.unmaskedText()) }

// unmaskedText is for identifiers and numbers: a barcode may look like a card's number.
func (e element) unmaskedText() string {
	if !e.exists() {
		return ""
	}
	return strings.TrimSpace(e.Text)
}

// attribute returns an attribute's value, with anything like a card's number masked.
func (e element) attribute(name string) string {
	if !e.exists() {
		return ""
	}
	return maskCards(strings.TrimSpace(e.Attribute(name)))
}

// flag reports whether any of some attributes is true.
func (e element) flag(names ...string) bool {
	for _, name := range names {
		value := e.attribute(name)
		switch strings.ToLower(value) {
		case "true", "1":
			return true
		case "false", "0", "":
		default:
			e.fail("%s of %s is %s; it must be true or false", name, e.Name, xsd.Quote(value))
		}
	}
	return false
}

var decimalForm = regexp.MustCompile(`^[+-]?([0-9]{1,13}(\.[0-9]{0,20})?|\.[0-9]{1,20})$`)

// number returns nil if the element is missing, empty or malformed.
func (e element) number() *amount {
	text := e.unmaskedText()
	if text == "" {
		return nil
	}
	if !decimalForm.MatchString(text) {
		e.fail("%s is %s; it must be a number such as 1234.50", e.Name, xsd.Quote(e.text()))
		return nil
	}
	return new(decimal.RequireFromString(text))
}

func (e element) numberOrZero() amount { return orZero(e.number()) }

// negativeIfRefund makes an amount negative if the element is marked as a refund or a return.
func (e element) negativeIfRefund(a amount) amount {
	code := e.attribute("TypeCode")
	if strings.EqualFold(code, "Refund") || strings.EqualFold(code, "Return") {
		return a.Abs().Neg()
	}
	return a
}
