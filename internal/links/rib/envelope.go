package rib

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/xsd"
)

const envelopeNamespace = "http://www.oracle.com/retail/integration/rib/RibMessages"

// The families of messages, and their types.
const (
	familyASNOut     = "asnout"
	familyPOSchedule = "poschedule"
	familyShipInfo   = "shipinfo"

	typeASNOutCreate     = "asnoutcre"
	typeASNOutModify     = "asnoutmod"
	typePOScheduleCreate = "poschedulecre"
	typeShipInfoCreate   = "shipinfocre"
)

// message is a ribMessage. Its family and type are in lower case.
type message struct {
	Family, Type, ObjectID, ID, Payload string
	// Source says where it was read.
	Source string
	// fault is set if its envelope is not valid.
	fault error
	// isDoubtful is set if a database that has been lost may have made its document.
	isDoubtful bool
}

// eachMessage reads a RibMessages document. A fault in its XML is an *xsd.Error.
func eachMessage(name string, source io.Reader, each func(message) error) error {
	count := 0
	var eachErr error
	readErr := xsd.EachChild(source, "RibMessages", bus.LargestMessage, func(e *xsd.Element) bool {
		count++
		m := readMessage(e)
		m.Source = fmt.Sprintf("%s, line %d", strings.ToValidUTF8(name, "?"), e.Line)
		eachErr = each(m)
		return eachErr == nil
	})
	if readErr == nil && count == 0 {
		return &xsd.Error{Line: 1, Message: "it has no ribMessage"}
	}
	return errors.Join(eachErr, readErr)
}

func readMessage(e *xsd.Element) message {
	var ids []string
	for _, id := range childrenNamed(e, "id") {
		ids = append(ids, strings.TrimSpace(id.Text))
	}
	m := message{
		Family:   fitIndex(strings.ToLower(textOf(e, "family"))),
		Type:     fitIndex(strings.ToLower(textOf(e, "type"))),
		ObjectID: fitIndex(strings.Join(ids, "|")),
		ID:       fitIndex(textOf(e, "ribmessageID")),
	}
	for _, data := range childrenNamed(e, "messageData") {
		m.Payload = takePayload(data)
	}
	m.fault = checkEnvelope(e)
	return m
}

// fitIndex cuts a key short enough for a database index.
func fitIndex(key string) string { return fmt.Sprintf("%.300s", key) }

// takePayload returns the XML in a messageData element, where it may be escaped or nested.
// It leaves the element empty, because the payload is validated apart from its envelope.
func takePayload(data *xsd.Element) string {
	payload := data.Text
	if len(data.Children) > 0 {
		payload = string(data.Children[0].AppendXML(nil, 0))
	}
	data.Text = ""
	data.Children = nil
	return withoutDeclaration(payload)
}

var xmlDeclaration = regexp.MustCompile(`^[\s\x{FEFF}]*(<\?xml[^>]*\?>)?`)

// withoutDeclaration drops a payload's <?xml ...?>. That may name an encoding, but the payload is UTF-8 by now.
func withoutDeclaration(payload string) string { return xmlDeclaration.ReplaceAllString(payload, "") }

func checkEnvelope(e *xsd.Element) error {
	if e.Name != "ribMessage" || e.Attribute("xmlns") != envelopeNamespace {
		return fmt.Errorf("%s must be ribMessage, in the namespace %s", xsd.Quote(e.Name), envelopeNamespace)
	}
	alone := documentXML(envelopeNamespace, node("RibMessages", e))
	if _, err := xsd.ReadMessage(alone, "RibMessages"); err != nil {
		return envelopeError(err)
	}
	return nil
}

// envelopeError leaves out the line of a fault in the XML. It is a line of the copy that was validated, not of the file.
func envelopeError(cause error) error {
	if xmlErr, inXML := errors.AsType[*xsd.Error](cause); inXML {
		return errors.New("its envelope is not valid: " + xmlErr.Message)
	}
	return fmt.Errorf("its envelope is not valid: %w", cause)
}
