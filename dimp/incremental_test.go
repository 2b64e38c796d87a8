package dimp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

const (
	shirt = `<Item ID="1" ItemCost="4" Color="RED" Taxable="false" WillCall="true" KitSetCode="1">` +
		`<LocalizedNameDescription Language="en" Name="Shirt" Description="Cotton"/>` +
		`<LocalizedNameDescription Language="fr" Name="Chemise"/>` +
		`<RetailStoreItem VatCode="S"><RetailStoreID>1</RetailStoreID><RetailStoreID>2</RetailStoreID><RegularPrice>10</RegularPrice>` +
		`<POSIdentity POSItemID="A"/><POSIdentity POSItemID="B"/></RetailStoreItem>` +
		`<DisplayMessage><ItemMsgAscn ID="1" MessageType="Screen" TransactionType="Sale"/></DisplayMessage>` +
		`<Classification ID="OLD"/><Classification ID="STAYS"/></Item>`

	fields          = "select cost, color_code, taxable, will_call, kit_set_code from store.item"
	texts           = "select locale, name, description from store.item_text order by 1"
	storeRows       = "select store_id, vat_code, opening_price from store.store_item order by 1"
	barcodes        = "select store_id, barcode from store.barcode order by 1, 2"
	messageLinks    = "select message_id from store.item_message order by 1"
	classifications = "select classification_code from store.item_classification order by 1"
	costs           = "select item_id, cost from store.item order by 1"
)

var withShirt = []files{items(full, shirt)}

func updated(content string) string { return `<Item ChangeType="UPD" ID="1">` + content + `</Item>` }

func TestOmittedFields(t *testing.T) {
	t.Parallel()
	storeRow := updated(`<RetailStoreItem><RetailStoreID>1</RetailStoreID></RetailStoreItem>`)
	play(t, []scenario{
		{
			name: "Full takes the default, else null or false", before: withShirt, bundle: items(full, updated("")),
			rows: rows{fields: "||t|f|0"},
		},
		{
			name: "Full keeps the opening price", before: withShirt, bundle: items(full, storeRow),
			rows: rows{storeRows: "00001||10.00 00002|S|10.00"},
		},
		{name: "Delta keeps all", before: withShirt, bundle: items(delta, storeRow), files: "Item.xml processed 1/0/0/0", unchanged: true},
		{
			name: "Delta stores 0 and false", before: withShirt,
			bundle: items(delta, `<Item ChangeType="UPD" ID="1" ItemCost="0" WillCall="false"/>`), rows: rows{fields: "0.00|RED|f|f|1"},
		},
		{
			name: "Delta clears what is sent empty", before: withShirt,
			bundle: items(delta, `<Item ChangeType="UPD" ID="1" ItemCost="" Color="" WillCall="" KitSetCode=""/>`),
			rows:   rows{fields: "||f||"},
		},
		{name: "Delta creates with the defaults", bundle: items(delta, `<Item ID="1"/>`), rows: rows{fields: "||t|f|0"}},
	})
}

func TestChildren(t *testing.T) {
	t.Parallel()
	const (
		german  = `<LocalizedNameDescription Language="de" Name="Hemd"/><LocalizedNameDescription Language="fr" Name="Blouse"/>`
		link    = `<DisplayMessage><ItemMsgAscn ID="2" MessageType="Screen" TransactionType="Sale"/></DisplayMessage>`
		address = `<Address %s Address1="1 Example Road" City="%s" State="TX" PostalCode="78701" Country="US"/>`
	)
	in := func(attributes, city string) string {
		return fmt.Sprintf(address, attributes, city)
	}
	customer := func(change, content string) string {
		return `<Customer ChangeType="` + change + `" ID="C1" FirstName="Test" LastName="Customer">` + content + `</Customer>`
	}
	rule := func(change, content string) string {
		return `<DiscountRule><PricingRule ChangeType="` + change +
			`" ID="1" StartDateTime="2026-06-01T00:00:00" Type="BuyNofXgetYatZ%off"/>` + content + `</DiscountRule>`
	}
	withRule := []files{
		pricing(full, rule("ADD",
			`<Sources><Source ID="A"/><Source ID="B"/></Sources><Targets><DiscountPercent>5</DiscountPercent><Target ID="T"/></Targets>`)),
	}
	const ruleLists = "select source_id from store.discount_rule_source " +
		"union all select target_id from store.discount_rule_target order by 1"

	scenarios := []scenario{
		{
			name: "Full replaces texts and messages", before: withShirt, bundle: items(full, updated(german)),
			rows: rows{texts: "de|Hemd| fr|Blouse|", messageLinks: ""},
		},
		{
			name: "Delta replaces a text per locale", before: withShirt, bundle: items(delta, updated(german)),
			rows: rows{texts: "de|Hemd| en|Shirt|Cotton fr|Blouse|", messageLinks: "1"},
		},
		{name: "Delta replaces a list that is sent", before: withShirt, bundle: items(delta, updated(link)), rows: rows{messageLinks: "2"}},
		{
			name: "Delta empties a list that is sent empty", before: withShirt,
			bundle: items(delta, updated("<DisplayMessage/>")), rows: rows{messageLinks: ""},
		},
		{
			name: "Full replaces sources and targets", before: withRule,
			bundle: pricing(full, rule("UPD", `<Sources><Source ID="C"/></Sources>`)), rows: rows{ruleLists: "C"},
		},
		{
			name: "Delta keeps unsent targets", before: withRule,
			bundle: pricing(delta, rule("UPD", `<Sources><Source ID="C"/></Sources>`)), rows: rows{ruleLists: "C T"},
		},
	}
	for _, method := range []string{full, delta} {
		scenarios = append(scenarios, scenario{
			name: method + " touches listed store rows and barcodes only", before: withShirt,
			bundle: items(method, updated(`<RetailStoreItem><RetailStoreID>1</RetailStoreID><POSIdentity POSItemID="C"/>`+
				`<POSIdentity ChangeType="DEL" POSItemID="A"/></RetailStoreItem>`)),
			rows: rows{barcodes: "00001|B 00001|C 00002|A 00002|B", classifications: "OLD STAYS"},
		}, scenario{
			name: method + " deletes a store row with its barcodes", before: withShirt,
			bundle: items(method, updated(`<RetailStoreItem ChangeType="DEL"><RetailStoreID>1</RetailStoreID></RetailStoreItem>`)),
			rows:   rows{storeRows: "00002|S|10.00", barcodes: "00002|A 00002|B"},
		}, scenario{
			name: method + " touches listed addresses only",
			before: []files{
				customers(full, customer("ADD", in(`Type="Home"`, "Austin")+in(`Type="Work"`, "Waco")+in(`Type="Other"`, "Plano"))),
			},
			bundle: customers(method, customer("UPD", in(`Type="Home"`, "Dallas")+in(`ChangeType="DEL" Type="Other"`, "Plano"))),
			rows:   rows{"select address_type, city from store.customer_address order by 1": "Home|Dallas Work|Waco"},
		}, scenario{
			name:   method + " upserts tax and replaces its rate rules",
			before: []files{taxes(full, taxRule("1", "2"))}, bundle: taxes(method, taxGroup, taxRule("3")),
			rows: rows{"select count(*) from store.tax_rate": "1", "select count(*) from store.tax_group": "1"},
		})
	}
	play(t, scenarios)
}

const taxGroup = `<TaxableGroup><TaxGroupID>100</TaxGroupID><TaxGroupName>General</TaxGroupName>` +
	`<TaxGroupDescription>Goods</TaxGroupDescription></TaxableGroup>`

func taxRule(rates ...string) string {
	rule := `<TaxGroupRule><TaxAuthorityID>1</TaxAuthorityID><TaxGroupID>100</TaxGroupID><TaxTypeID>1</TaxTypeID>` +
		`<TaxTypeName>Sales</TaxTypeName>` +
		`<TaxHolidayFlag>false</TaxHolidayFlag><TaxRuleName>Standard</TaxRuleName><TaxRuleDescription>Standard</TaxRuleDescription>` +
		`<TaxRateRuleUsageCode>UseThresholdAmount</TaxRateRuleUsageCode><InclusiveTaxFlag>false</InclusiveTaxFlag>`
	for _, rate := range rates {
		rule += `<TaxRateRule><TaxPercentageRate>` + rate + `</TaxPercentageRate></TaxRateRule>`
	}
	return rule + `</TaxGroupRule>`
}

func TestChangeTypes(t *testing.T) {
	t.Parallel()
	scenarios := []scenario{
		{
			name: "ADD of a stored key updates", before: withShirt, bundle: items(delta, `<Item ChangeType="ADD" ID="1" ItemCost="5"/>`),
			files: "Item.xml processed 1/0/0/0", says: []string{"warning Item.xml:2 [1] ADD of a stored item"},
			rows: rows{fields: "5.00|RED|f|t|1"},
		},
		{
			name: "UPD and DEL of an unknown key are skipped", before: withShirt,
			bundle: items(full, `<Item ChangeType="UPD" ID="2"><RetailStoreItem/></Item>`, `<Item ChangeType="DEL" ID="3"/>`),
			files:  "Item.xml processed 0/2/0/0",
			says:   []string{"[2] UPD of an unknown item", "[3] DEL of an unknown item"}, unchanged: true,
		},
		{
			name:   "DEL removes what the record owns, and nothing of another type",
			before: []files{together(items(full, shirt), pricing(full, priceChange(1, "06-01", at("9"))))},
			bundle: items(delta, `<Item ChangeType="DEL" ID="1"/>`),
			rows: rows{
				itemIDs: "", texts: "", storeRows: "", barcodes: "", messageLinks: "", classifications: "",
				"select item_id from store.price_event_item": "1",
			},
		},
		{
			name: "a batch runs deletes, adds, updates", before: withShirt,
			bundle: items(delta, `<Item ChangeType="UPS" ID="1" ItemCost="7"/>`, `<Item ChangeType="UPD" ID="1" ItemCost="8"/>`,
				`<Item ChangeType="ADD" ID="1" ItemCost="6" Color="BLU"/>`, `<Item ChangeType="DEL" ID="1"/>`),
			files: "Item.xml processed 4/0/0/0", rows: rows{fields: "8.00|BLU|t|f|0", barcodes: ""},
		},
		{
			name: "batches run in file order", options: dimp.Options{BatchSizes: map[string]int{"item": 1}},
			bundle: items(delta, `<Item ChangeType="ADD" ID="1"/>`, `<Item ChangeType="DEL" ID="1"/>`), rows: rows{itemIDs: ""},
		},
	}
	for _, method := range []string{fill, full, delta} {
		scenarios = append(scenarios, scenario{
			name: "ItemClassificationMod as " + method, before: []files{items(full, shirt, `<Item ID="2"/>`)},
			bundle: named("ItemClassificationMod1.xml", items(method,
				`<Item ChangeType="ADD" ID="1"><Classification ID="NEW"/></Item>`,
				`<Item ChangeType="DEL" ID="1"><Classification ID="OLD"/></Item>`,
				`<Item ChangeType="ADD" ID="3"><Classification ID="NONE"/></Item>`)),
			files: "ItemClassificationMod1.xml processed 2/1/0/0", says: []string{"[3] a change to an unknown item"},
			rows: rows{classifications: "NEW STAYS", costs: "1|4.00 2|", texts: "en|Shirt|Cotton fr|Chemise|"},
		})
	}
	play(t, scenarios)
}

func TestBadRecords(t *testing.T) {
	t.Parallel()
	const (
		constraint = "alter table store.store_item add constraint no_threes check (item_id <> '3')"
		refuse     = `create function refuse() returns trigger language plpgsql as $$ begin raise 'no threes'; end $$;`
		trigger    = refuse +
			"create trigger refuse before insert on store.barcode for each row when (new.item_id = '3') execute function refuse()"
		deferred = refuse + "create constraint trigger refuse after insert on store.item initially deferred " +
			"for each row when (new.item_id = '3') execute function refuse()"
	)
	five := catalogue(1, 5, "1")
	oneBad := items(delta, five[0], five[1], badItem, five[3], five[4])
	pairs, keepGood := dimp.Options{BatchSize: 2}, dimp.Options{BatchSize: 2, KeepGoodRecords: true}
	var scenarios []scenario
	for name, c := range map[string]scenario{
		"the schema":         {bundle: oneBad, says: []string{"error Item.xml:4 [bad] ItemCost"}},
		"a check":            {sql: constraint, says: []string{"error Item.xml:4 [3]", "no_threes"}},
		"a trigger":          {sql: trigger, says: []string{"error Item.xml:4 [3]", "no threes"}},
		"a deferred trigger": {sql: deferred, says: []string{"error Item.xml:4 [3]", "no threes"}},
		"a trigger with a code of its own": {
			sql:  strings.Replace(trigger, "'no threes'", "'no threes' using errcode = 'U0001'", 1),
			says: []string{"error Item.xml:4 [3]", "no threes"},
		},
	} {
		if c.status = dimp.Partial; c.bundle == nil {
			c.bundle = items(delta, five...)
		}
		batch, record := c, c
		batch.name = name + " loses the batch"
		batch.options = pairs
		batch.files = "Item.xml partial 3/0/1/1"
		batch.rows = rows{itemIDs: "1 2 5"}
		record.name = name + " loses the record"
		record.options = keepGood
		record.files = "Item.xml partial 4/0/1/0"
		record.rows = rows{itemIDs: "1 2 4 5"}
		scenarios = append(scenarios, batch, record)
	}
	broken := items(delta, five[0], five[1], five[2], `<Item ID="4"></Other>`, five[4])
	play(t, append(scenarios, scenario{
		name: "broken XML takes back the batches before it", options: pairs, bundle: broken,
		status: dimp.Failed, files: "Item.xml failed 0/0/0/3", says: []string{"error Item.xml:5"}, rows: rows{itemIDs: ""},
	}, scenario{
		name: "a file that is cut short", options: pairs, bundle: files{
			"Item.xml": strings.TrimSuffix(items(delta, five...)["Item.xml"], "</ItemImport>\n"),
		},
		status: dimp.Failed, files: "Item.xml failed 0/0/0/5", says: []string{"error Item.xml"}, rows: rows{itemIDs: ""},
	}, scenario{
		name: "an empty file", bundle: files{"Item.xml": ""}, status: dimp.Failed, files: "Item.xml failed 0/0/0/0",
		says: []string{"the file is empty"},
	}, scenario{
		name: "Tax has batches of 100", bundle: taxes(full, strings.Repeat(taxGroup, 149), "<TaxableGroup/>"),
		status: dimp.Partial, files: "Tax.xml partial 100/0/1/49", says: []string{"error Tax.xml:3"},
	}, scenario{
		name: "other types have batches of 1,000", bundle: items(full, strings.Repeat(`<Item ChangeType="UPS" ID="1"/>`, 1200), badItem),
		status: dimp.Partial, files: "Item.xml partial 1000/0/1/200", says: []string{"error Item.xml:3"},
	}))
}

// A full disk is the database's trouble, not the record's.
func TestOtherErrorsStopTheImport(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Exec(`create function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
		create trigger no_room before insert on store.item for each row when (new.item_id = '5') execute function no_room()`)
	s.Options.BatchSize, s.Options.KeepGoodRecords = 2, true
	path := storetest.Bundle(t, items(delta, catalogue(1, 5, "1")...))
	result, err := dimp.Import(t.Context(), s.URL, path, s.Options)
	if err == nil {
		t.Error("the import returned no error")
	}
	expectFiles(t, result, "Item.xml failed 0/0/0/5")
	s.Expect(itemIDs)
	s.Exec("drop trigger no_room on store.item")
	expectFiles(t, s.Import(path), "Item.xml processed 5/0/0/0")
}

// An update goes to the place where its row was read, and the row may have left it.
func TestRowsThatMoveAreStillUpdated(t *testing.T) {
	t.Parallel()
	const (
		prices  = "select item_id, opening_price from store.store_item order by 1"
		journal = "select item_id, opening_price from dimp.journal_store_item order by 1"
	)
	var dearer []string
	for id := range 4 {
		dearer = append(dearer, strings.Replace(stocked(fmt.Sprint(id+1), "2"), "<Item ", `<Item ItemCost="1" `, 1))
	}
	moves := func(item string) string {
		return `create function touch() returns trigger language plpgsql as $$
				begin update store.store_item set item_id = item_id where item_id = '` + item + `'; return new; end $$;
			create trigger touch after update on store.item for each row when (new.item_id = '1') execute function touch()`
	}
	all := rows{prices: "1|2.00 2|2.00 3|2.00 4|2.00", journal: "1|1.00 2|1.00 3|1.00 4|1.00"}
	scenarios := []scenario{
		{name: "in the same batch", sql: moves("2"), rows: all},
		{name: "in the next batch", sql: moves("4"), rows: all},
		{name: "a trigger that skips a row is obeyed", rows: rows{prices: "1|2.00 2|1.00 3|2.00 4|2.00"}, sql: `
			create function skip() returns trigger language plpgsql as $$ begin return null; end $$;
			create trigger skip before update on store.store_item for each row when (new.item_id = '2') execute function skip()`},
	}
	for i := range scenarios {
		c := &scenarios[i]
		c.before, c.bundle = []files{items(fill, catalogue(1, 4, "1")...)}, items(delta, dearer...)
		c.options, c.files = dimp.Options{BatchSize: 2}, "Item.xml processed 4/0/0/0"
	}
	play(t, scenarios)
}

func TestHistory(t *testing.T) {
	t.Parallel()
	const (
		origins = "select item_id, name, source_line from store.store_item join dimp.import_file f on f.id = source_file order by 1"
		journal = `select item_id, opening_price, was.name, source_line, f.name, changed_line, deleted from dimp.journal_store_item
			join dimp.import_file was on was.id = source_file join dimp.import_file f on f.id = changed_file order by 1`
		others = "select 'item', item_id from dimp.journal_item union all select 'barcode', item_id from dimp.journal_barcode order by 1"
	)
	var scenarios []scenario
	for method, deletion := range map[string]struct{ record, line string }{
		fill: {"", "0"}, full: {`<Item ChangeType="DEL" ID="3"/>`, "5"}, delta: {`<Item ChangeType="DEL" ID="3"/>`, "5"},
	} {
		scenarios = append(scenarios, scenario{
			name: method, before: []files{named("ItemOld.xml", items(fill, catalogue(1, 3, "1")...))},
			bundle: items(method, stocked("4", "1"), stocked("1", "1"), stocked("2", "2"), deletion.record),
			rows: rows{
				origins: "1|ItemOld.xml|2 2|Item.xml|4 4|Item.xml|2",
				journal: "2|1.00|ItemOld.xml|3|Item.xml|4|f 3|1.00|ItemOld.xml|4|Item.xml|" + deletion.line + "|t",
				others:  "barcode|3 item|3",
			},
		})
	}
	play(t, scenarios)
}

// All nine types, sent again under each feed method, are already up to date.
func TestEveryFieldUnderEachMethod(t *testing.T) {
	t.Parallel()
	reference := storetest.New(t)
	reference.Import(storetest.Bundle(t, storetest.EveryField()))
	want, versions := reference.Data(), reference.Versions()
	s := storetest.New(t)
	for _, method := range []string{fill, full, delta} {
		bundle := storetest.EveryField()
		for name, content := range bundle {
			bundle[name] = strings.Replace(content, fill, method, 1)
		}
		s.Empty()
		s.Import(storetest.Bundle(t, bundle))
		storetest.Same(t, method+" into empty tables", want, s.Data())

		if method == fill {
			// The Customer fill would delete the groups that the Pricing file adds.
			delete(bundle, "Customer.xml")
		}
		reference.Import(storetest.Bundle(t, bundle))
		storetest.Same(t, method+" of the same data", versions, reference.Versions())
	}
}
