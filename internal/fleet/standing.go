package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dimp/dimp/dimp"
)

// Unsettled is a bundle that is due in a store and not wholly applied, or about which the store has refused an order.
type Unsettled struct {
	StoreID  string `json:"store_id"`
	Bundle   string `json:"bundle"`
	BundleID string `json:"bundle_id"`
	Report
}

// isUnsettled reports whether a bundle's state in a store is other than head office wants.
func (r Report) isUnsettled() bool { return r.Refused != "" || rank(r.Outcome) <= rank(Received) }

// needsHelp reports whether a report is worse than its outcome alone would suggest.
func (r Report) needsHelp() bool { return r.Refused != "" || r.isStuck() }

// Explanation is the report's note and its refusal, as one text.
func (r Report) Explanation() string {
	if r.Note != "" && r.Refusal != "" {
		return r.Note + "; and " + r.Refusal
	}
	return r.Note + r.Refusal
}

// Doing is the store's activity, if it can be shown beside the standing's bundle. Beside
// one whose import has ended, it would be taken for that bundle's reason.
func (s Standing) Doing() string {
	if isOpen(s.Outcome) {
		return s.Activity
	}
	return ""
}

// byUrgency puts first what a person must see to, and last what only waits.
func byUrgency(x, y Unsettled) int {
	if x.needsHelp() != y.needsHelp() {
		if x.needsHelp() {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(x.Outcome), rank(y.Outcome)), strings.Compare(x.StoreID, y.StoreID))
}

// someOrder stands for the kind of a refused order, where an older release has not named it.
const someOrder = "order"

// explain completes a report for head office, from what else is known of its store.
func explain(report Report, store *Standing) Report {
	switch {
	case report.Outcome == Scheduled:
		report.Why = Why{}
	case isOpen(report.Outcome):
		report.Why = explainWait(report.Why, store)
	case report.Cause != "" || report.Refused != "" || report.Error == "":
		// The store has said all that there is to say.
	case report.Outcome == string(dimp.Processed):
		// An older release has no field for a refusal, and nothing else gives a processed bundle an error.
		report.Refused = someOrder
		report.Refusal = report.Error
	default:
		report.Why = Why{report.Outcome, report.Error}
	}
	return report
}

// explainWait completes what a store has said, if anything, of a bundle that is on its way.
func explainWait(said Why, store *Standing) Why {
	switch {
	case store.LastSeen.IsZero():
		return Why{CauseUnknown, "the cause is unknown, since the store has never been heard from"}
	case store.Link == linkSilent && said.Cause == "":
		return Why{CauseUnknown, "the cause is unknown, since the store is silent"}
	case store.Link == linkSilent:
		return Why{said.Cause, "the store is silent, and last said: " + said.Note}
	case said.Cause != "":
		return said
	}
	note := "the cause is unknown, since the store has not reported on it yet"
	if !store.explains {
		note = "the cause is unknown, since the store's release of dimp does not report it"
	}
	if store.Activity != "" {
		note += "; of its work as a whole it says: " + store.Activity
	}
	return Why{CauseUnknown, note}
}

// countTroubles fills in the counts of stores that Warnings tells of.
func (s *Status) countTroubles() {
	type refusal struct{ store, order string }
	refusals := map[refusal]bool{}
	stuck := map[string]bool{}
	for _, u := range s.Unsettled {
		if u.Refused != "" {
			refusals[refusal{u.StoreID, u.Refused}] = true
		}
		if u.isStuck() {
			stuck[u.StoreID] = true
		}
	}
	s.Refused = map[string]int{}
	for r := range refusals {
		s.Refused[r.order]++
	}
	s.Stuck = len(stuck)
	for _, store := range s.Stores {
		if store.OpenProblems > 0 {
			s.WithProblems++
		} else if !store.ProblemsKnown {
			s.ProblemsUnknown++
		}
	}
}

// Warnings returns the sentences of the headline that the outcomes alone would hide.
func (s *Status) Warnings() []string {
	var warnings []string
	for _, kind := range slices.Sorted(maps.Keys(s.Refused)) {
		order := "the order to " + kind
		if kind == someOrder {
			order = "an order"
		}
		warnings = append(warnings, fmt.Sprintf("%s refused %s.", storesThat(s.Refused[kind], "has", "have"), order))
	}
	if s.Stuck > 0 {
		warnings = append(warnings, storesThat(s.Stuck, "needs", "need")+" help to import.")
	}
	if s.WithProblems > 0 {
		warnings = append(warnings, storesThat(s.WithProblems, "has", "have")+" open problems.")
	}
	if s.ProblemsUnknown > 0 {
		warnings = append(warnings, fmt.Sprintf("The problems of %s are unknown.", english.Plural(s.ProblemsUnknown, "store", "")))
	}
	return warnings
}

// storesThat begins a sentence, such as "2 stores have".
func storesThat(count int, singularVerb, pluralVerb string) string {
	return english.Plural(count, "store "+singularVerb, "stores "+pluralVerb)
}

// StoreProblem is a problem with the store that has it.
type StoreProblem struct {
	StoreID string
	Problem
}

// AllProblems lists the stores' open problems. Those that a store had no room
// to send are summed up in one more entry, which has only a Message.
func (s *Status) AllProblems() []StoreProblem {
	var all []StoreProblem
	for _, store := range s.Stores {
		for _, p := range store.Problems {
			all = append(all, StoreProblem{store.StoreID, p})
		}
		if unlisted := store.OpenProblems - len(store.Problems); unlisted > 0 {
			message := fmt.Sprintf("and %d more, which the store's own console lists", unlisted)
			all = append(all, StoreProblem{store.StoreID, Problem{Message: message}})
		}
	}
	return all
}
