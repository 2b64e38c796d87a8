package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/migrations"
)

// Cluster checks the private cluster's programs, and reports whether there is a cluster to open.
func (r *Report) Cluster(dataDir string) bool {
	dir := cluster.Dir(dataDir)
	programs, exists, err := cluster.ServerPrograms(dir)
	if err != nil {
		problem, mend, found := strings.Cut(err.Error(), "; ")
		if !found {
			mend = "run dimp as the folder's owner; if it is no cluster, move it away and run dimp restore"
		}
		r.Add(Failed, "programs", problem, mend)
		return false
	}
	switch newest := cluster.Find("postgres", 0); {
	case programs.Major < migrations.OldestPostgres:
		r.Add(Failed, "programs", fmt.Sprintf("PostgreSQL %d is too old", programs.Major), fmt.Sprintf("install PostgreSQL %d or later", migrations.OldestPostgres))
	case newest.Major > programs.Major:
		r.Add(Warning, "programs", fmt.Sprintf("the private cluster runs on PostgreSQL %d, and %d is installed", programs.Major, newest.Major),
			cluster.UpgradeSteps(dir, programs.Major, newest.Major))
	default:
		r.ok("programs", "PostgreSQL %d in %s", programs.Major, programs.Dir)
	}
	if !exists {
		r.ok("database", "the private cluster will be created")
	}
	return exists
}

// Database checks a server and the clock against it, and returns the database's size.
func (r *Report) Database(ctx context.Context, d *backup.Database, now time.Time) (size uint64, _ error) {
	var unsafe []string
	var theirs, latest time.Time
	err := d.Conn.QueryRow(ctx, `select pg_database_size(current_database()), now(),
		array(select name from pg_settings where name in ('fsync', 'full_page_writes') and setting = 'off')`).Scan(&size, &theirs, &unsafe)
	if err != nil {
		return 0, err
	}
	r.ok("database", "PostgreSQL %s answers", d.Conn.PgConn().ParameterStatus("server_version"))
	if _, err := d.Program("pg_dump"); err != nil {
		problem, mend, _ := strings.Cut(err.Error(), "; ")
		r.Add(Failed, "pg_dump", problem, mend)
	}
	for _, name := range unsafe {
		r.Add(Failed, "fsync", name+" is off, so a power cut can corrupt the database",
			fmt.Sprintf("as a superuser: dimp sql -c 'alter system set %s = on' -c 'select pg_reload_conf()'", name))
	}
	if len(unsafe) == 0 {
		r.ok("fsync", "on")
	}
	switch version, err := migrations.Version(ctx, d.Conn); {
	case err != nil:
		r.Add(Failed, "schema", err.Error(), fmt.Sprintf("use the latest dimp and PostgreSQL %d or later, as the user that owns dimp's schemas", migrations.OldestPostgres))
		return size, nil
	case version < migrations.Latest():
		r.ok("schema", "version %d; the next command migrates it to %d", version, migrations.Latest())
	default:
		r.ok("schema", "version %d", version)
	}
	used, err := d.HasImports(ctx)
	if used {
		err = d.Conn.QueryRow(ctx, "select max(started_at) from dimp.import").Scan(&latest)
	}
	if err != nil {
		return size, err
	}
	const slack = time.Minute
	switch apart := theirs.Sub(now).Abs(); {
	case latest.Sub(now) > slack:
		r.Add(Failed, "clock", fmt.Sprintf("it is %s, which is before the latest import at %s", now.Format(time.RFC3339), latest.In(now.Location()).Format(time.RFC3339)), setClock)
	case apart > slack:
		r.Add(Failed, "clock", fmt.Sprintf("this machine and the database's are %s apart", apart.Round(time.Second)), "on both, "+setClock)
	default:
		r.ok("clock", "%s", now.Format(time.RFC3339))
	}
	return size, nil
}
