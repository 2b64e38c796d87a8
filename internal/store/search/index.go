package search

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
)

// The indexes, in the schema store.
const (
	idIndex   = "item_id_search"
	nameIndex = "item_folded_name_search"
	// oldNameIndex is what an earlier release made. No query can use it now.
	oldNameIndex = "item_name_search"
)

// hasCapitals is the condition for the IDs that idIndex has. The primary key finds the others,
// so a catalogue of numbers pays nothing for that index.
const hasCapitals = "lower(item_id) <> item_id"

// IndexNames gives a large catalogue the indexes for FindItems, without holding up
// tills or imports, and reports whether it made any. A migration does not make them,
// since they would double the time of a first load.
func IndexNames(ctx context.Context, conn *pgx.Conn) (bool, error) {
	const large = 4 << 20 // bytes
	// The lock is taken only if there is work to do, and keeps two processes from doing it at once.
	var locked bool
	err := conn.QueryRow(ctx, `
		select case
			when to_regclass('store.' || $5) is not null
				or greatest(pg_relation_size('store.item_text'), pg_relation_size('store.item')) > $2
				and 2 > (select count(*) from pg_index
					where indexrelid in (to_regclass('store.' || $3), to_regclass('store.' || $4)) and indisvalid)
			then pg_try_advisory_lock($1)
			else false end`, database.NameIndexLock, large, idIndex, nameIndex, oldNameIndex).Scan(&locked)
	if err != nil || !locked {
		return false, err
	}
	defer func() {
		// If this fails the connection is gone, and the lock with it.
		_, _ = conn.Exec(context.WithoutCancel(ctx), "select pg_advisory_unlock($1)", database.NameIndexLock)
	}()
	err = createIndexes(ctx, conn)
	return err == nil, err
}

func createIndexes(ctx context.Context, conn *pgx.Conn) error {
	if err := dropIndex(ctx, conn, oldNameIndex); err != nil {
		return err
	}
	// This one comes first, since it needs no extension.
	if err := createIndex(ctx, conn, idIndex, "store.item (lower(item_id)) where "+hasCapitals); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, "create extension if not exists pg_trgm schema public"); err != nil {
		return err
	}
	var schema string // the extension may have been there already, in another schema
	err := conn.QueryRow(ctx, "select extnamespace::regnamespace::text from pg_extension where extname = 'pg_trgm'").Scan(&schema)
	if err != nil {
		return err
	}
	return createIndex(ctx, conn, nameIndex, "store.item_text using gin (("+folded(conn, nameOfText)+") "+schema+".gin_trgm_ops)")
}

// createIndex makes an index, unless it is there and valid.
func createIndex(ctx context.Context, conn *pgx.Conn, name, definition string) error {
	const query = "select exists (select from pg_index where indexrelid = to_regclass('store.' || $1) and indisvalid)"
	var isValid bool
	err := conn.QueryRow(ctx, query, name).Scan(&isValid)
	if err != nil || isValid {
		return err
	}
	// An attempt that was cut off leaves an invalid index behind.
	if err := dropIndex(ctx, conn, name); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "create index concurrently "+name+" on "+definition)
	return err
}

func dropIndex(ctx context.Context, conn *pgx.Conn, name string) error {
	_, err := conn.Exec(ctx, "drop index concurrently if exists store."+name)
	return err
}
