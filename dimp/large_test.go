package dimp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// numberedXML repeats a piece of XML for the numbers from 1.
func numberedXML(count int, format string) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format, n+1)
	}
	return text.String()
}

// chainPrice is a price change that gives some items one price in some stores.
func chainPrice(id, itemCount, storeCount int, price string) string {
	listed := numberedXML(itemCount, `<Item ID="%d"><Price>`+price+`</Price></Item>`)
	return priceChange(id, "05-01", listed+numberedXML(storeCount, "<StoreID>%d</StoreID>"))
}

// chainItem is item 1 with 110 barcodes in each of 110 stores, and then more of its own children.
func chainItem(price, more string) string {
	return `<Item ID="1"><RetailStoreItem>` + numberedXML(110, "<RetailStoreID>%d</RetailStoreID>") +
		`<RegularPrice>` + price + `</RegularPrice>` + numberedXML(110, `<POSIdentity POSItemID="B%d"/>`) +
		`</RetailStoreItem>` + more + `</Item>`
}

const (
	listedPrices   = "select event_id, price, count(*) from store.price_event_item group by 1, 2 order by 1, 2"
	storePrices    = "select opening_price, count(*) from store.store_item group by 1 order by 1"
	barcodeCount   = "select count(*) from store.barcode"
	refuseStore110 = "alter table store.price_event_item add check (store_id::integer <> 110)"
)

// A record of 110 items in 110 stores is applied in two parts.
func TestLargePriceChanges(t *testing.T) {
	t.Parallel()
	large := chainPrice(1, 110, 110, "5")
	stored := []files{pricing(fill, large)}
	play(t, []scenario{
		{
			name: "a first fill", bundle: pricing(fill, large, chainPrice(2, 1, 1, "7")),
			files: "Pricing.xml processed 2/0/0/0", rows: rows{listedPrices: "1|5.00|12100 2|7.00|1"},
		},
		{
			name: "the same fill again", before: stored, options: dimp.Options{Force: true}, bundle: pricing(fill, large),
			files: "Pricing.xml processed 1/0/0/0", unchanged: true,
		},
		{
			name: "a fill with fewer stores", before: stored, bundle: pricing(fill, chainPrice(1, 110, 100, "6")),
			files: "Pricing.xml processed 1/0/0/0",
			rows:  rows{listedPrices: "1|6.00|11000", "select count(*) from store.price_event": "100"},
		},
		{
			name: "records keep their order around it", before: stored,
			bundle: pricing(delta,
				as("UPD", chainPrice(1, 2, 1, "4")), as("UPD", chainPrice(1, 110, 110, "6")), as("UPD", chainPrice(1, 1, 1, "7"))),
			files: "Pricing.xml processed 3/0/0/0", rows: rows{listedPrices: "1|6.00|12099 1|7.00|1"},
		},
		{
			name: "it is applied if one store has it", before: []files{pricing(fill, chainPrice(1, 1, 1, "5"))},
			bundle: pricing(full, as("UPD", large), as("UPD", chainPrice(2, 110, 110, "5"))),
			files:  "Pricing.xml processed 1/1/0/0", says: []string{"UPD of an unknown price event"},
			rows: rows{listedPrices: "1|5.00|110"},
		},
		{
			name: "strict rejects it once", before: stored, options: dimp.Options{Strict: true, KeepGoodRecords: true},
			bundle: pricing(full, chainPrice(1, 110, 110, "6"), chainPrice(2, 1, 1, "7")),
			status: dimp.Partial, files: "Pricing.xml partial 1/0/1/0", says: []string{"ADD of a stored price event"},
			rows: rows{listedPrices: "1|5.00|12100 2|7.00|1"},
		},
		{
			name: "a refusal in its last part takes all of it back", sql: refuseStore110, options: dimp.Options{KeepGoodRecords: true},
			bundle: pricing(full, large, chainPrice(2, 1, 1, "7")),
			status: dimp.Partial, files: "Pricing.xml partial 1/0/1/0", says: []string{"Pricing.xml:2", "the database refused it"},
			rows: rows{listedPrices: "2|7.00|1"},
		},
		{
			name: "past the limit", bundle: pricing(full, chainPrice(1, 1000, 1000, "5")),
			status: dimp.Partial, files: "Pricing.xml partial 0/0/1/0", says: []string{"limit of 1000000 rows"}, unchanged: true,
		},
	})
}

func TestLargeItems(t *testing.T) {
	t.Parallel()
	stored := []files{items(fill, chainItem("5", ""))}
	const leaveStore110 = `<RetailStoreItem ChangeType="DEL"><RetailStoreID>110</RetailStoreID></RetailStoreItem>`
	play(t, []scenario{
		{
			name: "an ADD does not warn of its own first part", bundle: items(full, as("ADD", chainItem("5", ""))),
			files: "Item.xml processed 1/0/0/0", rows: rows{storePrices: "5.00|110", barcodeCount: "12100"},
		},
		{
			name: "a fill over it", before: stored, bundle: items(fill, chainItem("6", "")),
			files: "Item.xml processed 1/0/0/0", rows: rows{storePrices: "6.00|110", barcodeCount: "12100"},
		},
		{
			name: "its deletions come first", before: stored, bundle: items(delta, as("UPD", chainItem("6", leaveStore110))),
			files: "Item.xml processed 1/0/0/0", rows: rows{storePrices: "6.00|110", barcodeCount: "12100"},
		},
		{
			name: "an unknown one is skipped whole", bundle: items(delta, as("UPD", chainItem("5", ""))),
			files: "Item.xml processed 0/1/0/0", says: []string{"UPD of an unknown item"}, unchanged: true,
		},
	})
}

func TestSkippingRemembersARecordAppliedInParts(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	large := chainPrice(2, 110, 110, "5")
	// A file's first record is never remembered, so a small one comes first.
	s.Import(storetest.Bundle(t, pricing(fill, chainPrice(1, 1, 1, "6"), large)))
	s.Import(storetest.Bundle(t, pricing(fill, chainPrice(1, 1, 1, "7"), large)))
	s.Expect("select records, skipped from dimp.fill_memo", "1|1")
	s.Expect("select count(*) from store.price_event_item", "12101")
}
