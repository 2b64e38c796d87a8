package sheetfeed

import (
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/dimp/dimp/internal/dto"
)

// itemChecker finds the rows of an item sheet that contradict each other.
//
// Within a run it compares all cells. Of earlier runs it keeps only a digest of each item's price, so that
// a large sheet takes little memory.
type itemChecker struct {
	feed *Feed
	// earlier is by the digest of an item and a store. With no store, the entry is about the item itself.
	earlier map[uint64]earlierRow
}

type earlierRow struct {
	line  int32
	value uint32 // a digest
}

func newItemChecker(f *Feed) checker { return &itemChecker{feed: f, earlier: map[uint64]earlierRow{}} }

func (c *itemChecker) check(run []*row) {
	for _, r := range run {
		checkParts(r)
	}
	if len(run) > 1 {
		c.compareWithin(run)
	}
	c.compareWithEarlier(run)
}

// sends reports whether a row has a value for a part of its item.
func (r *row) sends(l level) bool {
	for i, b := range r.feed.columns {
		if b.level == l && r.cells[i].value != "" {
			return true
		}
	}
	return false
}

// checkParts refuses a row that says something of a barcode, and names none.
func checkParts(r *row) {
	if r.get(barcodeColumn).value != "" || r.get(action).value == deleteRecord {
		return
	}
	for i, b := range r.feed.columns {
		isOwnValue := r.cells[i].value != "" && b.constant == ""
		switch {
		case b.level == ofBarcode && isOwnValue, b.Column == action && r.cells[i].value == deleteBarcode:
			r.fail(b.Column, "is about a barcode, and the row has none; add it in the column barcode")
		case b.level == ofBarcode:
			r.cells[i] = cell{}
		}
	}
}

// part identifies what a column's value in a row is about.
type part struct {
	column         int
	store, barcode string
}

func (r *row) partOf(column int) part {
	p := part{column: column}
	switch r.feed.columns[column].level {
	case ofStore:
		p.store = r.storeID()
	case ofBarcode:
		p.store, p.barcode = r.storeID(), r.get(barcodeColumn).value
	}
	return p
}

// compareWithin rejects a whole run in which two rows differ about the same thing, since either may be the wrong one.
func (c *itemChecker) compareWithin(run []*row) {
	firsts := map[part]*row{}
	for _, r := range run {
		if isDeletion(r) != isDeletion(run[0]) {
			failAll(run, action, "deletes the item in only one of rows %d and %d; to remove one barcode or store, write %q or %q",
				run[0].line, r.line, deleteBarcode, deleteInStore)
			return
		}
		for i, b := range c.feed.columns {
			if b.level == ofRow || b.Column == store || !r.cells[i].isSent() || r.get(action).isSent() {
				continue
			}
			first := firsts[r.partOf(i)]
			if first == nil {
				firsts[r.partOf(i)] = r
			} else if normalized(b.Column, first.cells[i].value) != normalized(b.Column, r.cells[i].value) {
				failAll(run, b.Column, "is %.40q in row %d and %.40q in row %d, for the same item; make them agree, or empty one",
					first.cells[i].value, first.line, r.cells[i].value, r.line)
				return
			}
		}
	}
	if c.feed.Method == dto.FullIncremental {
		shareValues(run, firsts)
	}
}

// shareValues fills the empty cells of a run from its other rows. In a Full Incremental each record
// resets what it lacks, so an item's second row would otherwise erase its first.
func shareValues(run []*row, firsts map[part]*row) {
	for _, r := range run {
		isInStore := r.sends(ofStore) || r.sends(ofBarcode)
		for i, b := range r.feed.columns {
			first := firsts[r.partOf(i)]
			if first != nil && r.cells[i].value == "" && (b.level == ofItem || isInStore) {
				r.cells[i] = first.cells[i]
			}
		}
	}
}

func isDeletion(r *row) bool { return r.get(action).value == deleteRecord }

func failAll(run []*row, c *Column, format string, args ...any) {
	for _, r := range run {
		r.fail(c, format, args...)
	}
}

// normalized makes 12.5 and 12.50 the same.
func normalized(c *Column, value string) string {
	if c.isNumber() && strings.Contains(value, ".") {
		return strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
	}
	return value
}

func (c *itemChecker) compareWithEarlier(run []*row) {
	id := run[0].get(itemID).value
	if c.feed.Method == dto.FullIncremental {
		if first, _ := remember(c.earlier, id, "", run[0].line); first != run[0].line {
			failAll(run, itemID, "is in row %d too, which this row would reset under --fill full; sort the sheet by item", first)
		}
	}
	for _, r := range run {
		if r.faults == nil {
			c.compareRow(r, xxh3.HashStringSeed(id, xxh3.HashString(r.storeID())))
		}
	}
}

// The digests of rows that have no price.
const noPrice, deleted = 0, 1

// compareRow compares a row with the first that had a price for its item and store, whose digest is key.
func (c *itemChecker) compareRow(r *row, key uint64) {
	this := earlierRow{line: int32(r.line), value: noPrice}
	switch {
	case isDeletion(r):
		this.value = deleted
	case r.get(price).isSent() && !r.get(action).isSent():
		this.value = max(deleted+1, uint32(xxh3.HashString(normalized(price, r.get(price).value))))
	}
	first, known := c.earlier[key]
	switch {
	case known && (first.value == deleted) != (this.value == deleted):
		r.fail(action, "deletes the item in only one of row %d and this one; keep one", first.line)
	case !known || first.value == noPrice:
		c.earlier[key] = this
	case this.value != noPrice && this.value != first.value:
		r.fail(price, "is %s, and row %d has another price for the same item; keep one", r.get(price).value, first.line)
	}
}

// remember notes the first value that a key has. It returns the line of that, and whether this value is another.
func remember(earlier map[uint64]earlierRow, key, value string, line int) (firstLine int, differs bool) {
	digest := xxh3.HashString(key)
	this := earlierRow{int32(line), uint32(xxh3.HashString(value))}
	first, known := earlier[digest]
	if !known {
		earlier[digest] = this
		return line, false
	}
	return int(first.line), first.value != this.value
}
