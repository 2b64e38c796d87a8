package dimp

import (
	"context"
	"slices"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/lack"
)

// Each transaction that changes the data or logs a failure also says what the tills
// then lack, and so opens and closes problems. Package lack has the rules.

// accountForLacks notes what this run has not applied, and settles what it has made up for.
func (a *attempt) accountForLacks(ctx, dbCtx context.Context) error {
	isFirstRun := len(a.logged.Files) == 0
	if isFirstRun {
		if err := problems.Close(dbCtx, a.tx, problems.Silence, ""); err != nil {
			return err
		}
	}
	anyLack, err := lack.Exists(dbCtx, a.tx, a.result.ID)
	if err != nil {
		return err
	}
	isClean := a.result.Status == Processed && isFirstRun && a.gap == nil
	if isClean && !anyLack {
		return nil
	}
	if err := a.noteLacks(ctx, dbCtx); err != nil {
		return err
	}
	toReport := append([]int32{a.result.ID}, a.superseded...)
	for _, t := range a.applied {
		settled, err := a.settleLacks(ctx, dbCtx, t)
		if err != nil {
			return err
		}
		toReport = append(toReport, settled...)
	}
	return lack.Report(dbCtx, a.tx, toReport...)
}

func (a *attempt) noteLacks(ctx, dbCtx context.Context) error {
	var ran []*File
	for _, t := range a.bundle.tasks {
		ran = append(ran, a.files[t]...)
	}
	if err := lack.Note(dbCtx, a.tx, a.result, ran); err != nil {
		return err
	}
	if a.gap != nil {
		if err := lack.NoteGap(dbCtx, a.tx, a.result, a.gap.before, a.gap.after); err != nil {
			return err
		}
	}
	if err := problems.Close(dbCtx, a.tx, problems.Failed, lack.StuckSubject(a.result.ID)); err != nil {
		return err
	}
	// A run that fails again is a new problem, with an alarm of its own.
	if slices.ContainsFunc(ran, func(f *File) bool { return f.Status == Failed }) {
		if err := problems.Close(dbCtx, a.tx, problems.Failed, lack.Subject(a.result.ID)); err != nil {
			return err
		}
	}
	increments := slices.DeleteFunc(slices.Clone(a.applied), func(t *task) bool { return t.fill })
	return a.listLacks(ctx, dbCtx, a.tx, a.result.ID, typesOf(increments))
}

// typesOf returns each type of some tasks once.
func typesOf(tasks []*task) (types []string) {
	for _, t := range tasks {
		if t.typ != "" && !slices.Contains(types, string(t.typ)) {
			types = append(types, string(t.typ))
		}
	}
	return types
}

// settleLacks settles what an applied task has made up for, and returns the imports that lacked it.
func (a *attempt) settleLacks(ctx, dbCtx context.Context, t *task) (imports []int32, _ error) {
	for _, f := range a.files[t] {
		settled, err := lack.SettleSentAgain(dbCtx, a.tx, a.result, f)
		if err != nil {
			return nil, err
		}
		imports = append(imports, settled...)
	}
	first := a.files[t][0]
	if slices.Contains(a.wholeFills, first) {
		settled, err := lack.SettleByFill(dbCtx, a.tx, first)
		return append(imports, settled...), err
	}
	awaited, err := lack.AwaitsRecords(dbCtx, a.tx, first)
	if err != nil || !awaited {
		return imports, err
	}
	for i, f := range a.files[t] {
		records := a.bundle.readRecordKeys(ctx, t.sources[i], a.skippedAt[f])
		settled, err := lack.SettleByRecords(dbCtx, a.tx, f, records.source())
		records.close()
		if err != nil {
			return nil, err
		}
		imports = append(imports, settled...)
	}
	return imports, ctx.Err()
}

// accountForUndo notes the lack of some undone files, and of all that they had made up for.
func (u *undoing) accountForUndo(ctx, dbCtx context.Context, files []*File) error {
	toReport, err := lack.Unsettle(dbCtx, u.tx, files)
	if err != nil {
		return err
	}
	if err := lack.Note(dbCtx, u.tx, u.target, files); err != nil {
		return err
	}
	if err := u.listLacks(ctx, dbCtx, u.tx, u.target.ID, nil); err != nil {
		return err
	}
	later, err := importlog.ImportsWith(dbCtx, u.tx, u.work.Later)
	if err != nil {
		return err
	}
	for _, i := range later {
		for _, f := range i.Files {
			settled, err := u.settleByPassed(ctx, dbCtx, i, f)
			if err != nil {
				return err
			}
			toReport = append(toReport, settled...)
		}
	}
	return lack.Report(dbCtx, u.tx, append(toReport, u.target.ID)...)
}

// settleByPassed has a file that the undo has passed settle the records that it has brought too.
// It returns the imports that lacked them.
func (u *undoing) settleByPassed(ctx, dbCtx context.Context, i *Result, f *File) ([]int32, error) {
	// The log does not say which records were skipped, and those have brought nothing.
	if !f.Status.Done() || isFill(f) || f.Skipped > 0 || !slices.Contains(u.work.Types, dto.Type(f.Type)) {
		return nil, nil
	}
	awaited, err := lack.AwaitsRecords(dbCtx, u.tx, f)
	if err != nil || !awaited {
		return nil, err
	}
	kept := u.openAsRead(ctx, i)
	if kept == nil {
		return nil, ctx.Err()
	}
	defer kept.Close()
	s := kept.sourceNamed(f.Name)
	if s == nil {
		return nil, nil
	}
	records := kept.readRecordKeys(ctx, s, nil)
	defer records.close()
	return lack.SettleByRecords(dbCtx, u.tx, f, records.source())
}
