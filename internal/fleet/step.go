package fleet

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/retry"
)

// A store is in step if it has applied, in order, all that was addressed to it since the last
// Kill And Fill of each type, and nobody has edited it. The store judges that itself, from
// its ledger and its log, and says so in each heartbeat.

// The values of Convergence.Step.
const (
	InStep      = "in_step"
	OutOfStep   = "out_of_step"
	StepUnknown = "unknown"
)

// Convergence says whether a store is in step, and what its data is.
type Convergence struct {
	// Step is unknown if the store is silent, cannot read its database, or has a release that cannot tell.
	Step string `json:"step"`
	// Lacking has the first of LackCount lacks.
	Lacking   []Lack `json:"lacking,omitempty"`
	LackCount int    `json:"lack_count,omitempty"`
	Remedy    Remedy `json:"remedy,omitzero"`
	// Repairing is set from when the store has the order to repair, until it has finished.
	Repairing bool `json:"repairing,omitempty"`
	// Fingerprints has a digest for each type. It is empty while the store is working them out.
	Fingerprints map[string]string `json:"fingerprints,omitempty"`
}

// Lack is one thing that keeps a store from being in step.
type Lack struct {
	// Bundle is empty for an edit.
	Bundle string   `json:"bundle,omitempty"`
	Types  []string `json:"types"`
	// Reason is an outcome, or one of out_of_order, not_undone, overwritten and edited.
	Reason string `json:"reason"`
}

func (l Lack) String() string {
	what := fmt.Sprintf("%s (%s)", l.Bundle, strings.Join(l.Types, ", "))
	switch l.Reason {
	case Edited:
		return "its data has been edited by hand"
	case OutOfOrder:
		return what + " was applied out of order"
	case NotUndone:
		return what + " has not been undone"
	case Overwritten:
		return what + " was replaced by a Kill And Fill from elsewhere"
	}
	return what + " is " + l.Reason
}

// Facts are what a store's database says of its data as a whole.
type Facts struct {
	// Version changes whenever the data is known to have changed.
	Version string
	// Edited has the types that may have been edited by hand.
	Edited []string
	// Fills has the latest standing Kill And Fill of each type, wherever it came from.
	Fills map[string]Fill
	// Incomplete has the imports of which some records are still lacking.
	Incomplete []int32
	// Busy is set while an import, a restore or the replay after one is under way.
	Busy bool
}

// Fill is an applied Kill And Fill, with the SHA-256 of its bundle.
type Fill struct {
	SHA256 string
	Commit int64
}

// judge returns how the store stands, with no fingerprints.
func (l *ledger) judge(facts Facts) Convergence {
	s := l.sequence((*Delivery).isWanted)
	flaws := s.flaws(facts)
	c := Convergence{Step: InStep, Repairing: l.isRepairing() || l.RepairOrder != nil}
	_, c.Remedy = s.planRepair(flaws, facts.Edited)
	c.Remedy.Undecided = truncate(c.Remedy.Undecided)
	if len(facts.Edited) > 0 {
		c.Lacking = append(c.Lacking, Lack{Types: facts.Edited, Reason: Edited})
	}
	slices.SortStableFunc(flaws, func(x, y flaw) int { return x.index - y.index })
	for _, f := range flaws {
		name := s.bundles[f.index].Bundle.Name
		i := slices.IndexFunc(c.Lacking, func(l Lack) bool { return l.Bundle == name && l.Reason == f.reason })
		if i < 0 {
			c.Lacking = append(c.Lacking, Lack{Bundle: name, Types: []string{f.typ}, Reason: f.reason})
		} else if !slices.Contains(c.Lacking[i].Types, f.typ) {
			c.Lacking[i].Types = append(c.Lacking[i].Types, f.typ)
		}
	}
	c.LackCount = len(c.Lacking)
	if c.LackCount > 0 {
		c.Step = OutOfStep
	}
	const roomForLacks = 700 // the rest of a heartbeat is for the fingerprints and the problems
	for encodedSize(c.Lacking) > roomForLacks {
		c.Lacking = c.Lacking[:min(len(c.Lacking)-1, 10)]
	}
	return c
}

// judgement is a Convergence, with the version of the data that it is about.
type judgement struct {
	Convergence
	version string
}

// updateJudgement works out what the next heartbeats say. The ledger has been brought
// up to date with a version of the data, unless storeErr is set.
func (a *Agent) updateJudgement(facts Facts, storeErr error) {
	next := &judgement{Convergence: a.ledger.judge(facts), version: facts.Version}
	mayKnowTooLittle := storeErr != nil || !a.hasReadOrders || a.ledger.hasPassedOverOrder()
	if facts.Version == "" || next.Step == InStep && mayKnowTooLittle {
		next.Convergence = Convergence{Step: StepUnknown}
	}
	previous := a.judgement.Swap(next)
	if !reflect.DeepEqual(previous, next) {
		notify(a.beatNow)
		notify(a.judged)
	}
}

// fingerprints are those of one version of the data.
type fingerprints struct {
	version string
	byType  map[string]string
}

// keepFingerprints works the fingerprints out whenever the data has changed, until ctx ends.
func (a *Agent) keepFingerprints(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.judged:
		case <-time.After(a.Heartbeat):
		}
		version := a.judgement.Load().version
		if version == "" || version == a.fingerprints.Load().version {
			continue
		}
		began := time.Now()
		byType, err := a.Local.Fingerprints(ctx)
		if err != nil {
			continue // a database that is down has its own alarm
		}
		facts, err := a.Local.Facts(ctx)
		if err == nil && facts.Version == version {
			a.fingerprints.Store(&fingerprints{version: version, byType: byType})
			notify(a.beatNow)
		}
		// With deltas all day, this must not keep the database busy.
		_ = retry.Wait(ctx, 4*time.Since(began)) // the loop sees the end of ctx
	}
}

// convergence returns what a heartbeat says of the store's data.
func (a *Agent) convergence() Convergence {
	judged := a.judgement.Load()
	c := judged.Convergence
	if known := a.fingerprints.Load(); known.version == judged.version {
		c.Fingerprints = known.byType
	}
	return c
}

// hasPassedOverOrder reports whether an unreadable order may have asked for data that no fill has replaced since.
func (l *ledger) hasPassedOverOrder() bool {
	if len(l.Unreadable) == 0 {
		return false
	}
	last := l.Unreadable[len(l.Unreadable)-1]
	return !l.isReplaced(&Delivery{Due: last.Time, Bundle: Bundle{Types: []string{itemType}}})
}
