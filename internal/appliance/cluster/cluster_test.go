package cluster

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// hold acquires a cluster until release is called, or the test ends.
func hold(t *testing.T, dir string) (_ *Cluster, release func() error, _ error) {
	c, err := Acquire(t.Context(), dir)
	if err != nil {
		return nil, nil, err
	}
	release = sync.OnceValue(c.Release)
	t.Cleanup(func() { check(t, release()) })
	return c, release, nil
}

func ask(t *testing.T, c *Cluster, sql string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), c.URL())
	check(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	check(t, err)
	return string(results[len(results)-1].Rows[0][0])
}

const serverPID = `select split_part(pg_read_file('postmaster.pid'), E'\n', 1)`

func TestLifeOfACluster(t *testing.T) {
	// Too long for a socket's path, and closed to every other user.
	dir := filepath.Join(t.TempDir(), strings.Repeat("caisse n° 1 & 100% ", 8))
	check(t, os.Chmod(filepath.Dir(dir), 0o700))
	expectStopped := func(t *testing.T) {
		t.Helper()
		if _, err := os.Stat(filepath.Join(dir, "postgres", "postmaster.pid")); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the server has not stopped: %v", err)
		}
	}

	t.Run("made once, shared, and stopped with the last", func(t *testing.T) {
		var (
			holders  [3]*Cluster
			releases [3]func() error
			errs     [3]error
			together sync.WaitGroup
		)
		for i := range holders {
			together.Go(func() { holders[i], releases[i], errs[i] = hold(t, dir) })
		}
		together.Wait()
		check(t, errors.Join(errs[:]...))
		if got := ask(t, holders[0], "show listen_addresses"); got != "" {
			t.Errorf("the server listens on %s", got)
		}
		first := ask(t, holders[0], serverPID)
		for i, c := range holders {
			if got := ask(t, c, serverPID); got != first {
				t.Errorf("holder %d has server %s, want %s", i, got, first)
			}
			check(t, releases[i]())
		}
		expectStopped(t)
	})

	t.Run("started again after a crash", func(t *testing.T) {
		before, releaseBefore, err := hold(t, dir)
		check(t, err)
		pid, err := strconv.Atoi(ask(t, before, "create table kept as select 'safe' as word; "+serverPID))
		check(t, err)
		check(t, syscall.Kill(pid, syscall.SIGKILL))
		after, releaseAfter, err := hold(t, dir)
		check(t, err)
		for _, c := range []*Cluster{before, after} {
			if got := ask(t, c, "select word from kept"); got != "safe" {
				t.Errorf("the table holds %q", got)
			}
		}
		check(t, errors.Join(releaseAfter(), releaseBefore()))
		expectStopped(t)
	})
}

func TestWhatIsNotOursIsExplainedAndUntouched(t *testing.T) {
	for name, want := range map[string]string{
		"PG_VERSION": "made by PostgreSQL 99, which is not installed; install postgresql-99",
		"notes.txt":  "is not a PostgreSQL cluster",
	} {
		dir := t.TempDir()
		file := filepath.Join(dir, "postgres", name)
		check(t, errors.Join(os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, []byte("99\n"), 0o600)))
		if _, _, err := hold(t, dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		left, _ := os.ReadDir(filepath.Dir(file))
		if content, _ := os.ReadFile(file); len(left) != 1 || string(content) != "99\n" {
			t.Errorf("the folder now has %v, and %s has %q", left, name, content)
		}
	}
}
