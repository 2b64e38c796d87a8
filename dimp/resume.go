package dimp

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dimp/dimp/dao"
)

// resume takes up an earlier import of the same bundle, if there is one, and
// reports whether anything is left to run.
func (r *run) resume(db context.Context) (bool, error) {
	earlier, err := dao.LastImportOf(db, r.db, r.result.Bundle, r.result.SHA256)
	switch {
	case errors.Is(err, dao.ErrNoImport):
		return true, nil
	case err != nil:
		return false, err
	case r.options.Unattended && (earlier.Status == Undone || earlier.Has(Discarded)):
		r.result, earlier.Repeat = earlier, true
		earlier.Warn(Message{Message: fmt.Sprintf("this bundle is import %d, which is %s, so it was not applied again; dimp import applies it", earlier.ID, earlier.Status)})
		return false, nil
	case r.options.Force && earlier.Waits():
		return true, r.discard(db, earlier, "its bundle was imported again with --force")
	case r.options.Force:
		return true, nil
	}
	if err := r.refuseIfOvertaken(db, earlier, "run the whole bundle over it all the same"); err != nil {
		if _, refused := errors.AsType[Refusal](err); refused {
			r.adopt(earlier)
			Fail(r.result, err).Repeat = true
			return false, nil
		}
		return false, err
	}
	if earlier.Status == Undone { // its files keep their place in the journal, so this is a new import
		return true, nil
	}
	r.adopt(earlier)
	for _, t := range r.bundle.tasks {
		if !earlier.Status.Done() || t.typ != "" && !r.isDone(t) {
			return true, nil
		}
	}
	r.result, earlier.Repeat = earlier, true
	r.result.Warn(Message{Message: fmt.Sprintf("this bundle is import %d already, so nothing ran; use --force to run it again", earlier.ID)})
	return false, nil
}

// takeUp runs the rest of an earlier import, from a copy of its bundle. Unless
// forced is "", which leaves that to each file, it refuses if newer data has come.
func (r *run) takeUp(ctx, db context.Context, earlier *Result, path, forced string) (err error) {
	r.result.Bundle, r.takenUp, r.kept = earlier.Bundle, true, path == r.options.heldPath(earlier)
	if r.bundle, err = openBundle(ctx, path, r.options, r.result); err != nil {
		return cmp.Or(ctx.Err(), refuse("%v", err))
	}
	defer r.bundle.Close()
	switch {
	case len(r.result.Errors) > 0:
		return refuse("%s", r.result.Errors[0].Message)
	case r.kept: // the copy of a folder is an archive, with another digest
		r.result.SHA256 = earlier.SHA256
	case earlier.SHA256 != "" && earlier.SHA256 != r.result.SHA256:
		return refuse("%s has changed since import %d; import it as a new bundle", path, earlier.ID)
	}
	if forced != "" {
		if err := r.refuseIfOvertaken(db, earlier, forced); err != nil {
			return err
		}
	}
	r.adopt(earlier)
	return r.runBundle(ctx, db)
}

// adopt makes this run a continuation of an earlier one.
func (r *run) adopt(earlier *Result) {
	r.resumed = true
	r.result.ID, r.result.StartedAt, r.result.Files = earlier.ID, earlier.StartedAt, earlier.Files
	r.result.Approved, r.result.Reading, r.result.Archive = earlier.Approved, earlier.Reading, earlier.Archive
}

// refuseIfOvertaken keeps an old bundle's unfinished files off newer data.
func (r *run) refuseIfOvertaken(db context.Context, earlier *Result, forced string) error {
	for _, t := range r.bundle.tasks {
		if f := earlier.File(t.sources[0].Name); r.options.Force || t.typ == "" || f != nil && r.isOver(f.Status) {
			continue
		}
		if newer, err := dao.NewerImport(db, r.db, earlier.ID, string(t.typ)); err == nil {
			return refuse("%s did not finish in import %d, but import %d (%s) has brought newer %s data since; to %s, use --force",
				t.sources[0].Name, earlier.ID, newer.ID, newer.Bundle, t.typ, forced)
		} else if !errors.Is(err, dao.ErrNoImport) {
			return err
		}
	}
	return nil
}
