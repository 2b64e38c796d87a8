package xsd

import (
	"bytes"
	"math"
	"strings"
)

// Element is an element of a feed, as it was sent: no default is filled in. One
// with no name is text between its siblings.
type Element struct {
	Name       string
	Line       int // where its start tag begins
	Text       string
	Attributes []Attribute
	Children   []*Element
	// Used is for the caller, to find afterwards what it did not take.
	Used bool

	declaration *declaration
	// slots is a small hash table that makes Find quick: the translator asks an item
	// for forty attributes. For each hash of a name, it has the place of the first
	// attribute with that hash, counted from 1.
	slots [slotCount]uint8
}

const slotCount = 64

// Attribute is an attribute of an Element.
type Attribute struct {
	Name, Value string
	Used        bool // as in Element
}

// Attribute returns the value of the named attribute, or "".
func (e *Element) Attribute(name string) string {
	if a := e.Find(name); a != nil {
		return a.Value
	}
	return ""
}

// Find returns the named attribute of an element that a Reader gave, or nil.
func (e *Element) Find(name string) *Attribute {
	slot := e.slots[slotOf(name)]
	if slot == 0 {
		return nil
	}
	for i := int(slot) - 1; i < len(e.Attributes); i++ {
		if a := &e.Attributes[i]; a.Name == name {
			return a
		}
	}
	return nil
}

func (e *Element) addAttribute(name, value string) {
	e.Attributes = append(e.Attributes, Attribute{Name: name, Value: value})
	if slot := &e.slots[slotOf(name)]; *slot == 0 {
		*slot = uint8(min(len(e.Attributes), math.MaxUint8))
	}
}

func slotOf(name string) int {
	return (len(name)*5 + int(name[0])*3 + int(name[len(name)-1])) % slotCount
}

// A parser turns a literal tab or line end in an attribute into a space, and a
// literal carriage return anywhere into a line feed.
var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\t", "&#9;", "\n", "&#10;", "\r", "&#13;")

// AppendXML appends the whole element, indented to the given depth.
func (e *Element) AppendXML(xml []byte, depth int) []byte {
	if e.Name == "" {
		return append(xml, escaper.Replace(e.Text)...)
	}
	xml = e.appendTag(xml, depth)
	switch {
	case len(e.Children) > 0 && (e.Text != "" || e.Children[0].Name == ""): // space added here would be part of the value
		xml = append(xml, '>')
		for _, child := range e.Children {
			xml = bytes.TrimSuffix(child.AppendXML(xml, 0), []byte("\n"))
		}
		return e.AppendEnd(append(xml, escaper.Replace(e.Text)...), 0)
	case len(e.Children) > 0:
		xml = append(xml, ">\n"...)
		for _, child := range e.Children {
			xml = child.AppendXML(xml, depth+1)
		}
		return e.AppendEnd(xml, depth)
	case e.Text != "":
		return e.AppendEnd(append(append(xml, '>'), escaper.Replace(e.Text)...), 0)
	}
	return append(xml, "/>\n"...)
}

// AppendStart appends the element's start tag, on a line of its own.
func (e *Element) AppendStart(xml []byte, depth int) []byte {
	return append(e.appendTag(xml, depth), ">\n"...)
}

// AppendEnd appends the element's end tag, and ends the line.
func (e *Element) AppendEnd(xml []byte, depth int) []byte {
	return append(append(append(indent(xml, depth), "</"...), e.Name...), ">\n"...)
}

func (e *Element) appendTag(xml []byte, depth int) []byte {
	xml = append(append(indent(xml, depth), '<'), e.Name...)
	for _, a := range e.Attributes {
		xml = append(append(append(xml, ' '), a.Name...), `="`...)
		xml = append(append(xml, escaper.Replace(a.Value)...), '"')
	}
	return xml
}

func indent(xml []byte, depth int) []byte {
	for range depth {
		xml = append(xml, "  "...)
	}
	return xml
}
