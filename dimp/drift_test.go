package dimp_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/xsd"
)

func TestOlderFeeds(t *testing.T) {
	t.Parallel()
	plain := items(full, `<PreloadData><Color Code="RED" Names="Red" Description="Brick"/></PreloadData>`,
		`<Item ID="1" Classification1="A" Classification2="" Classification10="J"><ShortName>Shirt</ShortName>`+
			`<LongDescription>Cotton</LongDescription></Item>`)
	play(t, []scenario{
		{name: "plain names and numbered classifications", bundle: plain, files: "Item.xml processed 2/0/0/0", rows: rows{
			texts: "en|Shirt|Cotton", classifications: "A J", "select locale, name, description from store.color_text": "en|Red|Brick",
		}},
		{
			name: "plain names take the locale setting", options: dimp.Options{Locale: "en_GB"}, bundle: plain,
			rows: rows{texts: "en_GB|Shirt|Cotton"},
		},
		{
			name: "TLogTaxCode", bundle: files{"Tax.xml": storetest.EveryField()["Tax.xml"]},
			rows: rows{"select jurisdiction_type_code from store.tax_authority order by 1": "CITY STATE"},
		},
		{
			name:   "PricingGroup in a Pricing file",
			bundle: pricing(full, `<PricingGroup ID="7"><Name Name="Trade" Description="Trade prices"/></PricingGroup>`),
			rows:   rows{"select pricing_group_id, name from store.pricing_group_text": "7|Trade"},
		},
		{
			name: "times take the zone setting", options: dimp.Options{TimeZone: time.UTC},
			bundle: together(everywhere, pricing(full, priceChange(1, "06-01", at("11")))),
			rows:   here("05-31 23:59:59Z", "10.00", "06-01 00:00Z", "11.00"),
		},
	})
}

// Each warning is an error under Strict.
func TestDriftWithWarnings(t *testing.T) {
	t.Parallel()
	var scenarios []scenario
	for _, c := range []struct {
		name, record, says string
		rows               rows
	}{
		{"an unknown attribute", `<Item ID="1" Aisle="4" ItemCost="2"/>`, "Aisle", rows{costs: "1|2.00"}},
		{"an unknown element", `<Item ID="1"><Aisle><Bay/></Aisle><ShortName>Shirt</ShortName></Item>`, "Aisle", rows{texts: "en|Shirt|"}},
		{
			"QuantityModifiable as a flag", `<Item ID="1"><RetailStoreItem>` +
				`<POSIdentity POSItemID="A" QuantityModifiable="true"/>` +
				`<POSIdentity POSItemID="B" QuantityModifiable="false"/></RetailStoreItem></Item>`,
			"QuantityModifiable", rows{"select quantity_entry from store.barcode order by barcode": "Optional Prohibited"},
		},
		{
			"a message link with ID 0", `<Item ID="1"><DisplayMessage>` +
				`<ItemMsgAscn ID="0" MessageType="Screen" TransactionType="Receipt"/></DisplayMessage></Item>`,
			"ID 0", rows{itemIDs: "1", messageLinks: ""},
		},
		{
			"a missing image", `<Item ID="1" ImageFileName="none.jpg"/>`, "not in the bundle",
			rows{itemIDs: "1", "select count(*) from store.item_image": "0"},
		},
		{"an UPD of an unknown key", `<Item ChangeType="UPD" ID="1"/>`, "unknown item", rows{itemIDs: ""}},
	} {
		scenarios = append(scenarios,
			scenario{name: c.name, bundle: items(full, c.record), says: []string{"warning Item.xml:2 [1]", c.says}, rows: c.rows},
			scenario{
				name: c.name + " under Strict", options: dimp.Options{Strict: true, KeepGoodRecords: true},
				bundle: items(full, c.record, `<Item ID="2"/>`),
				status: dimp.Partial, files: "Item.xml partial 1/0/1/0",
				says: []string{"error Item.xml:2 [1]", c.says}, rows: rows{itemIDs: "2"},
			})
	}
	play(t, append(scenarios, scenario{
		name: "a warning is counted per name", options: dimp.Options{BatchSize: 2},
		bundle: items(full, `<Item ID="1" Aisle="1"/>`, `<Item ID="2" Aisle="2" Bay="1"/>`, `<Item ID="3" Aisle="3"/>`),
		says:   []string{"Aisle", "Bay"},
		rows:   rows{"select count from dimp.import_message where import_id = (select max(id) from dimp.import) order by 1": "1 3"},
	}, scenario{
		name: "an unknown record under Strict", options: dimp.Options{Strict: true}, bundle: items(full, "<Aisle/>", `<Item ID="1"/>`),
		status: dimp.Failed, says: []string{"error Item.xml:2", "Aisle"}, unchanged: true,
	}, scenario{
		name: "a warning about the bundle under Strict", options: dimp.Options{Strict: true},
		bundle: together(anItem, manifest("Item.xml[Tax.xml]")),
		status: dimp.Failed, says: []string{"Tax.xml"}, unchanged: true,
	}, scenario{
		name: "records and children in another order", rows: rows{storeRows: "00007||3.00", texts: "en|Shirt|"},
		files: "Item.xml processed 2/0/0/0",
		bundle: items(full, `<Item ID="1"><RetailStoreItem><RegularPrice>3</RegularPrice>`+
			`<RetailStoreID>7</RetailStoreID></RetailStoreItem><ShortName>Shirt</ShortName></Item>`,
			`<PreloadData><Color Code="RED"/></PreloadData>`),
	}))
}

func TestDataErrors(t *testing.T) {
	t.Parallel()
	var scenarios []scenario
	for says, record := range map[string]string{
		"Taxable":   `<Item ID="1" Taxable="maybe"/>`,
		"ShortName": `<Item ID="1"><ShortName>` + strings.Repeat("x", 121) + `</ShortName></Item>`,
		"Service":   `<Item ID="1" Type="Gadget"/>`,
		"POSItemID": `<Item ID="1"><RetailStoreItem><POSIdentity/></RetailStoreItem></Item>`,
		"ItemCost":  `<Item ID="1" itemcost="1"/>`,
		"1.005":     `<Item ID="1" ItemCost="1.005"/>`,
		"cheap":     `<Item ID="1"><Aisle/><RetailStoreItem><RegularPrice>cheap</RegularPrice></RetailStoreItem></Item>`,
	} {
		scenarios = append(scenarios, scenario{
			name: says, options: dimp.Options{KeepGoodRecords: true}, bundle: items(full, record, `<Item ID="2"/>`),
			status: dimp.Partial, files: "Item.xml partial 1/0/1/0", says: []string{"error Item.xml:2 [1]", says}, rows: rows{itemIDs: "2"},
		})
	}
	play(t, scenarios)
}

func TestImages(t *testing.T) {
	t.Parallel()
	const stored = "select file_name, encode(content, 'escape') from store.item_image"
	pictured := func(method, content string) files {
		return together(items(method, `<Item ChangeType="UPS" ID="1" ImageFileName="a.jpg"/>`), files{"a.jpg": content})
	}
	before := []files{pictured(full, "old")}
	play(t, []scenario{
		{name: "a new picture under the same name", before: before, bundle: pictured(delta, "new"), rows: rows{
			stored: "a.jpg|new", "select encode(content, 'escape') from dimp.journal_item_image": "old",
		}},
		{name: "a new picture in a fill", before: before, bundle: pictured(fill, "new"), rows: rows{stored: "a.jpg|new"}},
		{name: "the same picture", before: before, bundle: pictured(fill, "old"), unchanged: true},
		{
			name: "Delta keeps it when the file is missing", before: before,
			bundle: items(delta, `<Item ChangeType="UPD" ID="1" ImageFileName="b.jpg"/>`),
			says:   []string{"not in the bundle"}, unchanged: true,
		},
		{
			name: "Delta clears it", before: before,
			bundle: items(delta, `<Item ChangeType="UPD" ID="1" ImageFileName=""/>`), rows: rows{stored: ""},
		},
		{
			name: "an oversize picture", before: before, options: dimp.Options{Limits: dimp.Limits{ImageSize: 3}},
			bundle: pictured(delta, "four"),
			status: dimp.Partial, files: "Item.xml partial 0/0/1/0",
			says: []string{"error Item.xml:2 [1]", "max_image_size"}, unchanged: true,
		},
	})
}

func TestRetailersSchemas(t *testing.T) {
	t.Parallel()
	schemas := func(old, changed string) dimp.Options {
		content, err := fs.ReadFile(xsd.Files(), "ItemImport.xsd")
		common, commonErr := fs.ReadFile(xsd.Files(), "CommonImport.xsd")
		if err != nil || commonErr != nil || !strings.Contains(string(content), old) {
			t.Fatalf("the schema has no %s: %v, %v", old, err, commonErr)
		}
		dir := filepath.Dir(storetest.Write(t, "ItemImport.xsd", []byte(strings.Replace(string(content), old, changed, 1))))
		if err := os.WriteFile(filepath.Join(dir, "CommonImport.xsd"), common, 0o600); err != nil {
			t.Fatal(err)
		}
		return dimp.Options{XSDDir: dir, KeepGoodRecords: true}
	}
	const cost = `name="ItemCost" type="AmountOrEmpty"`
	play(t, []scenario{
		{
			name: "a stricter one", options: schemas(cost, cost+` use="required"`),
			bundle: items(full, `<Item ID="1"/>`, `<Item ID="2" ItemCost="1"/>`),
			status: dimp.Partial, says: []string{"error Item.xml:2 [1]", "ItemCost"}, rows: rows{itemIDs: "2"},
		},
		{
			name: "a wider one", options: schemas(`name="Style" type="Text4"`, `name="Style" type="xs:string"`),
			bundle: items(full, `<Item ID="1" Style="RELAXED"/>`),
			rows:   rows{"select style_code from store.item": "RELAXED"},
		},
		{
			name: "one that allows what no column holds", options: schemas(cost, `name="ItemCost" type="xs:string"`),
			bundle: items(full, badItem, `<Item ID="1" ItemCost="1.005"/>`),
			status: dimp.Partial, files: "Item.xml partial 0/0/2/0", says: []string{"Item.xml:2 [bad]", "Item.xml:3 [1]"},
		},
		{
			name: "none for the type", options: schemas(cost, cost), bundle: taxes(full, taxGroup),
			files: "Tax.xml processed 1/0/0/0", says: []string{"dimp's own was used"},
		},
		{
			name: "a broken one", options: schemas(cost, `name="ItemCost" type="Unheard"`), bundle: items(full, `<Item ID="1"/>`),
			status: dimp.Failed, says: []string{"xsd_dir"}, unchanged: true,
		},
	})
}

func TestLimits(t *testing.T) {
	t.Parallel()
	one := items(full, `<Item ID="1"/>`)
	refused := func(name string, limits dimp.Limits, bundle files, says string) scenario {
		return scenario{
			name: name, options: dimp.Options{Limits: limits}, bundle: bundle, status: dimp.Failed, says: []string{says}, unchanged: true,
		}
	}
	play(t, []scenario{
		refused("entries", dimp.Limits{Entries: 2}, together(one, files{"a.jpg": "a", "b.jpg": "b"}), "entries"),
		refused("expanded size", dimp.Limits{ExpandedSize: 50}, one, "max_expanded_size"),
		refused("expansion ratio", dimp.Limits{}, together(one, files{"a.jpg": strings.Repeat("x", 20<<20)}), "max_expansion_ratio"),
		refused("record size", dimp.Limits{RecordSize: 1000},
			items(full, `<Item ID="1">`+strings.Repeat(`<Classification ID="A"/>`, 100)+`</Item>`), "max_record_size"),
		refused("depth", dimp.Limits{},
			items(full, `<Item ID="1">`+strings.Repeat("<a>", 300)+strings.Repeat("</a>", 300)+`</Item>`), "deep"),
		{
			name: "errors are capped, and still counted", options: dimp.Options{BatchSize: 2, Limits: dimp.Limits{Errors: 3}},
			bundle: items(full, slices.Repeat([]string{badItem}, 7)...), status: dimp.Partial,
			files: "Item.xml partial 0/0/7/0", says: []string{"Item.xml:4"},
			rows: rows{
				"select error_count, (select count(*) from dimp.import_message where file_id = f.id) " +
					"from dimp.import_file f order by id desc limit 1": "7|3",
			},
		},
	})
}
