package dimp

import (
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
	case r.options.Force && earlier.Has(Held):
		return true, r.discard(db, earlier, "its bundle was imported again with --force")
	case r.options.Force:
		return true, nil
	}
	if err := r.refuseIfOvertaken(db, earlier, "run the whole bundle over it all the same"); err != nil {
		if _, refused := errors.AsType[Refusal](err); refused {
			r.adopt(earlier)
			Fail(r.result, err)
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
	r.result = earlier
	r.result.Warn(Message{Message: fmt.Sprintf("this bundle is import %d already, so nothing ran; use --force to run it again", earlier.ID)})
	return false, nil
}

// adopt makes this run a continuation of an earlier one.
func (r *run) adopt(earlier *Result) {
	r.result.ID, r.result.StartedAt, r.result.Files = earlier.ID, earlier.StartedAt, earlier.Files
	r.result.Approved, r.result.Reading = earlier.Approved, earlier.Reading
}

// refuseIfOvertaken keeps an old bundle's unfinished files off newer data.
func (r *run) refuseIfOvertaken(db context.Context, earlier *Result, forced string) error {
	for _, t := range r.bundle.tasks {
		if f := earlier.File(t.sources[0].Name); r.options.Force || t.typ == "" || f != nil && f.Status.Done() {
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
