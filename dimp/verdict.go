package dimp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
)

// holdGroup names the files of a bundle that are held together, and wait together.
type holdGroup string

// selling is the group of all that a till needs in order to sell. Each other
// type is a group of its own.
const selling holdGroup = "selling"

func groupOf(typ dto.Type) holdGroup {
	switch typ {
	case dto.TaxType, dto.MerchandiseType, dto.StoreType, dto.ItemType, dto.PricingType, dto.ScanSheetType:
		return selling
	}
	return holdGroup(typ)
}

func (t *task) group() holdGroup { return groupOf(t.typ) }

// verdict is why a group of files is not applied now.
type verdict struct {
	// Either the group waits behind a file of an earlier import, or it is held for alarms.
	behind *importlog.Rival
	alarms []alarm
	// trial has the files as they were when the group was judged.
	trial map[*task][]*File
	// supersedes has the group's good fills, which replace what earlier imports hold.
	supersedes []*File
}

// tried reports whether a task ran before the group was held.
func (v *verdict) tried(t *task) bool {
	files := v.trial[t]
	return v.behind == nil && files != nil && (files[0].Status.Done() || files[0].Status == Failed)
}

// trialOf returns a new entry for the log, with what the trial found in a file.
func (v *verdict) trialOf(t *task, source int) *File {
	f := v.trial[t][source].Clone()
	f.ID = 0
	rollBack(f)
	return f
}

// judge looks at what the attempt has applied. If some of that must be held or
// must wait, it notes so in setAside, and returns errSetAside.
func (a *attempt) judge(dbCtx context.Context) error {
	alarms, err := a.alarms(dbCtx)
	if err != nil {
		return err
	}
	verdicts := map[holdGroup]*verdict{}
	for _, t := range a.applied {
		verdicts[t.group()] = &verdict{trial: a.files}
	}
	for _, alarm := range alarms {
		v := verdicts[groupOf(alarm.typ)]
		v.alarms = append(v.alarms, alarm)
	}
	for group, v := range verdicts {
		if a.accepts(group, v.alarms) {
			v.alarms = nil
		}
	}
	if err := a.supersedeFor(dbCtx, verdicts); err != nil {
		return err
	}
	for _, t := range a.applied {
		v := verdicts[t.group()]
		if v.behind != nil {
			continue
		}
		if v.behind, err = a.inLineBehind(dbCtx, t); err != nil {
			return err
		}
	}
	maps.DeleteFunc(verdicts, func(_ holdGroup, v *verdict) bool { return v.behind == nil && v.alarms == nil })
	if len(verdicts) == 0 {
		return nil
	}
	maps.Copy(a.setAside, verdicts)
	return errSetAside
}

func (a *attempt) alarms(dbCtx context.Context) ([]alarm, error) {
	if a.options.Approve || len(a.applied) == 0 {
		return nil, nil
	}
	pricingFailed := slices.ContainsFunc(a.result.Files, func(f *File) bool {
		return f.Type == string(dto.PricingType) && (f.Status == Failed || f.Status == Blocked && !f.Waiting)
	})
	alarms, err := a.options.Guards.judge(dbCtx, a.tx, a.appliedFiles(), pricingFailed)
	if err != nil {
		return nil, err
	}
	outdated, err := a.outdatedFiles(dbCtx)
	return append(alarms, outdated...), err
}

// accepts reports whether an approval covers all of a group's alarms. It covers
// those that the person was shown, and no others.
func (a *attempt) accepts(group holdGroup, alarms []alarm) bool {
	if a.request != approving || a.preview != nil {
		return false
	}
	var shown []string
	for _, f := range a.logged.Files {
		if f.Status == Held && groupOf(dto.Type(f.Type)) == group {
			shown = append(shown, f.HeldFor...)
		}
	}
	return !slices.ContainsFunc(alarms, func(alarm alarm) bool { return !slices.Contains(shown, alarm.code) })
}

// hold logs a file as held, with its own alarms or else with the file that has some.
func (a *attempt) hold(f *File, v *verdict) {
	var reasons []string
	for _, alarm := range v.alarms {
		if string(alarm.typ) == f.Type {
			reasons = append(reasons, alarm.text)
			f.HeldFor = append(f.HeldFor, alarm.code)
		}
	}
	if reasons != nil {
		failFile(f, advised(codeHeld, strings.Join(reasons, "; "), a.adviceOnHold(v)))
	} else {
		text := fmt.Sprintf("it is held together with the %s data, since the tills get a bundle whole", v.alarms[0].typ)
		failFile(f, Message{Code: codeHeldWith, Message: text})
	}
	f.Status = Held
	f.HoldReason = f.LastError().Text()
}

func (a *attempt) adviceOnHold(v *verdict) string {
	if a.preview != nil {
		return "to apply it all the same, import it with --approve"
	}
	force := ""
	if slices.ContainsFunc(v.alarms, func(alarm alarm) bool { return alarm.code == outdatedCode }) {
		force = " --force"
	}
	return fmt.Sprintf("to apply it: dimp approve %d%s; to drop it: dimp discard %[1]d", a.result.ID, force)
}

// warnOfMissingPrices speaks up if new items have no price, and some of the
// bundle's prices were rejected or discarded. Neither of those holds a bundle.
func (a *attempt) warnOfMissingPrices(dbCtx context.Context, applied []*File) error {
	lacking := slices.IndexFunc(a.result.Files, func(f *File) bool {
		return f.Type == string(dto.PricingType) && (f.Status == Partial || f.Status == Discarded)
	})
	if lacking < 0 {
		return nil
	}
	count, example, err := newlyUnpriced(dbCtx, a.tx, applied)
	if count > 0 {
		prices := a.result.Files[lacking]
		a.result.Warn(Message{Message: fmt.Sprintf("%s is %s, and new items are on sale at zero or without a price: %d, such as %s",
			prices.Name, prices.Status, count, example)})
	}
	return err
}
