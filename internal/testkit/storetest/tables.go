package storetest

import (
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/database"
)

// Exec runs statements.
func (s *Store) Exec(sql string) {
	s.t.Helper()
	if _, err := s.Conn.Exec(s.t.Context(), sql); err != nil {
		s.t.Fatalf("%s: %v", sql, err)
	}
}

// usedTables is a subquery that names the tables of master data and of the journal
// that have ever had a row.
const usedTables = `(
	select oid::regclass as name
	from pg_class
	where relkind = 'r'
	  and pg_relation_size(oid) > 0
	  and (relnamespace = 'store'::regnamespace
	       or (relnamespace = 'dimp'::regnamespace and relname like 'journal%'))
) used`

// Empty deletes the master data and the journal, which is quicker than a new Store.
func (s *Store) Empty() {
	s.t.Helper()
	s.Exec(s.Query("select string_agg('delete from ' || name, ';') from " + usedTables))
}

// Versions returns where each row of the master data and the journal lies, and
// which transaction wrote it. Any write changes that, even of the same values.
func (s *Store) Versions() Snapshot {
	s.t.Helper()
	snapshot := Snapshot{}
	query := s.Query("select string_agg(format('select %L, ctid, xmin from %1$s', name), ' union all ') from " + usedTables)
	if query == "" {
		return snapshot
	}
	for line := range strings.Lines(s.Query(query + " order by 1, 2")) {
		table, version, _ := strings.Cut(strings.TrimSpace(line), "|")
		snapshot[table] += version + "\n"
	}
	return snapshot
}

// Undo undoes an import that must allow it.
func (s *Store) Undo(id int32) *dimp.Result {
	s.t.Helper()
	result, err := dimp.Undo(s.t.Context(), s.URL, id, s.Options)
	if err != nil {
		s.t.Fatalf("undo: %v", err)
	}
	return result
}

// Await polls until a condition holds, and fails the test if it never does.
func Await(t T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("%s never happened", what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Await polls until a query gives some rows.
func (s *Store) Await(sql string, rows ...string) {
	s.t.Helper()
	Await(s.t, fmt.Sprintf("%s giving %q", sql, rows), func() bool { return s.Query(sql) == strings.Join(rows, "\n") })
}

// Pool returns a pool of connections to the store.
func (s *Store) Pool() *pgxpool.Pool { return Pool(s.t, s.URL) }

// Pool returns a pool that lasts as long as a test.
func Pool(t T, url string) *pgxpool.Pool {
	pool, err := database.Pool(t.Context(), url)
	must(err)
	t.Cleanup(pool.Close)
	return pool
}
