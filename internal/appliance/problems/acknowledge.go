package problems

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/database"
)

// Why an acknowledgement is refused.
var (
	ErrNoProblem = errors.New("there is no such problem")
	ErrNoReason  = errors.New("give a reason, so that others can see why the problem may stay")
)

// Acknowledge takes a problem off the list although its cause is still there. The
// context says who does so and why. A problem that is no longer open is left as it is.
func Acknowledge(ctx context.Context, db database.Session, id int64) error {
	if strings.TrimSpace(audit.Reason(ctx)) == "" {
		return ErrNoReason
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		var isOpen bool
		err := tx.QueryRow(ctx, "select "+IsOpen+" from dimp.problem where id = $1 for update", id).Scan(&isOpen)
		if errors.Is(err, pgx.ErrNoRows) {
			return fmt.Errorf("%w as %d", ErrNoProblem, id)
		}
		if err != nil || !isOpen {
			return err
		}
		_, err = tx.Exec(ctx, "update dimp.problem set acknowledged_at = now(), acknowledged_extent = extent where id = $1", id)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, audit.Subject("problem", id), "acknowledge")
	})
}
