package dimp

import (
	"context"
	"fmt"
	"slices"

	"github.com/dimp/dimp/internal/store/importlog"
)

// runTask decides a task's fate, and carries it out.
func (a *attempt) runTask(ctx, dbCtx context.Context, t *task) error {
	c := a.loggedCircumstances(a.logged, t)
	if c.fate() == leaveIt {
		return nil
	}
	newer, err := a.overtaker(dbCtx, t)
	if err != nil {
		return err
	}
	c.overtaken = newer != nil
	failed, waiting := a.obstacles(t)
	c.dependsOnFailed = failed != nil
	c.dependsOnWaiting = waiting != nil
	v := a.setAside[t.group()]
	if v != nil {
		c.groupQueued = v.behind != nil
		c.groupAlarmed = v.tried(t)
		c.failedInTrial = v.tried(t) && v.trial[t][0].Status == Failed
	}

	fate := c.fate()
	for i, s := range t.sources {
		f := newFile(s)
		switch fate {
		case discardIt:
			f.Status = Discarded
			a.result.Warn(Message{Message: s.Name + " was discarded by the approval"})
		case skipIt:
			a.options.skip(f, s)
		case refuseIt:
			failFile(f, advised(codeOvertaken,
				fmt.Sprintf("while it waited, import %d (%s) brought newer %s data", newer.ImportID, newer.Bundle, newer.Type),
				fmt.Sprintf("to apply it all the same: dimp reprocess --force %d", a.result.ID)))
		case repeatFault:
			f = v.trialOf(t, i)
		case holdIt:
			f = v.trialOf(t, i)
			a.hold(f, v)
		case queueIt:
			wait(f, v.behind.FileID, fmt.Sprintf(
				"it waits behind the %s data of import %d (%s), and runs once that is approved, discarded or superseded",
				v.behind.Type, v.behind.ImportID, v.behind.Bundle))
		case deferIt:
			wait(f, waiting.ID, dependsOn(waiting))
		case blockIt:
			block(f, codeBlocked, dependsOn(failed))
		}
		if earlier := a.logged.File(s.Name); earlier != nil && f.HoldReason == "" {
			f.HoldReason = earlier.HoldReason
		}
		if err := importlog.SaveFile(dbCtx, a.tx, a.result.ID, f, nil); err != nil {
			return err
		}
		a.files[t] = append(a.files[t], f)
		a.result.Files = append(a.result.Files, f)
	}
	if fate != applyIt {
		return nil
	}
	return a.applyTask(ctx, dbCtx, t)
}

func (a *attempt) applyTask(ctx, dbCtx context.Context, t *task) (err error) {
	files := a.files[t]
	a.publishProgress(files[0], 0)
	if t.fill {
		err = a.fill(ctx, dbCtx, t, files)
	} else {
		err = a.increment(ctx, dbCtx, t, files[0])
	}
	if err != nil || !files[0].Status.Done() {
		return err
	}
	a.applied = append(a.applied, t)
	for _, f := range files {
		a.loader.SetCounts(f)
	}
	return nil
}

// obstacles returns a file that t depends on and that has failed, and one that t
// must follow and that is held or waiting. Either may be nil.
func (a *attempt) obstacles(t *task) (failed, waiting *File) {
	for _, earlier := range a.bundle.tasks[:slices.Index(a.bundle.tasks, t)] {
		f := a.result.File(earlier.name())
		needed := slices.Contains(t.after, earlier)
		switch {
		case f.Status == Held || f.Waiting:
			// A held Customer file must not keep the night's prices away.
			exempt := t.group() == selling && earlier.group() != selling
			if waiting == nil && !exempt && (needed || earlier.group() == t.group()) {
				waiting = f
			}
		case needed && failed == nil && (f.Status == Failed || f.Status == Blocked):
			failed = f
		}
	}
	return failed, waiting
}

func dependsOn(f *File) string {
	return fmt.Sprintf("it depends on %s, which is %s; see to that first", f.Name, f.Status)
}

func block(f *File, code, reason string) {
	failFile(f, Message{Code: code, Message: reason})
	f.Status = Blocked
}

// wait blocks a file until the one with an ID is no longer held or waiting.
func wait(f *File, ahead int32, reason string) {
	block(f, codeWaiting, reason)
	f.Waiting, f.WaitsFor = true, ahead
}
