// Command bench measures dimp beside a baseline of DIMP's design, and prints the
// tables of docs/performance.md. Run it with make bench.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/cluster"
)

func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

type bench struct {
	dimp, dir   string
	items, runs int
	server      *cluster.Cluster
	databases   int
	// results holds each case's runs, in the order first measured.
	results map[string][]result
	order   []string
}

// result is one run. Memory and wal are in bytes.
type result struct {
	took        time.Duration
	memory, wal int64
}

func main() {
	b := &bench{results: map[string][]result{}}
	flag.StringVar(&b.dimp, "dimp", "bin/dimp", "the binary to measure")
	flag.IntVar(&b.items, "items", 300_000, "records in a feed")
	flag.IntVar(&b.runs, "runs", 3, "how often to run the floors, the baseline and Item; the median counts")
	only := flag.String("only", "floors,baseline,item,till,pricing,customer,scale", "the parts to run")
	chart := flag.String("chart", "", "write a chart to this SVG `file`")
	flag.Parse()

	ctx := context.Background()
	b.dir = must(os.MkdirTemp("", "dimp-bench-"))
	defer os.RemoveAll(b.dir)
	b.server = must(cluster.Acquire(ctx, b.dir))
	defer func() { check(b.server.Release()) }()
	wanted := func(part string) bool { return slices.Contains(strings.Split(*only, ","), part) }
	for range b.runs {
		if wanted("floors") {
			b.floors(ctx, nights("Item", b.items)[0].feed)
		}
		if wanted("baseline") {
			b.baselines(ctx)
		}
		if wanted("item") {
			b.imports(ctx, "Item", "Item", nights("Item", b.items))
		}
	}
	for _, typ := range []string{"Pricing", "Customer"} {
		if wanted(strings.ToLower(typ)) {
			b.imports(ctx, typ, typ, nights(typ, b.items))
		}
	}
	if wanted("scale") {
		b.imports(ctx, "Item", "Ten times the items", nights("Item", 10*b.items)[:2])
	}
	b.printTable()
	if wanted("till") {
		b.tills(ctx)
	}
	if *chart != "" {
		check(os.WriteFile(*chart, b.chart(), 0o600))
	}
}

// night is one import, into what the ones before it have left.
type night struct {
	name string
	feed
	flags []string
}

const firstLoad, nightly, deltaNight = "first load", "nightly Kill And Fill, 1% changed", "Delta Incremental, a third changed"

func nights(typ string, records int) []night {
	all := []night{
		{firstLoad, feed{typ: typ, method: fill, records: records}, nil},
		{nightly, feed{typ: typ, method: fill, records: records, changed: 0.01}, nil},
		{deltaNight, feed{typ: typ, method: delta, records: records / 3, changed: 1}, nil},
	}
	if typ != "Item" {
		return all
	}
	return append(all,
		night{"Delta with 1% bad, by record", feed{typ: typ, method: delta, records: records / 3, bad: 0.01}, []string{"--on-error", "record"}},
		night{"Kill And Fill after those, 1% of items replaced", feed{typ: typ, method: fill, records: records, replaced: 0.01}, nil})
}

func (b *bench) bundle(f feed) string {
	path := filepath.Join(b.dir, strings.Trim(strings.ReplaceAll(fmt.Sprint(f), " ", "_"), "{}")+".zip")
	if _, err := os.Stat(path); err != nil {
		check(f.write(path))
	}
	return path
}

func (b *bench) note(name string, r result) {
	if b.results[name] == nil {
		b.order = append(b.order, name)
	}
	b.results[name] = append(b.results[name], r)
	log.Printf("%s: %.2f s", name, r.took.Seconds())
}

func (b *bench) time(work func() error) result {
	began := time.Now()
	check(work())
	return result{took: time.Since(began)}
}

type database struct {
	*pgx.Conn
	bench     *bench
	name, url string
}

func (b *bench) administer(ctx context.Context, sql string) {
	conn := must(pgx.Connect(ctx, b.server.URL()))
	defer conn.Close(ctx)
	must(conn.Exec(ctx, sql))
}

func (b *bench) database(ctx context.Context) *database {
	b.databases++
	db := &database{bench: b, name: fmt.Sprint("bench", b.databases)}
	b.administer(ctx, "create database "+db.name)
	db.url = strings.Replace(b.server.URL(), "///postgres", "///"+db.name, 1)
	db.Conn = must(pgx.Connect(ctx, db.url))
	db.run(ctx, "status") // which migrates it
	return db
}

func (db *database) drop(ctx context.Context) {
	check(db.Close(ctx))
	db.bench.administer(ctx, "drop database "+db.name+" with (force)")
}

// measure runs work as a night would find the database: vacuumed, and after a checkpoint.
func (db *database) measure(ctx context.Context, work func() result) result {
	must(db.Exec(ctx, "vacuum analyze"))
	must(db.Exec(ctx, "checkpoint"))
	var start string
	check(db.QueryRow(ctx, "select pg_current_wal_insert_lsn()::text").Scan(&start))
	r := work()
	check(db.QueryRow(ctx, "select (pg_current_wal_insert_lsn() - $1::pg_lsn)::bigint", start).Scan(&r.wal))
	return r
}

// run runs dimp under GNU time. The peak memory of a direct child would count this process's.
func (db *database) run(ctx context.Context, args ...string) result {
	peak := filepath.Join(db.bench.dir, "peak")
	cmd := exec.CommandContext(ctx, "time", slices.Concat([]string{"-q", "-f", "%M", "-o", peak, db.bench.dimp}, args, []string{"--db", db.url, "--data-dir", db.bench.dir})...)
	began := time.Now()
	const rejected = 3
	if out, err := cmd.CombinedOutput(); err != nil && (cmd.ProcessState.ExitCode() != rejected || !slices.Contains(args, "--on-error")) {
		log.Panicf("dimp %v: %v: %s", args, err, out)
	}
	took := time.Since(began)
	return result{took: took, memory: must(strconv.ParseInt(strings.TrimSpace(string(must(os.ReadFile(peak)))), 10, 64)) << 10}
}

func (b *bench) baselines(ctx context.Context) {
	db := b.database(ctx)
	defer db.drop(ctx)
	for _, n := range nights("Item", b.items)[:3] {
		path := b.bundle(n.feed)
		b.note("Baseline: "+n.name, db.measure(ctx, func() result {
			return b.time(func() error { return baseline(ctx, db.Conn, path, n.method) })
		}))
	}
}

func (b *bench) imports(ctx context.Context, typ, title string, all []night) {
	db := b.database(ctx)
	defer db.drop(ctx)
	if typ == "Pricing" {
		db.run(ctx, "import", b.bundle(nights("Item", b.items)[0].feed))
	}
	for _, n := range all {
		path := b.bundle(n.feed)
		if title == "Item" && n.name == nightly {
			b.note("Item: plan of the nightly", db.measure(ctx, func() result { return db.run(ctx, "plan", path) }))
		}
		b.note(title+": "+n.name, db.measure(ctx, func() result { return db.run(ctx, append([]string{"import", path}, n.flags...)...) }))
	}
}

func (b *bench) tills(ctx context.Context) {
	db, all := b.database(ctx), nights("Item", b.items)
	defer db.drop(ctx)
	db.run(ctx, "import", b.bundle(all[0].feed))
	fmt.Print("\n| A till's `store.lookup` | Median | p99 |\n|---|--:|--:|\n")
	report := func(name string, work func()) {
		db.measure(ctx, func() result {
			median, p99 := db.till(ctx, b.items, work)
			fmt.Printf("| %s | %.2f ms | %.2f ms |\n", name, median.Seconds()*1000, p99.Seconds()*1000)
			return result{}
		})
	}
	report("Idle", func() { time.Sleep(8 * time.Second) })
	for _, n := range all[1:3] {
		path := b.bundle(n.feed)
		report("During the "+n.name, func() { db.run(ctx, "import", path) })
	}
}
