package dimp_test

import (
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/till"
)

// tillCache is all that the scans of every barcode give for each item, as of a version.
type tillCache struct {
	version int64
	answers map[string]string
}

func (l *life) readCache() tillCache {
	version, err := till.Version(l.t.Context(), l.till)
	l.must(err)
	cache := tillCache{version: version, answers: map[string]string{}}
	rows, _ := l.till.Query(l.t.Context(), `
		select item_id, string_agg(concat(place, day, scanned), ' ' order by place, day, code)
		from unnest('{00007,04241}'::text[]) place, unnest('{06-03,06-25}'::text[]) day,
			(select distinct barcode from store.barcode) b(code), store.scan(place, code, ('2026-' || day)::timestamptz) scanned
		group by item_id`)
	var item, answer string
	_, err = pgx.ForEachRow(rows, []any{&item, &answer}, func() error {
		cache.answers[item] = answer
		return nil
	})
	l.must(err)
	return cache
}

// expectChangesAnnounced checks that a till which caches hears of each item that a step has changed.
func (l *life) expectChangesAnnounced() {
	before, after := l.cache, l.readCache()
	l.cache = after
	if after.version < before.version {
		l.t.Fatalf("the version fell from %d to %d", before.version, after.version)
	}
	changed, err := till.ChangedSince(l.t.Context(), l.till, before.version)
	if errors.Is(err, till.ErrReadAgain) {
		l.happened["till reads everything again"]++
		return
	}
	l.must(err)
	for _, item := range ids {
		if before.answers[item] == after.answers[item] {
			continue
		}
		l.happened["change that a till must hear of"]++
		if !slices.Contains(changed.Items, item) {
			l.t.Fatalf("only %v are said to have changed after version %d, but item %s went from\n%s\nto\n%s",
				changed.Items, before.version, item, before.answers[item], after.answers[item])
		}
	}
}
