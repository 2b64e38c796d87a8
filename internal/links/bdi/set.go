package bdi

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
)

// The sides of a set.
const In, Out = "in", "out"

// The statuses of a set.
const (
	Ready     = "ready"
	Sent      = "sent"
	Processed = "processed"
	// Incomplete and Held sets still have rows in the inbound tables.
	Incomplete = "partial"
	Held       = "held"
	Discarded  = "discarded"
)

// Set is a data set's control row.
type Set struct {
	ID         int64      `json:"id"`
	Side       string     `json:"side"`
	Key        string     `json:"key"`
	Module     string     `json:"module"`
	Source     string     `json:"source"`
	Type       string     `json:"type"`
	Name       string     `json:"name"`
	Status     string     `json:"status"`
	Rows       int        `json:"rows"`
	ReadyAt    time.Time  `json:"ready_at"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`
	Message    string     `json:"message"`
}

// Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func sets(ctx context.Context, db Querier, where string, args ...any) ([]Set, error) {
	rows, _ := db.Query(ctx, "select id, side, key, module, source, type, name, status, row_count, ready_at, finished_at, message from bdi.data_set s where "+where, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Set])
}

// Sets returns sets, the newest first. Module and side may be "" for all.
func (l *Link) Sets(ctx context.Context, module, side string, limit, offset int) ([]Set, error) {
	return sets(ctx, l.Pool, "$1 in ('', module) and $2 in ('', side) order by id desc limit $3 offset $4", module, side, limit, offset)
}

// GetSet returns a set by its ID.
func GetSet(ctx context.Context, db Querier, id int64) (*Set, error) {
	found, err := sets(ctx, db, "id = $1", id)
	if err == nil && len(found) == 0 {
		err = links.Refuse(links.ErrNotFound, "there is no data set %d", id)
	}
	if err != nil {
		return nil, err
	}
	return &found[0], nil
}

// FindSet returns the set with a key, or nil.
func FindSet(ctx context.Context, db Querier, side, key string) (*Set, error) {
	found, err := sets(ctx, db, "side = $1 and key = $2", side, key)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// LockName names the lock that is held by whoever writes a module's tables on one side.
func LockName(module, side string) string { return "bdi " + side + " " + module }

// Expose lets the transaction's SQL read what kind of set it has.
func (s *Set) Expose(ctx context.Context, tx pgx.Tx) error {
	return SetVariables(ctx, tx, map[string]string{"set_id": strconv.FormatInt(s.ID, 10), "app_name": s.Source, "dataset_type": s.Type})
}

// Create records a set, which has the rows that fill adds to the interface tables.
// The caller holds the lock, so that no other rows come between them.
func (s *Set) Create(ctx context.Context, tx pgx.Tx, m *Module, fill func() error) error {
	s.Module, s.Status = m.Name, Ready
	if err := tx.QueryRow(ctx, "insert into bdi.data_set (side, key, module, source, type, name) values ($1, $2, $3, $4, $5, $6) returning id, ready_at",
		s.Side, s.Key, s.Module, s.Source, s.Type, s.Name).Scan(&s.ID, &s.ReadyAt); err != nil {
		return err
	}
	mark := func(sql string) (err error) {
		for n := 0; n < len(m.Interfaces) && err == nil; n++ {
			_, err = tx.Exec(ctx, sql, s.ID, m.Interfaces[n].Name, m.Interfaces[n].table(s.Side))
		}
		return err
	}
	const next = "nextval(pg_get_serial_sequence($3, 'bdi_seq_id'))"
	if err := errors.Join(s.Expose(ctx, tx), mark("insert into bdi.data_set_interface values ($1, $2, "+next+" + 1, 9e18)")); err != nil {
		return err
	} else if err := fill(); err != nil {
		return err
	} else if err := mark("update bdi.data_set_interface set end_seq = " + next + " - 1 where set_id = $1 and interface = $2"); err != nil {
		return err
	}
	return s.Save(ctx, tx)
}

// Save records what has become of a set.
func (s *Set) Save(ctx context.Context, tx pgx.Tx) error {
	return tx.QueryRow(ctx, `update bdi.data_set set status = $2, row_count = $3, message = $4, finished_at = case when $2 <> 'ready' then clock_timestamp() end
		where id = $1 returning finished_at`, s.ID, s.Status, s.Rows, s.Message).Scan(&s.FinishedAt)
}

// From is the end of a query for the set's rows of an interface.
func (s *Set) From(i Interface) string {
	bound := fmt.Sprintf("_seq from bdi.data_set_interface where set_id = %d and interface = '%s')", s.ID, i.Name)
	return "from " + i.table(s.Side) + " where bdi_seq_id between (select begin" + bound + " and (select end" + bound
}

// Clear deletes the set's rows from the interface tables.
func (s *Set) Clear(ctx context.Context, tx pgx.Tx, m *Module) (err error) {
	for n := 0; n < len(m.Interfaces) && err == nil; n++ {
		_, err = tx.Exec(ctx, "delete "+s.From(m.Interfaces[n]))
	}
	return err
}

// Discard drops what is left of a set.
func (l *Link) Discard(ctx context.Context, id int64) (s *Set, err error) {
	if s, err = GetSet(ctx, l.Pool, id); err != nil {
		return nil, err
	}
	m, err := l.Module(s.Module)
	if err != nil {
		return nil, err
	}
	err = pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := links.Lock(ctx, tx, LockName(s.Module, s.Side)); err != nil {
			return err
		} else if s, err = GetSet(ctx, tx, id); err != nil {
			return err
		} else if s.Status == Sent || s.Status == Processed {
			return links.Refuse(links.ErrConflict, "data set %d is %s, so nothing is left of it to discard", id, s.Status)
		}
		s.Status, s.Message = Discarded, "an operator has discarded what was left of it"
		return errors.Join(s.Clear(ctx, tx, m), s.Save(ctx, tx))
	})
	return s, err
}
