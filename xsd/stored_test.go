package xsd_test

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/xsd"
)

// another returns a valid value that differs from value.
func another(fieldPath string, field xsd.Field, value string) string {
	switch {
	case strings.HasSuffix(fieldPath, "ChangeType"):
		return "DEL"
	case strings.HasSuffix(fieldPath, "ImageFileName"):
		return "back.jpg"
	case len(field.Choices) > 0:
		return field.Choices[(slices.Index(field.Choices, value)+1)%len(field.Choices)]
	case field.Builtin == "boolean":
		return strconv.FormatBool(value != "true")
	case strings.HasPrefix(field.Builtin, "date"):
		return "2031" + value[4:]
	case strings.HasSuffix(value, "8"):
		return value[:len(value)-1] + "7"
	}
	_, last := utf8.DecodeLastRuneInString(value)
	return value[:len(value)-last] + "8"
}

// A field is stored if changing it alone changes the database.
func TestEveryFieldOfEverySchemaIsStored(t *testing.T) {
	forEachType(t, func(t *testing.T, name, original string, schema *xsd.Schema) {
		store, places, files := storetest.New(t), parse(t, original), storetest.EveryField()
		load := func() storetest.Snapshot {
			document := string(places[0].element.AppendXML(nil, 0))
			store.Empty() // a fill of empty tables is the quickest
			bundle := storetest.Files{name: document, "front.jpg": files["front.jpg"], "back.jpg": files["back.jpg"]}
			store.Import(storetest.Bundle(t, bundle))
			data := store.Data()
			delete(data, "pricing_group")
			data["log"] = store.Query(`select fill_type, created_at, expires_at, version, priority, batch
				from dimp.import_file order by id desc limit 1`)
			return data
		}
		values := map[string]*string{}
		for _, p := range slices.Backward(places) {
			values[p.path] = &p.element.Text
			for i, a := range p.element.Attributes {
				values[p.path+"/@"+a.Name] = &p.element.Attributes[i].Value
			}
		}
		before := load()
		for fieldPath, field := range schema.Fields() {
			value := values[fieldPath]
			if value == nil {
				t.Errorf("%s is in the schema, but not in everyfield/%s", fieldPath, name)
				continue
			}
			kept := *value
			*value = another(fieldPath, field, kept)
			if stored, wanted := !maps.Equal(before, load()), path.Base(fieldPath) != "EmployeeSSN"; stored != wanted {
				t.Errorf("%s: stored is %t, want %t", fieldPath, stored, wanted)
			}
			*value = kept
		}
	})
}
