package service

import (
	"context"
	"slices"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/database"
)

// DecidedImport is an import, and what people have decided about it.
type DecidedImport struct {
	*dimp.Result
	Decisions []audit.Decision `json:"decisions"`
}

// WithDecisions looks up the decisions about an import. An undo is itself logged
// as an import, and gets the decision that led to it.
func WithDecisions(ctx context.Context, db database.Session, result *dimp.Result) (DecidedImport, error) {
	if result.Undoes == 0 {
		decisions, err := audit.Decisions(ctx, db, audit.Subject("import", result.ID))
		return DecidedImport{result, decisions}, err
	}
	decisions, err := audit.Decisions(ctx, db, audit.Subject("import", result.Undoes))
	decisions = slices.DeleteFunc(decisions, func(d audit.Decision) bool { return d.Action != "undo" })
	return DecidedImport{result, decisions}, err
}

// FormerlyHeld returns the files that a guard held, and that have been approved or discarded since.
func (i DecidedImport) FormerlyHeld() []*dimp.File {
	var found []*dimp.File
	for _, f := range i.Files {
		if f.HoldReason != "" && f.Status != dimp.Held {
			found = append(found, f)
		}
	}
	return found
}
