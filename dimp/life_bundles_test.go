package dimp_test

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

// lifeTypes are in an order in which a bundle's files can run.
var lifeTypes = []string{"Tax", "Customer", "Item", "Pricing"}

var lifeFeeds = map[string]struct {
	kind  string   // of its records in the model
	after []string // the types that it depends on
	draw  func(*rapid.T) record
}{
	"Tax":      {"rate", nil, drawLifeRate},
	"Customer": {"customer", nil, drawLifeCustomer},
	"Item":     {"item", []string{"Tax"}, drawLifeItem},
	"Pricing":  {"event", []string{"Item", "Customer"}, drawLifePricing},
}

const (
	// lifeFault is put before a value to make its record bad, and taken out to mend it.
	lifeFault = "oops"
	// lifeRecordLimit is a limit of size that only an oversized file exceeds.
	lifeRecordLimit = 4000
)

// lifeFile is a file, with the settings under which it is read.
type lifeFile struct {
	typ, method string
	records     []record
	// A file that is cut short always fails. An oversized one fails until the limit is lifted.
	cutShort, oversized bool

	batchSize int
	keepGood  bool
}

func (f *lifeFile) name() string        { return f.typ + ".xml" }
func (f *lifeFile) isPricingFill() bool { return f.typ == "Pricing" && f.method == fill }
func (f *lifeFile) hasBadRecord() bool  { return slices.ContainsFunc(f.records, isBad) }

func (f *lifeFile) conflictsWith(other *lifeFile) bool {
	return f.typ == other.typ || f.typ == "Item" && other.isPricingFill() || other.typ == "Item" && f.isPricingFill()
}

func (f *lifeFile) xml() string {
	var lines []string
	for _, r := range f.records {
		lines = append(lines, r.xml)
	}
	if f.oversized {
		last := len(lines) - 1
		lines[last] = strings.Replace(lines[last], "><", "><Padding>"+lifePadding+"</Padding><", 1)
	}
	xml := storetest.XML(f.typ+"Import", f.method, strings.Join(lines, "\n"))
	if f.cutShort {
		return strings.TrimSuffix(xml, "Import>\n")
	}
	return xml
}

var lifePadding = strings.Repeat("x", lifeRecordLimit)

// batches returns the indexes of the records that run, in order, for each batch.
func (f *lifeFile) batches() (batches [][]int) {
	for first := 0; first < len(f.records); first += f.batchSize {
		end := min(first+f.batchSize, len(f.records))
		order := runOrder(f.method, f.records[first:end], f.keepGood)
		for i := range order {
			order[i] += first
		}
		batches = append(batches, order)
	}
	return batches
}

func (f *lifeFile) withoutFaults() *lifeFile {
	mended := *f
	mended.cutShort, mended.oversized, mended.records = false, false, nil
	for _, r := range f.records {
		r.bad, r.xml = false, strings.ReplaceAll(r.xml, lifeFault, "")
		mended.records = append(mended.records, r)
	}
	return &mended
}

// lostKeys returns the keys of the records that do not run.
func (f *lifeFile) lostKeys() (keys []string) {
	ran := slices.Concat(f.batches()...)
	for position, r := range f.records {
		if !slices.Contains(ran, position) && !slices.Contains(keys, r.key()) {
			keys = append(keys, r.key())
		}
	}
	return keys
}

// rejectsOf returns the records with some keys that the rejects hold, as batches.
// Those are all that have a key, from the batch that first lost one with it.
func (f *lifeFile) rejectsOf(keys ...string) (batches [][]int) {
	ran := slices.Concat(f.batches()...)
	lost := map[string]bool{}
	for _, batch := range f.withoutFaults().batches() {
		for _, position := range batch {
			key := f.records[position].key()
			if !slices.Contains(ran, position) && slices.Contains(keys, key) {
				lost[key] = true
			}
		}
		batches = append(batches, slices.DeleteFunc(batch, func(position int) bool { return !lost[f.records[position].key()] }))
	}
	return batches
}

// chance is true about so many times in a hundred. rapid's own integers favour
// small values, so the draw is scattered first. It shrinks to false.
func chance(t *rapid.T, percent int) bool { return scattered(t, 100) >= 100-percent }

// scattered draws a number below a limit, with about the same chance for each.
func scattered(t *rapid.T, limit int) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	mixed := uint64(0)
	for range 2 {
		mixed = (mixed + rapid.Uint64().Draw(t, "")) * goldenRatio
	}
	return int(mixed>>33) % limit
}

func drawLifeRate(t *rapid.T) record {
	rate := newNode("rate", pick(t, "100", "200", "300"), "UPS")
	rate.sent["percent"] = pick(t, "5", "6", "40")
	xml := strings.Replace(taxRule(rate.sent["percent"]), "<TaxGroupID>100", "<TaxGroupID>"+rate.key, 1)
	return record{xml: xml, nodes: []node{rate}}
}

func drawLifeCustomer(t *rapid.T) record {
	customer := newNode("customer", pick(t, ids...), pick(t, "ADD", "ADD", "UPD", "DEL"))
	first := customer.send(t, "first", ` FirstName=%q`, "Ann", "Bo", "")
	last := customer.send(t, "last", ` LastName=%q`, "Lee", "Ray")
	xml := fmt.Sprintf(`<Customer ChangeType=%q ID=%q%s%s></Customer>`, customer.change, customer.key, first, last)
	return record{xml: xml, nodes: []node{customer}}
}

// drawLifeItem draws any item, or one that is on sale, so that most stores have prices to compare.
func drawLifeItem(t *rapid.T) record {
	if chance(t, 50) {
		return drawItem(t)
	}
	return itemOnSale(ids[scattered(t, len(ids))], pick(t, "04241", "CORP"), pick(t, "10.00", "12.00", "90.00"))
}

func itemOnSale(id, storeID, price string) record {
	item := newNode("item", id, "UPS")
	item.sent["for_sale"] = "true"
	store := newNode("store", storeID, "")
	store.sent["price"] = price
	store.children = []node{newNode("barcode", "B"+item.key, "")}
	item.children = []node{store}
	xml := fmt.Sprintf(`<Item ChangeType="UPS" ID=%q AuthorizedForSale="true"><RetailStoreItem><RetailStoreID>%s</RetailStoreID>`+
		`<RegularPrice>%s</RegularPrice><POSIdentity POSItemID="B%[1]s"/></RetailStoreItem></Item>`,
		id, storeID, price)
	return record{xml: xml, nodes: []node{item}}
}

// drawLifePricing draws a promotion or, more often, a price change. Most of those start on one day, and so tie.
func drawLifePricing(t *rapid.T) record {
	if chance(t, 25) {
		return drawEvent(t)
	}
	id := 11 + scattered(t, 4)
	event := newNode("event", fmt.Sprint(id), pick(t, "ADD", "ADD", "ADD", "UPD", "DEL"))
	event.sent["kind"], event.sent["start"] = "price_change", pick(t, "06-01", "06-01", "06-01", "06-05")
	listed := some(t, "2/"+noStart, "1/06-10", "10/"+noStart)
	if chance(t, 70) || len(listed) == 0 && event.change == "ADD" {
		listed = append(listed, "1/"+noStart)
	}
	// No two events have the same price, so that a till can tell which has won.
	listings := event.list(t, listed, []string{fmt.Sprint(id, ".00"), fmt.Sprint(id, ".50"), fmt.Sprint(id, "0.00")})
	nodes, storeIDs := event.inStores(pick(t, nil, nil, []string{"CORP"}, []string{"00007", "04241"}))
	return record{xml: as(event.change, priceChange(id, event.sent["start"], listings+storeIDs)), nodes: nodes}
}

// drawLifeRecords draws the records of a file. Each tax rule comes once, since in a fill its rates would add up.
func drawLifeRecords(t *rapid.T, typ string) (records []record) {
	for range 1 + scattered(t, 5) {
		r := lifeFeeds[typ].draw(t)
		repeats := slices.ContainsFunc(records, func(other record) bool { return other.key() == r.key() })
		if typ != "Tax" || !repeats {
			records = append(records, r)
		}
	}
	return records
}

// spoil makes one of a file's records bad.
func (f *lifeFile) spoil(t *rapid.T) {
	r := &f.records[scattered(t, len(f.records))]
	if r.bad {
		return
	}
	beforeValues := []string{`<Price>`, `<RegularPrice>`, `ChangeType="`, `EffectiveDateTime="`, `<TaxPercentageRate>`}
	beforeValues = slices.DeleteFunc(beforeValues, func(text string) bool { return !strings.Contains(r.xml, text) })
	before := pick(t, beforeValues...)
	r.bad, r.xml = true, strings.Replace(r.xml, before, before+lifeFault, 1)
}

// drawFile draws a file with no fault. Like a nightly feed, it often repeats the last of its type.
func (l *life) drawFile(typ, method string) *lifeFile {
	f := &lifeFile{typ: typ, method: method, batchSize: 1000}
	for _, c := range l.commits {
		if c.file.typ == typ {
			f.records = c.file.withoutFaults().records
		}
	}
	switch {
	case f.records == nil || chance(l.t, 65):
		f.records = drawLifeRecords(l.t, typ)
	case chance(l.t, 50):
		f.records = rapid.Permutation(f.records).Draw(l.t, "")
	}
	return f
}

// drawBundle draws the files of a bundle, with their faults.
func (l *life) drawBundle() (bundle []*lifeFile) {
	t := l.t
	batchSize, keepGood := pick(t, 2, 1000, 1, 3), chance(t, 50)
	if l.onlyType != "" {
		f := l.drawFile(l.onlyType, pick(t, delta, full))
		f.batchSize, f.keepGood = batchSize, keepGood
		if chance(t, 70) {
			f.spoil(t)
		}
		return []*lifeFile{f}
	}
	percentOfBundles := map[string]int{"Tax": 20, "Customer": 20, "Item": 60, "Pricing": 60}
	for _, typ := range lifeTypes {
		lastChance := typ == "Pricing" && len(bundle) == 0
		if !lastChance && !chance(t, percentOfBundles[typ]) {
			continue
		}
		f := l.drawFile(typ, []string{delta, full, fill, fill, delta}[scattered(t, 5)])
		f.batchSize, f.keepGood = batchSize, keepGood
		switch {
		case chance(t, 3):
			f.cutShort = true
		case chance(t, 8):
			f.oversized = true
		}
		for f.method != fill && chance(t, 35) || chance(t, 2) {
			f.spoil(t)
		}
		bundle = append(bundle, f)
	}
	return bundle
}
