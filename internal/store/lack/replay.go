package lack

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/database"
)

// A restore takes the store back in time. It leaves a list of the steps that the store had
// taken since the backup, and the inbox takes them again. That is the replay.

// The actions of a Step.
const (
	Import  = "import"
	Undo    = "undo"
	Discard = "discard"
)

// Step is one thing to do again.
type Step struct {
	Action string `json:"action"`
	Bundle string `json:"bundle"`
	SHA256 string `json:"sha256"`
	// ImportID is what an Undo or a Discard is about.
	ImportID int32 `json:"import_id,omitempty"`
	// Parts, if set, names the only entries of the log that an Undo takes back: files, or one item of a file.
	Parts []string `json:"parts,omitempty"`
	// Item and File are set if that is an item.
	Item string `json:"item,omitempty"`
	File string `json:"file,omitempty"`

	// Copies are the paths at which the bundle of an Import may still be.
	Copies  []string    `json:"copies,omitempty"`
	Reading dao.Reading `json:"reading"`
	// Dropped names the files that were undone or discarded.
	Dropped []string `json:"dropped,omitempty"`
	// Waits is set if the step left files held or waiting. Otherwise nothing may be held again.
	Waits    bool `json:"waits,omitempty"`
	Approved bool `json:"approved,omitempty"`
	// Force is set if the store had imported the same bundle before.
	Force bool `json:"force,omitempty"`
}

// PendingStep is a step that has yet to be taken.
type PendingStep struct {
	ID   int64
	Step Step
}

// PlanReplay replaces the list of steps.
func PlanReplay(ctx context.Context, tx pgx.Tx, steps []Step) error {
	var batch pgx.Batch
	batch.Queue("delete from dimp.replay_step")
	for _, step := range steps {
		batch.Queue("insert into dimp.replay_step (step) values ($1)", step)
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// PendingSteps returns what is left of the replay, in order.
func PendingSteps(ctx context.Context, db database.Session) ([]PendingStep, error) {
	rows, _ := db.Query(ctx, "select id, step from dimp.replay_step where not done order by id")
	return pgx.CollectRows(rows, pgx.RowToStructByPos[PendingStep])
}

// IsOvertaken reports whether something that is not this step or an earlier one has been
// imported since the restore. The step would then put older data over newer.
func (p PendingStep) IsOvertaken(ctx context.Context, db database.Session) (overtaken bool, err error) {
	err = db.QueryRow(ctx, `
		select exists (
			select from dimp.standing_file f join dimp.import i on i.id = f.import_id
			where i.started_at > (select noted_at from dimp.replay_step where id = $1)
				and i.sha256 not in (select step->>'sha256' from dimp.replay_step where id <= $1))`, p.ID).Scan(&overtaken)
	return overtaken, err
}

// Finish notes that the step has been taken, or passed over.
func (p PendingStep) Finish(ctx context.Context, db database.Session) error {
	_, err := db.Exec(ctx, "update dimp.replay_step set done = true where id = $1", p.ID)
	return err
}

// ForgetLost drops what a restore has lost of a bundle that the log has again. Whatever
// of it is still lacking, because it is held or has failed, is its new import's lack.
func ForgetLost(ctx context.Context, db database.Session, sha256 string) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "delete from dimp.lack where kind = 'restored' and settled_by is null and sha256 = $1", sha256)
		if err != nil {
			return err
		}
		return reportRestore(ctx, tx)
	})
}
