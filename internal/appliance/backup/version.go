package backup

import (
	"context"
	"fmt"

	"github.com/dimp/dimp/internal/store/till"
)

// raiseVersion returns a statement that tells the tills of a restore. It runs on the restored rows,
// and does nothing to tables that are too old to have versions.
//
// A till may hold any version that this store has had, even in a database that is lost. So the next
// is the time in milliseconds, which is above them all, or else the one after the present version.
func (d *Database) raiseVersion(ctx context.Context) (string, error) {
	var hasVersions bool
	err := d.Conn.QueryRow(ctx, "select to_regclass('dimp.version') is not null").Scan(&hasVersions)
	var present int64
	if err == nil && hasVersions {
		present, err = till.Version(ctx, d.Conn)
	}
	// A restore turns the triggers off, so the statement notifies by itself.
	return fmt.Sprintf(`do $$ begin
		if to_regclass('dimp.version') is not null then
			perform setval('dimp.commit_number', greatest(%d, store.version(), (1000 * extract(epoch from clock_timestamp()))::bigint));
			insert into dimp.version (is_break) values (true);
			perform pg_notify('store_changed', store.version()::text);
		end if;
	end $$`, present), err
}
