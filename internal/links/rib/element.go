package rib

import (
	"slices"
	"strings"

	"github.com/dimp/dimp/xsd"
)

// leaf returns an element with a text, or nil if the text is empty.
func leaf(name, text string) *xsd.Element {
	if text == "" {
		return nil
	}
	return &xsd.Element{Name: name, Text: text}
}

// node returns an element with those of the children that are not nil.
func node(name string, children ...*xsd.Element) *xsd.Element {
	return &xsd.Element{Name: name, Children: slices.DeleteFunc(children, func(e *xsd.Element) bool { return e == nil })}
}

func documentXML(namespace string, root *xsd.Element) string {
	root.Attributes = []xsd.Attribute{{Name: "xmlns", Value: namespace}}
	return string(root.AppendXML(nil, 0))
}

func payloadOf(root *xsd.Element) string {
	return documentXML("http://www.oracle.com/retail/integration/base/bo/"+root.Name+"/v1", root)
}

func childrenNamed(e *xsd.Element, name string) []*xsd.Element {
	return slices.DeleteFunc(slices.Clone(e.Children), func(child *xsd.Element) bool { return child.Name != name })
}

// textOf returns the text of the first child with a name, or "".
func textOf(e *xsd.Element, name string) string {
	for _, child := range e.Children {
		if child.Name == name {
			return strings.TrimSpace(child.Text)
		}
	}
	return ""
}
