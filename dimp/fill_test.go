package dimp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestFill(t *testing.T) {
	t.Parallel()
	const green = `<PreloadData><Color Code="GRN"/></PreloadData>`
	var scenarios []scenario
	for _, c := range []scenario{
		{
			name:   "leaves only what it lists",
			bundle: items(fill, `<Item ID="1"><RetailStoreItem><RetailStoreID>2</RetailStoreID></RetailStoreItem></Item>`),
			rows: rows{
				fields: "||t|f|0", texts: "", storeRows: "00002||", barcodes: "", classifications: "",
				"select count(*) from store.color": "0",
			},
		},
		{
			name: "with no records empties the type", bundle: items(fill), files: "Item.xml processed 0/0/0/0",
			rows: rows{itemIDs: "", barcodes: ""},
		},
		{
			name: "takes later fields, and adds children up",
			bundle: items(fill, shirt, `<Item ID="2"/>`,
				`<Item ChangeType="UPD" ID="1" ItemCost="5"><ShortName Language="de">Hemd</ShortName>`+
					`<RetailStoreItem><RetailStoreID>1</RetailStoreID><POSIdentity POSItemID="C"/></RetailStoreItem></Item>`,
				`<Item ChangeType="DEL" ID="2"/>`),
			files: "Item.xml processed 4/0/0/0",
			rows: rows{
				fields: "5.00|RED|f|t|1", texts: "de|Hemd| en|Shirt|Cotton fr|Chemise|",
				barcodes: "00001|A 00001|B 00001|C 00002|A 00002|B",
			},
		},
		{
			name:   "forgets what came before a DEL",
			bundle: items(fill, shirt, `<Item ChangeType="DEL" ID="1"/>`, `<Item ChangeType="UPD" ID="1" ItemCost="5"/>`),
			rows:   rows{fields: "5.00||t|f|0", texts: "", storeRows: "", barcodes: ""},
		},
		{
			name: "joins the files of a type, and runs before its other files",
			bundle: together(named("Item1.xml", items(delta, `<Item ChangeType="UPD" ID="3" ItemCost="9"/>`)),
				named("Item2.xml", items(fill, `<Item ID="1" ItemCost="1"/>`, `<Item ID="2" ItemCost="1"/>`)),
				named("Item3.xml", items(fill, `<Item ID="2" ItemCost="2"/>`, `<Item ID="3"/>`))),
			files: "Item2.xml processed 2/0/0/0, Item3.xml processed 2/0/0/0, Item1.xml processed 1/0/0/0",
			rows:  rows{costs: "1|1.00 2|2.00 3|9.00"},
		},
	} {
		// Empty tables are written directly, and others through a stage.
		for tables, before := range map[string][]files{"empty": nil, "full": {items(fill, green, shirt, stocked("9", "1"))}} {
			for _, size := range []int{1, 1000} {
				variant := c
				variant.name = fmt.Sprintf("%s/%s tables/batches of %d", c.name, tables, size)
				variant.before = before
				variant.options.BatchSize = size
				scenarios = append(scenarios, variant)
			}
		}
	}
	const (
		people = "select (select count(*) from store.customer), (select count(*) from store.customer_group), " +
			"string_agg(pricing_group_id::text, ',') from store.pricing_group"
		person = `<Customer ChangeType="ADD" ID="C1" FirstName="Test" LastName="Customer"/>`
		group  = `<PricingGroup ID="8"><LocalizedName Name="Trade"/></PricingGroup>`
	)
	withPeople := []files{{"Customer.xml": storetest.EveryField()["Customer.xml"]}}
	play(t, append(scenarios,
		scenario{
			name: "of pricing groups replaces only those", before: withPeople, bundle: customers(fill, group), rows: rows{people: "2|1|8"},
		},
		scenario{
			name: "of customers replaces the whole type", before: withPeople, bundle: customers(fill, group, person),
			rows: rows{people: "1|0|8"},
		},
		scenario{name: "of Pricing only adds pricing groups", before: withPeople,
			bundle: pricing(fill, strings.Replace(group, "8", "10", 1)), rows: rows{
				"select pricing_group_id from store.pricing_group order by 1": "7 9 10",
			}},
		scenario{
			name: "writes no row that ends as it was", before: withShirt, options: dimp.Options{BatchSize: 1}, unchanged: true,
			bundle: items(fill, `<Item ID="1" ItemCost="99"/>`, stocked("2", "1"), `<Item ChangeType="DEL" ID="1"/>`,
				shirt, `<Item ChangeType="DEL" ID="2"/>`),
		},
		scenario{
			name: "counts no head of a hierarchy", bundle: files{"Merchandise.xml": storetest.EveryField()["Merchandise.xml"]},
			files: "Merchandise.xml processed 4/0/0/0",
		},
	))
}

func TestFillWithAnErrorChangesNothing(t *testing.T) {
	t.Parallel()
	good := catalogue(1, 4, "2")
	first := named("Item1.xml", items(fill, good...))
	var scenarios []scenario
	for _, c := range []scenario{
		{
			name: "bad records", bundle: items(fill, good[0], good[1], badItem, good[2], good[3], badItem),
			files: "Item.xml failed 0/0/2/4", says: []string{"Item.xml:4 [bad]", "Item.xml:7 [bad]"},
		},
		{
			name: "broken XML", bundle: items(fill, good[0], good[1], good[2], "<Item"),
			files: "Item.xml failed 0/0/0/3", says: []string{"error Item.xml"},
		},
		{
			name: "a bad second file", bundle: together(first, named("Item2.xml", items(fill, badItem))),
			files: "Item1.xml failed 0/0/0/4, Item2.xml failed 0/0/1/0", says: []string{"one Kill And Fill with Item2.xml"},
		},
		{
			name: "an empty second file", bundle: together(first, files{"Item2.xml": ""}),
			files: "Item1.xml failed 0/0/0/4, Item2.xml failed 0/0/0/0", says: []string{"the file is empty"},
		},
		{
			name: "a warning under Strict", options: dimp.Options{Strict: true},
			bundle: items(fill, good[0], good[1], `<Item ChangeType="DEL" ID="7"/>`),
			files:  "Item.xml failed 0/0/1/2", says: []string{"error Item.xml:4 [7] DEL of an unknown item"},
		},
		{
			name: "a retailer's check", sql: "alter table store.barcode add constraint no_threes check (item_id <> '3')",
			bundle: items(fill, good...), files: "Item.xml failed 0/0/1/3", says: []string{"error Item.xml:4 [3]", "no_threes"},
		},
		{
			name: "a retailer's deferred foreign key", bundle: items(fill, good...), files: "Item.xml failed 0/0/1/3",
			says: []string{"error Item.xml:5 [4]", "listed"},
			sql: `create table range (id text collate "C" primary key); insert into range values (1), (2), (3);
				alter table store.item add constraint listed foreign key (item_id) references range initially deferred not valid`,
		},
	} {
		for tables, before := range map[string][]files{"empty": nil, "full": withShirt} {
			variant := c
			variant.name, variant.before, variant.status, variant.unchanged = c.name+"/"+tables+" tables", before, dimp.Failed, true
			variant.options.BatchSize, variant.options.KeepGoodRecords = 2, true
			scenarios = append(scenarios, variant)
		}
	}
	play(t, scenarios)
}

// A retailer's foreign keys hold if parents are written before their children.
func TestFillSuitsForeignKeys(t *testing.T) {
	t.Parallel()
	const keys = `alter table store.store_item add foreign key (item_id) references store.item;
		alter table store.barcode add foreign key (item_id, store_id) references store.store_item`
	bundle, want := items(fill, catalogue(2, 3, "1")...), rows{barcodes: "04241|B2 04241|B3"}
	play(t, []scenario{
		{name: "empty tables", sql: keys, bundle: bundle, rows: want},
		{name: "full tables", sql: keys, before: withShirt, bundle: bundle, rows: want},
		{name: "items with no store rows yet", sql: keys, before: []files{items(fill, `<Item ID="1"/>`)}, bundle: bundle, rows: want},
	})
}

// gate holds up the statement that writes a table, until it is opened.
type gate struct{ s *storetest.Store }

func newGate(s *storetest.Store, table string) gate {
	s.Exec(`create function gate() returns trigger language plpgsql
			as $$ begin perform pg_advisory_xact_lock_shared(7); return null; end $$;
		create trigger gate after insert on ` + table + ` execute function gate();
		select pg_advisory_lock(7)`)
	return gate{s}
}

func (g gate) reached() bool {
	return g.s.Query(`select count(*) from pg_locks where locktype = 'advisory' and objid = 7 and not granted
		and database = (select oid from pg_database where datname = current_database())`) == "1"
}

func (g gate) open() { g.s.Exec("select pg_advisory_unlock(7)") }

type outcome struct {
	result *dimp.Result
	err    error
}

func TestTillReadsThroughoutAFill(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, items(fill, catalogue(1, 30, "1")...)))
	s.Exec(`create view shelf as select item_id, opening_price from store.item join store.store_item using (item_id);
		create index by_price on store.store_item (opening_price);
		grant select on store.item to public;
		create table public.audit (action text);
		create function audit() returns trigger language plpgsql as $$ begin insert into public.audit values (tg_op); return null; end $$;
		create trigger audit after insert or update or delete on store.store_item for each row execute function audit()`)
	const (
		scan = `select count(*), min(item_id::int), sum(price), string_agg(distinct name, ','), (select sum(opening_price) from shelf)
			from generate_series(1, 50) n, store.lookup('4241', 'B' || n)`
		before, after = "30|1|30.00|At 1|30.00", "40|11|80.00|At 2|80.00"
	)
	till, report := s.With(t), s.With(t)
	till.Conn, report.Conn = s.Connect(), s.Connect()
	till.Exec("set lock_timeout = '1ms'")
	// An open transaction holds its locks, and would hold up any renaming or truncation.
	report.Exec("begin isolation level repeatable read")
	report.Expect(scan, before)

	last := newGate(s, "store.barcode")
	options, batches := s.Options, make(chan struct{})
	options.BatchSize, options.Progress = 10, func(dimp.Progress) { batches <- struct{}{} }
	ended := start(t.Context(), s.URL+"&lock_timeout=30000", storetest.Bundle(t, items(fill, catalogue(11, 50, "2")...)), options)
	for !last.reached() {
		select {
		case <-batches:
		case o := <-ended:
			t.Fatalf("the fill ended early: %v\n%s", o.err, storetest.Messages(o.result))
		default:
		}
		till.Expect(scan, before)
	}
	till.Expect(scan, before) // all is written, and nothing committed
	last.open()
	var seen []string
	for finished := false; !finished; {
		finished = len(ended) > 0
		seen = slices.Compact(append(seen, till.Query(scan)))
	}
	if !slices.Equal(seen, []string{after}) && !slices.Equal(seen, []string{before, after}) {
		t.Errorf("the till saw %q", seen)
	}
	expectFiles(t, (<-ended).result, "Item.xml processed 40/0/0/0")
	report.Expect(scan, before)
	rows{
		"select action, count(*) from public.audit group by 1 order by 1": "DELETE|10 INSERT|20 UPDATE|20",
		"select has_table_privilege('public', 'store.item', 'select')":    "t",
		"select tablename from pg_indexes where indexname = 'by_price'":   "store_item",
	}.expect(t, s)
}
