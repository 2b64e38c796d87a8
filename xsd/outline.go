package xsd

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// declaration is an element or attribute as its parent knows it. libxml2 keeps
// its own model private, and the reader needs this much of it to drop unknown
// names before the validator sees them, and to explain a fault.
type declaration struct {
	name     string
	required bool
	content  *content
}

// content is what an element or attribute may hold. Elements of one type share
// it, so a recursive type stays finite.
type content struct {
	value                *valueType // nil where no text is allowed
	attributes, children []*declaration
	// Where the two lists start in Schema.names.
	firstAttribute, firstChild int
}

// schemaNode is one element of a schema document.
type schemaNode struct {
	XMLName        xml.Name
	Name           string        `xml:"name,attr"`
	Namespace      string        `xml:"targetNamespace,attr"`
	Ref            string        `xml:"ref,attr"`
	Type           string        `xml:"type,attr"`
	Base           string        `xml:"base,attr"`
	MemberTypes    string        `xml:"memberTypes,attr"`
	Value          string        `xml:"value,attr"`
	Use            string        `xml:"use,attr"`
	MinOccurs      string        `xml:"minOccurs,attr"`
	Mixed          bool          `xml:"mixed,attr"`
	SchemaLocation string        `xml:"schemaLocation,attr"`
	Documentation  string        `xml:"annotation>documentation"`
	Children       []*schemaNode `xml:",any"`
}

func (n *schemaNode) kind() string { return n.XMLName.Local }

func parseSchema(source []byte) (*schemaNode, error) {
	decoder := xml.NewDecoder(bytes.NewReader(source))
	decoder.CharsetReader = charset.NewReaderLabel
	var schema schemaNode
	return &schema, decoder.Decode(&schema)
}

// outliner turns a schema that libxml2 has accepted into declarations.
type outliner struct {
	globals  map[[2]string]*schemaNode // by kind and name
	contents map[*schemaNode]*content
	order    []*content
}

func outline(sources map[string][]byte, file, root string) ([]*declaration, error) {
	o := &outliner{globals: map[[2]string]*schemaNode{}, contents: map[*schemaNode]*content{}}
	for files := []string{file}; len(files) > 0; {
		var included []string
		for _, name := range files {
			if o.globals[[2]string{"file", name}] != nil {
				continue
			}
			schema, err := parseSchema(sources[name])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			o.globals[[2]string{"file", name}] = schema
			for _, n := range schema.Children {
				switch n.kind() {
				case "include":
					location, _ := url.PathUnescape(n.SchemaLocation) // libxml2 has followed it already
					included = append(included, path.Join(path.Dir(name), location))
				case "redefine":
					return nil, fmt.Errorf("%s uses xs:redefine, which dimp does not follow; use xs:include", name)
				default:
					o.globals[[2]string{n.kind(), n.Name}] = n
				}
			}
		}
		files = included
	}

	names := []*declaration{o.declare(o.global("element", root))}
	for _, c := range o.order {
		c.firstAttribute = len(names)
		names = append(names, c.attributes...)
		c.firstChild = len(names)
		names = append(names, c.children...)
	}
	return names, nil
}

// global finds a top-level definition. Feeds have no namespace, so a prefixed
// name is one of XML Schema's own.
func (o *outliner) global(kind, name string) *schemaNode { return o.globals[[2]string{kind, name}] }

// declare reads an xs:element or xs:attribute.
func (o *outliner) declare(n *schemaNode) *declaration {
	if target := o.global(n.kind(), n.Ref); n.Ref != "" && target != nil {
		n = target
	}
	complexType := o.global("complexType", n.Type)
	for _, child := range n.Children {
		if child.kind() == "complexType" {
			complexType = child
		}
	}
	if complexType == nil {
		return &declaration{name: n.Name, content: &content{value: o.valueType(n.Type, n)}}
	}
	c := o.contents[complexType]
	if c == nil {
		c = &content{}
		o.contents[complexType] = c
		o.order = append(o.order, c)
		required := o.collect(c, complexType)
		for _, child := range c.children {
			child.required = slices.Contains(required, child.name)
		}
	}
	return &declaration{name: n.Name, content: c}
}

// collect adds what n declares to c, and returns the children that n requires.
func (o *outliner) collect(c *content, n *schemaNode) (required []string) {
	if n.Mixed {
		c.value = &valueType{builtin: "string"}
	}
	switch kind := n.kind(); {
	case kind == "attribute":
		d := o.declare(n)
		d.required = n.Use == "required"
		c.attributes = append(slices.DeleteFunc(c.attributes, named(d.name)), d)
		return nil
	case kind == "element":
		d := o.declare(n)
		if !slices.ContainsFunc(c.children, named(d.name)) {
			c.children = append(c.children, d)
		}
		required = []string{d.name}
	case n.Ref != "":
		required = o.collect(c, o.global(kind, n.Ref))
	case kind == "choice":
		for i, child := range n.Children {
			if arm := o.collect(c, child); i == 0 {
				required = arm
			} else {
				required = slices.DeleteFunc(required, func(name string) bool { return !slices.Contains(arm, name) })
			}
		}
	default:
		if base := o.global("complexType", n.Base); base != nil {
			required = o.collect(c, base)
		} else if n.Base != "" && !strings.HasSuffix(n.Base, "anyType") {
			c.value = o.valueType(n.Base, n)
		}
		for _, child := range n.Children {
			required = append(required, o.collect(c, child)...)
		}
	}
	if n.MinOccurs == "0" {
		return nil
	}
	return required
}

func named(name string) func(*declaration) bool {
	return func(d *declaration) bool { return d.name == name }
}

// valueType resolves the simple type that is named, or else defined inside n.
// A union is described by its first member.
func (o *outliner) valueType(name string, n *schemaNode) *valueType {
	definition := o.global("simpleType", name)
	if name == "" {
		if i := slices.IndexFunc(n.Children, func(c *schemaNode) bool { return c.kind() == "simpleType" }); i >= 0 {
			definition = n.Children[i]
		} else {
			name = "string"
		}
	}
	if definition == nil {
		return &valueType{builtin: name[strings.IndexByte(name, ':')+1:]}
	}
	derivation := definition.Children[0]
	first, _, _ := strings.Cut(strings.TrimSpace(derivation.MemberTypes), " ")
	t := o.valueType(derivation.Base+first, derivation)
	t.restrict(derivation.Children, definition.Documentation)
	return t
}
