package linktest

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// LeaveOneConnection holds all of a pool's connections but one until the test ends. Code that asks for a
// second while it holds the first would wait for ever, so the context that it returns ends in time.
func LeaveOneConnection(t testing.TB, pool *pgxpool.Pool) context.Context {
	t.Helper()
	for range pool.Config().MaxConns - 1 {
		conn, err := pool.Acquire(t.Context())
		Must(t, err)
		t.Cleanup(conn.Release)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// RefuseCommits makes each transaction that writes to a table fail at its commit, with the
// message "commit refused". It lasts until allow is called.
func RefuseCommits(s *storetest.Store, table string) (allow func()) {
	s.Exec(`
		create function refuse_commit() returns trigger language plpgsql as $$ begin raise 'commit refused'; end $$;
		create constraint trigger refuse_commit after insert or update on ` + table + `
			initially deferred for each row execute function refuse_commit()`)
	return func() { s.Exec("drop function refuse_commit cascade") }
}

// ExpectProblems checks the kinds of the open problems, in alphabetical order.
func ExpectProblems(s *storetest.Store, kinds ...string) {
	s.Expect("select kind from dimp.problem where "+problems.IsOpen+" order by kind", kinds...)
}

// OpenProblems returns the messages of the open problems, a line each.
func OpenProblems(s *storetest.Store) string {
	return s.Query("select message from dimp.problem where " + problems.IsOpen + " order by id")
}

// ExpectReviewToFind forgets all problems, as in a database of a release that kept none. It then
// checks that a link's review finds those of some kinds.
func ExpectReviewToFind(t testing.TB, s *storetest.Store, link links.Reviewer, kinds ...string) {
	t.Helper()
	s.Exec("delete from dimp.problem")
	Must(t, link.ReviewProblems(t.Context()))
	ExpectProblems(s, kinds...)
}
