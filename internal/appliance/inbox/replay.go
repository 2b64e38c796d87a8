package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/lack"
	"github.com/dimp/dimp/manifests"
)

// replay takes the steps that a restore has left. A step that is passed over leaves the restore's problem open.
func (in *Inbox) replay(ctx context.Context, counts tally) error {
	ctx = audit.Because(audit.By(ctx, "the replay after a restore"), "it was so before the restore")
	for {
		// The list is read anew each time, since another restore may have replaced it.
		pending, err := lack.PendingSteps(ctx, in.Pool)
		if err != nil || len(pending) == 0 {
			return err
		}
		next := pending[0]
		if next.Step.Action == lack.Import {
			err = in.replayImport(ctx, next, counts)
		} else {
			err = in.replayDecision(ctx, next.Step)
		}
		if err != nil {
			return fmt.Errorf("replay %s: %w", next.Step.Bundle, err)
		}
		if err := next.Finish(ctx, in.Pool); err != nil {
			return err
		}
	}
}

func (in *Inbox) replayImport(ctx context.Context, pending lack.PendingStep, counts tally) error {
	step := pending.Step
	overtaken, err := pending.IsOvertaken(ctx, in.Pool)
	if err != nil {
		return err
	}
	if overtaken {
		in.Log.Warn("bundle not replayed, since another has been imported after the restore", "bundle", step.Bundle)
		return nil
	}
	path := in.findCopy(ctx, step)
	if path == "" {
		in.Log.Warn("bundle not replayed, since the store has no copy of it", "bundle", step.Bundle)
		return ctx.Err()
	}
	result, err := in.importAgain(ctx, path, step)
	if err != nil {
		return err
	}
	if result.Status == dimp.Discarded {
		counts[result.Status]++ // as was meant, so it is no trouble of this run's
	} else {
		in.record(ctx, result, counts)
	}
	if path == step.Copies[0] {
		return importlog.SaveArchive(ctx, in.Pool, result.ID, path)
	}
	return nil
}

// findCopy returns the path of a copy that still has the bundle's content, or "".
func (in *Inbox) findCopy(ctx context.Context, step lack.Step) string {
	limits := manifests.Limits{
		Entries:      cmp.Or(in.Options.Limits.Entries, dimp.DefaultMaxEntries),
		ExpandedSize: cmp.Or(in.Options.Limits.ExpandedSize, dimp.DefaultMaxExpandedSize),
		Ratio:        cmp.Or(in.Options.Limits.ExpansionRatio, dimp.DefaultMaxExpansionRatio),
	}
	for _, path := range step.Copies {
		if !filepath.IsAbs(path) {
			continue
		}
		bundle, err := manifests.OpenAs(path, step.Bundle, limits)
		if err != nil {
			continue
		}
		err = bundle.Digest(ctx)
		bundle.Close()
		if err == nil && bundle.SHA256 == step.SHA256 {
			return path
		}
	}
	return ""
}

// importAgain imports a copy of a bundle, so that it ends as it did before.
func (in *Inbox) importAgain(ctx context.Context, path string, step lack.Step) (*dimp.Result, error) {
	options := in.Options
	options.Unattended = step.Waits // what waited behind a hold waits again
	options.Approve = step.Approved && !step.Waits
	options.Force = step.Force
	options.Without = step.Dropped
	options.Locale = step.Reading.Locale
	options.StoreID = step.Reading.StoreID
	options.KeepGoodRecords = step.Reading.KeepGood
	options.Sheets = sheetfeed.FromLog(step.Reading.Sheets)
	if zone, err := time.LoadLocation(step.Reading.TimeZone); err == nil {
		options.TimeZone = zone
	}
	result, err := dimp.Replay(ctx, in.URL, path, step.Bundle, options)
	if err != nil {
		return nil, err
	}
	// The tills have had this data, in this order. So neither a guard nor a newer import keeps it from them now.
	isRefused := result.Repeat && result.Status == dimp.Failed
	if !step.Waits && (isRefused || result.Waits()) {
		options.Approve = true
		options.Force = options.Force || isRefused
		result, err = dimp.Replay(ctx, in.URL, path, step.Bundle, options)
		if err != nil {
			return nil, err
		}
	}
	return result, lack.ForgetLost(ctx, in.Pool, result.SHA256)
}

// replayDecision undoes or discards an import of the backup, unless that has been done.
func (in *Inbox) replayDecision(ctx context.Context, step lack.Step) error {
	target, err := importlog.ImportByID(ctx, in.Pool, step.ImportID)
	if errors.Is(err, importlog.ErrNoImport) || err == nil && target.SHA256 != step.SHA256 {
		// A second restore has gone further back, so the import has been replayed too.
		target, err = importlog.LastImportOf(ctx, in.Pool, step.Bundle, step.SHA256)
	}
	switch {
	case errors.Is(err, importlog.ErrNoImport):
		return nil
	case err != nil:
		return err
	case step.Action == lack.Discard && target.Waits():
		_, err = dimp.Discard(ctx, in.URL, target.ID, in.Options)
	case step.Action == lack.Undo && !isUndone(target, step.Parts):
		options := in.Options
		options.UndoFiles = step.Parts
		if step.Item != "" {
			options.UndoFiles = []string{step.File}
			options.UndoItem = step.Item
		}
		_, err = dimp.Undo(ctx, in.URL, target.ID, options)
	}
	if _, refused := errors.AsType[dimp.Refusal](err); !refused {
		return err
	}
	text, _ := fault.Split(err)
	message := fmt.Sprintf("a restore has brought back %s (import %d), which had been taken back: %s", target.Bundle, target.ID, text)
	jobs.NoteTrouble(ctx, message)
	return problems.Open(ctx, in.Pool, problems.Problem{
		Kind:     problems.Restored,
		Subject:  lack.Subject(target.ID),
		ImportID: target.ID,
		Message:  message,
		Advice:   "take it back again, or have head office send a Kill And Fill of that data; then acknowledge this",
		Page:     fmt.Sprint("/imports/", target.ID),
	})
}

// isUndone reports whether an import is undone, or else some parts of it, which are undone together.
func isUndone(i *dimp.Result, parts []string) bool {
	return i.Status == dimp.Undone || slices.ContainsFunc(i.Files, func(f *dimp.File) bool {
		return f.Status == dimp.Undone && slices.Contains(parts, f.Name)
	})
}

// Reapply imports and archives a bundle that the store has fetched again, whatever became of it before.
// An approved one skips the guards. The dropped files are left out.
func (in *Inbox) Reapply(ctx context.Context, path, name string, approved bool, dropped []string) (*dimp.Result, error) {
	options := in.Options
	options.Unattended = false
	options.Force = true
	options.Approve = approved
	options.Without = dropped
	result, err := dimp.Replay(ctx, in.URL, path, name, options)
	if err != nil {
		return nil, err
	}
	if err := lack.ForgetLost(ctx, in.Pool, result.SHA256); err != nil {
		return nil, err
	}
	return result, in.keepAs(ctx, path, name, result)
}
