package xsd_test

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/translators"
	"github.com/dimp/dimp/xsd"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func schemaOf(t *testing.T, root string) *xsd.Schema {
	t.Helper()
	schema, err := xsd.Load(xsd.Files(), root)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// forEachType runs a subtest with each type's file that has every field.
func forEachType(t *testing.T, test func(t *testing.T, name, document string, schema *xsd.Schema)) {
	for _, feed := range translators.Feeds() {
		t.Run(string(feed.Type), func(t *testing.T) {
			t.Parallel()
			name := string(feed.Type) + ".xml"
			test(t, name, storetest.EveryField()[name], schemaOf(t, feed.Root))
		})
	}
}

// place is an element of a document, read by a parser other than the one under test.
type place struct {
	path            string
	element, parent *xsd.Element
}

// parse returns a document's elements, the root first.
func parse(t *testing.T, document string) (places []place) {
	t.Helper()
	open := []place{{element: &xsd.Element{}}}
	for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return places
		} else if err != nil {
			t.Fatal(err)
		}
		switch top := open[len(open)-1]; token := token.(type) {
		case xml.StartElement:
			e := &xsd.Element{Name: token.Name.Local}
			for _, a := range token.Attr {
				e.Attributes = append(e.Attributes, xsd.Attribute{Name: a.Name.Local, Value: a.Value})
			}
			top.element.Children = append(top.element.Children, e)
			p := place{strings.TrimPrefix(top.path+"/"+e.Name, "/"), e, top.element}
			open, places = append(open, p), append(places, p)
		case xml.CharData:
			top.element.Text += strings.TrimSpace(string(token))
		case xml.EndElement:
			open = open[:len(open)-1]
		}
	}
}

// problems streams a document, and returns all that the reader says of it.
func problems(document string, schema *xsd.Schema, options xsd.Options) (found []xsd.Problem) {
	if options.MaxRecordSize == 0 {
		options.MaxRecordSize = 1 << 20
	}
	r, err := xsd.NewReader(strings.NewReader(document), schema, options)
	if err == nil {
		defer r.Close()
	}
	for err == nil {
		var record *xsd.Record
		if record, err = r.Next(); err == nil {
			found = append(found, record.Problems...)
		}
	}
	if fault, ok := errors.AsType[*xsd.Error](err); ok {
		found = append(found, xsd.Problem{Line: fault.Line, Message: fault.Message})
	} else if !errors.Is(err, io.EOF) {
		found = append(found, xsd.Problem{Message: err.Error()})
	}
	return found
}

// validWhole is the verdict of a validator that does not stream.
func validWhole(t *testing.T, document string, schema *xsd.Schema) bool {
	t.Helper()
	valid, err := schema.ValidWhole(document)
	if err != nil {
		t.Fatalf("%v:\n%s", err, document)
	}
	return valid
}
