package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/migrations"
)

// Cluster checks the private cluster's programs, and reports whether there is a cluster to open.
func (r *Report) Cluster(dataDir string) bool {
	dir := cluster.Dir(dataDir)
	programs, exists, err := cluster.ServerPrograms(dir)
	if err != nil {
		problem, mend := fault.Split(err)
		if mend == "" {
			mend = "run dimp as the folder's owner; if it is no cluster, move it away and run dimp restore"
		}
		r.Add(Failed, "programs", problem, mend)
		return false
	}
	newest := cluster.Find("postgres", 0)
	switch {
	case programs.Major < migrations.OldestPostgres:
		r.Add(Failed, "programs", fmt.Sprintf("PostgreSQL %d is too old", programs.Major),
			fmt.Sprintf("install PostgreSQL %d or later", migrations.OldestPostgres))
	case newest.Major > programs.Major:
		message := fmt.Sprintf("the private cluster runs on PostgreSQL %d, and %d is installed", programs.Major, newest.Major)
		r.Add(Warning, "programs", message, cluster.UpgradeSteps(dir, programs.Major, newest.Major))
	default:
		r.ok("programs", "PostgreSQL %d in %s", programs.Major, programs.Dir)
	}
	r.keptByApt(programs)
	if !exists {
		r.ok("database", "the private cluster will be created")
	}
	return exists
}

// Database checks a server and the clock against it, and returns the database's size.
func (r *Report) Database(ctx context.Context, d *backup.Database, now time.Time) (size uint64, _ error) {
	var serverTime time.Time
	var turnedOff []string
	err := d.Conn.QueryRow(ctx, `
		select pg_database_size(current_database()), now(),
			array(select name from pg_settings where name in ('fsync', 'full_page_writes') and setting = 'off')`,
	).Scan(&size, &serverTime, &turnedOff)
	if err != nil {
		return 0, err
	}
	r.ok("database", "PostgreSQL %s answers", d.Conn.PgConn().ParameterStatus("server_version"))
	if _, err := d.Program("pg_dump"); err != nil {
		problem, mend := fault.Split(err)
		r.Add(Failed, "pg_dump", problem, mend)
	}
	r.durability(turnedOff)
	if err := r.fitness(ctx, d.Conn); err != nil {
		return size, err
	}
	readable := r.schema(ctx, d)
	if !readable {
		return size, nil
	}
	latest, err := latestImport(ctx, d)
	if err != nil {
		return size, err
	}
	r.clock(now, serverTime, latest)
	return size, nil
}

// durability reports the settings that protect against a power cut and are off.
func (r *Report) durability(turnedOff []string) {
	for _, name := range turnedOff {
		r.Add(Failed, "fsync", name+" is off, so a power cut can corrupt the database",
			fmt.Sprintf("as a superuser: dimp sql -c 'alter system set %s = on' -c 'select pg_reload_conf()'", name))
	}
	if len(turnedOff) == 0 {
		r.ok("fsync", "on")
	}
}

// schema checks the version of dimp's tables, and reports whether this dimp can read them.
func (r *Report) schema(ctx context.Context, d *backup.Database) (readable bool) {
	version, err := migrations.Version(ctx, d.Conn)
	switch {
	case err != nil:
		const mend = "use the latest dimp and PostgreSQL %d or later, as the user that owns dimp's schemas"
		r.Add(Failed, "schema", err.Error(), fmt.Sprintf(mend, migrations.OldestPostgres))
		return false
	case version < migrations.Latest():
		r.ok("schema", "version %d; the next command migrates it to %d", version, migrations.Latest())
	default:
		r.ok("schema", "version %d", version)
	}
	return true
}

// latestImport returns when the latest import started, or zero if there has been none.
func latestImport(ctx context.Context, d *backup.Database) (time.Time, error) {
	hasImports, err := d.HasImports(ctx)
	if err != nil || !hasImports {
		return time.Time{}, err
	}
	var started time.Time
	err = d.Conn.QueryRow(ctx, "select max(started_at) from dimp.import").Scan(&started)
	return started, err
}

func (r *Report) clock(now, serverTime, latestImport time.Time) {
	const slack = time.Minute
	apart := serverTime.Sub(now).Abs()
	switch {
	case latestImport.Sub(now) > slack:
		message := fmt.Sprintf("it is %s, which is before the latest import at %s",
			now.Format(time.RFC3339), latestImport.In(now.Location()).Format(time.RFC3339))
		r.Add(Failed, "clock", message, setClock)
	case apart > slack:
		message := fmt.Sprintf("this machine and the database's are %s apart", apart.Round(time.Second))
		r.Add(Failed, "clock", message, "on both, "+setClock)
	default:
		r.ok("clock", "%s", now.Format(time.RFC3339))
	}
}
