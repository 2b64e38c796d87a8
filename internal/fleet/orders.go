package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/alarm"
)

// posted is an order, and where it was found.
type posted struct {
	order
	place
	audience string
}

// readOrders moves the new orders of both lists into the ledger, in the order given.
func (a *Agent) readOrders(ctx context.Context) error {
	// The two lists are read one after the other, and from any copy, of which one may
	// lag. So news counts only when some rounds in a row have brought no more.
	const rounds = 3
	heads := map[string]posted{}
	for calm := rounds - 1; calm < rounds; calm++ {
		for _, audience := range []string{all, a.StoreID} {
			head, err := a.order(ctx, audience, "*")
			if err == nil && head.after(a.ledger.Read[audience]) && head.after(heads[audience].place) {
				heads[audience], calm = head, -1
			} else if err != nil && !errors.Is(err, errAbsent) {
				return err
			}
		}
	}
	var news []posted
	for _, head := range heads {
		list, err := a.since(ctx, head, a.ledger.Read[head.audience])
		if err != nil {
			return err
		}
		news = append(news, list...)
	}
	slices.SortFunc(news, func(a, b posted) int { return cmp.Compare(a.Sequence, b.Sequence) })
	for _, p := range news {
		a.ledger.Read[p.audience] = p.place
		a.take(ctx, p)
	}
	return nil
}

func (a *Agent) order(ctx context.Context, audience, number string) (posted, error) {
	s, err := a.get(ctx, orderStream, "fleet.order."+audience+"."+number)
	p := posted{place: s.place, audience: audience}
	if err == nil {
		err = json.Unmarshal(s.data, &p.order)
	}
	return p, err
}

// since walks a list back to an order that has been read. Of the bundles that the
// hub no longer has, it takes enough to tell of the gap.
func (a *Agent) since(ctx context.Context, p posted, read place) (list []posted, err error) {
	for expired := 0; p.after(read); {
		if list = append(list, p); p.Kind == deliver && time.Now().After(p.Bundle.Expires) {
			expired++
		}
		if p.Number == 1 || p.Previous.Equal(read.Time) || expired == 10 {
			break
		}
		previous := p.Previous
		if p, err = a.order(ctx, p.audience, fmt.Sprint(p.Number-1)); errors.Is(err, errAbsent) && time.Since(previous) > orderRetention-time.Hour {
			break
		} else if err != nil {
			return nil, fmt.Errorf("an earlier order: %w", err)
		}
	}
	return list, nil
}

func (a *Agent) take(ctx context.Context, p posted) {
	l := a.ledger
	d := l.find(p.Bundle.ID)
	if p.Kind != deliver {
		if d != nil {
			l.Orders = append(l.Orders, p.order)
		}
		return
	}
	// Publishing a bundle again overrides what was ordered of it and not yet done.
	l.Orders = slices.DeleteFunc(l.Orders, func(o order) bool { return o.Bundle.ID == p.Bundle.ID && o.Kind != Approve })
	due := p.Time
	if p.Bundle.At.After(due) {
		due = p.Bundle.At
	}
	switch {
	case d == nil:
		d = &Delivery{Due: due, Report: Report{Outcome: Pending}, Sent: Report{Outcome: Pending}}
		l.Deliveries = append(l.Deliveries, d)
		a.warnIfLate(ctx, p)
	case d.Report.Outcome == Received, d.Report.ImportID != 0 && d.Report.Outcome != string(dimp.Failed):
		d.Sent = Report{}
	case d.Report.Outcome == Pending && d.Bundle.At.IsZero() && p.Bundle.At.IsZero():
		// It keeps its turn, which later bundles may be waiting for.
	default:
		*d = Delivery{Due: due, Report: Report{Outcome: Pending}, Trials: d.Trials}
	}
	if d.Bundle, d.Content, d.Trial = p.Bundle, p.Content, p.Trial; slices.Contains(p.Bundle.Canaries, a.StoreID) {
		d.Trials = append(d.Trials, p.Trial)
	}
	slices.SortStableFunc(l.Deliveries, func(a, b *Delivery) int { return a.Due.Compare(b.Due) })
}

// warnIfLate tells of an order that a lagging copy hid until a later one had been imported.
func (a *Agent) warnIfLate(ctx context.Context, p posted) {
	for _, d := range a.ledger.Deliveries {
		if d.Report.ImportID != 0 && d.Bundle.At.IsZero() && p.Bundle.At.IsZero() && d.Due.After(p.Time) {
			a.Local.Raise(ctx, alarm.Alarm{Kind: "fleet_order", Subject: p.Bundle.ID,
				Message: fmt.Sprintf("%s was published before %s, but has come after it; check what it changes", p.Bundle.Name, d.Bundle.Name)})
			return
		}
	}
}
