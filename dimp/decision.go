package dimp

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/audit"
)

// What a person can decide about an import.
const (
	decidedApprove   = "approve"
	decidedDiscard   = "discard"
	decidedUndo      = "undo"
	decidedReprocess = "reprocess"
)

// recordDecision notes who has decided something about an import, and why. The context knows both.
func recordDecision(dbCtx context.Context, tx pgx.Tx, importID int32, action string) error {
	return audit.Record(dbCtx, tx, audit.Subject("import", importID), action)
}

// recordRunDecision notes the decision that this run carries out, if it is one.
func (a *attempt) recordRunDecision(dbCtx context.Context) error {
	action := a.decision
	if action == "" && a.options.Approve && len(a.applied) > 0 {
		action = decidedApprove
	}
	if action == "" {
		return nil
	}
	return recordDecision(dbCtx, a.tx, a.result.ID, action)
}
