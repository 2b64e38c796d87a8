package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// till scans an item every 5 ms while work runs, and returns the median and the
// 99th percentile. A wait for any lock fails it.
func (db *database) till(ctx context.Context, items int, work func()) (median, p99 time.Duration) {
	conn := must(pgx.Connect(ctx, db.url+"&lock_timeout=1"))
	defer conn.Close(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	var times []time.Duration
	for n := 0; ; n++ {
		select {
		case <-done:
			slices.Sort(times)
			return times[len(times)/2], times[len(times)*99/100]
		case <-time.After(5 * time.Millisecond):
		}
		began := time.Now()
		must(conn.Exec(ctx, "select * from store.lookup('04241', $1)", fmt.Sprint(itemID(rand.IntN(items)))))
		if n >= 10 { // the first lookups also plan their queries
			times = append(times, time.Since(began))
		}
	}
}
