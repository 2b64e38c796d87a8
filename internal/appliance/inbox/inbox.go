// Package inbox imports the bundles that arrive in a folder, and archives them.
//
// A bundle stays in the inbox until its import has ended and the archive has it.
// Importing one again applies what is missing or does nothing, so a crash needs no repair.
package inbox

import (
	"context"
	"errors"
	"fmt"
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
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/transfer"
)

// JobName is that of the job that runs the inbox.
const JobName = "import"

// Config is an Inbox's settings and surroundings.
type Config struct {
	Dir, Archive, Remote, Trigger string
	Settle, Stall, Retention      time.Duration
	Transfer                      transfer.Options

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

	archiving        sync.Mutex
	mutex            sync.Mutex
	seen, seenRemote sightings
	broken           map[string]transfer.Entry // remote files that were fetched in vain
	taking           string                    // the file that is being imported
}

// New creates the folders if they are missing.
func New(c Config) (*Inbox, error) {
	c.Options.Unattended = true
	return &Inbox{Config: c, seen: sightings{}, seenRemote: sightings{}, broken: map[string]transfer.Entry{}},
		errors.Join(files.MakeDir(c.Dir), files.MakeDir(c.Archive))
}

// A run waits this long at most for an upload that it finds in progress, since
// the next run may be a day away.
const longestSettle, longestWait = 15 * time.Minute, time.Hour

// Run imports all that is ready. A bundle that fails is no error of Run's.
func (in *Inbox) Run(ctx context.Context) (summary string, _ error) {
	counts := map[dimp.Status]int{}
	var unreachable error
	for began, pulled, remote := time.Now(), (time.Time{}), in.Remote != ""; ; {
		if remote && time.Since(pulled) >= in.Settle {
			remote, unreachable = in.pull(ctx)
			pulled = time.Now()
		}
		arriving, err := in.drain(ctx, counts)
		if err != nil {
			return "", err
		}
		if !arriving && !remote || in.Settle > longestSettle || time.Since(began) > longestWait {
			break
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(min(in.Settle/2, time.Second)):
		}
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[status], " ", status))
	}
	if summary = "nothing to import"; parts != nil {
		summary = "bundles: " + strings.Join(parts, ", ")
	}
	return summary, errors.Join(unreachable, in.prune(ctx))
}

// drain imports what is ready now, and reports whether more is arriving.
func (in *Inbox) drain(ctx context.Context, counts map[dimp.Status]int) (arriving bool, _ error) {
	queue, err := in.Queue(ctx)
	if err == nil {
		err = in.continueWaiting(ctx, counts)
	}
	for i := 0; i < len(queue) && err == nil; i++ {
		switch a := queue[i]; {
		case a.State == Arriving || a.State == Ready && !in.claim(a):
			arriving = true
		case a.State == Ready:
			if err = in.take(ctx, a, counts); err == nil {
				err = in.continueWaiting(ctx, counts)
			}
		default:
			in.reportStall(ctx, "the inbox", a)
		}
	}
	return arriving, err
}

// claim keeps a file from being withdrawn, unless it has changed or gone.
func (in *Inbox) claim(a Arrival) bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.taking = ""; a.isAsSeen(filepath.Join(in.Dir, a.Name)) {
		in.taking = a.Name
	}
	return in.taking != ""
}

// Withdraw removes a file, and reports false if its import has begun.
func (in *Inbox) Withdraw(name string) (bool, error) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.taking == name {
		return false, nil
	}
	return true, files.Remove(filepath.Join(in.Dir, name))
}

func (in *Inbox) take(ctx context.Context, a Arrival, counts map[dimp.Status]int) error {
	defer in.claim(Arrival{})
	result, err := dimp.Import(ctx, in.URL, filepath.Join(in.Dir, a.Name), in.Options)
	if err != nil {
		return fmt.Errorf("import %s: %w", a.Name, err)
	}
	if in.note(result, counts); result.Repeat && !result.Status.Done() {
		said := slices.Concat(result.Warnings, result.Errors)
		in.Bell.Raise(ctx, alarm.Alarm{
			Kind: "repeat", Subject: fmt.Sprint(result.ID, a.Modified), ImportID: result.ID,
			Message: fmt.Sprintf("%s has arrived again: %s", a.Name, said[len(said)-1].Message),
		})
	}
	return in.archive(ctx, a, result)
}

// continueWaiting runs the files whose hold has ended, the oldest first.
func (in *Inbox) continueWaiting(ctx context.Context, counts map[dimp.Status]int) error {
	ids, err := dimp.Unfinished(in.Options.DataDir)
	if err != nil || len(ids) == 0 {
		return err
	}
	stuck, err := importlog.Stuck(ctx, in.Pool) // so that holds which nobody answers cost nothing
	for _, id := range ids {
		if slices.Contains(stuck, id) {
			continue
		}
		result, err := dimp.Continue(ctx, in.URL, id, in.Options)
		if _, refused := errors.AsType[dimp.Refusal](err); refused {
			in.Bell.Raise(ctx, alarm.Alarm{Kind: "failed", Subject: fmt.Sprint(id, " waiting"), ImportID: id, Lasting: true,
				Message: fmt.Sprintf("import %d cannot go on: %v; to drop it: dimp discard %[1]d", id, err)})
		} else if err != nil {
			return fmt.Errorf("go on with import %d: %w", id, err)
		} else if !result.Repeat {
			in.note(result, counts)
			stuck = nil // it may have superseded a hold
		}
	}
	return err
}

func (in *Inbox) note(result *dimp.Result, counts map[dimp.Status]int) {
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

func (in *Inbox) reportStall(ctx context.Context, where string, a Arrival) {
	if !a.Stalled {
		in.Log.Warn("file not taken", "file", a.Name, "in", where, "state", a.State)
		return
	}
	in.Bell.Raise(ctx, alarm.Alarm{
		Kind: "stalled", Subject: fmt.Sprint(where, a.Name, a.Modified.UnixNano()), Lasting: true,
		Message: fmt.Sprintf("%s in %s is %s, and has not changed for %s; have it sent again, or remove it", a.Name, where, a.State, a.still.Round(time.Second)),
	})
}
