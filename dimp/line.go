package dimp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/pgtx"
)

// When nobody has chosen a bundle, its files keep their place in line: they do
// not pass a held file that conflicts with them, and do not overwrite newer data.

// keepsItsPlace reports whether a task must mind the imports around it. A file
// that waited must do so even when a person approves the rest of its bundle.
func (r *run) keepsItsPlace(t *task) bool {
	logged := r.logged.File(t.name())
	if r.request == approving {
		return logged != nil && logged.Waiting
	}
	return r.options.Unattended && !r.options.Approve
}

// overtaker returns the newer file that was applied while a task waited, or nil.
func (a *attempt) overtaker(dbCtx context.Context, t *task) (*importlog.Rival, error) {
	if a.request != continuing || t.typ == "" {
		return nil, nil
	}
	return importlog.OvertakenBy(dbCtx, a.tx, a.result.ID, t.kind())
}

// inLineBehind returns the file of an earlier import that a task must wait for,
// or nil. A fill waits for none, since it replaces what it would wait for.
func (a *attempt) inLineBehind(dbCtx context.Context, t *task) (*importlog.Rival, error) {
	if t.fill || !a.keepsItsPlace(t) {
		return nil, nil
	}
	return importlog.InLineBehind(dbCtx, a.tx, a.result.ID, t.kind())
}

// outdatedCode is that of the alarm for a file that is older than the store's data.
const outdatedCode = "outdated"

// outdatedBy says which import has applied data of a task's type that was created
// after the task's own. It returns "" if none has.
func (r *run) outdatedBy(dbCtx context.Context, in pgtx.Beginner, importID int32, t *task) (string, error) {
	created := t.createdAt()
	if created.IsZero() || t.sources[0].mended != nil { // mended records are judged one by one
		return "", nil
	}
	newer, err := importlog.CreatedLater(dbCtx, in, importID, string(t.typ), created)
	if errors.Is(err, importlog.ErrNoImport) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("it was created at %s, and import %d (%s) has applied %s data created later",
		created.In(r.options.TimeZone).Format(time.DateTime), newer.ID, newer.Bundle, t.typ), nil
}

// outdatedFiles returns an alarm for each applied task that is older than the
// store's data. Where a person has chosen the bundle, it only warns.
func (a *attempt) outdatedFiles(dbCtx context.Context) (alarms []alarm, _ error) {
	if a.options.Force {
		return nil, nil
	}
	for _, t := range a.applied {
		reason, err := a.outdatedBy(dbCtx, a.tx, a.result.ID, t)
		switch {
		case err != nil:
			return nil, err
		case reason == "":
		case a.keepsItsPlace(t):
			alarms = append(alarms, alarm{outdatedCode, t.typ, reason})
		default:
			a.files[t][0].Warn(Message{Message: reason + "; if that was not meant, undo this import"})
		}
	}
	return alarms, nil
}

// supersedeFor has each good fill replace what earlier imports hold of its type.
// That includes the fills that must themselves wait, which then wait less long.
func (a *attempt) supersedeFor(dbCtx context.Context, verdicts map[holdGroup]*verdict) error {
	if !a.options.Unattended {
		return nil
	}
	var fills []*File
	for _, v := range a.setAside {
		fills = append(fills, v.supersedes...)
	}
	for _, f := range a.wholeFills {
		if v := verdicts[groupOf(dto.Type(f.Type))]; v.alarms == nil {
			v.supersedes = append(v.supersedes, f)
			fills = append(fills, f)
		}
	}
	slices.SortFunc(fills, func(x, y *File) int { return int(x.ID - y.ID) })
	for _, fill := range fills {
		imports, err := importlog.Superseded(dbCtx, a.tx, a.result.ID, fill)
		if err != nil {
			return err
		}
		for _, i := range imports {
			if err := a.supersede(dbCtx, i, fill); err != nil {
				return err
			}
		}
	}
	return nil
}

// supersede discards an earlier import's held and waiting files of a fill's type.
// The files that were held together with those are then free to meet the guards again.
func (a *attempt) supersede(dbCtx context.Context, earlier *Result, fill *File) error {
	for _, f := range earlier.Files {
		var err error
		switch {
		case f.Type == fill.Type && (f.Status == Held || f.Waiting):
			err = discardFile(dbCtx, a.tx, earlier, f)
		case f.Status == Held && groupOf(dto.Type(f.Type)) == groupOf(dto.Type(fill.Type)):
			clearHold(f)
			wait(f, 0, "what it was held with has been superseded, so it runs next")
			err = importlog.SaveFile(dbCtx, a.tx, earlier.ID, f, nil)
		}
		if err != nil {
			return err
		}
	}
	a.superseded = append(a.superseded, earlier.ID)
	earlier.Status = importlog.StatusOf(earlier)
	earlier.Warn(Message{Message: fmt.Sprintf("its %s data was superseded by the Kill And Fill of import %d", fill.Type, a.result.ID)})
	return importlog.SaveImport(dbCtx, a.tx, earlier)
}
