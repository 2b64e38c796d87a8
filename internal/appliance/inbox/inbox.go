// Package inbox imports the bundles that arrive in a folder, and archives them.
//
// A bundle stays in the inbox until its import has ended and the archive has it.
// Importing one again applies what is missing or does nothing, so a crash needs no repair.
package inbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/retry"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/transfer"
)

// JobName is that of the job that runs the inbox.
const JobName = "import"

// UploadLifetime is how long the console keeps a bundle that was uploaded, and that nobody imports.
const UploadLifetime = 24 * time.Hour

// Config is an Inbox's settings and surroundings.
type Config struct {
	Dir, Archive string
	// Remote, if set, is a folder from which bundles are fetched, and Transfer says how.
	Remote   string
	Transfer transfer.Options
	// Trigger and Settle say when a file is finished, as in a transfer.Watcher.
	Trigger string
	Settle  time.Duration
	// Stall is how long a file that cannot be taken may lie unchanged before it is a problem.
	Stall time.Duration
	// Retention is how long archived bundles and rejects are kept. 0 is for ever.
	Retention time.Duration

	URL     string
	Pool    *pgxpool.Pool
	Options dimp.Options
	Bell    *alarm.Bell
	Log     *slog.Logger
	// Vouched, if set, names the files that are known to be whole, in the order in which they must be imported.
	Vouched func() ([]string, error)
}

// Inbox is a folder in which bundles arrive.
type Inbox struct {
	Config

	localWatcher, remoteWatcher *transfer.Watcher
	// incompleteRemote is the remote files that were no whole archives. They are not fetched again until they change.
	incompleteRemote map[string]transfer.Entry

	archiving sync.Mutex // held while the archive is changed
	claiming  sync.Mutex // guards claimed
	claimed   string     // the file that is being imported
}

// New returns an inbox, and creates its folders if they are missing.
func New(c Config) (*Inbox, error) {
	c.Options.Unattended = true
	in := &Inbox{Config: c, localWatcher: c.newWatcher(), remoteWatcher: c.newWatcher()}
	return in, errors.Join(files.MakeDir(c.Dir), files.MakeDir(c.Archive)) // report both, if both are wrong
}

func (c Config) newWatcher() *transfer.Watcher {
	return &transfer.Watcher{Extensions: bundleExtensions, Ignore: isPartial, Settle: c.Settle, Trigger: c.Trigger}
}

// A run waits for an upload that it finds in progress, since the next run may be a day away.
const (
	longestWait   = time.Hour        // it waits no longer than this
	longestSettle = 15 * time.Minute // and not at all if files take longer than this to settle
)

// tally counts a run's bundles by how their imports ended.
type tally map[dimp.Status]int

func (t tally) summary() string {
	if len(t) == 0 {
		return "nothing to import"
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprint(t[status], " ", status))
	}
	return "bundles: " + strings.Join(parts, ", ")
}

// Run imports all that is ready. A bundle that fails is no error of Run's, but a trouble of its job.
func (in *Inbox) Run(ctx context.Context) (summary string, _ error) {
	counts := tally{}
	began := time.Now()
	moreToPull := in.Remote != ""
	var lastPull time.Time
	var pullErr error // it must not keep the local bundles from being imported
	for {
		if moreToPull && time.Since(lastPull) >= in.Settle {
			moreToPull, pullErr = in.pull(ctx)
			lastPull = time.Now()
		}
		arriving, err := in.importReady(ctx, counts)
		if err != nil {
			return "", err
		}
		mayWait := in.Settle <= longestSettle && time.Since(began) <= longestWait
		if !mayWait || !arriving && !moreToPull {
			break
		}
		if err := retry.Wait(ctx, min(in.Settle/2, time.Second)); err != nil {
			return "", err
		}
	}
	if pullErr != nil {
		pullErr = fmt.Errorf("fetch from %s: %w", transfer.Redact(in.Remote), pullErr)
	}
	pruneErr := in.prune(ctx)
	return counts.summary(), errors.Join(pullErr, pruneErr)
}

// importReady imports what is ready now, and reports whether more is arriving.
func (in *Inbox) importReady(ctx context.Context, counts tally) (arriving bool, _ error) {
	if err := in.replay(ctx, counts); err != nil {
		return false, err
	}
	queue, err := in.Survey(ctx)
	if err != nil {
		return false, err
	}
	if err := in.continueWaiting(ctx, counts); err != nil {
		return false, err
	}
	for _, a := range queue {
		if a.State == Arriving {
			arriving = true
			continue
		}
		if a.State != Ready {
			in.logNotTaken("the inbox", a)
			continue
		}
		claimed := in.claim(a)
		if !claimed {
			arriving = true
			continue
		}
		if err := in.importClaimed(ctx, a, counts); err != nil {
			return false, err
		}
		if err := in.continueWaiting(ctx, counts); err != nil {
			return false, err
		}
	}
	return arriving, nil
}

// claim keeps a file from being withdrawn. It reports false if the file has changed or gone.
func (in *Inbox) claim(a Arrival) bool {
	in.claiming.Lock()
	defer in.claiming.Unlock()
	if !a.isUnchanged(filepath.Join(in.Dir, a.Name)) {
		return false
	}
	in.claimed = a.Name
	return true
}

func (in *Inbox) releaseClaim() {
	in.claiming.Lock()
	defer in.claiming.Unlock()
	in.claimed = ""
}

// Put adds a bundle, with its trigger if the inbox needs one.
func (in *Inbox) Put(name string, write func(io.Writer) error) error {
	if err := files.MakeDir(in.Dir); err != nil {
		return err
	}
	path := filepath.Join(in.Dir, name)
	if err := files.Write(path, write); err != nil || in.Trigger == "" {
		return err
	}
	return files.Write(path+"."+strings.TrimPrefix(in.Trigger, "."), func(io.Writer) error { return nil })
}

// Withdraw removes a file, and reports false if its import has begun.
func (in *Inbox) Withdraw(name string) (bool, error) {
	in.claiming.Lock()
	defer in.claiming.Unlock()
	if in.claimed == name {
		return false, nil
	}
	return true, files.Remove(filepath.Join(in.Dir, name))
}

// importClaimed imports and archives the file that has been claimed.
func (in *Inbox) importClaimed(ctx context.Context, a Arrival, counts tally) error {
	defer in.releaseClaim()
	if err := in.replay(ctx, counts); err != nil { // there may have been a restore during this run
		return err
	}
	result, err := dimp.Import(ctx, in.URL, filepath.Join(in.Dir, a.Name), in.Options)
	if err != nil {
		return fmt.Errorf("import %s: %w", a.Name, err)
	}
	in.record(ctx, result, counts)
	if result.Repeat && !result.Status.Done() {
		if err := in.reportRepeat(ctx, a, result); err != nil {
			return err
		}
	}
	return in.archive(ctx, a, result)
}

// continueWaiting goes on with the imports whose files waited for a hold that has now ended, the oldest first.
func (in *Inbox) continueWaiting(ctx context.Context, counts tally) error {
	ids, err := dimp.Unfinished(in.Options.DataDir)
	if err != nil || len(ids) == 0 {
		return err
	}
	// Imports that are still held are skipped, so that holds which nobody answers cost nothing.
	// If it is not known which those are, all are tried before the error is returned.
	stuck, stuckErr := importlog.Stuck(ctx, in.Pool)
	for _, id := range ids {
		if slices.Contains(stuck, id) {
			continue
		}
		result, err := dimp.Continue(ctx, in.URL, id, in.Options)
		if _, refused := errors.AsType[dimp.Refusal](err); refused {
			if err := in.reportStuck(ctx, id, err); err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return fmt.Errorf("go on with import %d: %w", id, err)
		}
		if !result.Repeat {
			in.record(ctx, result, counts)
			stuck = nil // it may have superseded a hold
		}
	}
	return stuckErr
}

// record logs and counts how an import has ended.
func (in *Inbox) record(ctx context.Context, result *dimp.Result, counts tally) {
	appliedBefore := result.Repeat && result.Status.Done()
	if result.Status != dimp.Processed && !appliedBefore {
		jobs.NoteTrouble(ctx, fmt.Sprintf("%s (import %d) is %s", result.Bundle, result.ID, result.Status))
	}
	log := in.Log.With("import", result.ID, "bundle", result.Bundle, "status", result.Status)
	if result.Repeat {
		counts["known already"]++
		log.Info("bundle known already, and not applied")
		return
	}
	counts[result.Status]++
	log.Info("import ended", "applied", result.Applied(), "not_applied", result.NotApplied())
	for _, warning := range result.Warnings {
		log.Warn("import warning", "message", warning.Message)
	}
}

// logNotTaken logs a file that cannot be taken. Once it has stalled, it is a problem instead.
func (in *Inbox) logNotTaken(where string, a Arrival) {
	if !a.Stalled {
		in.Log.Warn("file not taken", "file", a.Name, "in", where, "state", a.State)
	}
}
