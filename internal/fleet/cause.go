package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/dimp/dimp/dimp"
)

// The values of Why.Cause. Where an outcome is its own cause, as "held" is, the cause is that outcome.
const (
	// The bundle is not in the inbox yet.
	CauseNotDue       = "not_due"
	CauseDownloading  = "downloading"
	CauseFetchFailing = "fetch_failing"
	CauseNoHub        = "no_hub"
	CauseCanary       = "canary"
	CauseNameTaken    = "name_taken"
	CauseBehindBundle = "behind_bundle"
	CauseRepair       = "repair"

	// It is in the inbox.
	CauseSchedule      = "schedule"
	CauseNoSchedule    = "no_schedule"
	CauseJobDisabled   = "job_disabled"
	CauseImporting     = "importing"
	CauseImportFailing = "import_failing"

	CauseBehindHold = "behind_hold"
	CauseStoreError = "store_error"
	// CauseUnknown is head office's word for a cause that the store has not given.
	CauseUnknown = "unknown"
)

// Why says why a store has not applied a bundle, or not all of it.
type Why struct {
	// Cause is for programs, and Note for people.
	Cause string `json:"cause,omitempty"`
	Note  string `json:"note,omitempty"`
}

// isStuck reports whether a bundle that is on its way is unlikely to get further without a person's help.
func (w Why) isStuck() bool {
	return slices.Contains([]string{CauseFetchFailing, CauseNoSchedule, CauseJobDisabled, CauseImportFailing, CauseStoreError}, w.Cause)
}

// ImportJob is the state of the job that imports a store's inbox.
type ImportJob struct {
	Enabled bool
	// Running is also set if a run has been asked for, and is about to begin.
	Running bool
	// Failures counts the runs that have failed in a row, and LastError is the error of the latest.
	Failures  int
	LastError string
	// NextRun is in the store's time zone. It is zero if the job has no schedule.
	NextRun time.Time
}

// why says why the job has not imported a bundle that is in the inbox.
func (j ImportJob) why() Why {
	nextRun := j.NextRun.Format("15:04 MST on 2 Jan")
	switch {
	case !j.Enabled && !j.Running:
		return Why{CauseJobDisabled, "the store's import job is disabled"}
	case j.Failures > 0:
		note := "the store's import has failed " + english.Plural(j.Failures, "time", "")
		if !j.Running && !j.NextRun.IsZero() {
			note += ", and is tried again at " + nextRun
		}
		return Why{CauseImportFailing, note + ": " + j.LastError}
	case j.Running:
		return Why{CauseImporting, "the store is importing its inbox"}
	case j.NextRun.IsZero():
		return Why{CauseNoSchedule, "the store's import job has no schedule, so someone must start it"}
	}
	return Why{CauseSchedule, "it waits for the store's next import, at " + nextRun}
}

// explainWaits notes in each delivery what it waits for now. The first pending
// one waits for gate, if that is set. A storeErr keeps all from the inbox.
func (a *Agent) explainWaits(ctx context.Context, gate Why, storeErr error) {
	var importer Why
	if slices.ContainsFunc(a.ledger.Deliveries, (*Delivery).needsImportJob) {
		importer = a.askImportJob(ctx)
	}
	var firstPending *Delivery
	for _, d := range a.ledger.Deliveries {
		switch {
		case d.Report.Outcome == Pending:
			d.Wait = whyPending(d, firstPending, gate, storeErr)
			firstPending = cmp.Or(firstPending, d)
		case d.Report.Outcome == Received:
			d.Wait = importer
		case d.needsImportJob() && importer.isStuck():
			// It will not go on even when the hold has ended.
			d.Wait = Why{importer.Cause, d.Report.Note + "; and " + importer.Note}
		default:
			d.Wait = Why{}
		}
	}
}

func (d *Delivery) needsImportJob() bool {
	return d.Report.Outcome == Received || d.Report.Cause == CauseBehindHold
}

func (a *Agent) askImportJob(ctx context.Context) Why {
	job, err := a.Local.ImportJob(ctx)
	if err != nil {
		return Why{CauseStoreError, "the store's database cannot be used: " + err.Error()}
	}
	job.LastError = truncate(job.LastError)
	return job.why()
}

// whyPending says why a bundle is not in the inbox. Ahead is an earlier one that is not there either, or nil.
func whyPending(d, ahead *Delivery, gate Why, storeErr error) Why {
	switch {
	case d.Setback.Error != "":
		return Why{CauseFetchFailing, d.Setback.Error}
	case time.Now().Before(d.Bundle.At):
		return Why{CauseNotDue, "by the store's clock, its time has not come"}
	case ahead != nil:
		return Why{CauseBehindBundle, fmt.Sprintf("it waits behind %s, which is not in the inbox yet", ahead.Bundle.Name)}
	case storeErr != nil:
		return Why{CauseStoreError, "the store's work is held up: " + storeErr.Error()}
	case gate.Cause != "":
		return gate
	}
	return Why{CauseDownloading, "the store is downloading it"}
}

// whyNotApplied explains an import that has ended. It is empty if the import needs no explanation.
func whyNotApplied(imported *dimp.Result, report Report) Why {
	if report.Error == "" {
		return Why{}
	}
	held := imported.HoldReason()
	switch {
	case held != nil && imported.Status != dimp.Held:
		return Why{report.Outcome, fmt.Sprintf("%s; and %s is held: %s", report.Error, held.Name, held.LastError().Text())}
	case imported.Status == dimp.Blocked && imported.Waits():
		return Why{CauseBehindHold, report.Error}
	}
	return Why{report.Outcome, report.Error}
}
