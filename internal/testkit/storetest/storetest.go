// Package storetest gives each test a store database of its own, in a real
// PostgreSQL cluster that lives as long as the test binary.
package storetest

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/testkit/seeded"
)

var (
	server    *cluster.Cluster
	databases atomic.Int32
)

// Main is a TestMain.
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run is Main that returns the exit code.
func Run(m *testing.M) int {
	seeded.Fix()
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "dimp-test-")
	must(err)
	server, err = cluster.Acquire(ctx, dir)
	must(err)
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() == "" { // a benchmark runs as a store would
		must(administer(ctx, "alter system set fsync = off", "alter system set full_page_writes = off", "select pg_reload_conf()"))
	}
	must(administer(ctx, "create database migrated"))
	conn, err := dimp.Connect(ctx, urlOf("migrated"))
	must(err)
	must(conn.Close(ctx))
	code := m.Run()
	must(server.Release())
	must(os.RemoveAll(dir))
	return code
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func urlOf(database string) string {
	return strings.Replace(server.URL(), "///postgres", "///"+database, 1)
}

func administer(ctx context.Context, statements ...string) error {
	conn, err := pgx.Connect(ctx, server.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// NewURL returns the URL of a new database, made from a template.
func NewURL(template string) (string, error) {
	name := fmt.Sprint("test", databases.Add(1))
	return urlOf(name), administer(context.Background(), "create database "+name+" template "+template)
}

// T is what a Store needs of a test or a property.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// Store is one database, and the options that its imports use.
type Store struct {
	URL     string
	Conn    *pgx.Conn
	Options dimp.Options
	t       T
}

// Chicago is the time zone of a Store.
var Chicago, _ = time.LoadLocation("America/Chicago")

// New returns an empty store, whose imports skip the guards.
func New(t T) *Store {
	t.Helper()
	url, err := NewURL("migrated")
	if err != nil {
		t.Fatalf("create a database: %v", err)
	}
	s := &Store{URL: url, t: t, Options: dimp.Options{TimeZone: Chicago, Approve: true}}
	t.Cleanup(func() {
		must(administer(context.Background(), "drop database "+s.Conn.Config().Database+" with (force)"))
	})
	s.Conn = s.Connect()
	return s
}

// With returns the store for the use of a subtest or a property.
func (s *Store) With(t T) *Store {
	c := *s
	c.t = t
	return &c
}

// Connect opens another connection, in the store's time zone.
func (s *Store) Connect() *pgx.Conn {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), s.URL+"&timezone=America/Chicago")
	if err != nil {
		s.t.Fatalf("connect: %v", err)
	}
	s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Try imports a bundle, whatever becomes of it, and checks that the counts add
// up and that the log agrees.
func (s *Store) Try(path string) *dimp.Result {
	s.t.Helper()
	result, err := dimp.Import(s.t.Context(), s.URL, path, s.Options)
	if err != nil {
		s.t.Fatalf("import: %v", err)
	}
	for _, f := range result.Files {
		logged := s.Query("select status, read, applied, skipped, rejected, rolled_back from dimp.import_file where id = $1", f.ID)
		got := fmt.Sprintf("%s|%d|%d|%d|%d|%d", f.Status, f.Read, f.Applied, f.Skipped, f.Rejected, f.RolledBack)
		if got != logged || f.RolledBack < 0 {
			s.t.Errorf("%s: the result has %s, and the log %s", f.Name, got, logged)
		}
	}
	return result
}

// Import imports a bundle that must be processed.
func (s *Store) Import(path string) *dimp.Result {
	s.t.Helper()
	result := s.Try(path)
	if result.Status != dimp.Processed {
		s.t.Fatalf("the import is %s:\n%s", result.Status, Messages(result))
	}
	return result
}

// Feed imports one file that must be processed.
func (s *Store) Feed(root, method, records string) *dimp.File {
	s.t.Helper()
	return s.Import(Feed(s.t, root, method, records)).Files[0]
}

// Query returns a line for each row, with | between the columns, as psql -At does.
func (s *Store) Query(sql string, args ...any) string {
	s.t.Helper()
	rows, _ := s.Conn.Query(s.t.Context(), sql, append([]any{pgx.QueryExecModeSimpleProtocol}, args...)...)
	lines, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		var fields []string
		for _, field := range row.RawValues() {
			fields = append(fields, string(field))
		}
		return strings.Join(fields, "|"), nil
	})
	if err != nil {
		s.t.Fatalf("%s: %v", sql, err)
	}
	return strings.Join(lines, "\n")
}

// Expect checks the rows of a query.
func (s *Store) Expect(sql string, rows ...string) {
	s.t.Helper()
	if got, want := s.Query(sql), strings.Join(rows, "\n"); got != want {
		s.t.Errorf("%s\ngot:\n%s\nwant:\n%s", sql, got, want)
	}
}

// Snapshot is the rows of schema store, by table.
type Snapshot map[string]string

// Data returns the master data, without each row's origin.
func (s *Store) Data() Snapshot { return s.snapshot("'{source_file,source_line,source_record}'") }

// Rows returns the master data with each row's origin.
func (s *Store) Rows() Snapshot { return s.snapshot("'{}'") }

func (s *Store) snapshot(without string) Snapshot {
	s.t.Helper()
	query := s.Query(`
		select string_agg(
			format('select %L, (to_jsonb(t) - %s::text[])::text from store.%I t', tablename, $1::text, tablename), ' union all ')
		from pg_tables where schemaname = 'store' and pg_relation_size(format('%I.%I', schemaname, tablename)) > 0`, without)
	snapshot := Snapshot{}
	if query != "" {
		for line := range strings.Lines(s.Query(query+" order by 1, 2") + "\n") {
			if table, row, ok := strings.Cut(line, "|"); ok {
				snapshot[table] += row
			}
		}
	}
	return snapshot
}

// Tables returns the names of the tables that have rows.
func (s Snapshot) Tables() []string { return slices.Sorted(maps.Keys(s)) }

// Same fails the test if two snapshots differ.
func Same(t T, what string, want, got Snapshot) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%.3000s", what, diff)
	}
}
