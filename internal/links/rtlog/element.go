package rtlog

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/xsd"
)

// element is one of a transaction's elements. A missing one reads as empty.
type element struct {
	*xsd.Element
	fault **xsd.Error // the transaction's first
}

func isARTS(e *xsd.Element) bool {
	switch e.Attribute("xmlns") {
	case "", "http://www.nrf-arts.org/IXRetail/namespace/", "http://www.nrf-arts.org/IXRetail/v6.0.0/poslog":
		return e.Name != ""
	}
	return false
}

func (e element) exists() bool { return e.Element != nil }

// all returns the children with a name, or with any if that is "". Vendors' own are left out.
func (e element) all(name string) (found []element) {
	if e.exists() {
		for _, child := range e.Children {
			if (name == "" || child.Name == name) && isARTS(child) {
				found = append(found, element{child, e.fault})
			}
		}
	}
	return found
}

// child returns the first child that has one of some names, trying them in turn.
func (e element) child(names ...string) element {
	for i := 0; i < len(names) && e.exists(); i++ {
		for _, child := range e.Children {
			if child.Name == names[i] && isARTS(child) {
				return element{child, e.fault}
			}
		}
	}
	return element{nil, e.fault}
}

// with returns the child with a name and a value of an attribute, or else the first without that.
func (e element) with(name, attribute, value string) element {
	found := element{nil, e.fault}
	for _, child := range e.all(name) {
		if strings.EqualFold(child.attribute(attribute), value) {
			return child
		} else if child.attribute(attribute) == "" && !found.exists() {
			found = child
		}
	}
	return found
}

// id is text that is kept as it is, even if it looks like a card's number.
func (e element) id() string {
	if !e.exists() {
		return ""
	}
	return strings.TrimSpace(e.Text)
}

func (e element) text() string { return withoutCards(e.id()) }

func (e element) attribute(name string) string {
	if !e.exists() {
		return ""
	}
	return withoutCards(strings.TrimSpace(e.Attribute(name)))
}

func (e element) fail(format string, args ...any) {
	if *e.fault == nil {
		*e.fault = &xsd.Error{Line: e.Line, Message: fmt.Sprintf(format, args...)}
	}
}

// flag reports whether any of some attributes is true.
func (e element) flag(names ...string) bool {
	for _, name := range names {
		switch value := e.attribute(name); strings.ToLower(value) {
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

// number returns nil if the element is missing or empty.
func (e element) number() *amount {
	text := e.id()
	if text == "" {
		return nil
	} else if !decimalForm.MatchString(text) {
		e.fail("%s is %s; it must be a number such as 1234.50", e.Name, xsd.Quote(e.text()))
		return nil
	}
	return new(decimal.RequireFromString(text))
}

func (e element) value() amount { return orZero(e.number()) }

func orZero(a *amount) amount {
	if a == nil {
		return amount{}
	}
	return *a
}

// directed is an amount that is negative if its owner is marked as a refund.
func (e element) directed(a amount) amount {
	if code := e.attribute("TypeCode"); strings.EqualFold(code, "Refund") || strings.EqualFold(code, "Return") {
		return a.Abs().Neg()
	}
	return a
}
