package bdi

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/links"
)

// The sides of a set: it has come in, or is to go out.
const (
	In  = "in"
	Out = "out"
)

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

// Failed is an Outcome that is no status.
const Failed = "failed"

// Set is a data set's control row. The set's own rows are a range of bdi_seq_id in each interface table.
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
	// Advice is the end of Message that says what to do at the command line, with the punctuation before it.
	Advice string `json:"-"`

	// Applied is set by an importer that can take a set in parts, once it has applied any.
	Applied bool `json:"-"`
	// Dropped is set once any part has been given up.
	Dropped bool `json:"-"`
	// Outcome is the word to show a person. It differs from Status where that would look better than things are.
	Outcome string `json:"outcome" db:"-"`
	// Decisions are what operators have had done with it.
	Decisions []audit.Decision `json:"decisions,omitempty"`
}

// Text returns the message without its advice, for a page that has buttons instead.
func (s Set) Text() string { return strings.TrimSuffix(s.Message, s.Advice) }

// SetOutcome gives the set a status, and a message made of text and advice. Save stores them.
func (s *Set) SetOutcome(status, text, advice string) {
	s.Status = status
	s.Message = text + advice
	s.Advice = advice
}

// Finish gives its last status to a set that has no rows left.
func (s *Set) Finish(message string) {
	if s.Dropped && !s.Applied {
		s.SetOutcome(Discarded, message, "")
		return
	}
	s.SetOutcome(Processed, message, "")
}

func (s *Set) outcome() string {
	switch {
	case s.Status == Ready && s.Message != "":
		return Failed
	case s.Status == Incomplete && !s.Applied:
		return Failed
	case s.Status == Processed && s.Dropped:
		return Incomplete
	}
	return s.Status
}

// RecordDecision notes that the context's person has had something done with the set.
func (s *Set) RecordDecision(ctx context.Context, tx pgx.Tx, action string) error {
	return audit.Record(ctx, tx, audit.Subject("data set", s.ID), action)
}

// Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func querySets(ctx context.Context, db Querier, where string, args ...any) ([]Set, error) {
	rows, _ := db.Query(ctx, `
		select id, side, key, module, source, type, name, status, row_count, ready_at, finished_at, message, advice, applied, dropped,
			(select json_agg(json_build_object('action', action, 'by', person, 'reason', reason, 'at', decided_at) order by d.id)
				from dimp.decision d where subject = 'data set ' || s.id)
		from bdi.data_set s
		where `+where, args...)
	sets, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Set])
	for i := range sets {
		sets[i].Outcome = sets[i].outcome()
	}
	return sets, err
}

// Sets returns sets, the newest first. Module and side may be "" for all.
func (l *Link) Sets(ctx context.Context, module, side string, limit, offset int) ([]Set, error) {
	return querySets(ctx, l.Pool, "$1 in ('', module) and $2 in ('', side) order by id desc limit $3 offset $4",
		module, side, limit, offset)
}

// GetSet returns a set by its ID.
func GetSet(ctx context.Context, db Querier, id int64) (*Set, error) {
	found, err := querySets(ctx, db, "id = $1", id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, links.Refuse(links.ErrNotFound, "there is no data set %d", id)
	}
	return &found[0], nil
}

// FindSet returns the set with a key, or nil.
func FindSet(ctx context.Context, db Querier, side, key string) (*Set, error) {
	found, err := querySets(ctx, db, "side = $1 and key = $2", side, key)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// LockName names the lock that is held by whoever writes a module's tables on one side.
func LockName(module, side string) string { return "bdi " + side + " " + module }

// Expose lets the transaction's SQL read the set's ID, source and type as variables.
func (s *Set) Expose(ctx context.Context, tx pgx.Tx) error {
	return SetVariables(ctx, tx, map[string]string{
		"set_id":       strconv.FormatInt(s.ID, 10),
		"app_name":     s.Source,
		"dataset_type": s.Type,
	})
}

// A set's range in a table lies between two numbers that are drawn from the table's sequence, one
// before its rows are added and one after. The parameters are the set, the interface and the table.
const (
	openRange = `
		insert into bdi.data_set_interface (set_id, interface, begin_seq, end_seq)
		values ($1, $2, nextval(pg_get_serial_sequence($3, 'bdi_seq_id')) + 1, 9e18)`
	closeRange = `
		update bdi.data_set_interface set end_seq = nextval(pg_get_serial_sequence($3, 'bdi_seq_id')) - 1
		where set_id = $1 and interface = $2`
)

// Create records a set, which has the rows that fill adds to the interface tables.
// The caller holds the lock of LockName, so that no other rows come between them.
func (s *Set) Create(ctx context.Context, tx pgx.Tx, m *Module, fill func() error) error {
	s.Module = m.Name
	s.Status = Ready
	err := tx.QueryRow(ctx, `
		insert into bdi.data_set (side, key, module, source, type, name) values ($1, $2, $3, $4, $5, $6)
		returning id, ready_at`,
		s.Side, s.Key, s.Module, s.Source, s.Type, s.Name).Scan(&s.ID, &s.ReadyAt)
	if err != nil {
		return err
	}
	if err := s.Expose(ctx, tx); err != nil {
		return err
	}
	if err := s.markRanges(ctx, tx, m, openRange); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	if err := s.markRanges(ctx, tx, m, closeRange); err != nil {
		return err
	}
	return s.Save(ctx, tx)
}

// markRanges runs openRange or closeRange for each interface.
func (s *Set) markRanges(ctx context.Context, tx pgx.Tx, m *Module, sql string) error {
	for _, i := range m.Interfaces {
		if _, err := tx.Exec(ctx, sql, s.ID, i.Name, i.table(s.Side)); err != nil {
			return err
		}
	}
	return nil
}

// Save records what has become of a set.
func (s *Set) Save(ctx context.Context, tx pgx.Tx) error {
	s.Outcome = s.outcome()
	return tx.QueryRow(ctx, `
		update bdi.data_set
		set status = $2, row_count = $3, message = $4, advice = $5, applied = $6, dropped = $7,
			finished_at = case when $2 <> 'ready' then clock_timestamp() end
		where id = $1
		returning finished_at`,
		s.ID, s.Status, s.Rows, s.Message, s.Advice, s.Applied, s.Dropped).Scan(&s.FinishedAt)
}

// From returns the FROM and WHERE clauses that select the set's rows of an interface.
func (s *Set) From(i Interface) string {
	bounds := fmt.Sprintf("bdi.data_set_interface where set_id = %d and interface = '%s'", s.ID, i.Name)
	return fmt.Sprintf("from %s where bdi_seq_id between (select begin_seq from %s) and (select end_seq from %[2]s)",
		i.table(s.Side), bounds)
}

// Clear deletes the set's rows from the interface tables.
func (s *Set) Clear(ctx context.Context, tx pgx.Tx, m *Module) error {
	for _, i := range m.Interfaces {
		if _, err := tx.Exec(ctx, "delete "+s.From(i)); err != nil {
			return err
		}
	}
	return nil
}

// Discard drops what is left of a set. To do that twice is no error.
func (l *Link) Discard(ctx context.Context, id int64) (*Set, error) {
	s, err := GetSet(ctx, l.Pool, id)
	if err != nil {
		return nil, err
	}
	m, err := l.Module(s.Module)
	if err != nil {
		return nil, err
	}
	err = pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := links.Lock(ctx, tx, LockName(s.Module, s.Side)); err != nil {
			return err
		}
		s, err = GetSet(ctx, tx, id) // it may have changed before the lock was free
		if err != nil {
			return err
		}
		if s.Status == Discarded || s.Status == Processed && s.Dropped {
			return nil
		}
		if s.Status == Sent || s.Status == Processed {
			return links.Refuse(links.ErrConflict, "data set %d is %s, so nothing is left of it to discard", id, s.Status)
		}
		if err := s.Clear(ctx, tx, m); err != nil {
			return err
		}
		s.Dropped = true
		s.Finish("an operator has discarded what was left of it")
		if err := s.Save(ctx, tx); err != nil {
			return err
		}
		if err := s.RecordDecision(ctx, tx, "discard"); err != nil {
			return err
		}
		return m.CheckSets(ctx, tx)
	})
	if err != nil {
		return nil, err
	}
	return GetSet(ctx, l.Pool, id)
}
