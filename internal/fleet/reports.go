package fleet

import (
	"context"
	"fmt"

	"github.com/dimp/dimp/dimp"
)

// refreshReports refreshes the reports of the bundles in the inbox, and of those that have
// been imported. Someone in the store may approve or undo any import, but most likely one
// of the last. So the older ones are checked only if checkAllImports is set.
func (a *Agent) refreshReports(ctx context.Context, checkAllImports bool) error {
	const recentCount = 3
	for i, d := range a.ledger.Deliveries {
		recent := i >= len(a.ledger.Deliveries)-recentCount
		checkImport := d.Report.ImportID != 0 && (checkAllImports || recent || d.Lost)
		checkMissed := d.Report.Outcome == Missed && checkAllImports // someone may have imported it by hand
		if d.Report.Outcome != Received && !checkImport && !checkMissed {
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
	// A bundle that was refused unread is logged by its name alone, so a later such entry may be another bundle's.
	if imported != nil && imported.SHA256 == "" && !received && imported.ID != d.Report.ImportID {
		return nil, nil
	}
	switch {
	case received && inInbox:
		// Nothing has changed.
	case d.isLostIn(imported):
		d.Lost = true
		const why = "a restore has taken it away, and the store is bringing it back"
		d.setReport(Report{Outcome: Missed, ImportID: d.Report.ImportID, Error: why})
	case imported != nil && (imported.Concluded || received):
		d.noteImport(imported)
	case imported == nil && received:
		d.Report.Outcome = Pending // it never reached the inbox, or someone has taken it out
	case imported == nil && (d.Report.Outcome == string(dimp.Undone) || d.Report.Outcome == string(dimp.Discarded)):
		// A restore has taken only its entry in the log.
	case imported == nil && d.Report.ImportID != 0:
		d.markMissed("the store's database no longer has its import")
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
	report.Why = whyNotApplied(imported, report)
	return report
}

// mainError returns the error that best explains an import's status, or "". It leaves out
// the advice on a failed or held file, which is meant for the store's own command line.
func mainError(imported *dimp.Result) string {
	if held := imported.HoldReason(); held != nil && imported.Status == dimp.Held {
		return held.Name + ": " + held.LastError().Text()
	}
	if len(imported.Errors) > 0 {
		return imported.Errors[0].Text()
	}
	for _, f := range imported.Files {
		if len(f.Errors) == 0 || f.Status != imported.Status {
			continue
		}
		if f.Status == dimp.Partial {
			return f.Name + ": " + f.Errors[0].Text()
		}
		return f.Name + ": " + f.LastError().Text()
	}
	return ""
}

// markMissed reports that the store will not have a bundle's data.
func (d *Delivery) markMissed(reason string) {
	d.setReport(Report{Outcome: Missed, Error: reason + "; publish it again, or a Kill And Fill"})
	d.Misses++
	d.MissedFor = reason
}

// sendReports sends the reports that the hub does not have yet.
func (a *Agent) sendReports(ctx context.Context) error {
	for _, d := range a.ledger.Deliveries {
		report := d.FullReport()
		if report == d.Sent {
			continue
		}
		err := a.request(ctx, func(ctx context.Context) error { return a.sendReport(ctx, d, report) })
		if err != nil {
			return fmt.Errorf("report: %w", err)
		}
		d.Sent = report
		if !isOpen(report.Outcome) {
			notify(a.beatNow) // the end of an import may have opened or closed problems
		}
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
