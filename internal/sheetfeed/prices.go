package sheetfeed

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// Listing is one item's price in a price change or, if it has an end, a promotion. A price sheet has a row for each.
type Listing struct {
	ItemID, StoreID, Name string
	// Ends is zero in a price change, and in a promotion that never ends.
	Starts, Ends time.Time
	IsPromotion  bool
	// Event is the event's ID, component and detail.
	Event [3]int64
	// EventStarts is set if the item has a start of its own, and is then the event's.
	EventStarts time.Time
}

// ownEventID is the ID of the event that a row makes. It follows from the item and the start, so
// the same row again changes nothing, and a row with another price or end corrects the first.
// It has 18 digits, so that it meets neither head office's IDs nor, by chance, another row's.
func ownEventID(item string, starts time.Time) int64 {
	const least = 100_000_000_000_000_000
	digest := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d", item, starts.UnixMicro()))
	return least + int64(binary.BigEndian.Uint64(digest[:])%(9*least))
}

// A row of an export may be about an event from head office, which has other items too. Its cell in the
// column event names that event. The cell ends in a checksum of the row's terms, since an edit of
// those would change them for all the event's items.

var eventForm = regexp.MustCompile(`^(promotion|change) (-?\d{1,19})(?:/(-?\d{1,19})/(-?\d{1,19}))?(?: from (\S+))? #([0-9a-f]{6})$`)

// EventCell returns what an export has in the column event. That is "" for an event that a sheet has made.
func (l Listing) EventCell() string {
	if l.Event == [3]int64{ownEventID(l.ItemID, l.Starts)} {
		return ""
	}
	cell := fmt.Sprint("change ", l.Event[0])
	if l.IsPromotion {
		cell = fmt.Sprint("promotion ", l.Event[0])
	}
	if l.Event[1] != 0 || l.Event[2] != 0 {
		cell += fmt.Sprintf("/%d/%d", l.Event[1], l.Event[2])
	}
	if !l.EventStarts.IsZero() {
		cell += " from " + l.EventStarts.UTC().Format(time.RFC3339Nano)
	}
	return cell + " #" + l.checksum()
}

func (l Listing) checksum() string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %d", l.StoreID, l.Name, l.Starts.UnixMicro(), l.Ends.UnixMicro()))
	return fmt.Sprintf("%x", digest[:3])
}

// listing returns what a row asks for, and whether its cell in the column event fits it.
func (r *row) listing() (l Listing, fits bool) {
	l = Listing{
		ItemID: r.get(itemID).sentValue(), StoreID: r.storeID(), Name: r.get(name).sentValue(),
		Starts: r.get(starts).time, Ends: r.get(ends).time, IsPromotion: r.get(ends).value != "",
	}
	if r.get(starts).value == "" {
		l.Starts = r.feed.options.Now
	}
	l.Event[0] = ownEventID(l.ItemID, l.Starts)
	if !r.get(event).isSent() {
		if !l.IsPromotion && !isDayStart(l.Starts, r.feed.zone) {
			l.EventStarts = l.Starts // a price change starts with a day, so only its item can start later
		}
		return l, true
	}
	parts := eventForm.FindStringSubmatch(r.get(event).value)
	if parts == nil {
		return l, false
	}
	l.IsPromotion = parts[1] == "promotion"
	for i := range l.Event {
		l.Event[i], _ = strconv.ParseInt(parts[2+i], 10, 64) // 0 if it is left out
	}
	l.EventStarts, _ = time.Parse(time.RFC3339Nano, parts[5]) // zero if it is left out
	return l, parts[6] == l.checksum()
}

func isDayStart(at time.Time, zone *time.Location) bool {
	return len(SpellMoment(at, zone, false)) == len(time.DateOnly)
}

// writePrice writes a row of a price sheet as a PriceChange or a PricePromotion. It returns the element that it leaves open.
func (w *xmlWriter) writePrice(r *row) string {
	l, _ := r.listing()
	zone := r.feed.zone
	eventStarts := l.Starts
	if !l.EventStarts.IsZero() {
		eventStarts = l.EventStarts
	}
	element, caption := "PriceChange", "Description"
	if l.IsPromotion {
		element, caption = "PricePromotion", "Name"
	}
	isOwn := !r.get(event).isSent()

	w.start(element)
	if isDeletion(r) {
		w.attribute("ChangeType", "DEL")
	}
	w.attribute("ID", strconv.FormatInt(l.Event[0], 10))
	if l.IsPromotion {
		w.attribute("PromoCompID", strconv.FormatInt(l.Event[1], 10))
		w.attribute("PromoCompDetlID", strconv.FormatInt(l.Event[2], 10))
		w.attribute("Type", "NewPrice")
		w.time("StartDateTime", eventStarts)
		w.time("EndDateTime", l.Ends)
	} else {
		w.attribute("StartDate", eventStarts.In(zone).Format(time.DateOnly))
	}
	w.endStart()
	if r.get(name).isSent() {
		w.textElement(caption, l.Name)
	}
	w.store(r, "StoreID")
	if !isDeletion(r) || !isOwn { // a DEL that lists no item takes the whole event away
		w.writePricedItem(r, l)
	}
	return element
}

func (w *xmlWriter) writePricedItem(r *row, l Listing) {
	w.start(itemElement)
	w.attribute("ID", l.ItemID)
	if !l.EventStarts.IsZero() {
		w.time("StartDateTime", l.Starts)
	}
	w.endStart()
	amount := r.get(price).sentValue()
	if amount == "" { // the row is a deletion, or is rejected
		amount = "0"
	}
	w.textElement("Price", amount)
	w.end(itemElement)
}

// priceNote returns what completePrice must know of a row.
func priceNote(r *row) note {
	l, _ := r.listing()
	n := note{item: l.ItemID}
	if r.get(event).isSent() {
		n.isForeignEvent = true
		n.eventStarts = l.EventStarts
		if l.EventStarts.IsZero() {
			n.eventStarts = l.Starts
		}
	}
	return n
}

// EachPrice calls visit with each sound row of a price sheet that is no deletion, and with its price.
func (f *Feed) EachPrice(visit func(line int, l Listing, price string) error) error {
	return f.eachRow(func(r *row) error {
		if r.isNoRecord || r.faults != nil || isDeletion(r) {
			return nil
		}
		l, _ := r.listing()
		return visit(r.line, l, r.get(price).value)
	})
}
