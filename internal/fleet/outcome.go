package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/dimp/dimp/dimp"
)

// look brings a report up to date from the inbox and the import log, which are
// what a crash leaves right. It returns the import, if there is one.
func (a *Agent) look(ctx context.Context, d *Delivery) (*dimp.Result, error) {
	// The inbox first: a bundle leaves it only once the log has its import.
	_, gone := os.Lstat(filepath.Join(a.Inbox, d.Bundle.Name))
	i, err := a.Local.ImportOf(ctx, d.Bundle, d.Received)
	switch {
	case err != nil:
		return nil, err
	case d.Report.Outcome == Received && gone == nil:
	case i != nil && (i.Concluded || d.Report.Outcome == Received):
		d.Report = reportOf(i)
	case i == nil && d.Report.Outcome == Received:
		d.Report.Outcome = Pending // it never got there, or someone has taken it out
	case i == nil && d.Report.ImportID != 0:
		a.miss(ctx, d, "the store's database no longer has its import")
	}
	return i, nil
}

// reportOf leaves the advice out of its error, since that is for the store's own command line.
func reportOf(i *dimp.Result) Report {
	r := Report{Outcome: string(i.Status), ImportID: i.ID}
	if !i.Concluded {
		r.Outcome = string(dimp.Failed)
	}
	for _, f := range i.Files {
		if r.add(Counts{f.Read, f.Applied, f.Skipped, f.Rejected, f.RolledBack}); r.Error != "" || len(f.Errors) == 0 || f.Status != i.Status {
			continue
		} else if r.Error = f.Name + ": " + f.LastError().Text(); f.Status == dimp.Partial {
			r.Error = f.Name + ": " + f.Errors[0].Message
		}
	}
	if f := i.HoldReason(); f != nil && i.Status == dimp.Held {
		r.Error = f.Name + ": " + f.LastError().Text()
	}
	if len(i.Errors) > 0 {
		r.Error = i.Errors[0].Message
	}
	return r
}

// obey carries out the orders that can be, in their order.
func (a *Agent) obey(ctx context.Context) error {
	for _, o := range slices.Clone(a.ledger.Orders) {
		d, done := a.ledger.find(o.Bundle.ID), true
		if d != nil {
			var err error
			if done, err = a.carryOut(ctx, d, o); err != nil {
				return fmt.Errorf("%s %s: %w", o.Kind, d.Bundle.Name, err)
			}
		}
		if done {
			at := slices.IndexFunc(a.ledger.Orders, func(p order) bool { return p.Kind == o.Kind && p.Bundle.ID == o.Bundle.ID })
			a.ledger.Orders = slices.Delete(a.ledger.Orders, at, at+1)
		} else if o.Kind != Approve {
			break // its import is running, and later orders may build on this one
		}
	}
	return nil
}

// carryOut goes by how the import stands, so that doing it again after a crash does no more.
func (a *Agent) carryOut(ctx context.Context, d *Delivery, o order) (done bool, _ error) {
	i, err := a.look(ctx, d)
	if err != nil {
		return false, err
	}
	if isOpen(d.Report.Outcome) {
		if o.Kind == Approve || i != nil && !i.Concluded {
			return false, nil
		}
		if d.Report.Outcome == Received {
			if withdrawn, err := a.Local.Withdraw(d.Bundle.Name); !withdrawn || err != nil {
				return false, err
			}
		}
		if i, err = a.look(ctx, d); err != nil || i != nil && !i.Concluded { // it may have been imported just now
			return false, err
		} else if i == nil {
			d.Report = Report{Outcome: Recalled}
		}
	}
	kind := o.Kind
	switch {
	case i == nil, kind == Approve && !i.Has(dimp.Held):
		return true, nil
	case kind == Approve, kind == Undo && slices.ContainsFunc(i.Files, (*dimp.File).Stands):
	case i.Waits():
		kind = Discard
	default:
		return true, nil
	}
	a.doing(kind + " " + d.Bundle.Name)
	err = a.Local.Act(ctx, kind, i.ID, o.Force)
	if refusal, refused := errors.AsType[dimp.Refusal](err); refused {
		d.Refusal = fmt.Sprintf("%s was refused: %v", o.Kind, refusal)
	} else if d.Refusal = ""; err != nil {
		return false, err
	}
	a.Log.Info("order from head office", "order", o.Kind, "bundle", d.Bundle.Name, "import", i.ID, "refusal", d.Refusal)
	_, err = a.look(ctx, d)
	return err == nil, err
}
