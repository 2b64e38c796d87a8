package dimp_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/sheetexport"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

var sheetCount atomic.Int32

// csv writes some lines as a sheet. Each has a name of its own, or the same content would count as a repeat.
func csv(t *testing.T, lines ...string) string {
	return storetest.Write(t, fmt.Sprintf("sheet%d.csv", sheetCount.Add(1)), []byte(strings.Join(lines, "\n")+"\n"))
}

func scanned(barcode string) string {
	return "select item_id, name, price, authorized_for_sale from store.scan('04241', '" + barcode + "')"
}

func priceAt(item, at string) string {
	return fmt.Sprintf("select store.price('04241', '%s', '%s America/Chicago')", item, at)
}

func expectNoChange(t *testing.T, s *storetest.Store, path string) {
	t.Helper()
	before := s.Rows()
	result := s.Import(path)
	storetest.Same(t, "after "+path, before, s.Rows())
	if f := result.Files[0]; f.Applied == 0 || *f.Added+*f.Changed+*f.Removed != 0 {
		t.Errorf("%s: %d applied, %d added, %d changed", path, f.Applied, *f.Added, *f.Changed)
	}
}

func TestAnItemSheetGivesWhatXMLGives(t *testing.T) {
	t.Parallel()
	want := storetest.New(t)
	want.Feed("ItemImport", delta, `
		<Item ID="0017" ItemCost="1234.50" TaxGroup="1" AuthorizedForSale="true" Color="red"><ShortName>Pot &amp; lid; "big"</ShortName>
			<RetailStoreItem AgeRestrictionId="18"><RegularPrice>2.50</RegularPrice>
				<POSIdentity POSItemID="012345678905" Returnable="true"/><POSIdentity POSItemID="B2"/></RetailStoreItem></Item>`)
	for name, lines := range map[string][]string{
		"clean": {
			"item_id,name,barcode,price,cost,tax_group,color_code,age_restriction,returnable",
			`0017,"Pot & lid; ""big""",012345678905,2.50,1234.50,1,red,18,yes`, "0017,,B2,,,,,,",
		},
		"as saved": {
			"\ufeffItem;Spring range\r", "\r", "SKU;Product Name;EAN;Retail Price;COST;Tax Group;Colour;Age restriction;Returnable\r",
			";;;;;;;;\r",
			`="0017";"Pot & lid; ""big""";'012345678905;2,50 €;1.234,50 €;1,00;red;18;WAHR` + "\r", "'0017;;B2;2,5\r", "Total;;;5,00\r",
		},
	} {
		for _, method := range []string{"delta", "full", "kill-and-fill"} {
			s := storetest.New(t)
			s.Options.StoreID = "04241"
			s.Options.Sheets.Fill = method
			s.Import(csv(t, lines...))
			storetest.Same(t, name+", "+method, want.Data(), s.Data())
			expectNoChange(t, s, csv(t, lines...))
		}
	}
}

func TestAnItemSheetChangesOnlyWhatItSays(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Feed("ItemImport", fill, `<Item ID="1" ItemCost="1" AuthorizedForSale="false"><ShortName>Pot</ShortName>
		<MerchandiseHierarchy>G</MerchandiseHierarchy><RetailStoreItem><RetailStoreID>04241</RetailStoreID>
		<RegularPrice CurrencyCode="USD">5</RegularPrice><POSIdentity POSItemID="A"/><POSIdentity POSItemID="B"/></RetailStoreItem></Item>`)
	// With no store_id, a sheet must find the store whose rows the tills read.
	const stored = `select cost, merchandise_group_id, store_id, opening_price, opening_price_currency, compare_at_price
		from store.item join store.store_item using (item_id) where item_id = '1'`

	s.Import(csv(t, "item_id,name,cost,compare_at_price,merchandise_level,barcode,price", "1,,,9,CLS,,", "2,Pan,,,,C,3"))
	s.Expect(stored, "1.00|G|04241|5.00|USD|9.00")
	s.Expect(scanned("A"), "1|Pot|5.00|f")
	s.Expect(scanned("C"), "2|Pan|3.00|t")

	s.Import(csv(t, "item_id,cost,price,barcode,action", "1,(clear),6,,", "1,,,B,delete barcode", "2,,,C,Delete"))
	s.Expect(stored, "|G|04241|6.00|USD|9.00")
	s.Expect("select barcode from store.barcode", "A")
	s.Expect(itemIDs, "1")

	storetest.Says(t, s.Try(csv(t, "item_id,price,for_sale", "1,(clear),y")), dimp.Processed, "for sale with no price: 1")
	s.Expect(stored, "|G|04241||USD|9.00")
}

func TestASheetKeepsToCORPWhereTheItemsAre(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Options.StoreID = "04241"
	s.Import(csv(t, "item_id,barcode,price,store", "1,A,5,CORP"))
	s.Import(csv(t, "item_id,barcode", "1,B"))
	s.Expect("select price from store.scan('04241', 'B')", "5.00")

	s.Import(csv(t, "item_id,price,store", "1,7,4241"))
	storetest.Says(t, s.Try(csv(t, "item_id,price,store", "1,6,CORP")), dimp.Processed, "some store has a price of its own")
}

func TestWhatASheetRejects(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	for _, c := range []struct{ header, rows, want string }{
		{"item_id,price", `1,"1,234"`, `column B (price) is "1,234", which may be 1234 or 1.234; set decimal_mark`},
		{"item_id,price", "1,1.005", `column B (price) is "1.005"; it must be`},
		{"item_id,price", "1,#N/A", "a spreadsheet's error"},
		{"item_id,name", "1," + strings.Repeat("x", 121), "column B (name) is too long"},
		{"item_id,name", "1,a\x01b", "control character"},
		{"item_id,name", ",Pot", "column A (item_id) is empty"},
		{"item_id,name", "3101.0,Pot", "spelling of a number"},
		{"item_id,EAN", "1,4.00638E+12", "column B (EAN) is \"4.00638E+12\", which a spreadsheet has rounded"},
		{"item_id,EAN", "1,4006380000001\n2,4006380000000", "seems to have rounded"},
		{"item_id,returnable", "1,yes", "is about a barcode"},
		{"item_id,price", "1,2\n1,3", `is "2" in row 2 and "3" in row 3`},
		{"item_id,price", "1,2\n2,2\n1,3", "row 2 has another price"},
		{"item_id,barcode,action", "1,A,\n1,B,delete", "in only one of rows 2 and 3"},
		{"item_id,price,starts", "1,2,03/04/2031", "set date_format to DD/MM/YYYY or MM/DD/YYYY"},
		{"item_id,price,starts", "1,,now", "has no price"},
		{"item_id,price,starts,ends", "1,2,2031-04-03,2031-04-02", "before the start"},
		{"item_id,price,starts", "1,2,2031-04-03\n1,3,2031-04-03", "contradicts row 2"},
	} {
		storetest.Says(t, s.Try(csv(t, c.header, c.rows)), dimp.Partial, c.want)
	}
	storetest.Says(t, s.Try(csv(t, "a,b", "1,2")), dimp.Failed, "no row names the columns")
	storetest.Says(t, s.Try(storetest.Write(t, "cut.csv", []byte("item_id,price,name\n1,2,Pot\n2,3"))), dimp.Failed, "cut short")
	s.Expect(itemIDs)
	storetest.Says(t, s.Try(csv(t, "item_id,prcie", "1,2")), dimp.Processed, "did you mean price?")
}

func TestAPriceSheet(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(csv(t, "item_id,price,barcode", "1,10,A"))
	lines := []string{"item_id,price,starts,ends,name", "1,9,now,,", "1,8,2031-04-01 18:30,,", "1,5,2031-04-03,2031-04-09,Spring"}
	s.Import(csv(t, lines...))
	s.Expect("select price from store.scan('04241', 'A')", "9.00")
	for at, want := range map[string]string{
		"2031-04-01 18:29:59": "9.00", "2031-04-01 18:30": "8.00", "2031-04-03": "5.00", "2031-04-09 23:59:59.9": "5.00",
		"2031-04-10": "8.00",
	} {
		s.Expect(priceAt("1", at), want)
	}
	s.Exec(`update dimp.import set sheet_options = regexp_replace(sheet_options, '"now":"\d{4}', '"now":"2020')`)
	s.Import(csv(t, lines...)) // so a second reading of the clock cannot pass for the same moment
	s.Expect("select count(*) from store.price_event_item where starts_at < '2021-01-01' and starts_at > '2020-01-01'", "1")
	expectNoChange(t, s, csv(t, lines...))

	// A row with the same start corrects the promotion, though the lower of two would win.
	s.Import(csv(t, "item_id,price,starts,ends", "1,6,2031-04-03,2031-04-04"))
	s.Expect(priceAt("1", "2031-04-04 12:00"), "6.00")
	s.Expect(priceAt("1", "2031-04-05"), "8.00")
	s.Import(csv(t, "item_id,starts,ends,action", "1,2031-04-03,2031-04-04,delete"))
	s.Expect(priceAt("1", "2031-04-04 12:00"), "8.00")

	storetest.Says(t, s.Try(csv(t, "item_id,price,starts", "1,7,2001-01-01")), dimp.Processed, "the tills charge 9.00 and not 7.00")
	storetest.Says(t, s.Try(csv(t, "item_id,price", "1,4")), dimp.Processed, "use a price sheet")
}

func TestRejectedRowsComeBackAsASheet(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Options.DataDir = t.TempDir()
	s.Options.KeepGoodRecords = true
	s.Options.Sheets.Columns = map[string]string{"item_id": "Nr", "price": "VK", "cost": "Price"}
	s.Options.Sheets.DecimalMark = ","
	s.Options.Sheets.Fill = "full"
	result := s.Try(csv(t, "Nr;VK;Price;name", "1;1.200;3;Pot", "2;=1+1;4;Pan", "3;viel;5;Lid"))
	storetest.Says(t, result, dimp.Partial)
	s.Options.Sheets.Fill = ""
	s.Import(csv(t, "item_id,name", "3,Newer"))

	rejects, err := os.ReadFile(result.Rejects)
	if text := string(rejects); err != nil || !strings.Contains(text, `,'=1+1,4,`) ||
		!strings.Contains(text, "row 3: REJECTED: column B (VK)") {
		t.Fatalf("the rejects are %s, %v", rejects, err)
	}
	mended := strings.NewReplacer("'=1+1", "2", ",viel,", ",9,").Replace(string(rejects))
	again := s.Try(csv(t, mended))
	storetest.Says(t, again, dimp.Processed, "a later import has changed it")
	if again.Files[0].FillType != full {
		t.Errorf("the rejects ran as %s", again.Files[0].FillType)
	}
	s.Expect("select item_id, opening_price, cost from store.item left join store.store_item using (item_id) order by 1",
		"1|1200.00|3.00", "2|2.00|4.00", "3||")
}

func TestAHeldSheetIsApprovedAsItWasRead(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, items(fill, catalogue(1, 40, "1")...)))
	s.Options.DataDir = t.TempDir()
	plain := s.Options
	s.Options.Approve = false
	s.Options.Sheets = dimp.SheetOptions{Fill: "kill-and-fill"}
	s.Options.Sheets.Columns = map[string]string{"item_id": "Nr"}
	held := s.Try(csv(t, "Nr,price", "1,2"))
	storetest.Says(t, held, dimp.Held)
	approved, err := dimp.Approve(t.Context(), s.URL, held.ID, plain)
	if err != nil {
		t.Fatal(err)
	}
	storetest.Says(t, approved, dimp.Processed)
	s.Expect(itemIDs, "1")
	s.Undo(held.ID)
	s.Expect("select count(*) from store.item", "40")
}

func TestAFillDoesNotSkipARowThatHasGoneBad(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Options.Sheets.Fill = "kill-and-fill"
	s.Import(csv(t, "item_id,price,cost", "1,1,", "2,1,", "3,1,"))
	storetest.Says(t, s.Try(csv(t, "item_id,price,cost", "1,1,", "2,1,much", "3,1,")), dimp.Failed, `is "much"`)
	s.Import(csv(t, "item_id,price,cost", "1,1,", "2,0,", "3,1,"))
	s.Import(csv(t, "item_id,price,cost", "1,1,", "2,(clear),", "3,1,"))
	s.Expect("select item_id from store.store_item where opening_price is null", "2")
}

func TestSheetsInABundle(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	result := s.Try(storetest.Bundle(t, together(items(delta, stocked("1", "1")), files{
		"a.csv": "item_id,price,starts\n2,3,now\n", "b.csv": "item_id,barcode,price\n2,B2,4\n", "checksums.csv": "file,sum\na,1\n",
	})))
	expectFiles(t, result, "Item.xml processed 1/0/0/0, b.csv processed 1/0/0/0, a.csv processed 1/0/0/0, checksums.csv skipped 0/0/0/0")
	s.Expect("select price from store.scan('04241', 'B2')", "3.00")
}

func exportSheet(t *testing.T, s *storetest.Store, name string, typ dto.Type) (content []byte, warnings []string) {
	var file bytes.Buffer
	warnings, err := sheetexport.Write(t.Context(), s.Conn, &file,
		sheetexport.Request{Name: name, Type: typ, Locale: "en", Zone: storetest.Chicago})
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), warnings
}

func TestAnUneditedExportIsNoChange(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, storetest.EveryField()))
	s.Import(storetest.Bundle(t, together(
		items(delta, stocked("0017", "1"), stocked("1.10", "1"), stocked("'7", "1"), stocked("=A1", "1"), stocked("Total", "1"),
			stocked("1E+5", "1"),
			`<Item ID="x" PackItemWeightCount="1.234"><ShortName>space </ShortName><LongDescription>a&#10;_x0041_</LongDescription>`+
				`</Item>`),
		pricing(delta, `<PricePromotion ID="77" Type="PercentOff" StartDateTime="2031-11-02T01:30:00-06:00" Priority="3">
			<DiscountPercent>5</DiscountPercent><Item ID="0017"><Price CurrencyCode="USD">0.95</Price></Item>
			<Item ID="1.10" StartDateTime="2031-12-01T10:00:07"><Price>0.95</Price></Item></PricePromotion>`),
	)))
	s.Import(csv(t, "item_id,price,starts,ends", "0017,2,now,", "0017,1,2032-01-01,2032-01-02"))
	for _, name := range []string{"out.csv", "out.xlsx"} {
		for _, typ := range []dto.Type{dto.ItemType, dto.PricingType} {
			content, warnings := exportSheet(t, s, name, typ)
			if len(warnings) == 0 {
				t.Errorf("%s of %s does not say what it has left out", name, typ)
			}
			expectNoChange(t, s, storetest.Write(t, name, content))
		}
	}

	// Of head office's promotion, a row can change its item's price and nothing else.
	content, _ := exportSheet(t, s, "out.csv", dto.PricingType)
	s.Import(csv(t, strings.Replace(string(content), "'0017,0.95,", "'0017,0.80,", 1)))
	s.Expect("select item_id, price, priority from "+
		"store.price_event_item join store.price_event using (event_id) where event_id = 77 order by 1",
		"0017|0.80|3", "1.10|0.95|3")
	storetest.Says(t, s.Try(csv(t, strings.Replace(string(content), "2031-12-01 10", "2031-12-02 10", 1))), dimp.Partial, "only the price")
}

// An export has every column of an item that holds one value, so it can fill another store.
func TestAnExportHasEveryFieldOfAnItem(t *testing.T) {
	t.Parallel()
	from, to := storetest.New(t), storetest.New(t)
	from.Import(storetest.Bundle(t, files{"Item.xml": storetest.EveryField()["Item.xml"]}))
	content, _ := exportSheet(t, from, "out.xlsx", dto.ItemType)
	to.Import(storetest.Write(t, "out.xlsx", content))
	want, got := from.Data(), to.Data()
	for _, table := range []string{"item", "store_item", "barcode"} {
		if len(want[table]) == 0 || fmt.Sprint(want[table]) != fmt.Sprint(got[table]) {
			t.Errorf("%s is\n%s, want\n%s", table, got[table], want[table])
		}
	}
}
