package dimp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
)

// An import can run more than once: after a stop, a failure or a hold. It keeps
// its ID. The files that it has applied stay, and the others run from their start.

// earlierImport returns the import of the same bundle that this run goes on
// with, or nil. If nothing is to run, it sets Repeat in the result.
func (r *run) earlierImport(dbCtx context.Context) (*Result, error) {
	earlier, err := importlog.LastImportOf(dbCtx, r.db, r.result.Bundle, r.result.SHA256)
	switch {
	case errors.Is(err, importlog.ErrNoImport):
		return nil, nil
	case err != nil:
		return nil, err
	case r.options.Unattended && (earlier.Status == Undone || earlier.Has(Discarded)):
		text := fmt.Sprintf("this bundle is import %d, which is %s, so it was not applied again", earlier.ID, earlier.Status)
		r.repeat(earlier, text, "dimp import applies it")
		return nil, nil
	case r.options.Force && earlier.Waits():
		return nil, r.discard(dbCtx, earlier, "its bundle was imported again with --force")
	case r.options.Force:
		return nil, nil
	}

	toRun := earlier
	if earlier.Status == Undone {
		// Its files keep their place in the journal, so all of them run as a new import.
		toRun = copyOf(earlier)
		toRun.Files = nil
	}
	err = r.refuseIfTooLate(dbCtx, toRun, "run the whole bundle over it all the same")
	if _, refused := errors.AsType[Refusal](err); refused {
		r.adopt(earlier)
		Fail(r.result, err).Repeat = true
		return nil, nil
	}
	if err != nil || earlier.Status == Undone {
		return nil, err
	}
	if earlier.Status.Done() && !slices.ContainsFunc(r.bundle.tasks, func(t *task) bool { return r.mayRun(earlier, t) }) {
		r.repeat(earlier, fmt.Sprintf("this bundle is import %d already, so nothing ran", earlier.ID), "use --force to run it again")
		return nil, nil
	}
	return earlier, nil
}

// repeat gives an earlier import as the result, since nothing ran.
func (r *run) repeat(earlier *Result, text, advice string) {
	r.result = earlier
	r.result.Repeat = true
	r.result.Warn(advised(codeRepeat, text, advice))
}

// runAgain runs the rest of an earlier import, from a copy of its bundle.
func (r *run) runAgain(ctx, dbCtx context.Context, earlier *Result, path string) (err error) {
	r.result.Bundle = earlier.Bundle
	r.bundle, err = openBundle(ctx, path, r.options, r.result)
	if ctx.Err() != nil && err != nil {
		return ctx.Err()
	}
	if err != nil {
		return refuse("%v", err)
	}
	defer r.bundle.Close()
	switch {
	case len(r.result.Errors) > 0:
		return refuse("%s", r.result.Errors[0].Message)
	case path == r.options.heldPath(earlier): // the copy of a folder is an archive, with another digest
		r.result.SHA256 = earlier.SHA256
	case earlier.SHA256 != "" && earlier.SHA256 != r.result.SHA256:
		return refuse("%s has changed since import %d; import it as a new bundle", path, earlier.ID)
	}
	if err := r.checkDropped(earlier); err != nil {
		return err
	}
	forced := "run it all the same"
	if r.request == approving {
		forced = "approve it all the same"
	}
	if err := r.refuseIfTooLate(dbCtx, earlier, forced); err != nil {
		return err
	}
	return r.runBundle(ctx, dbCtx, earlier)
}

// adopt makes this run another run of an earlier import.
func (r *run) adopt(earlier *Result) {
	r.result.ID, r.result.StartedAt, r.result.Files = earlier.ID, earlier.StartedAt, earlier.Files
	sheets := r.result.Reading.Sheets // a failed sheet may be tried again with another mapping
	r.result.Approved, r.result.Reading = earlier.Approved, earlier.Reading
	r.result.Reading.Sheets = cmp.Or(sheets, earlier.Reading.Sheets)
	r.result.Archive, r.result.Rejects = earlier.Archive, earlier.Rejects
}

// refuseIfTooLate refuses to run an earlier import's files now if that would
// not give what running them at once would have.
func (r *run) refuseIfTooLate(dbCtx context.Context, earlier *Result, forced string) error {
	advice := "to " + forced + ", use --force"
	for _, t := range r.bundle.tasks {
		if !r.mayRun(earlier, t) {
			continue
		}
		if err := r.refuseIfHistoryIsGone(dbCtx, earlier, t); err != nil {
			return err
		}
		// When files go on by themselves, each that is overtaken fails alone.
		if r.options.Force || r.request == continuing {
			continue
		}
		newer, err := importlog.OvertakenBy(dbCtx, r.conn, earlier.ID, t.kind())
		if err != nil {
			return err
		}
		if newer != nil {
			text := fmt.Sprintf("%s did not finish in import %d, but import %d (%s) has brought newer %s data since",
				t.name(), earlier.ID, newer.ImportID, newer.Bundle, newer.Type)
			return refuseWithAdvice(codeOvertaken, text, advice)
		}
		if r.options.Unattended {
			continue // an outdated file is then held, not refused
		}
		outdated, err := r.outdatedBy(dbCtx, r.db, earlier.ID, t)
		if err != nil {
			return err
		}
		if outdated != "" {
			return refuseWithAdvice(codeOvertaken, t.name()+" is older data: "+outdated, advice)
		}
	}
	return nil
}

// refuseIfHistoryIsGone covers the tasks that depend on what the import's earlier
// run did. Force is no remedy for these, but running the whole bundle anew is.
func (r *run) refuseIfHistoryIsGone(dbCtx context.Context, earlier *Result, t *task) error {
	refuseFor := func(format string, args ...any) error {
		return refuseWithAdvice(codeHistoryGone, fmt.Sprintf(format, args...), "run the whole bundle anew: dimp import --force BUNDLE")
	}
	if t.fill && t.typ == dto.PricingType {
		for _, f := range earlier.Files {
			if f.Type == string(dto.ItemType) && f.Status.Done() && f.Pruned {
				return refuseFor("%s would withdraw the opening prices of %s, which is older than journal_retention", t.name(), f.Name)
			}
		}
	}
	half := earlier.File(t.name())
	if half == nil || !half.Stands() {
		return nil
	}
	later, err := importlog.BuiltOnBy(dbCtx, r.conn, earlier.ID, half)
	switch {
	case err != nil:
		return err
	case later != nil:
		return refuseFor("%s is half applied, and import %d (%s) has brought newer %s data since",
			half.Name, later.ImportID, later.Bundle, later.Type)
	case half.Pruned:
		return refuseFor("%s is half applied, and older than journal_retention", half.Name)
	}
	return nil
}
