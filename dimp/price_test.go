package dimp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// at lists item 1 at a price. All days here are in 2026, in the store's zone.
func at(price string) string { return `<Item ID="1"><Price>` + price + `</Price></Item>` }

func from(day, price string) string {
	return `<Item ID="1" StartDateTime="2026-` + day + `T00:00:00"><Price>` + price + `</Price></Item>`
}

const (
	otherItem = `<Item ID="2"><Price>1</Price></Item>`
	corp      = `<StoreID>CORP</StoreID>`
)

func priceChange(id int, day, content string) string {
	return fmt.Sprintf(`<PriceChange ID="%d" StartDate="2026-%s">%s</PriceChange>`, id, day, content)
}

// promotion runs through June.
func promotion(id int, attributes, content string) string {
	return fmt.Sprintf(`<PricePromotion ID="%d" Type="PercentOff" StartDateTime="2026-06-01T00:00:00" `+
		`EndDateTime="2026-06-30T23:59:59" %s>`+
		`<DiscountPercent>50</DiscountPercent>%s</PricePromotion>`, id, attributes, content)
}

func clearance(id int, day, attributes, content string) string {
	return fmt.Sprintf(`<Clearance ID="%d" StartDateTime="2026-%sT00:00:00" %s>%s</Clearance>`, id, day, attributes, content)
}

func reset(id int, day, content string) string {
	return fmt.Sprintf(`<ClearanceReset ID="%d" ResetDateTime="2026-%sT00:00:00">%s</ClearanceReset>`, id, day, content)
}

const cancelItem = `<CancelItems EffectiveDateTime="2026-06-15T00:00:00"><CancelItem ID="1"/></CancelItems>`

func cancellation(id int) string {
	return fmt.Sprintf(`<PricePromotion ID="%d">%s</PricePromotion>`, id, cancelItem)
}

func as(change, record string) string {
	return strings.Replace(record, " ID=", ` ChangeType="`+change+`" ID=`, 1)
}

// charges asks both store.price and store.lookup about item 1, from pairs of a
// moment and a price.
func charges(store, group string, pairs ...string) rows {
	want := rows{}
	for i := 0; i < len(pairs); i += 2 {
		query := fmt.Sprintf("select store.price('%s', '1', '2026-%s', %s), price from store.lookup('%[1]s', 'B1', '2026-%[2]s', %[3]s)",
			store, pairs[i], group)
		want[query] = pairs[i+1] + "|" + pairs[i+1]
	}
	return want
}

func here(pairs ...string) rows { return charges("4241", "null", pairs...) }

func (r rows) and(more rows) rows {
	for query, want := range more {
		r[query] = want
	}
	return r
}

// everywhere is item 1 at 10.00 in every store.
var everywhere = items(delta, strings.Replace(stocked("1", "10"), "<RegularPrice>", "<RetailStoreID>CORP</RetailStoreID><RegularPrice>", 1))

func TestPrice(t *testing.T) {
	t.Parallel()
	var scenarios []scenario
	for _, c := range []struct {
		name   string
		events []string
		want   rows
	}{
		{
			"the latest price change that has started", []string{priceChange(1, "07-01", at("12")), priceChange(2, "06-01", at("11"))},
			here("05-31 23:59:59", "10.00", "06-01", "11.00", "07-01", "12.00"),
		},
		{
			"an item's start overrides the event's",
			[]string{priceChange(1, "06-01", from("05-01", "11")+from("07-01", "12"))},
			here("04-30", "10.00", "05-01", "11.00", "06-30", "11.00", "07-01", "12.00"),
		},
		{
			"a promotion gives its listed price, through its last second", []string{promotion(1, "", at("7"))},
			here("05-31 23:59:59.9", "10.00", "06-01", "7.00", "06-30 23:59:59.9", "7.00", "07-01", "10.00"),
		},
		{
			"a promotion with no end", []string{
				`<PricePromotion ID="1" Type="NewPrice" StartDateTime="2026-06-01T00:00:00Z">` + at("7") + `</PricePromotion>`,
			},
			here("05-31 18:59:59", "10.00", "05-31 19:00", "7.00", "12-31", "7.00"),
		},
		{
			"of promotions the lowest price",
			[]string{promotion(1, "", at("6")), promotion(2, "", from("06-05", "7"))}, here("06-10", "6.00"),
		},
		{
			"but first the highest priority",
			[]string{promotion(1, `Priority="2"`, at("8")), promotion(2, `Priority="1"`, at("6"))}, here("06-10", "8.00"),
		},
		{"a promotion may raise the price", []string{promotion(1, "", at("15"))}, here("06-10", "15.00")},
		{
			"components are promotions of their own",
			[]string{promotion(1, `PromoCompID="1"`, at("6")), promotion(1, `PromoCompID="2"`, at("7"))}, here("06-10", "6.00"),
		},
		{
			"kinds share no IDs", []string{priceChange(1, "05-01", at("11")), promotion(1, "", at("7"))},
			here("05-10", "11.00", "06-10", "7.00"),
		},
		{
			"a promotion for a pricing group", []string{promotion(1, `PricingGroupID="7"`, at("6")), promotion(2, "", at("8"))},
			here("06-10", "8.00").and(charges("4241", "7", "06-10", "6.00")).and(charges("4241", "9", "06-10", "8.00")),
		},
		{
			"a clearance outlasts price changes, until its own reset",
			[]string{clearance(1, "06-01", `ResetDateTime="2026-08-01T00:00:00"`, at("5")), priceChange(1, "07-01", at("12"))},
			here("05-31", "10.00", "06-01", "5.00", "07-31", "5.00", "08-01", "12.00"),
		},
		{
			"a reset ends earlier clearances of any ID, and is a price change",
			[]string{
				clearance(1, "05-01", "", at("5")), clearance(2, "06-01", "", at("4")), reset(9, "07-01", at("9")),
				priceChange(1, "08-01", at("12")), clearance(3, "09-01", "", at("3")),
			},
			here("05-01", "5.00", "06-01", "4.00", "07-01", "9.00", "08-01", "12.00", "09-01", "3.00"),
		},
		{
			"a Regular promotion spares a clearance",
			[]string{promotion(1, "", at("3")), clearance(1, "06-10", "", at("5"))}, here("06-09", "3.00", "06-10", "5.00"),
		},
		{
			"a Clearance promotion needs one", []string{
				promotion(1, `ItemPriceCategory="Clearance"`, at("3")), clearance(1, "06-10", "", at("5")),
			},
			here("06-09", "10.00", "06-10", "3.00"),
		},
		{
			"a promotion for Both",
			[]string{
				promotion(1, `ItemPriceCategory="Both"`, at("3")), clearance(1, "06-10", "", at("5")),
			}, here("06-09", "3.00", "06-10", "3.00"),
		},
		{
			"a cancellation reaches every store, and only its promotion",
			[]string{promotion(1, "", at("6")+"<StoreID>4241</StoreID><StoreID>7</StoreID>"), promotion(2, "", at("8")), cancellation(1)},
			here("06-14", "6.00", "06-15", "8.00").and(charges("7", "null", "06-14", "6.00", "06-15", "10.00")),
		},
		{
			"the latest start beats the store's own", []string{priceChange(1, "07-01", at("12")+corp), priceChange(2, "06-01", at("11"))},
			here("06-01", "11.00", "07-01", "12.00").and(charges("7", "null", "06-01", "10.00", "07-01", "12.00")),
		},
		{
			"the store's own beats CORP's",
			[]string{priceChange(1, "06-01", at("11")), priceChange(2, "06-01", at("12")+corp)}, here("06-01", "11.00"),
		},
		{"then the last imported", []string{priceChange(2, "06-01", at("11")), priceChange(1, "06-01", at("12"))}, here("06-01", "12.00")},
	} {
		for _, method := range []string{fill, delta} {
			scenarios = append(scenarios, scenario{
				name: c.name + "/" + method, bundle: together(everywhere, pricing(method, c.events...)), rows: c.want,
			})
		}
	}
	play(t, scenarios)
}

func TestPriceAfterChanges(t *testing.T) {
	t.Parallel()
	const listed = "select item_id, price from store.price_event_item order by 1, 2"
	promoted := []files{together(everywhere, pricing(full, promotion(1, "", at("7")+otherItem)))}
	changed := []files{together(everywhere, pricing(full, priceChange(5, "06-01", at("11"))))}
	scenarios := []scenario{
		{
			name: "an item update never overrides a price change", before: changed,
			bundle: items(full, stocked("1", "20")), rows: here("05-01", "20.00", "06-01", "11.00"),
		},
		{
			name: "a later import wins a tie", before: changed,
			bundle: pricing(full, priceChange(1, "06-01", at("12"))), rows: here("06-01", "12.00"),
		},
		{
			name:   "so does an event that is moved onto another's start",
			before: append(changed, pricing(full, priceChange(1, "07-01", at("12")))),
			bundle: pricing(full, as("UPD", priceChange(5, "07-01", at("11")))), rows: here("07-01", "11.00"),
		},
		{
			name: "a new start moves the items", before: changed,
			bundle: pricing(delta, as("UPD", priceChange(5, "07-01", ""))), rows: here("06-01", "10.00", "07-01", "11.00"),
		},
	}
	for _, method := range []string{full, delta} {
		scenarios = append(scenarios, []scenario{
			{
				name: "UPD touches listed items only", bundle: pricing(method, as("UPD", promotion(1, "", at("6")))),
				rows: rows{listed: "1|6.00 2|1.00"},
			},
			{
				name:   "a listing replaces the item's others",
				bundle: pricing(method, as("UPD", promotion(1, "", from("06-10", "6")))), rows: here("06-09", "10.00", "06-10", "6.00"),
			},
			{name: "DEL removes listed items", bundle: pricing(method, as("DEL", promotion(1, "", at("7")))), rows: rows{listed: "2|1.00"}},
			{
				name:   "DEL of the last items leaves the event",
				bundle: pricing(method, as("DEL", promotion(1, "", at("7")+otherItem))),
				rows:   rows{listed: "", "select event_id from store.price_event": "1"},
			},
			{
				name:   "DEL with no items removes all",
				bundle: pricing(method, `<PricePromotion ChangeType="DEL" ID="1"/>`),
				rows:   rows{listed: "", "select event_id from store.price_event": ""},
			},
			{
				name: "a cancellation keeps the terms", bundle: pricing(method, cancellation(1)),
				rows: here("06-14", "7.00", "06-15", "10.00").and(rows{listed: "1|7.00 2|1.00"}),
			},
			{
				name: "a cancellation deletes nothing", bundle: pricing(method, as("DEL", cancellation(1))),
				rows: here("06-14", "7.00", "06-15", "10.00"),
			},
			{
				name: "a cancellation creates nothing", bundle: pricing(method, cancellation(2)), unchanged: true,
				files: "Pricing.xml processed 0/1/0/0", says: []string{"[2] a change to an unknown price event"},
			},
		}...)
		for i := range scenarios {
			if c := &scenarios[i]; c.before == nil {
				c.name, c.before = c.name+"/"+method, promoted
			}
		}
	}
	play(t, scenarios)
}

func TestPricingFillWithdrawsOpeningPrices(t *testing.T) {
	t.Parallel()
	const prices = "select item_id, price, has_price from generate_series(1, 2) n, store.lookup('4241', 'B' || n, '2026-07-01') order by 1"
	two, none := items(fill, catalogue(1, 2, "10")...), pricing(fill)
	withdrawn, first := []files{two, none}, items(delta, stocked("1", "10"))
	play(t, []scenario{
		{
			name: "an item with no price change has no price", before: []files{two},
			bundle: pricing(fill, priceChange(1, "06-01", at("11"))),
			rows:   rows{prices: "1|11.00|t 2|0.00|f", "select opening_price from store.store_item": "10.00 10.00"},
		},
		{name: "all earlier events go", before: []files{storetest.EveryField()}, bundle: none, rows: rows{
			"select (select count(*) from store.price_event), (select count(*) from store.price_event_item), " +
				"(select count(*) from store.discount_rule_source)": "0|0|0",
		}},
		{
			name: "another store's price change is no help", before: []files{two},
			bundle: pricing(fill, priceChange(1, "06-01", at("11")+"<StoreID>7</StoreID>")), rows: rows{prices: "1|0.00|f 2|0.00|f"},
		},
		{
			name: "the same bundle sent the price, unchanged", before: []files{two}, bundle: together(first, none),
			rows: rows{prices: "1|10.00|t 2|0.00|f"},
		},
		{
			name: "the same bundle sent it in a fill", before: withdrawn, bundle: together(two, none),
			rows: rows{prices: "1|10.00|t 2|10.00|t"},
		},
		{
			name: "the same bundle sends it afterwards", before: []files{two},
			bundle: together(first, none, manifest("Pricing.xml[]", "Item.xml[Pricing.xml]")),
			rows:   rows{prices: "1|10.00|t 2|0.00|f"},
		},
		{
			name: "an earlier bundle's price does not count", before: []files{together(two, none)}, bundle: none,
			rows: rows{prices: "1|0.00|f 2|0.00|f"},
		},
		{name: "an Item file sends it again", before: withdrawn, bundle: first, rows: rows{prices: "1|10.00|t 2|0.00|f"}},
		{name: "an Item fill sends it again", before: withdrawn, bundle: two, rows: rows{prices: "1|10.00|t 2|10.00|t"}},
		{
			name: "an Item file without it", before: withdrawn, bundle: items(full, updated("<RetailStoreItem/>")),
			rows: rows{prices: "1|0.00|f 2|0.00|f"},
		},
		{
			name: "it goes with its store row", before: withdrawn,
			bundle: items(fill, `<Item ID="1"><RetailStoreItem ChangeType="DEL"/></Item>`),
			says:   []string{"DEL of an unknown store item"}, rows: rows{"select count(*) from store.withdrawn_opening_price": "0"},
		},
		{
			name: "a failed fill", before: []files{two}, bundle: pricing(fill, "<PriceChange/>"), status: dimp.Failed,
			says: []string{"error Pricing.xml:2"}, unchanged: true,
		},
	})
}

func TestLookup(t *testing.T) {
	t.Parallel()
	scan := func(store, barcode string) string {
		return fmt.Sprintf("select item_id, name, price, has_price, tax_group_id, authorized_for_sale, returnable "+
			"from store.lookup('%s', '%s', now(), null)", store, barcode)
	}
	bundle := items(fill,
		`<Item ID="1" TaxGroup="100" AuthorizedForSale="true"><ShortName>Shirt</ShortName><ShortName Language="fr">Chemise</ShortName>`+
			`<RetailStoreItem><RetailStoreID>CORP</RetailStoreID><RegularPrice>10</RegularPrice>`+
			`<POSIdentity POSItemID="01"/></RetailStoreItem>`+
			`<RetailStoreItem TaxGroup="200"><RegularPrice>9</RegularPrice>`+
			`<POSIdentity POSItemID="01" Returnable="true"/></RetailStoreItem></Item>`,
		`<Item ID="2"><RetailStoreItem><POSIdentity POSItemID="01"/></RetailStoreItem></Item>`)
	play(t, []scenario{
		{name: "a row for each match", bundle: bundle, rows: rows{
			scan("04241", "01"): "1|Shirt|9.00|t|200|t|t 2||0.00|f||f|f",
			scan("7", "01"):     "1|Shirt|10.00|t|100|t|f",
			scan("7", "1"):      "",
			"select store.price('04241', '2', now()), store.price('04241', '3', now()) is null": "0.00|t",
		}},
		{name: "the name in the store's language", options: dimp.Options{Locale: "fr_CA"}, bundle: items(fill,
			`<Item ID="1"><ShortName Language="en">Shirt</ShortName><ShortName Language="fr">Chemise</ShortName>`+
				`<RetailStoreItem><POSIdentity POSItemID="01"/></RetailStoreItem></Item>`,
		), rows: rows{"select name from store.lookup('4241', '01')": "Chemise"}},
	})
}

func TestDiscountRulesAreStoredWhole(t *testing.T) {
	t.Parallel()
	var records, want []string
	for i, kind := range strings.Fields(`BuyNofXgetYatZ%off BuyNofXgetYatZ$off BuyNofXgetYatZ$ BuyNofXforZ%off BuyNofXforZ$off BuyNofXforZ$
		BuyNofXgetLowestPricedXatZ%off Buy$NorMoreOfXgetYatZ%off Buy$NorMoreOfXgetYatZ$off Buy$NorMoreOfXgetYatZ$
		BuyNofXgetHighestPricedXatZ%off BuyNorMoreOfXforZ%off BuyNorMoreOfXforZ$Each Buy$NofXforZ$off Buy$NofXforZ%off`) {
		discount, stored := "NewPrice", "||3.00"
		if strings.HasSuffix(kind, "%off") {
			discount, stored = "DiscountPercent", "3.00||"
		} else if strings.HasSuffix(kind, "$off") {
			discount, stored = "DiscountAmount", "|3.00|"
		}
		records = append(records, fmt.Sprintf(`<DiscountRule><PricingRule ID="%d" StartDateTime="2026-06-01T00:00:00" Type="%s"/>`+
			`<Sources><Source ID="1" Qty="2"/></Sources><Targets><%s>3</%[3]s><Target ID="2"/></Targets></DiscountRule>`,
			i, kind, discount))
		want = append(want, kind+"|"+stored+"|1|2|2")
	}
	records = append(records, `<DiscountRule><PricingRule ID="4"/>`+cancelItem+`</DiscountRule>`)
	var scenarios []scenario
	for _, method := range []string{fill, full, delta} {
		scenarios = append(scenarios, scenario{
			name: method, bundle: together(everywhere, pricing(method, records...)),
			files: "Item.xml processed 1/0/0/0, Pricing.xml processed 16/0/0/0",
			rows: here("06-10", "10.00").and(rows{
				`select rule_type, discount_percent, discount_amount, new_price, source_id, s.quantity, target_id from store.discount_rule
					join store.discount_rule_source s using (rule_id)
					join store.discount_rule_target using (rule_id) order by rule_id`: strings.Join(want, " "),
				"select rule_id, item_id from store.discount_rule_cancellation": "4|1",
			}),
		})
	}
	play(t, scenarios)
}
