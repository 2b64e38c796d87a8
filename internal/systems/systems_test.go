//go:build systems

package systems

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/appliance/doctor"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/links/rib"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/internal/testkit/transfertest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var must, has = linktest.Must, linktest.Has

const firstNight = "../../examples/first-night"

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func start(t *testing.T, port, program string, args ...string) {
	cmd := transfertest.Command(t, program, args...)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	storetest.Await(t, program, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
}

// startServer starts a PostgreSQL that dimp's user reaches on loopback, and returns its port.
func startServer(t *testing.T, settings ...string) string {
	dir, port := filepath.Join(t.TempDir(), "data"), freePort(t)
	programs := cluster.Find("postgres", 0).Dir
	output, err := transfertest.Command(t, programs+"/initdb", "--auth=trust", "--username=dimp", "--encoding=UTF8", "--no-sync",
		dir).Output()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	start(t, port, programs+"/postgres", append([]string{"-D", dir, "-p", port, "-h", "127.0.0.1", "-k", "", "-F"}, settings...)...)
	storetest.Await(t, "PostgreSQL", func() bool {
		conn, err := pgx.Connect(t.Context(), urlOf(port, "postgres"))
		return err == nil && conn.Close(t.Context()) == nil
	})
	return port
}

func urlOf(port, name string) string {
	return "postgres://dimp@127.0.0.1:" + port + "/" + name + "?sslmode=disable"
}

func connect(t *testing.T, url string) *pgx.Conn {
	conn, err := dimp.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func run(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql)
	must(t, err)
}

// liveANight imports, backs up, imports again, undoes that, restores, and imports once more.
func liveANight(t *testing.T, url string) {
	importBundle := func(path string) *dimp.Result {
		result, err := dimp.Import(t.Context(), url, path, dimp.Options{Force: true})
		if err != nil || result.Status != dimp.Processed {
			t.Fatal(result, err)
		}
		return result
	}
	importBundle(firstNight)
	d, err := backup.Open(t.Context(), url, url)
	must(t, err)
	location := backup.Location{Folder: t.TempDir()}
	_, _, err = location.Add(t.Context(), d, 1)
	must(t, err)
	_, err = dimp.Undo(t.Context(), url, importBundle("../../examples/sheets/prices.csv").ID, dimp.Options{})
	must(t, err)
	file, _, err := location.Fetch(t.Context(), "")
	must(t, err)
	must(t, errors.Join(d.Restore(t.Context(), file, true, func() {}), d.Close(), file.Close()))
	importBundle(firstNight)
	importBundle("../../examples/sheets/prices.csv")
}

func TestPgBouncer(t *testing.T) {
	server, port := startServer(t), freePort(t)
	users := storetest.Write(t, "users", []byte(`"dimp" ""`))
	start(t, port, "pgbouncer", storetest.Write(t, "pgbouncer.ini", fmt.Appendf(nil, `[databases]
session = host=127.0.0.1 port=%s dbname=postgres pool_mode=session
transaction = host=127.0.0.1 port=%[1]s dbname=postgres pool_mode=transaction
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = trust
auth_file = %s
log_connections = 0
log_disconnections = 0
`, server, port, users)))
	liveANight(t, urlOf(port, "session"))
	for range 5 {
		_, err := dimp.Import(t.Context(), urlOf(port, "transaction"), firstNight, dimp.Options{})
		if !errors.Is(err, database.ErrSharedSessions) {
			t.Fatal(err)
		}
	}
}

func TestASubscriberToAllTables(t *testing.T) {
	port := startServer(t, "-c", "wal_level=logical")
	publisher, subscriber := connect(t, urlOf(port, "postgres")), connect(t, urlOf(startServer(t), "postgres"))
	run(t, publisher, "create publication everything for all tables")
	run(t, subscriber, `do $$ begin
		execute (select 'truncate ' || string_agg(format('%I.%I', schemaname, tablename), ', ') from pg_tables
			where schemaname !~ '^(pg_|inf)');
	end $$`)
	run(t, subscriber, "create subscription everything connection '"+urlOf(port, "postgres")+"' publication everything")
	isTrue := func(sql string, args ...any) (yes bool) {
		must(t, subscriber.QueryRow(t.Context(), sql, args...).Scan(&yes))
		return yes
	}
	storetest.Await(t, "the first copy", func() bool { return isTrue("select bool_and(srsubstate = 'r') from pg_subscription_rel") })

	liveANight(t, urlOf(port, "postgres"))
	const state = `select concat((select count(*) from dimp.import), (select count(*) from dimp.journal_item),
		(select string_agg(item_id || store.price('04241', item_id), ' ' order by item_id) from store.item))`
	var want string
	must(t, publisher.QueryRow(t.Context(), state).Scan(&want))
	storetest.Await(t, "the same prices", func() bool { return isTrue("select ("+state+") = $1", want) })
}

func TestDoctorNamesWhatWillNotWork(t *testing.T) {
	port := startServer(t, "-c", "wal_level=logical")
	run(t, connect(t, urlOf(port, "postgres")), "create database latin encoding LATIN1 locale 'C' template template0")
	run(t, connect(t, urlOf(port, "latin")), "create table bdi.own (n int); create publication everything for all tables")
	d, err := backup.Open(t.Context(), urlOf(port, "latin"), "")
	must(t, err)
	defer d.Close()
	var report doctor.Report
	_, err = report.Database(t.Context(), d, time.Now())
	must(t, err)
	has(t, fmt.Sprint(report), "encoding failed", "LATIN1", "alter table bdi.own replica identity full")
}

func TestAnOldBusIsNamed(t *testing.T) {
	version, err := transfertest.Command(t, "nats-server", "--version").Output()
	must(t, err)
	if !strings.Contains(string(version), "v2.9.") {
		t.Skipf("this system has %s", version)
	}
	port := freePort(t)
	start(t, port, "nats-server", "-a", "127.0.0.1", "-p", port, "-js", "-sd", t.TempDir())
	s := storetest.New(t)
	l := linktest.WithDefaults(&rib.Link{})
	l.Bus.URL = "nats://127.0.0.1:" + port
	linktest.SetUp(t, s.URL, l)
	faults, err := l.Examine(t.Context())
	has(t, fmt.Sprint(faults, err), "the bus is NATS 2.9")
	var serving sync.WaitGroup
	serving.Go(func() { _ = l.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	s.Await("select kind from dimp.problem", "rib_bus_unfit")
}
