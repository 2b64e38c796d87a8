package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/migrations"
)

// fitness checks what a retailer's own server may have that dimp cannot work with.
func (r *Report) fitness(ctx context.Context, conn *pgx.Conn) error {
	var encoding string
	var readOnly, mayCreate bool
	var unidentified []string
	err := conn.QueryRow(ctx, `
		select current_setting('server_encoding'), current_setting('transaction_read_only')::boolean,
			has_database_privilege(current_database(), 'temporary')
				and (to_regnamespace('dimp') is not null or has_database_privilege(current_database(), 'create')),
			array(
				select distinct c.oid::regclass::text
				from pg_publication_tables t
				join pg_publication p using (pubname)
				join pg_namespace n on nspname = schemaname
				join pg_class c on (relnamespace, relname) = (n.oid, tablename)
				where schemaname = any($1) and (pubupdate or pubdelete) and relreplident <> 'f'
					and not exists (select from pg_index where indrelid = c.oid and (indisreplident or indisprimary and relreplident = 'd'))
				order by 1)`, migrations.Schemas()).Scan(&encoding, &readOnly, &mayCreate, &unidentified)
	if err != nil {
		return err
	}
	if encoding != "UTF8" {
		r.Add(Failed, "encoding", "the database's encoding is "+encoding+", so names such as one with an en dash fail or are miscounted",
			"run dimp backup; then createdb --encoding=UTF8 --template=template0 another, name it in db, and run dimp restore")
	}
	if readOnly {
		r.Add(Failed, "rights", "the database is a standby, or read-only for this user", "name the primary server in db")
	}
	if !mayCreate {
		r.Add(Failed, "rights", "this user may not create schemas or temporary tables", "grant create, temporary on the database to it")
	}
	if len(unidentified) > 0 {
		r.Add(Failed, "replication",
			fmt.Sprintf("%d published tables have no replica identity, so their rows cannot change", len(unidentified)),
			"run dimp status, which migrates dimp's own; for any other: alter table "+unidentified[0]+" replica identity full")
	}
	return nil
}

var quotedInAptConfig = regexp.MustCompile(`"(.+)"`)

// keptByApt warns if apt may remove the server's package. Debian keeps only the versions of the clusters that it knows of.
func (r *Report) keptByApt(programs cluster.Programs) {
	if !strings.HasPrefix(programs.Dir, "/usr/lib/postgresql/") {
		return
	}
	name := fmt.Sprint("postgresql-", programs.Major)
	automatic, _ := exec.Command("apt-mark", "showauto", name).Output() // with no apt, there is nothing to fear
	if strings.TrimSpace(string(automatic)) != name {
		return
	}
	kept, _ := exec.Command("apt-config", "dump", "APT::NeverAutoRemove").Output()
	for _, pattern := range quotedInAptConfig.FindAllStringSubmatch(string(kept), -1) {
		if matches, _ := regexp.MatchString(pattern[1], name); matches {
			return
		}
	}
	r.Add(Warning, "programs", "apt autoremove may remove "+name+", which the private cluster needs", "apt-mark manual "+name)
}
