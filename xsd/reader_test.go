package xsd_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/xsd"
)

var itemRecords = xsd.Options{Records: []string{"Item", "PreloadData/Color"}, MaxRecordSize: 1 << 20}

func items(records string) string { return storetest.XML("ItemImport", "KillAndFill", records) }

func lines(found []xsd.Problem) string {
	var text strings.Builder
	for _, p := range found {
		fmt.Fprintf(&text, "%d: %s\n", p.Line, p.Message)
	}
	return text.String()
}

func TestWhatTheReaderSays(t *testing.T) {
	const badCost = `<Item ID="2" ItemCost="1,5"/>`
	const costFault = `ItemCost of Item is "1,5"; it must be a number such as 1234.50 with at most 13 digits and at most 2 decimals`
	var manyNames, manyAttributes strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&manyNames, "<a%d/>", i)
		fmt.Fprintf(&manyAttributes, ` attribute%d=""`, i)
	}
	for name, c := range map[string]struct{ document, want string }{
		"validation goes on after an unknown element": {
			items("<Header/>\n" + badCost),
			"2: unknown element \"Header\" in ItemImport was skipped\n3: " + costFault,
		},
		"a bad value is bad each time": {items(badCost + "\n" + badCost), "2: " + costFault + "\n3: " + costFault},
		"a value that was passed over is not trusted": {
			items(`<Item ID="1"><MerchandiseHierarchy/><MerchandiseHierarchy/><RetailStoreItem TaxGroup="x"/></Item>` +
				"\n" + `<Item ID="2"><RetailStoreItem TaxGroup="x"/></Item>`),
			`3: TaxGroup of RetailStoreItem is "x"`,
		},
		"a line past 65535":      {items(strings.Repeat("\n", 70_000) + badCost), "70002: " + costFault},
		"a tag on several lines": {items("<Item\nID=\"2\"\nItemCost=\"1,5\"\n/>"), "2: " + costFault},
		"a misspelt record":      {items(`<item ID="1"/>`), "2: element item in ItemImport must be spelled Item"},
		"a misspelt list":        {items(`<Preloaddata/>`), "2: element Preloaddata in ItemImport must be spelled PreloadData"},
		"an element in a value": {
			items(`<Item ID="1"><ShortName>1<b>x</b>2</ShortName></Item>`),
			`2: ShortName holds an element "b" inside its value`,
		},
		"a missing key": {items(`<Item/>`), "2: Item has no ID attribute; it is required"},
		"a long name": {
			items(`<Item ID="1"><ShortName>` + long(121) + `</ShortName></Item>`),
			"2: ShortName is too long, at 121 characters; it must be text with at most 120",
		},
		"an enumeration": {
			items(`<Item ID="1" Type="stock"/>`),
			`2: Type of Item is "stock"; it must be Stock, Service or Coupon`,
		},
		"another root": {
			"<PricingImport/>",
			`1: the root element is "PricingImport", but a file with this name must have ItemImport`,
		},
		"cut in a tag":        {`<ItemImport FillType="KillAndFill"><Item ID="1`, "1: the file ends before its XML does"},
		"cut between records": {`<ItemImport FillType="KillAndFill"><Item ID="1"/>`, "1: the file ends before its XML does"},
		"a bad byte": {
			items("<Item ID=\"1\"><ShortName>caf\xe9 noir</ShortName></Item>"),
			"2: a byte does not fit the file's encoding",
		},
		"a byte with no meaning": {
			`<?xml version="1.0" encoding="windows-1252"?>` + items("<Item ID=\"1\"><ShortName>\x81</ShortName></Item>"),
			"a byte does not fit the file's encoding",
		},
		"a bare ampersand": {
			items(`<Item ID="1"><ShortName>Salt & pepper</ShortName></Item>`),
			"2: an & does not start an entity",
		},
		"two roots":               {items("") + items(""), "4: there is more after the root element"},
		"not XML":                 {"item,price\n1,2\n", "1: the file does not start with an XML element"},
		"a line above the prolog": {"\n<?xml version=\"1.0\"?>" + items(""), "2: the <?xml line must be the very first thing"},
		"a doctype": {
			`<!DOCTYPE ItemImport [<!ENTITY a SYSTEM "other.xml">]>` + items("&a;"),
			"1: the file has a DOCTYPE",
		},
		"deep nesting": {items(strings.Repeat("<a>", 100_000)), "2: elements are nested more than 64 deep"},
		"a huge value": {
			items(`<Item ID="1"><ShortName>` + strings.Repeat("x", 2<<20)),
			"2: a value is larger than the limit",
		},
		"a huge record": {
			items(`<Item ID="1">` + strings.Repeat(`<Classification ID="A"/>`, 50_000)),
			"2: this Item is larger than the limit of 1048576 bytes",
		},
		"a huge tag":    {items(`<Item` + manyAttributes.String() + `/>`), "2: a tag is past the limit"},
		"endless names": {items(manyNames.String()), "2: the file uses more than 10000 unknown names"},
	} {
		if got := lines(problems(c.document, schemaOf(t, "ItemImport"), itemRecords)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got\n%.400swant\n%s", name, got, c.want)
		}
	}
}

func firstItem(t storetest.T, document string, schema *xsd.Schema) *xsd.Element {
	t.Helper()
	r, err := xsd.NewReader(strings.NewReader(document), schema, itemRecords)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer r.Close()
	record, err := r.Next()
	if err != nil || len(record.Problems) > 0 {
		t.Fatalf("%v, %+v", err, record)
	}
	return record.Element
}

func TestEncodingsAndWhiteSpace(t *testing.T) {
	plain := items("<Item ID=\"é\" TaxGroup=\" 7 \" ItemCost=\" \"><Classification ID=\"A\">\n </Classification></Item>")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	latin, _ := charmap.Windows1252.NewEncoder().String(`<?xml version="1.0" encoding="windows-1252"?>` + plain)
	for _, document := range []string{plain, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), utf16, latin} {
		// No default is filled in, and an empty attribute is still there.
		const want = "<Item ID=\"é\" TaxGroup=\"7\" ItemCost=\"\">\n  <Classification ID=\"A\"/>\n</Item>\n"
		if got := string(firstItem(t, document, schemaOf(t, "ItemImport")).AppendXML(nil, 0)); got != want {
			t.Errorf("%.20q gives %s", document, got)
		}
	}
}

// Editors add the mark when they save as UTF-8, and leave the first line alone.
func TestAMarkAgainstTheDeclarationGarblesNothing(t *testing.T) {
	schema := schemaOf(t, "ItemImport")
	for _, encoding := range []string{"utf-8", "ISO-8859-1", "windows-1252"} {
		document := "\ufeff" + `<?xml version="1.0" encoding="` + encoding + `"?>` + items(`<Item ID="é"/>`)
		said := lines(problems(document, schema, itemRecords))
		if encoding != "utf-8" && strings.Contains(said, "its first line names another encoding") {
			continue // newer libxml2 goes by the mark instead
		}
		if got := firstItem(t, document, schema).Attribute("ID"); got != "é" {
			t.Errorf("%s gives %s", encoding, got)
		}
	}
}

func TestTextComesBackAsWritten(t *testing.T) {
	schema := schemaOf(t, "ItemImport")
	pieces := rapid.SampledFrom([]string{"&", "&#38;", "&amp;", "<", ">", `"`, "'", " ", "\t", "\r", "\n", "]]>", "é", "語", "🛒", "a"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 20).Draw(t, "text"), "")
		item := &xsd.Element{Name: "Item", Attributes: []xsd.Attribute{{Name: "ID", Value: "1"}, {Name: "UINType", Value: text}},
			Children: []*xsd.Element{{Name: "ShortName", Text: text}}}
		// The padding moves the record across the end of a chunk.
		padding := strings.Repeat(" ", 64<<10-rapid.IntRange(0, 300).Draw(t, "padding"))
		got := firstItem(t, items(padding+string(item.AppendXML(nil, 0))), schema)
		if got.Attribute("UINType") != text || got.Children[0].Text != text {
			t.Fatalf("%q came back as %q and %q", text, got.Attribute("UINType"), got.Children[0].Text)
		}
	})
}

func TestNoCutOfAFilePassesForWhole(t *testing.T) {
	document := strings.TrimSpace(storetest.EveryField()["ScanSheet.xml"])
	for size := range len(document) + 1 {
		found := problems(document[:size], schemaOf(t, "ScanSheetImport"), xsd.Options{Records: []string{"Component"}})
		if (len(found) == 0) != (size == len(document)) {
			t.Errorf("the first %d bytes of %d give %v", size, len(document), found)
		}
	}
}

func TestPrivateValuesStayOutOfMessages(t *testing.T) {
	document := storetest.XML("CustomerImport", "KillAndFill", `<Customer ChangeType="ADD" ID="1" BirthDate="31/01/1970"/>`)
	got := lines(problems(document, schemaOf(t, "CustomerImport"), xsd.Options{Private: true}))
	if !strings.Contains(got, "BirthDate of Customer is not valid") || strings.Contains(got, "1970") {
		t.Error(got)
	}
}

func TestRetailersOwnSchemas(t *testing.T) {
	schemaFile := func(body string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(`<xsd:schema xmlns:xsd="http://www.w3.org/2001/XMLSchema">` + body + `</xsd:schema>`)}
	}
	files := fstest.MapFS{
		"common types.xsd": schemaFile(`<xsd:complexType name="base"><xsd:attribute name="ID" type="xsd:int"/></xsd:complexType>`),
		"item/Items.xsd": schemaFile(`<xsd:include schemaLocation="../common%20types.xsd"/>
			<xsd:element name="ItemImport"><xsd:complexType>
				<xsd:sequence><xsd:element name="PreloadData" minOccurs="0"/><xsd:element ref="Item" maxOccurs="unbounded"/></xsd:sequence>
				<xsd:attribute name="FillType"/>
			</xsd:complexType><xsd:unique name="once"><xsd:selector xpath="Item"/><xsd:field xpath="@ID"/></xsd:unique></xsd:element>
			<xsd:element name="Item"><xsd:complexType><xsd:complexContent>
				<xsd:extension base="base"/></xsd:complexContent></xsd:complexType></xsd:element>`),
	}
	schema, err := xsd.Load(files, "ItemImport")
	if err != nil {
		t.Fatal(err)
	}
	for records, want := range map[string]string{
		`<Item ID="A"/>`:               `2: ID of Item is "A"; it must be a whole number`,
		`<Item ID="1"/><Item ID="1"/>`: "2: Item breaks a rule of the schema",
		// The validator would pass over the last record, so the file ends here.
		"<Item/><PreloadData/>\n<Item ID=\"A\"/>": "2: PreloadData is out of place in ItemImport",
	} {
		found := problems(items(records), schema, itemRecords)
		if len(found) == 0 || !strings.HasPrefix(lines(found), want) || found[len(found)-1].Line > 3 {
			t.Errorf("%s: got %s", records, lines(found))
		}
	}
	delete(files, "common types.xsd")
	if _, err := xsd.Load(files, "ItemImport"); err == nil || !strings.Contains(err.Error(), "types.xsd") {
		t.Errorf("a missing include gives %v", err)
	}
}
