package till

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
)

// Version returns the number of the last commit.
func Version(ctx context.Context, db pgtx.Querier) (int64, error) {
	rows, _ := db.Query(ctx, "select store.version()")
	return pgx.CollectExactlyOneRow(rows, pgx.RowTo[int64])
}

// ChangedItems are the items whose scan or tax may have changed, up to a version.
type ChangedItems struct {
	Version int64    `json:"version"`
	Items   []string `json:"items"`
}

// ErrReadAgain reports that dimp cannot tell what has changed after a version.
var ErrReadAgain = errors.New("read everything again")

// readAgainCode is the SQLSTATE with which store.changed_items says so.
const readAgainCode = "DM001"

// ChangedSince returns what has changed after a version.
func ChangedSince(ctx context.Context, db pgtx.Querier, version int64) (ChangedItems, error) {
	// One statement, so that the version and the items are of one moment.
	rows, _ := db.Query(ctx, "select store.version(), array(select item_id from store.changed_items($1))", version)
	changed, err := pgx.CollectExactlyOneRow(rows, pgx.RowToStructByPos[ChangedItems])
	if pgtx.HasCode(err, readAgainCode) {
		return changed, fmt.Errorf("what changed after version %d is not known; %w", version, ErrReadAgain)
	}
	return changed, err
}

// Change is what a transaction does to the tills' answers without leaving it in the journal.
type Change struct {
	Items []string
	// MovesStores is set if a store has another geocode.
	MovesStores bool
	// Unknown is set if anything may have changed. Every till must then read everything again.
	Unknown bool
}

// Announce raises the version, so that the tills hear of a change when tx commits. Call it with the
// import lock held. A file that is applied or undone needs no call: a trigger on the log does that.
func Announce(ctx context.Context, tx pgx.Tx, c Change) error {
	_, err := tx.Exec(ctx, "insert into dimp.version (item_ids, moves_stores, is_break) values (coalesce($1::text[], '{}'), $2, $3)",
		c.Items, c.MovesStores, c.Unknown)
	return err
}
