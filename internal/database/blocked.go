package database

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/retry"
	"github.com/dimp/dimp/internal/waiting"
)

// Blocker is a session that one of dimp's waits for.
type Blocker struct {
	PID               int
	User, Application string
	// Doing does not quote its statement, which may have personal data.
	Doing string
	// HasTurn is set if it is another dimp whose turn it is.
	HasTurn bool
}

func (b Blocker) String() string {
	return fmt.Sprintf("PostgreSQL's process %d (user %q, application %q), which %s", b.PID, b.User, b.Application, b.Doing)
}

// Advice says how to end the wait.
func (b Blocker) Advice() string {
	return fmt.Sprintf("let it finish, or end it with: select pg_terminate_backend(%d)", b.PID)
}

// Blockers returns the sessions for which any dimp on this database has been waiting for some time.
func Blockers(ctx context.Context, db Session, atLeast time.Duration) ([]Blocker, error) {
	rows, _ := db.Query(ctx, `
		select distinct blocker, coalesce(b.usename, ''), coalesce(b.application_name, ''),
			case
				when l.locktype = 'advisory' then 'has its turn'
				when blocker = 0 then 'is a prepared transaction'
				when b.state like 'idle in transaction%' then 'has left a transaction open'
				when b.query ~* '^\s*(create (unique )?index|reindex)' then 'is building an index'
				else 'holds a lock'
			end,
			l.locktype = 'advisory'
		from pg_locks l
		join pg_stat_activity waiter using (pid)
		cross join unnest(pg_blocking_pids(l.pid)) blocker
		left join pg_stat_activity b on b.pid = blocker
		where not l.granted and l.waitstart <= clock_timestamp() - $1::interval
			and waiter.datname = current_database() and starts_with(waiter.application_name, 'dimp')
		order by 1`, atLeast)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Blocker])
}

// TellOfBlockers tells the context's listener of each Blocker once, until the context ends.
func TellOfBlockers(ctx context.Context, url string) {
	told := map[Blocker]bool{}
	for retry.Wait(ctx, waiting.Patience) == nil {
		blockers, _ := lookForBlockers(ctx, url) // the work itself reports a database that fails
		for _, b := range blockers {
			if !told[b] {
				told[b] = true
				waiting.ListenerOf(ctx)(fmt.Sprintf("Waiting for %s; %s", b, b.Advice()))
			}
		}
	}
}

func lookForBlockers(ctx context.Context, url string) ([]Blocker, error) {
	conn, err := Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	return Blockers(ctx, conn, time.Second)
}
