package dimp_test

import (
	"maps"
	"slices"
	"strings"
)

// model is the feed methods as the documentation states them. It has the values
// of each row under a path, such as item/1/store/CORP, that starts with its owner's.
type model map[string]values

// values are by column. In a record a column is absent if omitted, and "" if
// sent empty. In a row "" is null.
type values map[string]string

// columns gives each kind of row the values that it has when nothing is sent.
var columns = map[string]values{
	"item":     {"cost": "", "for_sale": "false", "taxable": "true"},
	"text":     {"name": ""},
	"store":    {"price": "", "vat": ""},
	"barcode":  {"returnable": "false"},
	"event":    {"kind": "", "priority": "0", "start": ""},
	"listing":  {"price": ""},
	"cancel":   {},
	"rate":     {"percent": ""},
	"customer": {"first": "", "last": ""},
}

// node is a record, or a child of one.
type node struct {
	kind, key, change string
	sent              values
	children          []node
}

// record is a line of a file. A price event has a node for each of its stores.
type record struct {
	xml    string
	bad    bool
	nodes  []node
	cancel string // if set, the item that it cancels in the event of its one node
}

type counts struct{ Applied, Skipped, Rejected, RolledBack int }

func (m model) under(prefix string) (paths []string) {
	for path := range m {
		if strings.HasPrefix(path, prefix) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (m model) drop(prefix string) {
	maps.DeleteFunc(m, func(path string, _ values) bool { return strings.HasPrefix(path, prefix) })
}

// file imports a file, all of whose records are of one kind.
func (m model) file(kind, method string, records []record, batchSize int, keepGood bool) (c counts) {
	if method == fill && slices.ContainsFunc(records, isBad) {
		good := len(slices.DeleteFunc(slices.Clone(records), isBad))
		return counts{Rejected: len(records) - good, RolledBack: good}
	} else if method == fill {
		m.drop(kind + "/")
	}
	for batch := range slices.Chunk(records, batchSize) {
		running := runOrder(method, batch, keepGood)
		rejected := len(batch) - len(slices.DeleteFunc(slices.Clone(batch), isBad))
		c.Rejected += rejected
		c.RolledBack += len(batch) - rejected - len(running)
		for _, i := range running {
			if m.record(method, batch[i]) {
				c.Applied++
			} else {
				c.Skipped++
			}
		}
	}
	return c
}

func isBad(r record) bool { return r.bad }

// runOrder returns the indexes of the records of a batch that run, in the order in which they do.
func runOrder(method string, batch []record, keepGood bool) (order []int) {
	if slices.ContainsFunc(batch, isBad) && !keepGood {
		return nil
	}
	for i, r := range batch {
		if !r.bad {
			order = append(order, i)
		}
	}
	turn := func(r record) int {
		switch {
		case r.cancel != "":
			return 2
		case method == fill:
			return 0
		}
		return map[string]int{"DEL": 0, "ADD": 1, "UPD": 2, "UPS": 2}[r.nodes[0].change]
	}
	slices.SortStableFunc(order, func(a, b int) int { return turn(batch[a]) - turn(batch[b]) })
	return order
}

func (m model) record(method string, r record) (applied bool) {
	if r.cancel != "" {
		for _, store := range stores {
			if event := "event/" + r.nodes[0].key + "/" + store + "/"; m[event] != nil {
				m[event+"cancel/"+r.cancel+"/"], applied = values{}, true
			}
		}
		return applied
	}
	for _, n := range r.nodes {
		applied = m.apply(method, "", n) || applied
	}
	return applied
}

func (m model) apply(method, owner string, n node) bool {
	path := owner + n.kind + "/" + n.key + "/"
	switch {
	case m[path] == nil && (n.change == "DEL" || n.change == "UPD" && method != fill):
		return false
	case n.change == "DEL" && n.kind == "event" && len(n.children) > 0:
		for _, listing := range n.children {
			item, _, _ := strings.Cut(listing.key, "/")
			m.drop(path + "listing/" + item + "/")
			m.drop(path + "cancel/" + item + "/")
		}
		return true
	case n.change == "DEL":
		m.drop(path)
		return true
	}

	row := maps.Clone(columns[n.kind])
	if method != full {
		maps.Copy(row, m[path])
	} else if n.kind == "store" {
		row["price"] = m[path]["price"]
	}
	maps.Copy(row, n.sent)
	if m[path] = row; method == full {
		m.drop(path + "text/")
	}
	if n.kind == "event" && method != fill {
		n.children = m.relist(method, path, n.children)
	}
	for _, child := range n.children {
		m.apply(method, path, child)
	}
	return true
}

// relist removes the stored listings of the listed items, and returns those
// that take their place. In Delta an item's one listing keeps an omitted start.
func (m model) relist(method, event string, listings []node) (replacements []node) {
	byItem := map[string][]node{}
	for _, l := range listings {
		item, _, _ := strings.Cut(l.key, "/")
		byItem[item] = append(byItem[item], l)
	}
	for item, sent := range byItem {
		stored := m.under(event + "listing/" + item + "/")
		if method == delta && len(sent) == 1 && sent[0].key == item+"/"+noStart && len(stored) > 0 {
			for _, path := range stored {
				m[path] = sent[0].sent
			}
			continue
		}
		m.drop(event + "listing/" + item + "/")
		replacements = append(replacements, sent...)
	}
	return replacements
}

// lines is what the query modelled must return.
func (m model) lines() (lines []string) {
	for path, row := range m {
		for _, column := range slices.Sorted(maps.Keys(row)) {
			path += "|" + row[column]
		}
		lines = append(lines, path)
	}
	slices.Sort(lines)
	return lines
}

const (
	noStart  = "-"
	modelled = `select line collate "C" from (
		select format('item/%s/|%s|%s|%s', item_id, cost, authorized_for_sale::text, taxable::text) from store.item
		union all select format('item/%s/text/%s/|%s', item_id, locale, name) from store.item_text
		union all select format('item/%s/store/%s/|%s|%s', item_id, store_id, opening_price, vat_code) from store.store_item
		union all select format('item/%s/store/%s/barcode/%s/|%s', item_id, store_id, barcode, returnable::text) from store.barcode
		union all select format('item/%s/store/%s/withdrawn/', item_id, store_id) from store.withdrawn_opening_price
		union all select format('rate/%s/|%s', tax_group_id, trim_scale(percent)) from store.tax_rate
		union all select format('customer/%s/|%s|%s', customer_id, first_name, last_name) from store.customer
		union all select format('event/%s/%s/|%s|%s|%s', event_id, store_id, kind, priority, to_char(starts_at, 'MM-DD'))
			from store.price_event
		union all select format('event/%s/%s/listing/%s/%s/|%s', event_id, store_id, item_id,
			coalesce(to_char(starts_at, 'MM-DD'), '-'), price) from store.price_event_item
		union all select format('event/%s/%s/cancel/%s/', event_id, store_id, item_id) from store.price_event_cancellation
	) every(line) order by 1`
)
