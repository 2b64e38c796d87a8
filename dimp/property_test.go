package dimp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

// There are few keys, so that records often meet.
var (
	ids    = []string{"1", "2", "10"}
	stores = []string{"00007", "04241", "CORP"}
	prices = []string{"0.00", "1.50", "20.00"}
)

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "") }

func some(t *rapid.T, from ...string) []string {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(from), 0, len(from), rapid.ID).Draw(t, "")
}

// send draws a column's value, or omits it, and returns its XML.
func (n *node) send(t *rapid.T, column, format string, from ...string) string {
	if rapid.Bool().Draw(t, "") {
		return ""
	}
	n.sent[column] = pick(t, from...)
	return fmt.Sprintf(format, n.sent[column])
}

func newNode(kind, key, change string) node {
	return node{kind: kind, key: key, change: change, sent: values{}}
}

func drawItem(t *rapid.T) record {
	item := newNode("item", pick(t, ids...), pick(t, "UPS", "ADD", "UPD", "DEL"))
	xml := fmt.Sprintf(`<Item ChangeType=%q ID=%q%s%s>`, item.change, item.key,
		item.send(t, "cost", ` ItemCost=%q`, "0.00", "3.25", ""), item.send(t, "taxable", ` Taxable=%q`, "true", "false", ""))
	for _, locale := range some(t, "en", "fr") {
		name := pick(t, "Cup", "Mug")
		item.children = append(item.children, node{kind: "text", key: locale, sent: values{"name": name}})
		xml += fmt.Sprintf(`<ShortName Language=%q>%s</ShortName>`, locale, name)
	}
	for _, id := range some(t, stores...) {
		store := newNode("store", id, pick(t, "", "UPS", "ADD", "UPD", "DEL"))
		xml += fmt.Sprintf(`<RetailStoreItem ChangeType=%q%s><RetailStoreID>%s</RetailStoreID>%s`, store.change,
			store.send(t, "vat", ` VatCode=%q`, "S", "Z", ""), id, store.send(t, "price", "<RegularPrice>%s</RegularPrice>", prices...))
		for _, code := range some(t, "A", "B") {
			barcode := newNode("barcode", code, pick(t, "", "UPS", "ADD", "UPD", "DEL"))
			xml += fmt.Sprintf(`<POSIdentity ChangeType=%q POSItemID=%q%s/>`, barcode.change, code,
				barcode.send(t, "returnable", ` Returnable=%q`, "true", "false"))
			store.children = append(store.children, barcode)
		}
		item.children, xml = append(item.children, store), xml+"</RetailStoreItem>"
	}
	return record{xml: xml + "</Item>", nodes: []node{item}}
}

func drawEvent(t *rapid.T) record {
	id := pick(t, 1, 2)
	event := newNode("event", fmt.Sprint(id), pick(t, "ADD", "UPD", "DEL", "cancel", "ADD"))
	if event.change == "cancel" {
		return record{xml: cancellation(id), nodes: []node{event}, cancel: "1"}
	}
	event.sent["kind"], event.sent["start"] = "promotion", "06-01"
	listings := event.list(t, some(t, "1/"+noStart, "1/06-10", "1/06-20", "10/"+noStart), prices)
	attributes := event.send(t, "priority", `Priority=%q`, "0", "1", "")
	nodes, storeIDs := event.inStores(some(t, stores...))
	return record{xml: as(event.change, promotion(id, attributes, listings+storeIDs)), nodes: nodes}
}

// list gives an event listings, whose keys are an item and its start, and returns their XML.
func (n *node) list(t *rapid.T, keys, prices []string) (xml string) {
	for _, key := range keys {
		item, day, _ := strings.Cut(key, "/")
		price, start := pick(t, prices...), ""
		if day != noStart {
			start = ` StartDateTime="2026-` + day + `T00:00:00"`
		}
		n.children = append(n.children, node{kind: "listing", key: key, sent: values{"price": price}})
		xml += fmt.Sprintf(`<Item ID=%q%s><Price>%s</Price></Item>`, item, start, price)
	}
	return xml
}

// inStores returns a copy of an event for each of some stores, and the XML that names those.
func (n node) inStores(in []string) (nodes []node, xml string) {
	for _, store := range in {
		xml += "<StoreID>" + store + "</StoreID>"
	}
	if len(in) == 0 {
		in = []string{"04241"} // the bundle's
	}
	for _, store := range in {
		inStore := n
		inStore.key += "/" + store
		nodes = append(nodes, inStore)
	}
	return nodes, xml
}

func TestHistoriesMatchTheModel(t *testing.T) {
	t.Parallel()
	for kind, feed := range map[string]struct {
		file func(string, ...string) files
		draw func(*rapid.T) record
		bad  string
	}{
		"item":  {items, drawItem, badItem},
		"event": {pricing, drawEvent, `<PricePromotion ID="bad"/>`},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			shared := storetest.New(t)
			rapid.Check(t, func(t *rapid.T) {
				s, m := shared.With(t), model{}
				s.Empty()
				for range rapid.IntRange(2, 6).Draw(t, "files") {
					method, records := pick(t, fill, full, delta), rapid.SliceOfN(rapid.Custom(feed.draw), 0, 12).Draw(t, "records")
					s.Options.BatchSize, s.Options.KeepGoodRecords = pick(t, 1, 2, 3, 5, 1000), pick(t, false, true)
					if len(records) > 0 && pick(t, false, false, false, false, true) {
						records[rapid.IntRange(0, len(records)-1).Draw(t, "bad")] = record{xml: feed.bad, bad: true}
					}
					var lines []string
					for _, r := range records {
						lines = append(lines, r.xml)
					}
					t.Logf("%s in batches of %d:\n%s", method, s.Options.BatchSize, strings.Join(lines, "\n"))

					result := s.Try(storetest.Bundle(t, feed.file(method, lines...)))
					f, want := result.Files[0], m.file(kind, method, records, s.Options.BatchSize, s.Options.KeepGoodRecords)
					if got := (counts{f.Applied, f.Skipped, f.Rejected, f.RolledBack}); got != want {
						t.Fatalf("the counts are %+v, want %+v:\n%s", got, want, storetest.Messages(result))
					}
					if diff := cmp.Diff(strings.Join(m.lines(), "\n"), s.Query(modelled)); diff != "" {
						t.Fatalf("the tables (-model +got):\n%s", diff)
					}
				}
			})
		})
	}
}
