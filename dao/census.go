package dao

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// A census finds edits by hand, which a fill must put right and so cannot skip over.
//
// Each row that the last fill left is either still there, untouched, or an import
// has put it in the journal. A row that was updated by hand is neither: it carries a
// newer transaction's ID. Nor is one that was deleted. So the census counts the
// untouched and the journalled rows, and compares that with the memo. It sums the
// hashes of their keys too, so that one edit cannot make up for another.

// keyCount is how many rows there are, and the sum of the hashes of their keys.
type keyCount struct {
	rows int
	sum  int64
}

// tableCensus is that of one table, as it was before the fill.
type tableCensus struct {
	all keyCount
	// These two are taken only if there is a last memo.
	newer, journalled keyCount
}

// censusTaker reads every row, so it uses a connection of its own if it can, and
// works while the fill reads its files.
type censusTaker struct {
	tables  map[*table.Table]tableCensus
	err     error
	working sync.WaitGroup
	cancel  context.CancelFunc
}

func takeCensus(ctx context.Context, tx pgx.Tx, tables []*table.Table, last *lastMemo, uncommitted history.Work) *censusTaker {
	c := &censusTaker{tables: map[*table.Table]tableCensus{}, cancel: func() {}}
	var conn *pgx.Conn
	// Another connection would not see what this transaction has done to the tables.
	if !slices.ContainsFunc(tables, uncommitted.Reaches) {
		config := tx.Conn().Config()
		config.RuntimeParams["application_name"] += " census"
		conn, _ = pgx.ConnectConfig(ctx, config) // without it, the fill's own connection does the work
	}
	if conn == nil {
		c.err = c.count(ctx, tx, tables, last)
		return c
	}
	stoppable, cancel := context.WithCancel(ctx)
	c.cancel = cancel
	c.working.Go(func() {
		defer conn.Close(ctx)
		// A lock might be queued behind the fill, which in turn waits for this.
		const begin = `begin read only; set local lock_timeout = '1s'; set local jit = off;
			set local max_parallel_workers_per_gather = 0`
		own, err := conn.BeginTx(stoppable, pgx.TxOptions{BeginQuery: begin})
		if err == nil {
			err = c.count(stoppable, own, tables, last)
		}
		c.err = err
	})
	return c
}

func (c *censusTaker) count(ctx context.Context, tx pgx.Tx, tables []*table.Table, last *lastMemo) error {
	isNew, isJournalled := "false", "false"
	if last != nil {
		isNew = last.isNew()
		isJournalled = fmt.Sprintf("changed_file > %[1]d and source_file <= %[1]d", last.LastFile)
	}
	for _, t := range tables {
		var found tableCensus
		err := tx.QueryRow(ctx, fmt.Sprintf(`
			select * from (
				select count(*), coalesce(sum(%[1]s), 0), count(*) filter (where %[2]s), coalesce(sum(%[1]s) filter (where %[2]s), 0)
				from %[3]s
			) live, (
				select count(*), coalesce(sum(%[1]s), 0) from (select distinct %[4]s from %[5]s where %[6]s) keys
			) journal`, keyHash(t), isNew, t.Live(), table.Names(t.Columns[:t.Keys]), t.Journal(), isJournalled), pgx.QueryExecModeExec,
		).Scan(&found.all.rows, &found.all.sum, &found.newer.rows, &found.newer.sum, &found.journalled.rows, &found.journalled.sum)
		if err != nil {
			return err
		}
		c.tables[t] = found
	}
	return nil
}

// wait returns once the census is taken.
func (c *censusTaker) wait() error {
	c.working.Wait()
	return c.err
}

// stop ends the work, if there is any. A nil censusTaker has none.
func (c *censusTaker) stop() {
	if c != nil {
		c.cancel()
		c.working.Wait()
	}
}

// keyHash is SQL for a hash of a row's key, small enough to be summed as a bigint.
func keyHash(t *table.Table) string {
	hash := "0"
	for _, c := range t.Columns[:t.Keys] {
		hasher := "hash_record_extended(row(%s), %s)"
		switch c.Type {
		case table.TextType:
			hasher = "hashtextextended(%s, %s)"
		case table.IntType:
			hasher = "hashint4extended(%s, %s)"
		case table.LongType:
			hasher = "hashint8extended(%s, %s)"
		}
		hash = fmt.Sprintf(hasher, table.Names([]table.Column{c}), hash)
	}
	return "(" + hash + " >> 33)::integer"
}

// isUnedited reports whether only imports have changed some tables since the last memo.
func (m *memo) isUnedited(tables []*table.Table) bool {
	if m.census.wait() != nil {
		return false
	}
	for i, t := range tables {
		c := m.census.tables[t]
		left := keyCount{c.all.rows - c.newer.rows + c.journalled.rows, c.all.sum - c.newer.sum + c.journalled.sum}
		if left != (keyCount{m.last.Counts[i], m.last.KeySums[i]}) || c.newer.rows != m.newRows[t] {
			return false
		}
	}
	return true
}

// censusAfter returns the figures for the new memo: those from before the fill,
// with what it has inserted and deleted. Counting anew would take an edit that was
// made meanwhile for the fill's own work.
func (f *Fill) censusAfter(ctx context.Context) (counts []int, keySums []int64, _ error) {
	for _, t := range tablesOf(f.typ) {
		var before, change keyCount
		var query string
		switch {
		case !f.isStaging(t.Entity): // it was empty, and nobody else can touch the new rows
			query = fmt.Sprintf("select count(*), coalesce(sum(%s), 0) from %s", keyHash(t), t.Live())
		case f.staged[t.ID]:
			query = fmt.Sprintf(`
				select coalesce(sum(sign), 0), coalesce(sum(sign * %s), 0)
				from %s join (values ('%s', 1), ('%s', -1)) signs(stage_action, sign) using (stage_action)`,
				keyHash(t), stageOf(t), inserting, deleting)
			fallthrough
		default:
			before = f.memo.census.tables[t].all
		}
		if query != "" {
			if err := f.session.tx.QueryRow(ctx, query, pgtx.Once).Scan(&change.rows, &change.sum); err != nil {
				return nil, nil, err
			}
		}
		counts = append(counts, before.rows+change.rows)
		keySums = append(keySums, before.sum+change.sum)
	}
	return counts, keySums, nil
}
