package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/price"
)

// FindItems returns the IDs of at most so many items: first the item that has the
// text as a barcode, then those whose ID starts with it, then those with all its words in a name.
func FindItems(ctx context.Context, db pgtx.Beginner, text string, most int) ([]string, error) {
	found := &matches{most: most, seen: map[string]bool{}}
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if err := found.add(ctx, tx, "select item_id from store.barcode where barcode = $1 order by 1", text); err != nil {
			return err
		}
		prefix := pgtx.EscapeLike(text) + "%"
		err := found.add(ctx, tx, "select item_id from store.item where item_id like $1 order by 1 limit $2", prefix, 2*most)
		if err != nil {
			return err
		}
		if text == "" {
			return nil
		}
		return found.addByName(ctx, tx, strings.Fields(text))
	})
	return found.ids, err
}

// matches collects the IDs of items, each once, until it has the most that are wanted.
type matches struct {
	ids  []string
	seen map[string]bool
	most int
}

func (m *matches) isFull() bool { return len(m.ids) >= m.most }

// add adds the IDs that a query gives.
func (m *matches) add(ctx context.Context, tx pgx.Tx, query string, args ...any) error {
	if m.isFull() {
		return nil
	}
	var id string
	rows, _ := tx.Query(ctx, query, append([]any{pgtx.Once}, args...)...)
	_, err := pgx.ForEachRow(rows, []any{&id}, func() error {
		if !m.seen[id] && !m.isFull() {
			m.seen[id] = true
			m.ids = append(m.ids, id)
		}
		return nil
	})
	return err
}

// addByName adds the items that have all of some words in a name.
func (m *matches) addByName(ctx context.Context, tx pgx.Tx, words []string) error {
	// The index helps only with a word of three letters or more. With one, the planner must
	// use it, and not scan the table in the hope that a rare word will turn up early.
	canUseIndex := slices.ContainsFunc(words, func(word string) bool { return len([]rune(word)) >= 3 })
	// The query has no order, so that it can stop early. It must then start at the same place for each page.
	err := pgtx.Run(ctx, tx,
		"set local synchronize_seqscans = off",
		"set local max_parallel_workers_per_gather = 0",
		"set local jit = off",
		fmt.Sprint("set local enable_seqscan = ", !canUseIndex))
	if err != nil {
		return err
	}

	var conditions []string
	var patterns []any
	for i, word := range words {
		conditions = append(conditions, fmt.Sprintf("coalesce(name, description) ilike $%d", i+1))
		patterns = append(patterns, "%"+pgtx.EscapeLike(word)+"%")
	}
	const mostLocales = 8 // an item has a row for each
	query := fmt.Sprintf("select item_id from store.item_text where %s limit %d", strings.Join(conditions, " and "), mostLocales*m.most)
	return m.add(ctx, tx, query, patterns...)
}

// IndexNames gives a large catalogue an index for FindItems, without holding up
// tills or imports, and reports whether it did. A migration does not make it,
// since it would double the time of a first load.
func IndexNames(ctx context.Context, conn *pgx.Conn) (bool, error) {
	const large = 4 << 20 // bytes
	// The lock is taken only if the index is needed, and keeps two processes from making it at once.
	var locked bool
	err := conn.QueryRow(ctx, `
		select case
			when pg_relation_size('store.item_text') > $2
				and not exists (select from pg_index where indexrelid = to_regclass('store.item_name_search') and indisvalid)
			then pg_try_advisory_lock($1)
			else false end`, database.NameIndexLock, large).Scan(&locked)
	if err != nil || !locked {
		return false, err
	}
	defer func() {
		// If this fails the connection is gone, and the lock with it.
		_, _ = conn.Exec(context.WithoutCancel(ctx), "select pg_advisory_unlock($1)", database.NameIndexLock)
	}()
	err = createNameIndex(ctx, conn)
	return err == nil, err
}

func createNameIndex(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, "create extension if not exists pg_trgm schema public"); err != nil {
		return err
	}
	var schema string // the extension may have been there already, in another schema
	err := conn.QueryRow(ctx, "select extnamespace::regnamespace::text from pg_extension where extname = 'pg_trgm'").Scan(&schema)
	if err != nil {
		return err
	}
	// An attempt that was cut off leaves an invalid index behind.
	if _, err := conn.Exec(ctx, "drop index concurrently if exists store.item_name_search"); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, `
		create index concurrently item_name_search on store.item_text
		using gin (coalesce(name, description) `+schema+`.gin_trgm_ops)`)
	return err
}

// Label is what a list shows of an item.
type Label struct {
	ItemID  string       `json:"item_id"`
	Name    string       `json:"name"`
	Barcode string       `json:"barcode"`
	StoreID string       `json:"store_id"`
	Price   *price.Cents `json:"price"`
}

// labelColumns is SQL for the ID, name and barcode of the item id. Of several
// barcodes the longest is likeliest to be the one on the packet.
const labelColumns = `id, coalesce(store.item_name(id), ''),
	coalesce((select barcode from store.barcode where item_id = id order by length(barcode) desc, barcode limit 1), '')`

// Labels returns a Label, with no store or price, for each ID.
func Labels(ctx context.Context, db pgtx.Beginner, ids []string) ([]Label, error) {
	return readLabels(ctx, db, `
		select `+labelColumns+`, '', null::bigint
		from unnest($1::text[]) with ordinality u(id, n) order by n`, ids)
}

// PricedLabels is Labels with today's price in a store or, if that is "", in the
// first that has the item.
func PricedLabels(ctx context.Context, db pgtx.Beginner, ids []string, store string) ([]Label, error) {
	return readLabels(ctx, db, `
		select `+labelColumns+`, place,
			(select (price * 100)::bigint from store.price_basis(place, id) where basis <> 'none')
		from unnest($1::text[]) with ordinality u(id, n),
			lateral (select coalesce(nullif($2, ''), (select min(store_id) from (`+price.StoresOfItem("id")+`) s), 'CORP')) p(place)
		order by n`, ids, store)
}

func readLabels(ctx context.Context, db pgtx.Beginner, sql string, args ...any) (labels []Label, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, sql, args...)
		labels, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (l Label, err error) {
			var cents *int64
			err = row.Scan(&l.ItemID, &l.Name, &l.Barcode, &l.StoreID, &cents)
			l.Price = (*price.Cents)(cents)
			return l, err
		})
		return err
	})
	return labels, err
}
