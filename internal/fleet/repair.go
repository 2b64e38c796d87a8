package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/audit"
)

// A repair fetches bundles from the hub again, and applies them in order. Head office can order one.
// A store also starts one by itself, for what a restore has lost and its own archive could not bring back.

// repair is one that has begun.
type repair struct {
	Steps  []repairStep `json:"steps"`
	Person string       `json:"by"`
	Reason string       `json:"reason"`
}

func (l *ledger) hasLost() bool {
	return slices.ContainsFunc(l.Deliveries, func(d *Delivery) bool { return d.Lost })
}

// isRepairing reports whether new bundles must stay out of the inbox, so as not to pass older ones.
func (l *ledger) isRepairing() bool { return len(l.Repair.Steps) > 0 || l.hasLost() }

// needsContent reports whether the store must have a download of a bundle.
func (l *ledger) needsContent(d *Delivery) bool {
	isInRepair := slices.ContainsFunc(l.Repair.Steps, func(s repairStep) bool { return s.BundleID == d.Bundle.ID })
	return d.Report.Outcome == Pending || isInRepair
}

// advanceRepair begins a repair if one is called for, or takes its next step. It reports whether it has done either.
func (a *Agent) advanceRepair(ctx context.Context, gate Why) (advanced bool, _ error) {
	l := a.ledger
	if !l.isRepairing() && l.RepairOrder == nil {
		return false, nil
	}
	job, err := a.Local.ImportJob(ctx)
	if err != nil || !job.Enabled || job.Running {
		return false, err
	}
	facts, err := a.Local.Facts(ctx)
	if err != nil || facts.Busy {
		return false, err
	}
	if len(l.Repair.Steps) > 0 {
		return a.takeRepairStep(ctx)
	}
	if err := a.refreshReports(ctx, true); err != nil { // an import may have ended just now
		return false, err
	}
	if l.hasLost() {
		a.recoverLost(facts)
		return true, nil
	}
	s := l.sequence((*Delivery).isWanted)
	isOnItsWay := func(d *Delivery) bool {
		return d.Report.Outcome == Received || d.Report.Outcome == Pending && gate.Cause != CauseCanary
	}
	if l.RepairOrder == nil || slices.ContainsFunc(s.bundles, isOnItsWay) {
		return false, nil
	}
	// What waits for a canary keeps its place in the queue.
	s.bundles = slices.DeleteFunc(s.bundles, func(d *Delivery) bool { return d.Report.Outcome == Pending })
	steps, _ := s.planRepair(s.flaws(facts), facts.Edited)
	l.Repair = repair{Steps: steps, Person: l.RepairOrder.giver(), Reason: l.RepairOrder.Reason}
	l.RepairOrder = nil
	a.Log.Info("order from head office", "order", repairOrder, "bundles", len(steps), "by", l.Repair.Person)
	return true, nil
}

// recoverLost plans to bring back what the tills had before a restore, and nothing else.
func (a *Agent) recoverLost(facts Facts) {
	l := a.ledger
	s := l.sequence((*Delivery).stood)
	flaws := slices.DeleteFunc(s.flaws(facts), func(f flaw) bool { return !s.bundles[f.index].Lost })
	steps, _ := s.planRepair(flaws, nil)
	if slices.ContainsFunc(steps, func(step repairStep) bool { return l.find(step.BundleID).isUndoneInPart() }) {
		steps = nil // the bundle would bring that part back
	}
	l.Repair = repair{Steps: steps, Person: "the replay after a restore", Reason: "it was so before the restore"}
	for _, d := range l.Deliveries {
		if !d.Lost || l.needsContent(d) {
			continue
		}
		neverApplied := !d.stoodAtAll()
		d.Lost = false
		d.Parts = nil
		if neverApplied {
			d.setReport(Report{Outcome: Pending}) // it meets the guards again
		} else {
			d.markMissed("the store's database no longer has its import")
		}
	}
}

// takeRepairStep applies the next bundle. It waits until all are downloaded, so that
// the loss of the hub cannot leave the tills with an old fill and none of what followed.
func (a *Agent) takeRepairStep(ctx context.Context) (taken bool, _ error) {
	r := &a.ledger.Repair
	for _, step := range r.Steps {
		if !a.isDownloaded(a.ledger.find(step.BundleID)) {
			return false, nil
		}
	}
	step := r.Steps[0]
	d := a.ledger.find(step.BundleID)
	isWithdrawn := d.Wish == Undo || d.Wish != deliver && d.Wish != "" && !d.stoodAtAll()
	if isWithdrawn && !d.Lost { // since the repair began
		r.Steps = r.Steps[1:]
		return true, nil
	}
	if err := a.verifyDownload(d); err != nil {
		return false, fmt.Errorf("repair with %s: %w", d.Bundle.Name, err)
	}
	a.setActivity("repairing with " + d.Bundle.Name)
	decided := audit.Because(audit.By(ctx, r.Person), r.Reason)
	imported, err := a.Local.Reapply(decided, a.downloadPath(d), d.Bundle.Name, step.Approved, step.Dropped)
	if err != nil {
		return false, fmt.Errorf("repair with %s: %w", d.Bundle.Name, err)
	}
	d.noteImport(imported)
	d.CameAfter = ""
	d.clearRefusal()
	r.Steps = r.Steps[1:]
	if imported.Has(dimp.Held) {
		// The tills get back what they had, but nothing new passes the hold.
		r.Steps = slices.DeleteFunc(r.Steps, func(s repairStep) bool { return !a.ledger.find(s.BundleID).stoodAtAll() })
	}
	return true, a.saveLedger()
}

// recheckCanaries notes which withheld bundles their canaries have processed since, as they may in a repair.
func (a *Agent) recheckCanaries(ctx context.Context) error {
	for _, d := range a.ledger.Deliveries {
		if d.Report.Outcome != Withheld || d.PassedCanaries || d.hasExpired() {
			continue
		}
		passed := true
		for _, canary := range d.Bundle.Canaries {
			outcome, err := a.canaryOutcome(ctx, d.Trial, canary)
			if err != nil {
				return err
			}
			passed = passed && outcome == string(dimp.Processed)
		}
		d.PassedCanaries = passed
	}
	return nil
}
