package rib

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/xsd"
)

const envelopeNamespace = "http://www.oracle.com/retail/integration/rib/RibMessages"

// message is a ribMessage. Its family and type are in lower case.
type message struct {
	Family, Type, ObjectID, ID, Payload string
	// Source says where it was read.
	Source string
	// fault is set if its envelope is not valid.
	fault error
}

func leaf(name, text string) *xsd.Element {
	if text == "" {
		return nil
	}
	return &xsd.Element{Name: name, Text: text}
}

// node leaves out the children that are nil.
func node(name string, children ...*xsd.Element) *xsd.Element {
	return &xsd.Element{Name: name, Children: slices.DeleteFunc(children, func(e *xsd.Element) bool { return e == nil })}
}

func document(namespace string, root *xsd.Element) string {
	root.Attributes = []xsd.Attribute{{Name: "xmlns", Value: namespace}}
	return string(root.AppendXML(nil, 0))
}

func payloadOf(root *xsd.Element) string {
	return document("http://www.oracle.com/retail/integration/base/bo/"+root.Name+"/v1", root)
}

func children(e *xsd.Element, name string) []*xsd.Element {
	return slices.DeleteFunc(slices.Clone(e.Children), func(child *xsd.Element) bool { return child.Name != name })
}

func textOf(e *xsd.Element, name string) string {
	if at := slices.IndexFunc(e.Children, func(child *xsd.Element) bool { return child.Name == name }); at >= 0 {
		return strings.TrimSpace(e.Children[at].Text)
	}
	return ""
}

// A payload's declaration may name an encoding that the envelope's parser has undone.
var declaration = regexp.MustCompile(`^[\s\x{FEFF}]*(<\?xml[^>]*\?>)?`)

// eachMessage reads a RibMessages document. A fault in its XML is an *xsd.Error.
func eachMessage(name string, source io.Reader, each func(message) error) (failure error) {
	count := 0
	broken := xsd.EachChild(source, "RibMessages", bus.LargestMessage, func(e *xsd.Element) bool {
		count++
		m := readMessage(e)
		m.Source = fmt.Sprintf("%s, line %d", strings.ToValidUTF8(name, "?"), e.Line)
		failure = each(m)
		return failure == nil
	})
	if broken == nil && count == 0 {
		return &xsd.Error{Line: 1, Message: "it has no ribMessage"}
	}
	return errors.Join(failure, broken)
}

func readMessage(e *xsd.Element) message {
	m := message{Family: strings.ToLower(textOf(e, "family")), Type: strings.ToLower(textOf(e, "type")), ID: textOf(e, "ribmessageID")}
	var ids []string
	for _, child := range e.Children {
		switch child.Name {
		case "id":
			ids = append(ids, strings.TrimSpace(child.Text))
		case "messageData":
			if len(child.Children) > 0 { // nested, not escaped
				child.Text, child.Children = string(child.Children[0].AppendXML(nil, 0)), nil
			}
			m.Payload, child.Text = declaration.ReplaceAllString(child.Text, ""), "" // no need to validate it twice
		}
	}
	m.ObjectID = strings.Join(ids, "|")
	if e.Name != "ribMessage" || e.Attribute("xmlns") != envelopeNamespace {
		m.fault = fmt.Errorf("%s must be ribMessage, in the namespace %s", xsd.Quote(e.Name), envelopeNamespace)
	} else if _, err := xsd.ReadMessage(document(envelopeNamespace, node("RibMessages", e)), "RibMessages"); err != nil {
		_, cause, _ := strings.Cut(err.Error(), ": ") // its line is not the file's
		m.fault = errors.New("its envelope is not valid: " + cause)
	}
	for _, key := range []*string{&m.Family, &m.Type, &m.ID, &m.ObjectID} {
		*key = fmt.Sprintf("%.300s", *key) // so that it fits an index
	}
	return m
}
