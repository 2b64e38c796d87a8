package lack

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/pgtx"
)

// MarkDead fails the imports that claim to be running, and reports their lack. Call it with the import lock held.
func MarkDead(ctx context.Context, db pgtx.Beginner) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		dead, err := importlog.MarkDead(ctx, tx)
		if err != nil || len(dead) == 0 {
			return err
		}
		for _, id := range dead {
			if err := NoteBundle(ctx, tx, id); err != nil {
				return err
			}
		}
		return Report(ctx, tx, dead...)
	})
}

// LookForDead is MarkDead for a reader of the problems. An import whose process was
// killed could not open one itself. While another import is running, it does nothing.
func LookForDead(ctx context.Context, db database.Session) error {
	var claimsToRun bool
	err := db.QueryRow(ctx, "select exists (select from dimp.import where status = 'running')").Scan(&claimsToRun)
	if err != nil || !claimsToRun {
		return err
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		var locked bool
		err := tx.QueryRow(ctx, "select pg_try_advisory_xact_lock($1)", database.ImportLock).Scan(&locked)
		if err != nil || !locked {
			return err
		}
		return MarkDead(ctx, tx)
	})
}
