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

// Outcomes lists every outcome, starting with the one that most needs attention.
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
	// Unsettled has each store's own cause for each bundle, the most urgent first.
	Unsettled []Unsettled `json:"unsettled"`

	// Refused counts the stores that have not carried an order out, by the order's kind.
	Refused map[string]int `json:"refused"`
	// Stuck counts the stores in which a bundle needs a person's help to be imported.
	Stuck int `json:"stuck"`
	// WithProblems counts the stores that have open problems, and ProblemsUnknown the others that may have.
	WithProblems    int `json:"with_problems"`
	ProblemsUnknown int `json:"problems_unknown"`
	// Steps counts the stores by their Step.
	Steps map[string]int `json:"steps"`
}

// Progress is a bundle, with its stores by outcome and the sum of their counts.
type Progress struct {
	Publication
	Outcomes map[string]int `json:"outcomes"`
	// Refusals counts the stores that have not carried out the last order about it.
	Refusals int `json:"refusals"`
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
	Health
	Convergence
	// Fingerprint is a short digest of Fingerprints.
	Fingerprint string `json:"fingerprint,omitempty"`

	// judges is set if its release says whether it is in step, and can repair itself.
	judges bool
	// explains is set if its release reports causes.
	explains bool
	// behind is set if it has yet to import a bundle that is due.
	behind bool
}

// The values of Standing.Link.
const (
	linkUp     = "up"
	linkSlow   = "slow"
	linkSilent = "silent"
)

// Error is an error with the stores that report it. Errors that differ only in their numbers count as one.
type Error struct {
	Message string   `json:"message"`
	Stores  []string `json:"stores"`
}

// Status returns how the fleet stands with the bundle that has a name or ID, or with "" the latest bundles.
func (o *Office) Status(ctx context.Context, bundle string) (*Status, error) {
	entries, reportSubject, err := o.statusScope(ctx, bundle)
	if err != nil {
		return nil, err
	}
	builder := statusBuilder{standings: map[string]*Standing{}, errors: map[string]*Error{}, unsettled: []Unsettled{}}
	builder.now, err = o.hubTime(ctx)
	if err != nil {
		return nil, err
	}
	builder.stores, err = o.readStores(ctx)
	if err != nil {
		return nil, err
	}
	builder.reports, err = o.readReports(ctx, reportSubject, entries)
	if err != nil {
		return nil, err
	}
	return builder.build(entries, bundle == ""), nil
}

// statusScope returns the bundles that a status is about, and a subject that matches their reports.
func (o *Office) statusScope(ctx context.Context, bundle string) (_ []catalogueEntry, reportSubject string, _ error) {
	if bundle == "" {
		entries, err := o.latestEntries(ctx)
		return entries, "fleet.report.*.*.*", err
	}
	entry, err := o.findEntry(ctx, bundle)
	if err != nil {
		return nil, "", err
	}
	return []catalogueEntry{entry}, "fleet.report." + entry.ID + ".*.*", nil
}

// hubTime reads the hub's clock. That stamps the heartbeats, so it is the one to judge their age by.
func (o *Office) hubTime(ctx context.Context) (time.Time, error) {
	var now time.Time
	err := o.retry(ctx, func(ctx context.Context) error {
		info, err := o.streams[storeStream].Info(ctx)
		if err != nil {
			return err
		}
		now = info.TimeStamp
		return nil
	})
	return now, err
}

type reportKey struct{ bundleID, store string }

// readReports returns the reports that match a subject, back to the publication of the oldest entry.
func (o *Office) readReports(ctx context.Context, subject string, entries []catalogueEntry) (map[reportKey]Report, error) {
	reports := map[reportKey]Report{}
	if len(entries) == 0 {
		return reports, nil
	}
	const clockSkew = time.Hour // the publisher's clock may be ahead of the hub's
	since := slices.MinFunc(entries, byPublication).Published.Add(-clockSkew)
	err := o.scan(ctx, reportStream, subject, since, func(m message) {
		report, ok := decodeFromStore[Report](m)
		if ok && slices.Contains(Outcomes, report.Outcome) {
			reports[reportKey{bundleID: m.tokens[2], store: m.tokens[3]}] = report
		}
	})
	return reports, err
}

// statusBuilder makes a Status of what the hub holds.
type statusBuilder struct {
	now     time.Time
	stores  roster
	reports map[reportKey]Report

	standings map[string]*Standing // by store
	errors    map[string]*Error    // by their message with its numbers left out
	unsettled []Unsettled
}

// build lists the stores that the entries are for or, with everyStore, all that the hub knows.
func (b *statusBuilder) build(entries []catalogueEntry, everyStore bool) *Status {
	status := &Status{Bundles: []Progress{}, Outcomes: map[string]int{}, Stragglers: []Standing{}, Steps: map[string]int{}}
	known := slices.Sorted(maps.Keys(b.stores.members))
	slices.SortStableFunc(entries, func(x, y catalogueEntry) int { return byPublication(y, x) })
	for _, entry := range entries {
		stores := slices.DeleteFunc(slices.Clone(entry.Stores), func(store string) bool { return b.stores.retired[store] })
		if entry.Stores[0] == allStores {
			stores = known
		}
		status.Bundles = append(status.Bundles, b.addBundle(entry.Publication, stores))
	}
	if everyStore {
		for _, store := range known {
			b.ensureStanding(store)
		}
	}

	status.Stores = b.sortedStandings()
	for _, store := range status.Stores {
		status.Steps[store.Step]++
		if store.Outcome != "" {
			status.Outcomes[store.Outcome]++
		}
		if store.behind || (everyStore && store.Link == linkSilent) {
			status.Stragglers = append(status.Stragglers, store)
		}
	}
	// The silent stragglers come before the slow ones.
	slices.SortStableFunc(status.Stragglers, func(x, y Standing) int { return strings.Compare(x.Link, y.Link) })
	status.Errors = b.sortedErrors()
	slices.SortStableFunc(b.unsettled, byUrgency)
	status.Unsettled = b.unsettled
	status.countTroubles()
	return status
}

// addBundle sums up a bundle's reports, and adds them to the stores' standings and to the errors.
func (b *statusBuilder) addBundle(bundle Publication, stores []string) Progress {
	progress := Progress{Publication: bundle, Outcomes: map[string]int{}}
	for _, store := range stores {
		report, reported := b.reports[reportKey{bundleID: bundle.ID, store: store}]
		if !reported {
			report.Outcome = Pending
		}
		if report.Outcome == Pending && bundle.At.After(b.now) {
			report.Outcome = Scheduled
		}
		progress.Outcomes[report.Outcome]++
		progress.add(report.Counts)

		standing := b.ensureStanding(store)
		if !reported && report.Outcome == Pending && !bundle.Recalled && b.now.Before(bundle.Expires) {
			standing.noteUnread(bundle.Bundle)
		}
		report = explain(report, standing)
		if report.isUnsettled() {
			b.unsettled = append(b.unsettled, Unsettled{StoreID: store, Bundle: bundle.Name, BundleID: bundle.ID, Report: report})
		}
		if report.Refused != "" {
			progress.Refusals++
		}
		if report.Outcome == Pending || report.Outcome == Received {
			standing.behind = true
		}
		if report.isWorseThan(standing.Report) {
			standing.Bundle = bundle.Name
			standing.Report = report
		}
		if report.Error != "" {
			b.addError(store, report.Error)
		}
	}
	return progress
}

func (r Report) isWorseThan(other Report) bool {
	if r.Outcome == other.Outcome {
		return r.needsHelp() && !other.needsHelp()
	}
	return rank(r.Outcome) < rank(other.Outcome)
}

// rank is an outcome's place in Outcomes. Having no outcome comes last.
func rank(outcome string) int {
	if i := slices.Index(Outcomes, outcome); i >= 0 {
		return i
	}
	return len(Outcomes)
}

// ensureStanding returns a store's standing, which the first call makes from its heartbeat.
func (b *statusBuilder) ensureStanding(store string) *Standing {
	if standing, found := b.standings[store]; found {
		return standing
	}
	last := b.stores.members[store]
	standing := &Standing{
		StoreID: store, Link: linkSilent, LastSeen: last.at, Version: last.Version, Health: last.Health, explains: last.Explains,
		Convergence: last.Convergence, Fingerprint: shortFingerprint(last.Fingerprints), judges: last.Step != "",
	}
	if b.now.Sub(last.at) <= 3*last.Every {
		standing.Link = linkUp
		standing.Activity = last.Activity
	} else {
		standing.ProblemsKnown = false // those that it last told of are still listed
	}
	// A silent store that was in step may have been changed since.
	if standing.Step != OutOfStep && (standing.Step != InStep || standing.Link == linkSilent) {
		standing.Step = StepUnknown
	}
	b.standings[store] = standing
	return standing
}

func (b *statusBuilder) sortedStandings() []Standing {
	sorted := []Standing{}
	for _, standing := range b.standings {
		if standing.Link == linkUp && standing.behind {
			standing.Link = linkSlow
		}
		sorted = append(sorted, *standing)
	}
	slices.SortFunc(sorted, func(x, y Standing) int {
		if x.Outcome != y.Outcome {
			return cmp.Compare(rank(x.Outcome), rank(y.Outcome))
		}
		return strings.Compare(x.StoreID, y.StoreID)
	})
	return sorted
}

var numbers = regexp.MustCompile(`[0-9][0-9,.]*`)

func (b *statusBuilder) addError(store, text string) {
	key := numbers.ReplaceAllString(text, "0")
	if b.errors[key] == nil {
		b.errors[key] = &Error{Message: text}
	}
	b.errors[key].Stores = append(b.errors[key].Stores, store)
}

// sortedErrors puts first the error that most stores have.
func (b *statusBuilder) sortedErrors() []Error {
	sorted := []Error{}
	for _, e := range b.errors {
		slices.Sort(e.Stores)
		sorted = append(sorted, Error{Message: e.Message, Stores: slices.Compact(e.Stores)})
	}
	slices.SortFunc(sorted, func(x, y Error) int {
		if len(x.Stores) != len(y.Stores) {
			return cmp.Compare(len(y.Stores), len(x.Stores))
		}
		return strings.Compare(x.Message, y.Message)
	})
	return sorted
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
