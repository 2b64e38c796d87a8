package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dimp/dimp/dimp"
)

// listedOrder is an order with where it was found: in whose list, and where in the stream.
type listedOrder struct {
	order
	position
	audience string
	// damage says why it cannot be read, if it cannot.
	damage error
}

// readOrders moves the new orders of the store's two lists into the ledger, in the
// sequence in which head office gave them.
func (a *Agent) readOrders(ctx context.Context) error {
	newest, err := a.newestOrders(ctx)
	if err != nil {
		return err
	}
	var unread []listedOrder
	for audience, last := range newest {
		orders, err := a.ordersBackTo(ctx, last, a.ledger.Read[audience])
		if err != nil {
			return err
		}
		unread = append(unread, orders...)
	}
	slices.SortFunc(unread, func(a, b listedOrder) int { return cmp.Compare(a.Sequence, b.Sequence) })
	for _, o := range unread {
		a.ledger.Read[o.audience] = o.position
		switch {
		case o.damage != nil:
			// It is passed over, as a missed bundle is. To wait for it would keep every later order away for good.
			a.ledger.Unreadable = append(a.ledger.Unreadable, unreadableOrder{Time: o.Time, Error: truncate(o.damage.Error())})
		case o.Kind == deliver:
			a.acceptDelivery(o)
		case o.Kind == repairOrder:
			a.ledger.RepairOrder = &o.order
		case a.ledger.find(o.Bundle.ID) != nil:
			a.ledger.find(o.Bundle.ID).noteWish(o.Kind)
			a.ledger.Orders = append(a.ledger.Orders, o.order)
		}
	}
	return a.recheckCanaries(ctx)
}

// noteWish records what an order says of whether head office wants the bundle.
func (d *Delivery) noteWish(kind string) {
	if kind == Approve {
		d.Approved = true
	} else if d.Wish != Undo { // a later recall does not take an undo back
		d.Wish = kind
	}
}

// placeAfter returns the bundle's place in the sequence once it is published again. That follows from
// the orders alone, so it is the same in every store, however far each has got with the bundle.
func (d *Delivery) placeAfter(o listedOrder, due time.Time) time.Time {
	wasWithdrawn := d.Wish != deliver && d.Wish != ""
	isRescheduled := o.Bundle.At.After(o.Time) || d.Bundle.At.After(o.Time)
	if wasWithdrawn || isRescheduled {
		return due
	}
	return d.place()
}

// newestOrders returns the last order of each list that has unread ones, by audience.
//
// The two lists are read one after the other, and from any replica, of which one may lag.
// An earlier order in one list could so be missed while a later one in the other is seen.
// So once something new is seen, both are read until some rounds in a row bring no more.
func (a *Agent) newestOrders(ctx context.Context) (map[string]listedOrder, error) {
	const quietRounds = 3
	newest := map[string]listedOrder{}
	roundsLeft := 1
	for roundsLeft > 0 {
		roundsLeft--
		for _, audience := range []string{allStores, a.StoreID} {
			last, err := a.getOrder(ctx, audience, "*")
			if errors.Is(err, errAbsent) {
				continue
			}
			if err != nil {
				return nil, err
			}
			if last.after(a.ledger.Read[audience]) && last.after(newest[audience].position) {
				newest[audience] = last
				roundsLeft = quietRounds
			}
		}
	}
	return newest, nil
}

// getOrder returns the order with a number in an audience's list, or with "*" the last.
func (a *Agent) getOrder(ctx context.Context, audience, number string) (listedOrder, error) {
	m, err := a.getLast(ctx, orderStream, "fleet.order."+audience+"."+number)
	if err != nil {
		return listedOrder{}, err
	}
	o := listedOrder{position: m.position, audience: audience}
	o.order, o.damage = parseOrder(m.data)
	o.Number, err = orderNumber(m)
	return o, err
}

// orderNumber takes an order's number from its subject, which has it even if the order is damaged.
func orderNumber(m message) (int, error) { return strconv.Atoi(m.tokens[len(m.tokens)-1]) }

func parseOrder(data []byte) (order, error) {
	var o order
	if err := json.Unmarshal(data, &o); err != nil {
		return order{}, fmt.Errorf("it is damaged: %w", err)
	}
	if o.Kind != deliver && o.Kind != repairOrder && !slices.Contains(Orders, o.Kind) {
		return o, fmt.Errorf("this release does not know the order %q", o.Kind)
	}
	return o, nil
}

// ordersBackTo returns an order and those before it in its list that come after lastRead.
// It stops early at the tenth expired bundle, which is enough to report the gap.
func (a *Agent) ordersBackTo(ctx context.Context, o listedOrder, lastRead position) ([]listedOrder, error) {
	const maxExpired = 10
	var orders []listedOrder
	expired := 0
	for o.after(lastRead) {
		orders = append(orders, o)
		if o.Kind == deliver && time.Now().After(o.Bundle.Expires) {
			expired++
		}
		if o.Number == 1 || o.damage == nil && o.Previous.Equal(lastRead.Time) || expired == maxExpired {
			break
		}
		previous, err := a.getOrder(ctx, o.audience, fmt.Sprint(o.Number-1))
		if errors.Is(err, errAbsent) && time.Since(o.Previous) > orderRetention-time.Hour {
			break // the hub has dropped it for its age
		}
		if err != nil {
			return nil, fmt.Errorf("an earlier order: %w", err)
		}
		o = previous
	}
	return orders, nil
}

// acceptDelivery enters a published bundle in the ledger, or updates it if it is published again.
func (a *Agent) acceptDelivery(o listedOrder) {
	// Publishing a bundle again cancels a recall, discard or undo of it that is not yet done.
	a.ledger.Orders = slices.DeleteFunc(a.ledger.Orders, func(earlier order) bool {
		return earlier.Bundle.ID == o.Bundle.ID && earlier.Kind != Approve
	})
	due := o.Time
	if o.Bundle.At.After(due) {
		due = o.Bundle.At
	}
	d := a.ledger.find(o.Bundle.ID)
	place := due
	if d != nil {
		place = d.placeAfter(o, due)
	}
	switch {
	case d == nil:
		d = &Delivery{Due: due, Report: Report{Outcome: Pending}, Sent: Report{Outcome: Pending}}
		d.CameAfter = a.ledger.importedAhead(o)
		a.ledger.Deliveries = append(a.ledger.Deliveries, d)
	case d.Report.Outcome == Received, d.Report.ImportID != 0 && d.Report.Outcome != string(dimp.Failed):
		// The store has it already, and only sends its report again.
		d.Sent = Report{}
		if d.RefusedOrder != Approve {
			d.clearRefusal() // head office wants the bundle after all
		}
	case d.Report.Outcome == Pending && d.Bundle.At.IsZero() && o.Bundle.At.IsZero():
		// It keeps its place in the queue, since later bundles may build on it.
	default:
		// It starts afresh, at its new place in the queue.
		*d = Delivery{
			Due: due, Report: Report{Outcome: Pending},
			Trials: d.Trials, Misses: d.Misses, MissedFor: d.MissedFor, Parts: d.Parts, Approved: d.Approved,
		}
	}
	d.Wish = deliver
	d.Place = place
	d.Bundle = o.Bundle
	d.Content = o.Content
	d.Trial = o.Trial
	if slices.Contains(o.Bundle.Canaries, a.StoreID) {
		d.Trials = append(d.Trials, o.Trial)
	}
	slices.SortStableFunc(a.ledger.Deliveries, func(a, b *Delivery) int { return a.Due.Compare(b.Due) })
}

// importedAhead names a bundle that was published after an order and has been imported
// already, or returns "". There is one only if a lagging replica has hidden the order.
func (l *ledger) importedAhead(o listedOrder) string {
	if !o.Bundle.At.IsZero() {
		return ""
	}
	for _, d := range l.Deliveries {
		if d.Report.ImportID != 0 && d.Bundle.At.IsZero() && d.Due.After(o.Time) {
			return d.Bundle.Name
		}
	}
	return ""
}
