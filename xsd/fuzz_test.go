package xsd_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/xsd"
)

// readAll returns a document's records as XML, and whether it has no fault.
func readAll(t *testing.T, document string, schema *xsd.Schema, options xsd.Options) (records []string, sound bool) {
	reader, err := xsd.NewReader(strings.NewReader(document), schema, options)
	if err != nil {
		return nil, false
	}
	defer reader.Close()
	sound = true
	for {
		record, err := reader.Next()
		if err != nil {
			return records, sound && errors.Is(err, io.EOF)
		}
		for _, p := range record.Problems {
			sound = sound && p.Warning
			if p.Line < 1 || p.Message == "" || !utf8.ValidString(p.Message) {
				t.Errorf("a problem has line %d and message %q", p.Line, p.Message)
			}
		}
		if record.Element != nil {
			records = append(records, string(record.Element.AppendXML(nil, 0)))
		}
	}
}

// Whatever the bytes, the bridge neither crashes nor hangs. Of a sound document,
// reading verbatim finds as many records, and the records read the same when
// they have been written out again.
func FuzzBridge(f *testing.F) {
	f.Add(storetest.EveryField()["Item.xml"])
	f.Add(items(`<Item ID="1" Shelf="A&amp;B"><ShortName><![CDATA[a < b]]></ShortName><Other><Item/></Other></Item><!-- </Item> -->`))
	f.Add(`<?xml version="1.0" encoding="windows-1252"?>` + items("<Item ID=\"caf\xe9\"/>"))
	f.Add(items(`<item ID="1"/>text<PreloadData><Color Code="RED"/></PreloadData>`))
	f.Add(`<!DOCTYPE x [<!ENTITY e "e">]><ItemImport>&e;`)
	schema, err := xsd.Load(xsd.Files(), "ItemImport")
	if err != nil {
		f.Fatal(err)
	}
	verbatim := itemRecords
	verbatim.Verbatim = true
	f.Fuzz(func(t *testing.T, document string) {
		records, sound := readAll(t, document, schema, itemRecords)
		kept, _ := readAll(t, document, schema, verbatim)
		if !sound {
			return
		}
		if len(kept) != len(records) {
			t.Fatalf("there are %d records, but %d when read verbatim", len(records), len(kept))
		}
		for _, record := range records {
			if !strings.HasPrefix(record, "<Item") {
				continue
			}
			if again, sound := readAll(t, items(record), schema, itemRecords); !sound || len(again) != 1 || again[0] != record {
				t.Fatalf("%s is read back as %q", record, again)
			}
		}
	})
}
