package dimp_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file is the model of a store's whole life: its state is a replay of the
// files that stand, in the order of their commits. It uses none of dimp's code.

// lifeCommit is a file that stands.
type lifeCommit struct {
	importID int32
	file     *lifeFile
	// mends is set if the commit is the mended rejects of file.
	mends *lifeMending
	// undoneKeys are those of the records that have been undone alone.
	undoneKeys []string
}

// lifeMending says how mended rejects were imported.
type lifeMending struct {
	keys   []string // of the records that were not skipped
	forced bool
}

// lifeState is the tables, and what else the rules need to know of their past.
type lifeState struct {
	rows model
	// changedAt is the record that last changed each row. It decides ties between price events.
	changedAt map[string]recordPlace
	// changedBy is the commits that have changed any row of each record key.
	changedBy map[string][]int
	// sent is the store rows whose opening price each import has sent.
	sent map[sentPrice]bool
}

// recordPlace is the index of a commit, and of a record in its file.
type recordPlace struct{ commit, record int }

func (p recordPlace) compare(other recordPlace) int {
	return slices.Compare([]int{p.commit, p.record}, []int{other.commit, other.record})
}

type sentPrice struct {
	importID int32
	storeRow string
}

// recordKey returns the start of a row's path that names its record, such as item/1/.
func recordKey(path string) string {
	parts := strings.Split(path, "/")
	return parts[0] + "/" + parts[1] + "/"
}

func (r record) key() string { return recordKey(r.nodes[0].kind + "/" + r.nodes[0].key) }

// commitOf returns the index of the commit that first applied a file.
func commitOf(commits []lifeCommit, file *lifeFile) int {
	return slices.IndexFunc(commits, func(c lifeCommit) bool { return c.file == file })
}

func replayLife(commits []lifeCommit) *lifeState {
	s := &lifeState{rows: model{}, changedAt: map[string]recordPlace{}, changedBy: map[string][]int{}, sent: map[sentPrice]bool{}}
	for index, c := range commits {
		if c.mends != nil {
			s.mend(commits[:index], c)
			continue
		}
		if c.file.method == fill {
			s.rows.drop(lifeFeeds[c.file.typ].kind + "/")
		}
		s.play(index, c, c.file.batches())
		if c.file.isPricingFill() {
			s.withdrawOpeningPrices(c.importID)
		}
	}
	return s
}

// play runs batches of a file's records. A row that a batch leaves as it found it has not changed.
func (s *lifeState) play(index int, c lifeCommit, batches [][]int) {
	for _, batch := range batches {
		beforeBatch := maps.Clone(s.rows)
		changedAt := map[string]recordPlace{}
		for _, position := range batch {
			beforeRecord := maps.Clone(s.rows)
			r := c.file.records[position]
			if slices.Contains(c.undoneKeys, r.key()) {
				continue
			}
			if s.rows.record(c.file.method, r) {
				s.notePrices(c.importID, r)
			}
			for _, path := range s.rows.differences(beforeRecord) {
				changedAt[path] = recordPlace{index, position}
			}
		}
		for _, path := range s.rows.differences(beforeBatch) {
			s.changedAt[path] = changedAt[path]
			s.changedBy[recordKey(path)] = append(s.changedBy[recordKey(path)], index)
		}
	}
}

// differences returns the paths of the rows that were added, changed or removed.
func (m model) differences(before model) (paths []string) {
	for path, row := range m {
		if before[path] == nil || !maps.Equal(row, before[path]) {
			paths = append(paths, path)
		}
	}
	for path := range before {
		if m[path] == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// notePrices brings back the opening prices that an applied record has sent.
func (s *lifeState) notePrices(importID int32, r record) {
	for _, child := range r.nodes[0].children {
		storeRow := r.key() + "store/" + child.key + "/"
		if child.sent["price"] != "" && s.rows[storeRow] != nil {
			s.sent[sentPrice{importID, storeRow}] = true
			delete(s.rows, storeRow+"withdrawn/")
		}
	}
}

// withdrawOpeningPrices ends a Pricing Kill And Fill: an item that it leaves with
// no price change has no price, unless the same import sent its opening price.
func (s *lifeState) withdrawOpeningPrices(importID int32) {
	for _, item := range ids {
		for _, store := range stores {
			storeRow := "item/" + item + "/store/" + store + "/"
			if s.rows[storeRow]["price"] == "" || s.sent[sentPrice{importID, storeRow}] {
				continue
			}
			hasPriceChange := slices.ContainsFunc(s.listings(item), func(l lifeListing) bool {
				return l.kind == "price_change" && (l.store == store || l.store == "CORP" || store == "CORP")
			})
			if !hasPriceChange {
				s.rows[storeRow+"withdrawn/"] = values{}
			}
		}
	}
}

// mend gives each mended record the rows that it would have had if its file had
// had no fault. Forced rejects are simply the latest file.
func (s *lifeState) mend(earlier []lifeCommit, c lifeCommit) {
	faultless := lifeCommit{importID: c.importID, file: c.file.withoutFaults()}
	before := maps.Clone(s.rows)
	s.play(len(earlier), faultless, c.file.rejectsOf(c.mends.keys...))
	if c.mends.forced {
		return
	}

	// The files before it count as they have been mended since.
	index := commitOf(earlier, c.file)
	wanted := replayLife(earlier[:index])
	for i := index + 1; i < len(earlier); i++ {
		if earlier[i].isUnforcedMending() && commitOf(earlier, earlier[i].file) < index {
			wanted.mend(earlier[:i], earlier[i])
		}
	}
	clear(wanted.sent)
	wanted.play(index, faultless, faultless.file.batches())

	for _, key := range c.mends.keys {
		s.rows.drop(key)
		for _, path := range wanted.rows.under(key) {
			s.rows[path] = wanted.rows[path]
			s.changedAt[path] = wanted.changedAt[path]
			// A Pricing fill in the file's own bundle has withdrawn what the file does not send.
			withdrawn := before[path+"withdrawn/"] != nil
			if withdrawn && s.rows[path]["price"] != "" && !wanted.sent[sentPrice{c.importID, path}] {
				s.rows[path+"withdrawn/"] = values{}
			}
		}
	}
}

func (c lifeCommit) isUnforcedMending() bool { return c.mends != nil && !c.mends.forced }

// lifeListing is an item's price in an event of one store. Its start is a day such as 06-01.
type lifeListing struct {
	event, kind, store, start, price, priority string
	changedAt                                  recordPlace
}

func (s *lifeState) listings(item string) (found []lifeListing) {
	for _, path := range s.rows.under("event/") {
		event, start, lists := strings.Cut(path, "listing/"+item+"/")
		if !lists {
			continue
		}
		head := s.rows[event]
		start = strings.TrimSuffix(start, "/")
		if start == noStart {
			start = head["start"]
		}
		found = append(found, lifeListing{
			event: event, kind: head["kind"], store: strings.Split(event, "/")[2], start: start,
			price: s.rows[path]["price"], priority: cmp.Or(head["priority"], "0"),
			changedAt: slices.MaxFunc([]recordPlace{s.changedAt[path], s.changedAt[event]}, recordPlace.compare),
		})
	}
	return found
}

// latestFirst orders listings by the latest start, then the store's own, then the last imported.
func latestFirst(a, b lifeListing) int {
	switch {
	case a.start != b.start:
		return strings.Compare(b.start, a.start)
	case a.store == b.store:
		return b.changedAt.compare(a.changedAt)
	case a.store == "CORP":
		return 1
	}
	return -1
}

// bestPromotionFirst orders listings by the highest priority, then the lowest price.
func bestPromotionFirst(a, b lifeListing) int {
	if a.priority != b.priority {
		return strings.Compare(b.priority, a.priority)
	}
	return strings.Compare(fmt.Sprintf("%9s", a.price), fmt.Sprintf("%9s", b.price))
}

// price is the rule of docs/feeds.md. It gives "" for an unknown item.
func (s *lifeState) price(store, item, day string) string {
	const promotionsEnd, cancellationsStart = "06-30", "06-15"
	if s.rows["item/"+item+"/"] == nil {
		return ""
	}
	started := slices.DeleteFunc(s.listings(item), func(l lifeListing) bool {
		return l.start > day || l.store != store && l.store != "CORP"
	})
	slices.SortFunc(started, latestFirst)

	var promotions, changes []lifeListing
	for _, l := range started {
		cancelled := s.rows[l.event+"cancel/"+item+"/"] != nil && day >= cancellationsStart
		replaced := slices.ContainsFunc(promotions, func(later lifeListing) bool { return later.event == l.event })
		if l.kind == "price_change" {
			changes = append(changes, l)
		} else if day <= promotionsEnd && !cancelled && !replaced {
			promotions = append(promotions, l)
		}
	}
	if len(promotions) > 0 {
		return slices.MinFunc(promotions, bestPromotionFirst).price
	}
	if len(changes) > 0 {
		return changes[0].price
	}
	storeRow := "item/" + item + "/store/" + store + "/"
	if s.rows[storeRow] == nil {
		storeRow = "item/" + item + "/store/CORP/"
	}
	if s.rows[storeRow]["price"] == "" || s.rows[storeRow+"withdrawn/"] != nil {
		return "0.00"
	}
	return s.rows[storeRow]["price"]
}

// lifeQuery reads the tables and the prices in one statement, and so at one moment.
const lifeQuery = `select string_agg(line, E'\n' order by line collate "C") from (
	(` + modelled + `)
	union all
	select format('price/%s/%s/%s|%s', store, item, day, store.price(store, item, ('2026-' || day)::timestamptz))
	from unnest('{00007,04241}'::text[]) store, unnest('{1,2,10}'::text[]) item, unnest('{06-03,06-25,07-15}'::text[]) day
) every(line)`

// String is what lifeQuery must return.
func (s *lifeState) String() string {
	lines := s.rows.lines()
	for _, store := range []string{"00007", "04241"} {
		for _, item := range ids {
			for _, day := range []string{"06-03", "06-25", "07-15"} {
				lines = append(lines, fmt.Sprintf("price/%s/%s/%s|%s", store, item, day, s.price(store, item, day)))
			}
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
