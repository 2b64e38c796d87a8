package dao

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/table"
)

// Scout prefetches the stored rows for an incremental file's batches. It has a
// connection of its own, and reads while the batches before are still being written.
// That connection cannot see their writes, so it reads for no batch that shares a
// record with an earlier one. It only saves time: after any error it leaves the
// reading to the Loader.
type Scout struct {
	config  *pgx.ConnConfig // nil once it has given up
	conn    *pgx.Conn
	met     *keyFilter // the records of the batches so far
	batches int
	// uncommitted is the work that the import has done already, which the
	// Scout's connection cannot see.
	uncommitted *history.Work
}

// NewScout returns one for a file. If config is nil it reads nothing.
func NewScout(config *pgx.ConnConfig) *Scout {
	return &Scout{config: config, met: newKeyFilter(), uncommitted: &history.Work{}}
}

// After says that earlier files of the same transaction have done some work. The
// Scout then reads for no batch that reaches their tables.
func (s *Scout) After(uncommitted history.Work) { s.uncommitted = &uncommitted }

// scouted is the stored rows that a batch can reach.
type scouted struct {
	ready bool
	data  []byte
	rows  []scoutedRow
}

// scoutedRow is the place of a row in scouted.data.
type scoutedRow struct {
	table      *table.Table
	start, end int
	extrasSize int
}

func (s *scouted) add(t *table.Table, fields [][]byte) {
	start := len(s.data)
	s.data = table.AppendFields(s.data, fields)
	s.rows = append(s.rows, scoutedRow{table: t, start: start, end: len(s.data), extrasSize: extrasSize(t, fields)})
}

// Look reads the stored rows for a batch, if it can. Call it for each batch of the
// file in order, once that is complete.
func (s *Scout) Look(ctx context.Context, b *Batch) {
	if s.config == nil {
		return
	}
	repeats := s.noteRecords(b)
	s.batches++
	// The Loader has nothing to write before the first batch, so it may as well read that itself.
	if s.batches == 1 || repeats || len(b.records) == 0 || s.reachesUncommitted(b) {
		return
	}
	if b.hasParts {
		return // its rows are read part by part
	}
	if err := s.read(ctx, b); err != nil {
		s.config = nil
		return
	}
	b.scouted.ready = true
}

// noteRecords notes a batch's records, and reports whether an earlier batch may have had one of them.
func (s *Scout) noteRecords(b *Batch) (repeats bool) {
	for _, e := range table.Entities {
		if e.Owner != nil {
			continue // whatever reaches these reaches their owners
		}
		for key := range b.families[e.ID] {
			metBefore := s.met.add(e.ID, key)
			repeats = repeats || metBefore
		}
	}
	return repeats
}

func (s *Scout) reachesUncommitted(b *Batch) bool {
	return slices.ContainsFunc(table.All, func(t *table.Table) bool { return b.reached[t.ID] && s.uncommitted.Reaches(t) })
}

func (s *Scout) read(ctx context.Context, b *Batch) error {
	if s.conn == nil {
		s.config.RuntimeParams["application_name"] += " scout"
		conn, err := pgx.ConnectConfig(ctx, s.config)
		if err != nil {
			return err
		}
		s.conn = conn
	}
	var q queries
	for _, e := range table.Entities {
		if len(b.families[e.ID]) == 0 {
			continue
		}
		keys := familyLookup(e, slices.Collect(maps.Values(b.families[e.ID])))
		for _, t := range e.Tables {
			if b.reached[t.ID] {
				q.add(b.selectStored(t, keys), keys, func(fields [][]byte) { b.scouted.add(t, fields) })
			}
		}
	}
	// Without a timeout this could wait for ever: behind someone's lock that waits for the import.
	tx, err := s.conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: "begin read only; set local lock_timeout = '1s'; " + planning})
	if err != nil {
		return err
	}
	defer tx.Rollback(ctx)
	return q.run(ctx, tx)
}

// Close ends the Scout's connection.
func (s *Scout) Close() {
	if s.conn != nil {
		_ = s.conn.Close(context.Background()) // it has only read
	}
}

// takeScouted gives the families their stored rows.
func (m *merge) takeScouted() {
	for _, r := range m.batch.scouted.rows {
		row := m.batch.scouted.data[r.start:r.end:r.end]
		m.familyOf(r.table, row).addStored(r.table, row, r.extrasSize)
	}
}
