package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"
)

// scanForm is one way to ask for an item. Its code is SQL over the item's barcode.
type scanForm struct{ name, function, code string }

// The first form is the yardstick of the others. Each item's barcode fits the rule scaleRule.
var scanForms = []scanForm{
	{"`store.lookup`", "lookup", "barcode"},
	{"A plain barcode", "scan", "barcode"},
	{"Another spelling", "scan", "'0' || barcode"},
	{"A scale's label", "scan", "left(barcode, 8) || '1250' || store.check_digit(left(barcode, 8) || '1250')"},
	{"A GS1 element string", "scan", "']C1010' || barcode || '31030001951726122510LOT7'"},
	{"The same in brackets", "scan", "'(01)0' || barcode || '(3103)000195(17)261225(10)LOT7'"},
	{"The same as a Digital Link", "scan", "'https://id.example/01/0' || barcode || '/10/LOT7?3103=000195&17=261225'"},
}

const scaleRule = "2IIIIIIIWWWWC"

// scans prints how long each form of a scan takes, in a store with five times the items. A fifth of
// them have a price change, which makes both functions read the price events.
func (b *bench) scans(ctx context.Context) {
	db := b.database(ctx)
	defer db.drop(ctx)
	items := 5 * b.items
	db.run(ctx, "import", b.bundle(nights("Item", items)[0].feed))
	db.run(ctx, "import", b.bundle(feed{typ: "Pricing", method: "FullIncremental", records: b.items}))
	// The feed's barcodes are random digits, so each item also gets a real EAN-13. A random one could equal a label, and would win.
	must(db.Exec(ctx, "delete from store.barcode where barcode like '2____________'"))
	must(db.Exec(ctx, `
		insert into store.barcode (item_id, store_id, barcode)
		select item_id, '04241', digits || store.check_digit(digits)
		from store.item, concat('2', right(item_id, 7), '0000') digits`))
	db.run(ctx, "barcode-rules", "set", scaleRule)
	must(db.Exec(ctx, "vacuum analyze"))

	db.expectBasis(ctx, b.items, "opening_price")
	db.expectBasis(ctx, b.items-1, "price_change")
	opening := db.timeScans(ctx, b.items, items)
	changed := db.timeScans(ctx, 0, b.items)
	fmt.Printf("\n| Among %d items | With an opening price | | With a price change | |\n|---|--:|--:|--:|--:|\n", items)
	for i, form := range scanForms {
		fmt.Printf("| %s | %.2f ms | %.2fx | %.2f ms | %.2fx |\n", form.name,
			opening[i].Seconds()*1000, opening[i].Seconds()/opening[0].Seconds(),
			changed[i].Seconds()*1000, changed[i].Seconds()/changed[0].Seconds())
	}
}

// expectBasis ends the benchmark unless the price of the item with a number comes from where it should.
func (db *database) expectBasis(ctx context.Context, n int, want string) {
	var basis string
	check(db.QueryRow(ctx, "select basis from store.price_basis('04241', $1)", fmt.Sprint(itemID(n))).Scan(&basis))
	if basis != want {
		log.Panicf("the price of item %d is from %s, not %s", itemID(n), basis, want)
	}
}

// timeScans returns the median time of each form, for random items between two numbers.
// The forms take turns, so that the machine's moods touch all alike.
func (db *database) timeScans(ctx context.Context, first, end int) (medians []time.Duration) {
	const rounds = 3000
	times := make([][]time.Duration, len(scanForms))
	for range rounds {
		for i, form := range scanForms {
			item := fmt.Sprint(itemID(first + rand.IntN(end-first)))
			var code, found string
			check(db.QueryRow(ctx, "select "+form.code+` from concat('2', right($1, 7), '0000') digits,
				concat(digits, store.check_digit(digits)) barcode`, item).Scan(&code))
			began := time.Now()
			check(db.QueryRow(ctx, "select item_id from store."+form.function+"('04241', $1)", code).Scan(&found))
			times[i] = append(times[i], time.Since(began))
			if found != item {
				log.Panicf("%s rings up item %s, not %s", code, found, item)
			}
		}
	}
	for _, ofForm := range times {
		slices.Sort(ofForm)
		medians = append(medians, ofForm[rounds/2])
	}
	return medians
}
