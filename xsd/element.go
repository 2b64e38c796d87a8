package xsd

import (
	"strings"
)

// Element is an element of a feed, as it was sent: no default is filled in.
type Element struct {
	Name       string
	Line       int // where its start tag begins
	Text       string
	Attributes []Attribute
	Children   []*Element
	// Used is for the caller, to find afterwards what it did not take.
	Used bool

	declaration *declaration
}

// Attribute is an attribute of an Element.
type Attribute struct {
	Name, Value string
	Used        bool // as in Element
}

// Attribute returns the value of the named attribute, or "".
func (e *Element) Attribute(name string) string {
	for i := range e.Attributes {
		if e.Attributes[i].Name == name {
			return e.Attributes[i].Value
		}
	}
	return ""
}

// A parser turns a literal tab or line end in an attribute into a space, and a
// literal carriage return anywhere into a line feed.
var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\t", "&#9;", "\n", "&#10;", "\r", "&#13;")

// AppendXML appends the whole element, indented to the given depth.
func (e *Element) AppendXML(xml []byte, depth int) []byte {
	xml = e.appendTag(xml, depth)
	switch {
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
