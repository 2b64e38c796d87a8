// Command bench measures dimp beside a baseline of DIMP's design, and prints the
// tables of docs/performance.md. Run it with make bench.
package main

import (
	"context"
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
	"github.com/dimp/dimp/internal/files"
)

// check ends the benchmark on any error. It panics, so that deferred cleaning up still runs.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

type bench struct {
	dimp        string // the binary
	dir         string // for bundles and the cluster
	items, runs int
	server      *cluster.Cluster
	databases   int // made so far
	// results holds each case's runs by its name. order has the names as they were first measured.
	results map[string][]result
	order   []string
}

// tenfold is the title of the cases that show how time grows with the count of items.
const tenfold = "Ten times the items"

// result is one run. Its peak memory and its write-ahead log are in bytes.
type result struct {
	took        time.Duration
	memory, wal int64
}

func main() {
	b := &bench{results: map[string][]result{}}
	flag.StringVar(&b.dimp, "dimp", "bin/dimp", "the binary to measure")
	flag.IntVar(&b.items, "items", 300_000, "records in a feed")
	flag.IntVar(&b.runs, "runs", 3, "how often to run the floors, the baseline and Item; the median counts")
	only := flag.String("only", "floors,baseline,item,till,pricing,customer,scale,sheets,scan", "the parts to run")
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
		b.imports(ctx, "Item", tenfold, nights("Item", 10*b.items)[:2])
	}
	if wanted("sheets") {
		b.sheets(ctx)
	}
	b.printTable()
	if wanted("till") {
		b.tills(ctx)
	}
	if wanted("scan") {
		b.scans(ctx)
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

// The nights that every type has.
const (
	firstLoad  = "first load"
	nightly    = "nightly Kill And Fill, 1% changed"
	deltaNight = "Delta Incremental, a third changed"
)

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
		night{
			name:  "Delta with 1% bad, by record",
			feed:  feed{typ: typ, method: delta, records: records / 3, bad: 0.01},
			flags: []string{"--on-error", "record"},
		},
		night{
			name: "Kill And Fill after those, 1% of items replaced",
			feed: feed{typ: typ, method: fill, records: records, replaced: 0.01},
		})
}

// bundle returns the path of a feed's bundle, which it writes the first time.
func (b *bench) bundle(f feed) string {
	name := fmt.Sprintf("%s_%s_%d_%v_%v_%v.zip", f.typ, f.method, f.records, f.changed, f.bad, f.replaced)
	path := filepath.Join(b.dir, name)
	if _, err := os.Stat(path); err != nil {
		check(files.Write(path, f.writeBundle))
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

// run runs dimp under GNU time, which reports its peak memory. For a direct child, the
// kernel's figure would include the memory of this process.
func (db *database) run(ctx context.Context, args ...string) result {
	peakFile := filepath.Join(db.bench.dir, "peak")
	timeArgs := []string{"-q", "-f", "%M", "-o", peakFile, db.bench.dimp}
	place := []string{"--db", db.url, "--data-dir", db.bench.dir}
	cmd := exec.CommandContext(ctx, "time", slices.Concat(timeArgs, args, place)...)

	began := time.Now()
	out, err := cmd.CombinedOutput()
	took := time.Since(began)

	const exitRejected = 3
	meantToReject := slices.Contains(args, "--on-error") && cmd.ProcessState.ExitCode() == exitRejected
	if err != nil && !meantToReject {
		log.Panicf("dimp %v: %v: %s", args, err, out)
	}
	peak := strings.TrimSpace(string(must(os.ReadFile(peakFile))))
	kilobytes := must(strconv.ParseInt(peak, 10, 64))
	return result{took: took, memory: kilobytes << 10}
}

func (db *database) measureDimp(ctx context.Context, args ...string) result {
	return db.measure(ctx, func() result { return db.run(ctx, args...) })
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

// imports measures some nights in turn, in one new database.
func (b *bench) imports(ctx context.Context, typ, title string, all []night) {
	db := b.database(ctx)
	defer db.drop(ctx)
	if typ == "Pricing" {
		db.run(ctx, "import", b.bundle(nights("Item", b.items)[0].feed))
	}
	for _, n := range all {
		path := b.bundle(n.feed)
		if title == "Item" && n.name == nightly {
			b.note("Item: plan of the nightly", db.measureDimp(ctx, "plan", path))
		}
		args := append([]string{"import", path}, n.flags...)
		b.note(title+": "+n.name, db.measureDimp(ctx, args...))
	}
}

// tills prints how long a till's lookup takes while the database is idle, and during imports.
func (b *bench) tills(ctx context.Context) {
	db := b.database(ctx)
	all := nights("Item", b.items)
	defer db.drop(ctx)
	fmt.Print("\n| A till's `store.lookup` | Median | p99 |\n|---|--:|--:|\n")
	report := func(name string, work func()) {
		db.measure(ctx, func() result {
			median, p99 := db.till(ctx, b.items, work)
			fmt.Printf("| %s | %.2f ms | %.2f ms |\n", name, median.Seconds()*1000, p99.Seconds()*1000)
			return result{}
		})
	}
	for _, n := range all {
		args := append([]string{"import", b.bundle(n.feed)}, n.flags...)
		report("During the "+n.name, func() { db.run(ctx, args...) })
	}
	report("Idle", func() { time.Sleep(8 * time.Second) })
}
