package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const downloadExtension = ".part"

// downloadPath is where a bundle is kept from its first chunk until it goes into the inbox.
func (a *Agent) downloadPath(d *Delivery) string {
	return filepath.Join(a.Dir, digest(d.Bundle.ID)[:16]+downloadExtension)
}

func (a *Agent) isDownloaded(d *Delivery) bool {
	info, err := os.Stat(a.downloadPath(d))
	return err == nil && info.Size() >= d.Bundle.Size
}

// download fetches more of the first needed bundle that is incomplete, even if
// its time has not come. It reports whether it found one to work on.
func (a *Agent) download(ctx context.Context) (busy bool, _ error) {
	next := slices.IndexFunc(a.ledger.Deliveries, func(d *Delivery) bool {
		return a.ledger.needsContent(d) && !a.isDownloaded(d)
	})
	if next < 0 {
		return false, nil
	}
	d := a.ledger.Deliveries[next]
	err := a.appendChunks(ctx, d)
	// Until the bundle expires, a missing chunk means only that a replica of the hub lags.
	if errors.Is(err, errAbsent) && d.hasExpired() {
		if d.Report.Outcome != Pending {
			a.ledger.Repair = repair{} // none of it has been applied yet
			return true, nil
		}
		// The store may have got the bundle in another way, and imported it.
		imported, _ := a.refreshReport(ctx, d)
		if imported == nil || !imported.Concluded {
			d.markMissed("the hub's retention passed before the store could fetch it")
		}
		return true, nil
	}
	if err != nil {
		err = fmt.Errorf("download %s: %w", d.Bundle.Name, err)
	}
	if ctx.Err() == nil {
		d.Setback.note("download", err, a.Now())
	}
	return err == nil, err
}

// appendChunks goes on from the last whole chunk in the file. It returns after
// some seconds, so that orders and reports need not wait for a large bundle.
func (a *Agent) appendChunks(ctx context.Context, d *Delivery) error {
	file, err := os.OpenFile(a.downloadPath(d), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(5 * time.Second)
	for number := size / chunkSize; number*chunkSize < d.Bundle.Size && time.Now().Before(deadline); number++ {
		offset := number * chunkSize
		a.setActivity(fmt.Sprintf("downloading %s, %d%%", d.Bundle.Name, 100*offset/d.Bundle.Size))
		encrypted, err := a.getLast(ctx, contentStream, d.Content.chunkSubject(number))
		if err != nil {
			return err
		}
		chunk, err := d.Content.decrypt(number, encrypted.data)
		if err != nil {
			return err
		}
		if _, err := file.WriteAt(chunk, offset); err != nil {
			return err
		}
	}
	return nil
}

// removeSpentDownloads removes the downloads of bundles that are no longer needed.
func (a *Agent) removeSpentDownloads() error {
	entries, err := os.ReadDir(a.Dir)
	if err != nil {
		return err
	}
	var failures []error
	for _, entry := range entries {
		path := filepath.Join(a.Dir, entry.Name())
		if filepath.Ext(path) != downloadExtension {
			continue
		}
		needed := slices.ContainsFunc(a.ledger.Deliveries, func(d *Delivery) bool {
			return a.ledger.needsContent(d) && a.downloadPath(d) == path
		})
		if !needed {
			failures = append(failures, os.Remove(path))
		}
	}
	return errors.Join(failures...)
}
