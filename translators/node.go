package translators

import (
	"fmt"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/xsd"
)

// codec is the state of reading or writing one file.
type codec struct {
	Setting
	writing bool
	private bool // the feed holds personal data, so messages must not quote its values

	// Of the record being read:
	source   *xsd.Record
	problems []xsd.Problem
	stores   []dto.Text // the stores that a price event or a rule names
	forgiven map[violation]bool
}

// node is an element being read into fields, or written from them. A field is
// named "@Attribute", "Child" or, for the element's own text, ".".
type node struct {
	*codec
	element *xsd.Element
}

// fail notes an error, which rejects the record.
func (x node) fail(format string, args ...any) {
	x.problems = append(x.problems, xsd.Problem{Line: x.element.Line, Message: fmt.Sprintf(format, args...)})
}

func (x node) warn(format string, args ...any) {
	x.fail(format, args...)
	x.problems[len(x.problems)-1].Warning = true
}

// violation is a place where a record breaks the schema. With no attribute it stands for every such
// place in the element.
type violation struct {
	element   *xsd.Element
	attribute string
}

// forgive drops the schema's complaint about an attribute, or with "" about the whole element. It is
// for known habits of real feeds.
func (x node) forgive(attribute string) {
	if x.forgiven == nil {
		x.forgiven = map[violation]bool{}
	}
	x.forgiven[violation{x.element, attribute}] = true
}

func (c *codec) forgives(p xsd.Problem) bool {
	return c.forgiven[violation{p.Element, p.Attribute}] || c.forgiven[violation{p.Element, ""}]
}

// take returns a field's text, if it was sent, and marks the field as used. See noteUnused.
func (x node) take(name string) (text string, sent bool) {
	switch name[0] {
	case '@':
		a := x.element.Find(name[1:])
		if a != nil {
			a.Used = true
			return a.Value, true
		}
	case '.':
		return x.element.Text, true
	default:
		child := x.only(name)
		if child != nil {
			return child.Text, true
		}
	}
	return "", false
}

// only returns the child with a name, or nil, and fails the record if there are several. The schema
// cannot always check that, since it lets children come in any order.
func (x node) only(name string) (found *xsd.Element) {
	for _, child := range x.element.Children {
		if child.Name != name {
			continue
		}
		if found != nil {
			node{x.codec, child}.fail("%s is in %s more than once; send it once", name, x.element.Name)
		}
		child.Used = true
		found = child
	}
	return found
}

// put writes a field's text.
func (x node) put(name, text string) {
	switch name[0] {
	case '@':
		x.element.Attributes = append(x.element.Attributes, xsd.Attribute{Name: name[1:], Value: text})
	case '.':
		x.element.Text = text
	default:
		x.add(name).element.Text = text
	}
}

// add writes a new child, and returns it.
func (x node) add(name string) node {
	child := &xsd.Element{Name: name}
	x.element.Children = append(x.element.Children, child)
	return node{x.codec, child}
}

// child returns the only child with a name, and whether there is one. When writing, it adds the child
// if that is wanted.
func (x node) child(name string, wanted bool) (node, bool) {
	if x.writing {
		if !wanted {
			return x, false
		}
		return x.add(name), true
	}
	child := x.only(name)
	return node{x.codec, child}, child != nil
}

// children iterates over the children with a name. When writing it yields nothing, so the body of a
// loop over it runs only when reading.
func (x node) children(name string) func(func(node) bool) {
	return func(yield func(node) bool) {
		if x.writing {
			return
		}
		for _, child := range x.element.Children {
			if child.Name == name {
				child.Used = true
				if !yield(node{x.codec, child}) {
					return
				}
			}
		}
	}
}

func (x node) count(name string) (n int) {
	for _, child := range x.element.Children {
		if child.Name == name {
			n++
		}
	}
	return n
}

// list maps a repeated child to a slice.
func list[T any](x node, name string, values *[]T, describe func(node, *T)) {
	if x.writing {
		for i := range *values {
			describe(x.add(name), &(*values)[i])
		}
		return
	}
	*values = slices.Grow(*values, x.count(name))
	for child := range x.children(name) {
		describe(child, grow(values))
	}
}

// grow adds a zero value to a list, and returns it.
func grow[T any](values *[]T) *T {
	*values = append(*values, *new(T))
	return &(*values)[len(*values)-1]
}

// markSent notes that a list was sent, even if it is empty.
func markSent[T any](x node, values *[]T) {
	if !x.writing && *values == nil {
		*values = []T{}
	}
}

// warnOfDuplicates warns of entries in one list that have the same key.
func warnOfDuplicates[T any, K comparable](x node, name string, values []T, key func(*T) K) {
	if len(values) < 2 {
		return
	}
	seen := make(map[K]bool, len(values))
	for i := range values {
		seen[key(&values[i])] = true
	}
	if len(seen) < len(values) {
		x.warn("%s lists the same %s more than once; the last one counts", x.element.Name, name)
	}
}

// require fails a record that lacks a part which the schema cannot demand,
// since it depends on what the record asks for.
func (x node) require(part string, present bool, when string) {
	if !present && !x.writing {
		x.fail("%s has no %s; it is required %s", x.element.Name, part, when)
	}
}

// noteUnused warns of each attribute and child that nothing has read. A retailer's own schema may
// allow fields that dimp has no place for.
func (x node) noteUnused() {
	const format = "%s in %s is not something that dimp stores here, and was skipped"
	for i := range x.element.Attributes {
		a := &x.element.Attributes[i]
		if !a.Used {
			x.warn(format, a.Name, x.element.Name)
		}
	}
	for _, child := range x.element.Children {
		if child.Used {
			node{x.codec, child}.noteUnused()
		} else {
			node{x.codec, child}.warn(format, child.Name, x.element.Name)
		}
	}
}
