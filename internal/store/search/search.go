package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
)

// FindItems returns the IDs of at most so many items: first the item that has the
// text as a barcode in any spelling, then those whose ID starts with it, then those with all its words in a name.
// Case does not count, and in a name nor do accents or the shape of quotes.
func FindItems(ctx context.Context, db pgtx.Beginner, text string, most int) ([]string, error) {
	found := &matches{most: most, seen: map[string]bool{}}
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		const byBarcode = `
			select item_id from store.barcode
			where barcode = any(array[$1, upper($1), lower($1)] || store.spellings($1)) order by barcode <> $1, 1`
		if err := found.add(ctx, tx, byBarcode, text); err != nil {
			return err
		}
		if err := found.addByID(ctx, tx, text); err != nil {
			return err
		}
		if text == "" {
			return nil
		}
		return found.addByName(ctx, tx, text)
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

// addByID adds the items whose ID starts with a text: first as it was typed, then in any case.
func (m *matches) addByID(ctx context.Context, tx pgx.Tx, text string) error {
	prefix := pgtx.EscapeLike(text) + "%"
	queries := []string{"select item_id from store.item where item_id like $1 order by 1 limit $2"}
	if strings.ToLower(text) != strings.ToUpper(text) {
		// IDs have the collation C, in which only A to Z have a lower case.
		const lowerPrefix = `lower($1 collate "C")`
		queries = append(queries,
			"select item_id from store.item where item_id like "+lowerPrefix+" order by 1 limit $2",
			"select item_id from store.item where lower(item_id) like "+lowerPrefix+" and "+hasCapitals+
				" order by lower(item_id), 1 limit $2")
	}
	for _, query := range queries {
		// The limit leaves room for those that have been found already.
		if err := m.add(ctx, tx, query, prefix, 2*m.most); err != nil {
			return err
		}
	}
	return nil
}

// addByName adds the items that have all of a text's words in a name.
func (m *matches) addByName(ctx context.Context, tx pgx.Tx, text string) error {
	if err := tx.QueryRow(ctx, "select "+folded(tx.Conn(), "$1::text"), text).Scan(&text); err != nil {
		return err
	}
	words := strings.Fields(text)
	if len(words) == 0 {
		return nil
	}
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
		conditions = append(conditions, fmt.Sprintf("%s like $%d", folded(tx.Conn(), nameOfText), i+1))
		patterns = append(patterns, "%"+pgtx.EscapeLike(word)+"%")
	}
	const mostLocales = 8 // an item has a row for each
	query := fmt.Sprintf("select item_id from store.item_text where %s limit %d", strings.Join(conditions, " and "), mostLocales*m.most)
	return m.add(ctx, tx, query, patterns...)
}
