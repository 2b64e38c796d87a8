package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Line is an item that a code rings up.
type Line struct {
	ItemID, Name, Barcode string
	Quantity, Amount      string
	// ValidUntil is when the price will change by itself. It is nil if no change is planned.
	ValidUntil *time.Time
}

// Till answers scans, from its cache where it can.
type Till struct {
	store    string
	listener *pgx.Conn

	mutex   sync.Mutex // guards the rest
	conn    *pgx.Conn
	cache   map[string]Line // by barcode
	version int64           // the cache has nothing that was changed up to this version
}

// Open connects to a store's database. Call Follow next.
func Open(ctx context.Context, url, store string) (*Till, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	listener, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	t := &Till{store: store, conn: conn, listener: listener, cache: map[string]Line{}}
	// Listen first and read the version second, so that no commit falls between the two.
	if _, err := listener.Exec(ctx, "listen store_changed"); err != nil {
		return nil, errors.Join(err, t.Close(ctx))
	}
	if err := t.forgetAll(ctx); err != nil {
		return nil, errors.Join(err, t.Close(ctx))
	}
	return t, nil
}

// Close disconnects.
func (t *Till) Close(ctx context.Context) error {
	return errors.Join(t.conn.Close(ctx), t.listener.Close(ctx))
}

// Scan returns what a code rings up. If that is several items, the cashier must choose.
func (t *Till) Scan(ctx context.Context, code string, now time.Time) ([]Line, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	line, isCached := t.cache[code]
	if isCached && (line.ValidUntil == nil || now.Before(*line.ValidUntil)) {
		return []Line{line}, nil
	}
	rows, _ := t.conn.Query(ctx, `
		select item_id, coalesce(name, ''), barcode, quantity::text, amount::text, valid_until
		from store.scan($1, $2, $3)`, t.store, code, now)
	lines, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Line])
	// A label seldom comes twice, so only a plain barcode is worth keeping.
	if len(lines) == 1 && lines[0].Barcode == code {
		t.cache[code] = lines[0]
	}
	return lines, err
}

// Follow keeps the cache right, until ctx ends or a connection is lost.
func (t *Till) Follow(ctx context.Context) error {
	for {
		if _, err := t.listener.WaitForNotification(ctx); err != nil {
			return err
		}
		if err := t.refresh(ctx); err != nil {
			return err
		}
	}
}

// refresh drops the items that have changed, so that their next scans ask the database.
func (t *Till) refresh(ctx context.Context) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	// One statement, so that the version and the items are of one moment.
	var changed []string
	err := t.conn.QueryRow(ctx, "select store.version(), array(select item_id from store.changed_items($1))", t.version).
		Scan(&t.version, &changed)

	const readEverythingAgain = "DM001"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == readEverythingAgain {
		return t.forgetAll(ctx)
	}
	slices.Sort(changed)
	maps.DeleteFunc(t.cache, func(_ string, line Line) bool {
		_, hasChanged := slices.BinarySearch(changed, line.ItemID)
		return hasChanged
	})
	return err
}

func (t *Till) forgetAll(ctx context.Context) error {
	clear(t.cache)
	return t.conn.QueryRow(ctx, "select store.version()").Scan(&t.version)
}
