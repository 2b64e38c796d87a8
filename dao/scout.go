package dao

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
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
	uncommitted Work
}

// NewScout returns one for a file. If config is nil it reads nothing.
func NewScout(config *pgx.ConnConfig) *Scout { return &Scout{config: config, met: newKeyFilter()} }

// After says that earlier files of the same transaction have done some work. The
// Scout then reads for no batch that reaches their tables.
func (s *Scout) After(uncommitted Work) { s.uncommitted = uncommitted }

// scouted is the stored rows that a batch can reach.
type scouted struct {
	ready bool
	data  []byte
	rows  []scoutedRow
}

type scoutedRow struct {
	table      *table
	start, end int
}

// Look must be shown each batch in turn, once it is complete.
func (s *Scout) Look(ctx context.Context, b *Batch) {
	if s.config == nil {
		return
	}
	outdated := slices.ContainsFunc(tables, func(t *table) bool { return b.reached[t.id] && s.uncommitted.reaches(t) })
	for _, e := range entities {
		if e.owner != nil {
			continue // whatever reaches these reaches their owners
		}
		for key := range b.families[e.id] {
			if s.met.add(e.id, key) {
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
	for _, e := range entities {
		if len(b.families[e.id]) == 0 {
			continue
		}
		keys := familyLookup(e, slices.Collect(maps.Values(b.families[e.id])))
		for _, t := range e.tables {
			if b.reached[t.id] {
				q.add(t.selectStored(keys), keys, func(fields [][]byte) {
					start := len(b.scouted.data)
					b.scouted.data = appendFields(b.scouted.data, fields)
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
