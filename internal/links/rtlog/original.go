package rtlog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dimp/dimp/xsd"
)

// original is a transaction's XML as it is kept, so that it can be read again.
type original struct {
	xml []byte
	// customers and staff are the IDs that it names. Erasing one of them deletes it.
	customers, staff []string
}

var (
	// secretElements lose all their content: what is on a card's stripe or chip, and a signature.
	secretElements = regexp.MustCompile(`(?i)track[123_]?(data)?$|^(cvv|cvc|cid)2?$|` +
		`verification(value|number|code)|securitycode|^pin|signature|emv|password`)
	// numberElements have an account's number, whatever it looks like.
	numberElements = []string{"PrimaryAccountNumber", "AccountNumber", "FullMICR", "PAN"}
	// identifierElements may look like a card's number, and are none.
	identifierElements = []string{"ItemID", "POSItemID", "SequenceNumber", "WorkstationID", "RetailStoreID", "UnitID", "PromotionID",
		"DiscountID"}
)

// masker takes the secrets out of transactions. It remembers which names are secret, since few names come many times.
type masker struct{ isSecret map[string]bool }

// keep masks a transaction in place, and returns it as it is kept. The transaction is
// read from the same masked elements, so reading it again gives the same.
func (m *masker) keep(e *xsd.Element) original {
	if m.isSecret == nil {
		m.isSecret = map[string]bool{}
	}
	o := original{xml: make([]byte, 0, 2048)}
	m.add(&o, e, "")
	return o
}

func (m *masker) hides(name string) bool {
	secret, known := m.isSecret[name]
	if !known {
		secret = secretElements.MatchString(name)
		m.isSecret[strings.Clone(name)] = secret
	}
	return secret
}

// add appends an element. outer is the namespace of its parent.
func (m *masker) add(o *original, e *xsd.Element, outer string) {
	switch {
	case m.hides(e.Name):
		e.Text, e.Children = "", nil
	case e.Text == "" || slices.Contains(identifierElements, e.Name):
	case slices.Contains(numberElements, e.Name):
		e.Text = maskCardNumber(strings.TrimSpace(e.Text))
	default:
		e.Text = maskCards(e.Text)
	}
	o.notePerson(e)

	namespace := e.Attribute("xmlns")
	o.add("<", e.Name)
	if namespace != outer {
		o.add(` xmlns="`, escape(namespace), `"`)
	}
	m.addAttributes(o, e)
	o.add(">")
	for _, child := range e.Children {
		m.add(o, child, namespace)
	}
	o.add(escape(strings.TrimSpace(e.Text)), "</", e.Name, ">")
}

func (m *masker) addAttributes(o *original, e *xsd.Element) {
	for i, a := range e.Attributes {
		name := a.Name
		if name == "xmlns" {
			continue
		}
		if end := strings.LastIndexByte(name, '}'); end >= 0 {
			namespace, prefix := name[1:end], "n"+strconv.Itoa(i)
			if namespace == xmlNamespace { // no other prefix may stand for it
				prefix = "xml"
			}
			o.add(" xmlns:", prefix, `="`, escape(namespace), `"`)
			name = prefix + ":" + name[end+1:]
		}
		value := maskCards(a.Value)
		if m.hides(localName(a.Name)) && value != "true" && value != "false" {
			value = ""
		}
		o.add(" ", name, `="`, escape(value), `"`)
	}
}

const xmlNamespace = "http://www.w3.org/XML/1998/namespace"

// localName returns an attribute's name without its {namespace}.
func localName(name string) string { return name[strings.LastIndexByte(name, '}')+1:] }

func (o *original) notePerson(e *xsd.Element) {
	switch e.Name {
	case "CustomerID":
		o.customers = append(o.customers, strings.TrimSpace(e.Text))
	case "OperatorID", "AssociateID", "EmployeeID", "ApproverID":
		o.staff = append(o.staff, strings.TrimSpace(e.Text))
	}
}

func (o *original) add(parts ...string) {
	for _, part := range parts {
		o.xml = append(o.xml, part...)
	}
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\t", "&#9;", "\n", "&#10;", "\r", "&#13;")

func escape(text string) string { return escaper.Replace(text) }
