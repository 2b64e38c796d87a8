package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/links"
)

// Publication is head office's record of a bundle.
type Publication struct {
	Bundle
	// Stores is sorted. If the bundle is for all stores, it is CORP alone.
	Stores    []string  `json:"stores"`
	Published time.Time `json:"published"`
	Recalled  bool      `json:"recalled,omitempty"`
	// Orders are the latest that have been given about it, the oldest first.
	Orders []GivenOrder `json:"orders,omitempty"`
}

// GivenOrder says who gave an order, when and why.
type GivenOrder struct {
	audit.Decision
	// To says which stores it went to, in words.
	To string `json:"to"`
}

// recordOrder adds an order to the record, unless it only repeats the last, as a double click does.
func (p *Publication) recordOrder(given GivenOrder) {
	const mostKept = 50
	if len(p.Orders) > 0 {
		last := p.Orders[len(p.Orders)-1]
		isRecent := given.At.Sub(last.At) < time.Minute
		last.At = given.At
		if isRecent && last == given {
			return
		}
	}
	p.Orders = append(p.Orders, given)
	p.Orders = p.Orders[max(0, len(p.Orders)-mostKept):]
}

// DescribeStores names a few stores, and counts many. The list must not be empty.
func DescribeStores(stores []string) string {
	switch {
	case stores[0] == allStores:
		return "all stores"
	case len(stores) == 1:
		return "store " + stores[0]
	case len(stores) <= 3:
		return "stores " + strings.Join(stores, ", ")
	}
	return humanize.Comma(int64(len(stores))) + " stores"
}

func (p Publication) isFor(store string) bool {
	_, listed := slices.BinarySearch(p.Stores, store)
	return listed || p.Stores[0] == allStores
}

// catalogueEntry is a Publication as the hub stores it. The catalogue is the list of all of them.
type catalogueEntry struct {
	Publication
	Content content `json:"content"`
	// Trial is that of its latest publication.
	Trial string `json:"trial,omitempty"`
}

// delivery returns the order to fetch it.
func (e catalogueEntry) delivery() order {
	return order{Kind: deliver, Bundle: e.Bundle, Content: e.Content, Trial: e.Trial}
}

func byPublication(a, b catalogueEntry) int { return a.Published.Compare(b.Published) }

// saveEntry adds an entry to the catalogue, or replaces the one with its ID.
func (o *Office) saveEntry(ctx context.Context, entry catalogueEntry) error {
	subjects := []string{"fleet.bundle." + entry.ID[:nameDigestLength] + "." + entry.ID}
	if !entry.At.IsZero() {
		// With this copy, a status finds the bundle on its day without reading the whole catalogue.
		subjects = append(subjects, "fleet.delayed."+entry.ID)
	}
	for _, subject := range subjects {
		err := o.retry(ctx, func(ctx context.Context) error {
			return putJSON(ctx, o.conn, o.inputSubject(orderStream, subject), entry)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readEntries returns the entries that match a subject and were written since a time, the oldest first.
func (o *Office) readEntries(ctx context.Context, subject string, since time.Time) ([]catalogueEntry, error) {
	var entries []catalogueEntry
	var damage []error
	err := o.scan(ctx, orderStream, subject, since, func(m message) {
		var entry catalogueEntry
		if err := json.Unmarshal(m.data, &entry); err != nil {
			damage = append(damage, err)
		}
		entries = append(entries, entry)
	})
	return entries, errors.Join(err, errors.Join(damage...))
}

// findEntry returns the bundle with an ID, or the latest with a name.
func (o *Office) findEntry(ctx context.Context, nameOrID string) (catalogueEntry, error) {
	nameDigests := []string{nameDigest(nameOrID)}
	mayBeID := len(nameOrID) == bundleIDLength && subjectToken.MatchString(nameOrID)
	if mayBeID {
		nameDigests = append(nameDigests, nameOrID[:nameDigestLength])
	}
	for _, token := range nameDigests {
		entries, err := o.readEntries(ctx, "fleet.bundle."+token+".*", time.Time{})
		if err != nil {
			return catalogueEntry{}, err
		}
		entries = slices.DeleteFunc(entries, func(e catalogueEntry) bool { return e.Name != nameOrID && e.ID != nameOrID })
		if len(entries) > 0 {
			return slices.MaxFunc(entries, byPublication), nil
		}
	}
	return catalogueEntry{}, &fault.Fault{
		Code:   "no_such_bundle",
		Text:   fmt.Sprintf("no bundle with the name or ID %q has been published", nameOrID),
		Advice: "dimp fleet status lists the latest",
		Cause:  links.ErrNotFound,
	}
}

// latestEntries returns the bundles of the 24 hours up to the newest entry, and
// the delayed bundles that are due in those hours or later.
func (o *Office) latestEntries(ctx context.Context) ([]catalogueEntry, error) {
	var newest message
	err := o.retry(ctx, func(ctx context.Context) (err error) {
		newest, err = getLast(ctx, o.conn, orderStream, "fleet.bundle.*.*")
		return err
	})
	if errors.Is(err, errAbsent) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	since := newest.Time.Add(-24 * time.Hour)
	recent, err := o.readEntries(ctx, "fleet.bundle.*.*", since)
	if err != nil {
		return nil, err
	}
	delayed, err := o.readEntries(ctx, "fleet.delayed.*", since.Add(-o.hubRetention()))
	if err != nil {
		return nil, err
	}
	isRecent := map[string]bool{}
	for _, entry := range recent {
		isRecent[entry.ID] = true
	}
	delayed = slices.DeleteFunc(delayed, func(e catalogueEntry) bool { return isRecent[e.ID] || e.At.Before(since) })
	return append(delayed, recent...), nil
}

// hubRetention is how long the hub really keeps content, which may differ from this end's setting.
func (o *Office) hubRetention() time.Duration {
	if age := o.streams[contentStream].CachedInfo().Config.MaxAge; age > 0 {
		return age
	}
	return orderRetention
}
