package fleet

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/dimp"
)

// Outcomes are all, the one that most needs attention first.
var Outcomes = []string{
	Missed, string(dimp.Failed), string(dimp.Held), string(dimp.Blocked), Withheld, string(dimp.Partial), Pending, Received,
	string(dimp.Undone), string(dimp.Discarded), Recalled, string(dimp.Skipped), string(dimp.Processed), Scheduled,
}

// Status is how the fleet stands with one bundle, or with the latest.
type Status struct {
	// Bundles has the newest first.
	Bundles []Progress `json:"bundles"`
	// Outcomes counts each store once, under the outcome that most needs attention.
	Outcomes map[string]int `json:"outcomes"`
	// Stores is in the order of Outcomes.
	Stores []Standing `json:"stores"`
	// Stragglers are the stores that are silent, or have yet to import what is due.
	Stragglers []Standing `json:"stragglers"`
	Errors     []Error    `json:"errors"`
}

// Progress is a bundle, with its stores by outcome and the sum of their counts.
type Progress struct {
	Publication
	Outcomes map[string]int `json:"outcomes"`
	Counts
}

// Standing is a store, with its report of the bundle that most needs attention.
type Standing struct {
	StoreID string `json:"store_id"`
	Bundle  string `json:"bundle,omitempty"`
	Report
	// Link is silent after three missed heartbeats, slow if it is heard but behind, and else up.
	Link     string    `json:"link"`
	LastSeen time.Time `json:"last_seen,omitzero"`
	Activity string    `json:"activity,omitempty"`
	Version  string    `json:"version,omitempty"`

	behind bool
}

// Error is one store's, and stands for those that differ from it only in their figures.
type Error struct {
	Message string   `json:"message"`
	Stores  []string `json:"stores"`
}

// Status tells of the bundle with a name or ID, or with "" of the latest.
func (o *Office) Status(ctx context.Context, bundle string) (_ *Status, err error) {
	entries, subject := make([]entry, 1), "fleet.report.*.*.*"
	if bundle == "" {
		entries, err = o.latest(ctx)
	} else if entries[0], err = o.find(ctx, bundle); err == nil {
		subject = "fleet.report." + entries[0].ID + ".*.*"
	}
	if err != nil {
		return nil, err
	}
	// The hub's clock stamps the heartbeats, so it is the one to judge them by.
	t := tally{reports: map[[2]string]Report{}, standings: map[string]*Standing{}, errors: map[string]*Error{}}
	if err := persist(ctx, func(ctx context.Context) error {
		info, err := o.streams[storeStream].Info(ctx)
		if err == nil {
			t.now = info.TimeStamp
		}
		return err
	}); err != nil {
		return nil, err
	}
	if t.sightings, err = o.stores(ctx); err == nil && len(entries) > 0 {
		first := slices.MinFunc(entries, func(a, b entry) int { return a.Published.Compare(b.Published) })
		err = scan(ctx, o.conn, reportStream, subject, first.Published.Add(-time.Hour), func(s stored) { // an hour for a publisher's clock
			if report, ok := says[Report](s); ok && slices.Contains(Outcomes, report.Outcome) {
				t.reports[[2]string(s.tokens[2:4])] = report
			}
		})
	}
	if err != nil {
		return nil, err
	}
	return t.status(entries, bundle == ""), nil
}

type tally struct {
	now       time.Time
	sightings map[string]sighting
	reports   map[[2]string]Report // by bundle and store
	standings map[string]*Standing
	errors    map[string]*Error
}

func (t *tally) status(entries []entry, everyStore bool) *Status {
	status := &Status{Bundles: []Progress{}, Outcomes: map[string]int{}, Stores: []Standing{}, Stragglers: []Standing{}, Errors: []Error{}}
	slices.SortStableFunc(entries, func(a, b entry) int { return b.Published.Compare(a.Published) })
	known := slices.Sorted(maps.Keys(t.sightings))
	for _, e := range entries {
		stores := e.Stores
		if stores[0] == all {
			stores = known
		}
		status.Bundles = append(status.Bundles, t.progress(e.Publication, stores))
	}
	for i := 0; everyStore && i < len(known); i++ {
		t.standing(known[i])
	}
	for _, s := range t.standings {
		if s.Outcome != "" {
			status.Outcomes[s.Outcome]++
		}
		if s.Link == "up" && s.behind {
			s.Link = "slow"
		}
		status.Stores = append(status.Stores, *s)
	}
	slices.SortFunc(status.Stores, func(a, b Standing) int {
		return cmp.Or(cmp.Compare(rank(a.Outcome), rank(b.Outcome)), strings.Compare(a.StoreID, b.StoreID))
	})
	for _, s := range status.Stores {
		if s.behind || everyStore && s.Link == "silent" {
			status.Stragglers = append(status.Stragglers, s)
		}
	}
	slices.SortStableFunc(status.Stragglers, func(a, b Standing) int { return strings.Compare(a.Link, b.Link) })
	for _, e := range t.errors {
		slices.Sort(e.Stores)
		status.Errors = append(status.Errors, Error{e.Message, slices.Compact(e.Stores)})
	}
	slices.SortFunc(status.Errors, func(a, b Error) int {
		return cmp.Or(cmp.Compare(len(b.Stores), len(a.Stores)), strings.Compare(a.Message, b.Message))
	})
	return status
}

// rank puts a store with no outcome last.
func rank(outcome string) uint { return uint(slices.Index(Outcomes, outcome)) }

var figures = regexp.MustCompile(`[0-9][0-9,.]*`)

func (t *tally) progress(p Publication, stores []string) Progress {
	progress := Progress{Publication: p, Outcomes: map[string]int{}}
	for _, store := range stores {
		report := cmp.Or(t.reports[[2]string{p.ID, store}], Report{Outcome: Pending})
		if report.Outcome == Pending && p.At.After(t.now) {
			report.Outcome = Scheduled
		}
		progress.Outcomes[report.Outcome]++
		progress.add(report.Counts)
		s := t.standing(store)
		if s.behind = s.behind || isOpen(report.Outcome) && report.Outcome != Scheduled; rank(report.Outcome) < rank(s.Outcome) {
			s.Bundle, s.Report = p.Name, report
		}
		if report.Error != "" {
			kind := figures.ReplaceAllString(report.Error, "0")
			t.errors[kind] = cmp.Or(t.errors[kind], &Error{Message: report.Error})
			t.errors[kind].Stores = append(t.errors[kind].Stores, store)
		}
	}
	return progress
}

func (t *tally) standing(store string) *Standing {
	if t.standings[store] == nil {
		seen := t.sightings[store]
		t.standings[store] = &Standing{StoreID: store, Link: "silent", LastSeen: seen.at, Version: seen.Version}
		if s := t.standings[store]; t.now.Sub(seen.at) <= 3*seen.Every {
			s.Link, s.Activity = "up", seen.Activity
		}
	}
	return t.standings[store]
}

// Count is how many stores have an outcome.
type Count struct {
	Outcome string
	Stores  int
}

// InOrder returns counts in the order of Outcomes.
func InOrder(counts map[string]int) (ordered []Count) {
	for _, outcome := range Outcomes {
		if counts[outcome] > 0 {
			ordered = append(ordered, Count{outcome, counts[outcome]})
		}
	}
	return ordered
}
