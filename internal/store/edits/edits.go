// Package edits finds changes to master data that no import made.
//
// Each look keeps a digest of every row (dimp.seen_row), and the next look must be able
// to explain each difference. A row that dimp wrote carries the ID of one of dimp's own
// transactions (dimp.own_write), and a row that dimp deleted is in the journal. What is
// left is an edit (dimp.edit), and a problem until the row is right again.
package edits

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// begin starts a look. Looks take turns, and a look gives way to a restore rather than
// deadlock with it. Rows are hashed as text, so the settings that spell them are fixed.
const begin = `begin isolation level repeatable read;
	lock dimp.seen_table in exclusive mode;
	set local lock_timeout = '500ms';
	set local timezone = 'UTC'; set local datestyle = 'ISO'; set local bytea_output = 'hex';
	set local max_parallel_workers_per_gather = 0; ` + pgtx.Surveying

// Database is a connection or a pool.
type Database interface {
	BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error)
}

// Look opens a problem for each import type that has edited rows, closes the others, and
// counts those rows. It holds up neither imports nor tills.
func Look(ctx context.Context, db Database) (edited int64, err error) {
	err = pgx.BeginTxFunc(ctx, db, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		l, err := startLook(ctx, tx)
		if err != nil {
			return err
		}
		for _, t := range table.All {
			if err := l.lookAt(ctx, t); err != nil {
				return fmt.Errorf("look for edits in store.%s: %w", t.Name, err)
			}
		}
		if _, err := tx.Exec(ctx, "delete from dimp.own_write"); err != nil {
			return err
		}
		edited, err = l.report(ctx)
		return err
	})
	return edited, err
}

// MayHaveChanged reports whether there are edits, and dimp has written since the last look.
// An import may then have put them right, or an undo brought them back.
func MayHaveChanged(ctx context.Context, db database.Session) (may bool, err error) {
	err = db.QueryRow(ctx, "select exists (select from dimp.edit) and exists (select from dimp.own_write)").Scan(&may)
	return may, err
}

// look is what holds for all tables during one look.
type look struct {
	tx                               pgx.Tx
	version, lastCommit, lastErasure int64
	// nextXID is above the ID of every transaction that the look can see.
	nextXID int64
	fills   map[dto.Type]fills
}

// fills has the commit numbers of two Kill And Fills of a type, or 0.
type fills struct {
	latest int64
	// final is the latest that can no longer be undone.
	final int64
}

func startLook(ctx context.Context, tx pgx.Tx) (*look, error) {
	l := &look{tx: tx, fills: map[dto.Type]fills{}}
	err := tx.QueryRow(ctx, `
		select dimp.last_migration(),
			(select coalesce(max(commit_number), 0) from dimp.import_file),
			(select coalesce(max(id), 0) from dimp.decision where subject = 'erasure'),
			pg_snapshot_xmax(pg_current_snapshot())::text::bigint`).Scan(&l.version, &l.lastCommit, &l.lastErasure, &l.nextXID)
	if err != nil {
		return nil, err
	}
	// A fill with rejects leaves some rows as they were, and so does a Customer fill of pricing groups alone.
	rows, _ := tx.Query(ctx, `
		select type, max(commit_number), coalesce(max(commit_number) filter (where pruned), 0) from (
			select type, commit_number, bool_or(pruned) as pruned
			from dimp.import_file where fill_type = 'KillAndFill' and id in (select id from dimp.standing_file)
			group by type, commit_number
			having bool_and(status = 'processed') and commit_number is not null
				and not (type = 'Customer' and sum(applied) between 1 and (select count(*) from store.pricing_group))
		) whole group by type`)
	var typ string
	var f fills
	_, err = pgx.ForEachRow(rows, []any{&typ, &f.latest, &f.final}, func() error {
		l.fills[dto.Type(typ)] = f
		return nil
	})
	return l, err
}

// report brings the register of problems up to date, and counts the edited rows.
func (l *look) report(ctx context.Context) (edited int64, _ error) {
	var found []problems.Problem
	for _, typ := range importTypes() {
		tables, err := l.editedTables(ctx, typ)
		if err != nil {
			return 0, err
		}
		if len(tables) > 0 {
			p := problemOf(typ, tables)
			found = append(found, p)
			edited += p.Extent
		}
	}
	return edited, problems.Replace(ctx, l.tx, problems.Edited, found)
}
