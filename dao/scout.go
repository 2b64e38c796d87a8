package dao

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/table"
)

// Scout reads the stored rows for an incremental file's batches over a connection
// of its own, while the batches before them are still being written. What it
// reads is good unless one of those had the same records. It only saves time, so
// after any error it leaves the reading to the Loader.
type Scout struct {
	config  *pgx.ConnConfig // nil once it has given up
	conn    *pgx.Conn
	met     *keyFilter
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

type scoutedRow struct {
	table      *table.Table
	start, end int
}

// Look must be shown each batch in turn, once it is complete.
func (s *Scout) Look(ctx context.Context, b *Batch) {
	if s.config == nil {
		return
	}
	outdated := slices.ContainsFunc(table.All, func(t *table.Table) bool { return b.reached[t.ID] && s.uncommitted.Reaches(t) })
	for _, e := range table.Entities {
		if e.Owner != nil {
			continue // whatever reaches these reaches their owners
		}
		for key := range b.families[e.ID] {
			if s.met.add(e.ID, key) {
				outdated = true
			}
		}
	}
	s.batches++
	if s.batches == 1 || outdated || len(b.records) == 0 {
		return
	}
	b.scouted.ready = s.read(ctx, b) == nil
	if !b.scouted.ready {
		s.config = nil
	}
}

func (s *Scout) read(ctx context.Context, b *Batch) (err error) {
	if s.conn == nil {
		s.config.RuntimeParams["application_name"] += " scout"
		if s.conn, err = pgx.ConnectConfig(ctx, s.config); err != nil {
			return err
		}
	}
	var q queries
	for _, e := range table.Entities {
		if len(b.families[e.ID]) == 0 {
			continue
		}
		keys := familyLookup(e, slices.Collect(maps.Values(b.families[e.ID])))
		for _, t := range e.Tables {
			if b.reached[t.ID] {
				q.add(selectStored(t, keys), keys, func(fields [][]byte) {
					start := len(b.scouted.data)
					b.scouted.data = table.AppendFields(b.scouted.data, fields)
					b.scouted.rows = append(b.scouted.rows, scoutedRow{t, start, len(b.scouted.data)})
				})
			}
		}
	}
	// A lock might be queued behind the importer, which in turn waits for this.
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
		m.familyOf(r.table, row).holdStored(r.table, row)
	}
}
