package sheetfeed

import (
	"fmt"
	"time"
)

// priceChecker judges the rows of a price sheet.
type priceChecker struct {
	cells   *cellReader
	earlier map[uint64]earlierRow
	// dated is set once a row has had a start other than now.
	dated bool
}

func newPriceChecker(cells *cellReader) checker {
	return &priceChecker{cells: cells, earlier: map[uint64]earlierRow{}}
}

func (c *priceChecker) check(run []*row) {
	for _, r := range run {
		c.checkStart(r)
		checkTerms(r)
		if r.faults != nil {
			continue
		}
		l, _ := r.listing()
		key := fmt.Sprint(l.ItemID, "\x00", l.StoreID, l.IsPromotion, l.Event)
		terms := fmt.Sprint(normalized(price, r.get(price).value), " ", l.Ends.UnixMicro())
		if isDeletion(r) {
			terms = deleteRecord
		}
		if first, differs := remember(c.earlier, key, terms, r.line); differs {
			r.fail(price, "or another cell contradicts row %d, which has the same item and start; keep one of the rows", first)
		}
	}
}

// checkStart makes an empty start now.
func (c *priceChecker) checkStart(r *row) {
	i, bound := r.feed.place(starts)
	switch {
	case !bound:
	case r.cells[i].value != "":
		c.dated = c.dated || !r.cells[i].time.Equal(c.cells.now)
	default:
		r.cells[i] = c.cells.cellOf(c.cells.now, false)
		if c.dated {
			r.warn(starts, "is empty below a row that has a date, so that price starts now")
		}
	}
}

func checkTerms(r *row) {
	if r.get(starts).bad || r.get(ends).bad || r.get(store).bad || r.get(name).bad {
		return
	}
	l, fits := r.listing()
	switch todo := r.get(action); {
	case todo.isSent() && !isDeletion(r):
		r.fail(action, "is %q; in a price sheet it can only be %s", todo.value, deleteRecord)
	case !isDeletion(r) && !r.get(price).bad && r.get(price).sentValue() == "":
		r.fail(price, "has no price; to take a price change or a promotion away, write %s in the column action", deleteRecord)
	case !fits:
		r.fail(event,
			"names an event of head office's, of which a row can change only the price; put back its start, end, name and store, "+
				"or empty this cell to make an event of its own")
	case r.get(ends).isSent() && l.Ends.Before(l.Starts) && !r.get(event).isSent():
		r.fail(ends, "is %s, which is before the start, %s", r.get(ends).value, SpellMoment(l.Starts, r.feed.zone, false))
	case r.get(ends).isSent() && isDayStart(l.Ends, r.feed.zone) && !r.get(event).isSent():
		r.warn(ends, "has the time "+l.Ends.Format(time.TimeOnly)+", so the promotion ends as that day begins; to include the day, "+
			"leave the time out")
	}
}
