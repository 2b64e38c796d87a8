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
	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/files"
)

func (a *Agent) partOf(d *Delivery) string {
	return filepath.Join(a.Dir, digest(d.Bundle.ID)[:16]+".part")
}

func (a *Agent) hasWhole(d *Delivery) bool {
	info, err := os.Stat(a.partOf(d))
	return err == nil && info.Size() >= d.Bundle.Size
}

// download fetches some more of the first bundle that is not whole, also ahead of
// its turn. It returns after some seconds, so that orders and reports need not wait.
func (a *Agent) download(ctx context.Context) (busy bool, _ error) {
	at := slices.IndexFunc(a.ledger.Deliveries, func(d *Delivery) bool { return d.Report.Outcome == Pending && !a.hasWhole(d) })
	if at < 0 {
		return false, nil
	}
	d := a.ledger.Deliveries[at]
	part, err := os.OpenFile(a.partOf(d), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return false, err
	}
	defer part.Close()
	have, err := part.Seek(0, io.SeekEnd)
	for n, began := have/chunkSize, time.Now(); err == nil && n*chunkSize < d.Bundle.Size && time.Since(began) < 5*time.Second; n++ {
		a.doing(fmt.Sprintf("downloading %s, %d%%", d.Bundle.Name, 100*n*chunkSize/d.Bundle.Size))
		var plain []byte
		if plain, err = a.chunk(ctx, d.Content, n); err == nil {
			_, err = part.WriteAt(plain, n*chunkSize)
		}
	}
	// Before it expires, a copy that lacks it is one that lags.
	if errors.Is(err, errAbsent) && time.Now().After(d.Bundle.Expires) {
		if i, _ := a.look(ctx, d); i == nil || !i.Concluded { // unless it came another way
			a.miss(ctx, d, "the hub's retention passed before the store could fetch it")
		}
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("download %s: %w", d.Bundle.Name, err)
	}
	return true, nil
}

func (a *Agent) chunk(ctx context.Context, c content, n int64) ([]byte, error) {
	subject, seal, nonce, err := c.chunk(n)
	if err != nil {
		return nil, err
	}
	sealed, err := a.get(ctx, contentStream, subject)
	if err != nil {
		return nil, err
	}
	return seal.Open(sealed.data[:0], nonce, sealed.data, nil)
}

func (a *Agent) miss(ctx context.Context, d *Delivery, why string) {
	d.Report = Report{Outcome: Missed, Error: why + "; publish it again, or a Kill And Fill"}
	a.Local.Raise(ctx, alarm.Alarm{Kind: "fleet_missed", Subject: fmt.Sprint(d.Bundle.ID, d.Due.UnixNano()),
		Message: fmt.Sprintf("this store has missed %s: %s; its data may be wrong until head office publishes that again, or a Kill And Fill", d.Bundle.Name, why)})
}

// hand puts the bundles whose turn it is into the inbox, and says what the next waits for.
func (a *Agent) hand(ctx context.Context) (waiting string, err error) {
	for _, d := range a.ledger.Deliveries {
		if d.Report.Outcome != Pending {
			continue
		} else if time.Now().Before(d.Bundle.At) {
			break
		} else if waiting, err = a.awaitCanaries(ctx, d); waiting != "" || err != nil {
			return waiting, err
		} else if d.Report.Outcome != Pending {
			continue
		} else if !a.hasWhole(d) {
			break
		}
		_, free := os.Lstat(filepath.Join(a.Inbox, d.Bundle.Name))
		if free == nil || slices.ContainsFunc(a.ledger.Deliveries, func(e *Delivery) bool { return e.Report.Outcome == Received && e.Bundle.Name == d.Bundle.Name }) {
			d.Queued = true
			return fmt.Sprintf("waiting for another %s to leave the inbox", d.Bundle.Name), nil
		} else if err := a.place(d); err != nil {
			return "", fmt.Errorf("put %s into the inbox: %w", d.Bundle.Name, err)
		}
	}
	return "", nil
}

// awaitCanaries withholds a bundle that a canary has ended in another way than processed.
func (a *Agent) awaitCanaries(ctx context.Context, d *Delivery) (waiting string, _ error) {
	if slices.Contains(d.Bundle.Canaries, a.StoreID) {
		return "", nil
	}
	for _, canary := range d.Bundle.Canaries {
		subject := "fleet.canary." + d.Trial + "." + canary
		outcome, known := a.verdicts[subject]
		if !known {
			s, err := a.get(ctx, reportStream, subject)
			if err != nil && !errors.Is(err, errAbsent) {
				return "", err
			}
			said, _ := says[string](s)
			outcome = cmp.Or(said, Pending)
			a.verdicts[subject] = outcome
		}
		switch {
		case outcome == string(dimp.Processed):
		case (isOpen(outcome) || outcome == string(dimp.Held) || outcome == string(dimp.Blocked)) && time.Now().Before(d.Bundle.Expires):
			waiting = fmt.Sprintf("waiting for the canary %s to process %s", canary, d.Bundle.Name)
		default:
			d.Report = Report{Outcome: Withheld, Error: fmt.Sprintf("at the canary %s it is %s", canary, outcome)}
			return "", nil
		}
	}
	return waiting, nil
}

// place notes a bundle as received first, so that the inbox knows its turn when it sees it.
func (a *Agent) place(d *Delivery) error {
	if filepath.Base(d.Bundle.Name) != d.Bundle.Name || !inbox.Takes(d.Bundle.Name) {
		d.Report = Report{Outcome: string(dimp.Failed), Error: "its name is not one that an inbox takes"}
		return nil
	}
	part, err := os.Open(a.partOf(d))
	if err != nil {
		return err
	}
	defer part.Close()
	d.Report.Outcome, d.Received = Received, time.Now()
	if err = a.save(); err == nil {
		err = files.Write(filepath.Join(a.Inbox, d.Bundle.Name), func(to io.Writer) error {
			sum := sha256.New()
			if _, err := io.Copy(to, io.TeeReader(part, sum)); err != nil || hex.EncodeToString(sum.Sum(nil)) == d.Bundle.SHA256 {
				return err
			}
			return errors.Join(errors.New("its checksum is wrong, so it will be downloaded again"), os.Remove(part.Name()))
		})
	}
	if err != nil {
		d.Report.Outcome = Pending
		return err
	}
	a.Log.Info("bundle received from head office", "bundle", d.Bundle.Name)
	return nil
}
