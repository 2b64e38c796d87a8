package dimp_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/xsd"
)

// nightlyFeed is one type's records, as head office sends them night after night.
type nightlyFeed struct {
	name, root string
	// record gives the record with a number. Each version of it has other values.
	record func(number, version int) string
	// oddities are records that do more than set rows of their own.
	oddities  []string
	handEdits []string
}

var nightlyFeeds = []nightlyFeed{
	{
		name: "Item", root: "ItemImport",
		record: func(number, version int) string {
			return fmt.Sprintf("<Item ChangeType=\"UPS\" ID=\"%d\">\n<ShortName>Thé %d</ShortName><RetailStoreItem>"+
				"<RegularPrice>1%[2]d</RegularPrice><POSIdentity POSItemID=\"B%[1]d-%d\"/></RetailStoreItem></Item>",
				number, version, version/2)
		},
		oddities: []string{
			`<Item ChangeType="DEL" ID="3"/>`, `<Item ID="4" ItemCost="2"/>`, `<Item ID="20" Aisle="1"/>`, badItem,
			`<Item ID="5"><RetailStoreItem><RetailStoreID>7</RetailStoreID></RetailStoreItem></Item>`,
			`<PreloadData><Color Code="RED"/></PreloadData>`, `<Item ID="21" ImageFileName="a.jpg"/>`,
		},
		handEdits: []string{
			"delete from store.barcode where item_id = '2'", "update store.item set cost = 5 where item_id = '3'",
			"insert into store.store_item (item_id, store_id) values ('4', 'X'), ('none', 'X') on conflict do nothing",
		},
	},
	{
		name: "Pricing", root: "PricingImport",
		record: func(number, version int) string {
			if number%2 == 0 {
				return promotion(number, "", at(strconv.Itoa(10+number+version)))
			}
			return priceChange(number, "06-01", at(strconv.Itoa(10+number+version))) // these tie
		},
		oddities: []string{
			cancellation(2), cancellation(30), as("DEL", priceChange(3, "06-01", "")),
			priceChange(5, "06-01", at("1")+"<StoreID>7</StoreID>"),
			`<PricingGroup ID="1"><LocalizedName Name="Trade"/></PricingGroup>`, `<PriceChange ID="bad"/>`,
		},
		handEdits: []string{"delete from store.price_event_item where event_id = 3", "update store.price_event set priority = 9"},
	},
	{
		name: "Customer", root: "CustomerImport",
		record: func(number, version int) string {
			return fmt.Sprintf(`<Customer ChangeType="ADD" ID="%d" FirstName="Test" LastName="No. %d"/>`, number, version)
		},
		oddities: []string{
			`<Customer ChangeType="DEL" ID="3"/>`, `<BusinessCustomer ChangeType="ADD" ID="4" CompanyName="Shop"/>`,
			`<PricingGroup ID="1"><LocalizedName Name="Trade"/></PricingGroup>`, `<Customer/>`,
		},
		handEdits: []string{"delete from store.customer where customer_id = '2'", "update store.customer set first_name = 'X'"},
	},
}

// mutate changes a night's records in one way.
func (f nightlyFeed) mutate(t *rapid.T, records []string) []string {
	if len(records) == 0 {
		return records
	}
	at := rapid.IntRange(0, len(records)-1).Draw(t, "at")
	switch pick(t, "changed", "gone", "new", "repeated", "order", "odd", "odd", "wrapped", "between") {
	case "changed":
		records[at] = f.record(at, pick(t, 1, 2))
	case "gone":
		return slices.Delete(records, at, at+1)
	case "new":
		return slices.Insert(records, at, f.record(pick(t, 11, 12), 0))
	case "repeated":
		return slices.Insert(records, at, f.record(pick(t, 1, 4, 7), pick(t, 0, 1)))
	case "order":
		return rapid.Permutation(records).Draw(t, "order")
	case "odd":
		return slices.Insert(records, at, pick(t, f.oddities...))
	case "wrapped":
		records[at] = fmt.Sprintf(pick(t, "<!--%s-->", "<?old %s?>", "<Old>\n%s</Old>", "<![CDATA[%s]]>"), records[at])
	default:
		return slices.Insert(records, at, pick(t, "<!-- a\nb -->", "<?note ?>", "\r\n\r\n", "<Note/>"))
	}
	return records
}

func (f nightlyFeed) drawNight(t *rapid.T) files {
	var records []string
	for number := range 9 {
		records = append(records, f.record(number, 0))
	}
	for range pick(t, 0, 1, 1, 2, 3) {
		records = f.mutate(t, records)
	}
	document := storetest.XML(f.root, fill, strings.Join(records, "\n"))
	switch rapid.IntRange(0, 15).Draw(t, "form") {
	case 13:
		document = document[:rapid.IntRange(len(document)/2, len(document)-2).Draw(t, "cut")]
	case 14:
		document = `<?xml version="1.0" encoding="ISO-8859-1"?>` + document
	case 15:
		document, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(document)
	}
	night := files{f.name + ".xml": document, "a.jpg": pick(t, "one picture", "another")}
	if f.name == "Item" && pick(t, false, false, true) {
		night = together(night, pricing(fill))
	}
	return night
}

// skippedLast returns how many records the last fill of a type did not parse.
func skippedLast(s *storetest.Store, typ string) int {
	count, _ := strconv.Atoi(s.Query("select skipped from dimp.fill_memo where type = $1", typ))
	return count
}

func TestSkippingChangesNothing(t *testing.T) {
	t.Parallel()
	schemas := t.TempDir()
	if err := os.CopyFS(schemas, xsd.Files()); err != nil {
		t.Fatal(err)
	}
	sharedOn, sharedOff := storetest.New(t), storetest.New(t)
	sharedOff.Options.XSDDir = schemas // with which nothing is skipped
	skipped := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		feed := nightlyFeeds[rapid.IntRange(0, 2).Draw(t, "feed")]
		on, off := sharedOn.With(t), sharedOff.With(t)
		on.Empty()
		off.Empty()
		for range 3 {
			skipped[feed.name] += feed.compareNight(t, on, off)
		}
	})
	for _, feed := range nightlyFeeds {
		if skipped[feed.name] == 0 || skippedLast(sharedOff, feed.name) > 0 {
			t.Errorf("%d %s records were skipped", skipped[feed.name], feed.name)
		}
	}
}

// compareNight puts two stores through the same day and night, and returns how
// many records the first skipped.
func (f nightlyFeed) compareNight(t *rapid.T, on, off *storetest.Store) int {
	day, edit := pick(t, "", "", "delta", "undone delta", "undone fill", "by hand", "settings"), pick(t, f.handEdits...)
	dayFile := files{f.name + ".xml": storetest.XML(f.root, delta, pick(t, f.record(pick(t, 2, 3, 13), 2), f.oddities[0]))}
	if day == "undone fill" {
		dayFile = f.drawNight(t)
	}
	locale, zone, store := pick(t, "en", "fr"), pick(t, storetest.Chicago, time.UTC), pick(t, "4241", "7")
	size := pick(t, 1, 3, 1000)
	dayPath := storetest.Write(t, "day.zip", storetest.Zip(dayFile))
	nightPath := storetest.Write(t, "night.zip", storetest.Zip(f.drawNight(t)))
	name := strconv.Itoa(rapid.Int().Draw(t, "name")) + on.Query("select count(*) from dimp.import")

	var results []*dimp.Result
	for _, s := range []*storetest.Store{on, off} {
		s.Options.BatchSize = size
		switch day {
		case "delta", "undone delta", "undone fill":
			result := s.Try(renamed(t, dayPath, name))
			if day != "delta" && result.Files[0].Stands() {
				s.Undo(result.ID)
			}
		case "by hand":
			s.Exec(edit)
		case "settings":
			s.Options.Locale, s.Options.TimeZone, s.Options.StoreID = locale, zone, store
		}
		results = append(results, s.Try(renamed(t, nightPath, name)))
	}
	if got, want := summary(results[0]), summary(results[1]); got != want {
		t.Fatalf("with skipping the files are %s, and without %s", got, want)
	}
	if got, want := storetest.Messages(results[0]), storetest.Messages(results[1]); got != want {
		t.Fatalf("with skipping the messages are\n%sand without\n%s", got, want)
	}
	storetest.Same(t, "the tables, with each row's line", off.Rows(), on.Rows())
	return skippedLast(on, f.name)
}

// renamed copies a bundle, so that it is not taken for one that was imported before.
func renamed(t *rapid.T, path, name string) string {
	return storetest.Write(t, "copy_"+name+"_"+path[strings.LastIndexByte(path, '/')+1:], storetest.Zip(storetest.Unzip(t, path)))
}

func TestOnlyTheTouchedRecordsAreParsedAgain(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	night := func(want int, more ...string) {
		t.Helper()
		s.Import(storetest.Bundle(t, items(fill, append(catalogue(1, 10, "10"), more...)...)))
		if got := skippedLast(s, "Item"); got != want {
			t.Errorf("%d records were skipped, want %d", got, want)
		}
	}
	night(0)
	night(9) // never the first
	s.Import(storetest.Bundle(t, items(delta, stocked("2", "11"), stocked("new", "1"), fmt.Sprintf(deletion, 3))))
	night(7)
	s.Undo(s.Import(storetest.Bundle(t, items(delta, stocked("4", "11")))).ID)
	night(8)
	night(0, `<Item ID="5" ItemCost="1"/>`) // a skipped record's key came again
	night(8, `<Item ID="5" ItemCost="1"/>`)
	s.Exec("update store.item set cost = 5 where item_id = '6'")
	night(0)
	s.Options.Force = true
	night(0)
	s.Options.Force = false
	night(9)
	s.Expect("select count(*), count(cost), max(opening_price) from store.item join store.store_item using (item_id)", "10|0|10.00")
}
