package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/files"
)

// fillInbox puts the pending bundles into the inbox in their order, and stops at the first
// that must wait. If that waits for a canary or for a file of its name, it says so.
func (a *Agent) fillInbox(ctx context.Context) (gate Why, _ error) {
	if a.ledger.isRepairing() {
		return Why{CauseRepair, "the store is applying earlier bundles again"}, nil
	}
	for _, d := range a.ledger.Deliveries {
		if d.Report.Outcome != Pending {
			continue
		}
		if time.Now().Before(d.Bundle.At) {
			break
		}
		waitingFor, err := a.checkCanaries(ctx, d)
		if err != nil {
			return Why{}, err
		}
		if waitingFor != "" {
			return Why{CauseCanary, waitingFor}, nil
		}
		if d.Report.Outcome == Withheld {
			continue
		}
		if !a.isDownloaded(d) {
			break
		}
		if a.isNameTaken(d.Bundle.Name) {
			d.Queued = true
			return Why{CauseNameTaken, fmt.Sprintf("waiting for another %s to leave the inbox", d.Bundle.Name)}, nil
		}
		err = a.putInInbox(d)
		if err != nil {
			err = fmt.Errorf("put %s into the inbox: %w", d.Bundle.Name, err)
		}
		d.Setback.note("inbox", err, a.Now())
		if err != nil {
			return Why{}, err
		}
	}
	return Why{}, nil
}

func (a *Agent) isInInbox(name string) bool {
	_, err := os.Lstat(filepath.Join(a.Inbox, name))
	return err == nil
}

// isNameTaken reports whether a bundle of a name is in the inbox, or has left it with no outcome known yet.
func (a *Agent) isNameTaken(name string) bool {
	return a.isInInbox(name) || slices.ContainsFunc(a.ledger.Deliveries, func(d *Delivery) bool {
		return d.Report.Outcome == Received && d.Bundle.Name == name
	})
}

// checkCanaries says which canary a bundle still waits for, if any. If a canary has
// finished with the bundle and has not processed it, the bundle becomes Withheld.
func (a *Agent) checkCanaries(ctx context.Context, d *Delivery) (waitingFor string, _ error) {
	if slices.Contains(d.Bundle.Canaries, a.StoreID) {
		return "", nil
	}
	for _, canary := range d.Bundle.Canaries {
		outcome, err := a.canaryOutcome(ctx, d.Trial, canary)
		if err != nil {
			return "", err
		}
		if outcome == string(dimp.Processed) {
			continue
		}
		undecided := isOpen(outcome) || outcome == string(dimp.Held) || outcome == string(dimp.Blocked)
		if !undecided || !time.Now().Before(d.Bundle.Expires) {
			d.Report = Report{Outcome: Withheld, Error: fmt.Sprintf("at the canary %s it is %s", canary, outcome)}
			return "", nil
		}
		waitingFor = fmt.Sprintf("waiting for the canary %s to process %s", canary, d.Bundle.Name)
	}
	return waitingFor, nil
}

// canaryOutcome returns what a canary has reported in a trial, or Pending if it has not reported.
func (a *Agent) canaryOutcome(ctx context.Context, trial, canary string) (string, error) {
	subject := canarySubject(trial, canary)
	if outcome, known := a.canaryOutcomes[subject]; known {
		return outcome, nil
	}
	last, err := a.getLast(ctx, reportStream, subject)
	if err != nil && !errors.Is(err, errAbsent) {
		return "", err
	}
	reported, _ := decodeFromStore[string](last)
	outcome := cmp.Or(reported, Pending)
	a.canaryOutcomes[subject] = outcome
	return outcome, nil
}

// putInInbox copies a download into the inbox.
func (a *Agent) putInInbox(d *Delivery) error {
	if filepath.Base(d.Bundle.Name) != d.Bundle.Name || !inbox.Takes(d.Bundle.Name) {
		d.markMissed("its name is not one that an inbox takes")
		d.Report = Report{Outcome: string(dimp.Failed), Error: d.MissedFor}
		return nil
	}
	download, err := os.Open(a.downloadPath(d))
	if err != nil {
		return err
	}
	defer download.Close()

	// The inbox takes the order of its files from the ledger, so that must be saved before the file appears.
	d.Report.Outcome = Received
	d.Received = time.Now()
	if err := a.saveLedger(); err != nil {
		d.Report.Outcome = Pending
		return err
	}
	err = files.Write(filepath.Join(a.Inbox, d.Bundle.Name), func(to io.Writer) error {
		return copyVerified(to, download, d.Bundle.SHA256)
	})
	if err != nil {
		d.Report.Outcome = Pending
		return err
	}
	a.Log.Info("bundle received from head office", "bundle", d.Bundle.Name)
	return nil
}

func (a *Agent) verifyDownload(d *Delivery) error {
	download, err := os.Open(a.downloadPath(d))
	if err != nil {
		return err
	}
	defer download.Close()
	return copyVerified(io.Discard, download, d.Bundle.SHA256)
}

// copyVerified copies a download. If its checksum is wrong, it removes the download and fails.
func copyVerified(to io.Writer, download *os.File, wantSHA256 string) error {
	sum := sha256.New()
	if _, err := io.Copy(to, io.TeeReader(download, sum)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) == wantSHA256 {
		return nil
	}
	removeErr := os.Remove(download.Name())
	return errors.Join(errors.New("its checksum is wrong, so it will be downloaded again"), removeErr)
}

// importRequest is the bundle for which an immediate import was asked, and its outcome at the time.
type importRequest struct{ bundleID, outcome string }

// importUrgent has the inbox imported now if a bundle cannot wait for the schedule.
// It asks once while that bundle is Pending, and once when it is Received.
func (a *Agent) importUrgent(ctx context.Context) error {
	for _, d := range a.ledger.Deliveries {
		if !isOpen(d.Report.Outcome) {
			delete(a.importRequests, importRequest{d.Bundle.ID, Pending})
			delete(a.importRequests, importRequest{d.Bundle.ID, Received})
			continue
		}
		request := importRequest{d.Bundle.ID, d.Report.Outcome}
		if a.importRequests[request] || !a.needsImportNow(d) {
			continue
		}
		if err := a.Local.ImportNow(ctx); err != nil {
			return err
		}
		a.importRequests[request] = true
	}
	return nil
}

func (a *Agent) needsImportNow(d *Delivery) bool {
	if d.Report.Outcome == Received {
		// A bundle that had to wait for a file of its name has missed the import that took that file.
		return d.Bundle.Now || d.Queued || a.ledger.RepairOrder != nil
	}
	if d.Report.Outcome != Pending || !d.Bundle.Now || time.Now().Before(d.Bundle.At) {
		return false
	}
	// It is urgent and due, but cannot get into the inbox until a file there has been imported.
	return slices.ContainsFunc(a.ledger.Deliveries, func(other *Delivery) bool {
		return other.Queued && other.Report.Outcome == Pending
	})
}
