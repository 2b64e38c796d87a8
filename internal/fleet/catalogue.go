package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/dimp/dimp/internal/links"
)

// Publication is head office's record of a bundle.
type Publication struct {
	Bundle
	// Stores is CORP alone if it is for all.
	Stores    []string  `json:"stores"`
	Published time.Time `json:"published"`
	Recalled  bool      `json:"recalled,omitempty"`
}

func (p Publication) isFor(store string) bool {
	_, listed := slices.BinarySearch(p.Stores, store)
	return listed || p.Stores[0] == all
}

// entry is a Publication as the catalogue has it.
type entry struct {
	Publication
	Content content `json:"content"`

	written time.Time
}

func (o *Office) record(ctx context.Context, e entry) error {
	subjects := []string{"fleet.bundle." + e.ID[:6] + "." + e.ID}
	if !e.At.IsZero() { // so that a status finds it when it is due, without reading all
		subjects = append(subjects, "fleet.delayed."+e.ID)
	}
	for _, subject := range subjects {
		if err := persist(ctx, func(ctx context.Context) error { return put(ctx, o.conn, o.wayIn(orderStream, subject), e) }); err != nil {
			return err
		}
	}
	return nil
}

// entries returns those with a subject that were written since a time, the oldest first.
func (o *Office) entries(ctx context.Context, subject string, since time.Time) (found []entry, _ error) {
	var damaged error
	err := scan(ctx, o.conn, orderStream, subject, since, func(s stored) {
		e := entry{written: s.Time}
		damaged = errors.Join(damaged, json.Unmarshal(s.data, &e))
		found = append(found, e)
	})
	return found, errors.Join(err, damaged)
}

// find returns the bundle with an ID, or the latest with a name.
func (o *Office) find(ctx context.Context, bundle string) (entry, error) {
	prefixes := []string{digest(bundle)[:6]}
	if len(bundle) == len(idOf("", "")) && storeForm.MatchString(bundle) {
		prefixes = append(prefixes, bundle[:6])
	}
	for _, prefix := range prefixes {
		found, err := o.entries(ctx, "fleet.bundle."+prefix+".*", time.Time{})
		if err != nil {
			return entry{}, err
		} else if found = slices.DeleteFunc(found, func(e entry) bool { return e.Name != bundle && e.ID != bundle }); len(found) > 0 {
			return slices.MaxFunc(found, func(a, b entry) int { return a.Published.Compare(b.Published) }), nil
		}
	}
	return entry{}, links.Refuse(links.ErrNotFound, "no bundle with the name or ID %q has been published; dimp fleet status lists the latest", bundle)
}

// latest returns the last day's bundles, counted back from the newest, and those that are due since or later.
func (o *Office) latest(ctx context.Context) ([]entry, error) {
	var newest stored
	if err := persist(ctx, func(ctx context.Context) (err error) {
		newest, err = get(ctx, o.conn, orderStream, "fleet.bundle.*.*")
		return err
	}); errors.Is(err, errAbsent) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	since := newest.Time.Add(-24 * time.Hour)
	recent, err := o.entries(ctx, "fleet.bundle.*.*", since)
	if err != nil {
		return nil, err
	}
	delayed, err := o.entries(ctx, "fleet.delayed.*", since.Add(-o.retention()))
	listed := map[string]bool{}
	for _, e := range recent {
		listed[e.ID] = true
	}
	return append(slices.DeleteFunc(delayed, func(e entry) bool { return listed[e.ID] || e.At.Before(since) }), recent...), err
}

// retention is the hub's, whatever this end's setting.
func (o *Office) retention() time.Duration {
	if age := o.streams[contentStream].CachedInfo().Config.MaxAge; age > 0 {
		return age
	}
	return orderRetention
}
