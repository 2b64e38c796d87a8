package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/problems"
)

// The kinds of problem that a store's agent opens. Each is also the kind of an alarm.
const (
	problemMissed      = "fleet_missed"
	problemOutOfOrder  = "fleet_order"
	problemInterrupted = "fleet_interrupted"
	problemFetch       = "fleet_fetch"
	problemRefused     = "fleet_refused"
	problemUnreadable  = "fleet_unreadable"
)

const (
	// outagePatience is how long the agent's work may be held up before that is a problem.
	outagePatience = time.Hour
	// fetchPatience is how long a bundle may fail to get into the inbox before that is a problem.
	fetchPatience = 10 * time.Minute
	// registerTimeout keeps a database that hangs from stopping downloads and heartbeats.
	registerTimeout = 5 * time.Second
)

// updateProblems makes the store's register agree with the ledger. The problems are worked out anew each
// time, so neither a crash nor a restore loses one. Unless rewriteAll is set, only changes are written.
func (a *Agent) updateProblems(ctx context.Context, rewriteAll bool) {
	ctx, cancel := context.WithTimeout(ctx, registerTimeout)
	defer cancel()
	for kind, found := range a.ledger.findProblems(a.Now()) {
		registered, known := a.registered[kind]
		changed := !slices.Equal(registered, found)
		if known && !changed && !rewriteAll {
			continue
		}
		if err := a.Local.ReplaceProblems(ctx, kind, found); err != nil {
			return // the next pass tries again, and a database that is down has an alarm of its own
		}
		a.registered[kind] = found
		if changed {
			notify(a.beatNow)
		}
	}
}

// findProblems returns the problems of each kind. A kind that has none is there too.
func (l *ledger) findProblems(now time.Time) map[string][]problems.Problem {
	found := map[string][]problems.Problem{
		problemMissed: nil, problemOutOfOrder: nil, problemInterrupted: nil, problemFetch: nil, problemRefused: nil, problemUnreadable: nil,
	}
	add := func(p problems.Problem) {
		p.Page = "/links/fleet"
		found[p.Kind] = append(found[p.Kind], p)
	}
	for _, d := range l.Deliveries {
		if l.isMissing(d) {
			add(missedProblem(d))
		}
		if l.isOutOfOrder(d) {
			add(outOfOrderProblem(d))
		}
		if d.Report.Outcome == Pending && d.Setback.hasLasted(fetchPatience, now) {
			add(fetchProblem(d))
		}
		if l.isRefused(d) {
			add(refusedProblem(d))
		}
	}
	for _, o := range l.Unreadable {
		add(unreadableProblem(o))
	}
	if l.Outage.hasLasted(outagePatience, now) {
		add(interruptedProblem(l.Outage))
	}
	return found
}

// isMissing reports whether the store has missed a bundle, and has not got its data since.
func (l *ledger) isMissing(d *Delivery) bool {
	// Publishing it again is not enough. Once it is imported, the import's own problems take over.
	wasMissed := d.Report.Outcome == Missed || d.Misses > 0
	return wasMissed && d.Report.ImportID == 0 && d.Report.Outcome != Recalled && !l.isReplaced(d)
}

// isOutOfOrder reports whether a bundle has put older data over that of a later one, or is about to.
func (l *ledger) isOutOfOrder(d *Delivery) bool {
	if d.CameAfter == "" {
		return false
	}
	if isOpen(d.Report.Outcome) {
		return true
	}
	stands := d.Report.Applied > 0 && d.Report.Outcome != string(dimp.Undone)
	return stands && !l.isReplaced(d)
}

// isRefused reports whether the tills are still not as an order that was refused would have them.
func (l *ledger) isRefused(d *Delivery) bool { return d.RefusedOrder != "" && !l.isReplaced(d) }

// isReplaced reports whether later Kill And Fills have replaced every type of a bundle. That
// cannot be known of a bundle from an older release of head office, which names no types.
func (l *ledger) isReplaced(d *Delivery) bool {
	var filled []string
	for _, other := range l.Deliveries {
		isLater := other.Due.After(d.Due) && other.Report.ImportID > d.Report.ImportID
		if isLater && dimp.Status(other.Report.Outcome).Done() {
			filled = append(filled, other.Bundle.Fills...)
		}
	}
	isLeft := func(typ string) bool { return !slices.Contains(filled, typ) }
	return len(d.Bundle.Types) > 0 && !slices.ContainsFunc(d.Bundle.Types, isLeft)
}

func missedProblem(d *Delivery) problems.Problem {
	p := problems.Problem{
		Kind:    problemMissed,
		Subject: d.Bundle.ID,
		Extent:  int64(d.Misses),
		Message: fmt.Sprintf("this store has missed %s, so the tills may lack its data", d.Bundle.Name),
		Advice:  "have head office publish it again, or a Kill And Fill",
	}
	if d.MissedFor != "" {
		p.Message += ": " + d.MissedFor
	}
	if isOpen(d.Report.Outcome) {
		p.Advice = "head office has published it again, so see that it is imported"
	}
	return p
}

func outOfOrderProblem(d *Delivery) problems.Problem {
	return problems.Problem{
		Kind:     problemOutOfOrder,
		Subject:  d.Bundle.ID,
		ImportID: d.Report.ImportID,
		Message: fmt.Sprintf("%s was published before %s, but has come after it, so the tills may get older data",
			d.Bundle.Name, d.CameAfter),
		Advice: "check what it changes, or have head office publish a Kill And Fill",
	}
}

func fetchProblem(d *Delivery) problems.Problem {
	return problems.Problem{
		Kind:    problemFetch,
		Subject: d.Bundle.ID,
		Reminds: true,
		Message: fmt.Sprintf("the tills lack %s, and later bundles wait behind it: %s", d.Bundle.Name, d.Setback.Error),
		Advice:  "check the store's disk and its link to the hub, or have head office recall the bundle",
	}
}

func refusedProblem(d *Delivery) problems.Problem {
	return problems.Problem{
		Kind:     problemRefused,
		Subject:  d.Bundle.ID + " " + d.RefusedOrder,
		ImportID: d.Report.ImportID,
		Message:  fmt.Sprintf("head office's order about %s has not changed the tills: %s", d.Bundle.Name, d.Refusal),
		Advice:   "clear the cause and have head office give the order again, or have it publish a Kill And Fill",
	}
}

func unreadableProblem(o unreadableOrder) problems.Problem {
	return problems.Problem{
		Kind:    problemUnreadable,
		Subject: fmt.Sprint(o.Time.UnixNano()),
		Message: fmt.Sprintf("this store cannot read head office's order of %s, so the tills may lack what it asks for: %s",
			o.Time.UTC().Format("2 Jan 2006, 15:04 MST"), o.Error),
		Advice: "bring dimp in this store up to head office's release, and have the order given again",
	}
}

func interruptedProblem(outage setback) problems.Problem {
	return problems.Problem{
		Kind:    problemInterrupted,
		Reminds: true,
		Message: "for over an hour, bundles from head office have been held up: " + outage.Error,
		Advice:  "check the hub and the store's link to it; the store catches up by itself",
	}
}

// setback is a step that goes on failing. The zero value is none.
type setback struct {
	Step  string    `json:"step,omitempty"`
	Error string    `json:"error"`
	Since time.Time `json:"since"`
}

// note records how a step has gone. Only a success of the step that has failed ends the setback.
func (s *setback) note(step string, err error, now time.Time) {
	if err != nil {
		*s = setback{Step: step, Error: truncate(err.Error()), Since: cmp.Or(s.Since, now)}
	} else if s.Step == step {
		*s = setback{}
	}
}

func (s setback) hasLasted(patience time.Duration, now time.Time) bool {
	return s.Error != "" && now.Sub(s.Since) > patience
}
