package cluster

import (
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/testkit/transfertest"
	"github.com/dimp/dimp/migrations"
)

func occupy(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func freeAddress(t *testing.T) string {
	listener := occupy(t)
	check(t, listener.Close())
	return listener.Addr().String()
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func expectError(t *testing.T, what string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %s", what, err, want)
	}
}

func listen(t *testing.T, c *Cluster, address, want string) {
	t.Helper()
	inForce, err := c.Listen(t.Context(), Entrance{Address: address})
	check(t, err)
	got := ask(t, c, "select coalesce(nullif(current_setting('listen_addresses'), '') || ':' || current_setting('port'), '')")
	if got != want || inForce != want {
		t.Errorf("the server listens on %q and is said to on %q, want %q", got, inForce, want)
	}
}

func keep(t *testing.T, c *Cluster) {
	var keeper sync.WaitGroup
	keeper.Go(func() { c.Keep(t.Context(), slog.New(slog.DiscardHandler)) })
	t.Cleanup(keeper.Wait)
}

// awaitAnother waits until a server other than the one of a pid takes connections.
func awaitAnother(t *testing.T, c *Cluster, pid int) {
	check(t, poll(t.Context(), func() (bool, error) {
		if now := c.server.pid(); now == 0 || now == pid {
			return false, nil
		}
		return c.server.ready(t.Context())
	}))
}

func TestTills(t *testing.T) {
	dir := t.TempDir()
	plain, _, err := hold(t, dir) // a command with no settings for tills
	check(t, err)
	const password = "it's 100% sécret"
	admin := connect(t, plain.URL())
	check(t, migrations.Apply(t.Context(), admin))
	check(t, AdmitTills(t.Context(), admin, "earlier"))
	check(t, AdmitTills(t.Context(), admin, password))
	as := func(user, password, address string) string {
		host, port, _ := net.SplitHostPort(address)
		return "dbname=postgres sslmode=disable host=" + host + " port=" + port + " user=" + user +
			" password='" + strings.ReplaceAll(password, "'", `\'`) + "'"
	}
	opened := func(t *testing.T) (*Cluster, string) {
		c, _, err := hold(t, dir)
		check(t, err)
		address := freeAddress(t)
		listen(t, c, address, address)
		return c, address
	}

	t.Run("only till gets in, and only reads the catalogue", func(t *testing.T) {
		_, address := opened(t)
		_, err := pgx.Connect(t.Context(), as("dimp", password, address))
		expectError(t, "the superuser", err, "no pg_hba.conf entry")
		_, err = pgx.Connect(t.Context(), as("till", "earlier", address))
		expectError(t, "an old password", err, "password authentication failed")

		admin := connect(t, plain.URL())
		_, err = admin.Exec(t.Context(), `
			create table store.later (item_id text); create table store.later_card (customer_id text);
			create view arts.later as select city from store.customer_address; create view arts.later_still as table arts.later;
			insert into store.item (item_id) values ('1');
			insert into store.barcode (store_id, barcode, item_id) values ('CORP', '5', '1')`)
		check(t, err)
		check(t, GrantTills(t.Context(), admin))
		till := connect(t, as("till", password, address))
		var price string
		check(t, till.QueryRow(t.Context(), "select store.price('1', item_id)::text from store.lookup('1', '5')").Scan(&price))
		_, err = till.Exec(t.Context(), "set default_transaction_read_only = off; "+
			"table store.later; table arts.as_itm; table arts.pa_gp_ct; table store.tax_rate")
		check(t, err)
		for _, sql := range []string{
			"table store.employee_password", "table store.employee_password_history", "table store.customer", "table store.customer_email",
			"table store.later_card", "table dimp.journal_item", "table dimp.import_message", "table pg_authid",
			"table arts.pa_cnct", "table arts.lo_ads", "table arts.pa_em", "table arts.ma_fl_imp_flrs", "table arts.later_still",
			"delete from store.item", "create table public.t ()", "create table store.t ()", "create temp table t ()",
			"select lo_create(0)", "select pg_advisory_lock(1)",
		} {
			_, err := till.Exec(t.Context(), sql)
			expectError(t, sql, err, "permission denied")
		}
		if log, _ := os.ReadFile(filepath.Join(Dir(dir), logName)); strings.Contains(string(log), "100%") {
			t.Error("the password is in the server's log")
		}
	})

	t.Run("the address changes and goes", func(t *testing.T) {
		listen(t, plain, "", "")
		_, first := opened(t)
		listen(t, plain, "", first)
		_, second := opened(t)
		connect(t, as("till", password, second))
	})

	t.Run("with a certificate only TLS gets in, and a new one takes its place", func(t *testing.T) {
		c, address := opened(t)
		verifying := func(certificateFile string) string {
			return as("till", password, address) + " sslmode=verify-full sslrootcert=" + certificateFile
		}
		secure := func() (certificateFile string) {
			certificateFile, keyFile := transfertest.Certificate(t)
			certificate, err := os.ReadFile(certificateFile)
			check(t, err)
			key, err := os.ReadFile(keyFile)
			check(t, err)
			entrance := Entrance{Address: address, Certificate: append(certificate, key...)}
			_, err = c.Listen(t.Context(), entrance)
			check(t, err)
			till := connect(t, verifying(certificateFile))
			_, err = c.Listen(t.Context(), entrance) // the same again cuts no till off
			check(t, err)
			check(t, till.Ping(t.Context()))
			return certificateFile
		}
		old := secure()
		_, err := pgx.Connect(t.Context(), as("till", password, address))
		expectError(t, "with no TLS", err, "no pg_hba.conf entry")
		secure()
		_, err = pgx.Connect(t.Context(), verifying(old))
		expectError(t, "trusting the old certificate", err, "unknown authority")

		listen(t, c, address, address)
		connect(t, as("till", password, address))
	})

	t.Run("two keepers restart it after a crash", func(t *testing.T) {
		address := freeAddress(t)
		host, err := Host(t.Context(), dir, Entrance{Address: address})
		check(t, err)
		t.Cleanup(func() { check(t, host.Release()) })
		keep(t, host)
		keep(t, plain)
		listen(t, plain, "", address)
		pid, err := strconv.Atoi(ask(t, plain, serverPID))
		check(t, err)
		check(t, syscall.Kill(pid, syscall.SIGKILL))
		awaitAnother(t, plain, pid)
		connect(t, plain.URL())
		connect(t, as("till", password, address))
	})

	t.Run("a restart waits for work that it would cut", func(t *testing.T) {
		c, _, err := hold(t, dir)
		check(t, err)
		address, restarted := freeAddress(t), make(chan error, 1)
		check(t, plain.Undisturbed(t.Context(), func() error {
			conn := connect(t, plain.URL())
			go func() {
				_, err := c.Listen(t.Context(), Entrance{Address: address})
				restarted <- err
			}()
			_, err := conn.Exec(t.Context(), "select count(*) from generate_series(1, 1000000)")
			return err
		}))
		check(t, <-restarted)
		connect(t, as("till", password, address))
	})

	t.Run("a port that is taken is opened once it is free", func(t *testing.T) {
		c, _, err := hold(t, dir)
		check(t, err)
		taken := occupy(t)
		_, err = c.Listen(t.Context(), Entrance{Address: taken.Addr().String()})
		expectError(t, "Listen", err, "choose another till_listen")
		connect(t, plain.URL())
		pid := c.server.pid()
		check(t, taken.Close())
		keep(t, c)
		awaitAnother(t, c, pid)
		connect(t, as("till", password, taken.Addr().String()))
	})
}
