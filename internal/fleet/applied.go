package fleet

import (
	"maps"
	"slices"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/dto"
)

// Part is what has become of a bundle's files of one type in a store.
type Part struct {
	// Status is Processed, or else that of a file which is not.
	Status dimp.Status `json:"status"`
	// Commit is the one that applied it. It is 0 if nothing of it is in the tables.
	Commit int64    `json:"commit,omitempty"`
	Fill   bool     `json:"fill,omitempty"`
	Files  []string `json:"files"`
}

func partsOf(imported *dimp.Result) map[string]Part {
	parts := map[string]Part{}
	for _, f := range imported.Files {
		if f.Type == "" {
			continue // it is no feed
		}
		part, known := parts[f.Type]
		if !known || f.Status != dimp.Processed {
			part.Status = f.Status
		}
		if f.Stands() {
			part.Commit = max(part.Commit, f.Commit)
		}
		part.Fill = part.Fill || f.FillType == string(dto.KillAndFill)
		part.Files = append(part.Files, f.Name)
		parts[f.Type] = part
	}
	return parts
}

// noteImport records what the store's log says of the bundle.
func (d *Delivery) noteImport(imported *dimp.Result) {
	d.setReport(reportOf(imported))
	d.Parts = partsOf(imported)
	d.Lost = false
	d.Alarmed = slices.ContainsFunc(imported.Files, func(f *dimp.File) bool {
		// To be older than the store's data is no fault in a repair, which applies the newer data again.
		return f.Status == dimp.Held && slices.ContainsFunc(f.HeldFor, func(alarm string) bool { return alarm != "outdated" })
	})
}

// isLostIn reports whether a restore has taken away what the store had of the bundle. The log has imported for it, or nil.
func (d *Delivery) isLostIn(imported *dimp.Result) bool {
	if d.Report.ImportID == 0 {
		return false
	}
	if imported == nil {
		return d.stoodAtAll() || d.waited()
	}
	if imported.ID > d.Report.ImportID {
		return false
	}
	// The backup may be from before the bundle was approved, or run again.
	for typ, part := range partsOf(imported) {
		isTakenBack := part.Status == dimp.Undone || part.Status == dimp.Discarded
		if d.stood(typ) && part.Commit == 0 && !isTakenBack {
			return true
		}
	}
	return false
}

// types returns those of the bundle. If an older head office has not named them, and
// the store has not read it, it is taken to have items.
func (d *Delivery) types() []string {
	if len(d.Bundle.Types) > 0 {
		return d.Bundle.Types
	}
	if len(d.Parts) > 0 {
		return slices.Sorted(maps.Keys(d.Parts))
	}
	return []string{string(dto.ItemType)}
}

func (d *Delivery) fills(typ string) bool {
	return slices.Contains(d.Bundle.Fills, typ) || d.Parts[typ].Fill
}

// stands reports whether the tables have the bundle's data of a type.
func (d *Delivery) stands(typ string) bool { return d.stood(typ) && !d.Lost }

// stood is stands, but is also true of what a restore has lost.
func (d *Delivery) stood(typ string) bool { return d.Parts[typ].Commit > 0 }

func (d *Delivery) stoodAtAll() bool { return slices.ContainsFunc(d.types(), d.stood) }

// isUndoneInPart reports whether some of a type has been undone, such as one item, while the rest stood.
func (d *Delivery) isUndoneInPart() bool {
	return slices.ContainsFunc(d.types(), func(typ string) bool { return d.stood(typ) && d.Parts[typ].Status == dimp.Undone })
}

// waited reports whether any of the bundle was held or blocked, when the log last had it.
func (d *Delivery) waited() bool {
	return slices.ContainsFunc(d.types(), func(typ string) bool {
		return d.Parts[typ].Status == dimp.Held || d.Parts[typ].Status == dimp.Blocked
	})
}

// isWanted reports whether head office wants the store to have the bundle's data of a type.
func (d *Delivery) isWanted(typ string) bool {
	switch d.Wish {
	case deliver:
		return true
	case Undo:
		return false
	case Recall, Discard:
		return d.stood(typ) // what has been applied stays
	}
	// An older release has not noted who took a bundle back. If it was head office, a repair must not bring it again.
	return !slices.Contains([]string{Recalled, string(dimp.Undone), string(dimp.Discarded)}, d.Report.Outcome)
}
