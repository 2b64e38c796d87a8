package xsd_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/xsd"
)

// edit changes the first old in a type's file to new.
type edit struct {
	constraint, old, new string
	valid                bool
}

func long(n int) string { return strings.Repeat("é", n) }

var everyRoot = []edit{
	{"as it is", "", "", true},
	{"another fill type", "KillAndFill", "DeltaIncremental", true},
	{"enumeration", "KillAndFill", "Replace", false},
	{"required attribute", `FillType="KillAndFill"`, "", false},
	{"empty optional attribute", `Batch="1"`, `Batch=""`, true},
	{"int", `Batch="1"`, `Batch="one"`, false},
	{"int range", `Batch="1"`, `Batch="2147483648"`, false},
	{"dateTime", "2026-05-01T01:00:00Z", "2026-02-30T01:00:00Z", false},
	{"unknown attribute", `Batch="1"`, `Bunch="1"`, false},
	{"unknown element", ">\n", "><Header/>", false},
	{"loose text", ">\n", ">oops", false},
	{"schema hint", "Batch=", `xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="x.xsd" Batch=`, true},
	{"namespace", "Batch=", `xmlns="urn:example" Batch=`, false},
}

var edits = map[string][]edit{
	"Item.xml": {
		{"longest", "Shirt &amp; tie", long(120), true},
		{"maxLength", "Shirt &amp; tie", long(121), false},
		{"ampersands count once", `Style="CLAS"`, `Style="&amp;&amp;&amp;&amp;"`, true},
		{"minLength", `ID="1001"`, `ID=""`, false},
		{"length", `CurrencyCode="USD"`, `CurrencyCode="US"`, false},
		{"pattern", `ActualSizeCode="30010"`, `ActualSizeCode="3A"`, false},
		{"most digits", ">24.99<", ">-12345678901.23<", true},
		{"totalDigits", ">24.99<", ">123456789012.34<", false},
		{"fractionDigits", ">24.99<", ">24.995<", false},
		{"decimal", ">24.99<", ">24,99<", false},
		{"boolean digit", `Taxable="false"`, `Taxable="0"`, true},
		{"boolean", `Taxable="false"`, `Taxable="no"`, false},
		{"enumeration that dimp interprets", `QuantityModifiable="Required"`, `QuantityModifiable="true"`, false},
		{"letter case", "ItemCost=", "Itemcost=", false},
		{"maxOccurs", "<DisplayMessage>", "<MerchandiseHierarchy>x</MerchandiseHierarchy><DisplayMessage>", false},
		{"children in another order", "<ShortName ", `<Classification ID="A"/><ShortName `, true},
		{"records in another order", "<PreloadData>", `<Item ID="9"/><PreloadData>`, true},
		{"element in a value", ">24.99<", ">2<b>x</b>4<", false},
	},
	"Pricing.xml": {
		{"64-bit ID", `ID="501"`, `ID="999999999999999"`, true},
		{"date", `StartDate="2026-06-01"`, `StartDate="2026-06-01T00:00:00"`, false},
		{"no upsert", `<PriceChange ChangeType="ADD"`, `<PriceChange ChangeType="UPS"`, false},
		{"rule type", "BuyNofXgetYatZ%off", "BuyOneGetOne", false},
		{"required child", `<Price CurrencyCode="USD">21.50</Price>`, "", false},
		{"choice", "<DiscountPercent>", "<NewPrice>1</NewPrice><DiscountPercent>", false},
		{"required choice", `"2"><DiscountPercent>12.5</DiscountPercent>`, `"2">`, false},
		{"fractionDigits", ">21.50<", ">21.501<", false},
		{"maxLength", `TemplateType="EVENT"`, `TemplateType="123456789"`, false},
	},
	"Customer.xml": {
		{"required change type", `<Customer ChangeType="ADD"`, "<Customer", false},
		{"child with no change type", `<Address ChangeType="ADD"`, "<Address", true},
		{"required of a business", `CompanyName="Example Ltd"`, "", false},
		{"date", "1970-01-31", "31/01/1970", false},
		{"maxLength", `ID="C1"`, `ID="123456789012345"`, false},
		{"length", `PreferredCountry="MX"`, `PreferredCountry="MEX"`, false},
		{"int as text", ">3<", ">three<", false},
		{"boolean", `ContactByMail="true"`, `ContactByMail="Y"`, false},
	},
	"Employee.xml": {
		{"empty change type", "<ChangeType>ADD</ChangeType>", "<ChangeType/>", true},
		{"required children in another order", "<ChangeType>ADD</ChangeType><EmployeeID>20001</EmployeeID>",
			"<EmployeeID>20001</EmployeeID><ChangeType>ADD</ChangeType>", true},
		{"required child", "<EmployeeType>1</EmployeeType>", "", false},
		{"required child of xs:all", "<WorkGroupID>2</WorkGroupID>", "", false},
		{"maxOccurs", "<WorkGroupID>", "<WorkGroupID>3</WorkGroupID><WorkGroupID>", false},
		{"maxLength", "<EmployeeSSN>", "<EmployeeSSN>1234567890", false},
		{"enumeration", "<StatusCode>1", "<StatusCode>2", false},
		{"date", "2026-07-01", "2026-13-01", false},
	},
	"Merchandise.xml": {
		{"required child", "<DepartmentDefaultTaxGroup>100</DepartmentDefaultTaxGroup>", "", false},
		{"maxLength", "<Name>Shirts", "<Name>" + long(121), false},
		{"text ID", `<Node ID="5:002900010001"`, `<Node ID="any text"`, true},
		{"required of a node", ` LevelID="2"`, "", false},
		{"boolean", "<EnabledFlag>true", "<EnabledFlag>on", false},
		{"letter case", "<RetailStoreId>04241</RetailStoreId>", "<RetailStoreID>04241</RetailStoreID>", false},
	},
	"Store.xml": {
		{"int ID", `<Node ID="11"`, `<Node ID="5:11"`, false},
		{"group type", `GroupType="1"`, `GroupType="3"`, false},
		{"maxLength", "<RetailStoreID>04241", "<RetailStoreID>004241", false},
		{"required child", "<City>Austin</City>", "", false},
		{"children in another order", "<City>Austin</City><State>TX</State>", "<State>TX</State><City>Austin</City>", true},
	},
	"Tax.xml": {
		{"minInclusive", "<RoundingCode>4", "<RoundingCode>0", false},
		{"fractionDigits", "8.12345", "8.123456", false},
		{"token", ">Transaction<", "> Transaction\n<", true},
		{"not a boolean", "TaxEntireAmount", "true", false},
		{"choice", "<TaxAmount>", "<TaxPercentageRate>1</TaxPercentageRate><TaxAmount>", false},
		{"fixed order", "<City>Austin</City><State>TX</State>", "<State>TX</State><City>Austin</City>", false},
		{"required child", "<GeoCodeID>TX78701</GeoCodeID><JurisdictionTypeCode>", "<JurisdictionTypeCode>", false},
	},
	"Currency.xml": {
		{"length", `ISOCode="KWD"`, `ISOCode="KWDX"`, false},
		{"fractionDigits", "0.306125", "0.3061251", false},
		{"totalDigits", "0.306125", "12345678.306125", false},
		{"maxLength", `IssuingCountryCode="KW"`, `IssuingCountryCode="KWAIT"`, false},
		{"date", "2027-01-01", "2027-1-1", false},
		{"empty element", `Priority="1"/>`, `Priority="1">text</Currency>`, false},
	},
	"ScanSheet.xml": {
		{"enumeration", `Type="Category"`, `Type="Folder"`, false},
		{"upsert", `ChangeType="ADD"`, `ChangeType="UPS"`, true},
		{"maxLength", `ItemID="1001"`, `ItemID="123456789012345"`, false},
		{"language", `Language="fr"`, `Language="xx"`, false},
	},
}

func TestStrictVerdictIsTheSchemas(t *testing.T) {
	forEachType(t, func(t *testing.T, name, original string, schema *xsd.Schema) {
		for _, e := range slices.Concat(everyRoot, edits[name]) {
			if !strings.Contains(original, e.old) {
				t.Fatalf("%s: the file has no %q", e.constraint, e.old)
			}
			document := strings.Replace(original, e.old, e.new, 1)
			bundle := storetest.Bundle(t, storetest.Files{name: document, "front.jpg": "picture"})
			result, err := dimp.Validate(t.Context(), bundle, dimp.Options{Strict: true})
			if err != nil {
				t.Fatal(err)
			}
			streamed, whole := result.Status == dimp.Processed, validWhole(t, document, schema)
			if streamed != e.valid || whole != e.valid {
				t.Errorf("%s: streamed %t, whole %t, want %t\n%s", e.constraint, streamed, whole, e.valid, storetest.Messages(result))
			}
		}
	})
}

// Each attribute and element in turn is dropped, doubled, moved and spoilt.
func TestStreamAgreesWithWholeDocumentOnEveryField(t *testing.T) {
	values := []string{"", "x", "0", "-1.234567", "true", "2026-06-01", "2026-06-01T00:00:00", long(5), long(15), long(251)}
	forEachType(t, func(t *testing.T, _, original string, schema *xsd.Schema) {
		places := parse(t, original)
		verdicts := map[bool]int{}
		var options xsd.Options
		for _, child := range places[0].element.Children {
			options.Records = append(options.Records, child.Name)
		}
		compare := func(what string) {
			document := string(places[0].element.AppendXML(nil, 0))
			found, whole := problems(document, schema, options), validWhole(t, document, schema)
			if verdicts[whole]++; whole != (len(found) == 0) {
				t.Errorf("%s: valid as a whole: %t, but the stream finds %v", what, whole, found)
			}
			for _, p := range found {
				if p.Line == 0 || strings.Contains(p.Message, "xs:") || strings.Contains(p.Message, "breaks a rule") {
					t.Errorf("%s: unclear: %+v", what, p)
				}
			}
		}
		spoil := func(what string, value *string) {
			before := *value
			for _, *value = range values {
				compare(what + " = " + *value)
			}
			*value = before
		}
		for _, p := range places[1:] {
			e, attributes, siblings := p.element, p.element.Attributes, p.parent.Children
			for i, a := range attributes {
				spoil(p.path+"/@"+a.Name, &attributes[i].Value)
				e.Attributes = slices.Delete(slices.Clone(attributes), i, i+1)
				compare(p.path + " without " + a.Name)
				e.Attributes = attributes
			}
			if len(e.Children) == 0 {
				spoil(p.path, &e.Text)
			}
			at := slices.Index(siblings, e)
			others := slices.Delete(slices.Clone(siblings), at, at+1)
			for what, changed := range map[string][]*xsd.Element{
				" dropped": others,
				" doubled": slices.Insert(slices.Clone(siblings), at, e),
				" first":   slices.Insert(slices.Clone(others), 0, e),
			} {
				p.parent.Children = changed
				compare(p.path + what)
			}
			p.parent.Children = siblings
		}
		if verdicts[true] == 0 || verdicts[false] == 0 {
			t.Errorf("the changes do not reach both verdicts: %v", verdicts)
		}
	})
}
