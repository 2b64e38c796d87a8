package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dimp/dimp/internal/links"
)

// This file is head office's side of whether the stores are in step.

// noteUnread takes a store out of step for a bundle that it has not heard of yet.
func (s *Standing) noteUnread(bundle Bundle) {
	isListed := slices.ContainsFunc(s.Lacking, func(l Lack) bool { return l.Bundle == bundle.Name })
	if isListed || s.LackCount > len(s.Lacking) {
		return
	}
	s.Step = OutOfStep
	s.Lacking = append(s.Lacking, Lack{Bundle: bundle.Name, Types: append([]string{}, bundle.Types...), Reason: Pending})
	s.LackCount++
}

// shortFingerprint is one digest for all types, short enough to compare by eye.
func shortFingerprint(byType map[string]string) string {
	if len(byType) == 0 {
		return ""
	}
	var all strings.Builder
	for _, typ := range slices.Sorted(maps.Keys(byType)) {
		fmt.Fprintln(&all, typ, byType[typ])
	}
	return digest(all.String())[:12]
}

// StepWords is Step for people.
func (c Convergence) StepWords() string { return strings.ReplaceAll(c.Step, "_", " ") }

// StepNote says what the store lacks, or why that is not known.
func (s Standing) StepNote() string {
	var notes []string
	for _, lack := range s.Lacking {
		notes = append(notes, lack.String())
	}
	if unlisted := s.LackCount - len(s.Lacking); unlisted > 0 {
		notes = append(notes, fmt.Sprint(unlisted, " more"))
	}
	switch {
	case s.LastSeen.IsZero():
		notes = append(notes, "the store has never been heard from")
	case s.Link == linkSilent:
		notes = append(notes, "the store is silent")
	case !s.judges:
		notes = append(notes, "the store's release of dimp cannot tell")
	case s.Step == StepUnknown:
		notes = append(notes, "the store cannot read its database or its orders")
	case s.Repairing:
		notes = append(notes, "a repair is under way")
	}
	return strings.Join(notes, "; ")
}

// CanBeRepaired reports whether the store's last word was that a repair would apply something.
func (s Standing) CanBeRepaired() bool { return s.Remedy.Bundles > 0 && !s.Repairing }

// Advice says what a repair cannot do, or "".
func (r Remedy) Advice() string {
	if len(r.Fills) == 0 {
		return ""
	}
	send := "send the store a Kill And Fill of " + english.WordSeries(r.Fills, "and")
	if r.Undecided != "" {
		return fmt.Sprintf("%s is held or withheld: approve it, publish it again or recall it, and repair again; or %s", r.Undecided, send)
	}
	return "what the hub keeps is not enough: " + send
}

var stepOrder = []string{OutOfStep, StepUnknown, InStep}

// ByStep returns the stores, starting with those that are out of step. Stores with the same data are together.
func (s *Status) ByStep() []Standing {
	stores := slices.Clone(s.Stores)
	slices.SortFunc(stores, func(x, y Standing) int {
		if x.Step != y.Step {
			return slices.Index(stepOrder, x.Step) - slices.Index(stepOrder, y.Step)
		}
		return strings.Compare(x.Fingerprint+x.StoreID, y.Fingerprint+y.StoreID)
	})
	return stores
}

// StepSummary is a sentence such as "In step: 198 of 200 stores; 1 out of step; 1 unknown."
func (s *Status) StepSummary() string {
	text := fmt.Sprintf("In step: %s of %s", humanize.Comma(int64(s.Steps[InStep])), english.Plural(len(s.Stores), "store", ""))
	for _, step := range []string{OutOfStep, StepUnknown} {
		if s.Steps[step] > 0 {
			text += fmt.Sprintf("; %s %s", humanize.Comma(int64(s.Steps[step])), Convergence{Step: step}.StepWords())
		}
	}
	return text + "."
}

// RepairReceipt is the answer to a repair, as far as the store's last heartbeat tells. The store plans anew when it gets the order.
type RepairReceipt struct {
	StoreID string `json:"store_id"`
	Step    string `json:"step"`
	// Sent is false if the store's release cannot repair itself.
	Sent bool `json:"sent"`
	Remedy
	// Message says all of that in words.
	Message string `json:"message"`
}

// Repair has a store apply again what it takes to be in step. The context says who orders that, and why.
func (o *Office) Repair(ctx context.Context, id string) (*RepairReceipt, error) {
	store, err := StoreID(id)
	if err != nil {
		return nil, invalid("%v", err)
	}
	decision, err := decisionOf(ctx, repairOrder)
	if err != nil {
		return nil, err
	}
	status, err := o.Status(ctx, "")
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(status.Stores, func(s Standing) bool { return s.StoreID == store })
	if i < 0 {
		return nil, links.Refuse(links.ErrNotFound, "the fleet has no store %s", store)
	}
	standing := status.Stores[i]
	receipt := &RepairReceipt{StoreID: store, Step: standing.Step, Sent: standing.judges, Remedy: standing.Remedy}
	if receipt.Sent {
		given := order{Kind: repairOrder, Person: decision.Person, Reason: decision.Reason}
		if err := o.giveOrder(ctx, given, []string{store}); err != nil {
			return nil, err
		}
	} else {
		receipt.Fills, err = o.typesSentTo(ctx, store)
		if err != nil {
			return nil, err
		}
	}
	receipt.Message = describeRepair(standing, receipt)
	return receipt, nil
}

func describeRepair(store Standing, r *RepairReceipt) string {
	name := "store " + store.StoreID
	switch {
	case store.LastSeen.IsZero():
		return name + " has never been heard from; once it starts, it fetches all that the hub keeps for it"
	case !r.Sent:
		return fmt.Sprintf("the release of dimp in %s cannot repair itself; upgrade it, or send it a Kill And Fill of %s",
			name, english.WordSeries(r.Fills, "and"))
	case store.Link == linkSilent && len(r.Fills) == 0:
		return name + " is silent, and will be repaired when it is back"
	case r.Step == InStep:
		return name + " is in step, so there is nothing to repair"
	case len(r.Fills) == 0 && r.Bundles == 0:
		return name + " has the order, and will apply what it lacks"
	}
	var parts []string
	if r.Bundles > 0 {
		parts = append(parts, fmt.Sprintf("%s will fetch and apply %s", name, english.Plural(r.Bundles, "bundle", "")))
	}
	if len(r.Fills) > 0 {
		parts = append(parts, fmt.Sprintf("%s stays out of step, since %s", name, r.Advice()))
	}
	return strings.Join(parts, "; ")
}

// typesSentTo returns the types of all the bundles that have been published to a store.
func (o *Office) typesSentTo(ctx context.Context, store string) ([]string, error) {
	entries, err := o.readEntries(ctx, "fleet.bundle.*.*", time.Time{})
	var types []string
	for _, entry := range entries {
		if entry.isFor(store) {
			types = append(types, (&Delivery{Bundle: entry.Bundle}).types()...)
		}
	}
	if len(types) == 0 {
		types = []string{itemType}
	}
	slices.Sort(types)
	return slices.Compact(types), err
}
