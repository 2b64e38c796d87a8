package fleet

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/alarm"
)

// refreshReports refreshes the reports of the bundles in the inbox, and of those that have
// been imported. Someone in the store may approve or undo any import, but most likely one
// of the last. So the older ones are checked only if checkAllImports is set.
func (a *Agent) refreshReports(ctx context.Context, checkAllImports bool) error {
	const recentCount = 3
	for i, d := range a.ledger.Deliveries {
		recent := i >= len(a.ledger.Deliveries)-recentCount
		checkImport := d.Report.ImportID != 0 && (checkAllImports || recent)
		if d.Report.Outcome != Received && !checkImport {
			continue
		}
		if _, err := a.refreshReport(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// refreshReport brings a report up to date from the inbox and the import log, which
// are right even after a crash. It returns the bundle's import, if there is one.
func (a *Agent) refreshReport(ctx context.Context, d *Delivery) (*dimp.Result, error) {
	// The inbox is checked first, because a bundle leaves it only once the log has its import.
	inInbox := a.isInInbox(d.Bundle.Name)
	imported, err := a.Local.ImportOf(ctx, d.Bundle, d.Received)
	if err != nil {
		return nil, err
	}
	received := d.Report.Outcome == Received
	switch {
	case received && inInbox:
		// Nothing has changed.
	case imported != nil && (imported.Concluded || received):
		d.Report = reportOf(imported)
	case imported == nil && received:
		d.Report.Outcome = Pending // it never reached the inbox, or someone has taken it out
	case imported == nil && d.Report.ImportID != 0:
		a.markMissed(ctx, d, "the store's database no longer has its import")
	}
	return imported, nil
}

func reportOf(imported *dimp.Result) Report {
	report := Report{Outcome: string(imported.Status), ImportID: imported.ID, Error: mainError(imported)}
	if !imported.Concluded {
		report.Outcome = string(dimp.Failed)
	}
	for _, f := range imported.Files {
		report.add(Counts{Read: f.Read, Applied: f.Applied, Skipped: f.Skipped, Rejected: f.Rejected, RolledBack: f.RolledBack})
	}
	return report
}

// mainError returns the error that best explains an import's status, or "". It leaves out
// the advice on a failed or held file, which is meant for the store's own command line.
func mainError(imported *dimp.Result) string {
	if len(imported.Errors) > 0 {
		return imported.Errors[0].Message
	}
	if held := imported.HoldReason(); held != nil && imported.Status == dimp.Held {
		return held.Name + ": " + held.LastError().Text()
	}
	for _, f := range imported.Files {
		if len(f.Errors) == 0 || f.Status != imported.Status {
			continue
		}
		if f.Status == dimp.Partial {
			return f.Name + ": " + f.Errors[0].Message
		}
		return f.Name + ": " + f.LastError().Text()
	}
	return ""
}

// markMissed reports that the store will not have a bundle's data, and raises an alarm.
func (a *Agent) markMissed(ctx context.Context, d *Delivery, reason string) {
	d.Report = Report{Outcome: Missed, Error: reason + "; publish it again, or a Kill And Fill"}
	a.Local.Raise(ctx, alarm.Alarm{
		Kind:    "fleet_missed",
		Subject: fmt.Sprint(d.Bundle.ID, d.Due.UnixNano()),
		Message: fmt.Sprintf("this store has missed %s: %s; "+
			"its data may be wrong until head office publishes that again, or a Kill And Fill", d.Bundle.Name, reason),
	})
}

// sendReports sends the reports that the hub does not have yet.
func (a *Agent) sendReports(ctx context.Context) error {
	for _, d := range a.ledger.Deliveries {
		report := d.Report
		report.Error = truncate(cmp.Or(d.Refusal, report.Error))
		if report == d.Sent {
			continue
		}
		err := a.request(ctx, func(ctx context.Context) error { return a.sendReport(ctx, d, report) })
		if err != nil {
			return fmt.Errorf("report: %w", err)
		}
		d.Sent = report
	}
	return nil
}

// sendReport sends a report to head office and, if this store is a canary, its outcome to the other stores.
func (a *Agent) sendReport(ctx context.Context, d *Delivery, report Report) error {
	for _, trial := range d.Trials {
		if err := putJSON(ctx, a.conn, canarySubject(trial, a.StoreID), report.Outcome); err != nil {
			return err
		}
	}
	return putJSON(ctx, a.conn, "fleet.report."+d.Bundle.ID+"."+a.StoreID+"."+a.ledger.Salt, report)
}

func canarySubject(trial, store string) string { return "fleet.canary." + trial + "." + store }
