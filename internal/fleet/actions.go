package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/fault"
)

// carryOutOrders carries out the recalls, approvals, discards and undos that can be, the oldest first.
func (a *Agent) carryOutOrders(ctx context.Context) error {
	for _, o := range slices.Clone(a.ledger.Orders) {
		d := a.ledger.find(o.Bundle.ID)
		if d == nil {
			a.ledger.removeOrder(o)
			continue
		}
		done, err := a.carryOut(ctx, d, o)
		if err != nil {
			return fmt.Errorf("%s %s: %w", o.Kind, d.Bundle.Name, err)
		}
		if done {
			a.ledger.removeOrder(o)
		} else if o.Kind != Approve {
			break // its bundle's import is running, and later orders may build on this one
		}
	}
	return nil
}

// carryOut reports whether an order is done with, or must be tried again. It acts on
// the import as that stands now, so repeating it after a crash does no harm.
func (a *Agent) carryOut(ctx context.Context, d *Delivery, o order) (done bool, _ error) {
	imported, err := a.refreshReport(ctx, d)
	if err != nil {
		return false, err
	}
	if d.Lost {
		return false, nil // it is carried out once the bundle is back
	}
	if isOpen(d.Report.Outcome) {
		if o.Kind == Approve || isUnfinished(imported) {
			return false, nil
		}
		withdrawn, err := a.withdraw(d)
		if err != nil || !withdrawn {
			return false, err
		}
		imported, err = a.refreshReport(ctx, d) // it may have been imported just now
		if err != nil || isUnfinished(imported) {
			return false, err
		}
		if imported == nil {
			d.setReport(Report{Outcome: Recalled, Why: Why{Recalled, o.describeRecall()}})
			a.Log.Info("order from head office", "order", o.Kind, "bundle", d.Bundle.Name, "by", o.Person)
		}
	}
	action := actionFor(o.Kind, imported)
	if action == "" {
		return true, nil
	}
	if err := a.act(ctx, d, o, action, imported.ID); err != nil {
		return false, err
	}
	return true, nil
}

func isUnfinished(imported *dimp.Result) bool { return imported != nil && !imported.Concluded }

// withdraw takes a bundle out of the inbox if it is there. It returns false if its import has begun.
func (a *Agent) withdraw(d *Delivery) (bool, error) {
	if d.Report.Outcome != Received {
		return true, nil
	}
	return a.Local.Withdraw(d.Bundle.Name)
}

// actionFor returns what a kind of order means for an import: Approve, Undo, Discard, or "" for nothing.
func actionFor(kind string, imported *dimp.Result) string {
	switch {
	case imported == nil:
		return ""
	case kind == Approve && imported.Has(dimp.Held):
		return Approve
	case kind == Undo && slices.ContainsFunc(imported.Files, (*dimp.File).Stands):
		return Undo
	case kind != Approve && imported.Waits():
		return Discard
	}
	return ""
}

// act has the store act on an import. If the store refuses, that goes into the report and is no error.
// Any other failure goes into the report too, until the order succeeds.
func (a *Agent) act(ctx context.Context, d *Delivery, o order, action string, importID int32) error {
	a.setActivity(action + " " + d.Bundle.Name)
	actErr := a.Local.Act(audit.Because(audit.By(ctx, o.giver()), o.Reason), action, importID, o.Force)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	_, refreshErr := a.refreshReport(ctx, d)
	d.clearRefusal()
	if actErr != nil {
		text, _ := fault.Split(actErr) // the advice is for the store's own command line
		d.RefusedOrder = o.Kind
		if _, refused := errors.AsType[dimp.Refusal](actErr); !refused {
			d.Refusal = fmt.Sprintf("%s has failed, and will be tried again: %s", o.Kind, text)
			return actErr
		}
		d.Refusal = fmt.Sprintf("%s was refused: %s", o.Kind, text)
	}
	a.Log.Info("order from head office", "order", o.Kind, "bundle", d.Bundle.Name, "import", importID, "by", o.Person, "refusal", d.Refusal)
	return refreshErr
}

// giver names who gave an order, for the store's record.
func (o order) giver() string {
	if o.Person == "" {
		return "head office"
	}
	return o.Person + " at head office"
}

// describeRecall says who has withdrawn a bundle and why. There is no import whose record could.
func (o order) describeRecall() string {
	if o.Reason == "" {
		return "recalled by " + o.giver()
	}
	return fmt.Sprintf("recalled by %s: %s", o.giver(), o.Reason)
}
