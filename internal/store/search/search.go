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

// FindItems returns up to most IDs: of the item with a barcode, of those whose ID
// starts with the text, and of those with all its words in a name.
func FindItems(ctx context.Context, db pgtx.Beginner, text string, most int) (ids []string, _ error) {
	known := map[string]bool{}
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		add := func(sql string, args ...any) error {
			if len(ids) >= most {
				return nil
			}
			var id string
			rows, _ := tx.Query(ctx, sql, append([]any{pgtx.Once}, args...)...)
			_, err := pgx.ForEachRow(rows, []any{&id}, func() error {
				if !known[id] && len(ids) < most {
					known[id], ids = true, append(ids, id)
				}
				return nil
			})
			return err
		}
		if err := add("select item_id from store.barcode where barcode = $1 order by 1", text); err != nil {
			return err
		}
		if err := add("select item_id from store.item where item_id like $1 order by 1 limit $2", pgtx.EscapeLike(text)+"%", 2*most); err != nil || text == "" {
			return err
		}
		var conditions []string
		var words []any
		for i, word := range strings.Fields(text) {
			conditions, words = append(conditions, fmt.Sprintf("coalesce(name, description) ilike $%d", i+1)), append(words, "%"+pgtx.EscapeLike(word)+"%")
		}
		// With no order the scan can stop early. It must then start at the same place for each page.
		if err := pgtx.Run(ctx, tx, "set local synchronize_seqscans = off", "set local max_parallel_workers_per_gather = 0", "set local jit = off", nameSearchPlan(text)); err != nil {
			return err
		}
		const mostLocales = 8
		return add(fmt.Sprintf("select item_id from store.item_text where %s limit %d", strings.Join(conditions, " and "), mostLocales*most), words...)
	})
	return ids, err
}

// nameSearchPlan keeps the planner from hoping that a rare word will turn up early.
func nameSearchPlan(text string) string {
	return fmt.Sprint("set local enable_seqscan = ", !slices.ContainsFunc(strings.Fields(text), func(word string) bool { return len([]rune(word)) >= 3 }))
}

// IndexNames gives a large catalogue an index for FindItems, without holding up
// tills or imports, and reports whether it did. A migration does not make it,
// since it would double the time of a first load.
func IndexNames(ctx context.Context, conn *pgx.Conn) (bool, error) {
	const large = 4 << 20
	var wanted bool
	if err := conn.QueryRow(ctx, `
		select case when pg_relation_size('store.item_text') > $2 and not exists (select from pg_index where indexrelid = to_regclass('store.item_name_search') and indisvalid)
			then pg_try_advisory_lock($1) else false end`, database.NameIndexLock, large).Scan(&wanted); err != nil || !wanted {
		return false, err
	}
	defer func() {
		_, _ = conn.Exec(context.WithoutCancel(ctx), "select pg_advisory_unlock($1)", database.NameIndexLock)
	}() // else the connection is gone
	var schema string
	if _, err := conn.Exec(ctx, "create extension if not exists pg_trgm schema public"); err != nil {
		return false, err
	}
	if err := conn.QueryRow(ctx, "select extnamespace::regnamespace::text from pg_extension where extname = 'pg_trgm'").Scan(&schema); err != nil {
		return false, err
	}
	if _, err := conn.Exec(ctx, "drop index concurrently if exists store.item_name_search"); err != nil {
		return false, err
	}
	_, err := conn.Exec(ctx, "create index concurrently item_name_search on store.item_text using gin (coalesce(name, description) "+schema+".gin_trgm_ops)")
	return err == nil, err
}

// Label is what a list shows of an item.
type Label struct {
	ItemID  string       `json:"item_id"`
	Name    string       `json:"name"`
	Barcode string       `json:"barcode"`
	StoreID string       `json:"store_id"`
	Price   *price.Cents `json:"price"`
}

// Of several barcodes the longest is likeliest to be the one on the packet.
const labelColumns = `id, coalesce(store.item_name(id), ''),
	coalesce((select barcode from store.barcode where item_id = id order by length(barcode) desc, barcode limit 1), '')`

// Labels returns a Label, with no store or price, for each ID.
func Labels(ctx context.Context, db pgtx.Beginner, ids []string) ([]Label, error) {
	return readLabels(ctx, db, "select "+labelColumns+", '', null::bigint from unnest($1::text[]) with ordinality u(id, n) order by n", ids)
}

// PricedLabels is Labels with today's price in a store or, if that is "", in the
// first that has the item.
func PricedLabels(ctx context.Context, db pgtx.Beginner, ids []string, store string) ([]Label, error) {
	return readLabels(ctx, db, "select "+labelColumns+`, place, (select (price * 100)::bigint from store.price_basis(place, id) where basis <> 'none')
		from unnest($1::text[]) with ordinality u(id, n),
		lateral (select coalesce(nullif($2, ''), (select min(store_id) from (`+price.StoresOfItem("id")+`) s), 'CORP')) p(place) order by n`, ids, store)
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
